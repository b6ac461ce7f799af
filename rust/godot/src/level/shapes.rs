//! Turns Godot's shapes, polygons and meshes into the core's triangles.

use glam::{Affine3A, Vec3};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{
    ArrayMesh, BoxShape3D, CapsuleShape3D, ConcavePolygonShape3D, ConvexPolygonShape3D, CylinderShape3D, Geometry2D,
    HeightMapShape3D, Mesh, PlaceholderMesh, Shape3D, SphereShape3D, WorldBoundaryShape3D,
};
use godot::obj::IndexEnum;
use godot::prelude::*;
use tickwire_sim::{Collider, ColliderBuilder, Material, bounds_a_solid};

use super::colliders::Added;
use crate::convert::vec3;

/// The collision of one shape, whose centre is at `offset`.
pub fn shape_world(shape: &Gd<Shape3D>, offset: Vector3, layers: u32) -> Result<Collider, String> {
    let mut builder = ColliderBuilder::default();
    builder.set_material(Material { layers, ..Material::default() });
    add_shape(&mut builder, Affine3A::from_translation(vec3(offset)), shape.clone(), &[])?;
    match builder.build() {
        Ok(world) if world.is_empty() => Err("it has no surface; give it a size or some points".into()),
        built => built.map_err(|error| error.to_string()),
    }
}

/// Adds a shape. A closed mesh around one of the `open_places` is a room, and stays hollow.
pub(super) fn add_shape(
    builder: &mut ColliderBuilder,
    at: Affine3A,
    shape: Gd<Shape3D>,
    open_places: &[Vec3],
) -> Added {
    match_class! { shape,
        block @ BoxShape3D => builder.add_box(at, vec3(block.get_size())),
        sphere @ SphereShape3D => builder.add_sphere(at, sphere.get_radius()),
        capsule @ CapsuleShape3D => builder.add_capsule(at, capsule.get_radius(), capsule.get_height()),
        cylinder @ CylinderShape3D => builder.add_cylinder(at, cylinder.get_radius(), cylinder.get_height()),
        hull @ ConvexPolygonShape3D => builder.add_convex_hull(at, &points(&hull.get_points())),
        mesh @ ConcavePolygonShape3D => add_faces(builder, at, &points(&mesh.get_faces()), open_places),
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
    // Whichever way the outline was drawn, every triangle must run clockwise as seen from outside.
    let area = |[a, b, c]: [usize; 3]| (outline[b] - outline[a]).cross(outline[c] - outline[a]);
    let anticlockwise = |[a, b, c]: [usize; 3]| if area([a, b, c]) > 0.0 { [a, b, c] } else { [a, c, b] };
    let pieces = corners.as_slice().as_chunks::<3>().0.iter().map(|piece| anticlockwise(piece.map(|at| at as usize)));
    let caps = pieces.flat_map(|[a, b, c]| {
        [point(a, -1.0), point(b, -1.0), point(c, -1.0), point(a, 1.0), point(c, 1.0), point(b, 1.0)]
    });
    let is_anticlockwise = (2..outline.len()).map(|at| area([0, at - 1, at])).sum::<f32>() > 0.0;
    let walls = (0..outline.len()).flat_map(|a| {
        let b = (a + 1) % outline.len();
        let mut wall = [point(a, -1.0), point(b, -1.0), point(b, 1.0), point(a, -1.0), point(b, 1.0), point(a, 1.0)];
        if is_anticlockwise {
            wall.reverse();
        }
        wall
    });
    add_faces(builder, at, &caps.chain(walls).collect::<Vec<_>>(), &[]);
    Ok(())
}

pub(super) fn faces_of(mesh: Gd<Mesh>) -> Result<Vec<Vec3>, String> {
    check_not_stripped(&mesh)?;
    let faces = mesh.clone().try_cast().ok().and_then(|mesh| listed_faces(&mesh));
    Ok(faces.unwrap_or_else(|| points(&mesh.get_faces())))
}

/// Adds triangles: as a solid if they bound one that holds none of the `open_places`, and otherwise as a surface.
pub(super) fn add_faces(builder: &mut ColliderBuilder, at: Affine3A, faces: &[Vec3], open_places: &[Vec3]) {
    let to_mesh = at.inverse();
    if bounds_a_solid(faces, open_places.iter().map(|&place| to_mesh.transform_point3(place))) {
        builder.add_closed_mesh(at, faces);
    } else {
        builder.add_triangles(at, faces);
    }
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

pub(super) fn points(array: &PackedVector3Array) -> Vec<Vec3> {
    array.as_slice().iter().map(|&Vector3 { x, y, z }| Vec3 { x, y, z }).collect()
}
