//! ENet on real sockets: on a thread of its own, or polled by its owner.

mod address;
mod handle;
mod polled;
mod socket_thread;
mod sockets;

pub(crate) use address::host_of;
pub use address::{Target, is_reserved_invalid, system_resolver};
pub use handle::UdpTransport;
pub use polled::{PolledUdp, UdpRoute};
pub(crate) use sockets::{Sockets, new_poller};
