//! Games that differ from the usual one in what they describe.

use tickwire_session::{BuiltInButtons, GameSpec, Weapon};
use tickwire_wire::{
    Audience, Button, Field, Frequency, MAX_ENTITY_TYPES, MAX_FIELDS, MAX_MESSAGE_TYPES, MAX_NAME_BYTES,
    MAX_TEXT_BYTES, MessageType, Scale, ValueType,
};

use crate::skirmish;

/// The fields with no range that [`unranged`] adds to every type: a whole number, a fraction, a vector and a colour.
pub const UNRANGED: [&str; 4] = ["serial", "wealth", "home", "tint"];

/// The usual game, with the [`UNRANGED`] fields.
pub fn unranged(frequency: Frequency) -> GameSpec {
    let any = Scale::unlimited(0.01);
    let types = [ValueType::ANY_INT, ValueType::Float(any), ValueType::Vector(any), ValueType::Color];
    let fields =
        || UNRANGED.into_iter().zip(types.clone()).map(|(name, each)| Field { frequency, ..Field::new(name, each) });
    let mut spec = skirmish::spec();
    spec.types.iter_mut().for_each(|kind| kind.fields.extend(fields()));
    spec
}

/// The usual game, filled up to every limit of a description with the longest names. The types that it adds are
/// soldiers, whose last three fields are a vector, a fraction that is detail, and text.
pub fn largest() -> GameSpec {
    let name = |what: &str, index: usize| format!("{what}{index:0>width$}", width = MAX_NAME_BYTES - what.len());
    let field = |index: usize| {
        let (any, name) = (Scale::unlimited(0.01), name("field", index));
        match index % 3 {
            0 => Field::new(&name, ValueType::Vector(any)),
            1 => Field { audience: Audience::Detail, ..Field::new(&name, ValueType::Float(any)) },
            _ => {
                Field { frequency: Frequency::Low, ..Field::new(&name, ValueType::Text { max_bytes: MAX_TEXT_BYTES }) }
            }
        }
    };
    let mut spec = skirmish::spec();
    let mut soldier = spec.types[0].clone();
    soldier.fields.extend((soldier.fields.len()..MAX_FIELDS).map(field));
    soldier.weapons.extend((soldier.weapons.len()..32).map(|index| Weapon::new(&name("weapon", index), 1.0)));
    soldier.effects.extend((soldier.effects.len()..32).map(|index| name("effect", index)));
    soldier.abilities.extend((soldier.abilities.len()..32).map(|index| name("ability", index)));
    for index in spec.types.len()..MAX_ENTITY_TYPES {
        soldier.name = name("type", index);
        spec.types.push(soldier.clone());
    }
    spec.actions
        .extend((spec.actions.len()..Button::COUNT - Button::BUILT_IN.len()).map(|index| name("action", index)));
    let switches =
        (spec.command_fields.len()..MAX_FIELDS).map(|index| Field::new(&name("switch", index), ValueType::Bool));
    spec.command_fields.extend(switches);
    let parts = (0..MAX_FIELDS).map(|index| Field::new(&name("part", index), ValueType::ANY_INT));
    let message = MessageType { body: ValueType::Record(parts.collect()), ..spec.messages[skirmish::CHAT].clone() };
    let messages = spec.messages.len()..MAX_MESSAGE_TYPES;
    spec.messages.extend(messages.map(|index| MessageType { name: name("message", index), ..message.clone() }));
    spec
}
