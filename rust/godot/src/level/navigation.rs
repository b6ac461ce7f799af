//! Reads a level's `NavigationRegion3D` and `NavigationLink3D` nodes. The engine calls them experimental, so the bindings
//! lack them, and they are read by name.

use glam::Vec3;
use godot::prelude::*;
use tickwire_sim::{MAX_NAV_LINKS, NavGuide};

use crate::convert::finite;

/// What the nodes met so far have said.
#[derive(Default)]
pub(super) struct Guidance {
    triangles: Vec<Vec3>,
    links: Vec<[Vec3; 2]>,
}

impl Guidance {
    /// Takes a node if it is an enabled region or link.
    pub fn add(&mut self, node: &Gd<Node>) -> Result<(), String> {
        let (is_region, is_link) = (node.is_class("NavigationRegion3D"), node.is_class("NavigationLink3D"));
        if !((is_region || is_link) && node.get("enabled").booleanize()) {
            return Ok(());
        }
        let transform = node.clone().cast::<Node3D>().get_global_transform();
        if is_region { self.add_region(node, transform) } else { self.add_link(node, transform) }
    }

    fn add_region(&mut self, region: &Node, transform: Transform3D) -> Result<(), String> {
        let Ok(mut mesh) = region.get("navigation_mesh").try_to::<Gd<Resource>>() else { return Ok(()) };
        let vertices: PackedVector3Array = mesh.call("get_vertices", &[]).to();
        let corner = |&index: &i32| {
            let vertex = usize::try_from(index).ok().and_then(|index| vertices.get(index));
            finite(transform * vertex.ok_or_else(|| format!("its mesh has no vertex {index}; bake it again"))?)
        };
        for polygon in 0..mesh.call("get_polygon_count", &[]).to::<i32>() {
            let indices: PackedInt32Array = mesh.call("get_polygon", &[polygon.to_variant()]).to();
            let corners: Vec<_> = indices.as_slice().iter().map(corner).collect::<Result<_, _>>()?;
            self.triangles.extend(corners.windows(2).skip(1).flat_map(|edge| [corners[0], edge[0], edge[1]]));
        }
        Ok(())
    }

    fn add_link(&mut self, link: &Node, transform: Transform3D) -> Result<(), String> {
        let place = |property: &str| finite(transform * link.get(property).to::<Vector3>());
        let (start, end) = (place("start_position")?, place("end_position")?);
        self.links.push([start, end]);
        self.links.extend(link.get("bidirectional").booleanize().then_some([end, start]));
        if self.links.len() > MAX_NAV_LINKS {
            return Err(format!("a level may have at most {MAX_NAV_LINKS} links, and one that goes both ways is two"));
        }
        Ok(())
    }

    pub fn finish(self) -> Result<NavGuide, String> {
        NavGuide::new(&self.triangles, self.links).map_err(|error| format!("its NavigationRegion3D nodes: {error}"))
    }
}
