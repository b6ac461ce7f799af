//! Writes one client's snapshots. It reads what all clients share and changes only what belongs to this one, so any
//! number can be written at once, to the same bytes.

use std::time::Duration;

use tickwire_wire::{
    BitWriter, Feedback, Frame, MAX_SNAPSHOT_BYTES, Selection, SentWorld, SharedDeltas, SnapshotHeader, SnapshotWriter,
    Tick, TickRate, Viewer,
};

use super::priority::Priorities;
use super::relevance::Relevance;
use super::replication::Truth;
use super::sent::{Past, SentLog};
use super::snapshot_rate::SnapshotRate;
use super::{ServerEntity, ServerOptions};
use crate::moment::Stage;
use crate::ring::Ring;
use crate::settings::FEEDBACK_TICKS;

/// After a snapshot that would have been twice too large, this many are not tried whole.
const CROWDED_SPELL: u8 = 7;

/// What every client's snapshot of one tick is made from.
#[derive(Clone, Copy)]
pub(crate) struct SnapshotSource<'a> {
    pub stage: Stage<'a>,
    pub options: &'a ServerOptions,
    pub history: &'a Ring<Frame>,
    pub frame: &'a Frame,
    /// The live entities, in the frame's order.
    pub entities: &'a [Box<ServerEntity>],
    /// Whether anything could be irrelevant to anyone.
    pub hides_any: bool,
    pub shared: &'a [SharedDeltas],
    pub now: Duration,
}

pub(crate) struct SnapshotSender {
    pub log: SentLog,
    pub rate: SnapshotRate,
    /// The most bytes of the snapshot that is planned.
    allowance: Option<usize>,
    relevance: Relevance,
    priorities: Priorities,
    last_sent: Option<Tick>,
    last_feedback: Tick,
    /// How many more snapshots are taken not to fit.
    crowded: u8,
    wanted: Selection,
    chosen: Selection,
    out: BitWriter,
}

impl SnapshotSender {
    pub fn new(rate: TickRate, since: Tick) -> Self {
        Self {
            log: SentLog::new(rate, since),
            rate: SnapshotRate::new(rate),
            allowance: None,
            relevance: Relevance::default(),
            priorities: Priorities::default(),
            last_sent: None,
            last_feedback: since,
            crowded: 0,
            wanted: Selection::default(),
            chosen: Selection::default(),
            out: BitWriter::default(),
        }
    }

    /// The world as the client was last sent it.
    pub fn last_world<'a>(&'a self, history: &'a Ring<Frame>) -> Option<SentWorld<'a>> {
        Past { history, log: Some(&self.log) }.world(self.last_sent?)
    }

    /// The snapshot of a tick, if that is the last one written.
    pub fn written(&mut self, tick: Tick) -> Option<&[u8]> {
        (self.last_sent == Some(tick)).then(|| self.out.finish())
    }

    /// Decides whether a snapshot is due in this tick, and does the part of it that needs the space.
    pub(super) fn plan(&mut self, truth: Truth, viewer: Viewer, team: u8, buffered: u8) {
        self.allowance = self.rate.allowance(truth.now, self.log.quality(truth.tick), truth.options.snapshot_interval);
        if self.allowance.is_some() {
            // A snapshot is drawn until the next one has played, and interpolation keeps an interval and a tick in hand.
            let ticks_behind = i32::from(buffered) + 2 * self.rate.interval() + 2;
            let lead = self.log.round_trip.as_secs_f32() + ticks_behind as f32 * truth.stage.rate.seconds();
            self.relevance.look(truth, viewer, team, lead);
        }
    }

    /// Writes this tick's snapshot, if one is planned. `header` lacks its baseline, and offers feedback.
    pub fn write(
        &mut self,
        source: SnapshotSource,
        viewer: Viewer,
        mut header: SnapshotHeader,
        bytes_per_second: Option<u32>,
    ) {
        let (SnapshotSource { stage, history, frame, .. }, tick) = (source, source.frame.tick());
        let Some(allowance) = self.allowance.take() else { return };
        let interval = self.rate.interval();
        header.feedback =
            header.feedback.filter(|_| tick - self.last_feedback >= stage.rate.scale(FEEDBACK_TICKS)).map(|rest| {
                self.last_feedback = tick;
                Feedback {
                    round_trip: self.log.round_trip,
                    loss: self.log.shown_loss,
                    interval: interval as u8,
                    is_congested: self.log.congestion.is_queueing(),
                    ..rest
                }
            });

        let past = Past { history, log: Some(&self.log) };
        let (baseline, previous) = (
            self.log.baseline(tick).and_then(|tick| past.world(tick)),
            self.last_sent.and_then(|tick| past.world(tick)),
        );
        header.baseline = baseline.map(|world| world.frame.tick());
        let writer = SnapshotWriter {
            layouts: &stage.game.schema().layouts,
            rate: stage.rate,
            baseline,
            held: |entity| past.held(entity, header.baseline?, frame),
            shared: source.shared.iter().find(|shared| Some(shared.baseline()) == header.baseline),
        };

        self.relevance.select(source, viewer, previous, &mut self.wanted);
        let wanted = SentWorld { frame, selection: &self.wanted, viewer };
        header.write(tick, self.out.clear());
        let header_bits = self.out.len_bits();
        let whole_bits = if self.crowded > 0 {
            self.crowded -= 1;
            usize::MAX
        } else {
            writer.write(wanted, &mut self.out);
            self.crowded = if self.out.len_bits() > 2 * 8 * MAX_SNAPSHOT_BYTES { CROWDED_SPELL } else { 0 };
            self.out.len_bits()
        };

        let share = |per_second: u32| per_second as usize * interval as usize / stage.rate.per_second() as usize;
        let budget = 8 * bytes_per_second.map_or(MAX_SNAPSHOT_BYTES, share).min(allowance);
        let wanted_bytes = whole_bits.div_ceil(8).min(bytes_per_second.map_or(MAX_SNAPSHOT_BYTES, share));
        let fits = whole_bits <= budget;
        if !fits {
            self.priorities.choose(
                &writer,
                wanted,
                previous,
                budget.saturating_sub(header_bits),
                &mut self.out,
                &mut self.chosen,
            );
            header.write(tick, self.out.clear());
            writer.write(SentWorld { selection: &self.chosen, ..wanted }, &mut self.out);
        }

        let bytes = self.out.finish().len();
        self.rate.spend(wanted_bytes, bytes);
        let sent = self.log.note(tick, source.now, bytes);
        std::mem::swap(&mut sent.selection, if fits { &mut self.wanted } else { &mut self.chosen });
        sent.viewer = viewer;
        self.last_sent = Some(tick);
    }
}
