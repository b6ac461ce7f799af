//! The Godot classes: conversion and forwarding, no netcode.

mod ability;
mod authority;
mod browser;
mod client;
mod clock;
mod convert;
mod game;
mod hitbox;
mod level;
mod names;
mod or_null;
mod player;
mod refusal;
mod rig;
mod server_check;
mod session;
mod swarm;
mod test_match;
mod transport;

// The attribute writes the entry point, and drops any lint attribute of its own item.
#[allow(unsafe_code)]
mod entry {
    use godot::prelude::*;

    struct Tickwire;

    // SAFETY: the library only registers classes, and each session joins its threads before it is freed.
    #[gdextension]
    unsafe impl ExtensionLibrary for Tickwire {}
}
