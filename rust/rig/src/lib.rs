//! Poses a baked skeleton from a few numbers, and tests its hitboxes.
//!
//! Axes are Godot's (Y up, -Z forward) and lengths are metres. Results are the same to the bit on every platform,
//! because the crate uses only IEEE arithmetic, square roots and `libm`. Rotations are worked in `f64`: glam's `f32`
//! quaternions use SIMD, and add in an order that differs between processors.

mod bounds;
mod clip;
mod description;
mod error;
mod fingerprint;
mod gesture;
mod locomotion;
mod pose;
mod rig;
#[cfg(any(test, feature = "sample"))]
mod sample;
mod skeleton;
#[cfg(test)]
mod tests;
mod transform;

pub use description::{BoneDescription, ClipDescription, HitboxDescription, RigDescription, StanceDescription};
pub use error::RigError;
pub use pose::{Pose, RigInput};
pub use rig::Rig;
#[cfg(any(test, feature = "sample"))]
pub use sample::{sample_description, sample_rig};
pub use tickwire_sim::Shape;
pub use transform::BoneTransform;

/// The most bones in a rig.
pub const MAX_BONES: usize = 1024;
/// The most hitboxes in a rig.
pub const MAX_HITBOXES: usize = 64;
/// The most gestures in a rig.
pub const MAX_GESTURES: usize = 15;
/// The longest gesture, in seconds.
pub const MAX_GESTURE_SECONDS: f32 = 8.0;
/// The longest looping animation, in seconds.
pub const MAX_LOOP_SECONDS: f32 = 60.0;
