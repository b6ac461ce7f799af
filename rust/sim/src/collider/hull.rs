//! Convex hulls of grid points. The arithmetic is exact, so flat, repeated and collinear points need no tolerance.

use std::collections::BTreeSet;

use glam::I64Vec3;

type Face = [I64Vec3; 3];

/// Positive when `point` is on the outer side of `face`.
pub(super) fn side([a, b, c]: Face, point: I64Vec3) -> i128 {
    let (normal, offset) = ((b - a).cross(c - a), point - a);
    (0..3).map(|axis| i128::from(normal[axis]) * i128::from(offset[axis])).sum()
}

pub(super) fn convex_hull(mut points: Vec<I64Vec3>) -> Vec<Face> {
    points.sort_unstable_by_key(I64Vec3::to_array);
    let [a, .., b] = points[..] else { return Vec::new() };
    let Some(&c) = points.iter().find(|&&c| (b - a).cross(c - a) != I64Vec3::ZERO) else { return Vec::new() };
    let off_plane = |point: &I64Vec3| side([a, b, c], *point) != 0;
    if let Some(apex) = points.iter().copied().find(off_plane) {
        return grow([a, b, c], apex, &points);
    }
    // The hull of flat points is the base of a pyramid on them.
    let apex = a + I64Vec3::AXES[(b - a).cross(c - a).abs().max_position()];
    grow([a, b, c], apex, &points).into_iter().filter(|face| !face.contains(&apex)).collect()
}

/// Grows a tetrahedron until it holds every point.
fn grow([a, b, c]: Face, apex: I64Vec3, points: &[I64Vec3]) -> Vec<Face> {
    let (b, c) = if side([a, b, c], apex) > 0 { (c, b) } else { (b, c) };
    let mut faces = vec![[a, b, c], [b, a, apex], [c, b, apex], [a, c, apex]];
    for &point in points {
        let exposed: BTreeSet<_> = faces
            .extract_if(.., |face| side(*face, point) > 0)
            .flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)])
            .map(|(from, to)| (from.to_array(), to.to_array()))
            .collect();
        let horizon = exposed.iter().filter(|&&(from, to)| !exposed.contains(&(to, from)));
        faces.extend(horizon.map(|&(from, to)| [from.into(), to.into(), point]));
    }
    faces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn flat_points_give_their_polygon_and_a_line_gives_nothing() {
        let grid = (0..16).map(|index| I64Vec3::new(index % 4, 7, index / 4)).collect();
        let doubled_area: i64 = convex_hull(grid).iter().map(|&[a, b, c]| (b - a).cross(c - a).y.abs()).sum();
        assert_eq!(doubled_area, 18);
        assert!(convex_hull((0..5).map(I64Vec3::splat).collect()).is_empty());
    }

    proptest! {
        #[test]
        fn a_hull_is_closed_and_convex(extra in prop::collection::vec([-3i64..4, -3i64..4, -3i64..4], 0..60)) {
            let tetrahedron = I64Vec3::AXES.into_iter().chain([I64Vec3::ZERO]);
            let points: Vec<_> = extra.into_iter().map(I64Vec3::from).chain(tetrahedron).collect();
            let faces = convex_hull(points.clone());
            let edges: Vec<_> = faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
            prop_assert!(faces.len() >= 4);
            prop_assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
            prop_assert!(faces.iter().all(|&face| points.iter().all(|&point| side(face, point) <= 0)));
        }
    }
}
