//! Carries packets between machines: loopback, ENet, their mix, and the link simulator.
//!
//! Time is an argument everywhere, so all but the UDP transports and [`Discovery`] run in seeded virtual time.

mod a2s;
mod buffers;
mod clock;
mod datagram;
mod enet;
mod error;
mod link;
mod loopback;
mod mix;
mod quota;
mod rate_limit;
mod schedule;
mod traffic;
mod transport;
mod udp;
mod virtual_network;

pub use a2s::{Discovery, FoundServer, PlayerInfo, ServerInfo};
pub use clock::monotonic_now;
pub use datagram::{Arrival, DatagramSocket};
pub use enet::{CONNECT_TIMEOUT, Enet, MAX_CONNECTIONS, SILENCE_TIMEOUT};
pub use error::TransportError;
pub use link::Link;
pub use loopback::{Loopback, loopback_pair};
pub use mix::Mix;
pub use tickwire_wire::{Channel, ConnectionId};
pub use traffic::Traffic;
pub use transport::{Event, Loss, Transport};
pub use udp::{PolledUdp, UdpRoute, UdpTransport};
pub use virtual_network::{VirtualNetwork, VirtualSocket};
