//! ENet on real sockets, on a thread of its own.

mod address;
mod handle;
mod messages;
mod socket_thread;
mod sockets;

pub use handle::UdpTransport;
pub(crate) use sockets::{Sockets, new_poller};
