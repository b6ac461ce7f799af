//! The obstacles within reach of one stride, and the sweeps and overlap tests against them.

use glam::{DVec3, Vec3};

use super::Obstacles;
use super::obstacle::{Contact, GRAZE, Obstacle, SKIN, Stance};
use crate::capsule::Capsule;

/// A capsule closer than this to the level is pushed out before it moves.
const TOO_CLOSE: f64 = GRAZE / 2.0;

/// A capsule this near its stopping place stays put, which makes rest an exact fixed point.
const ARRIVED: f64 = 0.0005;

/// Room for this many is made at once, so that the buffer does not grow in the middle of a match.
const USUAL_OBSTACLES: usize = 1024;

/// What stopped a sweep.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// The share of the motion that was free.
    pub fraction: f64,
    pub normal: DVec3,
    pub point: DVec3,
}

/// Refilled for each stride, so nothing but its capacity outlives a move.
#[derive(Default)]
pub(super) struct Surroundings {
    pub stance: Stance,
    /// The level's triangles, then the characters.
    obstacles: Vec<Obstacle>,
    triangles: usize,
}

impl Surroundings {
    /// Collects the triangles of the level and its solids that the capsule can meet while its feet stay within `reach` on each axis.
    pub fn gather(&mut self, obstacles: Obstacles, feet: DVec3, reach: DVec3) {
        let (min, max) = self.span(feet - reach, feet + reach);
        self.obstacles.clear();
        self.obstacles.reserve(USUAL_OBSTACLES);
        let mut add = |corners: &[Vec3; 3]| self.obstacles.push(Obstacle::level(corners));
        obstacles.world.near(min.as_vec3(), max.as_vec3(), &mut add);
        obstacles.solids.iter().for_each(|solid| solid.near(min.as_vec3(), max.as_vec3(), &mut add));
        self.triangles = self.obstacles.len();
    }

    /// Adds the characters within reach.
    ///
    /// Latency makes slight overlaps common, so one shallow overlap still blocks moves that would deepen it. A deep
    /// overlap, or several, could trap the capsule, so those characters are left out until it has walked clear.
    pub fn add_characters(&mut self, others: &[Capsule], feet: DVec3, reach: DVec3) {
        let (min, max) = self.span(feet - reach, feet + reach);
        let (mut overlaps, mut shallow) = (0, None);
        for obstacle in others.iter().map(Obstacle::character).filter(|other| other.touches_box(min, max)) {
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
        let (mut min, mut max) = self.span(*feet, *feet + motion);
        let (mut limit, mut first) = (1.0, None);
        for obstacle in &self.obstacles {
            if obstacle.touches_box(min, max)
                && !obstacle.is_surely_clear(self.stance, *feet, motion * limit, GRAZE)
                && let Some((fraction, contact)) = obstacle.block(self.stance, *feet, motion, limit)
            {
                (limit, first) = (fraction, Some(contact));
                (min, max) = self.span(*feet, *feet + motion * limit);
            }
        }
        let Some(Contact { gap, normal, point }) = first else {
            *feet += motion;
            return None;
        };
        // The contact is found a little deeper than the capsule goes. At that depth a surface always comes before its
        // own seams, so the normal is the true one. The capsule then backs off to a whole skin.
        let closing = -normal.dot(motion);
        let free = limit * closing - (SKIN - gap);
        let fraction = if closing > 0.0 && free > ARRIVED { free / closing } else { 0.0 };
        *feet += motion * fraction;
        Some(Block { fraction, normal, point })
    }

    pub fn touching(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().filter(move |obstacle| obstacle.touches_sphere(centre, radius))
    }

    /// The deepest contact with the level that is too close to move from.
    pub fn intrusion(&self, feet: DVec3) -> Option<Contact> {
        let (min, max) = self.span(feet, feet);
        self.obstacles[..self.triangles]
            .iter()
            .filter(|obstacle| obstacle.touches_box(min, max))
            .filter(|obstacle| !obstacle.is_surely_clear(self.stance, feet, DVec3::ZERO, TOO_CLOSE))
            .map(|obstacle| obstacle.contact(self.stance, feet))
            .filter(|contact| contact.gap < TOO_CLOSE)
            .min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    /// The nearest place outside the level, if a few pushes find one.
    pub fn free(&mut self, obstacles: Obstacles, start: DVec3) -> Option<DVec3> {
        let centre = |feet: DVec3, height: f64| feet.as_vec3() + Vec3::Y * (height / 2.0) as f32;
        let mut feet = start;
        for attempt in 0..24 {
            self.gather(obstacles, feet, DVec3::ZERO);
            let Some(contact) = self.intrusion(feet) else {
                let height = self.stance.height;
                return obstacles.world.is_clear(centre(start, height), centre(feet, height)).then_some(feet);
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
