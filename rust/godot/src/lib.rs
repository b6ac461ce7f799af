//! The Godot classes: conversion and forwarding, no netcode.
