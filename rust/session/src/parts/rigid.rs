//! The state of a rigid body. All of it is public, so any client can step any body to the server's bits.

use glam::{IVec3, Quat, Vec3};
use tickwire_physics::{Controls, Pose, State};
use tickwire_wire::{Audience, BodyMotion, Coding, RecordBuf, RecordRef};

use super::{Column, Part, Parts};

const _: () = assert!(
    State::POSITION_STEPS == BodyMotion::POSITION_STEPS
        && State::VELOCITY_STEPS == BodyMotion::VELOCITY_STEPS
        && State::ROTATION_STEPS == BodyMotion::ROTATION_STEPS
        && State::SPIN_STEPS == BodyMotion::SPIN_STEPS,
    "a record holds a state exactly"
);
/// Controls and forces are floats without this many of their low bits.
const DROPPED_BITS: u32 = 12;

/// All that changes of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rigid {
    pub state: State,
    pub is_frozen: bool,
    /// [`Self::ON_MOVING_SOLID`] if it touches one, and one less for each body in between.
    pub carried: u8,
    pub drive: Drive,
}

impl Rigid {
    pub const ON_MOVING_SOLID: u8 = 3;

    /// Whether the step moves it.
    pub fn is_awake(&self) -> bool {
        !self.is_frozen && !self.state.is_asleep()
    }
}

/// What a body has besides the rounded position and velocity at the head of its record.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tumble {
    spin: IVec3,
    rotation: IVec3,
    /// What the head lacks of the position and the velocity.
    fine: u32,
    rest: u8,
    is_frozen: bool,
    carried: u8,
}

impl Tumble {
    pub fn is_asleep(self) -> bool {
        self.rest == State::ASLEEP
    }

    /// Whether players meet it in its present. What a lift carries or the rules move stays in step with those.
    pub fn is_predictable(self) -> bool {
        !self.is_frozen && self.carried == 0
    }
}

impl Part for Tumble {
    const NAME: &str = "body";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] =
        &[BodyMotion::GROUPS[0], BodyMotion::GROUPS[1], BodyMotion::GROUPS[2], Coding::changes(1, 11, 2)];
    const COLUMNS: &[Column<Self>] = &[
        turn::<0>("turn.x"),
        turn::<1>("turn.y"),
        turn::<2>("turn.z"),
        spin::<0>("spin.x"),
        spin::<1>("spin.y"),
        spin::<2>("spin.z"),
        Column {
            name: "asleep",
            step: 1.0,
            get: |it| it.is_asleep().into(),
            set: |it, to| it.rest = if to == 0.0 { 0 } else { State::ASLEEP },
        },
        Column { name: "frozen", step: 1.0, get: |it| it.is_frozen.into(), set: |it, to| it.is_frozen = to != 0.0 },
    ];

    #[inline]
    fn load(words: &[u32]) -> Self {
        let vector = |first: usize| IVec3::from_array([0, 1, 2].map(|axis| (words[first + axis] as i16).into()));
        let flags = words[7];
        Self {
            spin: vector(0),
            rotation: vector(3),
            fine: words[6],
            rest: flags as u8,
            is_frozen: flags >> 8 & 1 == 1,
            carried: (flags >> 9) as u8,
        }
    }

    fn store(self, words: &mut [u32]) {
        let numbers = self.spin.to_array().into_iter().chain(self.rotation.to_array());
        words.iter_mut().zip(numbers).for_each(|(word, number)| *word = (number as u16).into());
        words[6] = self.fine;
        words[7] = u32::from(self.rest) | u32::from(self.is_frozen) << 8 | u32::from(self.carried) << 9;
    }
}

const fn turn<const AXIS: usize>(name: &'static str) -> Column<Tumble> {
    const STEPS: f64 = State::ROTATION_STEPS as f64;
    Column {
        name,
        step: 1.0 / STEPS,
        get: |it| f64::from(it.rotation[AXIS]) / STEPS,
        set: |it, to| it.rotation[AXIS] = (to * STEPS).round() as i32,
    }
}

const fn spin<const AXIS: usize>(name: &'static str) -> Column<Tumble> {
    const STEPS: f64 = State::SPIN_STEPS as f64;
    Column {
        name,
        step: 1.0 / 16.0,
        get: |it| f64::from(it.spin[AXIS]) / STEPS,
        set: |it, to| it.spin[AXIS] = (to * STEPS).round() as i32,
    }
}

/// A force through the centre of mass, and a torque.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Push {
    pub force: Vec3,
    pub torque: Vec3,
}

/// What drives a body. It lasts from one tick to the next, so a tick with no command, and another player's prediction,
/// go on with it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Drive {
    pub engine_force: f32,
    pub steering: f32,
    pub brake: f32,
    /// Whether commands set the above.
    pub is_driven: bool,
    /// It lasts until the next command.
    pub by_driver: Push,
    /// It lasts for one step.
    pub by_rules: Push,
    /// Whether that step has been.
    pub is_spent: bool,
}

impl Drive {
    pub fn controls(&self) -> Controls {
        let by_rules = if self.is_spent { Push::default() } else { self.by_rules };
        Controls {
            engine_force: self.engine_force,
            steering: self.steering,
            brake: self.brake,
            force: self.by_driver.force + by_rules.force,
            torque: self.by_driver.torque + by_rules.torque,
        }
    }

    /// Notes that a step has used the rules' push.
    pub fn spend(&mut self) {
        if self.is_spent {
            self.by_rules = Push::default();
        }
        self.is_spent = self.by_rules != Push::default();
    }

    /// Keeps a share of what a driver has set.
    pub fn fade(&mut self, share: f32) {
        if self.is_driven {
            self.engine_force *= share;
            self.steering *= share;
            self.brake *= share;
            self.by_driver = Push { force: self.by_driver.force * share, torque: self.by_driver.torque * share };
        }
    }
}

fn shorten(number: f32) -> u32 {
    const LARGEST: f32 = 1e12;
    let finite = if number.is_nan() { 0.0 } else { number.clamp(-LARGEST, LARGEST) + 0.0 };
    (finite.to_bits() + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS
}

fn widen(word: u32) -> f32 {
    Some(f32::from_bits(word << DROPPED_BITS)).filter(|number| number.is_finite()).unwrap_or(0.0)
}

impl Part for Drive {
    const NAME: &str = "controls";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::changes(4, 32 - DROPPED_BITS, 0), Coding::changes(12, 32 - DROPPED_BITS, 0)];
    const COLUMNS: &[Column<Self>] = &[
        Column {
            name: "engine_force",
            step: 1.0 / 16.0,
            get: |it| it.engine_force.into(),
            set: |it, to| it.engine_force = to as f32,
        },
        Column {
            name: "steering",
            step: 1.0 / 1024.0,
            get: |it| it.steering.into(),
            set: |it, to| it.steering = to as f32,
        },
        Column { name: "brake", step: 1.0 / 16.0, get: |it| it.brake.into(), set: |it, to| it.brake = to as f32 },
    ];

    fn load(words: &[u32]) -> Self {
        let vector = |first: usize| Vec3::from_array([0, 1, 2].map(|axis| widen(words[first + axis])));
        Self {
            engine_force: widen(words[0]),
            steering: widen(words[1]),
            brake: widen(words[2]),
            is_driven: words[3] & 1 != 0,
            is_spent: words[3] & 2 != 0,
            by_driver: Push { force: vector(4), torque: vector(7) },
            by_rules: Push { force: vector(10), torque: vector(13) },
        }
    }

    fn store(self, words: &mut [u32]) {
        words[..3].copy_from_slice(&[self.engine_force, self.steering, self.brake].map(shorten));
        words[3] = u32::from(self.is_driven) | u32::from(self.is_spent) << 1;
        let vectors = [self.by_driver.force, self.by_driver.torque, self.by_rules.force, self.by_rules.torque];
        words[4..].copy_from_slice(vectors.map(|vector| vector.to_array().map(shorten)).as_flattened());
    }
}

/// Which body of which scene an entity is. The bodies of one scene have consecutive ids.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Member {
    /// The scene's key, which is zero until a state has arrived.
    pub scene: u32,
    pub index: u32,
    /// Where the scene was put, if any of its joints holds on to the world.
    pub anchor: Pose,
}

impl Part for Member {
    const NAME: &str = "body scene";
    const AUDIENCE: Audience = Audience::Public;
    const GROUPS: &[Coding] = &[Coding::changes(9, 32, 0)];
    const COLUMNS: &[Column<Self>] = &[
        Column { name: "body.scene", step: 1.0, get: |it| it.scene.into(), set: |it, to| it.scene = to as u32 },
        Column { name: "body.index", step: 1.0, get: |it| it.index.into(), set: |it, to| it.index = to as u32 },
    ];

    #[inline]
    fn load(words: &[u32]) -> Self {
        let [x, y, z, turn @ ..] = std::array::from_fn::<_, 7, _>(|index| f32::from_bits(words[2 + index]));
        let anchor = Pose { position: Vec3::new(x, y, z), rotation: Quat::from_array(turn) };
        Self { scene: words[0], index: words[1], anchor: if anchor.is_valid() { anchor } else { Pose::IDENTITY } }
    }

    fn store(self, words: &mut [u32]) {
        words.fill(0);
        words[..2].copy_from_slice(&[self.scene, self.index]);
        if self.anchor != Pose::IDENTITY {
            words[2..5].copy_from_slice(&self.anchor.position.to_array().map(f32::to_bits));
            words[5..].copy_from_slice(&self.anchor.rotation.to_array().map(f32::to_bits));
        }
    }
}

impl Parts {
    /// Whether the type is that of a rigid body.
    #[inline]
    pub fn is_rigid(&self) -> bool {
        self.tumble.is_used()
    }

    #[inline]
    pub(crate) fn state_of(&self, record: RecordRef) -> State {
        let BodyMotion { position, velocity, rotation, spin } = record.body_motion();
        State {
            position,
            rotation,
            linear_velocity: velocity,
            angular_velocity: spin,
            rest: self.tumble.get(record).rest,
        }
    }

    pub(crate) fn rigid_of(&self, record: RecordRef) -> Rigid {
        let Tumble { is_frozen, carried, .. } = self.tumble.get(record);
        Rigid { state: self.state_of(record), is_frozen, carried, drive: self.drive.get(record) }
    }

    pub(crate) fn store_rigid(&self, record: &mut RecordBuf, Rigid { state, is_frozen, carried, drive }: Rigid) {
        let State { position, rotation, linear_velocity: velocity, angular_velocity: spin, rest } = state;
        self.tumble.set(record, Tumble { rest, is_frozen, carried, ..Tumble::default() });
        record.set_body_motion(BodyMotion { position, velocity, rotation, spin });
        self.drive.set(record, drive);
    }

    pub(crate) fn change_rigid(&self, record: &mut RecordBuf, change: impl FnOnce(&mut Rigid)) {
        let mut rigid = self.rigid_of(record.as_ref());
        change(&mut rigid);
        self.store_rigid(record, rigid);
    }
}

#[cfg(test)]
mod tests {
    use tickwire_physics::{MAX_SPIN, Motion};
    use tickwire_sim::WORLD_EXTENT;
    use tickwire_wire::Identity;

    use super::*;
    use crate::{EntityType, Game, GameSpec};

    #[test]
    fn a_record_holds_any_state_exactly() {
        let spec = GameSpec { name: "game".into(), types: vec![EntityType::plain_body()], ..GameSpec::default() };
        let game = Game::new(spec).unwrap();
        let parts = game.parts_of(Identity::default());
        let mut record = game.layout_of(Identity::default()).new_record();
        let mut random = fastrand::Rng::with_seed(1);
        let mut vector = |size: f32| Vec3::from_array([(); 3].map(|()| (2.0 * random.f32() - 1.0) * size));
        for round in 0..2000 {
            let pose = Pose { position: vector(1.2 * WORLD_EXTENT), rotation: Quat::from_scaled_axis(vector(4.0)) };
            let motion = Motion { pose, linear_velocity: vector(120.0), angular_velocity: vector(MAX_SPIN) };
            let state = State { rest: round as u8, ..State::of(motion) };
            let drive = Drive { engine_force: -25.0, is_driven: true, ..Drive::default() };
            let rigid = Rigid { state, is_frozen: round % 3 == 0, carried: (round % 4) as u8, drive };
            parts.store_rigid(&mut record, rigid);
            assert_eq!(parts.rigid_of(record.as_ref()), rigid);
            assert!(record.position().distance(state.pose().position) < 0.002);
        }
    }

    #[test]
    fn a_control_keeps_three_digits_and_is_always_a_number() {
        assert!((widen(shorten(0.4)) - 0.4).abs() < 2e-4);
        assert_eq!([f32::NAN, -0.0].map(shorten), [0, 0]);
        assert!(widen(shorten(f32::INFINITY)) > 1e11 && widen(u32::MAX >> DROPPED_BITS) == 0.0);
    }
}
