//! The queries that meet hitboxes: shots, and the casts and overlaps of scripts.

use tickwire_rig::{Pose, Rig, RigInput, Shape};
use tickwire_sim::{Capsule, Convex, Met, Placement, Ray, Region, Solid, Surface, Sweep};
use tickwire_wire::{Contact, EntityId, Identity};

use super::World;
use crate::moment::{HeldSnapshot, Seen, Stage};

/// Covers what a path loses by being moved into an entity's own frame, at the edge of the world, in metres.
const ROUNDING: f32 = 0.004;

/// The contact of a ray that met nothing.
pub(crate) fn miss(ray: Ray) -> Contact {
    Contact { point: ray.end(), ..Contact::default() }
}

/// What a cast met, as scripts know it. A platform is part of the level.
pub(crate) fn contact_of(stage: Stage, Met { hit, id, surface }: Met) -> Contact {
    let target = id.map(EntityId).filter(|&id| stage.level.platform(id).is_none());
    Contact { point: hit.point, normal: hit.normal, target, hitbox: 0, surface: surface.0 }
}

/// The hitboxes of one entity at one moment.
#[derive(Default)]
struct Posed {
    /// All that a rig's pose depends on. The view time would not do: two clients can hold different states for it.
    key: Option<(Identity, Placement, RigInput)>,
    shapes: Vec<Shape>,
}

/// Runs queries, and poses a skeleton only when one touches a hitbox of it, once for each entity and moment.
#[derive(Default)]
pub(crate) struct Tracer {
    pose: Pose,
    recent: [Posed; 8],
    next: usize,
    /// The last hitbox asked for of an entity with no rig.
    capsule: Option<Shape>,
    /// How many skeletons have been posed.
    pub posed: u64,
    /// The entities whose bounds the latest trace met, and how far along it, nearest first.
    near: Vec<(f32, EntityId)>,
}

impl Tracer {
    /// The first thing on a mask's layers that a sweep meets: the level, a solid or a hitbox.
    pub fn trace<'a>(&mut self, world: World<'a, impl HeldSnapshot<'a>>, sweep: Sweep, mask: u32) -> Option<Contact> {
        self.cast(world, sweep, mask).map(|(contact, _)| contact)
    }

    /// The same, and how far the sweep went.
    pub fn cast<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        sweep: Sweep,
        mask: u32,
    ) -> Option<(Contact, f32)> {
        self.cast_but(world, sweep, mask, |_| false)
    }

    /// The same without the entities that it `skips`.
    pub fn cast_but<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        mut sweep: Sweep,
        mask: u32,
        skips: impl Fn(&Seen) -> bool,
    ) -> Option<(Contact, f32)> {
        let level = Solid { collider: &world.stage.level.world, placement: Placement::default() };
        let wall = sweep.meet_solid(level, mask).map(|(hit, surface)| {
            sweep.path.length = hit.distance;
            (contact_of(world.stage, Met { hit, id: None, surface }), hit.distance)
        });
        self.trace_things_but(world, sweep, mask, skips).or(wall)
    }

    /// The same without the level.
    pub fn trace_things<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        sweep: Sweep,
        mask: u32,
    ) -> Option<(Contact, f32)> {
        self.trace_things_but(world, sweep, mask, |_| false)
    }

    pub(super) fn trace_things_but<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        mut sweep: Sweep,
        mask: u32,
        skips: impl Fn(&Seen) -> bool,
    ) -> Option<(Contact, f32)> {
        let (stage, mut contact) = (world.stage, None);
        self.near.clear();
        self.near.reserve(world.moment.older.frame().len());
        world.each_near(Region::Along(sweep.path), |seen| {
            if skips(&seen) {
                return;
            }
            let id = seen.identity.id;
            if let Some(bounds) = bounds(stage, &seen) {
                let hit = Shape::Capsule(bounds).cast(sweep.path).filter(|_| is_on(stage, &seen, mask));
                self.near.extend(hit.map(|hit| (hit.distance, id)));
            } else if let Some((hit, surface)) = seen.solid(stage).and_then(|solid| sweep.meet_solid(solid, mask)) {
                (sweep.path.length, contact) =
                    (hit.distance, Some(contact_of(stage, Met { hit, id: Some(id.0), surface })));
            }
        });
        // Nearest first, so that nobody who stands behind a hit is posed.
        self.near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for index in 0..self.near.len() {
            let (distance, id) = self.near[index];
            let Some(seen) = world.find(id).filter(|_| distance <= sweep.path.length) else { break };
            let into_own = seen.placement(stage).affine().inverse();
            let (origin, direction) = (sweep.path.origin, sweep.path.direction);
            let origin = into_own.transform_point3(origin + direction * distance);
            let (direction, length) = (into_own.transform_vector3(direction), sweep.path.length - distance);
            let path = Ray { origin, direction, length, radius: sweep.path.radius + ROUNDING };
            for (hitbox, shape) in
                self.hitboxes_if(stage, &seen, Some(&|own| own.cast(path).is_some())).iter().enumerate()
            {
                let Some(hit) = sweep.meet(shape) else { continue };
                let on_entity = contact_of(stage, Met { hit, id: Some(id.0), surface: Surface::default() });
                (sweep.path.length, contact) = (hit.distance, Some(Contact { hitbox: hitbox as u8, ..on_entity }));
            }
        }
        contact.map(|contact| (contact, sweep.path.length))
    }

    /// The hitboxes that the latest trace hit, or else missed narrowly.
    pub fn checked<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        contact: Contact,
    ) -> Option<(EntityId, &[Shape])> {
        let id = contact.target.or(self.near.first().map(|&(_, id)| id))?;
        Some((id, self.hitboxes(world.stage, &world.find(id)?)))
    }

    /// The entities on a mask's layers that a shape touches, in the order of their ids.
    pub fn overlap<'a>(&mut self, world: World<'a, impl HeldSnapshot<'a>>, shape: Convex, mask: u32) -> Vec<EntityId> {
        let (stage, mut found) = (world.stage, Vec::new());
        world.each_near(Region::Within(shape.bounds()), |seen| {
            let is_touched = match bounds(stage, &seen) {
                Some(bounds) => {
                    let root = seen.placement(stage).affine();
                    let reaches = |own: &Shape| own.transformed(root).touches(shape);
                    is_on(stage, &seen, mask)
                        && Shape::Capsule(bounds).touches(shape)
                        && self.hitboxes_if(stage, &seen, Some(&reaches)).iter().any(|hitbox| hitbox.touches(shape))
                }
                None => seen.solid(stage).is_some_and(|solid| solid.touches(shape, mask)),
            };
            found.extend((is_touched && stage.game.type_of(seen.identity).is_some()).then_some(seen.identity.id));
        });
        found
    }

    /// An entity's hitboxes, in the level's frame: its rig's, or else the capsule of its stance.
    pub fn hitboxes(&mut self, stage: Stage, seen: &Seen) -> &[Shape] {
        self.hitboxes_if(stage, seen, None)
    }

    /// The same, or none if a query `reaches` no hitbox of its rig, in its own frame. It is then not posed.
    fn hitboxes_if(&mut self, stage: Stage, seen: &Seen, reaches: Option<&dyn Fn(&Shape) -> bool>) -> &[Shape] {
        let root = seen.placement(stage);
        let Some(rig) = rig_of(stage, seen) else {
            self.capsule = bounds(stage, seen).map(Shape::Capsule);
            return self.capsule.as_slice();
        };
        let key = (seen.identity, root, seen.rig_input(stage, root, false));
        if let Some(slot) = self.recent.iter().position(|posed| posed.key.as_ref() == Some(&key)) {
            return &self.recent[slot].shapes;
        }
        let mut posing = rig.begin(&key.2, &mut self.pose);
        if reaches.is_some_and(|reaches| !posing.touches(reaches)) {
            return &[];
        }
        self.posed += 1;
        self.next = (self.next + 1) % self.recent.len();
        let posed = &mut self.recent[self.next];
        posed.shapes.clear();
        posed.shapes.extend(posing.hitboxes().map(|shape| shape.transformed(root.affine())));
        posed.key = Some(key);
        &posed.shapes
    }
}

fn is_on(stage: Stage, seen: &Seen, mask: u32) -> bool {
    stage.game.type_of(seen.identity).is_some_and(|kind| kind.layers.0 & mask != 0)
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
