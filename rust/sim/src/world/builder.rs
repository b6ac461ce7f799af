//! Bakes shapes into a [`World`]: transforms, checks, snaps and hashes their triangles.

use glam::{Affine3A, DAffine3, DVec3, I64Vec3, Vec3};
use xxhash_rust::xxh3::Xxh3;

use super::bvh::Bvh;
use super::{WORLD_EXTENT, World, hull, shapes};

/// The most triangles that a world can hold.
pub const MAX_TRIANGLES: usize = 4_000_000;
/// Vertices snap to this many steps a metre. Every step within the world's extent is an exact `f32`.
const GRID: f64 = 1024.0;

/// Why a level could not be baked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum WorldError {
    /// A coordinate is NaN or infinite.
    #[error("a collision shape has a vertex that is not a finite number: check its size and its transform")]
    NotFinite,
    /// A vertex lies outside [`WORLD_EXTENT`].
    #[error("a collision shape reaches {0}, beyond the limit of {WORLD_EXTENT} m on each axis: move or shrink it")]
    OutOfRange(Vec3),
    /// The shapes make more than [`MAX_TRIANGLES`].
    #[error("the level has more than {MAX_TRIANGLES} collision triangles: use simpler collision shapes")]
    TooManyTriangles,
    /// A triangle list has vertices left over.
    #[error("a collision mesh has {0} vertices, which is not three for each triangle")]
    IncompleteTriangle(usize),
    /// A height map's data does not match its size.
    #[error("a height map of {width} by {depth} has {heights} heights: it needs one for each point")]
    HeightMapSize {
        /// Points along X.
        width: usize,
        /// Points along Z.
        depth: usize,
        /// Heights given.
        heights: usize,
    },
}

/// Collects shapes as two-sided triangles. Transforms may scale; the first fault is reported by [`Self::build`].
#[derive(Default)]
pub struct WorldBuilder {
    triangles: Vec<[[i32; 3]; 3]>,
    error: Option<WorldError>,
}

impl WorldBuilder {
    /// Adds a mesh with three vertices for each triangle.
    pub fn add_triangles(&mut self, transform: Affine3A, vertices: &[Vec3]) {
        let (triangles, left_over) = vertices.as_chunks::<3>();
        if !left_over.is_empty() {
            return self.fail(WorldError::IncompleteTriangle(vertices.len()));
        }
        self.add(transform, triangles.iter().map(|corners| corners.map(|corner| corner.as_dvec3())));
    }

    /// Adds a box centred on the transform's origin.
    pub fn add_box(&mut self, transform: Affine3A, size: Vec3) {
        self.add(transform, shapes::cuboid(size.as_dvec3()));
    }

    /// Adds a sphere.
    pub fn add_sphere(&mut self, transform: Affine3A, radius: f32) {
        self.add_capsule(transform, radius, 0.0);
    }

    /// Adds a capsule along Y. The height includes the caps.
    pub fn add_capsule(&mut self, transform: Affine3A, radius: f32, height: f32) {
        self.add(transform, shapes::capsule(radius.into(), height.into()));
    }

    /// Adds a cylinder along Y.
    pub fn add_cylinder(&mut self, transform: Affine3A, radius: f32, height: f32) {
        self.add(transform, shapes::cylinder(radius.into(), height.into()));
    }

    /// Adds the convex hull of some points. Points in one plane give a flat polygon.
    pub fn add_convex_hull(&mut self, transform: Affine3A, points: &[Vec3]) {
        let transform = widen(transform);
        let snapped: Result<Vec<_>, _> =
            points.iter().map(|point| snap(transform.transform_point3(point.as_dvec3()))).collect();
        match snapped {
            Ok(points) => hull::convex_hull(points).into_iter().for_each(|corners| self.push(corners)),
            Err(error) => self.fail(error),
        }
    }

    /// Adds a height map laid out as `HeightMapShape3D`'s: centred, with 1 m cells, and NaN for a hole.
    pub fn add_height_map(&mut self, transform: Affine3A, width: usize, depth: usize, heights: &[f32]) {
        if width.checked_mul(depth) != Some(heights.len()) {
            return self.fail(WorldError::HeightMapSize { width, depth, heights: heights.len() });
        }
        self.add(transform, shapes::height_map(width, depth, heights));
    }

    /// Adds the plane `normal · point = distance`, as far as [`WORLD_EXTENT`].
    pub fn add_plane(&mut self, transform: Affine3A, normal: Vec3, distance: f32) {
        let (transform, normal) = (widen(transform), normal.as_dvec3());
        let point = transform.transform_point3(normal * (f64::from(distance) / normal.length_squared()));
        let normal = (transform.matrix3.inverse().transpose() * normal).normalize();
        if !(point.is_finite() && normal.is_finite()) {
            return self.fail(WorldError::NotFinite);
        }
        self.add(Affine3A::IDENTITY, shapes::plane(normal, normal.dot(point), WORLD_EXTENT.into()));
    }

    /// The first fault so far. Checking it after each shape tells which shape is to blame.
    pub fn error(&self) -> Option<&WorldError> {
        self.error.as_ref()
    }

    /// Finishes the world.
    pub fn build(mut self) -> Result<World, WorldError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        if self.triangles.is_empty() {
            return Ok(World::default());
        }
        // One canonical order means that worlds with equal hashes also break ties in the same way.
        self.triangles.sort_unstable();
        self.triangles.dedup();
        let mut hasher = Xxh3::new();
        for steps in self.triangles.as_flattened().as_flattened() {
            hasher.update(&steps.to_le_bytes());
        }
        let to_metres = |corner: [i32; 3]| Vec3::from(corner.map(|steps| steps as f32 / GRID as f32));
        let triangles = self.triangles.into_iter().map(|corners| corners.map(to_metres)).collect();
        Ok(World { bvh: Bvh::new(triangles), hash: hasher.digest() })
    }

    fn add(&mut self, transform: Affine3A, triangles: impl IntoIterator<Item = [DVec3; 3]>) {
        let transform = widen(transform);
        for corners in triangles {
            match corners.map(|corner| snap(transform.transform_point3(corner))) {
                [Ok(a), Ok(b), Ok(c)] => self.push([a, b, c]),
                [Err(error), ..] | [_, Err(error), _] | [.., Err(error)] => return self.fail(error),
            }
        }
    }

    fn push(&mut self, [a, b, c]: [I64Vec3; 3]) {
        if (b - a).cross(c - a) == I64Vec3::ZERO {
            return;
        }
        if self.triangles.len() == MAX_TRIANGLES {
            return self.fail(WorldError::TooManyTriangles);
        }
        let mut corners = [a, b, c].map(|corner| corner.as_ivec3().to_array());
        corners.sort_unstable();
        self.triangles.push(corners);
    }

    fn fail(&mut self, error: WorldError) {
        self.error.get_or_insert(error);
    }
}

/// `Affine3A` multiplies with the platform's vector instructions; the `f64` type uses plain arithmetic.
fn widen(transform: Affine3A) -> DAffine3 {
    DAffine3::from_cols_array(&transform.to_cols_array().map(f64::from))
}

fn snap(point: DVec3) -> Result<I64Vec3, WorldError> {
    if !point.is_finite() {
        return Err(WorldError::NotFinite);
    }
    let steps = DVec3::from((point * GRID).to_array().map(libm::round));
    if steps.abs().max_element() > f64::from(WORLD_EXTENT) * GRID {
        return Err(WorldError::OutOfRange(point.as_vec3()));
    }
    Ok(steps.as_i64vec3())
}
