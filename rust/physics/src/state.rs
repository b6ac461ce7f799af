//! All that changes of a body, as whole numbers on a grid.

use glam::{DQuat, DVec3, IVec3, Quat, Vec3};
use tickwire_sim::{Placement, WORLD_EXTENT};

/// No body moves faster than this many metres a second, and none tunnels through the level at it.
pub const MAX_SPEED: f32 = 120.0;
/// No body spins faster than this many radians a second.
pub const MAX_SPIN: f32 = 47.0;

/// A position and a rotation. Its arithmetic is in `f64`, for which `glam` uses no vector instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Where the origin is.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
}

impl Pose {
    /// At the origin, and not turned.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// At a position, and not turned.
    pub const fn at(position: Vec3) -> Self {
        Self { position, rotation: Quat::IDENTITY }
    }

    /// A direction of its own frame, in the outer one.
    pub fn direction(self, local: Vec3) -> Vec3 {
        (self.rotation.as_dquat() * local.as_dvec3()).as_vec3()
    }

    /// A point of its own frame, in the outer one.
    pub fn point(self, local: Vec3) -> Vec3 {
        self.position + self.direction(local)
    }

    /// A pose of its own frame, in the outer one.
    pub fn then(self, local: Self) -> Self {
        let rotation = (self.rotation.as_dquat() * local.rotation.as_dquat()).normalize().as_quat();
        Self { position: self.point(local.position), rotation }
    }

    /// The outer frame, in its own.
    pub fn inverse(self) -> Self {
        let back = Self { position: Vec3::ZERO, rotation: self.rotation.conjugate() };
        Self { position: back.direction(-self.position), ..back }
    }

    /// The same, for a collider.
    pub fn placement(self) -> Placement {
        Placement::oriented(self.position, self.rotation)
    }

    /// Whether its numbers are finite, and its rotation is one.
    pub fn is_valid(self) -> bool {
        self.position.is_finite() && (self.rotation.as_dquat().length_squared() - 1.0).abs() < 1e-3
    }
}

/// A body's pose and velocities, in metres, radians and seconds, and in the world's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// Of its origin.
    pub pose: Pose,
    /// Of its centre of mass.
    pub linear_velocity: Vec3,
    /// About its centre of mass.
    pub angular_velocity: Vec3,
}

/// One body's whole state. Any numbers are safe to step. The default is awake and still at the origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    /// In [`Self::POSITION_STEPS`].
    pub position: IVec3,
    /// The quaternion's `xyz / (1 + w)` in [`Self::ROTATION_STEPS`]. These three change smoothly as it turns, but for
    /// one jump in each whole turn.
    pub rotation: IVec3,
    /// In [`Self::VELOCITY_STEPS`].
    pub linear_velocity: IVec3,
    /// In [`Self::SPIN_STEPS`].
    pub angular_velocity: IVec3,
    /// How many ticks it has been nearly still for, or [`Self::ASLEEP`]. It is zero while it moves.
    pub rest: u8,
}

impl State {
    /// Steps in a metre.
    pub const POSITION_STEPS: f32 = 2048.0;
    /// Steps in one unit of `rotation`. A step is at most a thousandth of a radian.
    pub const ROTATION_STEPS: f32 = 4096.0;
    /// Steps in a metre a second.
    pub const VELOCITY_STEPS: f32 = 128.0;
    /// Steps in a radian a second.
    pub const SPIN_STEPS: f32 = 128.0;
    /// The `rest` of a body that sleeps.
    pub const ASLEEP: u8 = u8::MAX;

    /// Awake and still, at the nearest pose on the grid.
    pub fn at(pose: Pose) -> Self {
        Self::of(Motion { pose, ..Motion::default() })
    }

    /// The nearest state, awake, within the world and the top speeds. What is not a number becomes zero.
    pub fn of(motion: Motion) -> Self {
        let mut state = Self::default();
        state.set_position(motion.pose.position);
        state.set_rotation(motion.pose.rotation);
        state.set_linear_velocity(motion.linear_velocity);
        state.set_angular_velocity(motion.angular_velocity);
        state
    }

    /// Its pose and velocities.
    pub fn motion(&self) -> Motion {
        Motion {
            pose: self.pose(),
            linear_velocity: self.linear_velocity.as_vec3() / Self::VELOCITY_STEPS,
            angular_velocity: self.angular_velocity.as_vec3() / Self::SPIN_STEPS,
        }
    }

    /// Its pose.
    pub fn pose(&self) -> Pose {
        let point = self.rotation.as_dvec3() / f64::from(Self::ROTATION_STEPS);
        let scale = 2.0 / (1.0 + point.length_squared());
        let rotation = DQuat::from_vec4((point * scale).extend(scale - 1.0)).as_quat();
        Pose { position: self.position.as_vec3() / Self::POSITION_STEPS, rotation }
    }

    /// Moves it, and wakes it.
    pub fn set_position(&mut self, position: Vec3) {
        self.position = nearest(position_steps(position.as_dvec3()));
        self.wake();
    }

    /// Turns it, and wakes it.
    pub fn set_rotation(&mut self, rotation: Quat) {
        self.rotation = nearest(rotation_steps(rotation));
        self.wake();
    }

    /// Sets its velocity, and wakes it.
    pub fn set_linear_velocity(&mut self, velocity: Vec3) {
        self.linear_velocity = nearest(limited(velocity, MAX_SPEED) * f64::from(Self::VELOCITY_STEPS));
        self.wake();
    }

    /// Sets its spin, and wakes it.
    pub fn set_angular_velocity(&mut self, velocity: Vec3) {
        self.angular_velocity = nearest(limited(velocity, MAX_SPIN) * f64::from(Self::SPIN_STEPS));
        self.wake();
    }

    /// The state after a tick, given how it moved: the position of `moved` is counted from this state's.
    ///
    /// Rounding to the nearest step would lose whatever adds less than half a step in a tick, such as damping or a weak
    /// force. So it rounds up or down by a chance that is drawn from this state, and is right on average.
    pub(crate) fn after(&self, moved: Motion, dither: Dither) -> Self {
        let mut seed = [self.position, self.rotation, self.linear_velocity, self.angular_velocity]
            .iter()
            .flat_map(IVec3::to_array)
            .fold(u64::from(self.rest), |seed, number| mix(seed ^ u64::from(number as u32)));
        let mut round = |steps: DVec3, is_dithered: bool| {
            seed = mix(seed);
            // Staying short of half a step leaves alone a number that is on the grid but for the error of floats.
            let chance = |shift: u32| (f64::from((seed >> shift) as u16) / 65535.0 - 0.5) * 0.998;
            nearest(if is_dithered { steps + DVec3::new(chance(0), chance(16), chance(32)) } else { steps })
        };
        let start = self.position.as_dvec3() / f64::from(Self::POSITION_STEPS);
        let velocity = limited(moved.linear_velocity, MAX_SPEED) * f64::from(Self::VELOCITY_STEPS);
        let spin = limited(moved.angular_velocity, MAX_SPIN) * f64::from(Self::SPIN_STEPS);
        Self {
            position: round(position_steps(start + moved.pose.position.as_dvec3()), dither == Dither::All),
            rotation: round(rotation_steps(moved.pose.rotation), dither == Dither::All),
            linear_velocity: round(velocity, dither != Dither::None),
            angular_velocity: round(spin, dither != Dither::None),
            rest: self.rest,
        }
    }

    /// Whether it sleeps.
    pub fn is_asleep(&self) -> bool {
        self.rest == Self::ASLEEP
    }

    /// Wakes it. The next step wakes what it touches.
    pub fn wake(&mut self) {
        self.rest = 0;
    }

    /// Stops it, and puts it to sleep.
    pub fn sleep(&mut self) {
        *self = Self { linear_velocity: IVec3::ZERO, angular_velocity: IVec3::ZERO, rest: Self::ASLEEP, ..*self };
    }

    /// Whether it has reached the edge of the world, where it is held.
    pub fn has_left_world(&self) -> bool {
        self.position.as_vec3().abs().max_element() >= WORLD_EXTENT * Self::POSITION_STEPS
    }
}

/// What is rounded by chance. The less a body moves, the less noise it can bear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dither {
    None,
    Velocities,
    All,
}

fn mix(seed: u64) -> u64 {
    let product = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 29
}

fn position_steps(position: DVec3) -> DVec3 {
    let edge = f64::from(WORLD_EXTENT);
    position.map(|part| part.clamp(-edge, edge)) * f64::from(State::POSITION_STEPS)
}

fn rotation_steps(rotation: Quat) -> DVec3 {
    let unit = rotation.as_dquat().normalize();
    // Flipping the sign well past a half turn saves a body that faces backward from flipping on every tick.
    let unit = if unit.w < -0.25 { -unit } else { unit };
    unit.xyz() / (1.0 + unit.w) * f64::from(State::ROTATION_STEPS)
}

/// A cast makes zero of what is not a number.
fn nearest(steps: DVec3) -> IVec3 {
    steps.map(libm::round).as_ivec3()
}

pub(crate) fn limited(velocity: Vec3, most: f32) -> DVec3 {
    let finite = velocity.map(|part| if part.is_nan() { 0.0 } else { part.clamp(f32::MIN, f32::MAX) });
    finite.as_dvec3().clamp_length_max(most.into())
}
