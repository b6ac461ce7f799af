//! Turns each shot that a weapon has allowed into rays and launches, by its settings or by its script.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec3;
use tickwire_sim::{Convex, Filter, MovementSettings, Ray, Sweep, Thing, aim_angles, aim_direction};
use tickwire_wire::{Aim, Buttons, Command, Contact, EntityId, Identity, Pellet, RecordBuf, ViewTime};

use super::{Abilities, Firing, Launching, Output, Pawn, Steering, Stepper, Turn};
use crate::game::{EntityType, MAX_PELLETS, Weapon};
use crate::moment::{HeldSnapshot, Seen};
use crate::parts::weapons::Round;
use crate::parts::{Arsenal, Contacts, Dice, triggers};
use crate::server::CHEST;
use crate::settings::MAX_LAUNCHES;
use crate::world::{Query, Tracer, World};

/// The most rays and launches of one command.
const MAX_FIRINGS: usize = 128;
/// The most entities that a script's ray may pass through by name.
const MAX_EXCLUDED: usize = 8;

/// A weapon has gone off, and what comes out of it is yet to be decided.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pull {
    pub round: Round,
    pub origin: Vec3,
    /// With recoil.
    pub aim: Aim,
    pub view: ViewTime,
}

/// How many rays and launches the outputs of a command stand for, and how many of them are launches.
fn fired(kind: &EntityType, outputs: &[Output]) -> (usize, usize) {
    outputs.iter().fold((0, 0), |(all, launches), output| {
        let (count, is_launch) = match output {
            Output::Pulled(pull) => {
                let weapon = &kind.weapons[usize::from(pull.round.weapon)];
                (weapon.pellets.into(), weapon.projectile.is_some())
            }
            Output::Fired(_) => (1, false),
            Output::Launched(..) => (1, true),
            _ => (0, false),
        };
        (all + count, launches + if is_launch { count } else { 0 })
    })
}

fn fits(kind: &EntityType, outputs: &[Output], count: usize, is_launch: bool) -> bool {
    let (all, launches) = fired(kind, outputs);
    all + count <= MAX_FIRINGS && (!is_launch || launches + count <= MAX_LAUNCHES)
}

/// Whether a command may fire a weapon once more.
pub(crate) fn has_room(kind: &EntityType, outputs: &[Output], weapon: u8) -> bool {
    let weapon = &kind.weapons[usize::from(weapon)];
    fits(kind, outputs, weapon.pellets.into(), weapon.projectile.is_some())
}

/// How far a ray goes, and what it meets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reach {
    pub length: f32,
    pub radius: f32,
    pub mask: u32,
    /// Filled up with the id that nothing has.
    pub exclude: [EntityId; MAX_EXCLUDED],
}

/// The worlds that a shooter saw, whichever end holds them. Each is without the shooter and what it carries.
pub(crate) trait Sights {
    fn cast(&self, tracer: &mut Tracer, eye: Eye, sweep: Sweep, query: Query) -> Option<(Contact, f32)>;
    fn overlap(&self, tracer: &mut Tracer, eye: Eye, shape: Convex, query: Query) -> Vec<EntityId>;
    fn centre(&self, eye: Eye, entity: EntityId) -> Option<Vec3>;
    fn identity(&self, eye: Eye, entity: EntityId) -> Option<Identity>;
}

/// Who looks, and when.
#[derive(Clone, Copy)]
pub(crate) struct Eye {
    own: EntityId,
    view: ViewTime,
}

impl<'a, S: HeldSnapshot<'a>, F: Fn(ViewTime) -> World<'a, S>> Sights for F {
    fn cast(&self, tracer: &mut Tracer, eye: Eye, sweep: Sweep, query: Query) -> Option<(Contact, f32)> {
        let world = self(eye.view);
        let skips =
            |seen: &Seen| seen.goes_with(world.stage.game, eye.own) || query.exclude.contains(&seen.identity.id);
        tracer.cast_but(world, sweep, query.mask, skips)
    }

    fn overlap(&self, tracer: &mut Tracer, eye: Eye, shape: Convex, query: Query) -> Vec<EntityId> {
        let world = self(eye.view);
        let is_own = |id| world.find(id).is_some_and(|seen| seen.goes_with(world.stage.game, eye.own));
        let mut found = tracer.overlap(world, shape, query.mask);
        found.retain(|&id| !is_own(id) && !query.exclude.contains(&id));
        found
    }

    fn centre(&self, eye: Eye, entity: EntityId) -> Option<Vec3> {
        let world = self(eye.view);
        let (seen, game) = (world.find(entity)?, world.stage.game);
        let kind = game.type_of(seen.identity)?;
        let own = match (&kind.movement, &kind.solid) {
            (Some(it), _) => Vec3::Y * CHEST * (it.height + (it.crouch_height - it.height) * seen.crouch(game)),
            (None, Some(solid)) => solid.bounds().min.midpoint(solid.bounds().max),
            (None, None) => Vec3::ZERO,
        };
        Some(seen.placement(world.stage).to_world(own))
    }

    fn identity(&self, eye: Eye, entity: EntityId) -> Option<Identity> {
        Some(self(eye.view).find(entity)?.identity)
    }
}

/// One shot, while its rays and launches are being decided.
pub struct Discharge<'a> {
    pull: Pull,
    eye: Eye,
    sights: &'a dyn Sights,
    tracer: &'a mut Tracer,
    pellets: u8,
}

impl Discharge<'_> {
    /// The weapon, as an index among those of the shooter's type.
    pub fn weapon(&self) -> u8 {
        self.pull.round.weapon
    }

    fn settings<'b>(&self, turn: &Turn<'_, 'b>) -> &'b Weapon {
        &turn.pawn.kind.weapons[usize::from(self.weapon())]
    }

    /// Where the shooter's eye was.
    pub fn origin(&self) -> Vec3 {
        self.pull.origin
    }

    /// Where its crosshair pointed.
    pub fn direction(&self) -> Vec3 {
        aim_direction(self.pull.aim.yaw(), self.pull.aim.pitch())
    }

    /// How far the shot was charged, from 0 to 1.
    pub fn charge(&self, turn: &Turn) -> f32 {
        self.settings(turn).charge_of(self.pull.round.charge)
    }

    /// How far the weapon's settings would let a pellet stray.
    pub fn spread(&self) -> f32 {
        self.pull.round.spread
    }

    /// The layers that stop the weapon's rays.
    pub fn mask(&self, turn: &Turn) -> u32 {
        self.settings(turn).mask
    }

    /// The next of the random numbers that only the shooter's shots use.
    pub fn random(&self, turn: &mut Turn) -> u32 {
        turn.pawn.parts.weapons.dice.change(turn.pawn.record, Dice::throw)
    }

    /// A direction that is anywhere, evenly, within an angle of a unit one.
    pub fn scatter(&self, turn: &mut Turn, direction: Vec3, angle: f32) -> Vec3 {
        if angle == 0.0 {
            return direction;
        }
        let throw = self.random(turn);
        let [around, out] = [throw >> 16, throw & 0xffff].map(|half| half as f32 / 65_536.0);
        let (tilted, (side, up)) =
            (aim_direction(around * TAU, FRAC_PI_2 - angle * out.sqrt()), direction.any_orthonormal_pair());
        (direction * tilted.y + side * tilted.x + up * tilted.z).normalize()
    }

    /// The first thing that a sweep meets, hitboxes included, as the shooter saw them when it fired.
    pub fn cast(&mut self, sweep: Sweep, query: Query) -> Option<(Contact, f32)> {
        self.sights.cast(self.tracer, self.eye, sweep, query)
    }

    /// The entities that a shape touches, in that same world.
    pub fn overlap(&mut self, shape: Convex, query: Query) -> Vec<EntityId> {
        self.sights.overlap(self.tracer, self.eye, shape, query)
    }

    /// The chest of a character, or the middle of another entity, in that same world.
    pub fn centre(&self, entity: EntityId) -> Option<Vec3> {
        self.sights.centre(self.eye, entity)
    }

    /// The entity that has an id, in that same world.
    pub fn identity(&self, entity: EntityId) -> Option<Identity> {
        self.sights.identity(self.eye, entity)
    }

    /// Fires a ray as one of the shot's pellets.
    pub fn shoot(&mut self, turn: &mut Turn, ray: Ray, query: Query) -> Result<(), String> {
        let mut exclude = [EntityId::default(); MAX_EXCLUDED];
        let too_many = || format!("a ray that is fired may exclude at most {MAX_EXCLUDED} entities; use `mask`");
        exclude.get_mut(..query.exclude.len()).ok_or_else(too_many)?.copy_from_slice(query.exclude);
        let reach = Reach { length: ray.length, radius: ray.radius, mask: query.mask, exclude };
        self.check_room(turn, false).map(|()| self.emit_ray(turn, ray.origin, ray.direction, reach))
    }

    /// Launches the weapon's projectile with a velocity.
    pub fn launch(&mut self, turn: &mut Turn, origin: Vec3, velocity: Vec3) -> Result<(), String> {
        self.settings(turn).projectile.as_ref().ok_or("the weapon has no `projectile`")?;
        self.check_room(turn, true).map(|()| self.emit_projectile(turn, origin, velocity))
    }

    fn check_room(&self, turn: &Turn, is_launch: bool) -> Result<(), String> {
        match usize::from(self.pellets) < MAX_PELLETS && fits(turn.pawn.kind, turn.outputs, 1, is_launch) {
            true => Ok(()),
            false => Err(format!(
                "a shot may have {MAX_PELLETS} rays and launches, and a tick {MAX_FIRINGS}, of which {MAX_LAUNCHES} \
                 launches; this one was left out"
            )),
        }
    }

    fn next_pellet(&mut self) -> Pellet {
        self.pellets += 1;
        Pellet { number: self.pellets - 1, charge: self.pull.round.charge, ..Pellet::default() }
    }

    fn emit_ray(&mut self, turn: &mut Turn, origin: Vec3, direction: Vec3, reach: Reach) {
        let (pawn, weapon, view, pellet) = (&*turn.pawn, self.weapon(), self.pull.view, self.next_pellet());
        let player = pawn.parts.control.get(pawn.record.as_ref()).player().unwrap_or(pawn.identity.id);
        turn.outputs.push(Output::Fired(Firing { weapon, origin, direction, reach, pellet, player, view }));
    }

    fn emit_projectile(&mut self, turn: &mut Turn, origin: Vec3, velocity: Vec3) {
        turn.launch(Launching { pellet: self.next_pellet(), ..Launching::new(self.weapon(), origin, velocity) });
    }

    /// What a weapon with no script does. Room was kept for it.
    fn by_settings(&mut self, turn: &mut Turn) {
        let weapon = self.settings(turn);
        let reach = Reach { length: weapon.range, radius: 0.0, mask: weapon.mask, exclude: Default::default() };
        for _ in 0..weapon.pellets {
            let direction = self.scatter(turn, self.direction(), self.spread());
            match &weapon.projectile {
                Some(projectile) => self.emit_projectile(turn, self.origin(), direction * projectile.ballistics.speed),
                None => self.emit_ray(turn, self.origin(), direction, reach),
            }
        }
    }
}

/// What the shots of one step need besides its turn.
struct Range<'a> {
    sights: &'a dyn Sights,
    tracer: &'a mut Tracer,
}

impl Stepper {
    /// Decides every shot among the step's outputs.
    pub(super) fn discharge<'a>(
        &mut self,
        pawn: &mut Pawn<'a>,
        steering: &mut Steering,
        find: &dyn Fn(EntityId) -> Option<Seen<'a>>,
        sights: &dyn Sights,
        scripts: &mut dyn Abilities,
    ) {
        let Self { mover, outputs, tracer, check_abilities, hold_fire, .. } = self;
        let (turn, mut range) =
            (&mut Turn { pawn, mover, outputs, steering, find, is_trial: false }, Range { sights, tracer });
        // A script may fire its own weapon again, so there must be an end.
        for _ in 0..if *hold_fire { 0 } else { MAX_FIRINGS } {
            let Some(index) = turn.outputs.iter().position(|output| matches!(output, Output::Pulled(_))) else { break };
            let Output::Pulled(pull) = turn.outputs.remove(index) else { break };
            turn.steering.fired |= 1 << pull.round.weapon;
            if turn.pawn.kind.weapons[usize::from(pull.round.weapon)].script.is_none() {
                range.shot(turn, pull).by_settings(turn);
            } else if *check_abilities {
                range.run_twice(turn, pull, scripts);
            } else {
                scripts.fire(&mut range.shot(turn, pull), turn);
            }
        }
    }

    /// Decides the shots that the rules have had an entity fire, outside any command. `command` only names them.
    pub fn discharge_for_rules<'a>(
        &mut self,
        world: World<'a, impl HeldSnapshot<'a>>,
        identity: Identity,
        record: &mut RecordBuf,
        command: &Command,
        pulls: &mut Vec<Output>,
        scripts: &mut dyn Abilities,
    ) {
        let (stage, standing) = (world.stage, MovementSettings::default());
        self.outputs.clear();
        self.outputs.append(pulls);
        self.mover.take_squeeze();
        let (Some(kind), parts) = (stage.game.type_of(identity), stage.game.parts_of(identity)) else { return };
        let (movement, body) = (kind.movement.as_ref().unwrap_or(&standing), parts.body_of(record.as_ref()));
        let skips = |thing: &Thing| thing.id == identity.id.0;
        let space = world.space(movement.mask).through(Filter { mask: movement.mask, skips: &skips });
        let way = triggers::Way::from(body.position);
        let pawn = &mut Pawn { stage, identity, kind, parts, movement, command, record, body, space, way };
        let steering = &mut Steering::new(Contacts::default(), Buttons::default(), None);
        self.discharge(pawn, steering, &|id| world.find(id), &|_: ViewTime| world, scripts);
        parts.store_body(pawn.record, &pawn.body);
    }
}

impl Range<'_> {
    fn shot(&mut self, turn: &Turn, pull: Pull) -> Discharge<'_> {
        let eye = Eye { own: turn.pawn.identity.id, view: pull.view };
        Discharge { pull, eye, sights: self.sights, tracer: self.tracer, pellets: 0 }
    }

    fn run_twice(&mut self, turn: &mut Turn, pull: Pull, scripts: &mut dyn Abilities) {
        let (mut record, mut outputs, mut steering) = (turn.pawn.record.clone(), turn.outputs.clone(), *turn.steering);
        let pawn = &mut Pawn { record: &mut record, ..*turn.pawn };
        let find = &|id| (turn.find)(id);
        let twin =
            &mut Turn { pawn, mover: turn.mover, outputs: &mut outputs, steering: &mut steering, find, is_trial: true };
        scripts.fire(&mut self.shot(twin, pull), twin);
        pawn.parts.store_body(pawn.record, &pawn.body);

        scripts.fire(&mut self.shot(turn, pull), turn);
        let pawn = &*turn.pawn;
        let mut kept = pawn.record.clone();
        pawn.parts.store_body(&mut kept, &pawn.body);
        let field = pawn.stage.game.layout_of(pawn.identity).first_difference(record.as_ref(), kept.as_ref());
        let rays = |outputs: &[Output]| -> Vec<_> {
            let ray = |output: &Output| match output {
                Output::Fired(ray) => Some((ray.origin, ray.direction, Some(ray.reach))),
                Output::Launched(launch, _) => Some((launch.origin, launch.velocity, None)),
                _ => None,
            };
            outputs.iter().map(ray).collect()
        };
        if let Some(field) = field.or((rays(&outputs) != rays(turn.outputs)).then_some("rays and launches")) {
            scripts.report_weapon_mismatch(pawn.identity, pull.round.weapon, field);
        }
    }
}

impl Turn<'_, '_> {
    /// The character's weapons.
    pub fn arsenal(&mut self) -> Arsenal<'_, &mut RecordBuf> {
        self.pawn.arsenal()
    }

    /// Fires a weapon if it is ready, and says whether it was. By default the shot leaves from the eye, along the aim.
    pub fn fire(&mut self, weapon: u8, direction: Option<Vec3>, origin: Option<Vec3>) -> bool {
        let (command, pawn) = (self.pawn.command, &mut *self.pawn);
        let Some(round) = has_room(pawn.kind, self.outputs, weapon).then(|| pawn.arsenal().fire(weapon)).flatten()
        else {
            return false;
        };
        let pull = Pull::along(round, pawn.eye(command.shot_aim().yaw()), command.shot_aim(), command.view);
        self.outputs.push(Output::Pulled(pull.redirected(direction, origin)));
        self.steering.fired |= 1 << weapon;
        true
    }

    /// The weapons that have fired in this command so far, as a bit each.
    pub fn fired(&self) -> u32 {
        self.steering.fired
    }
}

impl Pull {
    /// A shot from an eye with an aim, to which recoil is added.
    pub fn along(round: Round, origin: Vec3, aim: Aim, view: ViewTime) -> Self {
        Self { round, origin, aim: round.aim(aim), view }
    }

    /// The same shot, with what a script has said in place of the aim and the eye.
    pub fn redirected(self, direction: Option<Vec3>, origin: Option<Vec3>) -> Self {
        let aim = direction.map(aim_angles).map_or(self.aim, |(yaw, pitch)| Aim::new(yaw, pitch));
        Self { aim, origin: origin.unwrap_or(self.origin), ..self }
    }
}
