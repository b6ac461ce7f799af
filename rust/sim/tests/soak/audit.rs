//! Checks of a move that share no code with the mover: a plain grid of triangles and their own geometry.

use std::collections::HashMap;

use glam::{DVec3, IVec3, Vec3};
use tickwire_sim::Capsule;

type Triangle = [DVec3; 3];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Faults {
    pub passed_through: u32,
    pub ended_inside: u32,
    pub stuck: u32,
}

/// The triangles whose bounds touch each one-metre cell.
pub struct Audit {
    cells: HashMap<IVec3, Vec<usize>>,
    triangles: Vec<Triangle>,
}

fn cells(min: DVec3, max: DVec3) -> impl Iterator<Item = IVec3> {
    let (min, max) = (min.floor().as_ivec3(), max.floor().as_ivec3());
    (min.x..=max.x)
        .flat_map(move |x| (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| IVec3::new(x, y, z))))
}

impl Audit {
    pub fn new(triangles: &[[Vec3; 3]]) -> Self {
        let triangles: Vec<Triangle> =
            triangles.iter().map(|corners| corners.map(|corner| corner.as_dvec3())).collect();
        let mut grid = HashMap::<_, Vec<_>>::new();
        for (index, &[a, b, c]) in triangles.iter().enumerate() {
            cells(a.min(b).min(c), a.max(b).max(c)).for_each(|cell| grid.entry(cell).or_default().push(index));
        }
        Self { cells: grid, triangles }
    }

    fn near(&self, min: DVec3, max: DVec3) -> impl Iterator<Item = &Triangle> {
        let listed = cells(min, max).filter_map(|cell| self.cells.get(&cell)).flatten();
        listed
            .map(|&index| &self.triangles[index])
            .filter(move |&&[a, b, c]| a.min(b).min(c).cmple(max).all() && a.max(b).max(c).cmpge(min).all())
    }

    /// Tests the capsule as a row of spheres, close enough together to miss no intrusion of a millimetre.
    pub fn is_inside(&self, capsule: &Capsule) -> bool {
        let (a, b, radius) = (capsule.a.as_dvec3(), capsule.b.as_dvec3(), f64::from(capsule.radius));
        self.near(a - radius, b + radius).any(|triangle| {
            let mut along = 0.0;
            loop {
                let gap = distance(triangle, a.lerp(b, along)) - radius;
                if gap < 0.0 || along == 1.0 {
                    return gap < 0.0;
                }
                along = (along + gap.max(0.04) / a.distance(b)).min(1.0);
            }
        })
    }

    fn is_blocked(&self, from: DVec3, to: DVec3) -> bool {
        let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot(d - a);
        self.near(from.min(to), from.max(to)).any(|&[a, b, c]| {
            let sides = [volume(from, to, a, b), volume(from, to, b, c), volume(from, to, c, a)];
            volume(a, b, c, from) * volume(a, b, c, to) < 0.0
                && (sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0))
        })
    }

    /// Whether a surface lies between two places of a sphere's centre. A move longer than the sphere is wide can slide
    /// around a corner, so it is excused if a path with one slight bend is clear.
    pub fn passed_through(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        let (from, to) = (from.as_dvec3(), to.as_dvec3());
        let length = from.distance(to);
        let bend = |step: IVec3| from.midpoint(to) + step.as_dvec3() * length / 6.0;
        let mut bends = cells(DVec3::splat(-2.0), DVec3::splat(2.0)).map(bend);
        self.is_blocked(from, to)
            && (length < 2.0 * f64::from(radius)
                || bends.all(|at| self.is_blocked(from, at) || self.is_blocked(at, to)))
    }
}

fn distance(&[a, b, c]: &Triangle, point: DVec3) -> f64 {
    let (ab, ac, offset) = (b - a, c - a, point - a);
    let normal = ab.cross(ac);
    let [u, v] = [offset.cross(ac), ab.cross(offset)].map(|area| area.dot(normal) / normal.length_squared());
    if u >= 0.0 && v >= 0.0 && u + v <= 1.0 {
        return point.distance(a + ab * u + ac * v);
    }
    let to_edge = |from: DVec3, to: DVec3| {
        point.distance(from.lerp(to, ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0)))
    };
    to_edge(a, b).min(to_edge(b, c)).min(to_edge(c, a))
}
