//! The calls that abilities make on the rules, which wait until the tick's commands have run.

use std::cell::{Cell, RefCell};

use godot::prelude::*;
use tickwire_session::Turn;
use tickwire_wire::Identity;

use super::collision::NetCollider;
use crate::unbound;

/// The most calls that one run of an ability may make.
const MAX_CALLS: usize = 16;

pub enum Argument {
    Value(Variant),
    Entity(Identity),
}

pub struct RulesCall {
    pub method: StringName,
    /// The character comes first.
    pub arguments: Vec<Argument>,
}

#[derive(Default)]
pub struct RulesCalls {
    /// Only a server's abilities have rules to call.
    pub are_heard: Cell<bool>,
    /// How many the ability that is running has made.
    pub made: Cell<usize>,
    pub waiting: RefCell<Vec<RulesCall>>,
}

pub(super) fn queue(
    calls: &RulesCalls,
    turn: &Turn,
    method: StringName,
    arguments: Vec<Variant>,
) -> Result<(), String> {
    if calls.made.replace(calls.made.get() + 1) >= MAX_CALLS {
        return Err(format!("an ability may call the rules at most {MAX_CALLS} times in one command"));
    }
    if calls.are_heard.get() && !turn.is_trial() {
        let argument = |value: Variant| match value.try_to::<Gd<NetCollider>>() {
            Ok(collider) => {
                unbound::with(&collider, |it| it.identity).map_or(Argument::Value(Variant::nil()), Argument::Entity)
            }
            Err(_) => Argument::Value(value),
        };
        let arguments = [Argument::Entity(turn.identity())].into_iter().chain(arguments.into_iter().map(argument));
        calls.waiting.borrow_mut().push(RulesCall { method, arguments: arguments.collect() });
    }
    Ok(())
}
