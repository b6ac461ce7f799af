//! What sessions and transports agree on: connections, channels and packet sizes.

/// The largest UDP payload, with every header that a transport adds.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
/// The largest unreliable packet. The rest of a datagram is left for the transport's headers and for encryption.
pub const MAX_UNRELIABLE_BYTES: usize = 1140;
/// The largest reliable packet. A transport splits it as needed.
pub const MAX_RELIABLE_BYTES: usize = 64 * 1024;

/// One connection of one transport. An id is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// A stream of packets. A packet that waits on one channel holds up no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Channel {
    /// Joining, leaving, spawns, low-frequency fields and the game's reliable messages.
    Control,
    /// Commands to the server, and snapshots from it.
    State,
    /// Each tick's shots and effects.
    Shots,
    /// Godot's own multiplayer packets, sent reliably.
    EngineReliable,
    /// Godot's own multiplayer packets, sent unreliably.
    EngineUnreliable,
    /// The game's messages that may be lost.
    Loose,
}

impl Channel {
    /// Every channel, in the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::Control, Self::State, Self::Shots, Self::EngineReliable, Self::EngineUnreliable, Self::Loose];

    /// The channel for Godot's own multiplayer packets.
    pub fn for_engine(reliable: bool) -> Self {
        if reliable { Self::EngineReliable } else { Self::EngineUnreliable }
    }

    /// Whether packets arrive once and in order. The others may be lost, repeated or reordered.
    pub fn is_reliable(self) -> bool {
        !matches!(self, Self::State | Self::EngineUnreliable | Self::Loose)
    }

    /// The largest packet that the channel carries.
    pub fn max_bytes(self) -> usize {
        if self.is_reliable() { MAX_RELIABLE_BYTES } else { MAX_UNRELIABLE_BYTES }
    }
}
