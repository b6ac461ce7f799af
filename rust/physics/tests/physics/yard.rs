//! A small world that keeps its bodies as a server does, and things to put in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use tickwire_physics::*;
use tickwire_sim::{Bounds, Capsule, Collider, ColliderBuilder, Placement, Solid};

#[derive(Clone)]
pub struct Prop {
    pub model: Arc<Model>,
    pub state: State,
    pub controls: Controls,
    pub is_frozen: bool,
}

/// A platform, or with no collider a character of 80 kg.
#[derive(Clone)]
pub struct Mover {
    pub collider: Option<Arc<Collider>>,
    pub position: Vec3,
    pub velocity: Vec3,
}

#[derive(Clone)]
pub struct Yard {
    level: Arc<Collider>,
    pub props: BTreeMap<u32, Prop>,
    pub joints: Vec<Joint>,
    pub movers: Vec<Mover>,
    pub settings: Settings,
    pub outcome: Outcome,
    pub awake: BTreeSet<u32>,
    resting: RestingIndex,
    disturbed: Vec<Bounds>,
    tick: u32,
}

/// The id of the first mover.
pub const MOVER: u32 = 1_000_000;

impl Scene for Yard {
    fn level(&self) -> &Collider {
        &self.level
    }

    fn body(&self, id: u32) -> Option<Body<'_>> {
        let Prop { model, state, controls, is_frozen } = self.props.get(&id)?;
        Some(Body { model, state: *state, controls: *controls, is_frozen: *is_frozen })
    }

    fn resting_near(&self, bounds: Bounds, visit: &mut dyn FnMut(u32)) {
        self.resting.near(bounds, visit);
    }

    fn obstacles_near<'a>(&'a self, _: Bounds, _: &mut dyn FnMut(Obstacle<'a>)) {}

    fn joints_of(&self, id: u32, visit: &mut dyn FnMut(&Joint)) {
        self.joints.iter().filter(|joint| joint.ends.iter().any(|end| end.body == Some(id))).for_each(visit);
    }
}

impl Yard {
    pub fn on(level: Collider) -> Self {
        Self {
            level: Arc::new(level),
            props: BTreeMap::new(),
            joints: Vec::new(),
            movers: Vec::new(),
            settings: Settings::default(),
            outcome: Outcome::default(),
            awake: BTreeSet::new(),
            resting: RestingIndex::default(),
            disturbed: Vec::new(),
            tick: 0,
        }
    }

    /// On a slab whose top is at zero.
    pub fn flat() -> Self {
        Self::on(level(|level| level.add_box(at(0.0, -1.0, 0.0), Vec3::new(4000.0, 2.0, 4000.0))))
    }

    pub fn empty() -> Self {
        Self::on(Collider::default())
    }

    pub fn add(&mut self, model: &Arc<Model>, position: Vec3) -> u32 {
        self.add_at(model, Pose::at(position))
    }

    pub fn add_at(&mut self, model: &Arc<Model>, pose: Pose) -> u32 {
        let id = self.props.last_key_value().map_or(1, |(id, _)| id + 1);
        let prop =
            Prop { model: model.clone(), state: State::at(pose), controls: Controls::default(), is_frozen: false };
        self.props.insert(id, prop);
        self.awake.insert(id);
        id
    }

    pub fn remove(&mut self, id: u32) {
        self.disturbed.extend(self.resting.remove(id));
        self.awake.remove(&id);
        self.props.remove(&id);
    }

    pub fn change(&mut self, id: u32, change: impl FnOnce(&mut Prop)) {
        let prop = self.props.get_mut(&id).unwrap();
        change(prop);
        if prop.state.is_asleep() || prop.is_frozen {
            self.awake.remove(&id);
            self.resting.insert(id, prop.model.bounds(prop.state.pose()));
        } else {
            self.awake.insert(id);
            self.resting.remove(id);
        }
    }

    pub fn throw(&mut self, id: u32, velocity: Vec3) {
        self.change(id, |prop| prop.state.set_linear_velocity(velocity));
    }

    pub fn control(&mut self, id: u32, controls: Controls) {
        self.change(id, |prop| {
            prop.controls = controls;
            prop.state.wake();
        });
    }

    /// Joins two bodies, or one and the world, as they stand.
    pub fn join(&mut self, bodies: [Option<u32>; 2], pose: Pose, kind: JointKind) {
        let frame_in = |body: Option<u32>| body.map_or(pose, |id| self.motion(id).pose.inverse().then(pose));
        let ends = bodies.map(|body| JointEnd { body, frame: frame_in(body) });
        self.joints.push(Joint { ends, kind, collides: false });
    }

    pub fn motion(&self, id: u32) -> Motion {
        self.props[&id].state.motion()
    }

    pub fn position(&self, id: u32) -> Vec3 {
        self.motion(id).pose.position
    }

    pub fn velocity(&self, id: u32) -> Vec3 {
        self.motion(id).linear_velocity
    }

    pub fn states(&self) -> Vec<State> {
        self.props.values().map(|prop| prop.state).collect()
    }

    pub fn step(&mut self, solver: &mut Solver) {
        let awake = Vec::from_iter(self.awake.iter().copied());
        let obstacles = Vec::from_iter((MOVER..).zip(&self.movers).map(|(id, mover)| {
            let form = match &mover.collider {
                Some(collider) => {
                    ObstacleForm::Solid(Solid { collider, placement: Placement::new(mover.position, 0.0) })
                }
                None => ObstacleForm::Character {
                    capsule: Capsule::upright(mover.position, 0.4, 1.8),
                    mass: 80.0,
                    layers: 1,
                    is_standing: false,
                },
            };
            Obstacle { id, form, linear_velocity: mover.velocity, angular_velocity: Vec3::ZERO }
        }));
        let stirring = Stirring { tick: self.tick, awake: &awake, obstacles: &obstacles, disturbed: &self.disturbed };
        self.outcome = solver.step(self, stirring, &self.settings).clone();
        for (id, state) in self.outcome.states.clone() {
            self.change(id, |prop| prop.state = state);
        }
        self.movers.iter_mut().for_each(|mover| mover.position += mover.velocity * self.settings.delta);
        self.disturbed.clear();
        self.tick += 1;
    }

    pub fn run(&mut self, seconds: f32) {
        self.watch(seconds, |_| {});
    }

    /// Runs, and calls `each` after every tick.
    pub fn watch(&mut self, seconds: f32, mut each: impl FnMut(&mut Self)) {
        let mut solver = Solver::default();
        for _ in 0..(seconds / self.settings.delta).round() as u32 {
            self.step(&mut solver);
            each(self);
        }
    }

    /// Rows of crates that are half a metre wide, with `base` in the lowest.
    pub fn add_pyramid(&mut self, middle: Vec3, base: u32) {
        let small = model(cube(0.5, 2.0));
        for row in 0..base {
            for column in 0..base - row {
                let across = column as f32 - (base - row - 1) as f32 / 2.0;
                self.add(&small, middle + Vec3::new(across * 0.55, 0.25 + row as f32 * 0.5, 0.0));
            }
        }
    }
}

pub fn level(build: impl FnOnce(&mut ColliderBuilder)) -> Collider {
    let mut builder = ColliderBuilder::default();
    build(&mut builder);
    builder.build().unwrap()
}

/// Rolling ground, 64 m across.
pub fn hills() -> Collider {
    let height = |index: u32| 0.3 * libm::sinf((index % 65) as f32 * 0.5) * libm::cosf((index / 65) as f32 * 0.4) - 0.3;
    level(|level| level.add_height_map(Affine3A::IDENTITY, 65, 65, (0..65 * 65).map(height).collect()))
}

pub fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

/// Avoids glam's rotations, which use the platform's trigonometry.
pub fn turn(axis: Vec3, angle: f32) -> Quat {
    let (sin, cos) = libm::sincosf(angle / 2.0);
    Quat::from_xyzw(axis.x * sin, axis.y * sin, axis.z * sin, cos)
}

pub fn model(description: Description) -> Arc<Model> {
    Arc::new(Model::new(description).unwrap())
}

pub fn cube(side: f32, mass: f32) -> Description {
    Description::of(Geometry::Box { size: Vec3::splat(side) }, mass)
}

pub fn ball(radius: f32, mass: f32) -> Description {
    Description::of(Geometry::Sphere { radius }, mass)
}

/// One body of each kind of shape, and one of two shapes. Each is 0.6 m high.
pub fn every_shape() -> Vec<Description> {
    let corner = |index: u32| {
        let (sin, cos) = libm::sincosf((index / 2) as f32 * std::f32::consts::TAU / 12.0);
        Vec3::new(0.3 * cos, (index % 2) as f32 * 0.6 - 0.3, 0.3 * sin)
    };
    let end =
        |x| PlacedShape { geometry: Geometry::Box { size: Vec3::new(0.2, 0.6, 0.4) }, pose: Pose::at(Vec3::X * x) };
    vec![
        cube(0.6, 5.0),
        ball(0.3, 5.0),
        Description::of(Geometry::Capsule { radius: 0.2, height: 0.6 }, 5.0),
        Description::of(Geometry::Cylinder { radius: 0.25, height: 0.6 }, 5.0),
        Description::of(Geometry::Hull((0..24).map(corner).collect()), 5.0),
        Description { shapes: vec![end(-0.1), end(0.1)], ..cube(1.0, 5.0) },
    ]
}

/// A car of 800 kg that is steered in front and driven behind. It faces +Z, and stands about 0.3 m above the ground.
pub fn car() -> Description {
    let wheel = |x: f32, z: f32| Wheel {
        pose: Pose::at(Vec3::new(x, 0.0, z)),
        is_steered: z > 0.0,
        is_driven: z < 0.0,
        radius: 0.35,
        rest_length: 0.2,
        friction_slip: 2.0,
        stiffness: 40.0,
        damping_compression: 2.0,
        damping_relaxation: 2.5,
        ..Wheel::default()
    };
    Description {
        shapes: vec![PlacedShape {
            geometry: Geometry::Box { size: Vec3::new(1.6, 0.8, 3.6) },
            pose: Pose::at(Vec3::Y * 0.2),
        }],
        mass: 800.0,
        centre_of_mass: Some(Vec3::ZERO),
        wheels: vec![wheel(0.8, 1.2), wheel(-0.8, 1.2), wheel(0.8, -1.2), wheel(-0.8, -1.2)],
        ..Description::default()
    }
}

#[track_caller]
pub fn assert_near(found: f32, wanted: f32, within: f32) {
    assert!((found - wanted).abs() <= within, "{found} is not within {within} of {wanted}");
}
