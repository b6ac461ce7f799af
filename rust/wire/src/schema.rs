//! Lays groups of words and a game's fields out as records: the table that one loop encodes.

use std::ops::Range;

use crate::field::{Audience, Field, Frequency, Value, ValueError, ValueType};
use crate::message::MessageType;
use crate::record::{Coding, HEAD, MOTION_GROUPS, RecordBuf, RecordRef};

/// The most entity types in a game.
pub const MAX_ENTITY_TYPES: usize = 255;
/// The most fields of one entity type.
pub const MAX_FIELDS: usize = 48;
/// The longest name of anything in a game, in bytes.
pub const MAX_NAME_BYTES: usize = 64;
/// A fraction that counts down is rounded after every tick, so a coarse precision would bend time or stop it. It is
/// kept in steps of this many seconds, which divide a tick exactly at the usual rates.
const COUNTDOWN_STEP: f64 = 1.0 / 9600.0;
/// The most seconds that an `f32` still counts in such steps.
const LONGEST_COUNTDOWN: f64 = 1000.0;

/// A game's description that cannot be used. It says where, and what to change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SchemaError {
    /// The type, field or setting at fault.
    pub place: String,
    /// What is wrong with it.
    pub problem: String,
}

impl SchemaError {
    /// An error at `place`.
    pub fn new(place: impl Into<String>, problem: impl ToString) -> Self {
        Self { place: place.into(), problem: problem.to_string() }
    }
}

/// Checks that there are at most `max` names, each usable and none repeated.
pub fn check_names<'a>(what: &str, names: impl Iterator<Item = &'a str>, max: usize) -> Result<(), SchemaError> {
    let mut seen = Vec::new();
    for (index, name) in names.enumerate() {
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(SchemaError::new(
                format!("{what} {index}"),
                format!("needs a name of 1 to {MAX_NAME_BYTES} bytes"),
            ));
        } else if seen.contains(&name) {
            return Err(SchemaError::new(format!("{what} \"{name}\""), "the name is used twice"));
        } else if index == max {
            return Err(SchemaError::new(format!("{what} \"{name}\""), format!("there may be at most {max}")));
        }
        seen.push(name);
    }
    Ok(())
}

/// All that a reader needs to know of a game.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The layout of each entity type.
    pub layouts: Vec<Layout>,
    /// The game's messages.
    pub messages: Vec<MessageType>,
}

/// Words of a record that change together, and where they lie.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// What the cost of its bits is reported under.
    pub name: String,
    pub(crate) words: Range<usize>,
    pub(crate) bits: u32,
    pub(crate) order: Option<u32>,
}

/// The named groups that a type has besides its motion and its fields. All of their words start at zero.
#[derive(Clone, Debug, Default)]
pub struct BuiltIn {
    /// Those that everyone gets. They follow the record's head, in this order.
    pub public: Vec<(&'static str, Coding)>,
    /// Those that only the owner gets. They end the record, in this order.
    pub detail: Vec<(&'static str, Coding)>,
}

/// The groups and the fields of one entity type, and where each lies in its records. Public words come first.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    name: String,
    fields: Vec<Field>,
    field_words: Vec<Range<usize>>,
    /// Motion, then the other public groups, then detail groups.
    groups: Vec<Group>,
    public_groups: usize,
    public_words: usize,
    defaults: RecordBuf,
}

impl Layout {
    /// Checks the fields and lays them out.
    pub fn new(name: &str, built_in: &BuiltIn, mut fields: Vec<Field>) -> Result<Self, SchemaError> {
        check_names(&format!("entity type \"{name}\", field"), fields.iter().map(|f| f.name.as_str()), MAX_FIELDS)?;
        for field in &mut fields {
            let place = format!("entity type \"{name}\", field \"{}\"", field.name);
            field.value_type.validate().map_err(|problem| SchemaError::new(&place, problem))?;
            if let (true, ValueType::Float(scale)) = (field.counts_down, &mut field.value_type) {
                if scale.max - scale.min > LONGEST_COUNTDOWN {
                    let problem = format!("a fraction that counts down may span {LONGEST_COUNTDOWN} seconds at most");
                    return Err(SchemaError::new(place, problem));
                }
                scale.precision = COUNTDOWN_STEP.min(scale.max - scale.min);
            }
            if matches!((field.value_type, field.frequency), (ValueType::Text { .. }, Frequency::Snapshot)) {
                return Err(SchemaError::new(place, "text must be a low-frequency field"));
            }
            if field.owner_writes && field.frequency == Frequency::Snapshot {
                return Err(SchemaError::new(place, "only a low-frequency field can be written by its owner"));
            }
            let is_number = matches!(field.value_type, ValueType::Int { .. } | ValueType::Float(_));
            if field.counts_down && !(is_number && field.frequency == Frequency::Snapshot) {
                return Err(SchemaError::new(place, "only a number that travels in snapshots can count down"));
            }
            let default = field.value_type.conform(&field.default);
            field.default = default.map_err(|error| SchemaError::new(format!("{place}, default"), error))?;
        }

        let mut layout = Self { name: name.to_owned(), field_words: vec![0..0; fields.len()], ..Self::default() };
        HEAD.iter().chain(&built_in.public).for_each(|&(name, coding)| _ = layout.add_group(name, coding));
        layout.add_fields(&fields, Audience::Public);
        layout.public_groups = layout.groups.len();
        layout.public_words = layout.defaults.0.len();
        layout.add_fields(&fields, Audience::Detail);
        built_in.detail.iter().for_each(|&(name, coding)| _ = layout.add_group(name, coding));
        Ok(Self { fields, ..layout })
    }

    fn add_group(&mut self, name: &str, Coding { words, bits, order }: Coding) -> Range<usize> {
        let words = self.defaults.0.len()..self.defaults.0.len() + words;
        self.defaults.0.resize(words.end, 0);
        self.groups.push(Group { name: name.to_owned(), words: words.clone(), bits, order });
        words
    }

    fn add_fields(&mut self, fields: &[Field], audience: Audience) {
        for (index, field) in fields.iter().enumerate() {
            if field.audience == audience && field.frequency == Frequency::Snapshot {
                let bits = field.value_type.bits();
                let order = (bits > 8 && field.value_type != ValueType::Color).then_some(bits / 3);
                let words = self.add_group(&field.name, Coding { words: field.value_type.words(), bits, order });
                field.value_type.pack(&field.default, &mut self.defaults.0[words.clone()]).expect("it was conformed");
                self.field_words[index] = words;
            }
        }
    }

    /// The name of the entity type.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The game's fields, of both frequencies.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The index of the field with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    /// The record of a new entity.
    pub fn defaults(&self) -> RecordRef<'_> {
        self.defaults.as_ref()
    }

    /// The words of a field. A low-frequency field has none.
    pub fn words_of<'a>(&self, field: usize, record: RecordRef<'a>) -> &'a [u32] {
        &record.0[self.field_words[field].clone()]
    }

    /// The value of a snapshot field.
    pub fn get(&self, field: usize, record: RecordRef) -> Value {
        self.fields[field].value_type.unpack(self.words_of(field, record))
    }

    /// Sets a snapshot field, clamped to its range.
    pub fn set(&self, field: usize, record: &mut RecordBuf, value: &Value) -> Result<(), ValueError> {
        self.fields[field].value_type.pack(value, &mut record.0[self.field_words[field].clone()])
    }

    /// Every group of words, built-in or the game's, in the order of the wire.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The name of the first field or built-in group in which two records differ.
    pub fn first_difference(&self, a: RecordRef, b: RecordRef) -> Option<&str> {
        let differs = |group: &&Group| a.0[group.words.clone()] != b.0[group.words.clone()];
        self.groups.iter().find(differs).map(|group| group.name.as_str())
    }

    /// The groups of motion, of other public state and of detail, as indices into [`Self::groups`].
    pub(crate) fn sections(&self) -> [Range<usize>; 3] {
        [0..MOTION_GROUPS, MOTION_GROUPS..self.public_groups, self.public_groups..self.groups.len()]
    }

    /// How many words everyone gets.
    pub(crate) fn public_words(&self) -> usize {
        self.public_words
    }

    /// Puts a record's detail words back to their defaults.
    pub fn clear_detail(&self, words: &mut [u32]) {
        words[self.public_words..].copy_from_slice(&self.defaults.0[self.public_words..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(fields: Vec<Field>) -> String {
        Layout::new("soldier", &BuiltIn::default(), fields).unwrap_err().to_string()
    }

    #[test]
    fn a_bad_field_is_named_with_its_cause() {
        let flag = Field::new("armed", ValueType::Bool);
        assert_eq!(error(vec![flag.clone(), flag]), "entity type \"soldier\", field \"armed\": the name is used twice");
        assert!(error(vec![Field::new("hp", ValueType::Int { min: 5, max: 5 })]).contains("\"hp\": min (5) must be"));
        assert!(error(vec![Field::new("tag", ValueType::Text { max_bytes: 8 })]).contains("low-frequency"));
        let many = (0..=MAX_FIELDS).map(|index| Field::new(&format!("f{index}"), ValueType::Bool)).collect();
        assert!(error(many).ends_with("there may be at most 48"));
    }
}
