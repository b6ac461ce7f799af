//! Turns the names that scripts use into the core's indices, and back.

use godot::prelude::*;
use tickwire_session::{Game, Level};
use tickwire_wire::{Button, Contact, EntityId, Field, Identity};

use crate::refusal::index_of;

/// An id for a script, where 0 means nobody.
pub fn id_number(id: Option<EntityId>) -> i64 {
    id.map_or(0, |id| id.0.into())
}

/// A script's id. One that nothing can have becomes 0.
pub fn entity_id(number: i64) -> EntityId {
    EntityId(number.try_into().unwrap_or(0))
}

/// The properties by which scripts reach fields.
#[derive(Default)]
pub struct FieldNames {
    /// Each field's name, and then each again as a typed class asks for it, since that has a property of the name.
    properties: Vec<StringName>,
}

impl FieldNames {
    pub fn new(fields: &[Field]) -> Self {
        let own = fields.iter().map(|field| StringName::from(&field.name));
        Self { properties: own.chain(fields.iter().map(|field| (&Self::behind(&field.name)).into())).collect() }
    }

    /// The property that reaches a field from behind a typed class's variable.
    pub fn behind(name: &str) -> String {
        format!("fields/{name}")
    }

    pub fn find(&self, property: &StringName) -> Option<usize> {
        Some(self.properties.iter().position(|name| name == property)? % (self.properties.len() / 2))
    }

    pub fn name(&self, field: usize) -> &StringName {
        &self.properties[field]
    }
}

/// Whether a script's name is one of the core's. It allocates nothing.
pub fn is_among<'a>(name: &StringName, mut names: impl Iterator<Item = &'a String>) -> bool {
    let name = GString::from(name);
    names.any(|each| each.chars().eq(name.chars().iter().copied()))
}

pub fn weapon_name(game: &Game, shooter: Identity, weapon: u8) -> StringName {
    game.emitter_name(shooter, weapon).map(StringName::from).unwrap_or_default()
}

/// The name of the hitbox that a contact is on. It is empty unless the target has a rig.
pub fn hitbox_name(game: &Game, target: Option<Identity>, contact: Contact) -> StringName {
    let rig = target.and_then(|target| game.type_of(target)?.rig.as_ref());
    rig.and_then(|rig| rig.hitbox_names().get(usize::from(contact.hitbox))).map(StringName::from).unwrap_or_default()
}

/// The name of the surface that a contact is on. It is empty unless the level gave it one.
pub fn surface_name(level: &Level, contact: Contact) -> StringName {
    level.surface_name(contact.surface).into()
}

pub fn button(game: &Game, action: &StringName) -> Result<Button, String> {
    let action = action.to_string();
    let unknown = || format!("there is no action \"{action}\": add it to the NetGame's `actions`");
    game.find_button(&action).ok_or_else(unknown)
}

pub fn effect(game: &Game, entity: Identity, name: &StringName) -> Result<u8, String> {
    let effects = game.type_of(entity).map_or(&[][..], |kind| &kind.effects);
    index_of("effect", &name.to_string(), effects.iter().map(String::as_str)).map(|index| index as u8)
}

pub fn gesture(game: &Game, entity: Identity, name: &StringName) -> Result<usize, String> {
    let gestures = game.type_of(entity).and_then(|kind| kind.rig.as_ref()).map_or(&[][..], |rig| rig.gesture_names());
    index_of("gesture", &name.to_string(), gestures.iter().map(String::as_str))
}
