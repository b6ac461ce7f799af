//! A game's side of the hub: listing, browsing, quick play and rooms.
//!
//! Each connection to the hub has one thread, and nothing here makes its caller wait for the network.

mod address;
mod client;
mod connection;
mod following;
mod lister;
mod notice;
mod seats;

pub use address::HubAddress;
pub use client::HubClient;
pub use following::{RoomFollower, RoomStep, Stake};
pub use lister::{Lister, ListingWatch, Standing};
pub use notice::{Denial, Errand, Notice};
pub use seats::{SeatQueue, Unreachable};
pub use tickwire_hub_protocol as protocol;
