//! Runs a game's predicted logic, on whichever side asks.

mod character;
mod command;

use std::sync::Arc;

pub use character::NetCharacter;
pub use command::NetCommand;
use godot::prelude::*;
use tickwire_runtime::{Callback, Vigil};
use tickwire_session::{Abilities, EntityType, Game, Turn};
use tickwire_wire::{Button, Command, Identity};

use crate::authority::script_of;
use crate::game::{BakedGame, TypedClasses};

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
    base: Base<Resource>,
}

#[godot_api]
impl NetAbility {
    /// Runs for one command, after weapons and before the character moves.
    #[func(virtual, gd_self)]
    #[allow(dead_code, unused_variables)]
    fn command(this: Gd<Self>, me: Gd<NetCharacter>, cmd: Gd<NetCommand>) {}
}

/// A private copy of each ability of each type, so that no two threads share a script's instance.
pub fn copy_abilities(game: &BakedGame) -> Vec<Vec<Gd<NetAbility>>> {
    game.types.iter().map(|kind| kind.abilities.iter().map(Gd::duplicate_resource).collect()).collect()
}

struct Loaded {
    resource: Gd<NetAbility>,
    script: Option<i64>,
    run_on: Option<Button>,
    is_reported: bool,
}

/// The abilities of one side.
pub struct ScriptAbilities {
    game: Arc<Game>,
    types: Vec<Vec<Loaded>>,
    method: StringName,
    /// For each type. They differ only in their typed class.
    characters: Vec<Variant>,
    command: Gd<NetCommand>,
    /// On a server's thread, its owner watches this.
    pub vigil: Arc<Vigil>,
}

impl ScriptAbilities {
    pub fn new(game: Arc<Game>, classes: &TypedClasses, abilities: Vec<Vec<Gd<NetAbility>>>) -> Self {
        let load = |resource: Gd<NetAbility>| {
            let run_on = game.find_button(&resource.bind().run_on.to_string());
            Loaded { script: script_of(&resource), resource, run_on, is_reported: false }
        };
        let plain = NetCharacter::create(&game);
        let character = |kind: &EntityType| {
            let is_typed = !(classes.is_empty() || kind.abilities.is_empty());
            let own = is_typed.then(|| NetCharacter::create(&game)).inspect(|own| classes.give(own, &kind.name));
            own.as_ref().unwrap_or(&plain).to_variant()
        };
        Self {
            types: abilities.into_iter().map(|abilities| abilities.into_iter().map(load).collect()).collect(),
            method: "_command".into(),
            characters: game.spec().types.iter().map(character).collect(),
            command: NetCommand::create(game.clone(), false),
            vigil: Arc::default(),
            game,
        }
    }
}

impl Abilities for ScriptAbilities {
    fn wants(&self, entity: Identity, ability: usize, command: &Command) -> bool {
        let run_on = self.types[usize::from(entity.kind)][ability].run_on;
        run_on.is_none_or(|button| command.pressed.has(button) || command.held.has(button))
    }

    fn run(&mut self, ability: usize, turn: &mut Turn) {
        let (ability, command) = (&mut self.types[usize::from(turn.identity().kind)][ability], turn.command());
        if ability.resource.has_method(&self.method) {
            NetCommand::load(&self.command, command, turn.seconds());
            let arguments = [self.characters[usize::from(turn.identity().kind)].clone(), self.command.to_variant()];
            let callback = Callback { name: "_command", script: ability.script };
            let call = || drop(ability.resource.try_call(&self.method, &arguments));
            character::during(turn, || self.vigil.in_script(callback, call));
        }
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
