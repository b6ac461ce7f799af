//! An upright box whose four upright edges are cut off, which fits round a body or its reach more closely than a box.

use std::f32::consts::SQRT_2;

use glam::{Vec3, Vec4};

use super::Extent;

/// The ways along the axes: down each, and then up each.
pub(super) const WAYS: usize = 6;
/// A packed prism is kept to so many steps a metre.
const STEPS: f32 = 32.0;

pub(super) const fn opposite(way: usize) -> usize {
    (way + 3) % WAYS
}

/// A box, as how far it reaches along each way.
pub(super) type Reaches = [f32; WAYS];

pub(super) fn reaches(min: Vec3, max: Vec3) -> Reaches {
    [-min.x, -min.y, -min.z, max.x, max.y, max.z]
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Prism {
    pub reaches: Reaches,
    /// The most of ±x ± z, first by whether x rises and then by whether z does.
    diagonals: [[f32; 2]; 2],
}

/// A prism in little room, which is quick to compare.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PackedPrism([i16; 10]);

impl PackedPrism {
    #[inline(always)]
    pub fn holds(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(true, |holds, (outer, inner)| holds & (outer >= inner))
    }
}

impl Prism {
    /// The one round an extent, measured from `origin`, in both forms.
    pub fn around(extent: &Extent, origin: Vec3) -> (Self, PackedPrism) {
        let [west, down, north, east, up, south] = reaches(extent.min - origin, extent.max - origin);
        let cut = extent.rounding * (2.0 - SQRT_2);
        let [a, b, c, d] = [west + north - cut, west + south - cut, east + north - cut, east + south - cut];
        // Moving to positive numbers makes the cast round down, and the step after it up.
        let round_up = |reach: f32| ((reach * STEPS + 32768.0) as i32 - 32767) as i16;
        let packed = [west, down, north, east, up, south, a, b, c, d].map(round_up);
        let [west, down, north, east, up, south, a, b, c, d] = packed.map(|steps| f32::from(steps) / STEPS);
        (Self { reaches: [west, down, north, east, up, south], diagonals: [[a, b], [c, d]] }, PackedPrism(packed))
    }

    /// Which of four boxes it touches.
    #[inline]
    pub fn touches(&self, boxes: &[Vec4; WAYS]) -> u32 {
        let mut gap = Vec4::NEG_INFINITY;
        for way in 0..WAYS {
            gap = gap.max(-boxes[opposite(way)] - self.reaches[way]);
        }
        for (x, z) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            gap = gap.max(-boxes[opposite(3 * x)] - boxes[opposite(3 * z + 2)] - self.diagonals[x][z]);
        }
        gap.cmple(Vec4::ZERO).bitmask()
    }

    /// Its corners on one side, seen along the third axis: how far each is to that side, and how far ahead.
    #[inline(always)]
    pub fn outline(&self, side: usize, ahead: usize) -> (Vec4, Vec4) {
        let (out, front, back) = (self.reaches[side], self.reaches[ahead], self.reaches[opposite(ahead)]);
        let diagonal = |along: usize| match (side % 3, along % 3) {
            (0, 2) => self.diagonals[side / 3][along / 3],
            (2, 0) => self.diagonals[along / 3][side / 3],
            _ => f32::INFINITY,
        };
        let (fore, aft) = (diagonal(ahead).min(out + front), diagonal(opposite(ahead)).min(out + back));
        (Vec4::new(aft - back, out, out, fore - front), Vec4::new(-back, out - aft, fore - out, front))
    }
}
