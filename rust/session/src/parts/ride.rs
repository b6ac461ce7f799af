//! The solid that carries a character.

use glam::Vec3;
use tickwire_sim::{Mover, Obstacles};
use tickwire_wire::{Audience, Coding, EntityId};

use super::Part;
use crate::moment::{Moment, Sight};
use crate::step::{Nearby, Pawn};

/// A character that jumps stays with its platform while it is less than this far above it, in metres.
pub(crate) const RIDE_HEIGHT: f32 = 3.0;
/// A character stands on a solid that is this close below its feet.
const FOOTHOLD: f32 = 0.05;
/// A still rider that the mover shifts by less than this keeps its place, so that rounding never builds up.
const STILL: f32 = 0.002;

/// Where a character stands on a platform or another solid, in that solid's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ride {
    pub solid: EntityId,
    pub place: Vec3,
}

impl Part for Option<Ride> {
    const NAME: &str = "ride";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(4, 32, 8)];

    #[inline]
    fn load(words: &[u32]) -> Self {
        let place = Vec3::from_array([1, 2, 3].map(|axis| f32::from_bits(words[axis])));
        (words[0] != 0 && place.is_finite()).then_some(Ride { solid: EntityId(words[0]), place })
    }

    #[inline]
    fn store(self, words: &mut [u32]) {
        let Ride { solid, place } = self.unwrap_or(Ride { solid: EntityId(0), place: Vec3::ZERO });
        words.copy_from_slice(&[solid.0, place.x.to_bits(), place.y.to_bits(), place.z.to_bits()]);
    }
}

/// Takes a rider to where its solid is in the player's view, but not through the level. Returns where that is.
pub(crate) fn carry<'a>(mover: &mut Mover, pawn: &mut Pawn, moment: Moment<impl Sight<'a>>) -> Option<Vec3> {
    let ride = pawn.parts.ride.get(pawn.record.as_ref())?;
    let carried = moment.find(ride.solid)?.solid(pawn.stage)?.placement.to_world(ride.place);
    let (motion, level) = (carried - pawn.body.position, Obstacles::level(&pawn.stage.level.world));
    if motion != Vec3::ZERO && mover.slide(&mut pawn.body, motion, pawn.movement, level).is_none() {
        pawn.body.position = carried;
    }
    Some(carried)
}

/// Notes which solid the character is on after its move, and where on it.
pub(crate) fn update(pawn: &mut Pawn, nearby: &Nearby, carried: Option<Vec3>) {
    let (body, before) = (&mut pawn.body, pawn.parts.ride.get(pawn.record.as_ref()));
    let radius = pawn.movement.radius;
    let is_under = |id: EntityId, solid: &tickwire_sim::Solid| {
        let depth = if body.grounded { FOOTHOLD } else { RIDE_HEIGHT };
        (body.grounded || before.is_some_and(|ride| ride.solid == id))
            && solid.sweep_sphere(body.position + Vec3::Y * radius, radius * 0.99, Vec3::NEG_Y, depth).is_some()
    };
    let ride = nearby.solids().find(|(id, solid)| is_under(*id, solid)).map(|(id, solid)| match before.zip(carried) {
        Some((before, carried))
            if before.solid == id && body.velocity == Vec3::ZERO && carried.distance(body.position) < STILL =>
        {
            body.position = carried;
            before
        }
        _ => Ride { solid: id, place: solid.placement.to_local(body.position) },
    });
    pawn.parts.ride.set(pawn.record, ride);
}
