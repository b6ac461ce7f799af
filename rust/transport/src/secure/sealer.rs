//! One end of a tunnel: numbers and seals what it sends, and opens each datagram that it receives once.

use tickwire_wire::Handshake;

use super::format::{self, Content, Scratch, Sealed, Slot};
use super::noise::Cipher;
use super::window::{ReplayWindow, counter_of};
use crate::prefetch::prefetch;

pub(super) struct Sealer {
    cipher: Cipher,
    /// What a client's datagrams carry. A server's carry none.
    slot: Option<Slot>,
    sent: u64,
    window: ReplayWindow,
}

/// The contents of an authentic datagram that had not arrived before.
pub(super) struct Fresh<'a> {
    pub bytes: &'a [u8],
    pub is_newest: bool,
}

impl Sealer {
    pub fn new(cipher: Cipher, slot: Option<Slot>) -> Self {
        Self { cipher, slot, sent: 0, window: ReplayWindow::default() }
    }

    pub fn handshake(&self) -> &Handshake {
        self.cipher.handshake()
    }

    pub fn prefetch(&self) {
        prefetch(&self.cipher);
        prefetch(&self.sent);
        self.window.prefetch();
    }

    pub fn seal<'a>(&mut self, content: Content, plain: &[u8], out: &'a mut Scratch) -> &'a [u8] {
        let nonce = self.sent;
        self.sent += 1;
        let start = format::write_header(content, counter_of(nonce), self.slot, out);
        let (header, body) = out.split_at_mut(start);
        let length = self.cipher.seal(nonce, header, plain, body);
        &out[..start + length]
    }

    pub fn open<'a>(&mut self, sealed: &Sealed, out: &'a mut Scratch) -> Option<Fresh<'a>> {
        let nonce = self.window.fresh_nonce(sealed.counter)?;
        let bytes = self.cipher.open(nonce, sealed.header, sealed.body, out)?;
        Some(Fresh { bytes, is_newest: self.window.take(nonce) })
    }
}
