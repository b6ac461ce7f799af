//! Follows one pellet through all that it can penetrate. The shooter and the server both run this, on the same world.

use arrayvec::ArrayVec;
use tickwire_sim::{Hit, Met, Placement, Ray, Region, Shape, Solid, Surface};
use tickwire_wire::{Contact, EntityId, MAX_PIERCED};

use super::tracer::miss;
use super::{Tracer, World, contact_of};
use crate::game::Penetration;
use crate::moment::{HeldSnapshot, Seen, Stage};

/// How far past a face the search for the next one starts, in metres. It is also the thickness of a sheet.
const SKIN: f32 = 0.002;
/// The most faces within one wall, where shapes overlap.
const MAX_INNER_FACES: usize = 16;

/// One thing that a pellet met, or the end of its range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub contact: Contact,
    /// The 255ths of its strength that it had lost by then.
    pub spent: u8,
}

pub(crate) type Path = ArrayVec<Stop, { MAX_PIERCED + 1 }>;

/// The entities whose hitboxes the debug view has been given for one shot. It gets no more than fit.
pub(crate) type Shown = ArrayVec<EntityId, 8>;

/// A ray that has strength to lose.
#[derive(Clone, Copy)]
pub(crate) struct Bullet<'a> {
    pub ray: Ray,
    pub mask: u32,
    pub penetration: &'a Penetration,
}

/// The nearest thing so far, and which solid it is on, if it is on one.
struct Nearest<'a> {
    contact: Contact,
    distance: f32,
    solid: Option<(Option<EntityId>, Solid<'a>)>,
}

/// The things that a pellet has gone through, with the level as none, and how far along the ray it left each.
type Passed = ArrayVec<(Option<EntityId>, f32), MAX_PIERCED>;

impl Bullet<'_> {
    /// The first face of a solid from some way along the ray.
    fn meet(&self, solid: Solid, from: f32, until: f32) -> Option<(Hit, Surface)> {
        let rest = Ray { origin: self.ray.origin + self.ray.direction * from, length: until - from, ..self.ray };
        let (hit, surface) = (until > from).then(|| solid.cast(rest, self.mask))??;
        Some((Hit { distance: from + hit.distance, ..hit }, surface))
    }

    /// Where it comes out of a solid that it has entered, and the strength that this takes.
    fn cross(
        &self,
        solid: Solid,
        entry: f32,
        named: impl Fn(Surface) -> Option<f32>,
        surface: Surface,
    ) -> Option<(f32, f32)> {
        let depth_of = |surface| named(surface).unwrap_or(self.penetration.depth);
        let is_inside = |at: f32| solid.contains(self.ray.origin + self.ray.direction * (at + SKIN), self.mask);
        let (mut at, mut depth, mut cost) = (entry, depth_of(surface), 0.0);
        if depth == 0.0 {
            return None;
        }
        if !is_inside(at) {
            // A mesh that encloses nothing has no inside. A wall of it ends at its other side, which is of the same
            // surface. With none, only a surface that the weapon names is taken for a sheet, and not for the ground.
            return match self.meet(solid, at + SKIN, self.ray.length).filter(|(_, back)| *back == surface) {
                Some((back, _)) if !is_inside(back.distance) => Some((back.distance, (back.distance - at) / depth)),
                _ => named(surface).map(|_| (at, SKIN / depth)),
            };
        }
        for face in 0..MAX_INNER_FACES {
            let (next, surface) = self.meet(solid, at + SKIN, self.ray.length)?;
            // Where shapes overlap or touch, the harder one counts.
            cost += (next.distance - at) / if face == 0 { depth } else { depth.min(depth_of(surface)) };
            if cost >= 1.0 || !is_inside(next.distance) {
                return Some((next.distance, cost));
            }
            (at, depth) = (next.distance, depth_of(surface));
        }
        None
    }
}

fn has_hitboxes(stage: Stage, seen: &Seen) -> bool {
    stage.game.type_of(seen.identity).is_some_and(|kind| kind.rig.is_some() || kind.movement.is_some())
}

impl Tracer {
    /// Each thing that a pellet meets, in order. If it goes through them all, the last stop is the end of its range.
    pub fn follow<'a>(&mut self, world: World<'a, impl HeldSnapshot<'a>>, bullet: Bullet) -> Path {
        let (mut path, mut passed, mut spent) = (Path::new(), Passed::new(), 0.0f32);
        if bullet.penetration.is_none() {
            let contact = self.trace(world, bullet.ray.into(), bullet.mask).unwrap_or(miss(bullet.ray));
            path.push(Stop { contact, spent: 0 });
            return path;
        }
        loop {
            let nearest = self.next_stop(world, bullet, &passed);
            let contact = nearest.as_ref().map_or(miss(bullet.ray), |nearest| nearest.contact);
            path.push(Stop { contact, spent: ((spent * f32::from(u8::MAX)).round() as u8).min(u8::MAX - 1) });
            let Some(nearest) = nearest.filter(|_| !passed.is_full()) else { return path };
            let id = nearest.solid.map_or(contact.target, |(id, _)| id);
            let Some((exit, cost)) = self.cross(world, bullet, nearest) else { return path };
            spent += cost;
            if spent >= 1.0 {
                return path;
            }
            passed.push((id, exit + SKIN + 2.0 * bullet.ray.radius));
        }
    }

    /// Visits the hitboxes that the path which was just followed hit or narrowly missed, unless its shot has shown them.
    pub fn each_checked<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        path: &Path,
        shown: &mut Shown,
        mut visit: impl FnMut(EntityId, &[Shape]),
    ) {
        for stop in path {
            let checked = self.checked(world, stop.contact).filter(|(id, _)| !shown.contains(id));
            checked
                .filter(|&(id, _)| shown.try_push(id).is_ok())
                .into_iter()
                .for_each(|(id, shapes)| visit(id, shapes));
        }
    }

    /// Each solid is searched from where the pellet last left it, so a door within a wall is not skipped.
    fn next_stop<'a, S: HeldSnapshot<'a>>(
        &mut self,
        world: World<'a, S>,
        bullet: Bullet,
        passed: &Passed,
    ) -> Option<Nearest<'a>> {
        let (stage, mut ray, mut nearest) = (world.stage, bullet.ray, None);
        let left_at = |id| passed.iter().rfind(|(each, _)| *each == id).map(|&(_, exit)| exit);
        let mut try_solid = |id: Option<EntityId>, solid: Solid<'a>| {
            if let Some((hit, surface)) = bullet.meet(solid, left_at(id).unwrap_or(0.0), ray.length) {
                let contact = contact_of(stage, Met { hit, id: id.map(|id| id.0), surface });
                ray.length = hit.distance;
                nearest = Some(Nearest { contact, distance: hit.distance, solid: Some((id, solid)) });
            }
        };
        try_solid(None, Solid { collider: &stage.level.world, placement: Placement::default() });
        world.each_near(Region::Along(bullet.ray), |seen| {
            let solid = seen.solid(stage).filter(|_| !has_hitboxes(stage, &seen));
            solid.into_iter().for_each(|solid| try_solid(Some(seen.identity.id), solid));
        });
        let skips = |seen: &Seen| !has_hitboxes(stage, seen) || left_at(Some(seen.identity.id)).is_some();
        let on_hitbox = self.trace_things_but(world, ray.into(), bullet.mask, skips);
        on_hitbox.map(|(contact, distance)| Nearest { contact, distance, solid: None }).or(nearest)
    }

    fn cross<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        bullet: Bullet,
        met: Nearest,
    ) -> Option<(f32, f32)> {
        let (stage, ray, penetration) = (world.stage, bullet.ray, bullet.penetration);
        let seen = met.contact.target.and_then(|id| world.find(id));
        let type_name = seen.and_then(|seen| stage.game.type_of(seen.identity)).map(|kind| kind.name.as_str());
        if let Some((_, solid)) = met.solid {
            let named =
                |surface: Surface| penetration.of_named(type_name.unwrap_or(stage.level.surface_name(surface.0)));
            // A thick ray touches a face before its middle gets there.
            let middle = Bullet { ray: Ray { radius: 0.0, ..ray }, ..bullet };
            let entry = match ray.radius > 0.0 {
                true => middle.meet(solid, met.distance, ray.length)?.0.distance,
                false => met.distance,
            };
            return middle.cross(solid, entry, named, Surface(met.contact.surface));
        }
        let depth = Some(penetration.of(type_name?)).filter(|&depth| depth > 0.0)?;
        let exits = self.hitboxes(stage, &seen?).iter().filter_map(|shape| {
            let (centre, radius) = shape.bounding_sphere();
            let beyond = (centre - ray.origin).dot(ray.direction) + radius + ray.radius + SKIN;
            let back =
                Ray { origin: ray.origin + ray.direction * beyond, direction: -ray.direction, length: beyond, ..ray };
            (beyond > 0.0).then(|| shape.cast(back))?.map(|hit| beyond - hit.distance)
        });
        let exit = exits.fold(met.distance, f32::max);
        Some((exit, (exit - met.distance) / depth))
    }
}
