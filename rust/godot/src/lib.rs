//! The Godot classes: conversion and forwarding, no netcode.

mod rig;

use godot::prelude::*;

struct Tickwire;

#[allow(unsafe_code, missing_docs)]
#[gdextension]
// SAFETY: the library registers classes and nothing else, and joins its threads before it unloads.
unsafe impl ExtensionLibrary for Tickwire {}
