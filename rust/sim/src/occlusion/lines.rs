//! The straight lines in a plane that have passed through every opening so far.

use arrayvec::ArrayVec;
use glam::Vec2;

const MAX_CORNERS: usize = 12;

/// A convex set of lines. Each is a point: its offset at depth 0, and its slope.
pub(super) struct Lines {
    corners: ArrayVec<Vec2, MAX_CORNERS>,
}

impl Lines {
    /// All lines from a range of offsets at depth 0 to another at `depth`.
    pub fn between([low, high]: [f32; 2], [far_low, far_high]: [f32; 2], depth: f32) -> Self {
        let ends = [(low, far_low), (low, far_high), (high, far_high), (high, far_low)];
        Self { corners: ends.into_iter().map(|(from, to)| Vec2::new(from, (to - from) / depth)).collect() }
    }

    /// The least and greatest offset at a depth. With no lines left, the least is the greater.
    #[inline]
    pub fn span(&self, depth: f32) -> [f32; 2] {
        let offsets = self.corners.iter().map(|line| line.x + line.y * depth);
        offsets
            .fold([1e6, -1e6], |[low, high], at| [if at < low { at } else { low }, if at > high { at } else { high }])
    }

    pub fn steepest(&self) -> f32 {
        self.corners.iter().fold(0.0, |steepest, line| line.y.abs().max(steepest))
    }

    /// Keeps the lines whose offset at a depth is beyond `limit`: above it if `side` is 1, and below if it is -1.
    pub fn keep(&mut self, depth: f32, limit: f32, side: f32) {
        let room = |line: Vec2| (line.x + line.y * depth - limit) * side;
        let Some(mut before) = self.corners.last().copied() else { return };
        let mut kept = ArrayVec::new();
        for &corner in &self.corners {
            let (from, to) = (room(before), room(corner));
            let crossing = ((from < 0.0) != (to < 0.0)).then(|| before + (corner - before) * (from / (from - to)));
            for corner in crossing.into_iter().chain((to >= 0.0).then_some(corner)) {
                // Keeping too many lines is safe.
                if kept.try_push(corner).is_err() {
                    return;
                }
            }
            before = corner;
        }
        self.corners = kept;
    }
}
