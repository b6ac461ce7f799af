//! Describes a game a line at a time, so that a mismatch between two ends can be named and not merely detected.

use tickwire_wire::{
    DataType, Field, MAX_OUTLINE_LINE_BYTES, MAX_RELIABLE_BYTES, Scale, SchemaError, ValueType, printable,
};
use xxhash_rust::xxh3::xxh3_64;

use super::GameSpec;

/// A short stand-in for settings that are too many to spell out.
fn digest(settings: impl std::fmt::Debug) -> String {
    format!("#{:08x}", xxh3_64(format!("{settings:?}").as_bytes()) as u32)
}

fn limits(value_type: ValueType) -> String {
    let scale = |Scale { min, max, precision }| format!("{min} to {max} by {precision}");
    match value_type {
        ValueType::Bool => "bool".into(),
        ValueType::Int { min, max } => format!("int {min} to {max}"),
        ValueType::Float(range) => format!("float {}", scale(range)),
        ValueType::Vector(range) => format!("vector {}", scale(range)),
        ValueType::Color => "color".into(),
        ValueType::Text { max_bytes } => format!("text of {max_bytes} bytes"),
    }
}

fn field(field: &Field) -> String {
    format!("\"{}\" ({}, {})", field.name, limits(field.value_type), digest(field))
}

/// A line for each thing that both ends must agree on. The tick rate is none of them: a client adopts it.
pub(super) fn describe(spec: &GameSpec) -> Result<Vec<String>, SchemaError> {
    let mut lines = vec![format!("the game \"{}\"", spec.name)];
    for kind in &spec.types {
        let mut add = |what: String| lines.push(format!("{what} of \"{}\"", kind.name));
        add("the entity type".into());
        kind.fields.iter().for_each(|each| add(format!("the field {}", field(each))));
        kind.movement.iter().for_each(|each| add(format!("the movement {}", digest((each, kind.moved_by_abilities)))));
        kind.rig.iter().for_each(|rig| add(format!("the rig {}", digest(rig.hash()))));
        kind.solid.iter().for_each(|solid| add(format!("the shape {}", digest(solid.hash()))));
        kind.weapons.iter().for_each(|weapon| add(format!("the weapon \"{}\" ({})", weapon.name, digest(weapon))));
        kind.effects.iter().for_each(|effect| add(format!("the effect \"{effect}\"")));
        kind.abilities.iter().for_each(|ability| add(format!("the ability \"{ability}\"")));
    }
    lines.extend(spec.actions.iter().map(|action| format!("the action \"{action}\"")));
    lines.extend(spec.command_fields.iter().map(|each| format!("the command field {}", field(each))));
    lines.extend(spec.messages.iter().map(|message| {
        let shape: (&DataType, _, _) = (&message.body, message.route, message.reliable);
        format!("the message \"{}\" ({})", message.name, digest(shape))
    }));

    let lines: Vec<_> = lines.iter().map(|line| printable(line, MAX_OUTLINE_LINE_BYTES)).collect();
    let (bytes, limit) = (lines.iter().map(|line| line.len() + 3).sum::<usize>(), MAX_RELIABLE_BYTES - 1024);
    if bytes > limit {
        return Err(SchemaError::new("game", format!("its description takes {bytes} bytes, and the limit is {limit}")));
    }
    Ok(lines)
}

/// Names the first line on which two outlines differ.
pub(super) fn difference(ours: &[String], server: &[String]) -> Option<String> {
    let same = ours.iter().zip(server).take_while(|(ours, server)| ours == server).count();
    let difference = match (server.get(same), ours.get(same)) {
        (None, None) => return None,
        (Some(server), None) => format!("the server has {server}, and this game does not"),
        (None, Some(ours)) => format!("this game has {ours}, and the server does not"),
        (Some(server), Some(ours)) => format!("the server has {server} where this game has {ours}"),
    };
    Some(format!("This game differs from the server's: {difference}."))
}
