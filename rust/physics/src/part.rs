//! One convex shape of a body, and how it meets another.

use arrayvec::ArrayVec;
use glam::{Mat3, Quat, Vec2, Vec3};
use rapier3d::math::{Pose as Isometry, Rotation, Vector};
use rapier3d::parry::query::{
    ContactManifold, DefaultQueryDispatcher, PersistentQueryDispatcher, QueryDispatcher, ShapeCastOptions,
};
use rapier3d::parry::shape::{ConvexPolyhedron, Shape, SharedShape, TypedShape};
use tickwire_sim::Bounds;

use crate::description::{Geometry, PlacedShape};
use crate::state::Pose;

/// The least size of a shape.
const THINNEST: f32 = 0.001;
/// The most corners that are taken from one face.
const MAX_CORNERS: usize = 16;

/// A face is turned to another shape if it is within about 8 degrees of their normal.
const FACING: f32 = 0.99;

/// A face, an edge or a point, with room for the corners that clipping adds.
pub(crate) type Outline = ArrayVec<Vec3, { 2 * MAX_CORNERS }>;

/// Keeps what of an outline is on the side of a plane where `inside` is not negative.
pub(crate) fn cut(outline: &mut Outline, inside: impl Fn(Vec3) -> f32) {
    if outline.iter().all(|&point| inside(point) >= 0.0) {
        return;
    }
    let whole = outline.take();
    for (&from, &to) in whole.iter().zip(whole.iter().cycle().skip(1)) {
        let (here, there) = (inside(from), inside(to));
        if here >= 0.0 {
            _ = outline.try_push(from);
        }
        if (here >= 0.0) != (there >= 0.0) {
            _ = outline.try_push(from + (to - from) * (here / (here - there)));
        }
    }
}

/// `rapier` has a `glam` of its own.
pub(crate) fn theirs(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

pub(crate) fn ours(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub(crate) fn isometry(pose: Pose) -> Isometry {
    Isometry::from_parts(theirs(pose.position), Rotation::from_array(pose.rotation.to_array()))
}

pub(crate) fn pose_of(isometry: &Isometry) -> Pose {
    Pose { position: ours(isometry.translation), rotation: Quat::from_array(isometry.rotation.to_array()) }
}

/// A shape whose origin is its middle.
#[derive(Debug)]
pub(crate) struct Part {
    pub shape: SharedShape,
    /// Where it is on its body.
    pub pose: Pose,
    /// How far it reaches from its middle.
    pub reach: f32,
}

impl Part {
    /// None if it has no volume.
    pub fn new(PlacedShape { geometry, pose }: &PlacedShape) -> Option<Self> {
        let are_sizes = |sizes: &[f32]| sizes.iter().all(|size| (THINNEST..1e4).contains(size));
        let mut middle = Vec3::ZERO;
        let shape = match *geometry {
            _ if !pose.is_valid() => return None,
            Geometry::Box { size } if are_sizes(&size.to_array()) => {
                SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0)
            }
            Geometry::Capsule { radius, height } if are_sizes(&[radius, height - 2.0 * radius]) => {
                SharedShape::capsule_y(height / 2.0 - radius, radius)
            }
            Geometry::Capsule { radius, height } if are_sizes(&[radius, height]) => SharedShape::ball(radius),
            Geometry::Sphere { radius } if are_sizes(&[radius]) => SharedShape::ball(radius),
            Geometry::Cylinder { radius, height } if are_sizes(&[radius, height]) => {
                SharedShape::cylinder(height / 2.0, radius)
            }
            Geometry::Hull(ref points) if has_volume(points) => {
                let hull =
                    |middle| SharedShape::convex_hull(&Vec::from_iter(points.iter().map(|&at| theirs(at - middle))));
                middle = Some(ours(hull(Vec3::ZERO)?.mass_properties(1.0).local_com)).filter(|it| it.is_finite())?;
                hull(middle)?
            }
            _ => return None,
        };
        let sphere = shape.compute_local_bounding_sphere();
        Some(Self { pose: pose.then(Pose::at(middle)), reach: sphere.center.length() + sphere.radius, shape })
    }

    /// As it is when its body is at a pose.
    pub fn placed(&self, body: Pose) -> Placed<'_> {
        Placed::new(&*self.shape, body.then(self.pose), self.reach)
    }
}

/// Whether some points are finite, and hold a tetrahedron.
fn has_volume(points: &[Vec3]) -> bool {
    let Some(&first) = points.first().filter(|_| points.iter().all(|point| point.length() < 1e4)) else { return false };
    let mut axes = ArrayVec::<Vec3, 3>::new();
    while !axes.is_full() {
        let aside =
            |point: &Vec3| axes.iter().fold(*point - first, |offset, axis| offset.reject_from_normalized(*axis));
        let furthest = points.iter().map(aside).max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let Some(furthest) = furthest.filter(|offset| offset.length() >= THINNEST) else { return false };
        axes.push(furthest.normalize());
    }
    true
}

/// A shape at a pose.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    shape: &'a dyn Shape,
    pub pose: Pose,
    axes: Mat3,
    pub reach: f32,
}

/// Where two shapes are nearest, as they stand at the start of the tick.
#[derive(Clone, Copy)]
pub(crate) struct Witness {
    pub on_self: Vec3,
    pub on_other: Vec3,
    /// Along the normal. It is negative where they overlap.
    pub gap: f32,
}

/// How a shape moves past another in one tick.
#[derive(Clone, Copy)]
pub(crate) struct Approach {
    pub travel: Vec3,
    /// They may touch if they come this near.
    pub margin: f32,
}

impl Approach {
    /// The widest gap along a normal that may close.
    pub fn reach_along(self, normal: Vec3) -> f32 {
        self.margin + (-normal.dot(self.travel)).max(0.0)
    }
}

/// Asks `parry` how two convex shapes meet, and keeps its memory.
#[derive(Default)]
pub(crate) struct Meeting {
    manifold: ContactManifold<(), ()>,
    pub witnesses: Vec<Witness>,
}

impl Meeting {
    /// The direction in which `other` would push `own`, if they may touch in this tick. It sets the witnesses.
    ///
    /// Shapes that are still apart are compared as they will be when they meet, so that a near miss is a miss.
    pub fn find(&mut self, own: &Placed, other: &dyn Shape, at: Pose, approach: Approach) -> Option<Vec3> {
        let start = isometry(own.pose).inv_mul(&isometry(at));
        let travel = theirs(own.axes.transpose() * -approach.travel);
        if !self.compare(own.shape, other, &start, approach.margin) {
            if travel.length() < approach.margin / 4.0 {
                return None;
            }
            let options = ShapeCastOptions {
                max_time_of_impact: 1.0,
                target_distance: approach.margin / 4.0,
                stop_at_penetration: true,
                compute_impact_geometry_on_penetration: false,
            };
            let hit = DefaultQueryDispatcher.cast_shapes(&start, travel, own.shape, other, options).ok()??;
            let then = Isometry::from_parts(start.translation + travel * hit.time_of_impact, start.rotation);
            if !self.compare(own.shape, other, &then, approach.margin) {
                return None;
            }
        }
        let normal = (own.axes * -ours(self.manifold.local_n1)).try_normalize()?;
        self.witnesses.clear();
        for point in &self.manifold.points {
            let on_self = own.pose.position + own.axes * ours(point.local_p1);
            let on_other = at.point(ours(point.local_p2));
            let gap = (on_self - on_other).dot(normal);
            if gap <= approach.reach_along(normal) {
                self.witnesses.push(Witness { on_self, on_other, gap });
            }
        }
        (!self.witnesses.is_empty()).then_some(normal)
    }

    /// Adds the witnesses of the whole faces that two shapes turn to each other. `parry` takes only four corners of a
    /// face, on which a barrel would rock for ever.
    pub fn widen(&mut self, own: &Placed, other: &Placed, normal: Vec3, approach: Approach) {
        let has_many_corners =
            |it: &Placed| it.shape.as_convex_polyhedron().is_some() || it.shape.as_cylinder().is_some();
        if !has_many_corners(own) && !has_many_corners(other) {
            return;
        }
        let outlines = [own.outline(-normal), other.outline(normal)];
        let planes = outlines.each_ref().map(|outline| {
            let fan = outline.windows(2).map(|pair| (pair[0] - outline[0]).cross(pair[1] - outline[0]));
            fan.sum::<Vec3>().normalize_or_zero()
        });
        let side = usize::from(planes[1].dot(normal).abs() > planes[0].dot(normal).abs());
        let (face, plane, mut over) = (&outlines[side], planes[side], outlines[1 - side].clone());
        if plane.dot(normal).abs() < FACING {
            return;
        }
        for (&from, &to) in face.iter().zip(face.iter().cycle().skip(1)) {
            let inward = plane.cross(to - from);
            cut(&mut over, |point| inward.dot(point - from));
        }
        for point in over {
            let on_face = point + normal * (plane.dot(face[0] - point) / plane.dot(normal));
            let (on_self, on_other) = if side == 0 { (on_face, point) } else { (point, on_face) };
            let gap = (on_self - on_other).dot(normal);
            if gap <= approach.reach_along(normal) {
                self.witnesses.push(Witness { on_self, on_other, gap });
            }
        }
    }

    fn compare(&mut self, own: &dyn Shape, other: &dyn Shape, at: &Isometry, margin: f32) -> bool {
        // `parry` would take what is left from the last pair for a hint.
        self.manifold.points.clear();
        self.manifold.local_n1 = Vector::ZERO;
        self.manifold.local_n2 = Vector::ZERO;
        let manifold = &mut self.manifold;
        let found = DefaultQueryDispatcher.contact_manifold_convex_convex(at, own, other, None, None, margin, manifold);
        found.is_ok() && self.manifold.points.iter().any(|point| point.dist <= margin)
    }
}

impl<'a> Placed<'a> {
    pub fn new(shape: &'a dyn Shape, pose: Pose, reach: f32) -> Self {
        Self { shape, pose, axes: Mat3::from_quat(pose.rotation), reach }
    }

    pub fn shape(&self) -> &'a dyn Shape {
        self.shape
    }

    pub fn bounds(&self) -> Bounds {
        let aabb = self.shape.compute_aabb(&isometry(self.pose));
        Bounds { min: ours(aabb.mins), max: ours(aabb.maxs) }
    }

    /// Whether the spheres around two shapes come near enough to touch.
    pub fn may_meet(&self, other: &Placed, Approach { travel, margin }: Approach) -> bool {
        let apart = other.pose.position - self.pose.position;
        let share = (apart.dot(travel) / travel.length_squared().max(1e-12)).clamp(0.0, 1.0);
        (apart - travel * share).length() <= self.reach + other.reach + margin
    }

    /// The furthest that it reaches along a unit direction, from the origin of its frame.
    pub fn furthest(&self, direction: Vec3) -> f32 {
        let local = theirs(self.axes.transpose() * direction);
        let own =
            self.shape.as_support_map().map_or(self.reach, |map| map.local_support_point_toward(local).dot(local));
        self.pose.position.dot(direction) + own
    }

    /// The face, edge or point that it would rest on, if it fell along a unit direction. Its furthest point is a corner.
    pub fn outline(&self, direction: Vec3) -> Outline {
        let local = self.axes.transpose() * direction;
        let mut corners = match self.shape.as_typed_shape() {
            TypedShape::Cuboid(cuboid) => cuboid.support_face(theirs(local)).vertices.into_iter().map(ours).collect(),
            TypedShape::Capsule(capsule) => [capsule.segment.a, capsule.segment.b]
                .into_iter()
                .map(|end| ours(end) + local * capsule.radius)
                .collect(),
            TypedShape::Cylinder(cylinder) => cylinder_outline(cylinder.radius, cylinder.half_height, local),
            TypedShape::ConvexPolyhedron(hull) => hull_outline(hull, theirs(local)),
            _ => Outline::from_iter([local * self.reach]),
        };
        corners.iter_mut().for_each(|corner| *corner = self.pose.position + self.axes * *corner);
        corners
    }
}

fn cylinder_outline(radius: f32, half_height: f32, direction: Vec3) -> Outline {
    let mut spoke = Vec2::new(direction.x, direction.z).normalize_or(Vec2::X) * radius;
    if direction.y.abs() < std::f32::consts::FRAC_1_SQRT_2 {
        return [-half_height, half_height].into_iter().map(|y| Vec3::new(spoke.x, y, spoke.y)).collect();
    }
    let corner = |_| {
        let corner = Vec3::new(spoke.x, half_height.copysign(direction.y), spoke.y);
        spoke = (spoke + spoke.perp()) * std::f32::consts::FRAC_1_SQRT_2;
        corner
    };
    (0..8).map(corner).collect()
}

fn hull_outline(hull: &ConvexPolyhedron, direction: Vector) -> Outline {
    let points = hull.points();
    let along = |vector: Vector| vector.dot(direction);
    let tip = (0..points.len()).max_by(|&a, &b| along(points[a]).total_cmp(&along(points[b]))).unwrap_or(0);
    let vertex = &hull.vertices()[tip];
    let around = &hull.faces_adj_to_vertex()[vertex.first_adj_face_or_edge as usize..];
    let faces = around.iter().take(vertex.num_adj_faces_or_edge as usize).map(|&face| &hull.faces()[face as usize]);
    // A point in the middle of a flat face belongs to none.
    let any = hull.faces().iter().filter(|_| vertex.num_adj_faces_or_edge == 0);
    let Some(face) = faces.chain(any).max_by(|a, b| along(a.normal).total_cmp(&along(b.normal))) else {
        return Outline::from_iter([ours(points[tip])]);
    };
    let ring =
        &hull.vertices_adj_to_face()[face.first_vertex_or_edge as usize..][..face.num_vertices_or_edges as usize];
    let start = ring.iter().position(|&corner| corner as usize == tip).unwrap_or(0);
    let corners = ring.iter().cycle().skip(start).take(ring.len()).step_by(ring.len().div_ceil(MAX_CORNERS).max(1));
    corners.map(|&corner| ours(points[corner as usize])).collect()
}
