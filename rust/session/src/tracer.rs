//! Rays, sweeps and overlaps against the world at a view time. Nothing in the live world moves.

use glam::Vec3;
use tickwire_rig::{Pose, Rig, RigInput, Shape};
use tickwire_sim::{Capsule, Hit, Placement};
use tickwire_wire::{Contact, EntityId, Identity};

use crate::moment::{Moment, Seen, Sight, Stage};

/// A ray, or with a radius a moving sphere.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// A unit direction.
    pub direction: Vec3,
    /// How far it goes.
    pub length: f32,
    /// The radius of the sphere, or zero.
    pub radius: f32,
}

impl Ray {
    /// From one point to another.
    pub fn between(from: Vec3, to: Vec3, radius: f32) -> Self {
        Self { origin: from, direction: (to - from).normalize_or(Vec3::NEG_Z), length: from.distance(to), radius }
    }

    /// The contact of a ray that met nothing.
    pub(crate) fn miss(self) -> Contact {
        Contact { point: self.origin + self.direction * self.length, ..Contact::default() }
    }

    /// Stops at a hit, so that later tests look only nearer.
    fn stop_at(&mut self, hit: Hit, target: Option<EntityId>, hitbox: usize) -> Contact {
        self.length = hit.distance;
        Contact { point: hit.point, normal: hit.normal, target, hitbox: hitbox as u8 }
    }
}

/// The hitboxes of one entity at one moment.
#[derive(Default)]
struct Posed {
    /// All that a rig's pose depends on. The view time would not do: two clients can hold different states for it.
    key: Option<(Identity, Placement, RigInput)>,
    shapes: Vec<Shape>,
}

/// Runs queries, and poses a skeleton only when one can reach it, once for each entity and moment.
#[derive(Default)]
pub(crate) struct Tracer {
    pose: Pose,
    recent: [Posed; 8],
    next: usize,
    /// How many skeletons have been posed.
    pub posed: u64,
    /// The entities whose bounds the latest trace met, and how far along it, nearest first.
    near: Vec<(f32, EntityId)>,
}

impl Tracer {
    /// The first thing along a ray: the level, a platform, or an entity that `can_hit` allows.
    pub fn trace<'a>(
        &mut self,
        stage: Stage,
        moment: Moment<impl Sight<'a>>,
        mut ray: Ray,
        can_hit: impl Fn(Identity) -> bool,
    ) -> Option<Contact> {
        let wall = stage.level.world.sweep_sphere(ray.origin, ray.radius, ray.direction, ray.length);
        let wall = wall.map(|hit| ray.stop_at(hit, None, 0));
        self.trace_moving(stage, moment, ray, can_hit).or(wall)
    }

    /// The first platform or allowed entity along a ray.
    pub fn trace_moving<'a>(
        &mut self,
        stage: Stage,
        moment: Moment<impl Sight<'a>>,
        mut ray: Ray,
        can_hit: impl Fn(Identity) -> bool,
    ) -> Option<Contact> {
        let meets = |shape: &Shape, ray: Ray| shape.sweep_sphere(ray.origin, ray.radius, ray.direction, ray.length);
        let mut contact = None;
        self.near.clear();
        self.near.reserve(moment.older.frame().len());
        for seen in moment.select(|identity, record| record.is_alive() && can_hit(identity)) {
            if let Some(bounds) = bounds(stage, &seen) {
                self.near.extend(meets(&Shape::Capsule(bounds), ray).map(|hit| (hit.distance, seen.identity.id)));
            } else if let Some(solid) = seen.solid(stage) {
                let target = stage.game.type_of(seen.identity).map(|_| seen.identity.id);
                let hit = solid.sweep_sphere(ray.origin, ray.radius, ray.direction, ray.length);
                contact = hit.map(|hit| ray.stop_at(hit, target, 0)).or(contact);
            }
        }
        // Nearest first, so that nobody who stands behind a hit is posed.
        self.near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for index in 0..self.near.len() {
            let (distance, id) = self.near[index];
            let Some(seen) = moment.find(id).filter(|_| distance <= ray.length) else { break };
            for (hitbox, shape) in self.hitboxes(stage, &seen).iter().enumerate() {
                contact = meets(shape, ray).map(|hit| ray.stop_at(hit, Some(id), hitbox)).or(contact);
            }
        }
        contact
    }

    /// The hitboxes that the latest trace hit, or else missed narrowly.
    pub fn checked<'a>(
        &mut self,
        stage: Stage,
        moment: Moment<impl Sight<'a>>,
        contact: Contact,
    ) -> Option<(EntityId, &[Shape])> {
        let id = contact.target.or(self.near.first().map(|&(_, id)| id))?;
        Some((id, self.hitboxes(stage, &moment.find(id)?)))
    }

    /// Tells `found` of each living entity that a sphere touches.
    pub fn overlap<'a>(
        &mut self,
        stage: Stage,
        moment: Moment<impl Sight<'a>>,
        centre: Vec3,
        radius: f32,
        mut found: impl FnMut(Identity),
    ) {
        let sphere = Capsule { a: centre, b: centre, radius };
        for seen in moment.select(|identity, record| record.is_alive() && stage.game.type_of(identity).is_some()) {
            let touched = match bounds(stage, &seen) {
                Some(bounds) => {
                    bounds.overlaps_sphere(centre, radius)
                        && self.hitboxes(stage, &seen).iter().any(|shape| shape.overlaps_capsule(&sphere))
                }
                None => seen.solid(stage).is_some_and(|solid| solid.overlaps(&sphere)),
            };
            if touched {
                found(seen.identity);
            }
        }
    }

    /// An entity's hitboxes, in the level's frame: its rig's, or else the capsule of its stance.
    pub fn hitboxes(&mut self, stage: Stage, seen: &Seen) -> &[Shape] {
        let root = seen.placement(stage);
        let posing = rig_of(stage, seen).map(|rig| (rig, seen.rig_input(stage.game, root, stage.rate)));
        let key = posing.map(|(_, input)| (seen.identity, root, input));
        let slot = self.recent.iter().position(|posed| key.is_some() && posed.key == key).unwrap_or_else(|| {
            self.next = (self.next + 1) % self.recent.len();
            let posed = &mut self.recent[self.next];
            posed.key = key;
            posed.shapes.clear();
            if let Some((rig, input)) = posing {
                self.posed += 1;
                rig.pose(&input, &mut self.pose);
                posed.shapes.extend(rig.hitboxes(&self.pose).map(|shape| shape.transformed(root.affine())));
            } else {
                posed.shapes.extend(bounds(stage, seen).map(Shape::Capsule));
            }
            self.next
        });
        &self.recent[slot].shapes
    }
}

fn rig_of<'a>(stage: Stage<'a>, seen: &Seen) -> Option<&'a Rig> {
    stage.game.type_of(seen.identity)?.rig.as_deref()
}

/// A capsule around every hitbox of an entity, if it has any.
fn bounds(stage: Stage, seen: &Seen) -> Option<Capsule> {
    if let Some(rig) = rig_of(stage, seen) {
        let (root, Capsule { a, b, radius }) = (seen.placement(stage), rig.bounds());
        return Some(Capsule { a: root.to_world(a), b: root.to_world(b), radius });
    }
    let movement = stage.game.type_of(seen.identity)?.movement.as_ref()?;
    Some(movement.capsule(seen.position(), seen.stance(stage.game).crouched))
}
