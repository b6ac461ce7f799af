//! The snapshots that one client was sent, which of them it got, and what that says of its link.

use std::time::Duration;

use tickwire_wire::{
    Acknowledgement, Base, Frame, Identity, PART_BYTES, RecordRef, Selection, SentWorld, Tick, TickRate, ViewTime,
    Viewer,
};

use super::congestion::{Congestion, Sample};
use super::snapshot_rate::{LinkQuality, with_headers};
use crate::moment::{HeldSnapshot, Moment};
use crate::ring::Ring;
use crate::settings::{LONGEST_LOSS_RUN, LOSS_WINDOW, MAX_BASELINE_TICKS, SILENCE};

/// The loss that a player is shown follows about this many packets, so that it moves visibly.
const SHOWN_LOSS_WINDOW: f32 = 100.0;

#[derive(Debug, Default)]
pub(crate) struct Sent {
    pub selection: Selection,
    pub viewer: Viewer,
    pub at: Duration,
    pub bytes: usize,
    pub received: bool,
}

#[derive(Debug)]
pub(crate) struct SentLog {
    rate: TickRate,
    pub ring: Ring<Sent>,
    /// The tick on which the client entered the level. It has no snapshot up to here.
    since: Tick,
    acknowledged: Option<Tick>,
    loss: f32,
    pub shown_loss: f32,
    pub round_trip: Duration,
    /// How many snapshots in a row have been lost.
    loss_run: u32,
    last_bytes: usize,
    pub congestion: Congestion,
}

impl SentLog {
    pub fn new(rate: TickRate, since: Tick) -> Self {
        Self {
            rate,
            ring: Ring::new(rate),
            since,
            acknowledged: None,
            loss: 0.0,
            shown_loss: 0.0,
            round_trip: Duration::ZERO,
            loss_run: 0,
            last_bytes: 0,
            congestion: Congestion::default(),
        }
    }

    /// Whether a tick is from before the client entered this level, while commands of then could still be timely.
    pub fn predates(&self, tick: Tick, now: Tick) -> bool {
        (0..self.ring.span()).contains(&(now - self.since)) && tick - self.since <= 0
    }

    /// Whether a screen can have shown a view time. Its two snapshots were sent, or are too old to tell, and the
    /// client has acknowledged none between them.
    pub fn may_have_shown(&self, view: ViewTime, now: Tick) -> bool {
        let was_sent = |tick| self.ring.get(tick).is_some() || now - tick >= self.ring.span();
        let is_skipped = |ahead| self.ring.get(view.older + ahead).is_some_and(|sent| sent.received);
        was_sent(view.older) && was_sent(view.newer()) && !(1..view.gap.into()).any(is_skipped)
    }

    /// Takes an acknowledgement that arrived at `at`, during the tick `now`.
    pub fn acknowledge(&mut self, acknowledgement: Acknowledgement, at: Duration, now: Tick) {
        let Acknowledgement { newest, held, .. } = acknowledgement;
        let previous = self.acknowledged.unwrap_or(newest - 1);
        if newest - previous <= 0 {
            return;
        }
        // Behind a long queue a snapshot has left the log by now, and its tick tells when it went.
        let by_tick = at.saturating_sub(self.rate.duration((now - newest).max(0) as u64));
        let sent = self.ring.get(newest).map_or(by_tick, |sent| sent.at);
        let round_trip = at.saturating_sub(sent).saturating_sub(held);
        if self.acknowledged.replace(newest).is_none() {
            self.round_trip = round_trip;
        }
        self.round_trip = (self.round_trip * 15 + round_trip) / 16;

        // A client applies snapshots in order, so whatever it skipped on the way to this one is lost for good.
        let mut delivered = 0;
        for age in (0..(newest - previous).min(self.ring.span())).rev() {
            let tick = newest - age;
            let Some(received) = acknowledgement.covers(tick) else { continue };
            let Some(sent) = self.ring.get_mut(tick) else {
                delivered += if received { with_headers(self.last_bytes) } else { 0 };
                continue;
            };
            sent.received = received;
            delivered += if received { with_headers(sent.bytes) } else { 0 };
            let (lost, packets) = (f32::from(!received), sent.bytes.div_ceil(PART_BYTES) as f32);
            self.shown_loss += (lost - self.shown_loss * packets) / SHOWN_LOSS_WINDOW;
            self.loss_run = if received { 0 } else { self.loss_run.saturating_add(1) };
            if self.loss_run <= LONGEST_LOSS_RUN {
                self.loss += (lost - self.loss * packets) / LOSS_WINDOW;
            }
        }
        self.congestion.observe(Sample { sent, arrived: at, round_trip, delivered });
    }

    /// Notes a snapshot of so many bytes, and returns its entry for the rest to be filled in.
    pub fn note(&mut self, tick: Tick, at: Duration, bytes: usize) -> &mut Sent {
        self.last_bytes = bytes;
        let sent = self.ring.claim(tick);
        (sent.at, sent.bytes, sent.received) = (at, bytes, false);
        sent
    }

    /// How many ticks old the newest snapshot is that the client has acknowledged.
    pub fn unheard(&self, now: Tick) -> i32 {
        (now - self.acknowledged.unwrap_or(self.since)).max(0)
    }

    pub fn quality(&self, now: Tick) -> LinkQuality {
        let unheard = self.rate.duration(self.unheard(now) as u64);
        LinkQuality {
            loss: self.loss,
            limit: self.congestion.limit(),
            has_baseline: self.baseline(now).is_some(),
            is_silent: unheard > self.round_trip + SILENCE,
        }
    }

    /// The snapshot that the one of `now` is a delta against, if the client acknowledged one lately.
    pub fn baseline(&self, now: Tick) -> Option<Tick> {
        self.acknowledged.filter(|&tick| (1..=self.rate.scale(MAX_BASELINE_TICKS)).contains(&(now - tick)))
    }
}

/// The world of the last second or two, as one client had it or, without a log, as it was.
#[derive(Clone, Copy)]
pub(crate) struct Past<'a> {
    pub history: &'a Ring<Frame>,
    pub log: Option<&'a SentLog>,
}

impl<'a> Past<'a> {
    pub fn world(self, tick: Tick) -> Option<SentWorld<'a>> {
        let sent = self.log?.ring.get(tick)?;
        Some(SentWorld { frame: self.history.get(tick)?, selection: &sent.selection, viewer: sent.viewer })
    }

    /// The newest snapshot before `tick` that brought the client an entity's state.
    fn last_fresh(self, entity: Identity, tick: Tick) -> Option<(SentWorld<'a>, usize)> {
        let log = self.log?;
        let received =
            (1..log.ring.span()).map(|age| tick - age).filter(|&at| log.ring.get(at).is_some_and(|sent| sent.received));
        let mut guess = 0;
        let found = received.map_while(|at| {
            let world = self.world(at)?;
            guess = world.index_of(entity, guess)?;
            Some((world, guess))
        });
        found.into_iter().find(|(world, index)| world.selection.fresh[*index])
    }

    /// What to code an entity against, when the baseline deferred it.
    pub fn held(self, entity: Identity, baseline: Tick, now: &Frame) -> Option<Base<'a>> {
        let (world, index) = self.last_fresh(entity, baseline)?;
        let oldest = self.log?.rate.scale(MAX_BASELINE_TICKS);
        Some(world.base(index, now)).filter(|base| base.age <= oldest)
    }

    pub fn moment(self, view: ViewTime) -> Option<Moment<SentSnapshot<'a>>> {
        let sight = |tick| {
            let selection = match self.log {
                Some(log) => Some(&log.ring.get(tick)?.selection),
                None => None,
            };
            Some(SentSnapshot { past: self, frame: self.history.get(tick)?, selection })
        };
        Some(Moment { view, older: sight(view.older)?, newer: sight(view.newer())? })
    }

    /// The world as it was at the end of a tick that history is sure to hold.
    pub fn whole(self, tick: Tick) -> Moment<SentSnapshot<'a>> {
        Self { log: None, ..self }.moment(ViewTime::at(tick)).expect("history holds the last completed tick")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SentSnapshot<'a> {
    past: Past<'a>,
    frame: &'a Frame,
    selection: Option<&'a Selection>,
}

impl<'a> HeldSnapshot<'a> for SentSnapshot<'a> {
    fn frame(self) -> &'a Frame {
        self.frame
    }

    #[inline(always)]
    fn record(self, index: usize) -> Option<RecordRef<'a>> {
        match self.selection {
            Some(selection) if !selection.is_fresh(index) => self.deferred(selection, index),
            _ => Some(self.frame.at(index).record),
        }
    }

    fn each_stale(self, visit: impl FnMut(usize)) {
        self.selection.into_iter().flat_map(Selection::deferred).for_each(visit);
    }
}

impl<'a> SentSnapshot<'a> {
    #[cold]
    fn deferred(self, selection: &Selection, index: usize) -> Option<RecordRef<'a>> {
        let entity = selection.present[index].then(|| self.frame.at(index).identity)?;
        self.past.last_fresh(entity, self.frame.tick()).map(|(world, index)| world.frame.at(index).record)
    }
}
