//! Queries against the world as it is drawn.

use godot::classes::Shape3D;
use godot::prelude::*;
use tickwire_sim::Sweep;

use super::NetSession;
use crate::client::NetView3D;
use crate::names;
use crate::query::{self, QueryOptions, Volume};
use crate::refusal::OrReport;

#[godot_api(secondary)]
impl NetSession {
    /// The first thing between two points as it is drawn, without the local or the watched character: `position`,
    /// `normal`, `distance`, `surface`, `view` (null for the level), `entity_id` and `hitbox`, or an empty dictionary.
    /// `options` may have a `mask` of the layers to meet, and an array `exclude` of views or ids to pass through.
    #[func]
    fn intersect_ray(
        &self,
        from: Vector3,
        to: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        query::path(from, to, 0.0).and_then(|ray| self.cast(ray, options)).or_report("NetSession.intersect_ray")
    }

    /// The first thing that a sphere touches on its way, as [method intersect_ray] gives it.
    #[func]
    fn sweep_sphere(
        &self,
        from: Vector3,
        to: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        query::path(from, to, radius).and_then(|path| self.cast(path, options)).or_report("NetSession.sweep_sphere")
    }

    /// The first thing that a box, sphere, capsule, cylinder or convex polygon touches on a straight move, as
    /// [method intersect_ray] gives it.
    #[func]
    fn sweep_shape(
        &self,
        shape: Option<Gd<Shape3D>>,
        from: Transform3D,
        motion: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        let hit = Volume::of(shape, from).and_then(|volume| self.cast(volume.moved_by(motion)?, options));
        hit.or_report("NetSession.sweep_shape")
    }

    /// The views of the living entities that a sphere touches, in the world of [method intersect_ray].
    #[func]
    fn overlap_sphere(
        &self,
        center: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<Gd<NetView3D>> {
        let views = Volume::sphere(center, radius).and_then(|volume| self.overlap(&volume, options));
        views.or_report("NetSession.overlap_sphere")
    }

    /// As [method overlap_sphere], for any shape that [method sweep_shape] takes.
    #[func]
    fn overlap_shape(
        &self,
        shape: Option<Gd<Shape3D>>,
        at: Transform3D,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<Gd<NetView3D>> {
        Volume::of(shape, at).and_then(|volume| self.overlap(&volume, options)).or_report("NetSession.overlap_shape")
    }
}

impl NetSession {
    fn cast(&self, sweep: Sweep, options: QueryOptions) -> Result<VarDictionary, String> {
        let filter = options.read()?;
        let hit = self.with_client(|client| {
            let (contact, distance) = client.trace(sweep, filter.query())?;
            let target = contact.target.and_then(|id| client.view(id)).map(|view| view.identity);
            let mut hit = query::describe(client.stage()?.level, contact, distance);
            hit.set("hitbox", &names::hitbox_name(client.game(), target, contact));
            hit.set("view", &self.get_view(names::id_number(contact.target)).to_variant());
            Some(hit)
        });
        Ok(hit.unwrap_or_default())
    }

    fn overlap(&self, volume: &Volume, options: QueryOptions) -> Result<Array<Gd<NetView3D>>, String> {
        let filter = options.read()?;
        let found = self.with_client(|client| client.overlap(volume.convex(), filter.query()));
        Ok(found.into_iter().filter_map(|id| self.get_view(id.0.into())).collect())
    }
}
