//! The calls of a `Node3D` that move and turn an entity.

use glam::{DQuat, EulerRot};
use godot::prelude::*;
use tickwire_sim::{Placement, WORLD_EXTENT, aim_angles};
use tickwire_wire::Angles;

use super::NetEntity;
use super::entity::{Link, angles_of, rotates_freely};
use crate::convert::{self, finite, looking_along, placement_of, vec3};
use crate::refusal::OrReport;
use crate::unbound;

#[godot_api(secondary)]
impl NetEntity {
    /// Turns its -Z toward a point, or its +Z with [param use_model_front]. Without
    /// [member NetEntityType.free_rotation] it stays upright, and its [member pitch] takes the slope.
    #[func(gd_self)]
    fn look_at(
        this: Gd<Self>,
        target: Vector3,
        #[opt(default = Vector3::UP)] up: Vector3,
        #[opt(default = false)] use_model_front: bool,
    ) {
        let position = Self::get_transform(this.clone()).origin;
        Self::look_at_from_position(this, position, target, up, use_model_front);
    }

    /// Moves it, and then does as [method look_at].
    #[func(gd_self)]
    fn look_at_from_position(
        this: Gd<Self>,
        position: Vector3,
        target: Vector3,
        #[opt(default = Vector3::UP)] up: Vector3,
        #[opt(default = false)] use_model_front: bool,
    ) {
        let forward = if use_model_front { position - target } else { target - position };
        if let Some(basis) = looking_along(forward, up).map(Some).or_report("NetEntity.look_at") {
            unbound::with(&this, |link| {
                link.place(Transform3D::new(basis, position));
                if link.act(|entity, game| Ok(!rotates_freely(entity, game))) {
                    link.turn(|angles| Angles::new(angles.yaw(), aim_angles(vec3(forward)).1.into()));
                }
            });
        }
    }

    /// Turns it about an axis of the level, by radians. An upright entity keeps only the turn about the vertical.
    #[func(gd_self)]
    fn rotate(this: Gd<Self>, axis: Vector3, angle: f32) {
        let axis = axis.try_normalized().filter(|_| angle.is_finite());
        let axis = axis.ok_or_else(|| "the axis must have a length, and the angle must be finite".to_owned());
        if let Some(axis) = axis.map(Some).or_report("NetEntity.rotate") {
            let turn = Basis::from_axis_angle(axis, angle);
            change(&this, |Transform3D { basis, origin }| Transform3D::new(turn * basis, origin));
        }
    }

    /// Turns it about the level's X axis.
    #[func(gd_self)]
    fn rotate_x(this: Gd<Self>, angle: f32) {
        Self::rotate(this, Vector3::RIGHT, angle);
    }

    /// Turns it about the vertical.
    #[func(gd_self)]
    fn rotate_y(this: Gd<Self>, angle: f32) {
        Self::rotate(this, Vector3::UP, angle);
    }

    /// Turns it about the level's Z axis.
    #[func(gd_self)]
    fn rotate_z(this: Gd<Self>, angle: f32) {
        Self::rotate(this, Vector3::BACK, angle);
    }

    /// Moves it along its own axes.
    #[func(gd_self)]
    fn translate(this: Gd<Self>, offset: Vector3) {
        change(&this, |now| now.translated_local(offset));
    }

    /// Moves it along the level's axes.
    #[func(gd_self)]
    fn global_translate(this: Gd<Self>, offset: Vector3) {
        change(&this, |now| now.translated(offset));
    }

    /// A point of its own frame, in the level's.
    #[func(gd_self)]
    fn to_global(this: Gd<Self>, local_point: Vector3) -> Vector3 {
        Self::get_transform(this) * local_point
    }

    /// A point of the level's frame, in its own.
    #[func(gd_self)]
    fn to_local(this: Gd<Self>, global_point: Vector3) -> Vector3 {
        Self::get_transform(this).affine_inverse() * global_point
    }
}

fn change(entity: &Gd<NetEntity>, change: impl FnOnce(Transform3D) -> Transform3D) {
    unbound::with(entity, |link| link.place(change(link.transform())));
}

impl Link {
    pub(super) fn transform(&self) -> Transform3D {
        self.act(|entity, game| {
            let placement = match rotates_freely(entity, game) {
                true => Placement::oriented(entity.position(), entity.rotation()),
                false => Placement::new(entity.position(), entity.angles().yaw() as f32),
            };
            Ok(convert::transform(placement.affine()))
        })
    }

    pub(super) fn place(&self, transform: Transform3D) {
        let moves = self.act(|entity, game| {
            let to = placement_of(game.type_of(self.identity), transform)?;
            // Setting a position ends a ride, which a turn must not.
            let moves = to.position != entity.position();
            if moves {
                entity.set_position(to.position);
            }
            match rotates_freely(entity, game) {
                true => entity.set_rotation(to.rotation()),
                false => entity.set_angles(Angles::new(to.yaw().into(), entity.angles().pitch())),
            }
            Ok(moves)
        });
        self.check_limit("position", transform.origin, WORLD_EXTENT);
        self.check_carried(moves);
    }

    /// Says once in a match that a carrier will undo a move or a turn. A carried character still turns by itself.
    pub(super) fn check_carried(&self, moves: bool) {
        let Some(authority) = self.handle.authority().filter(|_| moves || !self.identity.id.is_player()) else {
            return;
        };
        let is_carried = authority.server().is_ok_and(|server| server.carrier_of(self.identity).is_some());
        if is_carried && authority.reported_writes.borrow_mut().insert("carried") {
            godot_warn!(
                "NetEntity: this \"{}\" is attached, so its carrier undoes each move and turn. Call `attach_to()` with \
                 another offset, or `detach()` first.",
                authority.game.layout_of(self.identity).name()
            );
        }
    }

    pub(super) fn rotation(&self) -> Vector3 {
        self.act(|entity, game| {
            let (angles, roll) = angles_of(entity, game);
            Ok(Vector3::new(angles.pitch() as f32, angles.yaw() as f32, roll.unwrap_or(0.0) as f32))
        })
    }

    pub(super) fn set_rotation(&self, rotation: Vector3) {
        self.act(|entity, game| {
            let [pitch, yaw, roll] = finite(rotation)?.as_dvec3().to_array();
            match rotates_freely(entity, game) {
                true => entity.set_rotation(DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll).as_quat()),
                false => entity.set_angles(Angles::new(yaw, pitch)),
            }
            Ok(())
        });
        self.check_carried(false);
    }
}
