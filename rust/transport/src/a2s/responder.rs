//! Answers server queries without keeping state for those who ask, and without amplifying a forged request.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::time::Duration;

use tickwire_bucket::RateLimit;

use super::ServerInfo;
use super::format::{self, Topic};

/// A challenge holds for the period in which it was made, and the next.
const CHALLENGE_PERIOD_SECONDS: u64 = 30;
/// Rates are datagrams a second, and in a burst. Challenges have their own, so forged requests cannot stop answers.
const CHALLENGE_RATE: (u32, u32) = (2000, 500);
const ANSWER_RATE: (u32, u32) = (500, 250);
const ANSWER_RATE_PER_ADDRESS: (u32, u32) = (30, 60);
/// Addresses share this many limits by a keyed hash, so memory does not grow with them.
const ADDRESS_LIMITS: usize = 256;

pub(crate) struct Responder {
    secret: RandomState,
    descriptions: u16,
    info: Vec<u8>,
    players: Vec<Vec<u8>>,
    rules: Vec<Vec<u8>>,
    challenge: Vec<u8>,
    challenge_limit: RateLimit,
    answer_limit: RateLimit,
    address_limits: Vec<RateLimit>,
}

impl Responder {
    pub fn new() -> Self {
        let limit = |(per_second, burst)| RateLimit::new(per_second, burst);
        Self {
            secret: RandomState::new(),
            descriptions: 0,
            info: Vec::new(),
            players: Vec::new(),
            rules: Vec::new(),
            challenge: Vec::new(),
            challenge_limit: limit(CHALLENGE_RATE),
            answer_limit: limit(ANSWER_RATE),
            address_limits: vec![limit(ANSWER_RATE_PER_ADDRESS); ADDRESS_LIMITS],
        }
    }

    pub fn describe(&mut self, info: &ServerInfo) {
        self.descriptions = self.descriptions.wrapping_add(2);
        self.info = format::info_reply(info);
        self.players = format::split(format::players_reply(info), self.descriptions);
        self.rules = format::split(format::rules_reply(info), self.descriptions + 1);
    }

    /// The datagrams to send back, or `None` for a request that is malformed or over a limit.
    pub fn answer(&mut self, now: Duration, from: IpAddr, request: &[u8]) -> Option<&[Vec<u8>]> {
        let (topic, echoed) = format::read_request(request)?;
        let period = now.as_secs() / CHALLENGE_PERIOD_SECONDS;
        let valid = [period, period.wrapping_sub(1)].map(|period| self.challenge_for(from, period));
        if !echoed.is_some_and(|echoed| valid.contains(&echoed)) {
            format::write_challenge(valid[0], &mut self.challenge);
            return self.challenge_limit.allow(now, 1).then_some(std::slice::from_ref(&self.challenge));
        }
        let replies = match topic {
            Topic::Info => std::slice::from_ref(&self.info),
            Topic::Players => &self.players,
            Topic::Rules => &self.rules,
        };
        let address_limit = &mut self.address_limits[self.secret.hash_one(from) as usize % ADDRESS_LIMITS];
        let count = replies.len() as u32;
        (address_limit.allow(now, count) && self.answer_limit.allow(now, count)).then_some(replies)
    }

    /// Never 0 or -1, which clients send to ask for a challenge.
    fn challenge_for(&self, address: IpAddr, period: u64) -> u32 {
        (self.secret.hash_one((address, period)) as u32).clamp(1, u32::MAX - 1)
    }
}
