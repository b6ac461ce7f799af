//! One value that a game replicates, and how it travels.

use crate::value::{Value, ValueType};

/// Who gets a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Everyone.
    Public,
    /// The owner, and whoever spectates the owner.
    Detail,
}

/// How a field travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frequency {
    /// In snapshots.
    Snapshot,
    /// Reliably, when it changes.
    Low,
}

/// How a ghost shows a field between two snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// The older value, until the newer one's tick.
    Step,
    /// A straight line between the two.
    Linear,
    /// The short way round, in radians.
    Angle,
}

/// One value that a game replicates with an entity.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// What scripts call it.
    pub name: String,
    /// Its type and limits.
    pub value_type: ValueType,
    /// Its value at spawn.
    pub default: Value,
    /// Who gets it.
    pub audience: Audience,
    /// How it travels.
    pub frequency: Frequency,
    /// How ghosts show it between snapshots.
    pub blend: Blend,
    /// Whether each command lowers it toward zero: a whole number by one, a fraction by the length of a tick.
    pub counts_down: bool,
    /// Whether the entity's owner may set it.
    pub owner_writes: bool,
}

impl Field {
    /// A public snapshot field that starts at zero.
    pub fn new(name: &str, value_type: ValueType) -> Self {
        Self {
            name: name.to_owned(),
            value_type,
            default: value_type.zero(),
            audience: Audience::Public,
            frequency: Frequency::Snapshot,
            blend: Blend::Step,
            counts_down: false,
            owner_writes: false,
        }
    }
}
