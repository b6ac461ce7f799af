//! A client's side of the clips' channel.

use std::time::Duration;

use tickwire_transport::{SideDoor, SideLink};

use super::MAX_CLIP_BYTES;

/// Keeps the channel open, and puts clips together.
#[derive(Default)]
pub struct ClipInbox {
    link: Option<SideLink>,
    clip: Vec<u8>,
}

impl ClipInbox {
    /// The newest clip that has arrived since the last call. Call it on each frame, with the client's door of now.
    pub fn poll(&mut self, now: Duration, door: Option<SideDoor>) -> Option<Vec<u8>> {
        if self.link.as_ref().map(SideLink::door) != door.as_ref() {
            self.link = door.map(SideLink::new);
        }
        let (link, mut newest) = (self.link.as_mut()?, None);
        while let Some((_, packet, _)) = link.poll(now) {
            newest = add_part(&mut self.clip, packet).or(newest);
        }
        link.flush(now);
        newest
    }

    /// Whether the server has taken the token.
    pub fn is_open(&self) -> bool {
        self.link.as_ref().is_some_and(SideLink::is_open)
    }
}

/// A part that does not follow the last is dropped, with the rest of its clip.
fn add_part(clip: &mut Vec<u8>, packet: &[u8]) -> Option<Vec<u8>> {
    let (head, part) = packet.split_first_chunk::<8>()?;
    let [length, offset] = [0, 1].map(|word| u32::from_le_bytes(head.as_chunks().0[word]) as usize);
    if offset != clip.len() {
        clip.clear();
    }
    if offset == clip.len() && offset + part.len() <= length && length <= MAX_CLIP_BYTES {
        clip.extend_from_slice(part);
        return (clip.len() == length).then(|| std::mem::take(clip));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(length: u32, offset: u32, bytes: &[u8]) -> Vec<u8> {
        [&length.to_le_bytes(), &offset.to_le_bytes(), bytes].concat()
    }

    #[test]
    fn a_clip_that_was_broken_off_gives_way_to_the_next() {
        let clip = &mut Vec::new();
        let parts = [part(9, 0, b"old"), part(9, 6, b"end"), part(4, 0, b"ne"), part(4, 2, b"xt")];
        assert_eq!(parts.map(|part| add_part(clip, &part)), [None, None, None, Some(b"next".to_vec())]);
    }

    #[test]
    fn a_clip_that_claims_too_much_takes_no_memory() {
        let clip = &mut Vec::new();
        assert_eq!(
            [part(u32::MAX, 0, b"x"), part(1, 0, b"xx"), vec![1]].map(|part| add_part(clip, &part)),
            [None, None, None]
        );
        assert!(clip.is_empty());
    }
}
