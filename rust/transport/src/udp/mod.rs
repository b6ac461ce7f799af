//! ENet on real sockets: on a thread of its own, or polled by its owner.

mod handle;
mod polled;
mod socket_thread;
mod sockets;
mod target;
mod wildcard;

pub use handle::UdpTransport;
pub use polled::{PolledUdp, UdpRoute};
pub(crate) use sockets::{Sockets, new_poller};
pub use target::{Target, is_reserved_invalid, system_resolver};
