//! What travels on the voice channel. All numbers are little-endian.
//!
//! | Way | Channel | Bytes |
//! | --- | --- | --- |
//! | To the relay | `State` | A [`Packet`] |
//! | To the relay | `Control` | The ids that the player has muted, 4 bytes each |
//! | From the relay | `State` | The speaker's id in 4 bytes, then its [`Packet`] as it came |

use arrayvec::ArrayVec;
use tickwire_wire::{EntityId, WireError};

/// The most Opus in one packet: 64 kbps, for the peaks of a stream that averages 24.
pub const MAX_OPUS_BYTES: usize = 160;
/// The most players that one player can mute.
pub const MAX_MUTED: usize = 512;
const LAST: u8 = 0x80;

/// One frame of Opus.
pub type Opus = ArrayVec<u8, MAX_OPUS_BYTES>;

/// 20 ms of one player's speech.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// Counts the speaker's packets, and wraps.
    pub number: u16,
    /// Counts its spurts, or unbroken runs of speech, and wraps at 128.
    pub spurt: u8,
    /// Whether the spurt ends here.
    pub is_last: bool,
    /// The sound.
    pub opus: Opus,
}

impl Packet {
    /// Replaces `bytes` with the packet.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.clear();
        bytes.extend(self.number.to_le_bytes());
        bytes.push(self.spurt & !LAST | if self.is_last { LAST } else { 0 });
        bytes.extend_from_slice(&self.opus);
    }

    /// Reads the header and checks the size. It does not look into the Opus.
    pub fn read(bytes: &[u8]) -> Result<Self, WireError> {
        let Some((&[low, high, spurt], opus @ [_, ..])) = bytes.split_first_chunk() else {
            return Err(WireError::Truncated);
        };
        let opus = opus.try_into().map_err(|_| WireError::Trailing)?;
        Ok(Self { number: u16::from_le_bytes([low, high]), spurt: spurt & !LAST, is_last: spurt & LAST != 0, opus })
    }
}

pub(crate) fn write_forwarded(speaker: EntityId, packet: &[u8], bytes: &mut Vec<u8>) {
    bytes.clear();
    bytes.extend(speaker.0.to_le_bytes());
    bytes.extend_from_slice(packet);
}

pub(crate) fn read_forwarded(bytes: &[u8]) -> Result<(EntityId, Packet), WireError> {
    let (speaker, packet) = bytes.split_first_chunk().ok_or(WireError::Truncated)?;
    Ok((EntityId(u32::from_le_bytes(*speaker)), Packet::read(packet)?))
}

pub(crate) fn write_muted(muted: impl Iterator<Item = EntityId>, bytes: &mut Vec<u8>) {
    bytes.clear();
    // Nobody has the id 0. It keeps the packet of an empty list from being empty.
    bytes.extend(muted.take(MAX_MUTED).chain([EntityId(0)]).flat_map(|id| id.0.to_le_bytes()));
}

pub(crate) fn read_muted(bytes: &[u8]) -> Result<Vec<EntityId>, WireError> {
    match bytes.as_chunks() {
        (ids, []) if ids.len() <= MAX_MUTED + 1 => Ok(ids.iter().map(|id| EntityId(u32::from_le_bytes(*id))).collect()),
        _ => Err(WireError::Trailing),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_packet_survives_the_relay(
            (speaker, number, is_last) in any::<(u32, u16, bool)>(),
            spurt in 0..128_u8,
            opus in vec(any::<u8>(), 1..=MAX_OPUS_BYTES),
        ) {
            let packet = Packet { number, spurt, is_last, opus: opus.into_iter().collect() };
            let (mut sent, mut forwarded) = (Vec::new(), Vec::new());
            packet.write(&mut sent);
            write_forwarded(EntityId(speaker), &sent, &mut forwarded);
            prop_assert_eq!(read_forwarded(&forwarded), Ok((EntityId(speaker), packet)));
        }

        #[test]
        fn any_bytes_are_read_or_refused_by_their_length(bytes in vec(any::<u8>(), 0..200)) {
            prop_assert_eq!(Packet::read(&bytes).is_ok(), (4..=MAX_OPUS_BYTES + 3).contains(&bytes.len()));
            prop_assert_eq!(read_muted(&bytes).is_ok(), bytes.len() % 4 == 0);
        }
    }
}
