//! One rigid body, as rules, abilities and views read and change it.

use glam::{Quat, Vec3};
use tickwire_physics::{Model, Motion, Pose, WheelPose};
use tickwire_sim::{Filter, Space, Thing};
use tickwire_wire::{Entity, EntityId};

use super::PlacedBody;
use crate::moment::Stage;
use crate::parts::rigid::{Push, Rigid};

/// Where a body came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BodySource {
    /// The entity type whose scene it is from, or none for the level's.
    pub kind: Option<u8>,
    /// Its place among that scene's bodies.
    pub index: usize,
    /// The entity that the scene's first body became. The others follow it.
    pub first: EntityId,
}

/// A copy of one body. Vectors are in the world's frame, and a change by what is not finite is ignored.
#[derive(Clone, Copy, Debug)]
pub struct RigidBody<'a> {
    placed: &'a PlacedBody,
    source: BodySource,
    pub(crate) rigid: Rigid,
    /// Whether an ability has it, and not the rules.
    pub(crate) is_with_driver: bool,
}

impl<'a> Stage<'a> {
    pub(crate) fn rigid_body(self, Entity { identity, record }: Entity) -> Option<RigidBody<'a>> {
        let parts = Some(self.game.parts_of(identity)).filter(|parts| parts.is_rigid())?;
        let member = parts.member.get(record);
        let found = self.body_scene(member.scene)?;
        let first = EntityId(identity.id.0.wrapping_sub(member.index));
        Some(RigidBody {
            placed: found.scene.get(member.index)?,
            source: BodySource { kind: found.kind, index: member.index as usize, first },
            rigid: parts.rigid_of(record),
            is_with_driver: false,
        })
    }
}

impl<'a> RigidBody<'a> {
    /// What its scene says of it.
    pub fn placed(&self) -> &'a PlacedBody {
        self.placed
    }

    /// Its shapes, its mass and its wheels.
    pub fn model(&self) -> &'a Model {
        &self.placed.model
    }

    /// Where it came from.
    pub fn source(&self) -> BodySource {
        self.source
    }

    /// Its pose and its velocities.
    pub fn motion(&self) -> Motion {
        self.rigid.state.motion()
    }

    /// Whether it sleeps.
    pub fn is_asleep(&self) -> bool {
        self.rigid.state.is_asleep()
    }

    /// Whether only scripts move it.
    pub fn is_frozen(&self) -> bool {
        self.rigid.is_frozen
    }

    /// The force of each driven wheel.
    pub fn engine_force(&self) -> f32 {
        self.rigid.drive.engine_force
    }

    /// The angle of each steered wheel, in radians to the left.
    pub fn steering(&self) -> f32 {
        self.rigid.drive.steering
    }

    /// How hard each wheel brakes.
    pub fn brake(&self) -> f32 {
        self.rigid.drive.brake
    }

    /// How one of its wheels stands when it is at a pose.
    pub(crate) fn wheel(&self, index: usize, pose: Pose, space: Space) -> Option<WheelPose> {
        let description = self.model().description();
        let skips = |thing: &Thing| thing.id == self.source.first.0.wrapping_add(self.source.index as u32);
        let space = space.through(Filter { mask: description.mask, skips: &skips });
        Some(description.wheels.get(index)?.stand(pose, self.steering(), space))
    }

    fn torque_of(&self, force: Vec3, offset: Option<Vec3>) -> Vec3 {
        offset.map_or(Vec3::ZERO, |offset| self.model().torque_of(&self.rigid.state, force, offset))
    }

    /// Strikes it at an offset from its origin or, with none, through its centre of mass.
    pub fn apply_impulse(&mut self, impulse: Vec3, offset: Option<Vec3>) {
        self.strike(impulse, self.torque_of(impulse, offset));
    }

    /// Sets it spinning.
    pub fn apply_torque_impulse(&mut self, impulse: Vec3) {
        self.strike(Vec3::ZERO, impulse);
    }

    fn strike(&mut self, linear: Vec3, angular: Vec3) {
        if self.yields_to(linear, angular) {
            self.model().apply_impulse(&mut self.rigid.state, linear, angular);
        }
    }

    fn yields_to(&self, linear: Vec3, angular: Vec3) -> bool {
        !self.is_frozen() && linear.is_finite() && angular.is_finite() && [linear, angular] != [Vec3::ZERO; 2]
    }

    /// Pushes it for one tick or, in an ability, until the next command. The offset is as for an impulse.
    pub fn apply_force(&mut self, force: Vec3, offset: Option<Vec3>) {
        self.push(force, self.torque_of(force, offset));
    }

    /// Twists it for as long.
    pub fn apply_torque(&mut self, torque: Vec3) {
        self.push(Vec3::ZERO, torque);
    }

    fn push(&mut self, force: Vec3, torque: Vec3) {
        if !self.yields_to(force, torque) {
            return;
        }
        let drive = &mut self.rigid.drive;
        if !self.is_with_driver && std::mem::take(&mut drive.is_spent) {
            drive.by_rules = Push::default();
        }
        let push = if self.is_with_driver { &mut drive.by_driver } else { &mut drive.by_rules };
        push.force += force;
        push.torque += torque;
        self.rigid.state.wake();
    }

    /// Sets the velocity of its centre of mass.
    pub fn set_linear_velocity(&mut self, velocity: Vec3) {
        if velocity.is_finite() && velocity != self.motion().linear_velocity {
            self.rigid.state.set_linear_velocity(velocity);
        }
    }

    /// Sets its spin.
    pub fn set_angular_velocity(&mut self, velocity: Vec3) {
        if velocity.is_finite() && velocity != self.motion().angular_velocity {
            self.rigid.state.set_angular_velocity(velocity);
        }
    }

    /// Moves it, and lets views blend there.
    pub fn set_position(&mut self, position: Vec3) {
        if position.is_finite() {
            self.rigid.state.set_position(position);
        }
    }

    /// Turns it, and lets views blend there.
    pub fn set_rotation(&mut self, rotation: Quat) {
        if rotation.length_recip().is_normal() {
            self.rigid.state.set_rotation(rotation);
        }
    }

    /// Stops it and puts it to sleep, or wakes it.
    pub fn set_sleeping(&mut self, is_asleep: bool) {
        if is_asleep { self.rigid.state.sleep() } else { self.rigid.state.wake() }
    }

    /// Stops it and leaves it to scripts, or lets it go.
    pub fn set_frozen(&mut self, is_frozen: bool) {
        if std::mem::replace(&mut self.rigid.is_frozen, is_frozen) != is_frozen {
            self.set_sleeping(is_frozen);
        }
    }

    /// Sets the force of each driven wheel.
    pub fn set_engine_force(&mut self, force: f32) {
        if force.is_finite() {
            self.rigid.drive.engine_force = force;
            self.wake_if(force != 0.0);
        }
    }

    /// Sets the angle of each steered wheel.
    pub fn set_steering(&mut self, angle: f32) {
        if angle.is_finite() {
            self.rigid.drive.steering = angle;
        }
    }

    /// Sets how hard each wheel brakes.
    pub fn set_brake(&mut self, brake: f32) {
        if brake.is_finite() {
            // A record keeps the brake to a part in 4,000, and that rounding is no easing of it.
            self.wake_if(brake < 0.999 * self.brake());
            self.rigid.drive.brake = brake;
        }
    }

    fn wake_if(&mut self, is_stirred: bool) {
        if is_stirred && !self.is_frozen() {
            self.rigid.state.wake();
        }
    }
}
