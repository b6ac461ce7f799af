//! Turns Godot's shapes, polygons and meshes into the core's triangles.

use glam::{Affine3A, Vec3};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{
    ArrayMesh, BoxShape3D, CapsuleShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D, CylinderShape3D, Geometry2D,
    HeightMapShape3D, Mesh, PlaceholderMesh, Shape3D, SphereShape3D, WorldBoundaryShape3D,
};
use godot::obj::IndexEnum;
use godot::prelude::*;
use tickwire_sim::{Collider, ColliderBuilder};

use super::colliders::Added;
use crate::convert::vec3;

/// The collision of one shape, whose centre is at `offset`.
pub fn shape_world(shape: &Gd<Shape3D>, offset: Vector3) -> Result<Collider, String> {
    let mut builder = ColliderBuilder::default();
    add_shape(&mut builder, Affine3A::from_translation(vec3(offset)), shape.clone())?;
    match builder.build() {
        Ok(world) if world.triangle_count() == 0 => Err("it has no surface; give it a size or some points".into()),
        built => built.map_err(|error| error.to_string()),
    }
}

pub(super) fn add_shape(builder: &mut ColliderBuilder, at: Affine3A, shape: Gd<Shape3D>) -> Added {
    match_class! { shape,
        block @ BoxShape3D => builder.add_box(at, vec3(block.get_size())),
        sphere @ SphereShape3D => builder.add_sphere(at, sphere.get_radius()),
        capsule @ CapsuleShape3D => builder.add_capsule(at, capsule.get_radius(), capsule.get_height()),
        cylinder @ CylinderShape3D => builder.add_cylinder(at, cylinder.get_radius(), cylinder.get_height()),
        hull @ ConvexPolygonShape3D => builder.add_convex_hull(at, &points(&hull.get_points())),
        mesh @ ConcavePolygonShape3D => builder.add_triangles(at, &points(&mesh.get_faces())),
        map @ HeightMapShape3D => {
            let (width, depth) = (map.get_map_width() as usize, map.get_map_depth() as usize);
            builder.add_height_map(at, width, depth, map.get_map_data().to_vec());
        },
        boundary @ WorldBoundaryShape3D => {
            let Plane { normal, d } = boundary.get_plane();
            builder.add_plane(at, vec3(normal), d);
        },
        other => return Err(format!("a {} has no surface; use another kind of shape", other.get_class())),
    }
    Ok(())
}

/// Adds a polygon in the XY plane, extruded by half of `depth` each way.
pub(super) fn add_prism(
    builder: &mut ColliderBuilder,
    at: Affine3A,
    polygon: &PackedVector2Array,
    depth: f32,
) -> Added {
    let corners = Geometry2D::singleton().triangulate_polygon(polygon);
    if corners.is_empty() {
        return Err("its polygon has no area, or crosses itself; redraw it".into());
    }
    let outline = polygon.as_slice();
    let point = |index: usize, side: f32| Vec3::new(outline[index].x, outline[index].y, side * depth / 2.0);
    let cap = |side| corners.as_slice().iter().map(move |&index| point(index as usize, side));
    let walls = (0..outline.len()).flat_map(|a| {
        let b = (a + 1) % outline.len();
        [point(a, -1.0), point(b, -1.0), point(b, 1.0), point(a, -1.0), point(b, 1.0), point(a, 1.0)]
    });
    builder.add_triangles(at, &cap(-1.0).chain(cap(1.0)).chain(walls).collect::<Vec<_>>());
    Ok(())
}

pub(super) fn add_mesh(builder: &mut ColliderBuilder, at: Affine3A, mesh: Gd<Mesh>) -> Added {
    check_not_stripped(&mesh)?;
    let faces = mesh.clone().try_cast().ok().and_then(|mesh| listed_faces(&mesh));
    builder.add_triangles(at, &faces.unwrap_or_else(|| points(&mesh.get_faces())));
    Ok(())
}

pub(super) fn add_faces(builder: &mut ColliderBuilder, at: Affine3A, faces: &PackedVector3Array) -> Added {
    builder.add_triangles(at, &points(faces));
    Ok(())
}

pub(super) fn check_not_stripped(mesh: &Gd<Mesh>) -> Added {
    match mesh.clone().try_cast::<PlaceholderMesh>() {
        Ok(_) => {
            Err("the export stripped its mesh; set the file to Keep in the export preset, or use colliders".into())
        }
        Err(_) => Ok(()),
    }
}

/// The faces of a mesh that is all plain triangles. `get_faces` would first build a search tree that nothing uses.
fn listed_faces(mesh: &Gd<ArrayMesh>) -> Option<Vec<Vec3>> {
    let mut faces = Vec::new();
    for surface in 0..mesh.get_surface_count() {
        if mesh.surface_get_primitive_type(surface) != PrimitiveType::TRIANGLES {
            return None;
        }
        let arrays = mesh.surface_get_arrays(surface);
        let vertices = points(&arrays.get(ArrayType::VERTEX.to_index())?.try_to().ok()?);
        match arrays.get(ArrayType::INDEX.to_index())?.try_to::<PackedInt32Array>() {
            Ok(indices) if !indices.is_empty() => {
                for &index in indices.as_slice() {
                    faces.push(*vertices.get(index as usize)?);
                }
            }
            _ => faces.extend(vertices),
        }
    }
    Some(faces)
}

fn points(array: &PackedVector3Array) -> Vec<Vec3> {
    array.as_slice().iter().map(|&Vector3 { x, y, z }| Vec3 { x, y, z }).collect()
}
