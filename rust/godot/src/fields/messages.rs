//! Turns scripts' dictionaries into messages and back.

use godot::prelude::*;
use tickwire_session::Game;
use tickwire_wire::{Message, Reference};

use super::values::{Maker, Misfit, value_within};
use crate::game::one_of;

/// Checks a script's data against the named message.
pub fn encode_message(game: &Game, name: &str, data: &VarDictionary) -> Result<Message, String> {
    let names = || game.spec().messages.iter().map(|message| message.name.as_str());
    let unknown = || format!("the game has no message \"{name}\"; {}", one_of(names()));
    let kind = names().position(|known| known == name).ok_or_else(unknown)?;
    match value_within(&game.spec().messages[kind].body, &data.to_variant()) {
        Ok(body) => Ok(Message { kind, body }),
        Err(Misfit { path, fault }) => Err(format!("message \"{name}\", at data{path}: {fault}")),
    }
}

/// The name and the data of a message. `find` gives the node of an entity on this side, or null.
pub fn decode_message(game: &Game, message: &Message, find: impl FnMut(Reference) -> Variant) -> [Variant; 2] {
    let kind = &game.spec().messages[message.kind];
    [StringName::from(&kind.name).to_variant(), Maker::new(find).make(&kind.body, &message.body)]
}
