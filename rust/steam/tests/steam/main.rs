//! All of the logic above Steam, on the fake.

mod connections;
mod interface;
mod listing;
mod parties;
mod stage;
mod tickets;
