//! All that can be met at one moment, and the three ways to ask about it: `cast`, `overlap` and `near`.

use std::ops::ControlFlow;

use glam::Vec3;

use crate::bounds::{Bounds, Ray, Region};
use crate::capsule::{Capsule, Hit};
use crate::collider::{Collider, Surface, WORLD_EXTENT};
use crate::convex::Convex;
use crate::placement::Placement;
use crate::shape::Shape;

/// The mask that meets everything.
pub const ALL_LAYERS: u32 = u32::MAX;

/// A collider at a place.
#[derive(Clone, Copy, Debug)]
pub struct Solid<'a> {
    /// Its shape, around its own origin.
    pub collider: &'a Collider,
    /// Where it is.
    pub placement: Placement,
}

impl Solid<'_> {
    /// As [`Collider::cast`].
    pub fn cast(self, ray: Ray, mask: u32) -> Option<(Hit, Surface)> {
        let (hit, surface) = self.collider.cast(self.placement.ray_to_local(ray), mask)?;
        Some((self.placement.hit_to_world(hit), surface))
    }

    /// As [`Collider::contains`].
    pub fn contains(self, point: Vec3, mask: u32) -> bool {
        self.collider.contains(self.placement.to_local(point), mask)
    }

    /// As [`Collider::closest_point`].
    pub fn closest_point(self, point: Vec3, reach: f32, mask: u32) -> Option<Vec3> {
        let closest = self.collider.closest_point(self.placement.to_local(point), reach, mask)?;
        Some(self.placement.to_world(closest))
    }

    /// Visits, in the level's frame, each triangle that may touch a box.
    pub fn near(self, bounds: Bounds, mask: u32, mut visit: impl FnMut(&[Vec3; 3], Surface)) {
        let at = self.placement;
        self.collider.near(at.bounds_to_local(bounds), mask, |corners, surface| {
            visit(&corners.map(|corner| at.to_world(corner)), surface)
        });
    }

    /// Where a moving shape first touches it.
    pub fn cast_shape(self, shape: Convex, direction: Vec3, length: f32, mask: u32) -> Option<(Hit, Surface)> {
        let (at, mut nearest, mut limit) = (self.placement, None, length);
        if self.contains(shape.points[0], mask) {
            // What holds it is made of the surface that it would leave by.
            let way_out = Ray { origin: shape.points[0], direction, length: 4.0 * WORLD_EXTENT, radius: 0.0 };
            let surface = self.cast(way_out, mask).map(|(_, surface)| surface).unwrap_or_default();
            return Some((Hit { distance: 0.0, point: shape.points[0], normal: -direction }, surface));
        }
        self.collider.along(at.ray_to_local(shape.path(direction, length)), mask, |corners, surface| {
            let triangle = Convex { points: &corners.map(|corner| at.to_world(corner)), radius: 0.0 };
            if let Some(hit) = shape.cast(direction, limit, triangle) {
                (nearest, limit) = (Some((hit, surface)), hit.distance);
            }
            ControlFlow::Continue(limit)
        });
        nearest
    }

    /// Whether a shape touches it, or is inside it.
    pub fn touches(self, shape: Convex, mask: u32) -> bool {
        let mut is_touched = self.contains(shape.points[0], mask);
        self.near(shape.bounds(), mask, |points, _| {
            is_touched = is_touched || shape.touches(Convex { points, radius: 0.0 })
        });
        is_touched
    }
}

/// A ray, a moving sphere or any moving convex shape.
#[derive(Clone, Copy, Debug)]
pub struct Sweep<'a> {
    /// The ray, or the way of a sphere that holds the shape.
    pub path: Ray,
    shape: Option<Convex<'a>>,
}

impl From<Ray> for Sweep<'_> {
    fn from(path: Ray) -> Self {
        Self { path, shape: None }
    }
}

impl<'a> Sweep<'a> {
    /// A shape that moves by `motion`.
    pub fn of(shape: Convex<'a>, motion: Vec3) -> Self {
        Self { path: shape.path(motion.normalize_or(Vec3::NEG_Z), motion.length()), shape: Some(shape) }
    }

    /// Where it meets a solid.
    pub fn meet_solid(self, solid: Solid, mask: u32) -> Option<(Hit, Surface)> {
        let Self { path, shape } = self;
        shape.map_or_else(|| solid.cast(path, mask), |shape| solid.cast_shape(shape, path.direction, path.length, mask))
    }

    /// Where it meets a hitbox or a volume.
    pub fn meet(self, other: &Shape) -> Option<Hit> {
        let Self { path, shape } = self;
        shape.map_or_else(
            || other.cast(path),
            |shape| other.as_convex(|other| shape.cast(path.direction, path.length, other)),
        )
    }
}

/// How a thing stands in the way.
#[derive(Clone, Copy, Debug)]
pub enum Form<'a> {
    /// As a platform, a piece or a structure does. Its collider has its layers.
    Solid(Solid<'a>),
    /// As a character does: it blocks other characters, but never pushes them.
    Character(Capsule),
    /// Not at all, as a trigger or bare hitboxes.
    Open,
}

/// Something in a space that can move, or come and go.
#[derive(Clone, Copy, Debug)]
pub struct Thing<'a> {
    /// Its entity.
    pub id: u32,
    /// What it is, unless it is solid.
    pub layers: u32,
    /// The team that passes through it, or zero.
    pub lets_pass: u8,
    /// How it stands in the way.
    pub form: Form<'a>,
}

impl Thing<'_> {
    /// A character on the first layer, that blocks everyone.
    pub fn character(id: u32, capsule: Capsule) -> Self {
        Self { id, layers: 1, lets_pass: 0, form: Form::Character(capsule) }
    }
}

/// The things of one moment, which may be in the past.
pub trait Things {
    /// Visits at least those that a region reaches, in the order of their ids.
    fn near(&self, region: Region, visit: &mut dyn FnMut(&Thing));

    /// The same for the solid ones. Most rays meet only those, and most things are characters.
    fn solids_near(&self, region: Region, visit: &mut dyn FnMut(&Thing)) {
        self.near(region, visit);
    }
}

impl Things for &[Thing<'_>] {
    fn near(&self, _: Region, visit: &mut dyn FnMut(&Thing)) {
        self.iter().for_each(visit);
    }
}

const NOTHING: &[Thing] = &[];

/// What a query meets.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    /// The layers that it meets.
    pub mask: u32,
    /// Says which things it passes through all the same.
    pub skips: &'a dyn Fn(&Thing) -> bool,
}

impl Filter<'_> {
    /// Meets all that is on some layers.
    pub const fn mask(mask: u32) -> Self {
        Self { mask, skips: &|_| false }
    }
}

/// What a cast met.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Met {
    /// Where.
    pub hit: Hit,
    /// The thing, or none for the level.
    pub id: Option<u32>,
    /// What it is made of there.
    pub surface: Surface,
}

impl Met {
    /// The nearer of two. A tie goes to the one that was found first: the level, and then the lowest id.
    fn nearer(first: Option<Self>, found: Option<(Hit, Surface)>, id: Option<u32>) -> Option<Self> {
        let found = found.map(|(hit, surface)| Self { hit, id, surface });
        found.filter(|found| first.is_none_or(|first| found.hit.distance < first.hit.distance)).or(first)
    }
}

/// The level and the things of one moment, through a filter. No result depends on how the things are indexed.
#[derive(Clone, Copy)]
pub struct Space<'a> {
    /// What never changes.
    pub level: &'a Collider,
    /// All the rest.
    pub things: &'a dyn Things,
    /// What queries meet.
    pub filter: Filter<'a>,
}

impl<'a> Space<'a> {
    /// A level with nothing in it.
    pub fn of(level: &'a Collider) -> Self {
        Self { level, things: &NOTHING, filter: Filter::mask(ALL_LAYERS) }
    }

    /// The same space through another filter.
    pub fn through(self, filter: Filter<'a>) -> Self {
        Self { filter, ..self }
    }

    /// The same space for other layers.
    pub fn masked(self, mask: u32) -> Self {
        self.through(Filter { mask, ..self.filter })
    }

    /// The same space without its things.
    pub fn level_alone(self) -> Self {
        Self { things: &NOTHING, ..self }
    }

    /// Visits at least the things that a region reaches and the filter lets through, in the order of their ids.
    pub fn near(self, region: Region, mut visit: impl FnMut(&Thing)) {
        self.things.near(region, &mut |thing| {
            let is_on_layer = matches!(thing.form, Form::Solid(_)) || thing.layers & self.filter.mask != 0;
            if is_on_layer && !(self.filter.skips)(thing) {
                visit(thing);
            }
        });
    }

    /// The same for the solids, each with its id.
    pub fn solids_near(self, region: Region, mut visit: impl FnMut(u32, Solid)) {
        self.things.solids_near(region, &mut |thing| match thing.form {
            Form::Solid(solid) if !(self.filter.skips)(thing) => visit(thing.id, solid),
            _ => {}
        });
    }

    /// The first of the level and its solids that a ray or a moving sphere meets. Characters are for their hitboxes.
    pub fn cast(self, ray: Ray) -> Option<Met> {
        let mut met = Met::nearer(None, self.level.cast(ray, self.filter.mask), None);
        let ray = Ray { length: met.map_or(ray.length, |met| met.hit.distance), ..ray };
        self.solids_near(Region::Along(ray), |id, solid| {
            met = Met::nearer(met, solid.cast(ray, self.filter.mask), Some(id));
        });
        met
    }

    /// The same for a shape that moves along a unit direction. One that starts touching hits at distance 0.
    pub fn cast_shape(self, shape: Convex, direction: Vec3, length: f32) -> Option<Met> {
        let cast = |solid: Solid| solid.cast_shape(shape, direction, length, self.filter.mask);
        let mut met = Met::nearer(None, cast(Solid { collider: self.level, placement: Placement::default() }), None);
        let path = shape.path(direction, met.map_or(length, |met| met.hit.distance));
        self.solids_near(Region::Along(path), |id, solid| met = Met::nearer(met, cast(solid), Some(id)));
        met
    }

    /// Visits each solid and character that a shape touches.
    pub fn overlap(self, shape: Convex, mut visit: impl FnMut(&Thing)) {
        self.near(Region::Within(shape.bounds()), |thing| {
            let is_touched = match thing.form {
                Form::Solid(solid) => solid.touches(shape, self.filter.mask),
                Form::Character(Capsule { a, b, radius }) => shape.touches(Convex { points: &[a, b], radius }),
                Form::Open => false,
            };
            if is_touched {
                visit(thing);
            }
        });
    }

    /// [`Self::cast`] or [`Self::cast_shape`].
    pub fn sweep(self, Sweep { path, shape }: Sweep) -> Option<Met> {
        shape.map_or_else(|| self.cast(path), |shape| self.cast_shape(shape, path.direction, path.length))
    }

    /// Whether nothing solid lies between two points.
    pub fn is_clear(self, from: Vec3, to: Vec3) -> bool {
        self.level.is_clear(from, to, self.filter.mask) && {
            let (ray, mut is_clear) = (Ray::between(from, to, 0.0), true);
            self.solids_near(Region::Along(ray), |_, solid| {
                is_clear = is_clear && solid.cast(ray, self.filter.mask).is_none();
            });
            is_clear
        }
    }
}
