//! ENet over any datagram socket, with no thread or clock of its own.

mod connection;
mod dialer;
mod endpoint;
mod gate;
mod resend;
mod screen;
#[cfg(test)]
mod tests;

pub use connection::SILENCE_TIMEOUT;
pub use dialer::CONNECT_TIMEOUT;
pub(crate) use dialer::NEVER_CONNECTED;
pub use endpoint::{Enet, MAX_CONNECTIONS};
