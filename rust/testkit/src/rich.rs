//! The skirmish, with fields of the kinds that it lacks, and with fields of players and of the match.

use std::ops::Range;

use tickwire_session::{GameSpec, Server};
use tickwire_wire::{Audience, Blend, EntityId, Field, Frequency, Scale, Value, ValueType};

use crate::skirmish::{self, DRONE};

/// A drone's list of numbers.
pub const BAG: usize = 1;
/// A drone's list of entities.
pub const FRIENDS: usize = 2;
/// A drone's rotation, in snapshots.
pub const FACING: usize = 3;
/// A drone's 2D vector, in snapshots.
pub const STICK: usize = 4;
/// A player's number.
pub const SCORE: usize = 2;
/// A player's list of numbers, which is detail.
pub const HAND: usize = 3;
/// A player's bool, which it writes itself.
pub const READY: usize = 4;
/// The match's number.
pub const WAVE: usize = 0;

/// The game.
pub fn spec() -> GameSpec {
    let list = |name, item| Field {
        frequency: Frequency::Low,
        ..Field::new(name, ValueType::List { item: Box::new(item), max: 1000 })
    };
    let mut spec = skirmish::spec();
    spec.types[usize::from(DRONE)].fields.extend([
        list("bag", ValueType::ANY_INT),
        list("friends", ValueType::Entity),
        Field { blend: Blend::Linear, ..Field::new("facing", ValueType::Rotation) },
        Field::new("stick", ValueType::Vector2(Scale { min: -1.0, max: 1.0, precision: 0.25 })),
    ]);
    spec.player_fields = vec![
        Field::new("score", ValueType::ANY_INT),
        Field { audience: Audience::Detail, ..list("hand", ValueType::ANY_INT) },
        Field { owner_writes: true, ..Field::new("ready", ValueType::Bool) },
    ];
    spec.match_fields = vec![Field::new("wave", ValueType::ANY_INT)];
    spec
}

/// A list of the numbers in a range.
pub fn numbers(range: Range<i64>) -> Value {
    Value::List(range.map(Value::Int).collect())
}

/// A reference to the entity that has an id now.
pub fn naming(server: &Server, id: Option<EntityId>) -> Value {
    Value::Entity(id.and_then(|id| server.entity(id)).map(|entity| entity.identity().reference()))
}
