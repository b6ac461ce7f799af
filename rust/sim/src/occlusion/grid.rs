//! Slices a level into boxes, along its largest walls and floors where it can.

use std::collections::BTreeMap;

use glam::{UVec3, Vec3};

use super::Occluders;
use crate::Bounds;

/// The usual side of a box, in metres.
const SPACING: f32 = 1.0;
/// A level that would have more boxes than this gets larger ones.
const MAX_BOXES: f32 = 2_000_000.0;
/// Surfaces further than this from the focus, along any axis, hide nothing.
const MAX_RADIUS: f32 = 400.0;
/// How far beyond the surfaces the further slices lie. Characters stand on the highest surface, and jump from it.
const SURROUNDINGS: [f32; 5] = [1.0, 2.0, 4.0, 12.0, 64.0];
/// No two slices are nearer than this share of the spacing.
const CLOSEST: f32 = 0.7;
/// Walls are told apart to so many steps a metre, as vertices are.
const STEPS: f32 = 1024.0;

/// For each axis, where it is sliced, in order.
pub(super) struct Grid(pub [Vec<f32>; 3]);

impl Grid {
    pub fn new(occluders: Occluders, focus: Vec3) -> Self {
        let (whole, limit) = (occluders.world.bounds(), Bounds::around(focus, MAX_RADIUS));
        let inside = |point: Vec3| point.clamp(limit.min, limit.max);
        let (mut walls, mut upright) = ([const { BTreeMap::<i32, f32>::new() }; 3], Bounds::around(focus, 0.0));
        occluders.near(limit, |&[a, b, c]| {
            let bounds = Bounds::of([a, b, c].map(inside));
            // Level ground may go on for ever, and needs no fine slices beyond the last thing that stands on it.
            if bounds.min.y < bounds.max.y {
                upright = upright.union(bounds);
            }
            for axis in (0..3).filter(|&axis| a[axis] == b[axis] && a[axis] == c[axis]) {
                *walls[axis].entry((a[axis] * STEPS) as i32).or_default() += (b - a).cross(c - a).length() / 2.0;
            }
        });
        let min = inside(whole.min).max(upright.min - 32.0).with_y(inside(whole.min).y);
        let max = inside(whole.max).min(upright.max + 32.0).with_y(inside(whole.max).y).max(min);
        let mut spacing = SPACING;
        while ((max - min) / spacing + 2.0 * SURROUNDINGS.len() as f32).element_product() > MAX_BOXES {
            spacing *= 1.05;
        }
        Self(std::array::from_fn(|axis| slices(min[axis], max[axis], spacing, &walls[axis])))
    }

    /// How many boxes it has along each axis.
    pub fn size(&self) -> UVec3 {
        UVec3::from_array(self.0.each_ref().map(|slices| slices.len() as u32 - 1))
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.corner(UVec3::ZERO), max: self.corner(self.size()) }
    }

    pub fn corner(&self, place: UVec3) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|axis| self.0[axis][place[axis] as usize]))
    }

    pub fn box_at(&self, place: UVec3) -> Bounds {
        Bounds { min: self.corner(place), max: self.corner(place + 1) }
    }

    /// The place of the box that holds a point, or else is nearest to it.
    pub fn place_of(&self, point: Vec3) -> UVec3 {
        UVec3::from_array(std::array::from_fn(|axis| {
            let inner = &self.0[axis][1..self.0[axis].len() - 1];
            inner.partition_point(|&slice| slice <= point[axis]) as u32
        }))
    }

    /// A number for each place, from 0.
    pub fn index(&self, place: UVec3) -> usize {
        let size = self.size();
        ((place.y * size.z + place.z) * size.x + place.x) as usize
    }
}

/// Every place from one to another, with both.
pub(super) fn places(first: UVec3, last: UVec3) -> impl Iterator<Item = UVec3> {
    let row = move |y, z| (first.x..=last.x).map(move |x| UVec3::new(x, y, z));
    (first.y..=last.y).flat_map(move |y| (first.z..=last.z).flat_map(move |z| row(y, z)))
}

/// A corner that lies on two slices casts an exact shadow, so the walls with the most area get theirs first.
fn slices(min: f32, max: f32, spacing: f32, walls: &BTreeMap<i32, f32>) -> Vec<f32> {
    let mut walls: Vec<_> = walls.iter().map(|(&steps, &area)| (steps as f32 / STEPS, area)).collect();
    walls.retain(|&(at, area)| (min..=max).contains(&at) && area >= 4.0 * spacing * spacing);
    walls.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut fixed: Vec<f32> = Vec::new();
    for at in walls.into_iter().map(|(at, _)| at).chain([min, max]) {
        if fixed.iter().all(|other| (other - at).abs() >= CLOSEST * spacing) {
            fixed.push(at);
        }
    }
    fixed.sort_by(f32::total_cmp);
    let (first, last) = (fixed[0], fixed[fixed.len() - 1]);
    let mut slices: Vec<_> = SURROUNDINGS.iter().rev().map(|beyond| first - beyond).collect();
    for pair in fixed.windows(2) {
        let count = ((pair[1] - pair[0]) / spacing).round().max(1.0);
        slices.extend((0..count as u32).map(|step| pair[0] + (pair[1] - pair[0]) * step as f32 / count));
    }
    slices.push(last);
    slices.extend(SURROUNDINGS.map(|beyond| last + beyond));
    slices
}
