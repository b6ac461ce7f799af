//! Queries against the past, for the rules.

use godot::prelude::*;
use tickwire_session::{Query, Ray};
use tickwire_sim::{Convex, WORLD_EXTENT};

use super::{Handle, NetEntity};
use crate::convert::finite;
use crate::or_null::OrNull;
use crate::player::NetPlayer;
use crate::{hitbox, names};

/// Ray, sweep and overlap queries against the past. The rules have one, as [member NetRules.history].
///
/// With a human as `viewer`, the world is the one that was on that player's screen in its latest command, back to
/// [member NetGame.max_rewind_ms], without the player's own character. Otherwise it is the world of the last completed
/// tick. Nothing in the live world moves, and only the skeletons that a query can reach are posed. An entity that has
/// died since is left out.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct LagCompHistory {
    pub(super) handle: Handle,
}

fn checked_radius(radius: f32) -> Result<f32, String> {
    let is_valid = (0.0..=WORLD_EXTENT).contains(&radius);
    is_valid.then_some(radius).ok_or_else(|| format!("the radius is {radius}, but must be from 0 to {WORLD_EXTENT}"))
}

#[godot_api]
impl LagCompHistory {
    /// The first thing between two points, as `position`, `normal`, `entity` (null for the level) and `hitbox`, or an
    /// empty dictionary.
    #[func]
    fn intersect_ray(
        &self,
        from: Vector3,
        to: Vector3,
        #[opt(default = OrNull::NULL)] viewer: OrNull<NetPlayer>,
    ) -> VarDictionary {
        self.sweep_sphere(from, to, 0.0, viewer)
    }

    /// The first thing that a sphere touches on its way, as [method intersect_ray] gives it.
    #[func]
    fn sweep_sphere(
        &self,
        from: Vector3,
        to: Vector3,
        radius: f32,
        #[opt(default = OrNull::NULL)] viewer: OrNull<NetPlayer>,
    ) -> VarDictionary {
        self.handle.with("LagCompHistory", |authority| {
            let ray = Ray::between(finite(from)?, finite(to)?, checked_radius(radius)?);
            let Some(contact) =
                authority.server()?.trace(viewer.0.as_ref().map(NetPlayer::id_of), ray.into(), Query::default())
            else {
                return Ok(VarDictionary::new());
            };
            let (entity, mut hit) =
                (contact.target.and_then(|id| authority.entity(id)), hitbox::surface(contact.point, contact.normal));
            hit.set(
                "hitbox",
                &names::hitbox_name(&authority.game, entity.as_ref().map(|node| node.bind().identity()), contact),
            );
            hit.set("entity", &entity.to_variant());
            Ok(hit)
        })
    }

    /// The living entities that a sphere touches.
    #[func]
    fn overlap_sphere(
        &self,
        center: Vector3,
        radius: f32,
        #[opt(default = OrNull::NULL)] viewer: OrNull<NetPlayer>,
    ) -> Array<Gd<NetEntity>> {
        self.handle.with("LagCompHistory.overlap_sphere", |authority| {
            let found = authority.server()?.overlap(
                viewer.0.as_ref().map(NetPlayer::id_of),
                Convex::sphere(&finite(center)?, checked_radius(radius)?),
                Query::default(),
            );
            Ok(found.into_iter().filter_map(|id| authority.entity(id)).collect())
        })
    }

    /// An entity's hitboxes, each as a `transform`, and a `size` for a box or else a `radius` and a `height`.
    #[func]
    fn get_hitboxes(
        &self,
        entity: Gd<NetEntity>,
        #[opt(default = OrNull::NULL)] viewer: OrNull<NetPlayer>,
    ) -> Array<VarDictionary> {
        let (id, viewer) = (entity.bind().identity().id, viewer.0.as_ref().map(NetPlayer::id_of));
        self.handle
            .on_server("LagCompHistory.get_hitboxes", |server| Ok(hitbox::describe_all(server.hitboxes(viewer, id))))
    }
}
