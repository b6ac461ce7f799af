//! Finds what is in each area at the end of a tick, and what has passed through it since the tick before.

use glam::{Quat, Vec3};
use tickwire_sim::{Bounds, Capsule, Convex, MAX_SPEED, Placement, Region};
use tickwire_wire::{EntityId, Tick, Value, ViewTime};

use super::{Area, AreaShape, Areas, Occupant};
use crate::moment::{HeldSnapshot, Seen, Stage};
use crate::server::events::Pending;
use crate::server::sent::SentSnapshot;
use crate::server::{Entities, Server, ServerEntity, ServerEvent};
use crate::world::World;

/// An area has company if something is within this many metres of it.
pub(super) const NEAR: f32 = 1.0;
/// A character that moves this much further than the top speed allows was put there, and passed through nothing.
const JUMP: f32 = 0.1;

type View<'a> = World<'a, SentSnapshot<'a>>;

/// Where an area was at one test.
#[derive(Clone, Copy, Debug)]
pub(super) struct Standing {
    position: Vec3,
    teleports: u32,
    /// The human who steers it, and what that player saw.
    viewer: Option<(EntityId, ViewTime)>,
    /// Turning is left until something is near, since most areas have nothing.
    turn: Turn,
}

#[derive(Clone, Copy, Debug)]
enum Turn {
    Yaw(f32),
    Free(Quat),
}

impl Standing {
    pub fn has_viewer(self) -> bool {
        self.viewer.is_some()
    }

    fn placement(self) -> Placement {
        match self.turn {
            Turn::Yaw(yaw) => Placement::new(self.position, yaw),
            Turn::Free(rotation) => Placement::oriented(self.position, rotation),
        }
    }
}

/// How something met an area during a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Meeting {
    PassedThrough,
    Inside,
}

/// Memory that is used again on each tick.
#[derive(Default)]
pub(super) struct Scratch {
    met: Vec<(Occupant, Meeting)>,
    /// The places of the areas that are near one that notices them.
    noticed: Vec<u32>,
    points: Vec<Vec3>,
    other_points: Vec<Vec3>,
}

impl Area {
    pub(super) fn bounds(&self, now: Standing) -> Bounds {
        self.extent.swept(self.before.map_or(now.position, |before| before.position), now.position)
    }

    /// Tests its shapes against something that has moved by `motion`, and that `touches` tests where it now is.
    fn meet(
        &self,
        now: Standing,
        motion: Vec3,
        points: &mut Vec<Vec3>,
        touches: impl Fn(Convex) -> bool,
    ) -> Option<Meeting> {
        let (at, was_at) = (now.placement(), self.before.map(Standing::placement));
        let earlier = self.earlier_shapes.as_ref().unwrap_or(&self.shapes);
        let meet = |(index, AreaShape { points: corners, radius, .. }): (usize, &AreaShape)| {
            let touches = |points: &[Vec3]| touches(Convex { points, radius: *radius });
            points.clear();
            points.extend(corners.iter().map(|&corner| at.to_world(corner)));
            if touches(points) {
                return Some(Meeting::Inside);
            }
            // Seen from the other, the shape has swept the hull of where it was and where it is.
            let (was, was_at) = earlier.get(index).filter(|was| !was.is_off).zip(was_at)?;
            points.extend(was.points.iter().map(|&corner| was_at.to_world(corner) + motion));
            let (whole, start) = (&points[..], &points[corners.len()..]);
            (touches(whole) && !touches(start)).then_some(Meeting::PassedThrough)
        };
        self.shapes.iter().enumerate().filter(|(_, shape)| !shape.is_off).filter_map(meet).max()
    }
}

/// The world as one area is tested against it.
struct Sight<'a> {
    now: View<'a>,
    before: Option<View<'a>>,
    /// Finds at least what can be near the area, within `margin`.
    wide: View<'a>,
    margin: f32,
}

impl Sight<'_> {
    /// How far an entity has moved since the last test, teleports aside.
    fn motion(&self, seen: &Seen) -> Vec3 {
        let was = self.before.and_then(|before| before.find(seen.identity.id));
        let was = was.filter(|was| was.identity == seen.identity && !seen.older.is_teleport_from(was.older));
        let motion = was.map_or(Vec3::ZERO, |was| seen.position() - was.position());
        let ticks =
            self.before.map_or(1.0, |it| it.moment.view.ticks_before(seen.view.older) + f32::from(seen.view.gap));
        if is_jump(self.now.stage, seen, motion, ticks) { Vec3::ZERO } else { motion }
    }
}

fn is_jump(stage: Stage, seen: &Seen, motion: Vec3, ticks: f32) -> bool {
    let is_character = stage.game.type_of(seen.identity).is_some_and(|kind| kind.movement.is_some());
    is_character && motion.abs().max_element() > MAX_SPEED * stage.rate.seconds() * ticks.max(1.0) + JUMP
}

/// What all areas are tested with.
struct Test<'a> {
    stage: Stage<'a>,
    recorded: Tick,
    entities: &'a Entities,
    areas: &'a Areas,
}

impl Test<'_> {
    /// Entities that are attached to one another are one body, which does not notice itself.
    fn is_apart(&self, one: EntityId, other: EntityId) -> bool {
        let root = |id| Some(self.entities.chain(self.entities.get(id)?).last()?.identity().id);
        one != other && root(one) != root(other)
    }

    /// Fills in what has met an area, and says whether anything is near it.
    fn run(&self, area: &Area, now: Standing, sight: &Sight, scratch: &mut Scratch) -> bool {
        let (region, mask) = (Region::Within(area.bounds(now).grown(sight.margin)), area.filter.mask);
        let mut has_company = false;
        sight.wide.each_near(region, |near| {
            let Some(kind) = self.stage.game.type_of(near.identity).filter(|kind| kind.layers.0 & mask != 0) else {
                return;
            };
            let id = near.identity.id;
            let Some(seen) = sight.now.find(id).filter(|_| self.is_apart(area.entity.id, id)) else { return };
            has_company = true;
            let crouched = seen.stance(self.stage.game).crouched;
            let capsule = kind.movement.as_ref().map(|movement| movement.capsule(seen.position(), crouched));
            let solid = seen.solid(self.stage);
            let touches = |shape: Convex| match capsule {
                Some(Capsule { a, b, radius }) => shape.touches(Convex { points: &[a, b], radius }),
                None => solid.is_some_and(|solid| solid.touches(shape, mask)),
            };
            let meeting = area.meet(now, sight.motion(&seen), &mut scratch.points, touches);
            scratch.met.extend(meeting.map(|meeting| (Occupant::Body(seen.identity), meeting)));
        });

        // The index has areas where they are now, and a player saw them as far off as they can have run since.
        let lead = MAX_SPEED * self.stage.rate.seconds() * sight.now.moment.view.ticks_before(self.recorded).max(0.0);
        let (Areas { all, settled, loose, .. }, region) = (self.areas, Region::Within(region.bounds().grown(lead)));
        let mut notice = |place: u32| {
            let other = &all[place as usize];
            if other.filter.layers & mask != 0 && self.is_apart(area.entity.id, other.entity.id) {
                has_company = true;
                scratch.noticed.push(place);
                let meeting = self.meet_area(area, now, other, sight, scratch);
                scratch.met.extend(meeting.map(|meeting| (Occupant::Area(other.id), meeting)));
            }
        };
        loose.near(region, &mut notice);
        settled.near(region, |place| {
            if all.get(place as usize).is_some_and(|other| other.settled.is_some()) {
                notice(place);
            }
        });
        has_company
    }

    fn meet_area(
        &self,
        area: &Area,
        now: Standing,
        other: &Area,
        sight: &Sight,
        scratch: &mut Scratch,
    ) -> Option<Meeting> {
        let seen = sight.now.find(other.entity.id).filter(|seen| seen.identity == other.entity)?;
        let (at, motion) = (seen.placement(self.stage), sight.motion(&seen));
        if !other.extent.swept(at.position - motion, at.position).touches(area.bounds(now)) {
            return None;
        }
        let Scratch { points, other_points, .. } = scratch;
        let meet = |shape: &AreaShape| {
            other_points.clear();
            other_points.extend(shape.points.iter().map(|&point| at.to_world(point)));
            area.meet(now, motion, points, |own| own.touches(Convex { points: other_points, radius: shape.radius }))
        };
        other.shapes.iter().filter(|shape| !shape.is_off).filter_map(meet).max()
    }
}

impl Server {
    /// Where an area is, if it is at work.
    fn standing_of(&self, area: &Area, entity: &ServerEntity) -> Option<Standing> {
        let is_on = |field| match entity.field(self.game(), field) {
            Value::Bool(is_on) => is_on,
            Value::Int(count) => count != 0,
            Value::Float(seconds) => seconds != 0.0,
            _ => true,
        };
        if !entity.is_alive() || area.extent == Bounds::EMPTY || !area.filter.field.is_none_or(is_on) {
            return None;
        }
        let viewer = self.entities.chain(entity).find_map(|each| {
            let player = each.control().player().or(Some(each.identity().id).filter(|id| id.is_player()))?;
            let seat = self.roster.peers[self.roster.peer_index(player)?].seat()?;
            let steers = !seat.is_handed_over && seat.steered.unwrap_or(player) == each.identity().id;
            steers.then_some((player, seat.last.view))
        });
        // A rider's exact body is on the platform that its player sees, and its record on the one of the present.
        let position = if viewer.is_some() { entity.body().position } else { entity.record.position() };
        let is_free = self.game().type_of(area.entity)?.free_rotation;
        let turn = if is_free { Turn::Free(entity.rotation()) } else { Turn::Yaw(entity.angles().yaw() as f32) };
        Some(Standing { position, teleports: entity.record.teleports(), viewer, turn })
    }

    /// Notes where each area that is awake now is, and forgets those whose entities have gone.
    fn place_areas(&self, areas: &mut Areas) {
        for index in 0..areas.awake.len() {
            let (id, place) = areas.awake[index];
            let area = &mut areas.all[place];
            let Some(entity) = self.entity(area.entity.id).filter(|it| it.identity() == area.entity) else {
                areas.remove(id);
                continue;
            };
            let reached = area.reach();
            let (before, now) = (area.now, self.standing_of(area, entity));
            let is_swept = |before: &Standing| {
                now.is_some_and(|now| {
                    let (seen, motion) = (entity.as_seen(ViewTime::default()), now.position - before.position);
                    before.teleports == now.teleports && !is_jump(self.config.stage(), &seen, motion, 1.0)
                })
            };
            (area.before, area.now) = (before.filter(is_swept), now);
            if area.reach() != reached {
                area.wake(place, &mut areas.awake);
            }
            area.settled = area.settled.filter(|&settled| Some(settled) == area.reach());
        }
        areas.sort_awake();
        let Areas { all, awake, loose, .. } = areas;
        let is_loose = |&place: &usize| all[place].filter.layers != 0 && all[place].settled.is_none();
        let places = awake.iter().map(|&(_, place)| place).filter(is_loose);
        loose.refill(places.filter_map(|place| Some((place as u32, all[place].reach()?))));
        loose.prepare();
    }

    /// What a human saw at a view time, as far back as a shot of theirs could reach.
    fn world_seen(&self, (player, view): (EntityId, ViewTime)) -> Option<View<'_>> {
        let seat = self.roster.peers[self.roster.peer_index(player)?].seat()?;
        Some(self.history.seen_by(self.config.stage(), &self.config.options, seat, view).0)
    }

    pub(in crate::server) fn test_areas(&mut self) {
        if self.areas.all.is_empty() {
            return;
        }
        let (mut areas, mut pending) = (std::mem::take(&mut self.areas), std::mem::take(&mut self.pending));
        let (stage, recorded) = (self.config.stage(), self.history.recorded);
        let (latest, last_step) = (self.history.latest(stage), self.history.last_step(stage));
        areas.wake_carried(&self.entities);
        self.place_areas(&mut areas);
        if let Some(World { moment, .. }) = last_step {
            areas.wake_approached(stage, moment.older.frame(), moment.newer.frame());
        }
        areas.sort_awake();

        let mut scratch = std::mem::take(&mut areas.scratch);
        let present = Sight { now: latest, before: last_step, wide: last_step.unwrap_or(latest), margin: NEAR };
        let is_overruled = |seen: &Seen| !self.entities.can_be_hit(seen);
        let bodies = self.bodies.present(stage, &self.history);
        for index in 0..areas.awake.len() {
            let (place, scratch) = (areas.awake[index].1, &mut scratch);
            let (area, test) = (&areas.all[place], Test { stage, recorded, entities: &self.entities, areas: &areas });
            scratch.met.clear();
            let has_company = area.now.filter(|_| area.filter.mask != 0).is_some_and(|now| {
                let Some(seen) = now.viewer.and_then(|viewer| self.world_seen(viewer)) else {
                    return test.run(area, now, &present, scratch);
                };
                // What a player steers is among the rigid bodies of the present.
                let seen = seen.with(bodies.as_ref());
                let before =
                    area.before.and_then(|before| Some(self.world_seen(before.viewer?)?.with(bodies.as_ref())));
                let margin = NEAR + MAX_SPEED * stage.rate.seconds();
                test.run(area, now, &Sight { now: seen.without(&is_overruled), before, wide: seen, margin }, scratch)
            });
            areas.all[place].has_company = has_company;
            areas.all[place].take_meetings(&mut scratch.met, |event| pending.push_back(Pending::Event(event)));
        }
        for place in scratch.noticed.drain(..).map(|place| place as usize) {
            areas.all[place].has_company = true;
            areas.all[place].wake(place, &mut areas.awake);
        }
        areas.scratch = scratch;
        areas.doze();
        (self.areas, self.pending) = (areas, pending);
    }
}

impl Area {
    /// Tells of those that have left, and then of those that have come.
    fn take_meetings(&mut self, met: &mut [(Occupant, Meeting)], mut raise: impl FnMut(ServerEvent)) {
        self.earlier_shapes = None;
        met.sort_unstable();
        let stays = |occupant: &Occupant| met.binary_search(&(*occupant, Meeting::Inside)).is_ok();
        self.occupants
            .iter()
            .filter(|each| !stays(each))
            .for_each(|&each| raise(ServerEvent::AreaExited(self.id, each)));
        for &(occupant, meeting) in met.iter().filter(|(each, _)| self.occupants.binary_search(each).is_err()) {
            raise(ServerEvent::AreaEntered(self.id, occupant));
            if meeting == Meeting::PassedThrough {
                raise(ServerEvent::AreaExited(self.id, occupant));
            }
        }
        self.occupants.clear();
        self.occupants.extend(met.iter().filter(|(_, meeting)| *meeting == Meeting::Inside).map(|(each, _)| *each));
    }
}
