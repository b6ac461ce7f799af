//! Relevance for the entities that have long been still, at the cost of those near the edge of a client's range.
//!
//! They are numbered as in the frames' base, which seldom changes. Each client keeps a bit for each, and renews all the
//! bits only when its eye has gone some way. One that changes in any way is set apart, and judged by itself.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::Vec3;
use tickwire_sim::{Bounds, Index, Region};
use tickwire_wire::{EntityId, Frame, Selection, SentWorld, Tick, Viewer};
use xxhash_rust::xxh3::Xxh3Default;

use super::entities::Entities;
use super::marks::Mark;
use super::relevance::{DISTANCE_SLACK, Onlooker, Ruling, walls_can_hide};
use super::{ServerEntity, ServerOptions};
use crate::moment::Stage;

/// A base with no more entities than this is not worth the bits.
const FEW: usize = 64;
/// Walls hide resting entities, other than players' characters, only while there are at most this many that they could.
const MAX_WATCHED: usize = 256;
/// Once so many more have been set apart, all are sorted anew.
const MAX_CHANGED: usize = 256;
/// How many metres an eye may go before its bits are renewed.
const ROAMING: f32 = 2.0;
const WORD: usize = usize::BITS as usize;

#[derive(Default)]
struct Bits(Vec<usize>);

impl Bits {
    fn clear(&mut self, count: usize) {
        self.0.clear();
        // The spare word lets any bit start a whole word.
        self.0.resize(count / WORD + 2, 0);
    }

    fn get(&self, index: usize) -> bool {
        self.0[index / WORD] >> (index % WORD) & 1 == 1
    }

    fn set(&mut self, index: usize, value: bool) {
        let word = &mut self.0[index / WORD];
        *word = *word & !(1 << (index % WORD)) | usize::from(value) << (index % WORD);
    }

    fn word_from(&self, index: usize) -> usize {
        let (low, high) = (self.0[index / WORD], self.0[index / WORD + 1]);
        low >> (index % WORD) | high << 1 << (WORD - 1 - index % WORD)
    }
}

/// A resting entity with a distance.
#[derive(Clone, Copy)]
struct Ranged {
    position: Vec3,
    distance: f32,
    number: u32,
}

/// Entities that follow each other both in the base and in the frame.
struct Run {
    number: usize,
    index: usize,
    count: usize,
}

/// What all clients share.
#[derive(Default)]
pub(super) struct Resting {
    base: Option<Arc<Frame>>,
    tick: Tick,
    /// Counts the times that they have been sorted.
    sorting: u32,
    /// Of what the rules had said of each by then.
    digests: Vec<u64>,
    apart: Bits,
    apart_ids: Vec<EntityId>,
    changed: usize,
    /// Those that a client lacks unless it has a reason to get them: one with an eye, and one without.
    withheld: [Bits; 2],
    has_withheld: bool,
    ranged: Vec<Ranged>,
    ranges: Index,
    /// Each team with each of its own, in order.
    teams: Vec<(u8, u32)>,
    /// Each player with each that it owns, or that the rules have named it for, in order.
    named: Vec<(EntityId, u32)>,
    runs: Vec<Run>,
}

fn digest_of(entity: &ServerEntity) -> u64 {
    let (exposure, mut hasher) = (&entity.exposure, Xxh3Default::new());
    (entity.team, exposure.team_only, &exposure.exceptions, entity.carrier()).hash(&mut hasher);
    hasher.finish()
}

impl Resting {
    /// Catches up with a frame, and lists in order the places of the entities that must be judged by themselves.
    pub fn follow(
        &mut self,
        stage: Stage,
        options: &ServerOptions,
        entities: &Entities,
        frame: &Frame,
        places: &mut Vec<usize>,
    ) {
        places.clear();
        self.runs.clear();
        let has_missed_a_tick = std::mem::replace(&mut self.tick, frame.tick()) + 1 != frame.tick();
        let Some(base) = frame.base().filter(|base| base.len() > FEW) else {
            self.base = None;
            return places.extend(0..frame.len());
        };
        let is_known = self.base.as_ref().is_some_and(|known| Arc::ptr_eq(known, base));
        if !is_known || has_missed_a_tick || self.changed > MAX_CHANGED {
            self.sort(stage, options, entities, base);
        }
        for (_, entity) in entities.marked(Mark::Touched) {
            let number = base.index_of(entity.identity(), 0).filter(|&number| !self.apart.get(number));
            if let Some(number) = number.filter(|&number| self.digests[number] != digest_of(entity)) {
                self.set_apart(number, entity.identity().id);
                self.changed += 1;
            }
        }
        places.extend(frame.active().map(|(index, _)| index));
        places.extend(self.apart_ids.iter().filter_map(|&id| entities.place_of(id)));
        places.sort_unstable();
        places.dedup();
        if self.has_withheld {
            let starts = [0].into_iter().chain(places.iter().map(|place| place + 1));
            for (start, &end) in starts.zip(places.iter().chain([&frame.len()])) {
                self.add_runs(base, frame, start, end - start);
            }
        }
    }

    /// Entities that have gone since the base break a stretch of the frame up.
    fn add_runs(&mut self, base: &Frame, frame: &Frame, index: usize, count: usize) {
        let number_at = |index| base.index_of(frame.identity_at(index), index);
        let Some(number) = (count > 0).then(|| number_at(index)).flatten() else { return };
        if number_at(index + count - 1) == Some(number + count - 1) {
            return self.runs.push(Run { number, index, count });
        }
        self.add_runs(base, frame, index, count / 2);
        self.add_runs(base, frame, index + count / 2, count - count / 2);
    }

    fn set_apart(&mut self, number: usize, id: EntityId) {
        self.apart.set(number, true);
        self.apart_ids.push(id);
    }

    fn sort(&mut self, stage: Stage, options: &ServerOptions, entities: &Entities, base: &Arc<Frame>) {
        (self.base, self.sorting, self.changed) = (Some(base.clone()), self.sorting.wrapping_add(1), 0);
        self.withheld.iter_mut().chain([&mut self.apart]).for_each(|bits| bits.clear(base.len()));
        self.digests.clear();
        self.digests.resize(base.len(), 0);
        self.apart_ids.clear();
        self.ranged.clear();
        self.teams.clear();
        self.named.clear();
        let has_walls = |identity| stage.game.type_of(identity).is_some_and(|kind| walls_can_hide(kind, options));
        let walled = base.iter().filter(|entity| !entity.identity.id.is_player() && has_walls(entity.identity));
        let watches_all = walled.count() <= MAX_WATCHED;
        let mut lives = entities.0.iter().peekable();
        for (number, entity) in base.iter().enumerate() {
            let identity = entity.identity;
            while lives.next_if(|live| live.identity().id < identity.id).is_some() {}
            let live = lives.peek().filter(|live| live.identity() == identity);
            let Some((live, kind)) = live.zip(stage.game.type_of(identity)) else { continue };
            self.digests[number] = digest_of(live);
            if live.carrier().is_some() || has_walls(identity) && (watches_all || identity.id.is_player()) {
                self.set_apart(number, identity.id);
                continue;
            }
            let (team_only, distance) = (live.exposure.team_only, kind.relevance_distance);
            self.withheld[0].set(number, team_only || distance.is_some());
            self.withheld[1].set(number, team_only || distance.is_some() || has_walls(identity));
            let (position, number) = (entity.record.position(), number as u32);
            self.ranged.extend(distance.filter(|_| !team_only).map(|distance| Ranged { position, distance, number }));
            if self.withheld[1].get(number as usize) || live.exposure.is_limited() {
                self.teams.extend((live.team != 0).then_some((live.team, number)));
                let players = live.exposure.exceptions.iter().map(|&(player, _)| player).chain(identity.owner);
                self.named.extend(players.map(|player| (player, number)));
            }
        }
        self.teams.sort_unstable();
        self.named.sort_unstable();
        self.has_withheld = !self.named.is_empty() || self.withheld[1].0.iter().any(|&word| word != 0);
        let range_of = |it: &Ranged| Bounds::around(it.position, it.distance * DISTANCE_SLACK + ROAMING);
        self.ranges.refill((0..).zip(self.ranged.iter().map(range_of)));
        self.ranges.prepare();
    }
}

/// The numbers that a list in order has for one key.
fn listed<K: Ord + Copy>(list: &[(K, u32)], key: K) -> impl Iterator<Item = usize> {
    let from = list.partition_point(|&(other, _)| other < key);
    list[from..].iter().take_while(move |&&(other, _)| other == key).map(|&(_, number)| number as usize)
}

/// All but the eye that one client's bits depend on.
#[derive(PartialEq)]
struct Standpoint {
    sorting: u32,
    viewer: Viewer,
    team: u8,
    has_eye: bool,
}

/// Which resting entities one client lacks.
#[derive(Default)]
pub(super) struct Lacked {
    standpoint: Option<Standpoint>,
    /// Where its eye was when the bits were renewed.
    anchor: Vec3,
    bits: Bits,
    /// Those that the rules decide, wherever the eye is.
    ruled: Bits,
    /// Those that may come into range, or leave it, before the next renewal.
    marginal: Vec<Ranged>,
}

impl Lacked {
    /// Takes them out of a selection.
    pub fn apply(
        &mut self,
        resting: &Resting,
        onlooker: Onlooker,
        eye: Option<Vec3>,
        previous: Option<SentWorld>,
        selection: &mut Selection,
    ) {
        let Some(base) = resting.base.as_ref().filter(|_| resting.has_withheld) else { return };
        let Onlooker { viewer, team, .. } = onlooker;
        let standpoint = Some(Standpoint { sorting: resting.sorting, viewer, team, has_eye: eye.is_some() });
        if standpoint != self.standpoint || eye.is_some_and(|eye| eye.distance(self.anchor) > ROAMING) {
            self.standpoint = standpoint;
            self.rule(resting, base, onlooker, eye.is_some());
            eye.into_iter().for_each(|eye| self.look_around(resting, base, eye, previous));
        }
        for (&Ranged { position, distance, number }, eye) in self.marginal.iter().zip(eye.into_iter().cycle()) {
            let limit = if self.bits.get(number as usize) { distance } else { distance * DISTANCE_SLACK };
            self.bits.set(number as usize, position.distance_squared(eye) > limit * limit);
        }
        let present = selection.present.as_raw_mut_slice();
        for &Run { number, index, count } in &resting.runs {
            let mut done = 0;
            while done < count {
                let (word, shift) = ((index + done) / WORD, (index + done) % WORD);
                let step = (WORD - shift).min(count - done);
                present[word] &= !((self.bits.word_from(number + done) & usize::MAX >> (WORD - step)) << shift);
                done += step;
            }
        }
    }

    /// Starts again from what the rules say, with everything out of range.
    fn rule(&mut self, resting: &Resting, base: &Frame, onlooker: Onlooker, has_eye: bool) {
        self.bits.0.clone_from(&resting.withheld[usize::from(!has_eye)].0);
        self.ruled.clear(base.len());
        self.marginal.clear();
        let mut decide = |number, is_lacked| {
            self.bits.set(number, is_lacked);
            self.ruled.set(number, true);
        };
        listed(&resting.teams, onlooker.team).for_each(|number| decide(number, false));
        let Viewer { player, watched, steered, followed } = onlooker.viewer;
        let named = watched.into_iter().chain([player]).flat_map(|player| listed(&resting.named, player));
        for number in named.chain(steered.into_iter().chain(followed).filter_map(|id| base.index_of_id(id))) {
            match onlooker.entities.get(base.identity_at(number).id).map(|live| onlooker.ruling(live)) {
                Some(Ruling::IfInView) | None => {}
                Some(ruling) => decide(number, ruling == Ruling::Never),
            }
        }
    }

    fn look_around(&mut self, resting: &Resting, base: &Frame, eye: Vec3, previous: Option<SentWorld>) {
        self.anchor = eye;
        resting.ranges.near(Region::Within(Bounds::around(eye, 0.0)), |at| {
            let ranged = resting.ranged[at as usize];
            let (number, away, furthest) =
                (ranged.number as usize, ranged.position.distance(eye), ranged.distance * DISTANCE_SLACK);
            if self.ruled.get(number) {
                return;
            }
            let is_had = || previous.is_some_and(|world| world.index_of(base.identity_at(number), number).is_some());
            let is_in_range = away <= ranged.distance || away <= furthest && is_had();
            self.bits.set(number, !is_in_range);
            let limit = if is_in_range { furthest } else { ranged.distance };
            self.marginal.extend(((away - limit).abs() <= ROAMING).then_some(ranged));
        });
    }
}
