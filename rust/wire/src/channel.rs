//! What sessions and transports agree on: connections, channels and packet sizes.

/// The largest UDP payload, with every header that a transport adds. With IPv4's and UDP's, that is 1,200 bytes.
pub const MAX_DATAGRAM_BYTES: usize = 1172;
/// The largest unreliable packet. The rest of a datagram is left for the transport's headers and for encryption.
pub const MAX_UNRELIABLE_BYTES: usize = 1124;
/// The largest reliable packet. A transport splits it as needed.
pub const MAX_RELIABLE_BYTES: usize = 64 * 1024;
/// How many channels carry Godot's reliable calls.
pub const CALL_CHANNELS: u8 = 8;

/// One connection of one transport. An id is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u64);

/// A stream of packets. A packet that waits on one channel holds up no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Joining, leaving, spawns, low-frequency fields and the game's reliable messages.
    Control,
    /// Commands to the server, and snapshots from it.
    State,
    /// Each tick's shots and effects.
    Shots,
    /// The game's messages, and Godot's calls, that may be lost.
    Loose,
    /// Godot's reliable calls, on one of [`CALL_CHANNELS`].
    Calls(u8),
}

impl Channel {
    /// Every channel, in the order of their numbers.
    pub const ALL: [Self; 4 + CALL_CHANNELS as usize] = {
        let mut all = [Self::Control; _];
        (all[1], all[2], all[3]) = (Self::State, Self::Shots, Self::Loose);
        let mut calls = 0;
        while calls < CALL_CHANNELS {
            all[4 + calls as usize] = Self::Calls(calls);
            calls += 1;
        }
        all
    };

    /// Its place in [`Self::ALL`].
    pub fn number(self) -> u8 {
        match self {
            Self::Control => 0,
            Self::State => 1,
            Self::Shots => 2,
            Self::Loose => 3,
            Self::Calls(calls) => 4 + calls,
        }
    }

    /// Whether packets arrive once and in order. The others may be lost, repeated or reordered.
    pub fn is_reliable(self) -> bool {
        !matches!(self, Self::State | Self::Loose)
    }

    /// The largest packet that the channel carries.
    pub fn max_bytes(self) -> usize {
        if self.is_reliable() { MAX_RELIABLE_BYTES } else { MAX_UNRELIABLE_BYTES }
    }
}
