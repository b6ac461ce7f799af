//! Encrypted connections over any datagram socket, with no thread or clock of their own.
//!
//! ENet carries the reliable channels. The unreliable ones travel beside it, and cost it nothing.

mod bundle;
mod connection;
mod dialer;
mod endpoint;
mod gate;
mod reliable;
mod resend;
mod screen;

pub use connection::SILENCE_TIMEOUT;
pub use dialer::CONNECT_TIMEOUT;
pub(crate) use dialer::NEVER_CONNECTED;
pub use endpoint::{Enet, MAX_CONNECTIONS};
