//! The obstacles within reach of one stride, and the sweeps and overlap tests against them.

use glam::{DVec3, Vec3};

use super::obstacle::{Contact, GRAZE, Obstacle, Reach, SKIN, Stance};
use crate::bounds::{Bounds, Region};
use crate::capsule::Capsule;
use crate::collider::Surface;
use crate::space::{Form, Space};

/// A capsule closer than this to the level is pushed out before it moves.
const TOO_CLOSE: f64 = GRAZE / 2.0;

/// A capsule this near its stopping place stays put, which makes rest an exact fixed point.
const ARRIVED: f64 = 0.0005;

/// The ground is usually this near below a capsule that looks for it.
const UNDERFOOT: f64 = 0.01;

/// Room for this many is made at once, so that the buffer does not grow in the middle of a match.
const USUAL_OBSTACLES: usize = 1024;
const USUAL_CHARACTERS: usize = 64;

/// What stopped a sweep.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// The share of the motion that was free.
    pub fraction: f64,
    pub normal: DVec3,
    pub point: DVec3,
    /// The thing that it is part of, or none for the level.
    pub id: Option<u32>,
    pub surface: Surface,
}

/// Refilled for each stride, so nothing but its capacity outlives a move.
#[derive(Default)]
pub(super) struct Surroundings {
    pub stance: Stance,
    /// The level's triangles, then the characters.
    obstacles: Vec<Obstacle>,
    triangles: usize,
    /// The characters within reach, until they are added.
    characters: Vec<(u32, Capsule)>,
    /// Where the middle of the capsule was.
    enclosure: Enclosure,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Enclosure {
    #[default]
    Outside,
    InLevel,
    InThing(u32),
}

impl Surroundings {
    /// Collects what the capsule can meet while its feet stay within `reach` on each axis.
    pub fn gather(&mut self, space: Space, feet: DVec3, reach: DVec3) {
        let (min, max) = self.span(feet - reach, feet + reach);
        let (bounds, mask) = (Bounds { min: min.as_vec3(), max: max.as_vec3() }, space.filter.mask);
        let middle = feet.as_vec3() + Vec3::Y * (self.stance.height / 2.0) as f32;
        self.obstacles.clear();
        self.obstacles.reserve(USUAL_OBSTACLES);
        self.characters.clear();
        self.characters.reserve(USUAL_CHARACTERS);
        self.enclosure = if space.level.contains(middle, mask) { Enclosure::InLevel } else { Enclosure::Outside };
        space
            .level
            .near(bounds, mask, |corners, surface| self.obstacles.push(Obstacle::triangle(corners, None, surface)));
        space.near(Region::Within(bounds), |thing| match thing.form {
            Form::Solid(solid) => {
                let id = Some(thing.id);
                solid.near(bounds, mask, |corners, surface| {
                    self.obstacles.push(Obstacle::triangle(corners, id, surface))
                });
                if solid.contains(middle, mask) {
                    self.enclosure = Enclosure::InThing(thing.id);
                }
            }
            Form::Character(capsule) => self.characters.push((thing.id, capsule)),
            Form::Open => {}
        });
        self.triangles = self.obstacles.len();
    }

    /// Whether the middle of the capsule was inside a solid, where it was last gathered around.
    pub fn is_enclosed(&self) -> bool {
        self.enclosure != Enclosure::Outside
    }

    /// The solid thing that the capsule is inside, or overlaps.
    pub fn intruder(&self, feet: DVec3) -> Option<u32> {
        let mut solids = self.obstacles[..self.triangles].iter().filter(|obstacle| obstacle.id.is_some());
        match self.enclosure {
            Enclosure::InThing(id) => Some(id),
            _ => solids.find(|obstacle| obstacle.contact(self.stance, feet).gap < 0.0)?.id,
        }
    }

    /// How far the capsule must rise to stand on a character that has come up into it from below, as by standing up.
    pub fn rise_onto_character(&self, feet: DVec3) -> f64 {
        let rises = self.characters.iter().filter_map(|(_, Capsule { a, b, radius })| {
            let (apart, reach) = ((feet - b.as_dvec3()).with_y(0.0).length(), self.stance.radius + f64::from(*radius));
            let is_over = apart < reach / 2.0 && feet.y >= f64::from(a.y + radius) - SKIN;
            is_over.then(|| f64::from(b.y) + (reach * reach - apart * apart).sqrt() - self.stance.radius - feet.y)
        });
        rises.fold(0.0, f64::max)
    }

    /// Adds the characters within reach.
    ///
    /// Latency makes slight overlaps common, so one shallow overlap still blocks moves that would deepen it. A deep
    /// overlap, or several, could trap the capsule, so those characters are left out until it has walked clear.
    pub fn add_characters(&mut self, feet: DVec3, reach: DVec3) {
        let (min, max) = self.span(feet - reach, feet + reach);
        let (mut overlaps, mut shallow) = (0, None);
        let others = self.characters.iter().map(|(id, capsule)| Obstacle::character(*id, capsule));
        for obstacle in others.filter(|other| other.may_be_in(Reach::new(min, max, 0.0))) {
            let gap = obstacle.contact(self.stance, feet).gap;
            if gap >= 0.0 {
                self.obstacles.push(obstacle);
            } else {
                overlaps += 1;
                shallow = (gap > -self.stance.radius).then_some(obstacle);
            }
        }
        self.obstacles.extend(shallow.filter(|_| overlaps == 1));
    }

    /// The box that the capsule and its skin fill between two places.
    fn span(&self, from: DVec3, to: DVec3) -> (DVec3, DVec3) {
        let Stance { radius, height } = self.stance;
        let margin = 2.0 * SKIN;
        (
            from.min(to) - DVec3::new(radius, 0.0, radius) - margin,
            from.max(to) + DVec3::new(radius, height, radius) + margin,
        )
    }

    /// Moves `feet` along `motion` as far as it is free.
    pub fn advance(&self, feet: &mut DVec3, motion: DVec3) -> Option<Block> {
        // A short look that meets something has the answer of the whole one, and has ruled out far more by their boxes.
        let is_a_drop = motion.y < -2.0 * UNDERFOOT && motion.x == 0.0 && motion.z == 0.0;
        let underfoot = is_a_drop.then(|| self.first_met(*feet, motion, UNDERFOOT / -motion.y)).flatten();
        let first = underfoot.or_else(|| self.first_met(*feet, motion, 1.0));
        let Some((limit, Contact { gap, normal, point }, &Obstacle { id, surface, .. })) = first else {
            *feet += motion;
            return None;
        };
        // The contact is found a little deeper than the capsule goes. At that depth a surface always comes before its
        // own seams, so the normal is the true one. The capsule then backs off to a whole skin.
        let closing = -normal.dot(motion);
        let free = limit * closing - (SKIN - gap);
        let fraction = if closing > 0.0 && free > ARRIVED { free / closing } else { 0.0 };
        *feet += motion * fraction;
        Some(Block { fraction, normal, point, id, surface })
    }

    /// The first obstacle within a share `limit` of a motion, with the share at which it is met.
    fn first_met(&self, feet: DVec3, motion: DVec3, mut limit: f64) -> Option<(f64, Contact, &Obstacle)> {
        let mut reach = Reach::of_move(self.stance, feet, feet + motion * limit);
        let mut first = None;
        for obstacle in &self.obstacles {
            if obstacle.may_be_in(reach)
                && !obstacle.is_surely_clear(self.stance, feet, motion * limit, GRAZE)
                && let Some((fraction, contact)) = obstacle.block(self.stance, feet, motion, limit)
            {
                first = Some((fraction, contact, obstacle));
                limit = fraction;
                reach = Reach::of_move(self.stance, feet, feet + motion * limit);
            }
        }
        first
    }

    pub fn touching(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().filter(move |obstacle| obstacle.touches_sphere(centre, radius))
    }

    /// Each obstacle that is less than `gap` from the capsule, with how far it is.
    pub fn contacts(&self, feet: DVec3, gap: f64) -> impl Iterator<Item = (f64, Block)> {
        let reach = Reach::of_move(self.stance, feet - gap, feet + gap);
        self.obstacles.iter().filter(move |obstacle| obstacle.may_be_in(reach)).filter_map(move |obstacle| {
            let Contact { gap: apart, normal, point } = obstacle.contact(self.stance, feet);
            (apart < gap)
                .then_some((apart, Block { fraction: 0.0, normal, point, id: obstacle.id, surface: obstacle.surface }))
        })
    }

    /// The deepest contact with the level that is too close to move from.
    pub fn intrusion(&self, feet: DVec3) -> Option<Contact> {
        let reach = Reach::of_move(self.stance, feet, feet);
        self.obstacles[..self.triangles]
            .iter()
            .filter(|obstacle| obstacle.may_be_in(reach))
            .filter(|obstacle| !obstacle.is_surely_clear(self.stance, feet, DVec3::ZERO, TOO_CLOSE))
            .map(|obstacle| obstacle.contact(self.stance, feet))
            .filter(|contact| contact.gap < TOO_CLOSE)
            .min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    /// The nearest place outside the level, if a few pushes find one.
    pub fn free(&mut self, space: Space, start: DVec3) -> Option<DVec3> {
        let centre = |feet: DVec3, height: f64| feet.as_vec3() + Vec3::Y * (height / 2.0) as f32;
        let mut feet = start;
        for attempt in 0..24 {
            self.gather(space, feet, DVec3::ZERO);
            let Some(contact) = self.intrusion(feet) else {
                let height = self.stance.height;
                let is_reachable = space.level.is_clear(centre(start, height), centre(feet, height), space.filter.mask);
                return (is_reachable && !self.is_enclosed()).then_some(feet);
            };
            // A tight place may have no room for a whole skin on both sides.
            let wanted = if attempt < 4 { SKIN } else { GRAZE };
            feet += contact.normal * (wanted - contact.gap);
        }
        None
    }

    /// Whether the capsule can grow to `height` without meeting anything.
    pub fn has_headroom(&self, mut feet: DVec3, height: f64) -> bool {
        self.advance(&mut feet, DVec3::Y * (height - self.stance.height)).is_none()
    }
}
