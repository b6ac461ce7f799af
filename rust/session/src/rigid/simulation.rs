//! One tick of rigid bodies among characters and solids. The server and prediction both come through here.

use glam::Vec3;
use tickwire_physics::{Body, Contact, Joint, Model, Obstacle, ObstacleForm, Scene, Settings, Solver, State, Stirring};
use tickwire_sim::{Bounds, Capsule, Collider, Form, Placement, Region, Solid};
use tickwire_wire::{Entity, EntityId, ViewTime};

use super::{Moved, RigidBody};
use crate::moment::{HeldSnapshot, Seen, Stage};
use crate::parts::rigid::Rigid;
use crate::world::World;

/// What a character weighs to a body, in kilograms.
pub(crate) const CHARACTER_MASS: f32 = 80.0;
/// How fast a character gains speed while it pushes, in m/s². With its mass, this is its strength.
const PUSH_ACCELERATION: f32 = 15.0;
/// A character is lifted off the ground only by a knock of more than this, in m/s.
const LEAST_LIFT: f32 = 1.0;
/// A body that has fallen this many metres below the level has left the world.
const LOST_DEPTH: f32 = 200.0;

/// The level velocity that a character would have after a tick, were it not stopped by what it pushes.
pub(crate) fn tried_velocity(before: Vec3, wish: Vec3, seconds: f32) -> Vec3 {
    before.with_y(0.0).move_towards(wish.with_y(0.0), PUSH_ACCELERATION * seconds)
}

/// A character, as bodies meet it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pusher {
    id: EntityId,
    capsule: Capsule,
    layers: u32,
    /// How it tries to move, over what it rides.
    tried: Vec3,
    rides: Option<EntityId>,
    is_grounded: bool,
    /// Whether it has just shifted its weight on what it rides, which wakes that.
    treads: bool,
}

impl Pusher {
    /// An entity with that body, if it is a character that bodies can meet. `tried` stands for its level velocity.
    pub fn new(stage: Stage, entity: Entity, body: &tickwire_sim::Body, tried: Option<Vec3>) -> Option<Self> {
        let (kind, parts) = (stage.game.type_of(entity.identity)?, stage.game.parts_of(entity.identity));
        let is_free = entity.record.is_alive() && parts.attachment.get(entity.record).carrier().is_none();
        Some(Self {
            id: entity.identity.id,
            capsule: kind.movement.as_ref().filter(|_| is_free)?.capsule(body.position, body.crouched),
            layers: kind.layers.0,
            tried: tried.unwrap_or(body.velocity).with_y(body.velocity.y),
            rides: parts.ride.get(entity.record).map(|ride| ride.solid),
            is_grounded: body.grounded,
            treads: false,
        })
    }

    /// Notes whether it walks on what it rides, has landed on that or has jumped off.
    pub fn treading(self, was_grounded: impl FnOnce() -> bool) -> Self {
        let walks = self.is_grounded && self.tried.with_y(0.0) != Vec3::ZERO;
        Self { treads: self.rides.is_some() && (walks || was_grounded() != self.is_grounded), ..self }
    }

    /// Where it will be after some seconds, if it goes on as it is.
    pub fn after(self, seconds: f32) -> Self {
        let (way, Capsule { a, b, radius }) = (self.tried.with_y(0.0) * seconds, self.capsule);
        Self { capsule: Capsule { a: a + way, b: b + way, radius }, ..self }
    }
}

/// A platform or a structure that moves during the tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MovingSolid {
    id: EntityId,
    from: Placement,
    linear_velocity: Vec3,
    angular_velocity: Vec3,
}

impl MovingSolid {
    pub fn between(id: EntityId, from: Placement, to: Placement, seconds: f32) -> Self {
        let turn = to.rotation() * from.rotation().conjugate();
        // A tick's turn is small, and so its sine stands for it.
        let angular_velocity = turn.xyz() * (2.0 / seconds).copysign(turn.w);
        Self { id, from, linear_velocity: (to.position - from.position) / seconds, angular_velocity }
    }

    /// Where it will be after some seconds, if it goes on as it is.
    pub fn after(self, seconds: f32) -> Self {
        let turn = glam::Quat::from_scaled_axis(self.angular_velocity * seconds);
        let position = self.from.position + self.linear_velocity * seconds;
        Self { from: Placement::oriented(position, (turn * self.from.rotation()).normalize()), ..self }
    }
}

/// Fill in what stirs, call [`Self::step`], and store what it leaves in `stepped` and `knocks`.
#[derive(Default)]
pub(crate) struct Simulation {
    /// The bodies to step. Any other that is awake stands still.
    pub awake: Vec<u32>,
    pub pushers: Vec<Pusher>,
    pub solids: Vec<MovingSolid>,
    /// Boxes in which all bodies wake.
    pub disturbed: Vec<Bounds>,

    /// The bodies that have changed, in the order of ids.
    pub stepped: Vec<(EntityId, Rigid)>,
    /// Those of them that are out of the world.
    pub lost: Vec<EntityId>,
    pub contacts: Vec<Contact>,
    /// How many bodies had to wait for their turn.
    pub waiting: usize,
    /// The characters that have pushed a body or been hit by one, each with its new velocity.
    pub knocks: Vec<(EntityId, Vec3)>,

    solver: Solver,
    obstacles: Vec<Obstacle<'static>>,
    /// By the place of each pusher.
    impulses: Vec<Vec3>,
}

impl Simulation {
    /// `world` finds what is near a place, and `moved` has the bodies that it may miss. `live` has every state.
    pub fn step<'a, 'b>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        moved: &[Moved],
        live: &dyn Fn(EntityId) -> Option<Entity<'b>>,
    ) {
        let stage = world.stage;
        let sleeps = |id: &EntityId| {
            live(*id).and_then(|it| stage.rigid_body(it)).is_some_and(|it| it.is_asleep() && !it.is_frozen())
        };
        let trodden = self.pushers.iter().filter(|pusher| pusher.treads).filter_map(|pusher| pusher.rides);
        self.awake.extend(trodden.filter(sleeps).map(|id| id.0));
        self.awake.sort_unstable();
        self.awake.dedup();
        self.pushers.sort_unstable_by_key(|pusher| pusher.id);
        self.solids.sort_unstable_by_key(|solid| solid.id);
        let scene =
            Surroundings { world, moved, live, awake: &self.awake, pushers: &self.pushers, solids: &self.solids };
        let mut obstacles = emptied(std::mem::take(&mut self.obstacles));
        obstacles.extend(self.pushers.iter().map(|pusher| scene.obstacle_of(pusher)));
        obstacles.extend(self.solids.iter().filter_map(|moving| {
            let solid = Solid { placement: moving.from, ..scene.seen(moving.id)?.solid(stage)? };
            let MovingSolid { id, linear_velocity, angular_velocity, .. } = *moving;
            Some(Obstacle { id: id.0, form: ObstacleForm::Solid(solid), linear_velocity, angular_velocity })
        }));

        let settings = Settings { delta: stage.rate.seconds(), ..stage.game.spec().physics };
        let tick = world.moment.view.older.0;
        let stirring = Stirring { tick, awake: &self.awake, obstacles: &obstacles, disturbed: &self.disturbed };
        let outcome = self.solver.step(&scene, stirring, &settings);
        self.contacts.clone_from(&outcome.contacts);
        self.waiting = outcome.waiting;
        self.stepped.clear();
        self.lost.clear();
        for &(id, mut state) in &outcome.states {
            let Some(body) = scene.rigid_body(id) else { continue };
            if is_lost(stage, body.model(), &state) {
                self.lost.push(EntityId(id));
                state.sleep();
            }
            let carried = if state.is_asleep() { 0 } else { scene.carriage(id, &outcome.contacts) };
            let mut rigid = Rigid { state, carried, ..body.rigid };
            rigid.drive.spend();
            self.stepped.push((EntityId(id), rigid));
        }
        self.obstacles = emptied(obstacles);
        self.knock();
        self.awake.clear();
        self.pushers.clear();
        self.solids.clear();
        self.disturbed.clear();
    }

    fn knock(&mut self) {
        self.impulses.clear();
        self.impulses.resize(self.pushers.len(), Vec3::ZERO);
        for contact in &self.contacts {
            let place = contact.other.and_then(|id| self.pushers.binary_search_by_key(&id, |it| it.id.0).ok());
            let stands_on_it = |it: &Pusher| {
                it.rides == Some(EntityId(contact.body)) || it.is_grounded && contact.normal == Vec3::NEG_Y
            };
            if let Some(place) = place.filter(|&place| !stands_on_it(&self.pushers[place])) {
                self.impulses[place] -= contact.normal * contact.impulse;
            }
        }
        self.knocks.clear();
        let knocked = self.pushers.iter().zip(&self.impulses).filter(|(_, impulse)| **impulse != Vec3::ZERO);
        self.knocks.extend(knocked.map(|(pusher, impulse)| {
            let velocity = pusher.tried + *impulse / CHARACTER_MASS;
            (pusher.id, if pusher.is_grounded && velocity.y < LEAST_LIFT { velocity.with_y(0.0) } else { velocity })
        }));
    }
}

/// Keeps the memory of a list for obstacles that borrow from something else.
fn emptied<'b>(mut list: Vec<Obstacle<'_>>) -> Vec<Obstacle<'b>> {
    list.clear();
    list.into_iter().map(|_| unreachable!("the list is empty")).collect()
}

pub(crate) fn is_lost(stage: Stage, model: &Model, state: &State) -> bool {
    let falls = stage.game.spec().physics.gravity.y * model.description().gravity_scale < 0.0;
    state.has_left_world() || falls && state.pose().position.y < stage.level.world.bounds().min.y - LOST_DEPTH
}

struct Surroundings<'s, 'a, 'b, S> {
    world: World<'a, S>,
    moved: &'s [Moved],
    live: &'s dyn Fn(EntityId) -> Option<Entity<'b>>,
    awake: &'s [u32],
    pushers: &'s [Pusher],
    solids: &'s [MovingSolid],
}

impl<'a, 'b, S: HeldSnapshot<'a>> Surroundings<'_, 'a, 'b, S> {
    /// An entity that can be met, as it is now.
    fn seen(&self, id: EntityId) -> Option<Seen<'b>> {
        let seen = Seen::of((self.live)(id)?, ViewTime::default());
        (seen.is_alive() && seen.attachment(self.world.stage.game).carrier().is_none()).then_some(seen)
    }

    fn rigid_body(&self, id: u32) -> Option<RigidBody<'a>> {
        self.world.stage.rigid_body(self.seen(EntityId(id))?.entity())
    }

    fn is_stepped(&self, id: u32) -> bool {
        self.awake.binary_search(&id).is_ok()
    }

    fn moving_solid(&self, id: u32) -> Option<&MovingSolid> {
        self.solids.binary_search_by_key(&id, |solid| solid.id.0).ok().map(|place| &self.solids[place])
    }

    fn obstacle_of(&self, pusher: &Pusher) -> Obstacle<'static> {
        let ridden = pusher.rides.and_then(|EntityId(id)| match self.rigid_body(id) {
            Some(body) => Some(body.model().velocity_at(&body.rigid.state, pusher.capsule.a)),
            None => self.moving_solid(id).map(|solid| solid.linear_velocity),
        });
        Obstacle {
            id: pusher.id.0,
            form: ObstacleForm::Character {
                capsule: pusher.capsule,
                mass: CHARACTER_MASS,
                layers: pusher.layers,
                is_standing: pusher.is_grounded,
            },
            linear_velocity: pusher.tried + ridden.unwrap_or_default(),
            angular_velocity: Vec3::ZERO,
        }
    }

    /// What [`Rigid::carried`] becomes for a body.
    fn carriage(&self, id: u32, contacts: &[Contact]) -> u8 {
        if self.solids.is_empty() {
            return 0;
        }
        let own = contacts[contacts.partition_point(|contact| contact.body < id)..].iter();
        let others = own.take_while(|contact| contact.body == id).filter_map(|contact| contact.other);
        let carriage = others.map(|other| match self.moving_solid(other) {
            Some(_) => Rigid::ON_MOVING_SOLID,
            None => self.rigid_body(other).map_or(0, |body| body.rigid.carried.saturating_sub(1)),
        });
        carriage.max().unwrap_or(0)
    }
}

impl<'a, S: HeldSnapshot<'a>> Scene for Surroundings<'_, 'a, '_, S> {
    fn level(&self) -> &Collider {
        &self.world.stage.level.world
    }

    fn body(&self, id: u32) -> Option<Body<'_>> {
        let body = self.rigid_body(id)?;
        let Rigid { state, is_frozen, drive, .. } = body.rigid;
        let is_frozen = is_frozen || !state.is_asleep() && !self.is_stepped(id);
        Some(Body { model: body.model(), state, controls: drive.controls(), is_frozen })
    }

    fn resting_near(&self, bounds: Bounds, visit: &mut dyn FnMut(u32)) {
        let mut test = |EntityId(id)| {
            let is_near = |body: RigidBody| body.model().bounds(body.rigid.state.pose()).touches(bounds);
            if !self.is_stepped(id) && self.rigid_body(id).is_some_and(is_near) {
                visit(id);
            }
        };
        self.world.each_solid_near(Region::Within(bounds), |seen| test(seen.identity.id));
        self.moved.iter().filter(|moved| moved.bounds.touches(bounds)).for_each(|moved| test(moved.id));
    }

    fn obstacles_near<'s>(&'s self, bounds: Bounds, visit: &mut dyn FnMut(Obstacle<'s>)) {
        let stage = self.world.stage;
        self.world.each_near(Region::Within(bounds), |near| {
            let id = near.identity.id;
            if stage.game.parts_of(near.identity).is_rigid()
                || self.moving_solid(id.0).is_some()
                || self.pushers.binary_search_by_key(&id, |pusher| pusher.id).is_ok()
            {
                return;
            }
            let Some(thing) = self.seen(id).and_then(|seen| seen.thing(stage)) else { return };
            let form = match thing.form {
                Form::Solid(solid) => ObstacleForm::Solid(solid),
                Form::Character(capsule) => {
                    ObstacleForm::Character { capsule, mass: CHARACTER_MASS, layers: thing.layers, is_standing: false }
                }
                Form::Open => return,
            };
            visit(Obstacle { id: id.0, form, linear_velocity: Vec3::ZERO, angular_velocity: Vec3::ZERO });
        });
    }

    fn joints_of(&self, id: u32, visit: &mut dyn FnMut(&Joint)) {
        let (stage, Some(entity)) = (self.world.stage, (self.live)(EntityId(id))) else { return };
        let member = stage.game.parts_of(entity.identity).member.get(entity.record);
        let Some(found) = stage.body_scene(member.scene) else { return };
        for index in found.joints.of_body(member.index) {
            let mut joint =
                found.scene.joints[index].renumbered(|body| id.wrapping_sub(member.index).wrapping_add(body));
            for end in joint.ends.iter_mut().filter(|end| end.body.is_none()) {
                end.frame = member.anchor.then(end.frame);
            }
            visit(&joint);
        }
    }
}
