//! A lattice of points over a level, which records the links between neighbours that a surface cuts.

use glam::{DVec3, IVec3, Vec3};

use crate::{Bounds, Collider};

/// The distance between neighbouring points, in metres.
pub(super) const CELL: f32 = 0.25;
/// The most points in a lattice. Each takes 9 bits.
const MAX_POINTS: f32 = (1 << 26) as f32;
/// Keeps the points off the round coordinates and the diagonals on which levels put their surfaces.
const OFFSET: Vec3 = Vec3::new(0.1137, 0.1291, 0.1419);
/// How many points of a row one word holds.
pub(super) const BAND: i32 = 32;
/// A link that passes this close to a triangle, as a share of its size, is cut, so that seams do not leak.
const SEAM: f64 = 1e-7;

/// For some points of a row, the cut links to the next point, the next row and the next slice.
pub(super) type Cuts = [u32; 3];

/// The lattice as a stack of slices across one axis, laid out so that a sweep reads neighbouring words.
#[derive(Default)]
pub(super) struct Slices {
    /// The world's axes along which bits, rows and slices run.
    pub axes: [usize; 3],
    /// How many bands, rows and slices there are.
    size: IVec3,
    cuts: Vec<Cuts>,
}

impl Slices {
    fn new(axes: [usize; 3], points: IVec3) -> Self {
        let size = IVec3::new((points[axes[0]] + BAND - 1) / BAND, points[axes[1]], points[axes[2]]);
        Self { axes, size, cuts: vec![[0; 3]; size.element_product() as usize] }
    }

    #[inline]
    fn index(&self, band: i32, row: i32, slice: i32) -> usize {
        ((slice * self.size.x + band) * self.size.y + row) as usize
    }

    fn cut(&mut self, point: IVec3, axis: usize) {
        let [bit, row, slice] = self.axes.map(|axis| point[axis]);
        let index = self.index(bit / BAND, row, slice);
        for (word, along) in self.cuts[index].iter_mut().zip(self.axes) {
            *word |= u32::from(along == axis) << (bit % BAND);
        }
    }

    /// All the rows of one band of a slice. Beyond the lattice there are none, and nothing is cut.
    #[inline]
    pub fn rows(&self, band: i32, slice: i32) -> &[Cuts] {
        if !((0..self.size.x).contains(&band) && (0..self.size.z).contains(&slice)) {
            return &[];
        }
        &self.cuts[self.index(band, 0, slice)..][..self.size.y as usize]
    }
}

#[derive(Default)]
pub(super) struct Grid {
    /// The layers that cut links.
    pub mask: u32,
    origin: Vec3,
    points: IVec3,
    /// The same links, sliced across each of the world's axes.
    pub across: [Slices; 3],
}

impl Grid {
    /// Covers the world, or as much of it around `focus` as [`MAX_POINTS`] allows.
    pub fn new(world: &Collider, focus: Vec3, mask: u32) -> Self {
        let Bounds { mut min, mut max } = world.bounds();
        let focus = focus.max(min).min(max);
        let mut reach = (max - min).max_element();
        let count = |min: Vec3, max: Vec3| ((max - min) / CELL).ceil() + 4.0;
        while count(min, max).element_product() > MAX_POINTS {
            reach *= 0.95;
            (min, max) = (min.max(focus - reach), max.min(focus + reach));
        }
        let (origin, points) = (((min / CELL).floor() - 1.0) * CELL - OFFSET, count(min, max).as_ivec3());
        let across = [[1, 2, 0], [0, 2, 1], [1, 0, 2]].map(|axes| Slices::new(axes, points));
        let mut grid = Self { mask, origin, points, across };
        world.near(Bounds { min, max }.grown(4.0 * CELL), mask, |corners, _| {
            let corners = corners.map(|corner| (corner.as_dvec3() - origin.as_dvec3()) / f64::from(CELL));
            (0..3).for_each(|axis| grid.cut_links(corners, axis));
        });
        grid
    }

    /// Cuts each link along `axis` that passes through a triangle.
    fn cut_links(&mut self, [a, b, c]: [DVec3; 3], axis: usize) {
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let (first, second) = (b - a, c - a);
        let area = first[u] * second[v] - first[v] * second[u];
        if area == 0.0 {
            return;
        }
        let low = a.min(b).min(c).ceil().as_ivec3().max(IVec3::ZERO);
        let high = a.max(b).max(c).floor().as_ivec3().min(self.points - 1);
        let mut point = IVec3::ZERO;
        for at_u in low[u]..=high[u] {
            for at_v in low[v]..=high[v] {
                let (to_u, to_v) = (f64::from(at_u) - a[u], f64::from(at_v) - a[v]);
                let of_first = (to_u * second[v] - to_v * second[u]) / area;
                let of_second = (first[u] * to_v - first[v] * to_u) / area;
                if of_first.min(of_second).min(1.0 - of_first - of_second) < -SEAM {
                    continue;
                }
                let depth = (a[axis] + first[axis] * of_first + second[axis] * of_second).floor() as i32;
                if (0..self.points[axis]).contains(&depth) {
                    (point[u], point[v], point[axis]) = (at_u, at_v, depth);
                    self.across.iter_mut().for_each(|slices| slices.cut(point, axis));
                }
            }
        }
    }

    /// A place in cells, where the points of the lattice are at whole numbers.
    pub fn locate(&self, place: Vec3) -> Vec3 {
        (place - self.origin) / CELL
    }

    /// A point of the lattice beside a place, with no surface between the two.
    pub fn point_beside(&self, world: &Collider, place: Vec3) -> Option<Vec3> {
        let at = self.locate(place);
        let (nearest, other_way) = (at.round(), (at - at.round()).signum());
        let corner = |index: u8| nearest + other_way * Vec3::from([1, 2, 4].map(|bit| f32::from(index & bit != 0)));
        (0..8).map(corner).find(|&point| world.is_clear(place, self.origin + point * CELL, self.mask))
    }
}
