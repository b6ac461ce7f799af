//! The Noise NX handshake and the cipher that it yields, with no I/O.
//!
//! The client sends a hello, and the server's answer proves that it holds its [`ServerKey`]. The client stays
//! anonymous: who it is, it says inside.

use snow::{Builder, HandshakeState, StatelessTransportState};
use tickwire_wire::{Handshake, Refusal};

use crate::{KeyPin, Loss, PublicKey, ServerKey};

const PROTOCOL: &str = "Noise_NX_25519_ChaChaPoly_BLAKE2s";
const KEY_BYTES: usize = 32;

/// What sealing adds to a message.
pub const TAG_BYTES: usize = 16;
/// The longest message that can be sealed.
pub const MAX_PLAIN_BYTES: usize = u16::MAX as usize - TAG_BYTES;
/// The length of a client's hello.
pub const HELLO_BYTES: usize = KEY_BYTES;
/// The length of a server's answer, without its note.
pub const ANSWER_BYTES: usize = 2 * KEY_BYTES + 2 * TAG_BYTES;

/// Why a handshake gave no cipher. It displays as a sentence for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HandshakeError {
    /// The message was altered, or belongs to another handshake or context.
    #[error("The encrypted connection could not be set up: its handshake was damaged on the way.")]
    Garbled,
    /// The server holds another key than the pinned one.
    #[error("The server's key is not the expected one. It may have a new key, or another machine may be posing as it.")]
    WrongKey,
}

impl From<HandshakeError> for Loss {
    fn from(error: HandshakeError) -> Self {
        let refusal = if error == HandshakeError::WrongKey { Refusal::WrongKey } else { Refusal::Transport };
        Self::Refused(refusal, error.to_string())
    }
}

fn builder(context: &[u8]) -> Builder<'_> {
    Builder::new(PROTOCOL.parse().expect("the name is valid")).prologue(context).expect("the prologue is set once")
}

/// The client's half of a handshake.
pub struct Initiator {
    /// Gone once an authentic answer has been read.
    state: Option<Box<HandshakeState>>,
    hello: [u8; HELLO_BYTES],
}

impl Initiator {
    /// Starts a handshake. Both ends must give the same `context`, which names what the connection is for.
    pub fn new(context: &[u8]) -> Self {
        let mut state = Box::new(builder(context).build_initiator().expect("the algorithms are compiled in"));
        // The writer wants room for a tag, though a hello has none.
        let mut message = [0; HELLO_BYTES + TAG_BYTES];
        state.write_message(&[], &mut message).expect("the system has a random generator");
        Self { state: Some(state), hello: std::array::from_fn(|index| message[index]) }
    }

    /// What to send, as often as need be.
    pub fn hello(&self) -> &[u8; HELLO_BYTES] {
        &self.hello
    }

    /// Reads the server's answer, and gives the cipher and the server's note.
    /// After [`HandshakeError::Garbled`] the true answer can still be read.
    pub fn finish(&mut self, answer: &[u8], pin: &KeyPin) -> Result<(Cipher, Vec<u8>), HandshakeError> {
        let mut note = vec![0; answer.len()];
        let length = self.state.as_mut().and_then(|state| state.read_message(answer, &mut note).ok());
        note.truncate(length.ok_or(HandshakeError::Garbled)?);
        let state = self.state.take().ok_or(HandshakeError::Garbled)?;
        let key = state.get_remote_static().and_then(|key| key.try_into().ok()).map(PublicKey);
        let key = key.filter(|&key| pin.accepts(key)).ok_or(HandshakeError::WrongKey)?;
        Ok((Cipher::new(*state, key).map_err(|_| HandshakeError::Garbled)?, note))
    }
}

/// The server's half of a handshake: gives the cipher, and the answer to send, with `note` sealed inside it.
///
/// It costs four curve operations, so the caller limits how often strangers may cause it.
pub fn respond(
    key: &ServerKey,
    context: &[u8],
    hello: &[u8],
    note: &[u8],
) -> Result<(Cipher, Vec<u8>), HandshakeError> {
    let attempt = || {
        let mut state = builder(context).local_private_key(key.secret())?.build_responder()?;
        state.read_message(hello, &mut [])?;
        let mut answer = vec![0; ANSWER_BYTES + note.len()];
        state.write_message(note, &mut answer)?;
        Ok::<_, snow::Error>((Cipher::new(state, key.public())?, answer))
    };
    Some(attempt)
        .filter(|_| hello.len() == HELLO_BYTES)
        .and_then(|attempt| attempt().ok())
        .ok_or(HandshakeError::Garbled)
}

/// Seals what one end sends and opens what it receives, with a key for each direction.
pub struct Cipher {
    keys: StatelessTransportState,
    handshake: Handshake,
}

impl Cipher {
    fn new(state: HandshakeState, server: PublicKey) -> Result<Self, snow::Error> {
        let hash = state.get_handshake_hash().try_into().expect("BLAKE2s gives 32 bytes");
        let handshake = Handshake { server: server.to_string(), hash };
        Ok(Self { keys: state.into_stateless_transport_mode()?, handshake })
    }

    /// What it came from. The other end has the same, and no other connection has.
    pub fn handshake(&self) -> &Handshake {
        &self.handshake
    }

    /// Writes `plain` to the start of `out`, encrypted and with its tag, and gives that length. The tag also covers
    /// `header`, which is not written. **No nonce may be given twice.**
    ///
    /// # Panics
    /// If `plain` is longer than [`MAX_PLAIN_BYTES`], or `out` has no room for it and [`TAG_BYTES`] more.
    pub fn seal(&self, nonce: u64, header: &[u8], plain: &[u8], out: &mut [u8]) -> usize {
        self.keys.write_message_with_additional_data(nonce, header, plain, out).expect("the sizes are in range")
    }

    /// Gives what the other end sealed with this nonce and header, or `None` for anything else.
    /// With an `out` as long as `sealed`, it allocates nothing.
    pub fn open<'a>(&self, nonce: u64, header: &[u8], sealed: &[u8], out: &'a mut [u8]) -> Option<&'a [u8]> {
        let length = self.keys.read_message_with_additional_data(nonce, header, sealed, out).ok()?;
        Some(&out[..length])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(seed: u8) -> ServerKey {
        ServerKey::from_secret([seed; 32])
    }

    #[test]
    fn a_message_opens_only_at_the_other_end_with_its_nonce_and_header() {
        let mut initiator = Initiator::new(b"game");
        let (server, answer) = respond(&key(1), b"game", initiator.hello(), b"note").unwrap();
        let (client, note) = initiator.finish(&answer, &KeyPin::new(Some(key(1).public()))).unwrap();
        assert_eq!(note, b"note");
        assert_eq!(client.handshake(), server.handshake());
        assert_eq!(client.handshake().server, key(1).public().to_string());
        let (another, _) = respond(&key(1), b"game", initiator.hello(), b"note").unwrap();
        assert_ne!(another.handshake(), server.handshake());

        let (mut sealed, mut out) = ([0; 5 + TAG_BYTES], [0; 64]);
        assert_eq!(client.seal(7, b"head", b"hello", &mut sealed), sealed.len());
        assert_eq!(server.open(7, b"head", &sealed, &mut out), Some(&b"hello"[..]));
        assert_eq!(server.open(8, b"head", &sealed, &mut out), None);
        assert_eq!(server.open(7, b"heed", &sealed, &mut out), None);
        assert_eq!(server.open(7, b"head", &sealed[..3], &mut out), None);
        assert_eq!(client.open(7, b"head", &sealed, &mut out), None);
    }

    #[test]
    fn a_damaged_answer_does_not_spoil_the_true_one() {
        let (mut initiator, pin) = (Initiator::new(b""), KeyPin::default());
        let (_, answer) = respond(&key(1), b"", initiator.hello(), b"").unwrap();
        for index in 0..answer.len() {
            let mut altered = answer.clone();
            altered[index] ^= 1;
            assert_eq!(initiator.finish(&altered, &pin).err(), Some(HandshakeError::Garbled));
            assert_eq!(initiator.finish(&answer[..index], &pin).err(), Some(HandshakeError::Garbled));
        }
        assert_eq!(pin.key(), None);
        assert!(initiator.finish(&answer, &pin).is_ok());
        assert_eq!(pin.key(), Some(key(1).public()));
    }

    #[test]
    fn another_key_or_context_gives_no_cipher() {
        let outcome = |server_key, context| {
            let mut initiator = Initiator::new(b"game");
            let (_, answer) = respond(&server_key, context, initiator.hello(), b"").unwrap();
            initiator.finish(&answer, &KeyPin::new(Some(key(1).public()))).err()
        };
        assert_eq!(outcome(key(2), b"game"), Some(HandshakeError::WrongKey));
        assert_eq!(outcome(key(1), b"chat"), Some(HandshakeError::Garbled));
        assert!(respond(&key(1), b"", &[9; 31], b"").is_err() && respond(&key(1), b"", &[9; 33], b"").is_err());
    }
}
