//! What one address may do. The bursts are wide, since a LAN party or a load test comes from one.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use tickwire_hub_protocol::Fault;

use crate::allowance::{Allowance, Rate};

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

impl Expense {
    fn terms(self) -> (Rate, Fault) {
        let rate = |burst, millis| Rate { burst, interval: Duration::from_millis(millis) };
        match self {
            Self::Call => (rate(4096, 5), Fault::TooFast),
            Self::Seat => (rate(512, 125), Fault::TooFast),
            Self::Room => (rate(256, 500), Fault::TooFast),
            Self::WrongCode => (rate(30, 2000), Fault::TooManyGuesses),
        }
    }
}

#[derive(Default)]
pub struct Budgets(HashMap<Source, [Allowance; 4]>);

impl Budgets {
    pub fn spend(&mut self, now: Duration, address: IpAddr, expense: Expense, count: u32) -> Result<(), Fault> {
        let ((rate, fault), source) = (expense.terms(), Source::from(address));
        if self.0.len() >= MAX_SOURCES && !self.0.contains_key(&source) {
            return Err(Fault::HubFull);
        }
        self.0.entry(source).or_default()[expense as usize].take(now, rate, count).then_some(()).ok_or(fault)
    }

    /// Whether one more could be spent.
    pub fn check(&self, now: Duration, address: IpAddr, expense: Expense) -> Result<(), Fault> {
        let (rate, fault) = expense.terms();
        let mut copy = self.0.get(&address.into()).copied().unwrap_or_default()[expense as usize];
        copy.take(now, rate, 1).then_some(()).ok_or(fault)
    }

    pub fn forget_rested(&mut self, now: Duration) {
        self.0.retain(|_, allowances| !allowances.iter().all(|allowance| allowance.is_full(now)));
    }
}
