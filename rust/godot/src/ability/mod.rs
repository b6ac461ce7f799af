//! Runs a game's predicted logic, on whichever side asks.

mod character;
mod collision;
mod command;
mod controller;
mod driving;
mod firing;
mod launching;
mod moving;
mod rules_calls;

use std::rc::Rc;
use std::sync::Arc;

pub use character::NetCharacter;
pub(crate) use character::{is_running, on_turn};
pub use collision::{Facts, NetCollision};
pub use command::{NetCommand, Releases};
pub use firing::NetFiring;
use firing::WeaponScripts;
use godot::prelude::*;
pub use moving::Moving;
pub(crate) use moving::movement_calls;
use rules_calls::RulesCalls;
pub use rules_calls::{Argument, RulesCall};
use tickwire_runtime::{Callback, Vigil};
use tickwire_session::{Abilities, Discharge, EntityType, Game, Turn};
use tickwire_wire::{Button, Buttons, Command, Identity};

use crate::authority::script_of;
use crate::game::{BakedGame, TypedClasses};
use crate::refusal;

/// Predicted game logic, such as a dash. Extend it with a script, and add it to a [NetEntityType].
///
/// [method _command] runs on the server, in prediction on the owner's machine, and again whenever commands are
/// replayed or a frame is drawn between ticks. So it may depend only on its two arguments and its exported settings:
/// keep state in the type's fields, and play sounds through [method NetCharacter.emit_effect].
/// [member NetGame.check_abilities] finds an ability that breaks this.
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct NetAbility {
    /// An action. The ability then runs only on commands in which that action is pressed or held, which saves the
    /// server a script call for each character on every other tick. Leave it empty to run on every command.
    #[export]
    pub run_on: StringName,
    /// Has the ability also run on the command in which [member run_on] is released.
    #[export]
    run_on_release: bool,
    base: Base<Resource>,
}

#[godot_api]
impl NetAbility {
    /// Runs for one command, after weapons and before the character moves.
    #[func(virtual, gd_self)]
    #[allow(dead_code, unused_variables)]
    fn command(this: Gd<Self>, me: Gd<NetCharacter>, cmd: Gd<NetCommand>) {}
}

/// A private copy of each type's abilities and scripted weapons, so that no two threads share a script's instance.
pub fn copy_abilities(game: &BakedGame) -> Vec<Vec<Gd<Resource>>> {
    game.types.iter().map(|kind| kind.predicted().map(|each| each.duplicate_resource()).collect()).collect()
}

/// Each type's copies of one class.
fn of_class<T: Inherits<Resource>>(copies: &[Vec<Gd<Resource>>]) -> impl Iterator<Item = Vec<Gd<T>>> {
    copies.iter().map(|copies| copies.iter().filter_map(|each| each.clone().try_cast().ok()).collect())
}

struct Loaded {
    resource: Gd<NetAbility>,
    script: Option<i64>,
    run_on: Option<Button>,
    runs_on_release: bool,
    has_callback: bool,
    is_reported: bool,
}

/// The abilities of one side.
pub struct ScriptAbilities {
    game: Arc<Game>,
    types: Vec<Vec<Loaded>>,
    weapons: WeaponScripts,
    method: StringName,
    /// The arguments for each type. They differ only in the character's typed class.
    arguments: Vec<[Variant; 2]>,
    calls: Rc<RulesCalls>,
    command: Gd<NetCommand>,
    /// On a server's thread, its owner watches this.
    pub vigil: Arc<Vigil>,
}

impl ScriptAbilities {
    pub fn new(game: Arc<Game>, classes: &TypedClasses, copies: Vec<Vec<Gd<Resource>>>) -> Self {
        refusal::forget_reported();
        let load = |resource: Gd<NetAbility>| {
            let run_on = game.find_button(&resource.bind().run_on.to_string());
            let (runs_on_release, has_callback) = (resource.bind().run_on_release, resource.has_method("_command"));
            Loaded { script: script_of(&resource), resource, run_on, runs_on_release, has_callback, is_reported: false }
        };
        let (command, calls) = (NetCommand::create(game.clone(), false), Rc::default());
        let plain = NetCharacter::create(&game, &calls);
        let arguments = |kind: &EntityType| {
            let is_typed = !classes.is_empty() && kind.has_predicted_scripts();
            let own =
                is_typed.then(|| NetCharacter::create(&game, &calls)).inspect(|own| classes.give(own, &kind.name));
            [own.as_ref().unwrap_or(&plain).to_variant(), command.to_variant()]
        };
        Self {
            weapons: WeaponScripts::new(&game, of_class(&copies)),
            types: of_class(&copies).map(|abilities| abilities.into_iter().map(load).collect()).collect(),
            method: "_command".into(),
            arguments: game.spec().types.iter().map(arguments).collect(),
            command,
            calls,
            vigil: Arc::default(),
            game,
        }
    }

    /// Keeps the abilities' calls on the rules from now on, as a server does.
    pub fn hear_calls(&self) {
        self.calls.are_heard.set(true);
    }

    pub fn take_calls(&self) -> Vec<RulesCall> {
        self.calls.waiting.take()
    }
}

impl Abilities for ScriptAbilities {
    fn wants(&self, entity: Identity, ability: usize, command: &Command, released: Buttons) -> bool {
        let Loaded { run_on, runs_on_release, has_callback, .. } = self.types[usize::from(entity.kind)][ability];
        let is_down = |button| command.pressed.has(button) || command.held.has(button);
        has_callback && run_on.is_none_or(|button| is_down(button) || runs_on_release && released.has(button))
    }

    fn run(&mut self, ability: usize, turn: &mut Turn) {
        let kind = usize::from(turn.identity().kind);
        let ability = &mut self.types[kind][ability];
        let missed = ability.run_on.filter(|_| !ability.runs_on_release);
        NetCommand::load(&self.command, turn.command(), turn.seconds(), Releases { buttons: turn.released(), missed });
        self.calls.made.set(0);
        let callback = Callback { name: "_command", script: ability.script };
        let call = || drop(ability.resource.try_call(&self.method, &self.arguments[kind]));
        character::during(turn, || self.vigil.in_script(callback, call));
    }

    fn fire(&mut self, shot: &mut Discharge, turn: &mut Turn) {
        self.calls.made.set(0);
        self.weapons.run(shot, turn, &self.arguments[usize::from(turn.identity().kind)][0], &self.vigil);
    }

    fn report_weapon_mismatch(&mut self, entity: Identity, weapon: u8, field: &str) {
        self.weapons.report_mismatch(&self.game, entity, weapon, field);
    }

    fn report_mismatch(&mut self, entity: Identity, ability: usize, field: &str) {
        let Some(kind) = self.game.type_of(entity) else { return };
        if !std::mem::replace(&mut self.types[usize::from(entity.kind)][ability].is_reported, true) {
            godot_error!(
                "The ability {} of \"{}\" ran twice from one state and left \"{field}\" different, so it cannot be \
                 predicted. Keep its state in fields, and read no clock, random number or node.",
                kind.abilities[ability],
                kind.name
            );
        }
    }
}
