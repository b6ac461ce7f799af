//! The flight of a projectile through a space, and the splash at its end.

use glam::Vec3;

use crate::bounds::Ray;
use crate::capsule::{Capsule, Hit};
use crate::geometry::closest_on_segment;
use crate::movement::SettingsError;
use crate::space::{ALL_LAYERS, Met, Solid, Space};

/// How many times a projectile may bounce in one tick.
const MAX_BOUNCES: usize = 3;
/// The gap at which it stops short of a surface, in metres, so that the surface never hides the blast.
const SKIN: f32 = 0.01;
/// A bounce keeps this share of the speed along the surface.
const GRIP: f32 = 0.8;
/// A contact slower than this, in m/s, is a roll and not a bounce.
const ROLLING: f32 = 1.0;
/// A slow projectile lies on what is this near below it.
const RESTING: f32 = 0.03;
/// The share of its speed that a rolling projectile loses in a second.
const ROLLING_DRAG: f32 = 3.0;

/// Some of the things that a projectile can meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacles {
    /// Whether the level is among them.
    pub level: bool,
    /// Whether platforms, pieces and structures are.
    pub solids: bool,
    /// Whether all that has hitboxes is.
    pub characters: bool,
    /// Only those on these layers are.
    pub layers: u32,
}

impl Obstacles {
    /// Nothing.
    pub const NONE: Self = Self { level: false, solids: false, characters: false, layers: ALL_LAYERS };
    /// The level and every solid.
    pub const SOLID: Self = Self { level: true, solids: true, ..Self::NONE };
    /// Everything.
    pub const ALL: Self = Self { characters: true, ..Self::SOLID };

    /// Whether what a ray met is among them. A hit does not name its layers, so only a second cast can tell.
    fn include(self, space: Space, ray: Ray, met: Met) -> bool {
        let mask = space.filter.mask & self.layers;
        let is_of_the_sort = if met.id.is_some() { self.solids } else { self.level };
        let is_met_again = || space.masked(mask).cast(ray).is_some_and(|it| it.hit.distance <= met.hit.distance);
        is_of_the_sort && (mask == space.filter.mask || is_met_again())
    }

    fn include_character(self, layers: u32) -> bool {
        self.characters && self.layers & layers != 0
    }
}

/// How a kind of projectile flies and ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ballistics {
    /// Its speed at launch, in m/s.
    pub speed: f32,
    /// Downward acceleration, in m/s².
    pub gravity: f32,
    /// Its size.
    pub radius: f32,
    /// The share of its speed that it rebounds with. At zero it bounces off nothing.
    pub bounce: f32,
    /// What it bounces off, unless it sticks to it. Anything else sets it off.
    pub bounces_off: Obstacles,
    /// What it sticks to.
    pub sticks_to: Obstacles,
    /// After how many seconds it goes off by itself.
    pub fuse: f32,
    /// How far its splash reaches.
    pub splash_radius: f32,
    /// The speed that the splash gives at its centre, in m/s.
    pub knockback: f32,
    /// The layers that stop it, and that shelter from its splash.
    pub mask: u32,
}

impl Default for Ballistics {
    fn default() -> Self {
        Self {
            speed: 28.0,
            gravity: 0.0,
            radius: 0.1,
            bounce: 0.0,
            bounces_off: Obstacles::SOLID,
            sticks_to: Obstacles::NONE,
            fuse: 5.0,
            splash_radius: 3.5,
            knockback: 11.0,
            mask: ALL_LAYERS,
        }
    }
}

/// What a blast does to one capsule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Splash {
    /// From 1 at the centre to 0 at the edge.
    pub strength: f32,
    /// The change of velocity.
    pub impulse: Vec3,
}

impl Ballistics {
    /// Checks every setting.
    pub fn validate(&self) -> Result<(), SettingsError> {
        SettingsError::check([
            ("speed", self.speed, 0.0, 2000.0),
            ("gravity", self.gravity, -200.0, 200.0),
            ("radius", self.radius, 0.0, 4.0),
            ("bounce", self.bounce, 0.0, 1.0),
            ("fuse", self.fuse, 0.0, 300.0),
            ("splash_radius", self.splash_radius, 0.0, 100.0),
            ("knockback", self.knockback, 0.0, 120.0),
        ])
    }

    /// Whether there is anything that it sticks to.
    pub fn is_sticky(&self) -> bool {
        let Obstacles { level, solids, characters, .. } = self.sticks_to;
        level || solids || characters
    }

    /// Whether its fuse has run out after so many ticks.
    pub fn has_burnt(&self, age: u16, dt: f32) -> bool {
        f32::from(age) * dt >= self.fuse
    }

    /// What a blast at `point` does to a capsule, if it reaches it and nothing solid shelters it.
    pub fn splash(&self, space: Space, point: Vec3, capsule: &Capsule) -> Option<Splash> {
        let nearest = closest_on_segment(capsule.a.as_dvec3(), capsule.b.as_dvec3(), point.as_dvec3()).as_vec3();
        let (distance, middle) = ((nearest.distance(point) - capsule.radius).max(0.0), capsule.a.midpoint(capsule.b));
        let is_exposed = || [nearest, capsule.a, capsule.b].into_iter().any(|part| space.is_clear(point, part));
        (distance < self.splash_radius && is_exposed()).then(|| {
            let strength = 1.0 - distance / self.splash_radius;
            Splash { strength, impulse: (middle - point).normalize_or(Vec3::Y) * self.knockback * strength }
        })
    }

    /// How strongly a blast at `point` reaches a solid, which the space's filter must skip.
    pub fn splash_on_solid(&self, space: Space, point: Vec3, solid: Solid) -> Option<f32> {
        let nearest = solid.closest_point(point, self.splash_radius, ALL_LAYERS)?;
        // Short of its surface, which may lie in a floor's or a wall's.
        let is_exposed = space.is_clear(point, nearest.move_towards(point, SKIN));
        is_exposed.then(|| 1.0 - nearest.distance(point) / self.splash_radius)
    }
}

/// What one tick of flight came to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stretch {
    /// Whether the projectile went off, on something or by its fuse.
    pub has_ended: bool,
    /// What it went off on, or stuck to.
    pub met: Option<Met>,
    /// Whether it bounced off a thing, so that a flight through the level alone would have gone otherwise.
    pub was_turned: bool,
}

/// A projectile, in the air or stuck.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    /// Where it is.
    pub position: Vec3,
    /// Its velocity or, once it is stuck, the one that it came with.
    pub velocity: Vec3,
    /// For how many ticks it has flown.
    pub age: u16,
    /// Whether it is stuck, so that only its fuse goes on.
    pub is_stuck: bool,
}

impl Flight {
    /// A projectile at launch.
    pub fn new(position: Vec3, velocity: Vec3) -> Self {
        Self { position, velocity, age: 0, is_stuck: false }
    }

    /// Lets a solid that has moved carry a projectile that lay on it, or shove one that was in its way. Says if it did.
    pub fn yield_to(&mut self, ballistics: &Ballistics, before: Solid, after: Solid, dt: f32) -> bool {
        let &Ballistics { radius, mask, .. } = ballistics;
        let carried = after.placement.to_world(before.placement.to_local(self.position));
        let down = Ray { origin: self.position, direction: Vec3::NEG_Y, length: RESTING, radius };
        if self.velocity.y.abs() < ROLLING && before.cast(down, mask).is_some() {
            self.position = carried;
            return true;
        }
        // As the solid sees it, the projectile came from where the solid would have carried it.
        let way = Ray::between(carried, self.position, radius);
        let Some((hit, _)) = after.cast(way, mask) else { return false };
        let closing = ((carried - self.position) / dt - self.velocity).dot(hit.normal);
        self.velocity += hit.normal * closing.max(0.0);
        self.position = carried + way.direction * (hit.distance - SKIN).max(0.0);
        true
    }

    /// Flies for one tick among the level and solids. The space's filter should have the projectile's mask.
    pub fn advance(&mut self, ballistics: &Ballistics, space: Space, dt: f32) -> Stretch {
        self.age = self.age.saturating_add(1);
        let mut stretch = Stretch { has_ended: ballistics.has_burnt(self.age, dt), ..Stretch::default() };
        if self.is_stuck {
            return stretch;
        }
        self.velocity.y -= ballistics.gravity * dt;
        let mut time_left = dt;
        for _ in 0..MAX_BOUNCES {
            let (direction, speed) = self.velocity.normalize_and_length();
            let ray = Ray { origin: self.position, direction, length: speed * time_left, radius: ballistics.radius };
            let Some(met @ Met { hit, .. }) = space.cast(ray) else {
                self.position += self.velocity * time_left;
                break;
            };
            self.position += direction * (hit.distance - SKIN).max(0.0);
            self.is_stuck = ballistics.sticks_to.include(space, ray, met);
            if self.is_stuck || ballistics.bounce == 0.0 || !ballistics.bounces_off.include(space, ray, met) {
                return Stretch { has_ended: stretch.has_ended || !self.is_stuck, met: Some(met), ..stretch };
            }
            stretch.was_turned |= met.id.is_some();
            time_left -= hit.distance / speed.max(f32::MIN_POSITIVE);
            self.rebound(ballistics, hit.normal, dt);
        }
        stretch
    }

    fn rebound(&mut self, ballistics: &Ballistics, normal: Vec3, dt: f32) {
        let into = -self.velocity.dot(normal);
        let along = self.velocity + normal * into;
        self.velocity = match into > ROLLING {
            true => along * GRIP + normal * into * ballistics.bounce,
            false => along * (1.0 - ROLLING_DRAG * dt),
        };
    }

    /// Cuts the last tick of flight short at a hitbox on these layers, which lay on its way. Returns what the tick then
    /// comes to, unless the hitbox changes nothing.
    pub fn meet_character(&mut self, ballistics: &Ballistics, met: Met, layers: u32, dt: f32) -> Option<Stretch> {
        let Hit { distance, point, normal } = met.hit;
        let sticks = ballistics.sticks_to.include_character(layers);
        let bounces = !sticks && ballistics.bounce > 0.0 && ballistics.bounces_off.include_character(layers);
        // A character can walk onto a grenade, which must then be free to leave.
        if bounces && (distance == 0.0 || self.velocity.dot(normal) >= 0.0) {
            return None;
        }
        (self.position, self.is_stuck) = (point + normal * ballistics.radius, sticks);
        let has_burnt = ballistics.has_burnt(self.age, dt);
        if bounces {
            self.position += normal * SKIN;
            self.rebound(ballistics, normal, dt);
            return Some(Stretch { has_ended: has_burnt, met: None, was_turned: true });
        }
        Some(Stretch { has_ended: has_burnt || !sticks, met: Some(met), was_turned: false })
    }
}

#[cfg(test)]
mod tests {
    use glam::Affine3A;

    use super::*;
    use crate::{Collider, ColliderBuilder};

    /// A floor at height 0, with a wall across it at x = 30.
    fn yard() -> Collider {
        let mut builder = ColliderBuilder::default();
        builder.add_box(Affine3A::from_translation(Vec3::NEG_Y), Vec3::new(200.0, 2.0, 200.0));
        builder.add_box(Affine3A::from_translation(Vec3::X * 30.0), Vec3::new(0.2, 20.0, 200.0));
        builder.build().unwrap()
    }

    fn fly(ballistics: Ballistics, velocity: Vec3) -> (Flight, Vec3) {
        let (world, mut flight) = (yard(), Flight::new(Vec3::Y * 2.0, velocity));
        let end =
            (0..1000).map(|_| flight.advance(&ballistics, Space::of(&world), 1.0 / 60.0)).find(|each| each.has_ended);
        (flight, end.unwrap().met.map_or(Vec3::ZERO, |met| met.hit.normal))
    }

    #[test]
    fn a_rocket_goes_off_on_a_thin_wall_at_any_speed() {
        let (flight, normal) = fly(Ballistics::default(), Vec3::X * 2000.0);
        assert!((flight.position.x - 29.79).abs() < 0.001 && normal == Vec3::NEG_X && flight.age == 1);
    }

    #[test]
    fn a_grenade_bounces_rolls_to_rest_and_goes_off_by_its_fuse() {
        let grenade = Ballistics { gravity: 20.0, bounce: 0.5, fuse: 4.0, ..Ballistics::default() };
        let (flight, normal) = fly(grenade, Vec3::X * 8.0);
        assert_eq!((flight.age, normal), (240, Vec3::ZERO));
        assert!(
            flight.position.x > 5.0 && (0.099..0.12).contains(&flight.position.y) && flight.velocity.x < 0.2,
            "{flight:?}"
        );
    }

    #[test]
    fn a_bomb_sticks_only_to_its_layers_and_waits_there_for_its_fuse() {
        let bomb = |layers| Ballistics { sticks_to: Obstacles { layers, ..Obstacles::SOLID }, ..Ballistics::default() };
        let (flight, _) = fly(bomb(0b01), Vec3::X * 60.0);
        assert!(flight.is_stuck && flight.age == 300 && (flight.position.x - 29.79).abs() < 0.001, "{flight:?}");
        let (flight, normal) = fly(bomb(0b10), Vec3::X * 60.0);
        assert_eq!((flight.is_stuck, flight.age, normal), (false, 30, Vec3::NEG_X));
    }

    #[test]
    fn a_splash_fades_with_distance_pushes_away_and_stops_at_walls() {
        let at = |x: f32| {
            Ballistics::default().splash(
                Space::of(&yard()),
                Vec3::new(29.0, 0.9, 0.0),
                &Capsule::upright(Vec3::X * x, 0.4, 1.8),
            )
        };
        let splash = at(26.85).unwrap();
        assert!((splash.strength - 0.5).abs() < 1e-3 && splash.impulse.abs_diff_eq(Vec3::NEG_X * 5.5, 1e-2));
        assert_eq!([at(25.0), at(31.0)], [None, None]);
    }
}
