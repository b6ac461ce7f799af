//! The solid that carries a character.

use glam::Vec3;
use tickwire_sim::{Mover, Ray, Region};
use tickwire_wire::{Audience, Coding, EntityId};

use super::Part;
use crate::moment::{HeldSnapshot, Seen};
use crate::step::Pawn;
use crate::world::World;

/// A character that jumps stays with its platform while it is less than this far above it, in metres.
pub(crate) const RIDE_HEIGHT: f32 = 3.0;
/// A character stands on a solid that is this close below its feet.
const FOOTHOLD: f32 = 0.05;
/// A still rider that the mover shifts by less than this keeps its place, so that rounding never builds up.
const STILL: f32 = 0.002;

/// Where a character stands on a platform or another solid, in that solid's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Ride {
    pub solid: EntityId,
    pub place: Vec3,
    /// The solid's count of teleports. One more leaves the rider behind.
    pub teleports: u32,
}

impl Ride {
    /// Whether an entity is the solid, and has not been teleported away.
    pub fn is_on(self, seen: &Seen) -> bool {
        seen.identity.id == self.solid && seen.older.teleports() == self.teleports
    }
}

impl Part for Option<Ride> {
    const NAME: &str = "ride";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(5, 32, 8)];

    #[inline]
    fn load(words: &[u32]) -> Self {
        let place = Vec3::from_array([1, 2, 3].map(|axis| f32::from_bits(words[axis])));
        (words[0] != 0 && place.is_finite()).then_some(Ride { solid: EntityId(words[0]), place, teleports: words[4] })
    }

    #[inline]
    fn store(self, words: &mut [u32]) {
        let Ride { solid, place, teleports } = self.unwrap_or_default();
        words.copy_from_slice(&[solid.0, place.x.to_bits(), place.y.to_bits(), place.z.to_bits(), teleports]);
    }
}

/// What a solid did for its rider at the start of a command.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    to: Vec3,
    pub velocity: Vec3,
}

/// Takes a rider to where its solid is in the player's view, but not through the level.
pub(crate) fn carry<'a>(
    mover: &mut Mover,
    pawn: &mut Pawn,
    world: &World<'a, impl HeldSnapshot<'a>>,
) -> Option<Carried> {
    let ride = pawn.parts.ride.get(pawn.record.as_ref())?;
    let solid = world.find(ride.solid).filter(|seen| ride.is_on(seen))?;
    let to = solid.placement(pawn.stage).to_world(ride.place);
    let motion = to - pawn.body.position;
    if motion != Vec3::ZERO && mover.slide(&mut pawn.body, motion, pawn.movement, pawn.space.level_alone()).is_none() {
        pawn.body.position = to;
    }
    // A brain's view is of one tick, and moves on by one with each command.
    let by_motion = motion / pawn.stage.rate.seconds();
    Some(Carried { to, velocity: solid.velocity_at(pawn.stage, ride.place).unwrap_or(by_motion) })
}

/// Notes which solid the character is on after its move, and where on it.
///
/// A rider's velocity is relative to its solid. So one that leaves or boards through the air gains or loses the solid's.
pub(crate) fn update<'a>(
    pawn: &mut Pawn,
    world: &World<'a, impl HeldSnapshot<'a>>,
    carried: Option<Carried>,
    was_grounded: bool,
) {
    // A teleport during the command has ended the ride.
    let before = pawn.parts.ride.get(pawn.record.as_ref()).zip(carried);
    let under = solid_under(pawn, before.map(|(ride, _)| ride.solid)).and_then(|id| world.find(id));
    let (stage, body) = (pawn.stage, &mut pawn.body);
    let kept = before.filter(|(ride, _)| under.is_some_and(|solid| ride.is_on(&solid)));
    let ride = under.map(|solid| match kept {
        Some((ride, carried)) if body.velocity == Vec3::ZERO && carried.to.distance(body.position) < STILL => {
            body.position = carried.to;
            ride
        }
        _ => Ride {
            solid: solid.identity.id,
            place: solid.placement(stage).to_local(body.position),
            teleports: solid.older.teleports(),
        },
    });
    if kept.is_none() && !(was_grounded && body.grounded) {
        let boarded = under.zip(ride).and_then(|(solid, ride)| solid.velocity_at(stage, ride.place));
        let change = before.map_or(Vec3::ZERO, |(_, left)| left.velocity) - boarded.unwrap_or(Vec3::ZERO);
        if change != Vec3::ZERO {
            body.push(if body.grounded { change.with_y(0.0) } else { change });
        }
    }
    pawn.parts.ride.set(pawn.record, ride);
}

/// The solid that a character stands on or, in the air, the one that it rode if that is still below.
fn solid_under(pawn: &Pawn, rode: Option<EntityId>) -> Option<EntityId> {
    let (body, radius) = (&pawn.body, pawn.movement.radius);
    if !body.grounded && rode.is_none() {
        return None;
    }
    let (origin, length) = (body.position + Vec3::Y * radius, if body.grounded { FOOTHOLD } else { RIDE_HEIGHT });
    let (down, mut under) = (Ray { origin, direction: Vec3::NEG_Y, length, radius: radius * 0.99 }, None);
    pawn.space.solids_near(Region::Along(down), |id, solid| {
        let id = Some(EntityId(id));
        if (id == rode || body.grounded && under.is_none()) && solid.cast(down, pawn.movement.mask).is_some() {
            under = id;
        }
    });
    under
}
