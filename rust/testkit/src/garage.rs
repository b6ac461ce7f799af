//! The usual game with rigid bodies: crates, a ball, a car, and a truck with a trailer.

use std::sync::{Arc, LazyLock};

use glam::Vec3;
use tickwire_physics::{
    Description, Geometry, Joint, JointEnd, JointKind, Model, Motion, PhysicsMaterial, Pose, Wheel,
};
use tickwire_session::{BodyScene, BuiltInButtons, EntityType, GameSpec, Level, LevelSpec, PlacedBody, Turn};
use tickwire_wire::{Button, EntityId};

use crate::{Match, Player, levels, skirmish};

/// The entity type of a cube of [`CRATE_SIZE`] and 20 kg, which reports its contacts.
pub const CRATE: u8 = 3;
/// That of a bouncy ball of 10 kg, 2 m across.
pub const BALL: u8 = 4;
/// That of a car of 400 kg. It drives toward +Z.
pub const CAR: u8 = 5;
/// That of the same car with a trailer on a pin.
pub const TRUCK: u8 = 6;

/// The side of a crate, in metres.
pub const CRATE_SIZE: f32 = 0.8;
/// What a car's jump button lifts it with: twice its weight.
const LIFT: f32 = 2.0 * 9.8 * 400.0;

fn bake(description: Description) -> Arc<Model> {
    Arc::new(Model::new(description).expect("the body is valid"))
}

/// What a crate is.
pub fn crate_description() -> Description {
    let material = PhysicsMaterial { friction: 0.6, ..PhysicsMaterial::default() };
    Description { material, ..Description::of(Geometry::Box { size: Vec3::splat(CRATE_SIZE) }, 20.0) }
}

/// A crate of a level, with its middle at a place.
pub fn crate_at(position: Vec3) -> PlacedBody {
    static MODEL: LazyLock<Arc<Model>> = LazyLock::new(|| bake(crate_description()));
    PlacedBody::new("crate", MODEL.clone(), Pose::at(position))
}

fn car() -> PlacedBody {
    let wheel = |(x, z): (f32, f32)| Wheel {
        pose: Pose::at(Vec3::new(x, -0.1, z)),
        is_driven: true,
        is_steered: z > 0.0,
        radius: 0.35,
        rest_length: 0.25,
        friction_slip: 2.0,
        stiffness: 40.0,
        damping_compression: 3.0,
        damping_relaxation: 4.0,
        ..Wheel::default()
    };
    let wheels = [(-0.8, 1.1), (0.8, 1.1), (-0.8, -1.1), (0.8, -1.1)].map(wheel).into();
    let body = Description::of(Geometry::Box { size: Vec3::new(1.6, 0.6, 3.0) }, 400.0);
    PlacedBody::new("car", bake(Description { wheels, ..body }), Pose::at(Vec3::Y * 0.7))
}

/// The game's description. Its soldiers can be attached.
pub fn spec() -> GameSpec {
    let kind = |name: &str, bodies, joints| EntityType {
        name: name.into(),
        body: Some(Arc::new(BodyScene { bodies, joints })),
        ..EntityType::default()
    };
    let vehicle = |name, bodies, joints| EntityType { abilities: vec!["drive".into()], ..kind(name, bodies, joints) };
    let material = PhysicsMaterial { bounce: 0.5, ..PhysicsMaterial::default() };
    let ball = bake(Description { material, ..Description::of(Geometry::Sphere { radius: 1.0 }, 10.0) });
    let trailer =
        PlacedBody { motion: Motion { pose: Pose::at(Vec3::new(0.0, 0.7, -4.0)), ..Motion::default() }, ..car() };
    let end = |body, z| JointEnd { body: Some(body), frame: Pose::at(Vec3::Z * z) };
    let hitch = Joint { ends: [end(0, -2.0), end(1, 2.0)], kind: JointKind::Pin, collides: false };

    let mut spec = skirmish::spec();
    spec.types[usize::from(skirmish::SOLDIER)].attachable = true;
    spec.types.extend([
        kind("crate", vec![PlacedBody { reports_contacts: true, ..crate_at(Vec3::ZERO) }], Vec::new()),
        kind("ball", vec![PlacedBody::new("ball", ball, Pose::IDENTITY)], Vec::new()),
        vehicle("car", vec![car()], Vec::new()),
        vehicle("truck", vec![car(), trailer], vec![hitch]),
        EntityType::plain_body(),
    ]);
    spec
}

/// The ability of vehicles: the stick drives and steers, crouch brakes, and jump lifts.
pub(crate) fn drive(turn: &mut Turn) {
    let (stick, held) = (turn.command().stick.vector(), turn.command().held);
    turn.change_body(|body| {
        body.set_engine_force(600.0 * stick.y);
        body.set_steering(-0.6 * stick.x);
        body.set_brake(if held.has(Button::CROUCH) { 30.0 } else { 0.0 });
        body.apply_force(Vec3::Y * if held.has(Button::JUMP) { LIFT } else { 0.0 }, None);
    });
}

/// A wall of crates across the X axis, with so many in its bottom row and one fewer in each above.
pub fn pyramid(foot: Vec3, bottom_row: u8) -> Vec<PlacedBody> {
    let places = (0..bottom_row).flat_map(|row| (0..bottom_row - row).map(move |column| (row, column)));
    let place = |(row, column): (u8, u8)| {
        let across = f32::from(column) - f32::from(bottom_row - row - 1) / 2.0;
        crate_at(foot + Vec3::new(across * (CRATE_SIZE + 0.05), (f32::from(row) + 0.5) * CRATE_SIZE, 0.0))
    };
    places.map(place).collect()
}

/// The empty yard under another name, before it is checked, with bodies.
pub fn yard_spec(name: &str, bodies: Vec<PlacedBody>) -> LevelSpec {
    LevelSpec { bodies: BodyScene { bodies, joints: Vec::new() }, ..levels::yard(name, []) }
}

/// The empty yard with bodies.
pub fn yard(bodies: Vec<PlacedBody>) -> Arc<Level> {
    levels::checked(yard_spec("garage", bodies))
}

impl Match {
    /// A match of this game on a perfect link, which nobody has joined.
    pub fn with_bodies(level: Arc<Level>) -> Self {
        Self::on(level).playing(spec())
    }

    /// The entity that one of the level's bodies became.
    pub fn level_body(&self, index: usize) -> EntityId {
        self.server().level_body(index).expect("the level has the body").id
    }

    /// Spawns a vehicle, seats a player's character in it, and waits until the player drives it.
    pub fn drive_off(&mut self, player: Player, kind: u8, at: Vec3) -> EntityId {
        let (vehicle, driver) = (self.spawn(kind, at), self.id(player));
        self.server().set_driver(vehicle, Some(driver)).expect("it is a vehicle");
        self.server().attach(driver, vehicle, None, Default::default()).expect("a soldier can be attached");
        self.settle();
        vehicle
    }

    /// The server's pose and velocities of a body.
    pub fn motion_of(&self, id: EntityId) -> Motion {
        self.server().rigid_body(id).expect("it is a body").motion()
    }

    /// Whether the server has a body asleep.
    pub fn is_asleep(&self, id: EntityId) -> bool {
        self.server().rigid_body(id).expect("it is a body").is_asleep()
    }
}
