//! The whole orientation of an entity that rotates freely.

use glam::{DQuat, DVec4, Quat};
use tickwire_wire::{Audience, Coding};

use super::{Column, Part};

/// How many steps each number of a unit quaternion has on either side of zero.
const STEPS: f64 = i16::MAX as f64;

/// A quaternion in steps. With all at zero it turns nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Orientation([i16; 4]);

fn steps(number: f64) -> i16 {
    (number * STEPS).round() as i16
}

impl Orientation {
    pub fn nearest(rotation: Quat) -> Self {
        Self(rotation.to_array().map(|number| steps(number.into())))
    }

    fn number(self, index: usize) -> f64 {
        f64::from(self.0[index]) / STEPS
    }

    /// A share of the way to another, by the short way round.
    pub fn blend(self, other: Self, share: f32) -> Quat {
        let [from, to] = [self, other].map(|it| DVec4::from_array(it.0.map(f64::from)).normalize_or(DVec4::W));
        let to = if from.dot(to) < 0.0 { -to } else { to };
        DQuat::from_vec4((from + (to - from) * f64::from(share)).normalize()).as_quat()
    }
}

impl Part for Orientation {
    const NAME: &str = "rotation";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::changes(4, 16, 7)];
    const COLUMNS: &[Column<Self>] = &[
        Column { name: "rotation.x", step: 1.0 / STEPS, get: |it| it.number(0), set: |it, to| it.0[0] = steps(to) },
        Column { name: "rotation.y", step: 1.0 / STEPS, get: |it| it.number(1), set: |it, to| it.0[1] = steps(to) },
        Column { name: "rotation.z", step: 1.0 / STEPS, get: |it| it.number(2), set: |it, to| it.0[2] = steps(to) },
        Column { name: "rotation.w", step: 1.0 / STEPS, get: |it| it.number(3), set: |it, to| it.0[3] = steps(to) },
    ];

    fn load(words: &[u32]) -> Self {
        Self(std::array::from_fn(|index| words[index] as i16))
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&self.0.map(|steps| (steps as u16).into()));
    }
}
