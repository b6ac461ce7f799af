//! A server's identity, and a client's trust in it.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use snow::params::DHChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};
use tickwire_wire::Token;

use crate::TransportError;

/// Bytes from the system's secure generator.
///
/// # Panics
/// If the system has none, since nothing could then be kept secret.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a random generator");
    bytes
}

/// The public half of a [`ServerKey`]. As text it is 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey(pub [u8; 32]);

impl fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

impl FromStr for PublicKey {
    type Err = TransportError;

    fn from_str(text: &str) -> Result<Self, TransportError> {
        let halves = text
            .trim()
            .split_at_checked(32)
            .and_then(|(first, second)| Some([first.parse::<Token>().ok()?.0, second.parse::<Token>().ok()?.0]));
        halves.and_then(|halves| halves.as_flattened().try_into().ok()).map(Self).ok_or(TransportError::BadKey)
    }
}

/// The Curve25519 key that a server proves itself with, on all of its transports.
#[derive(Clone)]
pub struct ServerKey {
    secret: [u8; 32],
    public: PublicKey,
}

impl ServerKey {
    /// A new key.
    pub fn generate() -> Self {
        Self::from_secret(random_bytes())
    }

    /// The key with this secret. Any bytes are one.
    pub fn from_secret(secret: [u8; 32]) -> Self {
        let mut curve = DefaultResolver.resolve_dh(&DHChoice::Curve25519).expect("the curve is compiled in");
        curve.set(&secret);
        Self { secret, public: PublicKey(curve.pubkey().try_into().expect("its keys have 32 bytes")) }
    }

    /// The secret half.
    pub fn secret(&self) -> &[u8; 32] {
        &self.secret
    }

    /// What clients may pin.
    pub fn public(&self) -> PublicKey {
        self.public
    }
}

/// The key that a client insists on: the one that it was given, or else the first that it meets. Clones share it, so
/// side channels and reconnections must reach the server that the game did.
#[derive(Clone, Debug, Default)]
pub struct KeyPin(Arc<OnceLock<PublicKey>>);

impl KeyPin {
    /// Insists on a key or, with none, on the first.
    pub fn new(key: Option<PublicKey>) -> Self {
        Self(Arc::new(key.map_or_else(OnceLock::new, OnceLock::from)))
    }

    /// Insists on the key that a text gives or, if that is blank, on the first.
    pub fn read(text: &str) -> Result<Self, TransportError> {
        Ok(Self::new((!text.trim().is_empty()).then(|| text.parse()).transpose()?))
    }

    /// Whether a server that has proved that it holds this key is the right one.
    pub fn accepts(&self, key: PublicKey) -> bool {
        *self.0.get_or_init(|| key) == key
    }

    /// The key, once there is one.
    pub fn key(&self) -> Option<PublicKey> {
        self.0.get().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_survives_being_text_and_other_text_is_refused() {
        let key = ServerKey::generate().public();
        assert_eq!(format!(" {}\n", key.to_string().to_uppercase()).parse::<PublicKey>().unwrap(), key);
        for text in ["", "ab", &"g".repeat(64), &"a".repeat(65), &"é".repeat(32), &format!("+{}", "a".repeat(63))] {
            assert!(text.parse::<PublicKey>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_pin_without_a_key_keeps_the_first() {
        let (pin, [first, second]) = (KeyPin::default(), [1, 2].map(|n| ServerKey::from_secret([n; 32]).public()));
        assert!(pin.accepts(first) && pin.clone().accepts(first) && !pin.clone().accepts(second));
        assert!(!KeyPin::new(Some(second)).accepts(first));
    }
}
