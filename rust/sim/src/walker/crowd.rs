//! Keeps walkers apart. They steer round each other and never collide, so a crowd costs the mover nothing and cannot
//! lock solid.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

/// How far beyond touching a walker heeds a neighbour, in the two's radii together.
const HEED: f32 = 0.6;
/// The most neighbours that one walker heeds, which bounds the cost of a heap of them.
const MAX_HEEDED: usize = 12;
/// The speed at which two that stand in one place part, in m/s.
const PARTING: f32 = 4.0;
/// Two that overlap by less than this share of their radii are left in peace.
const SNUG: f32 = 0.08;
/// A walker closes the gap to the one ahead over this many seconds.
const HEADWAY: f32 = 0.15;
/// Goals within this many metres are one to a crowd.
const SAME_GOAL: f32 = 1.0;
/// The share of the floor that a settled crowd covers.
const PACKING: f32 = 0.6;

/// A character, as walkers see it.
#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    /// Its entity.
    pub id: u32,
    /// Its feet.
    pub position: Vec3,
    /// In m/s.
    pub velocity: Vec3,
    /// Its capsule's radius.
    pub radius: f32,
    /// Its capsule's height.
    pub height: f32,
    /// The level unit direction in which it wants to go, or zero.
    pub heading: Vec3,
    /// Where it was last sent, which those that are sent there too queue behind it for.
    pub goal: Option<Vec3>,
    /// Whether it has stopped at that goal, or as near as it could get.
    pub is_settled: bool,
}

impl Neighbour {
    fn is_sent_to(&self, goal: Vec3) -> bool {
        self.goal.is_some_and(|own| own.distance_squared(goal) < SAME_GOAL * SAME_GOAL)
    }
}

/// How neighbours change a walker's way.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Swerve {
    /// To add to its level velocity.
    pub change: Vec2,
    /// Whether it waits behind another.
    pub is_queueing: bool,
    /// Whether a neighbour has settled at the same goal.
    pub meets_settled: bool,
}

/// The characters of one tick, sorted into squares.
#[derive(Default)]
pub struct Crowd {
    all: Vec<Neighbour>,
    sorted: Vec<Neighbour>,
    /// Where each bucket ends in `sorted`. A bucket has every square whose place modulo `side` is the same.
    ends: Vec<u32>,
    side: i32,
    square: f32,
    widest: f32,
}

impl Crowd {
    /// Replaces every character.
    pub fn refill(&mut self, characters: impl Iterator<Item = Neighbour>) {
        self.all.clear();
        self.all.extend(characters);
        self.widest = self.all.iter().map(|it| it.radius).fold(0.1, f32::max);
        let mean = self.all.iter().map(|it| it.radius).sum::<f32>() / self.all.len().max(1) as f32;
        self.square = (mean + self.widest) * (1.0 + HEED);
        self.side = (self.all.len().isqrt() * 2).next_power_of_two().max(8) as i32;
        self.ends.clear();
        self.ends.resize((self.side * self.side) as usize, 0);
        for index in 0..self.all.len() {
            let bucket = self.bucket(self.square_of(self.all[index].position.xz()));
            self.ends[bucket] += 1;
        }
        let mut start = 0;
        self.ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));
        self.sorted.clone_from(&self.all);
        for index in 0..self.all.len() {
            let bucket = self.bucket(self.square_of(self.all[index].position.xz()));
            self.sorted[self.ends[bucket] as usize] = self.all[index];
            self.ends[bucket] += 1;
        }
    }

    fn square_of(&self, spot: Vec2) -> IVec2 {
        // The offset keeps it positive, where cutting off the fraction rounds down.
        (spot / self.square + 65_536.0).as_ivec2()
    }

    fn bucket(&self, square: IVec2) -> usize {
        ((square.y & (self.side - 1)) * self.side + (square.x & (self.side - 1))) as usize
    }

    fn around(&self, me: &Neighbour) -> impl Iterator<Item = &Neighbour> {
        let (spot, reach) = (me.position.xz(), (me.radius + self.widest) * (1.0 + HEED));
        let (from, to) = (self.square_of(spot - reach), self.square_of(spot + reach));
        let squares = (from.y..=to.y).flat_map(move |y| (from.x..=to.x).map(move |x| IVec2::new(x, y)));
        squares.map(|square| self.bucket(square)).flat_map(|bucket| {
            let start = bucket.checked_sub(1).map_or(0, |before| self.ends[before]);
            &self.sorted[start as usize..self.ends[bucket] as usize]
        })
    }

    /// The radius of the round that those who have settled at a goal would fill.
    pub(super) fn spread_at(&self, goal: Vec3) -> f32 {
        let settled = self.all.iter().filter(|it| it.is_settled && it.is_sent_to(goal));
        (settled.map(|it| it.radius * it.radius).sum::<f32>() / PACKING).sqrt()
    }

    /// What a walker that wants to go at `speed` does about its neighbours. It does not go round its quarry,
    /// and if it presses, it does not wait behind those who have settled.
    pub(super) fn swerve(&self, me: &Neighbour, speed: f32, quarry: Option<u32>, presses: bool) -> Swerve {
        let (heading, mut swerve) = (me.heading.xz(), Swerve::default());
        let (mut apart, mut aside, mut pace) = (Vec2::ZERO, 0.0, speed);
        let is_near = |other: &&Neighbour| {
            let (offset, reach) = (other.position - me.position, (me.radius + other.radius) * (1.0 + HEED));
            offset.xz().length_squared() < reach * reach
                && (-other.height..me.height).contains(&offset.y)
                && other.id != me.id
                && Some(other.id) != quarry
        };
        self.around(me).filter(is_near).take(MAX_HEEDED).for_each(|other| {
            let (offset, touching) = ((other.position - me.position).xz(), me.radius + other.radius);
            let distance = offset.length();
            let toward = if distance > 1e-3 { offset / distance } else { parting(me.id, other.id) };
            let gap = distance - touching;
            apart -= toward * (-gap / touching - SNUG).max(0.0) * PARTING;

            let is_in_place = other.is_settled && me.goal.is_some_and(|goal| other.is_sent_to(goal));
            swerve.meets_settled |= is_in_place;

            let (ahead, beside) = (heading.dot(offset), heading.perp_dot(offset));
            let closing = speed * heading.dot(toward) - other.velocity.xz().dot(toward);
            if ahead <= 0.0 || beside.abs() >= touching || closing <= 0.0 {
                return;
            }
            let squareness = 1.0 - beside.abs() / touching;
            let urgency = (1.0 - gap / (touching * HEED)).min(1.0) * (closing / speed).min(1.0);
            // Two that meet head on both keep to the same hand.
            aside += if beside > -0.05 { -urgency } else { urgency } * squareness.sqrt();

            // Of two that go the same way, only one is in front, so a queue has no ring in it.
            let is_leader = heading.dot(other.heading.xz()) > 0.0 && offset.dot(heading + other.heading.xz()) > 0.0;
            if (is_leader || is_in_place && !presses) && squareness > 0.2 {
                let allowed = (other.velocity.xz().dot(toward).max(0.0) + gap / HEADWAY) / heading.dot(toward);
                pace = pace.min(allowed.max(0.0));
            }
        });
        swerve.is_queueing = pace < speed / 2.0;
        let sidestep = heading.perp() * aside.clamp(-1.0, 1.0) * (0.5 * speed + 0.3 * pace);
        swerve.change = heading * (pace - speed) + sidestep + apart.clamp_length_max(PARTING);
        swerve
    }
}

/// A direction in which two that are in the same place see each other, opposite for each.
fn parting(me: u32, other: u32) -> Vec2 {
    let (sin, cos) = libm::sincosf((me.wrapping_add(other) % 1024) as f32 * 2.4);
    Vec2::new(cos, sin) * if me < other { 1.0 } else { -1.0 }
}
