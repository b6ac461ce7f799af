//! Side channels: connections beside the game's, which a player opens by showing a token.
//!
//! The first packet on one is the token, on [`Channel::Control`](crate::Channel). The listener answers a good one with
//! a single byte, and hangs up on anything else.

mod link;
mod listener;
#[cfg(test)]
mod tests;

pub use link::{SideDoor, SideLink};
pub use listener::{Passes, SideEvent, SideListener};

const WELCOME: &[u8] = &[1];
