//! A line with no socket, which the fuzzer hands frames that are not sealed yet.

use std::time::Duration;

use tickwire_transport::noise::{Cipher, Initiator, TAG_BYTES, respond};
use tickwire_transport::parts::BufferPool;
use tickwire_transport::{Channel, KeyPin, ServerKey};

use super::frame::MAX_FRAME_BYTES;
use super::{Line, Scratch};
use crate::packet::{Meters, Packet};

/// A server's end of a connection, from time zero.
pub struct LineByHand {
    line: Line,
    far_end: Cipher,
    scratch: Scratch,
}

impl Default for LineByHand {
    fn default() -> Self {
        let (mut initiator, key) = (Initiator::new(b""), ServerKey::from_secret([1; 32]));
        let (cipher, answer) = respond(&key, b"", initiator.hello(), b"").expect("the hello is genuine");
        let (far_end, _) = initiator.finish(&answer, &KeyPin::default()).expect("the answer is genuine");
        let line = Line::new(Duration::ZERO, cipher, true, Meters::default(), BufferPool::new(4));
        Self { line, far_end, scratch: Scratch::default() }
    }
}

impl LineByHand {
    /// Sends a packet, so that there is something to acknowledge.
    pub fn send(&mut self, now: Duration, channel: Channel, bytes: &[u8]) {
        self.line.queue(now, Packet { channel, bytes: bytes.to_vec(), flush: 0 });
        while self.line.poll_frame(now, &mut self.scratch).is_some() {}
    }

    /// Takes a frame as if the far end had sealed it, and tells whether the connection goes on.
    pub fn hear(&mut self, now: Duration, frame: &[u8], deliver: impl FnMut(Channel, &[u8])) -> bool {
        let frame = &frame[..frame.len().min(MAX_FRAME_BYTES - TAG_BYTES)];
        let mut sealed = vec![0; frame.len() + TAG_BYTES];
        self.far_end.seal(self.line.frames_received, &[], frame, &mut sealed);
        self.line.handle_frame(now, &sealed, &mut self.scratch, deliver).is_ok()
    }
}
