//! One value that a game replicates, and how it travels.

use crate::packing::Fidelity;
use crate::schema::{MAX_FIELDS, SchemaError, check_names};
use crate::value::{Value, ValueType};

/// The most bytes that one field may reach, and all the owner-written fields of one holder. It fits a packet.
pub const MAX_FIELD_BYTES: usize = 60 * 1024;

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

/// One value that a game replicates with an entity, a player or the match, or a member of a record.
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
            default: value_type.zero(),
            value_type,
            audience: Audience::Public,
            frequency: Frequency::Snapshot,
            blend: Blend::Step,
            counts_down: false,
            owner_writes: false,
        }
    }
}

/// Checks the fields of one holder, and conforms their defaults. `what` is how an error speaks of one.
pub fn check_fields(what: &str, fields: &mut [Field]) -> Result<(), SchemaError> {
    check_names(what, fields.iter().map(|field| field.name.as_str()), MAX_FIELDS)?;
    let mut written_bytes = 0;
    for field in fields {
        let place = format!("{what} \"{}\"", field.name);
        field.value_type.validate(&place, 0)?;
        let bytes = field.value_type.max_bits(Fidelity::Exact).div_ceil(8);
        written_bytes += if field.owner_writes { bytes } else { 0 };
        let is_number = matches!(field.value_type, ValueType::Int { .. } | ValueType::Float(_));
        let is_low = field.frequency == Frequency::Low;
        let problem = if !(is_low || field.value_type.is_plain()) {
            "text, bytes, an entity, a list or a record must be a low-frequency field".into()
        } else if field.owner_writes && !is_low {
            "only a low-frequency field can be written by its owner".into()
        } else if field.counts_down && (is_low || !is_number) {
            "only a number that travels in snapshots can count down".into()
        } else if bytes > MAX_FIELD_BYTES {
            format!(
                "it can reach {bytes} bytes, and the limit is {MAX_FIELD_BYTES}: lower a maximum, or split the field"
            )
        } else if written_bytes > MAX_FIELD_BYTES {
            format!("owner-written fields may reach {MAX_FIELD_BYTES} bytes in all: lower a maximum")
        } else {
            let default = field.value_type.conform(&field.default);
            field.default = default.map_err(|error| SchemaError::new(format!("{place}, default"), error))?;
            continue;
        };
        return Err(SchemaError::new(place, problem));
    }
    Ok(())
}
