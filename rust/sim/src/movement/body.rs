//! All the state that one move hands to the next, and its exact encoding.

use glam::Vec3;

use crate::collider::WORLD_EXTENT;

/// The highest speed along each axis, in m/s.
pub const MAX_SPEED: f32 = 120.0;

const GROUNDED: u32 = 1;
const CROUCHED: u32 = 2;
const FOOTING_SHIFT: u32 = 2;

/// A character's physical state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// The lowest point of the capsule.
    pub position: Vec3,
    /// In m/s. It is level while grounded, on slopes and stairs too.
    pub velocity: Vec3,
    /// Whether the character stands on something.
    pub grounded: bool,
    /// Whether the capsule has its crouched height.
    pub crouched: bool,
    /// How far above the feet the capsule's round base touches the ground, in 255ths of the radius. Steps are
    /// measured from there. It is 0 on a level floor and in the air.
    pub footing: u8,
}

impl Body {
    /// The length of [`Self::to_words`].
    pub const WORDS: usize = 7;

    /// A body at rest, which finds the ground on its first move.
    pub fn at(feet: Vec3) -> Self {
        Self { position: limit(feet, WORLD_EXTENT), ..Self::default() }
    }

    /// Adds velocity, and leaves the ground if the impulse points upward. A non-finite impulse is ignored.
    pub fn push(&mut self, impulse: Vec3) {
        if impulse.is_finite() {
            self.velocity = limit(self.velocity + impulse, MAX_SPEED);
            self.grounded &= impulse.y <= 0.0;
        }
    }

    /// The exact state: the bits of the position, the bits of the velocity, then 10 bits of flags.
    pub fn to_words(&self) -> [u32; Self::WORDS] {
        let [x, y, z] = self.position.to_array().map(f32::to_bits);
        let [speed_x, speed_y, speed_z] = self.velocity.to_array().map(f32::to_bits);
        let flags = (u32::from(self.grounded) * GROUNDED) | (u32::from(self.crouched) * CROUCHED);
        [x, y, z, speed_x, speed_y, speed_z, flags | u32::from(self.footing) << FOOTING_SHIFT]
    }

    /// The inverse of [`Self::to_words`]. Refuses non-finite or out-of-range values and unknown flags.
    pub fn from_words(words: &[u32; Self::WORDS]) -> Option<Self> {
        let vector = |first: usize, max: f32| {
            let vector = Vec3::from([0, 1, 2].map(|axis| f32::from_bits(words[first + axis])));
            vector.abs().cmple(Vec3::splat(max)).all().then_some(vector)
        };
        Some(Self {
            position: vector(0, WORLD_EXTENT)?,
            velocity: vector(3, MAX_SPEED)?,
            grounded: words[6] & GROUNDED != 0,
            crouched: words[6] & CROUCHED != 0,
            footing: u8::try_from(words[6] >> FOOTING_SHIFT).ok()?,
        })
    }

    /// Brings position and velocity into the ranges that [`Self::from_words`] accepts.
    pub(super) fn enforce_limits(&mut self) {
        self.position = limit(self.position, WORLD_EXTENT);
        self.velocity = limit(self.velocity, MAX_SPEED);
    }
}

/// Clamps each axis. NaN becomes 0, and so does -0, whose sign `min` and `max` leave to the platform.
fn limit(vector: Vec3, max: f32) -> Vec3 {
    vector.map(|part| if part.is_nan() { 0.0 } else { part.clamp(-max, max) + 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_carry_the_whole_state_and_refuse_nonsense() {
        let position = Vec3::new(0.1, -WORLD_EXTENT, 7.0);
        let body = Body { position, velocity: Vec3::X * MAX_SPEED, grounded: true, crouched: true, footing: 255 };
        assert_eq!(Body::from_words(&body.to_words()), Some(body));
        for (word, bad) in [(1, f32::NAN.to_bits()), (2, 4097f32.to_bits()), (5, (-121f32).to_bits()), (6, 1 << 10)] {
            let mut words = body.to_words();
            words[word] = bad;
            assert_eq!(Body::from_words(&words), None);
        }
    }

    #[test]
    fn only_an_upward_push_leaves_the_ground() {
        let mut body = Body { grounded: true, ..Body::default() };
        body.push(Vec3::X * 500.0);
        body.push(Vec3::NAN);
        assert!(body.grounded && body.velocity == Vec3::X * MAX_SPEED);
        body.push(Vec3::Y);
        assert!(!body.grounded);
    }
}
