//! The clocks and states of a rig's graph.
//!
//! A graph runs one tick for each command, so its owner predicts it exactly. Its clocks are stored against its own
//! age, and everyone else learns that from the match's tick and a lag that seldom changes. So a graph that only plays
//! on costs no bits.

mod columns;
mod sources;

use std::ops::Range;

pub use columns::GESTURE_COLUMN;
pub(crate) use sources::Source;
use tickwire_rig::{Rig, RigInput, Step, Stored, Word, WordKind};
use tickwire_sim::Placement;
use tickwire_wire::{Audience, Coding, Identity, RecordBuf, RecordRef, Tick, ViewTime};

use super::{Assembly, Column, Part, Slot};
use crate::game::Game;
use crate::moment::{Seen, Stage};
use crate::step::Pawn;

const NAME: &str = "animation";
const SHORT_CLOCK_BITS: u32 = 12;
/// Multiples of this spread evenly over any length of loop.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// The match's tick less the graph's age. Only the server writes it, and nothing is predicted from it.
#[derive(Clone, Copy, Debug, Default)]
struct Lag(u32);

impl Part for Lag {
    const NAME: &str = NAME;
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::changes(1, 32, 1)];
    const COLUMNS: &[Column<Self>] =
        &[Column { name: "animation_lag", step: 1.0, get: |it| it.0.into(), set: |it, to| it.0 = to as u32 }];

    fn load(words: &[u32]) -> Self {
        Self(words[0])
    }

    fn store(self, words: &mut [u32]) {
        words[0] = self.0;
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    /// How many ticks the graph has run.
    age: u32,
    has_begun: bool,
    /// Whether the entity has died or revived, and the graph has yet to hear of it.
    is_interrupted: bool,
}

impl Part for Progress {
    const NAME: &str = NAME;
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(1, 32, 4), Coding::whole(1, 2)];

    fn load(words: &[u32]) -> Self {
        Self { age: words[0], has_begun: words[1] & 1 != 0, is_interrupted: words[1] & 2 != 0 }
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&[self.age, u32::from(self.has_begun) | u32::from(self.is_interrupted) << 1]);
    }
}

/// Where a graph lies in the records of one type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Animation {
    lag: Slot<Lag>,
    progress: Slot<Progress>,
    first_word: u16,
    word_count: u16,
}

impl Animation {
    pub fn assemble(rig: Option<&Rig>, assembly: &mut Assembly) -> Self {
        let (lag, progress) = (assembly.add(rig.is_some()), assembly.add(rig.is_some()));
        let words = rig.map_or(&[][..], Rig::words);
        let groups = words.chunk_by(|_, word| word.follows).map(|group| {
            let bits = group.iter().map(|word| word.bits()).max().unwrap_or(1);
            match group {
                [word] if word.kind.is_fine() => Coding::changes(1, bits, 9),
                // An automatic weapon moves the start of its gesture by a few ticks at a time.
                [Word { kind: WordKind::Clock(_), .. }] if bits <= SHORT_CLOCK_BITS => Coding::changes(1, bits, 5),
                [Word { kind: WordKind::Clock(_), .. }] => Coding::whole(1, bits),
                [_] => Coding::changes(1, bits, 2),
                // Each word that is as it was then takes one bit.
                _ => Coding::changes(group.len(), bits, 0),
            }
        });
        let first_word = assembly.add_public(NAME, groups);
        columns::add(words, first_word, assembly);
        Self { lag, progress, first_word: first_word as u16, word_count: words.len() as u16 }
    }

    fn words(&self) -> Range<usize> {
        usize::from(self.first_word)..usize::from(self.first_word + self.word_count)
    }

    /// Notes a death or a revival.
    pub fn interrupt(&self, record: &mut RecordBuf) {
        self.progress.change(record, |progress| progress.is_interrupted = true);
    }

    /// A death ends the gestures that play once, and a revival starts the graph afresh.
    fn catch_up(&self, rig: &Rig, record: &mut RecordBuf) {
        if !self.progress.change(record, |progress| std::mem::take(&mut progress.is_interrupted)) {
            return;
        }
        if record.is_alive() {
            record.0[self.words()].fill(0);
            self.progress.change(record, |progress| progress.has_begun = false);
        } else {
            (0..rig.gesture_names().len()).for_each(|gesture| rig.stop(&mut record.0[self.words()], gesture));
        }
    }

    /// Whether the graph has run fewer ticks than the match since the last that was recorded.
    pub fn is_behind(&self, record: RecordRef, tick: Tick) -> bool {
        self.progress.get(record).age.wrapping_add(self.lag.get(record).0) != tick.0
    }

    /// Ties the graph's age to the tick that a record is for.
    pub fn stamp(&self, record: &mut RecordBuf, tick: Tick) {
        self.lag.set(record, Lag(tick.0.wrapping_sub(self.progress.get(record.as_ref()).age)));
    }

    /// Gives a predicted record the lag that the server found, which no client can know.
    pub fn adopt_lag(&self, predicted: &mut RecordBuf, actual: RecordRef) {
        self.lag.set(predicted, self.lag.get(actual));
    }
}

fn rig_of(game: &Game, entity: Identity) -> Option<(&Rig, &Animation)> {
    Some((game.type_of(entity)?.rig.as_deref()?, &game.parts_of(entity).animation))
}

/// Starts one of the rig's gestures. An unknown one is ignored.
pub(crate) fn play(game: &Game, entity: Identity, record: &mut RecordBuf, gesture: usize) {
    if let Some((rig, animation)) = rig_of(game, entity) {
        animation.catch_up(rig, record);
        rig.play(&mut record.0[animation.words()], gesture);
    }
}

impl Pawn<'_> {
    pub(crate) fn play_gesture(&mut self, gesture: usize) {
        play(self.stage.game, self.identity, self.record, gesture);
    }
}

/// Ends a gesture that plays once.
pub(crate) fn stop(game: &Game, entity: Identity, record: &mut RecordBuf, gesture: usize) {
    if let Some((rig, animation)) = rig_of(game, entity) {
        rig.stop(&mut record.0[animation.words()], gesture);
    }
}

/// Runs a tick of the graph, on a record that is otherwise done with that tick.
pub(crate) fn advance(stage: Stage, identity: Identity, record: &mut RecordBuf) {
    let Some((rig, animation)) = rig_of(stage.game, identity) else { return };
    animation.catch_up(rig, record);
    let Progress { age, has_begun, .. } = animation.progress.get(record.as_ref());
    let mut words: arrayvec::ArrayVec<u32, { tickwire_rig::MAX_STATE_WORDS }> =
        record.0[animation.words()].iter().copied().collect();
    let now =
        Seen { identity, older: record.as_ref(), newer: record.as_ref(), view: ViewTime::default(), carried_to: None };
    let input = |index: usize| stage.game.sources_of(identity)[index].read(stage.game, &now, || now.placement(stage));
    rig.advance(&mut words, Step { age, seconds: tick_seconds(stage), is_first: !has_begun }, &input);
    record.0[animation.words()].copy_from_slice(&words);
    animation.progress.set(record, Progress { age: age.wrapping_add(1), has_begun: true, is_interrupted: false });
}

fn tick_seconds(stage: Stage) -> f64 {
    1.0 / f64::from(stage.rate.per_second())
}

impl Seen<'_> {
    /// All that its pose depends on, when its root is at `root`. A predicted record has no tick, but knows its age.
    pub(crate) fn rig_input(&self, stage: Stage, root: Placement, is_predicted: bool) -> RigInput {
        let Some((rig, animation)) = rig_of(stage.game, self.identity) else { return RigInput::default() };
        let gap = u32::from(self.view.gap);
        let records = [(self.older, 0), (self.newer, gap)].map(|(record, later)| Stored {
            words: &record.0[animation.words()],
            age: match is_predicted {
                true => animation.progress.get(record).age,
                false => self.view.older.0.wrapping_add(later).wrapping_sub(animation.lag.get(record).0),
            },
        });
        let sources = stage.game.sources_of(self.identity).iter();
        RigInput {
            state: rig.state(records, gap.into(), self.view.blend().into(), tick_seconds(stage)),
            values: sources.map(|source| source.read(stage.game, self, || root)).collect(),
            pitch: self.pitch(),
            stagger: f64::from(self.identity.id.0 % 1021) * GOLDEN_RATIO,
        }
    }
}
