//! Tells a mesh that bounds a solid from one that is only a surface.

use glam::{DVec2, Vec3, Vec3Swizzles};
use xxhash_rust::xxh3::xxh3_64;

use crate::bounds::Bounds;

/// Each costs a pass over the mesh, so no more of the open places within its box are tried.
const MAX_TRIED: usize = 16;

/// Whether a mesh has no gap and faces outward, with Godot's clockwise triangles, and none of the `open_places` is
/// inside it. A room with flipped faces fails the second test, and a sky dome the third.
pub fn bounds_a_solid(vertices: &[Vec3], open_places: impl IntoIterator<Item = Vec3>) -> bool {
    let triangles = vertices.as_chunks::<3>().0;
    if !(is_closed(triangles) && volume(triangles) > 0.0) {
        return false;
    }
    let around = |point: Vec3| Bounds::around(point, 0.0);
    let bounds = vertices.iter().copied().map(around).fold(Bounds::EMPTY, Bounds::union);
    let near = open_places.into_iter().filter(|&place| bounds.touches(around(place)));
    !near.take(MAX_TRIED).any(|place| is_inside(triangles, place))
}

/// Whether each edge is run as often one way as the other. Their hashes then cancel, which needs no table of edges.
fn is_closed(triangles: &[[Vec3; 3]]) -> bool {
    let hash = |corner: Vec3| xxh3_64((corner + 0.0).to_array().map(f32::to_le_bytes).as_flattened());
    let one_way = |from: u64, to: u64| from.wrapping_mul(to.rotate_left(32));
    let edge = |from, to| one_way(from, to).wrapping_sub(one_way(to, from));
    let edges =
        triangles.iter().map(|corners| corners.map(hash)).flat_map(|[a, b, c]| [edge(a, b), edge(b, c), edge(c, a)]);
    edges.fold(0, u64::wrapping_add) == 0
}

fn volume(triangles: &[[Vec3; 3]]) -> f64 {
    let corners = triangles.iter().map(|corners| corners.map(|corner| (corner - triangles[0][0]).as_dvec3()));
    corners.map(|[a, b, c]| a.dot(c.cross(b)) / 6.0).sum()
}

/// Whether a ray that rises from a point leaves the mesh more often than it enters.
fn is_inside(triangles: &[[Vec3; 3]], point: Vec3) -> bool {
    // People put points and edges at round numbers, and the ray must meet no edge.
    let spot = point.xz().as_dvec2() + DVec2::new(0.000_371_093, 0.000_618_034);
    let above = triangles.iter().filter_map(|corners| crossing(corners, spot)).filter(|at| at.height > point.y.into());
    above.map(|at| if at.is_clockwise { 1 } else { -1 }).sum::<i32>() > 0
}

/// Where a vertical line passes through a triangle.
pub(super) struct Crossing {
    pub height: f64,
    /// As seen from above.
    is_clockwise: bool,
}

#[inline]
pub(super) fn crossing(corners: &[Vec3; 3], spot: DVec2) -> Option<Crossing> {
    let [a, b, c] = corners.map(|corner| corner.xz().as_dvec2() - spot);
    let shares = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
    let is_clockwise = shares.iter().all(|&share| share > 0.0);
    (is_clockwise || shares.iter().all(|&share| share < 0.0)).then(|| {
        let weighted = shares.iter().zip(corners).map(|(share, corner)| share * f64::from(corner.y));
        Crossing { height: weighted.sum::<f64>() / shares.iter().sum::<f64>(), is_clockwise }
    })
}
