//! Hashes a rig so that an edit shows, and the rounding of another platform's bake does not.
//!
//! Rounding each number would not do: among a hundred thousand, one is sure to sit on an edge between two steps. So
//! names and structure are hashed exactly, and the numbers go into a few weighted sums, and only those are rounded.

use glam::DVec3;
use xxhash_rust::xxh3::Xxh3;

use crate::rig::Parts;
use crate::{BoneTransform, NodeDescription, RigDescription, Shape};

/// The step for sizes and settings: moving one hitbox by a few millimetres crosses it.
const SHAPE_STEP: f64 = 0.002;
/// The step for a clip: turning one bone by a degree throughout a second of it crosses the step.
const CLIP_STEP: f64 = 0.1;

/// A sum whose weights all differ, so that swapped or opposite edits do not cancel.
#[derive(Default)]
struct Sum {
    total: f64,
    weight: f64,
}

impl Sum {
    fn add(&mut self, numbers: impl IntoIterator<Item = f64>) {
        for number in numbers {
            self.weight = (self.weight + 0.618_033_988_749_895) % 1.0;
            self.total += number * (1.0 + self.weight);
        }
    }

    /// Takes two turned axes for the rotation, because they are the same for both signs of a quaternion.
    fn add_transform(&mut self, transform: &BoneTransform, metres_per_unit: f64) {
        let BoneTransform { translation, rotation, scale } = *transform;
        let vectors = [translation * metres_per_unit, rotation * DVec3::X, rotation * DVec3::Y];
        self.add(vectors.into_iter().flat_map(|vector| vector.to_array()).chain([scale]));
    }

    fn rounded(&self, step: f64) -> usize {
        libm::round(self.total / step) as i32 as u32 as usize
    }
}

pub(crate) fn hash(parts: &Parts, description: &RigDescription, tree: &NodeDescription) -> u64 {
    let Parts { skeleton, graph, hitboxes, hitbox_names } = parts;
    let metres_per_unit = skeleton.origin.scale;
    let mut words = vec![skeleton.len(), hitboxes.len(), usize::from(description.staggers)];
    words.extend(skeleton.parents.iter().map(|parent| parent.map_or(0, |parent| parent + 1)));

    let mut sizes = Sum::default();
    sizes.add_transform(&skeleton.origin, 1.0);
    sizes.add(skeleton.aim_shares.iter().copied());
    skeleton.rests.iter().for_each(|rest| sizes.add_transform(rest, metres_per_unit));
    for (bone, shape) in hitboxes {
        let (points, radius) = shape.hull();
        words.extend([*bone, points.len()]);
        // A box's opposite corners would all but cancel a change of its size, so that goes in by itself too.
        let size = if let Shape::Box { half_size, .. } = shape { half_size.as_dvec3() } else { DVec3::X * radius };
        sizes.add(points.into_iter().chain([size]).flat_map(|point| (point * metres_per_unit).to_array()));
    }
    for clip in &description.clips {
        let mut motion = Sum::default();
        clip.tracks.iter().flat_map(|(_, keys)| keys).for_each(|key| motion.add_transform(key, metres_per_unit));
        words.push(clip.looping as usize);
        words.push(motion.rounded(CLIP_STEP));
        sizes.add([clip.seconds]);
    }
    words.push(sizes.rounded(SHAPE_STEP));

    let mut hasher = Xxh3::new();
    words.into_iter().for_each(|word| hasher.update(&(word as u64).to_le_bytes()));
    // A graph's numbers were typed in, and so are the same on every platform.
    hasher.update(format!("{tree:?} {:?}", description.upper_body).as_bytes());
    for name in skeleton.names.iter().chain(hitbox_names).chain(&graph.gesture_names) {
        hasher.update(name.as_bytes());
        hasher.update(&[0xff]);
    }
    hasher.digest()
}
