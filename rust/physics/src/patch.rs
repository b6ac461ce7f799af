//! Where a body touches something, or may within the tick.

use arrayvec::ArrayVec;
use glam::Vec3;
use tickwire_sim::Surface;

/// Shapes that are this near may touch, however still they are.
pub(crate) const MARGIN: f32 = 0.02;
/// Heights that differ by this little are level. It covers the grids of the level's vertices and of bodies' poses.
pub(crate) const LEVEL: f32 = 0.004;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    /// From the origin of the patch's body.
    pub at: Vec3,
    /// Along the normal. It is negative in an overlap.
    pub gap: f32,
}

/// Up to four points that share a normal.
#[derive(Clone, Debug)]
pub(crate) struct Footprint {
    /// The direction in which the body is pushed.
    pub normal: Vec3,
    /// The deepest comes first.
    pub points: ArrayVec<Point, 4>,
    pub surface: Surface,
}

impl Footprint {
    /// Keeps the deepest point, and those that make the widest base with it.
    pub fn of(normal: Vec3, surface: Surface, all: impl Iterator<Item = Point> + Clone) -> Option<Self> {
        let first = all.clone().min_by(|a, b| a.gap.total_cmp(&b.gap))?;
        let mut points = ArrayVec::from_iter([first]);
        let mut add_best = |least: f32, size: &dyn Fn(Vec3) -> f32| {
            // A point that bears weight is worth more than one that is further out, but in the air.
            let worth = |point: &Point| size(point.at) / (1.0 + (point.gap - first.gap) / (2.0 * LEVEL));
            let best =
                all.clone().filter(|point| size(point.at) > least).max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
            points.push(best);
            Some(best.at)
        };
        let area = |a: Vec3, b: Vec3, c: Vec3| (b - a).cross(c - a).dot(normal);
        let a = first.at;
        if let Some(b) = add_best(1e-3, &|at| (at - a).reject_from_normalized(normal).length())
            && let Some(c) = add_best(1e-3 * a.distance(b), &|at| area(a, b, at).abs())
        {
            let outward = -area(a, b, c).signum();
            let added = |at| (area(a, b, at) * outward).max(area(b, c, at) * outward).max(area(c, a, at) * outward);
            add_best(1e-3 * a.distance(b), &added);
        }
        Some(Self { normal, points, surface })
    }

    pub fn gap(&self) -> f32 {
        self.points[0].gap
    }

    /// The middle of the points that touch first.
    pub fn middle(&self) -> Vec3 {
        let nearest = self.points.iter().filter(|point| point.gap <= self.gap() + LEVEL);
        nearest.clone().map(|point| point.at).sum::<Vec3>() / nearest.count().max(1) as f32
    }
}

/// An obstacle or a frozen body, without its shape.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pusher {
    pub id: u32,
    pub origin: Vec3,
    pub linear_velocity: Vec3,
    pub angular_velocity: Vec3,
    /// Only a character gives way.
    pub mass: Option<f32>,
}

impl Pusher {
    /// Whether it is no different from the level.
    pub fn is_fixed(&self) -> bool {
        self.mass.is_none() && self.linear_velocity == Vec3::ZERO && self.angular_velocity == Vec3::ZERO
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Other {
    Level,
    /// A body that is not frozen, by its node.
    Node(usize),
    Pusher(Pusher),
}

#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// The body.
    pub node: usize,
    pub other: Other,
    pub footprint: Footprint,
    pub friction: f32,
    pub bounce: f32,
    /// How fast the two are closing.
    pub speed: f32,
    /// A guess at the force between them.
    pub load: f32,
    /// How hard they pushed, once the group is solved.
    pub impulse: f32,
    /// Whether the other is a character that stands on it.
    pub is_underfoot: bool,
}
