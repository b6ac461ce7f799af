//! What one address may do. The bursts are wide, since a LAN party or a load test comes from one.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use tickwire_bucket::RateLimit;
use tickwire_hub_protocol::Fault;

/// The most addresses remembered. Others are refused until some have rested.
const MAX_SOURCES: usize = 1 << 18;

/// Who a limit applies to: an IPv4 address, or an IPv6 /64, since one subscriber has all of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source(IpAddr);

impl From<IpAddr> for Source {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            four => four,
        })
    }
}

#[derive(Clone, Copy)]
pub enum Expense {
    /// An HTTP request, a WebSocket's opening, or a page of the directory.
    Call,
    Seat,
    Room,
    WrongCode,
}

/// An address's limits while it has spent nothing, in the order of [`Expense`].
const RESTED: [RateLimit; 4] =
    [RateLimit::new(200, 4096), RateLimit::new(8, 512), RateLimit::new(2, 256), RateLimit::slow(0.5, 30)];

impl Expense {
    fn charge(self, limits: &mut [RateLimit; 4], now: Duration, count: u32) -> Result<(), Fault> {
        let fault = if matches!(self, Self::WrongCode) { Fault::TooManyGuesses } else { Fault::TooFast };
        limits[self as usize].allow(now, count).then_some(()).ok_or(fault)
    }
}

#[derive(Default)]
pub struct Budgets(HashMap<Source, [RateLimit; 4]>);

impl Budgets {
    pub fn spend(&mut self, now: Duration, address: IpAddr, expense: Expense, count: u32) -> Result<(), Fault> {
        let source = Source::from(address);
        if self.0.len() >= MAX_SOURCES && !self.0.contains_key(&source) {
            return Err(Fault::HubFull);
        }
        expense.charge(self.0.entry(source).or_insert(RESTED), now, count)
    }

    /// Whether one more could be spent.
    pub fn check(&self, now: Duration, address: IpAddr, expense: Expense) -> Result<(), Fault> {
        expense.charge(&mut self.0.get(&address.into()).copied().unwrap_or(RESTED), now, 1)
    }

    pub fn forget_rested(&mut self, now: Duration) {
        self.0.retain(|_, limits| !limits.iter().all(|limit| limit.is_full(now)));
    }
}
