//! Hands patches to `rapier`, which has no way to take contacts but to ask for them.
//!
//! Each of its bodies has one [`StandIn`] for a shape, which lists that body's patches. [`Dispatcher`] gives a pair of
//! them a blank manifold for each patch between the two, and [`Filler`] fills those in.

use arrayvec::ArrayVec;
use glam::Vec3;
use rapier3d::geometry::{ContactData, ContactManifoldData};
use rapier3d::math::{Pose, Vector};
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifold, ContactManifoldsWorkspace, NonlinearRigidMotion,
    PersistentQueryDispatcher, PointProjection, PointQuery, QueryDispatcher, Ray, RayCast, RayIntersection,
    ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection, TrackedContact, Unsupported,
};
use rapier3d::parry::shape::{FeatureId, PackedFeatureId, Shape, ShapeType, TypedShape};
use rapier3d::pipeline::{ContactModificationContext, PhysicsHooks};

use crate::part::{ours, theirs};
use crate::patch::Patch;

/// One of a body's patches.
#[derive(Clone)]
pub(crate) struct Entry {
    /// The stand-in that it is against.
    pub other: usize,
    pub patch: usize,
    /// For each of its points, the impulse that the first substep starts from.
    pub impulses: ArrayVec<f32, 4>,
}

#[derive(Clone)]
pub(crate) struct StandIn {
    pub number: usize,
    /// It must touch those of all that it has patches with. It need not be where the body is.
    pub bounds: Aabb,
    pub entries: Vec<Entry>,
}

/// The patch that a manifold stands for.
pub(crate) fn patch_of(manifold: &ContactManifoldData) -> usize {
    manifold.user_data as usize / 2
}

pub(crate) struct Dispatcher;

type Manifold = ContactManifold<ContactManifoldData, ContactData>;

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        _: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        _: f32,
        manifolds: &mut Vec<Manifold>,
        _: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let (first, second) = first.as_shape::<StandIn>().zip(second.as_shape::<StandIn>()).ok_or(Unsupported)?;
        let blank = |&warmstart_impulse: &f32| TrackedContact {
            data: ContactData { warmstart_impulse, ..ContactData::default() },
            ..TrackedContact::new(Vector::ZERO, Vector::ZERO, PackedFeatureId::UNKNOWN, PackedFeatureId::UNKNOWN, 0.0)
        };
        for (side, own, other) in [(0, first, second), (1, second, first)] {
            for entry in own.entries.iter().filter(|entry| entry.other == other.number) {
                let points = entry.impulses.iter().map(blank).collect();
                let mut manifold = Manifold { local_n1: Vector::Y, points, ..Manifold::new() };
                manifold.data.user_data = entry.patch as u32 * 2 + side;
                manifolds.reserve_exact(1);
                manifolds.push(manifold);
            }
        }
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        _: &Pose,
        _: &dyn Shape,
        _: &dyn Shape,
        _: Option<&dyn NormalConstraints>,
        _: Option<&dyn NormalConstraints>,
        _: f32,
        _: &mut Manifold,
    ) -> Result<(), Unsupported> {
        Err(Unsupported)
    }
}

pub(crate) struct Filler<'a>(pub &'a [Patch]);

impl PhysicsHooks for Filler<'_> {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let origins: [Vec3; 2] =
            [context.collider1, context.collider2].map(|it| ours(context.colliders[it].translation()));
        let Some(manifold) = context.rigid_mut() else { return };
        let (patch, side) = (&self.0[*manifold.user_data as usize / 2], *manifold.user_data as usize % 2);
        // `rapier`'s normal points from the first shape to the second.
        let normal = if side == 0 { -patch.footprint.normal } else { patch.footprint.normal };
        *manifold.normal = theirs(normal);
        *manifold.friction = patch.friction;
        *manifold.restitution = patch.bounce;
        for (contact, point) in manifold.solver_contacts.iter_mut().zip(&patch.footprint.points) {
            // It pushes half way between its anchors.
            let (middle, half) = (origins[side] + point.at, normal * (point.gap / 2.0));
            contact.anchor1 = theirs(middle - half);
            contact.anchor2 = theirs(middle + half);
            contact.dist = point.gap;
        }
    }
}

// The rest is what the traits require. A step asks for none of it but the box.

impl Shape for StandIn {
    fn compute_local_aabb(&self) -> Aabb {
        self.bounds
    }

    fn compute_aabb(&self, _: &Pose) -> Aabb {
        self.bounds
    }

    fn compute_local_bounding_sphere(&self) -> BoundingSphere {
        self.bounds.bounding_sphere()
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn scale_dyn(&self, _: Vector, _: u32) -> Option<Box<dyn Shape>> {
        None
    }

    fn mass_properties(&self, _: f32) -> MassProperties {
        MassProperties::default()
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }

    fn ccd_thickness(&self) -> f32 {
        f32::MAX
    }

    fn ccd_angular_thickness(&self) -> f32 {
        f32::MAX
    }
}

impl RayCast for StandIn {
    fn cast_local_ray_and_get_normal(&self, _: &Ray, _: f32, _: bool) -> Option<RayIntersection> {
        None
    }
}

impl PointQuery for StandIn {
    fn project_local_point(&self, point: Vector, solid: bool) -> PointProjection {
        self.bounds.project_local_point(point, solid)
    }

    fn project_local_point_and_get_feature(&self, point: Vector) -> (PointProjection, FeatureId) {
        self.bounds.project_local_point_and_get_feature(point)
    }
}

impl QueryDispatcher for Dispatcher {
    fn intersection_test(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeIntersection, Unsupported> {
        Err(Unsupported)
    }

    fn distance(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape) -> Result<ShapeDistance, Unsupported> {
        Err(Unsupported)
    }

    fn contact(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<Option<Contact>, Unsupported> {
        Err(Unsupported)
    }

    fn closest_points(&self, _: &Pose, _: &dyn Shape, _: &dyn Shape, _: f32) -> Result<ClosestPoints, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes(
        &self,
        _: &Pose,
        _: Vector,
        _: &dyn Shape,
        _: &dyn Shape,
        _: ShapeCastOptions,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }

    fn cast_shapes_nonlinear(
        &self,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: &NonlinearRigidMotion,
        _: &dyn Shape,
        _: f32,
        _: f32,
        _: bool,
    ) -> Result<Option<ShapeCastHit>, Unsupported> {
        Err(Unsupported)
    }
}
