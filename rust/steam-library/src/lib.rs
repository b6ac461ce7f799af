//! The optional second library: the only code that links Valve's. It translates calls, and decides nothing.
//!
//! `steamworks` starts and stops Steam, and has the plain getters and setters. The rest goes through its raw bindings,
//! since its wrappers hide connection handles, lack invitations, and cannot release a server list that is refreshing.
#![allow(unsafe_code, reason = "this is the edge of Valve's C API")]

mod account;
mod callbacks;
mod server;
mod sockets;
mod text;
mod user;

use tickwire_steam::interface::Interface;

#[unsafe(no_mangle)]
extern "C" fn tickwire_steam_interface(version: u32) -> *const Interface {
    Interface::offer::<account::Account>(version)
}
