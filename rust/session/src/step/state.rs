//! A character's exact body in its record, and the solid that carries it.

use glam::Vec3;
use tickwire_sim::{Body, Mover, Obstacles, Placement};
use tickwire_wire::{Aim, EntityId, Flag, RecordBuf, RecordRef, word};

use super::Pawn;
use super::nearby::Nearby;
use crate::moment::{Moment, Sight};

/// A character that jumps stays with its platform while it is less than this far above it, in metres.
pub(super) const RIDE_HEIGHT: f32 = 3.0;
/// A character stands on a solid that is this close below its feet.
const FOOTHOLD: f32 = 0.05;
/// A still rider that the mover shifts by less than this keeps its place, so that rounding never builds up.
const STILL: f32 = 0.002;

/// The exact body in a record that has its detail words.
pub(crate) fn body_of(record: RecordRef) -> Body {
    record.0[word::BODY].try_into().ok().and_then(Body::from_words).unwrap_or_default()
}

/// Stores a body exactly for its owner, and rounded for everyone.
pub(crate) fn store_body(record: &mut RecordBuf, body: &Body) {
    record.0[word::BODY].copy_from_slice(&body.to_words());
    record.set_motion(body.position, body.velocity);
    record.set(Flag::Grounded, body.grounded);
    record.set(Flag::Crouched, body.crouched);
}

/// Puts a body elsewhere, at rest, in a way that nobody blends across.
pub(crate) fn teleport(record: &mut RecordBuf, body: &mut Body, to: Placement) {
    *body = Body::at(to.position);
    record.mark_teleport(Aim::new(to.yaw(), 0.0));
    Ride::store(None, record);
}

/// Where a character stands on a platform or another solid, in that solid's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ride {
    pub solid: EntityId,
    pub place: Vec3,
}

impl Ride {
    pub fn of(record: RecordRef) -> Option<Self> {
        let &[solid, x, y, z] = &record.0[word::RIDE] else { return None };
        let place = Vec3::from_array([x, y, z].map(f32::from_bits));
        (solid != 0 && place.is_finite()).then_some(Self { solid: EntityId(solid), place })
    }

    pub fn store(ride: Option<Self>, record: &mut RecordBuf) {
        let words = ride
            .map_or([0; 4], |Self { solid, place }| [solid.0, place.x.to_bits(), place.y.to_bits(), place.z.to_bits()]);
        record.0[word::RIDE].copy_from_slice(&words);
    }
}

/// Takes a rider to where its solid is in the player's view, but not through the level. Returns where that is.
pub(super) fn carry<'a>(mover: &mut Mover, pawn: &mut Pawn, moment: Moment<impl Sight<'a>>) -> Option<Vec3> {
    let ride = Ride::of(pawn.record.as_ref())?;
    let carried = moment.find(ride.solid)?.solid(pawn.stage)?.placement.to_world(ride.place);
    let (motion, level) = (carried - pawn.body.position, Obstacles::level(&pawn.stage.level.world));
    if motion != Vec3::ZERO && mover.slide(&mut pawn.body, motion, pawn.movement, level).is_none() {
        pawn.body.position = carried;
    }
    Some(carried)
}

/// Notes which solid the character is on after its move, and where on it.
pub(super) fn update_ride(pawn: &mut Pawn, nearby: &Nearby, carried: Option<Vec3>) {
    let (body, before) = (&mut pawn.body, Ride::of(pawn.record.as_ref()));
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
    Ride::store(ride, pawn.record);
}
