//! Decides which hellos are worth a handshake, with no memory of those who ask.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use blake2::{Blake2s256, Digest};
use tickwire_bucket::RateLimit;
use tickwire_wire::Token;

use super::format::Hello;
use super::origin::network_of;
use crate::random_bytes;

/// A cookie holds for the period in which it was made, and the next.
const COOKIE_PERIOD_SECONDS: u64 = 10;
/// Rates are a second, and in a burst. What is over one is dropped and counted, and an honest client sends it again.
const REPLY_RATE: (u32, u32) = (20_000, 2000);
const HANDSHAKE_RATE: (u32, u32) = (500, 128);
const HANDSHAKE_RATE_PER_ORIGIN: (u32, u32) = (100, 64);
/// Origins share this many limits by a keyed hash, so memory does not grow with them.
const ORIGIN_LIMITS: usize = 256;

pub(super) struct Doorman {
    secret: [u8; 16],
    reply_limit: RateLimit,
    handshake_limit: RateLimit,
    origin_limits: Vec<RateLimit>,
    origin_hasher: RandomState,
}

impl Doorman {
    pub fn new() -> Self {
        let limit = |(per_second, burst)| RateLimit::new(per_second, burst);
        Self {
            secret: random_bytes(),
            reply_limit: limit(REPLY_RATE),
            handshake_limit: limit(HANDSHAKE_RATE),
            origin_limits: vec![limit(HANDSHAKE_RATE_PER_ORIGIN); ORIGIN_LIMITS],
            origin_hasher: RandomState::new(),
        }
    }

    /// Passes a sender who has shown that it receives at its address. Any other must come back with the cookie given.
    pub fn check(&self, now: Duration, from: SocketAddr, hello: &Hello, shown: Token) -> Result<(), Token> {
        let period = now.as_secs() / COOKIE_PERIOD_SECONDS;
        let current = self.cookie(period, from, hello);
        if shown == current || shown == self.cookie(period.wrapping_sub(1), from, hello) {
            Ok(())
        } else {
            Err(current)
        }
    }

    /// Whether there is room for one more reply that costs no handshake.
    pub fn may_reply(&mut self, now: Duration) -> bool {
        self.reply_limit.allow(now, 1)
    }

    /// Whether there is room for one more handshake.
    pub fn may_shake_hands(&mut self, now: Duration, from: IpAddr) -> bool {
        let index = self.origin_hasher.hash_one(network_of(from)) as usize % ORIGIN_LIMITS;
        self.origin_limits[index].allow(now, 1) && self.handshake_limit.allow(now, 1)
    }

    /// BLAKE2 cannot be extended, so a secret prefix makes it a MAC.
    fn cookie(&self, period: u64, from: SocketAddr, hello: &Hello) -> Token {
        let ip = match from.ip() {
            IpAddr::V4(ip) => ip.to_ipv6_mapped(),
            IpAddr::V6(ip) => ip,
        };
        let mut hash = Blake2s256::new();
        for part in [&self.secret[..], &period.to_be_bytes(), &ip.octets(), &from.port().to_be_bytes(), hello] {
            hash.update(part);
        }
        let digest = hash.finalize();
        Token(std::array::from_fn(|index| digest[index]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_holds_for_one_address_and_hello_and_not_for_long() {
        let (doorman, from, at) = (Doorman::new(), "192.0.2.1:5".parse().unwrap(), Duration::from_secs);
        let cookie = doorman.check(at(9), from, &[1; 32], Token::default()).unwrap_err();
        assert!(doorman.check(at(19), from, &[1; 32], cookie).is_ok());
        assert!(doorman.check(at(20), from, &[1; 32], cookie).is_err());
        assert!(doorman.check(at(9), from, &[2; 32], cookie).is_err());
        assert!(Doorman::new().check(at(9), from, &[1; 32], cookie).is_err());
        for other in ["192.0.2.1:6", "192.0.2.2:5"] {
            assert!(doorman.check(at(9), other.parse().unwrap(), &[1; 32], cookie).is_err());
        }
    }
}
