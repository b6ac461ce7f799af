//! Turns Godot's primitive collision shapes into triangles.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::DVec3;

/// Sides of a round shape, which leaves its surface within 1% of the radius of the true one.
const SIDES: u32 = 32;
const RINGS_PER_CAP: u32 = SIDES / 4;

fn quad([a, b, c, d]: [DVec3; 4]) -> [[DVec3; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

pub(super) fn cuboid(size: DVec3) -> impl Iterator<Item = [DVec3; 3]> {
    (0..3).flat_map(|axis| [(axis, -0.5), (axis, 0.5)]).flat_map(move |(axis, side)| {
        let [out, u, v] = [0, 1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3] * size);
        quad([-u - v, u - v, u + v, v - u].map(|corner| out * side + corner * 0.5))
    })
}

pub(super) fn cylinder(radius: f64, height: f64) -> Vec<[DVec3; 3]> {
    let half = height / 2.0;
    revolve(&[(0.0, -half), (radius, -half), (radius, half), (0.0, half)])
}

pub(super) fn capsule(radius: f64, height: f64) -> Vec<[DVec3; 3]> {
    let half_shaft = (height / 2.0 - radius).clamp(0.0, f64::INFINITY);
    let top = (0..=RINGS_PER_CAP).map(|ring| {
        let (sin, cos) = libm::sincos(FRAC_PI_2 * f64::from(ring) / f64::from(RINGS_PER_CAP));
        (radius * cos, half_shaft + radius * sin)
    });
    let bottom = top.clone().rev().map(|(out, up)| (out, -up));
    revolve(&bottom.chain(top).collect::<Vec<_>>())
}

/// Spins a profile of (radius, height) pairs about Y.
fn revolve(profile: &[(f64, f64)]) -> Vec<[DVec3; 3]> {
    let at = |(out, up): (f64, f64), side: u32| {
        let (sin, cos) = libm::sincos(TAU * f64::from(side % SIDES) / f64::from(SIDES));
        DVec3::new(out * cos, up, out * sin)
    };
    let band = |low, high| {
        (0..SIDES).flat_map(move |side| quad([at(low, side), at(low, side + 1), at(high, side + 1), at(high, side)]))
    };
    profile.windows(2).flat_map(|pair| band(pair[0], pair[1])).collect()
}

/// The part of the plane `normal · point = distance` inside the cube of half-size `extent`.
pub(super) fn plane(normal: DVec3, distance: f64, extent: f64) -> Vec<[DVec3; 3]> {
    let axis = normal.abs().max_position();
    let (out, u, v) = (DVec3::AXES[axis], DVec3::AXES[(axis + 1) % 3] * extent, DVec3::AXES[(axis + 2) % 3] * extent);
    let square = [-u - v, u - v, u + v, v - u].map(|at| at + out * ((distance - normal.dot(at)) / normal[axis]));
    let polygon = clip(&clip(&square, out, extent), -out, extent);
    (2..polygon.len()).map(|corner| [polygon[0], polygon[corner - 1], polygon[corner]]).collect()
}

/// The part of a convex polygon that reaches no further than `limit` along `out`.
fn clip(polygon: &[DVec3], out: DVec3, limit: f64) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (from_excess, to_excess) = (from.dot(out) - limit, to.dot(out) - limit);
        if from_excess <= 0.0 {
            kept.push(from);
        }
        if from_excess * to_excess < 0.0 {
            kept.push(from + (to - from) * (from_excess / (from_excess - to_excess)));
        }
    }
    kept
}
