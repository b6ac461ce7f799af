//! Floods the shaft between two ends, one slice at a time, to learn whether a straight way may lead through it.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::front::{Front, TooWide, Window};
use super::grid::Slices;
use super::lines::Lines;
use super::room::{End, NEAREST, Room};

/// A line that grazes a surface has a point of the lattice on its own side within this many cells.
const GRAZING: f32 = 1.0;
/// The least distance between the ends, in cells, that leaves a slice between them.
const LEAST_GAP: f32 = 2.0;

/// Every straight line from one end to another.
pub(super) struct Shaft {
    pub start: End,
    pub goal: End,
}

impl Shaft {
    /// Whether the flood from the start dies before it reaches the goal.
    pub fn is_blocked(&self, slices: &Slices) -> Result<bool, TooWide> {
        let Self { start, goal } = self;
        let (departure, arrival) = (start.slices(), goal.slices());
        let (first, exit, entry, last, step) = if start.max.z + LEAST_GAP < goal.min.z {
            (*departure.start(), start.max.z, goal.min.z, *arrival.end(), 1)
        } else if goal.max.z + LEAST_GAP < start.min.z {
            (*departure.end(), start.min.z, goal.max.z, *arrival.start(), -1)
        } else {
            return Ok(false);
        };
        let (near, far) = (self.section(exit), self.section(entry));
        let mut lines =
            [0, 1].map(|at| Lines::between([near.min[at], near.max[at]], [far.min[at], far.max[at]], entry - exit));
        // From one slice to the next a line drifts by its slope, and either slice can carry half of that.
        let drift = Vec2::from(lines.each_ref().map(Lines::steepest)) / 2.0;
        let padding = (NEAREST + drift).max(Vec2::splat(GRAZING));

        // Rooms are large, so each is made where it stays.
        let mut source = Room::new();
        let mut sink = Room::new();
        source.fill(slices, start)?;
        let (mut front, mut next) = (&mut Front::dark(first - step), &mut Front::dark(first));
        for slice in (0..=(last - first).abs()).map(|count| first + count * step) {
            let (depth, known, has_arrived) = (slice as f32 - exit, source.front(slice), arrival.contains(&slice));
            let [[left, right], [low, high]] = [lines[0].span(depth), lines[1].span(depth)];
            let mut window = Window { min: Vec2::new(left, low), max: Vec2::new(right, high) };
            if known.is_some() || has_arrived {
                let section = self.section(slice as f32);
                window = Window { min: window.min.max(section.min), max: window.max.min(section.max) };
            }
            next.flood(slices, slice, Window { min: window.min - padding, max: window.max + padding }, front, known)?;
            std::mem::swap(&mut front, &mut next);
            // Some lines begin further on, so an opening within the start says nothing about them.
            if known.is_some() {
                continue;
            }
            let Some(opening) = front.opening() else { return Ok(true) };
            if has_arrived {
                sink.fill(slices, goal)?;
                if sink.front(slice).is_some_and(|room| room.meets(front)) {
                    return Ok(false);
                }
            }
            // Only lines through the opening go on, which keeps the flood from bending round a corner.
            let (min, max) = (opening.min - GRAZING - drift, opening.max + GRAZING + drift);
            let halfway = depth - step as f32 / 2.0;
            for (axis, lines) in lines.iter_mut().enumerate() {
                if min[axis] > window.min[axis] {
                    lines.keep(halfway, min[axis], 1.0);
                }
                if max[axis] < window.max[axis] {
                    lines.keep(halfway, max[axis], -1.0);
                }
            }
        }
        Ok(true)
    }

    /// The rectangle in which the shaft crosses a plane.
    fn section(&self, depth: f32) -> Window {
        let (start, goal) = (self.start, self.goal);
        // A point at some share of a line's length lies in the same blend of the two boxes.
        let share = |from: f32, to: f32| ((depth - from) / (to - from)).clamp(0.0, 1.0);
        let (one, other) = (share(start.max.z, goal.max.z), share(start.min.z, goal.min.z));
        let blend = |from: Vec3, to: Vec3, share: f32| from.xy() + (to - from).xy() * share;
        Window {
            min: blend(start.min, goal.min, one).min(blend(start.min, goal.min, other)),
            max: blend(start.max, goal.max, one).max(blend(start.max, goal.max, other)),
        }
    }
}
