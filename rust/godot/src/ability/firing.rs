//! Runs the scripts of weapons, and lends each the shot that it decides.

use godot::prelude::*;
use scoped_tls_hkt::scoped_thread_local;
use tickwire_runtime::{Callback, Vigil};
use tickwire_session::{Discharge, Game, Turn};
use tickwire_sim::Sweep;
use tickwire_wire::Identity;

use super::character::{self, on_turn};
use crate::authority::script_of;
use crate::convert::{finite, vector3, within_world};
use crate::game::NetWeapon;
use crate::names;
use crate::query::{self, Filter, QueryOptions, Volume};
use crate::refusal::OrReport;

/// Hides a shot's lifetime, so that it can be lent to whatever a script calls.
trait Lend {
    fn lend(&mut self, borrower: &mut dyn FnMut(&mut Discharge));
}

impl Lend for Discharge<'_> {
    fn lend(&mut self, borrower: &mut dyn FnMut(&mut Discharge)) {
        borrower(self);
    }
}

scoped_thread_local!(static mut SHOT: for<'a> &'a mut (dyn Lend + 'a));

fn on_shot<T: Default>(call: &str, act: impl FnOnce(&mut Discharge, &mut Turn) -> Result<T, String>) -> T {
    if !SHOT.is_set() {
        return Err("a NetFiring works only inside `_fire`: do not keep it, or await there".into()).or_report(call);
    }
    on_turn(call, |turn| {
        let (mut act, mut result) = (Some(act), None);
        SHOT.with(|shot| shot.lend(&mut |shot| result = act.take().map(|act| act(shot, turn))));
        result.unwrap_or_else(|| Ok(T::default()))
    })
}

/// The first thing that a sweep meets, as a script hears of it.
fn look(shot: &mut Discharge, turn: &Turn, sweep: Sweep, filter: &Filter) -> VarDictionary {
    let Some((contact, distance)) = shot.cast(sweep, filter.query_or(shot.mask(turn))) else {
        return VarDictionary::new();
    };
    let (mut met, target) = (query::describe(turn.level(), contact, distance), contact.target);
    met.set("hitbox", &names::hitbox_name(turn.game(), target.and_then(|id| shot.identity(id)), contact));
    met
}

fn fire(call: &str, from: Vector3, to: Vector3, radius: f32, options: QueryOptions) -> VarDictionary {
    let filter = options.read();
    on_shot(call, |shot, turn| {
        let (filter, sweep) = (filter?, within_world(from).and_then(|_| query::path(from, to, radius))?);
        shot.shoot(turn, sweep.path, filter.query_or(shot.mask(turn)))?;
        Ok(look(shot, turn, sweep, &filter))
    })
}

/// One shot of a weapon that has a script, as [method NetWeapon._fire] gets it. It works only inside that call.
///
/// All that it meets is where the shooter saw it at the press, hitboxes included. The shooter is left out. `options`
/// may have a `mask`, which is by default [member NetWeapon.collision_mask], and an array `exclude` of ids.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct NetFiring {
    /// Where the shooter's eye was.
    #[var(no_set, get = get_origin)]
    origin: PhantomVar<Vector3>,
    /// Where its crosshair pointed at the press, with recoil.
    #[var(no_set, get = get_direction)]
    direction: PhantomVar<Vector3>,
    /// How far the shot was charged, from 0 to 1. It is 1 for a weapon that does not charge.
    #[var(no_set, get = get_charge)]
    charge: PhantomVar<f32>,
    /// The radians that the weapon's settings would let a pellet stray by, for [method scatter].
    #[var(no_set, get = get_spread)]
    spread: PhantomVar<f32>,
}

#[godot_api]
impl NetFiring {
    /// Fires a ray as one pellet of the shot, with the weapon's penetration. It reaches [method NetRules._shot],
    /// [signal NetSession.shot_fired] and all else that a shot does. Returns the first thing that it meets, as
    /// [method intersect_ray] does.
    #[func]
    fn fire_ray(
        &self,
        from: Vector3,
        to: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        fire("NetFiring.fire_ray", from, to, 0.0, options)
    }

    /// As [method fire_ray], for a sphere: the swing of a knife, or a thick beam.
    #[func]
    fn fire_sphere(
        &self,
        from: Vector3,
        to: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        fire("NetFiring.fire_sphere", from, to, radius, options)
    }

    /// Launches the weapon's [member NetWeapon.projectile] with a velocity.
    #[func]
    fn launch(&self, from: Vector3, velocity: Vector3) {
        on_shot("NetFiring.launch", |shot, turn| {
            crate::launch::read_speed(&velocity.length().to_variant())?;
            shot.launch(turn, within_world(from)?, finite(velocity)?)
        });
    }

    /// Only looks. Returns the first thing between two points as `position`, `normal`, `distance`, `surface`,
    /// `entity_id` (0 for the level) and `hitbox`, or an empty dictionary.
    #[func]
    fn intersect_ray(
        &self,
        from: Vector3,
        to: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> VarDictionary {
        let filter = options.read();
        on_shot("NetFiring.intersect_ray", |shot, turn| Ok(look(shot, turn, query::path(from, to, 0.0)?, &filter?)))
    }

    /// Only looks. Returns the ids of the entities whose hitboxes or shape a sphere touches.
    #[func]
    fn overlap_sphere(
        &self,
        center: Vector3,
        radius: f32,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) -> Array<i64> {
        let filter = options.read();
        on_shot("NetFiring.overlap_sphere", |shot, turn| {
            let found = shot.overlap(Volume::sphere(center, radius)?.convex(), filter?.query_or(shot.mask(turn)));
            Ok(found.into_iter().map(|id| i64::from(id.0)).collect())
        })
    }

    /// A point to aim at: the chest of a character, or the middle of another entity.
    #[func]
    fn get_center(&self, entity_id: i64) -> Vector3 {
        on_shot("NetFiring.get_center", |shot, _| {
            let unseen =
                || format!("the shooter saw no living entity {entity_id}; use an id from a query of this shot");
            shot.centre(names::entity_id(entity_id)).map(vector3).ok_or_else(unseen)
        })
    }

    /// A unit vector at random within so many radians of a direction. It is the same on both ends.
    #[func]
    fn scatter(&self, direction: Vector3, angle: f32) -> Vector3 {
        on_shot("NetFiring.scatter", |shot, turn| {
            let direction = finite(direction)?.try_normalize().ok_or("the direction has no length")?;
            if !(0.0..=std::f32::consts::PI).contains(&angle) {
                return Err(format!("the angle is {angle}, but must be from 0 to PI radians"));
            }
            Ok(vector3(shot.scatter(turn, direction, angle)))
        })
    }

    /// A random number from 0 to 1. It is the same on both ends, and only shots move the sequence on.
    #[func]
    fn randf(&self) -> f64 {
        on_shot("NetFiring.randf", |shot, turn| Ok(f64::from(shot.random(turn)) / f64::from(u32::MAX)))
    }

    #[func]
    fn get_origin(&self) -> Vector3 {
        on_shot("NetFiring.origin", |shot, _| Ok(vector3(shot.origin())))
    }

    #[func]
    fn get_direction(&self) -> Vector3 {
        on_shot("NetFiring.direction", |shot, _| Ok(vector3(shot.direction())))
    }

    #[func]
    fn get_charge(&self) -> f32 {
        on_shot("NetFiring.charge", |shot, turn| Ok(shot.charge(turn)))
    }

    #[func]
    fn get_spread(&self) -> f32 {
        on_shot("NetFiring.spread", |shot, _| Ok(shot.spread()))
    }
}

struct Loaded {
    resource: Gd<NetWeapon>,
    script: Option<i64>,
    is_reported: bool,
}

/// One side's copies of the weapons that have a script, by type and by weapon.
pub(super) struct WeaponScripts {
    types: Vec<Vec<Option<Loaded>>>,
    method: StringName,
    shot: Variant,
}

impl WeaponScripts {
    /// Each type's copies are in the order of its weapons.
    pub fn new(game: &Game, copies: impl Iterator<Item = Vec<Gd<NetWeapon>>>) -> Self {
        let types = game.spec().types.iter().zip(copies).map(|(kind, copies)| {
            let mut loaded = copies.into_iter().map(|resource| Loaded {
                script: script_of(&resource),
                resource,
                is_reported: false,
            });
            kind.weapons.iter().map(|weapon| weapon.script.as_ref().and_then(|_| loaded.next())).collect()
        });
        let (origin, direction, charge, spread) = Default::default();
        let shot = Gd::from_object(NetFiring { origin, direction, charge, spread });
        Self { types: types.collect(), method: "_fire".into(), shot: shot.to_variant() }
    }

    pub fn run(&mut self, shot: &mut Discharge, turn: &mut Turn, me: &Variant, vigil: &Vigil) {
        let Some(weapon) = &mut self.types[usize::from(turn.identity().kind)][usize::from(shot.weapon())] else {
            return;
        };
        let callback = Callback { name: "_fire", script: weapon.script };
        let call = || drop(weapon.resource.try_call(&self.method, &[me.clone(), self.shot.clone()]));
        SHOT.set(shot, || character::during(turn, || vigil.in_script(callback, call)));
    }

    pub fn report_mismatch(&mut self, game: &Game, entity: Identity, weapon: u8, field: &str) {
        let loaded = self.types[usize::from(entity.kind)][usize::from(weapon)].as_mut();
        if loaded.is_some_and(|loaded| !std::mem::replace(&mut loaded.is_reported, true)) {
            godot_error!(
                "The script of the weapon \"{}\" ran twice from one state and left \"{field}\" different, so it cannot \
                 be predicted. Keep its state in fields, take random numbers from its shot, and read no clock or node.",
                names::weapon_name(game, entity, weapon)
            );
        }
    }
}
