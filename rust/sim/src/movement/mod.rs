//! The character mover: one step of input, gravity and collision for an upright capsule.

mod body;
mod control;
mod escape;
mod fly;
mod footing;
mod obstacle;
mod planes;
mod scripted;
mod settings;
mod shift;
mod surroundings;
mod walk;

pub use body::{Body, MAX_SPEED};
pub use control::MoveInput;
pub use escape::Squeeze;
use footing::Terrain;
use glam::DVec3;
use obstacle::Stance;
pub use scripted::{Collision, Collisions, MAX_BLOCKERS, Side};
pub use settings::{MovementSettings, SettingsError};
use surroundings::Surroundings;

use crate::collider::WORLD_EXTENT;
use crate::space::Space;

/// A longer step is cut to this many seconds, which bounds its cost.
const LONGEST_STEP: f32 = 0.25;
/// The longest stride in the air, in metres. Sweeps are exact at any length; this only keeps the gathered set small.
const AIR_STRIDE: f64 = 1.0;
/// The longest stride on the ground, in radii: short enough to meet stairs one at a time at any tick rate.
const GROUND_STRIDE: f64 = 0.5;
/// A capsule that is further than this into a character beneath it is lifted onto it.
const SUNKEN: f64 = 0.02;
/// A capsule that something else has moved stands on what is this near below it.
const FOOTHOLD: f64 = 0.02;

/// Moves characters. It holds only scratch buffers, so one mover serves any number of bodies in any order.
#[derive(Default)]
pub struct Mover {
    around: Surroundings,
    squeeze: Option<Squeeze>,
}

/// A body during a step, at full precision.
struct Motion {
    feet: DVec3,
    velocity: DVec3,
    /// The height at which the capsule touches the ground, if it stands.
    ground: Option<f64>,
}

impl Motion {
    fn of(body: &Body, radius: f64) -> Self {
        let feet = body.position.as_dvec3();
        let ground = body.grounded.then(|| feet.y + f64::from(body.footing) / 255.0 * radius);
        Self { feet, velocity: body.velocity.as_dvec3(), ground }
    }

    fn store(&self, body: &mut Body, radius: f64) {
        body.position = self.feet.as_vec3();
        body.velocity = self.velocity.as_vec3();
        body.grounded = self.ground.is_some();
        body.footing = self.ground.map_or(0, |ground| ((ground - f64::from(body.position.y)) / radius * 255.0) as u8);
        body.enforce_limits();
    }

    fn land(&mut self, ground: f64) {
        self.ground = Some(ground);
        self.velocity.y = 0.0;
    }
}

impl Mover {
    /// Runs one command for `dt` seconds.
    pub fn step(&mut self, body: &mut Body, input: &MoveInput, settings: &MovementSettings, space: Space, dt: f32) {
        self.step_with_gravity(body, input, settings, settings.gravity, space, dt);
    }

    /// The same under another gravity. A jump starts as fast as the settings' own makes it.
    pub fn step_with_gravity(
        &mut self,
        body: &mut Body,
        input: &MoveInput,
        settings: &MovementSettings,
        gravity: f32,
        space: Space,
        dt: f32,
    ) {
        if dt.is_nan() || dt <= 0.0 {
            return;
        }
        let dt = dt.min(LONGEST_STEP);
        body.enforce_limits();
        self.crouch(body, input.crouch, settings, space);
        control::steer(body, input, settings, dt);
        self.travel(body, &MovementSettings { gravity, ..*settings }, space, dt);
    }

    /// Crouches a body or, if there is room, stands it up.
    pub fn crouch(&mut self, body: &mut Body, crouch: bool, settings: &MovementSettings, space: Space) {
        body.crouched = crouch || body.crouched && !self.can_stand(body, settings, space);
    }

    /// Does for a body that is moved in some other way what [`Self::step`] does besides moving it: sets its stance,
    /// frees it if it is trapped, and finds out whether it stands on anything.
    pub fn settle(&mut self, body: &mut Body, crouch: bool, settings: &MovementSettings, space: Space) {
        self.crouch(body, crouch, settings, space);
        self.set_stance(settings, body.crouched);
        let (radius, reach) = (f64::from(settings.radius), DVec3::splat(FOOTHOLD + walk::SLIP));
        let mut motion = Motion::of(body, radius);
        self.around.gather(space, motion.feet, reach);
        if self.make_room(&mut motion, &mut body.crouched, settings, space) {
            self.around.gather(space, motion.feet, reach);
        }
        self.around.add_characters(motion.feet, reach);
        let terrain = Terrain { step_height: 0.0, ..Terrain::new(&self.around, settings) };
        motion.ground = terrain.settle(motion.feet, FOOTHOLD, f64::INFINITY, 0.0).map(|footing| footing.ground);
        motion.store(body, radius);
    }

    /// What the moves since the last call did for a body that they found trapped.
    pub fn take_squeeze(&mut self) -> Option<Squeeze> {
        self.squeeze.take()
    }

    fn can_stand(&mut self, body: &Body, settings: &MovementSettings, space: Space) -> bool {
        let (feet, reach) = (body.position.as_dvec3(), DVec3::Y * f64::from(settings.height - settings.crouch_height));
        self.set_stance(settings, true);
        self.around.gather(space, feet, reach);
        self.around.add_characters(feet, reach);
        self.around.has_headroom(feet, settings.height.into())
    }

    fn set_stance(&mut self, settings: &MovementSettings, crouched: bool) {
        self.around.stance = Stance { radius: settings.radius.into(), height: settings.stance_height(crouched).into() };
    }

    /// Moves a body by its velocity and gravity alone.
    pub(crate) fn travel(&mut self, body: &mut Body, settings: &MovementSettings, space: Space, dt: f32) {
        let mut motion = Motion::of(body, settings.radius.into());

        // Half of gravity before the move and half after trace the exact parabola at any tick rate.
        let half_fall = f64::from(settings.gravity) * f64::from(dt) / 2.0;
        let fall = |motion: &mut Motion| {
            let falling = (motion.velocity.y - half_fall).max(-f64::from(MAX_SPEED));
            motion.velocity.y = if motion.ground.is_some() { 0.0 } else { falling };
        };
        fall(&mut motion);
        self.take_strides(&mut motion, &mut body.crouched, settings, space, dt.into(), |terrain, motion, time| {
            let Some(ground) = motion.ground else { return fly::fly(terrain, motion, time) };
            walk::walk(terrain, motion, ground, time);
            0.0
        });
        fall(&mut motion);
        motion.store(body, settings.radius.into());
    }

    /// Cuts a move into strides, and gathers what each can meet. A stride returns the part of its time that it left.
    fn take_strides(
        &mut self,
        motion: &mut Motion,
        crouched: &mut bool,
        settings: &MovementSettings,
        space: Space,
        mut time_left: f64,
        mut stride: impl FnMut(&Terrain, &mut Motion, f64) -> f64,
    ) {
        self.set_stance(settings, *crouched);
        let (radius, step_height) = (f64::from(settings.radius), f64::from(settings.step_height));
        let min_normal_y = f64::from(libm::cosf(settings.max_slope));
        let mut first = true;
        while time_left > 0.0 {
            let speed = motion.velocity.length();
            let longest = if motion.ground.is_some() { GROUND_STRIDE * radius } else { AIR_STRIDE };
            let time = if speed * time_left > longest * 1.01 { longest / speed } else { time_left };
            let length = speed * time;
            let reach = match motion.ground {
                Some(_) => DVec3::splat(2.0 * length + walk::SLIP)
                    .with_y(step_height + radius + length / min_normal_y + walk::SLIP),
                None => DVec3::splat(length + walk::SLIP),
            };
            self.around.gather(space, motion.feet, reach);
            if std::mem::take(&mut first) && self.make_room(motion, crouched, settings, space) {
                self.around.gather(space, motion.feet, reach);
            }
            self.around.add_characters(motion.feet, reach);
            let terrain = Terrain { around: &self.around, step_height, min_normal_y, fall: None };
            time_left -= time;
            time_left += stride(&terrain, motion, time);
            self.keep_in_world(motion);
        }
    }

    /// Frees a body that starts inside something, or in a character that has risen under it. Says whether it had to.
    fn make_room(
        &mut self,
        motion: &mut Motion,
        crouched: &mut bool,
        settings: &MovementSettings,
        space: Space,
    ) -> bool {
        if self.around.is_enclosed() || self.around.intrusion(motion.feet).is_some() {
            self.extricate(motion, crouched, settings, space);
            return true;
        }
        let rise = self.around.rise_onto_character(motion.feet);
        let is_lifted = rise > SUNKEN && motion.velocity.y <= 0.0;
        if is_lifted {
            let (way, before) = (DVec3::Y * (rise + obstacle::SKIN), motion.feet.y);
            self.around.gather(space, motion.feet, way);
            self.around.advance(&mut motion.feet, way);
            motion.ground = motion.ground.map(|ground| ground + motion.feet.y - before);
        }
        is_lifted
    }

    fn keep_in_world(&self, motion: &mut Motion) {
        let extent = DVec3::splat(WORLD_EXTENT.into());
        let back = motion.feet.clamp(-extent, extent) - motion.feet;
        if back != DVec3::ZERO {
            self.around.advance(&mut motion.feet, back);
            motion.velocity = DVec3::select(back.cmpeq(DVec3::ZERO), motion.velocity, DVec3::ZERO);
        }
    }
}

#[cfg(test)]
mod solid_tests;
#[cfg(test)]
mod tests;
