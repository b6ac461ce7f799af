//! Writes one client's snapshots. It reads the shared history and changes only what belongs to that client.

use std::time::Duration;

use tickwire_wire::{
    BitWriter, Feedback, Frame, MAX_SNAPSHOT_BYTES, Selection, SentWorld, SnapshotHeader, SnapshotWriter, Tick,
    TickRate, Viewer,
};

use super::priority::Priorities;
use super::sent::{Past, SentLog};
use super::snapshot_rate::SnapshotRate;
use crate::moment::Stage;
use crate::ring::Ring;
use crate::settings::FEEDBACK_TICKS;

/// What every client's snapshot of one tick is made from.
#[derive(Clone, Copy)]
pub(crate) struct SnapshotSource<'a> {
    pub stage: Stage<'a>,
    pub history: &'a Ring<Frame>,
    pub tick: Tick,
    pub now: Duration,
    pub least_interval: i32,
}

#[derive(Debug)]
pub(crate) struct SnapshotSender {
    pub log: SentLog,
    pub rate: SnapshotRate,
    priorities: Priorities,
    last_sent: Option<Tick>,
    last_feedback: Tick,
    wanted: Selection,
    chosen: Selection,
    out: BitWriter,
}

impl SnapshotSender {
    pub fn new(rate: TickRate, since: Tick) -> Self {
        Self {
            log: SentLog::new(rate, since),
            rate: SnapshotRate::new(rate),
            priorities: Priorities::default(),
            last_sent: None,
            last_feedback: since,
            wanted: Selection::default(),
            chosen: Selection::default(),
            out: BitWriter::default(),
        }
    }

    /// The snapshot of this tick, if one is due. `header` lacks its baseline, and offers feedback.
    pub fn write(&mut self, source: SnapshotSource, viewer: Viewer, mut header: SnapshotHeader) -> Option<&[u8]> {
        let SnapshotSource { stage, history, tick, now, least_interval } = source;
        if !self.rate.observe(self.log.quality(tick), least_interval) {
            return None;
        }
        header.feedback =
            header.feedback.filter(|_| tick - self.last_feedback >= stage.rate.scale(FEEDBACK_TICKS)).map(|rest| {
                self.last_feedback = tick;
                Feedback {
                    round_trip: self.log.round_trip,
                    loss: self.log.shown_loss,
                    interval: self.rate.interval() as u8,
                    ..rest
                }
            });

        let (frame, past) = (history.get(tick)?, Past { history, log: Some(&self.log) });
        let baseline = self.log.baseline(tick).and_then(|tick| past.world(tick));
        header.baseline = baseline.map(|world| world.frame.tick());
        let held = |entity| past.held(entity, header.baseline?, frame);
        let writer = SnapshotWriter { layouts: &stage.game.schema().layouts, rate: stage.rate, baseline, held };

        self.wanted.select_all(frame.len());
        let wanted = SentWorld { frame, selection: &self.wanted, viewer };
        header.write(tick, self.out.clear());
        let header_bits = self.out.len_bits();
        writer.write(wanted, &mut self.out);

        let budget = MAX_SNAPSHOT_BYTES * 8;
        let fits = self.out.len_bits() <= budget;
        if !fits {
            let previous = self.last_sent.and_then(|tick| past.world(tick));
            self.priorities.choose(&writer, wanted, previous, budget - header_bits, &mut self.out, &mut self.chosen);
            header.write(tick, self.out.clear());
            writer.write(SentWorld { selection: &self.chosen, ..wanted }, &mut self.out);
        }

        let (bytes, sent) = (self.out.finish(), self.log.ring.claim(tick));
        std::mem::swap(&mut sent.selection, if fits { &mut self.wanted } else { &mut self.chosen });
        (sent.viewer, sent.at, sent.received) = (viewer, now, false);
        sent.packets = tickwire_wire::split_snapshot(tick, bytes).len() as u8;
        self.last_sent = Some(tick);
        Some(bytes)
    }
}
