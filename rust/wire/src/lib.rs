//! The bytes that cross the network: bits, quantising, schema, commands, snapshots and messages.

mod channel;

pub use channel::{Channel, ConnectionId, MAX_DATAGRAM_BYTES, MAX_RELIABLE_BYTES, MAX_UNRELIABLE_BYTES};
