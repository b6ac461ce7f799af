//! Poses a baked skeleton from a few numbers, and tests its hitboxes.
