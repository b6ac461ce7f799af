//! Blends four bones at a time, with vector instructions.
//!
//! Each bone keeps to its own lane, and there are only sums, products, quotients and square roots, in a fixed order and
//! never fused. IEEE fixes each of those to the bit, so SSE2, AVX, NEON and plain arithmetic all give the same pose.

use std::array::from_fn;

use glam::{DQuat, DVec3};
use wide::f64x4;

use crate::BoneTransform;

/// How many bones make a group. A bone's group and lane are the quotient and the remainder of its index by this.
pub(crate) const LANES: usize = 4;

/// `atan(x) / x` in powers of x², within 1e-7 up to tan(π/8).
const ATAN: [f64; 8] = [1.0, -1.0 / 3.0, 1.0 / 5.0, -1.0 / 7.0, 1.0 / 9.0, -1.0 / 11.0, 1.0 / 13.0, -1.0 / 15.0];
/// `sin(x) / x` and `cos(x)` in powers of x², within 1e-10 up to π/2.
const SIN: [f64; 8] = taylor(1.0);
const COS: [f64; 8] = taylor(0.0);

/// One over every other factorial from that of `first`, with alternating signs.
const fn taylor(first: f64) -> [f64; 8] {
    let mut terms = [1.0; 8];
    let mut index = 1;
    while index < terms.len() {
        let power = first + 2.0 * index as f64;
        terms[index] = -terms[index - 1] / (power * (power - 1.0));
        index += 1;
    }
    terms
}

/// A quaternion in each lane.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Rotations([f64x4; 4]);

/// A [`BoneTransform`] for each bone of a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transforms {
    translation: [f64x4; 3],
    rotation: Rotations,
    scale: f64x4,
}

/// The terms are paired up, so that few operations wait for one another.
#[inline]
fn series(terms: [f64; 8], square: f64x4) -> f64x4 {
    let pairs: [_; 4] = from_fn(|pair| square * terms[2 * pair + 1] + terms[2 * pair]);
    let fourth = square * square;
    (pairs[0] + pairs[1] * fourth) + (pairs[2] + pairs[3] * fourth) * (fourth * fourth)
}

impl Rotations {
    #[inline]
    fn then_locally(self, Self([x, y, z, w]): Self) -> Self {
        let [own_x, own_y, own_z, own_w] = self.0;
        Self([
            own_w * x + own_x * w + own_y * z - own_z * y,
            own_w * y - own_x * z + own_y * w + own_z * x,
            own_w * z + own_x * y - own_y * x + own_z * w,
            own_w * w - own_x * x - own_y * y - own_z * z,
        ])
    }

    /// A share of each turn, from -1 to 1, by the short way round. The turns need not be of unit length.
    #[inline]
    fn share(self, share: f64x4) -> Self {
        let [x, y, z, w] = self.0;
        let is_whole = share.simd_eq(f64x4::ONE);
        if (is_whole | share.simd_eq(f64x4::ZERO)).all() {
            return Self([x * share, y * share, z * share, is_whole.select(w, f64x4::ONE)]);
        }
        // Adding its length to a quaternion's w halves its angle. Twice brings that within the reach of the series.
        let sine_squared = x * x + y * y + z * z;
        let halve = |w: f64x4| w + (sine_squared + w * w).sqrt();
        let inverse = f64x4::ONE / halve(halve(w.abs()));
        let angle_by_sine = series(ATAN, sine_squared * inverse * inverse) * inverse.copysign(w) * share * 4.0;
        let angle_squared = angle_by_sine * angle_by_sine * sine_squared;
        let scale = series(SIN, angle_squared) * angle_by_sine;
        Self([x * scale, y * scale, z * scale, series(COS, angle_squared)])
    }
}

impl Transforms {
    pub fn new(bones: [BoneTransform; LANES]) -> Self {
        Self {
            translation: from_fn(|axis| bones.map(|bone| bone.translation[axis]).into()),
            rotation: Rotations(from_fn(|axis| bones.map(|bone| bone.rotation.to_array()[axis]).into())),
            scale: bones.map(|bone| bone.scale).into(),
        }
    }

    /// The groups of a whole skeleton. The last is filled up with bones that stay as they are.
    pub fn of_all(bones: &[BoneTransform]) -> Vec<Self> {
        bones
            .chunks(LANES)
            .map(|group| Self::new(from_fn(|lane| group.get(lane).copied().unwrap_or_default())))
            .collect()
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> BoneTransform {
        BoneTransform {
            translation: DVec3::from_array(from_fn(|axis| self.translation[axis].as_array()[lane])),
            rotation: DQuat::from_array(from_fn(|axis| self.rotation.0[axis].as_array()[lane])),
            scale: self.scale.as_array()[lane],
        }
    }

    pub fn with_rotation(&self, lane: usize, rotation: DQuat) -> Self {
        let mut bones: [_; LANES] = from_fn(|each| self.lane(each));
        bones[lane].rotation = rotation;
        Self::new(bones)
    }

    /// A share of the way to the next key. The rotations are not quite of unit length.
    #[inline]
    pub fn toward(&self, next: &Self, share: f64) -> Self {
        let mix = |before: f64x4, after: f64x4| before + (after - before) * share;
        Self {
            translation: from_fn(|axis| mix(self.translation[axis], next.translation[axis])),
            rotation: Rotations(from_fn(|axis| mix(self.rotation.0[axis], next.rotation.0[axis]))),
            scale: mix(self.scale, next.scale),
        }
    }

    /// Adds each bone's share of a difference.
    #[inline(always)]
    pub fn add_share(&mut self, change: &Self, shares: [f64; LANES]) {
        let shares = f64x4::from(shares);
        self.translation = from_fn(|axis| self.translation[axis] + change.translation[axis] * shares);
        self.rotation = self.rotation.then_locally(change.rotation.share(shares));
        self.scale += change.scale * shares;
    }

    /// With rotations of unit length, and no scale below zero.
    #[inline]
    pub fn normalised(self) -> Self {
        let [x, y, z, w] = self.rotation.0;
        let inverse = f64x4::ONE / (x * x + y * y + z * z + w * w).sqrt();
        let scale = f64x4::ZERO.simd_lt(self.scale).select(self.scale, f64x4::ZERO);
        Self { rotation: Rotations([x * inverse, y * inverse, z * inverse, w * inverse]), scale, ..self }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::transform::turn;

    fn shares_of(turns: [DQuat; LANES], shares: [f64; LANES]) -> [DQuat; LANES] {
        let mut sum = Transforms::new([BoneTransform::IDENTITY; LANES]);
        sum.add_share(&Transforms::new(turns.map(|rotation| BoneTransform { rotation, ..Default::default() })), shares);
        from_fn(|lane| sum.normalised().lane(lane).rotation)
    }

    #[test]
    fn a_blend_is_the_same_to_the_bit_on_every_processor() {
        let turns = [0.3, -1.7, 2.9, 5.0].map(|angle| turn(DVec3::new(0.6, 0.0, -0.8), angle));
        let bits = shares_of(turns, [0.37, -0.9, 1.0, 0.5]).map(|turn| turn.x.to_bits() ^ turn.w.to_bits());
        assert_eq!(bits, [22228929652496172, 17313434481778783, 26412636892212599, 9234183988150545221]);
    }

    proptest! {
        #[test]
        fn a_share_of_a_turn_goes_the_short_way(angle in -3.1..3.1, share in -1.0..1.0, length in 0.7..1.0) {
            let axis = DVec3::new(0.0, 0.6, 0.8);
            let (whole, part) = (turn(axis, angle) * length, turn(axis, angle * share));
            let found = shares_of([whole, -whole, whole, DQuat::IDENTITY], [share, share, 0.0, share]);
            for (found, wanted) in found.into_iter().zip([part, part, DQuat::IDENTITY, DQuat::IDENTITY]) {
                prop_assert!(found.abs_diff_eq(wanted, 1e-7), "{found} is not {wanted}");
            }
        }
    }
}
