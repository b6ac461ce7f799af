//! The snapshots that a client has applied.

use std::time::Duration;

use tickwire_wire::{
    Acknowledgement, BitReader, CommandNumber, EntityId, Frame, Identity, ReaderMemory, Reassembly, SUB_TICKS,
    Snapshot, SnapshotHeader, SnapshotReader, Tick, TickRate, ViewTime, WireError,
};

use super::clock::TickTime;
use crate::game::Game;
use crate::moment::{Moment, Seen, Stage};
use crate::ring::Ring;
use crate::settings::MAX_SNAPSHOT_INTERVAL;
use crate::world::{Indexes, SAME_PLACE, World, is_for_the_rules};

/// How many snapshots are kept for their memory: enough for the ups and downs of a round trip.
const SPARE_SNAPSHOTS: usize = 8;

#[derive(Debug)]
pub(crate) struct Received {
    rate: TickRate,
    player: EntityId,
    ring: Ring<Snapshot>,
    /// The tick of the newest snapshot or, before the first, that of the welcome.
    newest: Tick,
    arrived: Duration,
    /// Which of the 32 ticks before the newest were applied.
    earlier: u32,
    pub header: SnapshotHeader,
    indexes: Indexes,
    reassembly: Reassembly,
    /// No snapshot before this tick is held.
    oldest: Tick,
    /// Memory for the next snapshots. The last was in use most lately, so it may still be in the processor's cache.
    spare: Vec<Snapshot>,
    memory: ReaderMemory,
    /// For each entity type, the bits that each group of its layout has taken.
    pub bits: Vec<Vec<u64>>,
}

impl Received {
    pub fn new(game: &Game, rate: TickRate, player: EntityId, since: Tick) -> Self {
        Self {
            rate,
            player,
            ring: Ring::new(rate),
            newest: since,
            arrived: Duration::ZERO,
            earlier: 0,
            header: SnapshotHeader::default(),
            indexes: Indexes::new(8),
            reassembly: Reassembly::default(),
            oldest: since,
            spare: Vec::new(),
            memory: ReaderMemory::default(),
            bits: game.schema().layouts.iter().map(|layout| vec![0; layout.groups().len()]).collect(),
        }
    }

    pub fn newest(&self) -> Option<&Snapshot> {
        self.ring.get(self.newest)
    }

    /// The snapshot before the newest, if that is not long before.
    pub fn before_newest(&self) -> Option<&Snapshot> {
        (1..=2 * MAX_SNAPSHOT_INTERVAL).find_map(|age| self.ring.get(self.newest - age))
    }

    /// Whether the newest snapshot teleports or respawns an entity, and brings others that the one before lacked.
    pub fn has_moved_among_others(&self, id: EntityId) -> bool {
        let Some((before, newest)) = self.before_newest().zip(self.newest()) else { return false };
        let [before, newest] = [before, newest].map(Snapshot::frame);
        let Some(now) = newest.index_of_id(id).map(|index| newest.at(index)) else { return false };
        let earlier = before.index_of(now.identity, 0).map(|index| before.at(index).record);
        let is_new = |identity: Identity| identity.owner != Some(id) && before.index_of(identity, 0).is_none();
        earlier.is_none_or(|earlier| now.record.is_teleport_from(earlier))
            && newest.iter().any(|it| is_new(it.identity))
    }

    /// Takes a packet. If that completes a snapshot newer than all so far, returns its tick and its gap to the last.
    pub fn take(
        &mut self,
        game: &Game,
        at: Duration,
        packet: &[u8],
        newest_command: CommandNumber,
    ) -> Result<Option<(Tick, i32)>, WireError> {
        let tick = Reassembly::tick_of(packet, self.newest)?;
        let gap = tick - self.newest;
        if gap <= 0 {
            return Ok(None);
        }
        let Some(bytes) = self.reassembly.add(tick, packet)? else { return Ok(None) };
        let input = &mut BitReader::new(bytes);
        let header = SnapshotHeader::read(tick, newest_command, input)?;
        let baseline = header.baseline.map(|tick| self.ring.get(tick).ok_or(WireError::UnknownBaseline)).transpose()?;
        let (previous, mut snapshot) = (self.ring.get(self.newest), self.spare.pop().unwrap_or_default());
        SnapshotReader {
            layouts: &game.schema().layouts,
            rate: self.rate,
            tick,
            viewer: header.viewer(self.player),
            baseline,
            newest: previous,
            spent: &mut self.bits,
        }
        .read(input, &mut snapshot, &mut self.memory)?;

        let applied = u64::from(self.earlier) << 1 | u64::from(previous.is_some());
        self.earlier = applied.checked_shl(gap as u32 - 1).unwrap_or(0) as u32;
        let replaced = std::mem::replace(self.ring.claim(tick), snapshot);
        self.spare.extend((!replaced.frame().is_empty()).then_some(replaced));
        (self.newest, self.arrived, self.header) = (tick, at, header);
        Ok(Some((tick, gap)))
    }

    /// Forgets the snapshots that no baseline will be again, up to the oldest that may still be `viewed`.
    pub fn forget(&mut self, viewed: Tick) {
        let Some(baseline) = self.header.baseline else { return };
        let (newest, span) = (self.newest, self.ring.span());
        let age = (newest - baseline).max(newest - viewed);
        for older in age + 1..=(newest - self.oldest).min(span) {
            self.spare.extend(self.ring.take(newest - older));
        }
        self.spare.truncate(SPARE_SNAPSHOTS);
        self.oldest = newest - age.min(newest - self.oldest).min(span);
    }

    /// Forgets every snapshot, for a replay that goes on from after a tick.
    pub fn restart(&mut self, after: Tick, watched: Option<EntityId>) {
        self.indexes.clear();
        self.ring.clear();
        (self.newest, self.header.watched) = (after, watched);
    }

    /// Takes a recorded frame as a snapshot, if it is newer than all so far.
    pub fn put(&mut self, game: &Game, frame: &Frame) -> bool {
        let is_new = frame.tick() - self.newest > 0;
        if is_new {
            self.header.followed = self.header.watched.and_then(|watched| game.steered_in(frame, watched));
            let viewer = self.header.viewer(self.player);
            self.ring.claim(frame.tick()).fill(&game.schema().layouts, frame, viewer);
            self.newest = frame.tick();
        }
        is_new
    }

    pub fn acknowledgement(&self, now: Duration) -> Acknowledgement {
        Acknowledgement { newest: self.newest, earlier: self.earlier, held: now.saturating_sub(self.arrived) }
    }

    /// The two snapshots around a time, and how far it is between them, quantised as a command will carry it.
    pub fn view_at(&self, time: TickTime) -> ViewTime {
        let is_held = |tick: &Tick| self.ring.get(*tick).is_some();
        let oldest = self.newest - (self.ring.span() - 1);
        let from = if time.tick() - oldest < 0 { oldest - 1 } else { time.tick() };
        let newer = (1..=self.newest - from).map(|ahead| from + ahead).find(is_held);
        let older = (0..=from - oldest).map(|back| from - back).find(is_held);
        match older.zip(newer) {
            Some((older, newer)) => {
                let blend = time.since(TickTime::at(older)) / f64::from(newer - older);
                ViewTime { older, gap: (newer - older) as u8, fraction: (blend * f64::from(SUB_TICKS)) as u8 }
            }
            None => ViewTime::at(newer.unwrap_or(self.newest)),
        }
    }

    /// The space of [`Self::moment`].
    pub fn world<'a>(&'a self, stage: Stage<'a>, view: ViewTime) -> World<'a, &'a Snapshot> {
        World::new(stage, self.moment(view), &self.indexes)
    }

    /// Whether the newest snapshot shows that the server will move the player without an entity that is still drawn.
    pub fn is_overruled(&self, stage: Stage, seen: &Seen) -> bool {
        let is_gone = |newest: &Snapshot| {
            let record = newest.frame().index_of(seen.identity, 0).and_then(|index| newest.record(index));
            record.is_none_or(|now| {
                let is_away = now.is_teleport_from(seen.older) && now.position().distance(seen.position()) > SAME_PLACE;
                is_away || !now.is_alive()
            })
        };
        is_for_the_rules(stage, seen.identity) && self.newest().is_some_and(is_gone)
    }

    /// The entities at a view time or, if that is no longer held, the newest. There must be a snapshot.
    pub fn moment(&self, view: ViewTime) -> Moment<&Snapshot> {
        match self.ring.get(view.older).zip(self.ring.get(view.newer())) {
            Some((older, newer)) => Moment { view, older, newer },
            None => {
                let newest = self.newest().expect("nothing is drawn or predicted before the first snapshot");
                Moment { view: ViewTime::at(self.newest), older: newest, newer: newest }
            }
        }
    }
}
