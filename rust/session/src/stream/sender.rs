//! The sending end of a stream.

use std::time::Duration;

use tickwire_bucket::Bucket;
use tickwire_wire::{Call, CallStamp, Channel, Delivery, Entry, LANES, Life, Receipt, WireError};

use super::lane::Lane;
use super::loose::{LooseSender, MAX_LOOSE_BYTES};
use crate::settings::*;

/// How a stream stands against its bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Backlog {
    /// All that it was given will arrive.
    #[default]
    Bearable,
    /// It gave up a fleeting record, so its connection must end. Another can take over.
    Swamped,
    /// It gave up a lasting record, so its player must leave.
    Lost,
}

/// What keeps a client within the rates that its server allows.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    reliable: Bucket,
    loose: Bucket,
}

/// Queue with the `push` calls, then [`Self::send`] what may go. It has no connection until [`Self::open`].
#[derive(Debug, Default)]
pub(crate) struct Sender {
    lanes: [Lane; LANES],
    loose: LooseSender,
    is_open: bool,
    /// Whether the last send left no lane with anything to do. Most streams are so on most ticks.
    is_quiet: bool,
    backlog: Backlog,
    calls_made: u32,
    /// Whether packets are waiting in a queue somewhere on the link.
    pub is_congested: bool,
}

impl Sender {
    /// Starts on a new connection, with the lasting records that no receipt has covered.
    pub fn open(&mut self) {
        self.lanes.iter_mut().for_each(Lane::open);
        (self.is_open, self.is_congested, self.is_quiet) = (true, false, false);
    }

    /// Loses its connection, and from here on takes only lasting records.
    pub fn close(&mut self) {
        self.lanes.iter_mut().for_each(Lane::close);
        self.loose.clear();
        self.is_open = false;
        if self.backlog == Backlog::Swamped {
            self.backlog = Backlog::Bearable;
        }
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn backlog(&self) -> Backlog {
        self.backlog
    }

    /// The bytes of lasting records that no receipt has covered.
    pub fn kept_bytes(&self) -> usize {
        self.lanes.iter().map(Lane::kept_bytes).sum()
    }

    /// How many such records a reliable channel has.
    pub fn kept_records(&self, channel: Channel) -> usize {
        channel.lane().map_or(0, |lane| self.lanes[lane].kept_entries())
    }

    pub fn unsent_bytes(&self) -> usize {
        self.lanes.iter().map(Lane::unsent_bytes).sum()
    }

    /// Whether it has more in flight than congestion would leave it.
    pub fn has_bulk(&self) -> bool {
        !self.is_quiet && self.lanes.iter().any(Lane::has_bulk)
    }

    /// Queues a record on a reliable channel, or on [`Channel::Loose`].
    pub fn push(&mut self, channel: Channel, life: Life, record: &[u8]) {
        self.is_quiet = false;
        match channel.lane() {
            Some(lane) => self.push_entry(lane, Entry::Record(life, record)),
            None if self.is_open => self.loose.push(record),
            None => {}
        }
    }

    /// Has all that is queued arrive before anything that is queued later, whatever their lanes.
    pub fn push_barrier(&mut self, life: Life) {
        (0..LANES).for_each(|lane| self.push_entry(lane, Entry::Barrier(life)));
    }

    /// Queues a call that was made in the level of this offer.
    pub fn push_call(&mut self, call: &Call, offer: u8) {
        self.calls_made = self.calls_made.wrapping_add(1);
        let record = call.record(CallStamp { offer, number: self.calls_made });
        if call.delivery == Delivery::Reliable {
            self.push(call.lane(), Life::Lasting, &record);
        } else if record.len() <= MAX_LOOSE_BYTES {
            self.push(Channel::Loose, Life::Fleeting, &record);
        } else if self.unsent_bytes() < MAX_WAITING_LOOSE_BYTES {
            // In so many datagrams it would seldom arrive whole.
            self.push(call.lane(), Life::Fleeting, &record);
        }
    }

    fn push_entry(&mut self, lane: usize, entry: Entry) {
        self.is_quiet = false;
        let kept = self.kept_bytes();
        if entry.is_lasting() && kept >= MAX_BACKLOG_BYTES {
            self.backlog = Backlog::Lost;
        } else if self.unsent_bytes() >= kept + MAX_BACKLOG_BYTES {
            // Nothing may follow a gap on the same connection.
            self.lanes.iter_mut().for_each(Lane::close);
            self.backlog = self.backlog.max(Backlog::Swamped);
        }
        if self.backlog != Backlog::Lost {
            self.lanes[lane].push(entry);
        }
    }

    pub fn take_receipt(&mut self, receipt: Receipt) -> Result<(), WireError> {
        self.lanes.iter_mut().zip(receipt.0).try_for_each(|(lane, count)| lane.take_receipt(count, self.is_congested))
    }

    /// Sends what the windows have room for and, if there is a pace, what that allows by its time.
    pub fn send(&mut self, mut pace: Option<(&mut Pace, Duration)>, mut send: impl FnMut(Channel, &[&[u8]])) {
        if self.is_quiet {
            return;
        }
        let paced = |length: usize| length.max(LEAST_PACED_BYTES) as f32;
        while pace.as_mut().is_none_or(|(pace, now)| pace.reliable.is_within(*now, RELIABLE_PACE, PACED_BURST)) {
            let Some(spent) = self.send_round(true, &mut send, paced) else { break };
            pace.iter_mut().for_each(|(pace, _)| pace.reliable.spend(spent));
        }
        let may_send = |length| {
            pace.as_mut().is_none_or(|(pace, now)| pace.loose.take(*now, paced(length), LOOSE_PACE, PACED_BURST))
        };
        self.loose.send(may_send, |parts| send(Channel::Loose, parts));
        self.is_quiet = self.unsent_bytes() == 0 && self.loose.is_empty() && !self.has_bulk();
    }

    /// Sends what waits whatever the windows say, as far as a transport is sure to take it. Returns whether all went.
    pub fn send_last(&mut self, mut send: impl FnMut(Channel, &[&[u8]])) -> bool {
        let mut room = FAREWELL_BYTES as f32;
        while room > 0.0
            && let Some(spent) = self.send_round(false, &mut send, |length| length as f32)
        {
            room -= spent;
        }
        self.backlog == Backlog::Bearable && self.unsent_bytes() == 0
    }

    /// Gives each lane a turn, and returns what the packets cost, if there were any.
    fn send_round(
        &mut self,
        heeds_windows: bool,
        send: &mut impl FnMut(Channel, &[&[u8]]),
        cost: impl Fn(usize) -> f32,
    ) -> Option<f32> {
        let turn = |(index, lane): (usize, &mut Lane)| {
            lane.send_next(heeds_windows, |parts| send(Channel::of_lane(index), parts))
        };
        self.lanes.iter_mut().enumerate().filter_map(turn).map(cost).reduce(|sum, cost| sum + cost)
    }
}
