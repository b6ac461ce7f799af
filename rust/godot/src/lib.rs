//! The Godot classes: conversion and forwarding, no netcode.

mod ability;
mod browser;
mod convert;
mod game;
mod level;
mod rig;
mod server_check;

// The attribute writes the entry point, and drops any lint attribute of its own item.
#[allow(unsafe_code)]
mod entry {
    use godot::prelude::*;

    struct Tickwire;

    // SAFETY: the library only registers classes, and each session joins its threads before it is freed.
    #[gdextension]
    unsafe impl ExtensionLibrary for Tickwire {}
}
