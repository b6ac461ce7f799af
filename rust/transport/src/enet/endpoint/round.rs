//! One round of polling: reads the socket a datagram at a time, hands on each one's packets, and then looks at the clock.

use std::ops::Range;
use std::time::Duration;

use rusty_enet::Packet;
use tickwire_wire::{Channel, ConnectionId};

use super::{Enet, connection_in};
use crate::enet::bundle::{self, Kind, Part, Parts};
use crate::enet::gate::{Payload, Read};
use crate::enet::reliable::ReliableEvent;
use crate::{DatagramSocket, Event};

/// A round that has found this many datagrams, and has room for more, is likely to hear from every connection.
const CROWD_SIGN: usize = 8;

#[derive(Default)]
pub(super) struct Round {
    phase: Phase,
    reads: usize,
    /// The datagram in hand, and what is left of it.
    payload: Option<Payload>,
    parts: Parts,
    /// The slots whose reliable channels must be run.
    unrun: Vec<usize>,
    /// The reliable packet that the owner was last shown.
    packet: Option<Packet>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Over,
    Reading,
    /// Taking what the link simulator has held.
    Releasing,
    /// Hearing what the time-outs caused.
    Ending,
}

/// An event that borrows nothing.
pub(super) enum Found {
    Notice(Event<'static>),
    Reliable(ConnectionId, Channel),
    Unreliable(ConnectionId, Channel, Range<usize>),
}

impl Round {
    pub fn run_reliable(&mut self, slot: usize) {
        self.unrun.push(slot);
    }
}

impl<S: DatagramSocket> Enet<S> {
    /// As [`crate::Transport::poll`], for an owner who sets the pace. A round reads so many datagrams at most. It
    /// answers no hello, and its acknowledgements wait to share a datagram with the next flush, or for the next round.
    pub(crate) fn next_event(&mut self, now: Duration, most_reads: usize) -> Option<Event<'_>> {
        let found = self.advance(now, most_reads)?;
        Some(self.event(found))
    }

    /// How many datagrams the latest round has read.
    pub(crate) fn reads(&self) -> usize {
        self.round.reads
    }

    pub(super) fn event(&self, found: Found) -> Event<'_> {
        let (from, channel, bytes) = match found {
            Found::Notice(event) => return event,
            Found::Reliable(from, channel) => (from, channel, self.round.packet.as_ref().map_or(&[][..], Packet::data)),
            Found::Unreliable(from, channel, bytes) => (from, channel, &self.gate.opened()[bytes]),
        };
        Event::Packet { from, channel, bytes, at: self.round.payload.map_or(self.gate.now, |payload| payload.at) }
    }

    pub(super) fn advance(&mut self, now: Duration, most_reads: usize) -> Option<Found> {
        self.set_time(now);
        loop {
            let found = if let Some(notice) = self.notices.pop_front() {
                Some(Found::Notice(notice))
            } else if let Some(&slot) = self.round.unrun.last() {
                self.run_reliable(slot)
            } else if let Some(part) = self.round.parts.next(self.gate.opened()) {
                self.take_part(part)
            } else if self.move_on(most_reads) {
                None
            } else {
                return None;
            };
            if found.is_some() {
                return found;
            }
        }
    }

    /// Takes the next datagram or enters the next phase, and tells whether the round goes on.
    fn move_on(&mut self, most_reads: usize) -> bool {
        let now = self.gate.now;
        match self.round.phase {
            Phase::Over => {
                if !self.pending.is_empty() {
                    self.send_pending();
                }
                (self.round.phase, self.round.reads) = (Phase::Reading, 0);
            }
            Phase::Reading if self.round.reads >= most_reads => self.round.phase = Phase::Releasing,
            Phase::Reading => match self.gate.read() {
                Read::Payload(payload) => {
                    self.round.reads += 1;
                    if self.round.reads == CROWD_SIGN && self.occupied <= most_reads {
                        self.prefetch();
                    }
                    self.admit(payload);
                }
                Read::Other => self.round.reads += 1,
                Read::Nothing => self.round.phase = Phase::Releasing,
            },
            Phase::Releasing => match self.gate.take_held() {
                Some(payload) => self.begin(payload),
                None => {
                    (self.round.phase, self.round.payload) = (Phase::Ending, None);
                    // Time-outs come last, so that an owner who stalled first hears what arrived meanwhile.
                    self.keep_dialing(now);
                    self.gate.keep_up();
                    self.keep_up(now);
                    self.resend(now);
                }
            },
            Phase::Ending => {
                self.round.phase = Phase::Over;
                self.round.packet = None;
                self.gate.flush();
            }
        }
        self.round.phase != Phase::Over
    }

    /// Asks the processor for what each connection's datagram will touch, so that the waits for memory overlap.
    fn prefetch(&self) {
        self.slots.iter().flatten().for_each(|connection| connection.prefetch());
        self.gate.tunnels.prefetch();
    }

    fn admit(&mut self, payload: Payload) {
        let listening = self.gate.tunnels.is_listener();
        let is_well_formed = bundle::is_well_formed(payload.content, self.gate.opened(), listening);
        if is_well_formed && listening {
            self.occupy(payload.tunnel);
        }
        let Some(connection) = connection_in(&mut self.slots, payload.tunnel) else {
            return self.gate.total.count_dropped();
        };
        if !is_well_formed || listening && !connection.rate.allow(payload.at, 1) {
            self.gate.count_dropped(&mut connection.route);
        } else if self.gate.passes(&mut connection.route, payload) {
            self.begin(payload);
        }
    }

    fn begin(&mut self, payload: Payload) {
        let Some(connection) = connection_in(&mut self.slots, payload.tunnel) else { return };
        connection.last_heard = self.gate.now;
        self.gate.count_received(&mut connection.route);
        (self.round.payload, self.round.parts) = (Some(payload), Parts::of(payload.content));
    }

    fn take_part(&mut self, Part { kind, bytes }: Part) -> Option<Found> {
        let tunnel = self.round.payload?.tunnel;
        let connection = connection_in(&mut self.slots, tunnel)?;
        let channel = match kind {
            Kind::State => Channel::State,
            Kind::Loose => Channel::Loose,
            Kind::Enet => {
                connection.reliable.take(&self.gate.opened()[bytes]);
                self.round.run_reliable(tunnel.slot());
                return None;
            }
        };
        Some(Found::Unreliable(connection.id()?, channel, bytes))
    }

    fn run_reliable(&mut self, slot: usize) -> Option<Found> {
        self.mark_pending(slot);
        let connection = self.slots[slot].as_mut();
        match connection.and_then(|connection| Some((connection.reliable.poll(self.gate.now)?, connection.id()))) {
            Some((ReliableEvent::Packet(channel, packet), id)) => {
                self.round.packet = Some(packet);
                return Some(Found::Reliable(id?, channel));
            }
            Some((ReliableEvent::Connected, _)) => self.on_connect(slot),
            Some((ReliableEvent::Disconnected(loss), _)) => self.vacate(slot, loss),
            None => drop(self.round.unrun.pop()),
        }
        None
    }
}
