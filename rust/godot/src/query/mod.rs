//! What the queries of scripts take and give. It is the same on the server, in an ability and on a client.

mod options;
mod volume;

use godot::prelude::*;
pub use options::{Filter, QueryOptions};
use tickwire_session::{Level, Ray};
use tickwire_sim::{Sweep, WORLD_EXTENT};
use tickwire_wire::Contact;
pub use volume::Volume;

use crate::convert::{finite, vector3};
use crate::names;

const MAX_LENGTH: f32 = 1e18;

/// The way of a sphere between two points. With no radius it is a ray.
pub fn path(from: Vector3, to: Vector3, radius: f32) -> Result<Sweep<'static>, String> {
    measurable(Ray::between(finite(from)?, finite(to)?, checked_radius(radius)?).into())
}

/// A way whose length overflows has lost its direction too.
fn measurable(sweep: Sweep) -> Result<Sweep, String> {
    let is_valid = sweep.path.length <= MAX_LENGTH;
    is_valid.then_some(sweep).ok_or_else(|| format!("a query may be at most {MAX_LENGTH:e} m long"))
}

fn checked_radius(radius: f32) -> Result<f32, String> {
    let is_valid = (0.0..=WORLD_EXTENT).contains(&radius);
    is_valid.then_some(radius).ok_or_else(|| format!("the radius is {radius}, but must be from 0 to {WORLD_EXTENT}"))
}

/// What every query says of a contact that it made after some distance.
pub fn describe(level: &Level, contact: Contact, distance: f32) -> VarDictionary {
    vdict! {
        "position" => vector3(contact.point),
        "normal" => vector3(contact.normal),
        "distance" => distance,
        "surface" => &names::surface_name(level, contact),
        "entity_id" => names::id_number(contact.target),
    }
}
