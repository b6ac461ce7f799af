//! Lays groups of words and a game's fields out as records: the table that one loop encodes.

use std::ops::Range;

use crate::delta::differs;
use crate::entity::Holder;
use crate::field::{Audience, Field, Frequency, check_fields};
use crate::message::MessageType;
use crate::record::{Coding, HEAD, RecordBuf, RecordRef};
use crate::value::{Value, ValueError, ValueType};

/// The most entity types in a game.
pub const MAX_ENTITY_TYPES: usize = 255;
/// The most fields of one entity type.
pub const MAX_FIELDS: usize = 48;
/// The longest name of anything in a game, in bytes.
pub const MAX_NAME_BYTES: usize = 64;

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
            return Err(SchemaError::new(
                format!("{what} \"{name}\""),
                format!("there may be at most {max}; merge some, or remove one"),
            ));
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
    /// The fields of each player, all of low frequency.
    pub player_fields: Vec<Field>,
    /// Those of the match.
    pub match_fields: Vec<Field>,
}

impl Schema {
    /// The fields that something has.
    pub fn fields_of(&self, holder: Holder) -> &[Field] {
        match holder {
            Holder::Entity(entity) => self.layouts[usize::from(entity.kind)].fields(),
            Holder::Player(_) => &self.player_fields,
            Holder::Match => &self.match_fields,
        }
    }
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
    /// Whether the type is that of a rigid body, whose public groups then start with [`crate::BodyMotion::GROUPS`].
    pub is_body: bool,
    /// Those that everyone gets. They follow the record's head, in this order.
    pub public: Vec<(&'static str, Coding)>,
    /// Those that only the owner gets. They end the record, in this order.
    pub detail: Vec<(&'static str, Coding)>,
}

/// Where a snapshot field lies. A public one that rounding would change has both forms, and the exact one is detail.
#[derive(Clone, Debug, Default)]
struct FieldWords {
    rounded: Range<usize>,
    exact: Range<usize>,
}

/// The groups and the fields of one entity type, and where each lies in its records. Public words come first.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    name: String,
    fields: Vec<Field>,
    field_words: Vec<FieldWords>,
    /// Motion, then the other public groups, then detail groups.
    groups: Vec<Group>,
    pub(crate) is_body: bool,
    public_groups: usize,
    public_words: usize,
    defaults: RecordBuf,
}

impl Layout {
    /// Checks the fields and lays them out.
    pub fn new(name: &str, built_in: &BuiltIn, mut fields: Vec<Field>) -> Result<Self, SchemaError> {
        check_fields(&format!("entity type \"{name}\", field"), &mut fields)?;

        let mut layout =
            Self { name: name.to_owned(), field_words: vec![FieldWords::default(); fields.len()], ..Self::default() };
        HEAD.iter().chain(&built_in.public).for_each(|&(name, coding)| _ = layout.add_group(name, coding));
        layout.add_fields(&fields, Audience::Public);
        layout.public_groups = layout.groups.len();
        layout.public_words = layout.defaults.0.len();
        layout.add_fields(&fields, Audience::Detail);
        built_in.detail.iter().for_each(|&(name, coding)| _ = layout.add_group(name, coding));
        Ok(Self { fields, is_body: built_in.is_body, ..layout })
    }

    fn add_group(&mut self, name: &str, Coding { words, bits, order }: Coding) -> Range<usize> {
        let words = self.defaults.0.len()..self.defaults.0.len() + words;
        self.defaults.0.resize(words.end, 0);
        self.groups.push(Group { name: name.to_owned(), words: words.clone(), bits, order });
        words
    }

    /// Adds the forms of the snapshot fields that an audience gets.
    fn add_fields(&mut self, fields: &[Field], audience: Audience) {
        for (index, field) in fields.iter().enumerate().filter(|(_, field)| field.frequency == Frequency::Snapshot) {
            match (field.value_type.exact_coding(), audience) {
                (Some(coding), Audience::Detail) => {
                    let words = self.add_group(&field.name, coding);
                    // No finite number has these bits, so they tell that a receiver has not had the exact value.
                    self.defaults.0[words.clone()].fill(u32::MAX);
                    self.field_words[index].exact = words;
                }
                _ if field.audience == audience => {
                    let words = self.add_group(&field.name, field.value_type.rounded_coding());
                    field.value_type.pack_rounded(&field.default, &mut self.defaults.0[words.clone()]);
                    self.field_words[index].rounded = words;
                }
                _ => {}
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

    /// What a receiver holds of an entity before it has had any of its state.
    pub fn defaults(&self) -> RecordRef<'_> {
        self.defaults.as_ref()
    }

    /// The record of a new entity.
    pub fn new_record(&self) -> RecordBuf {
        let mut record = self.defaults.clone();
        for (field, words) in self.fields.iter().zip(&self.field_words).filter(|(_, words)| !words.exact.is_empty()) {
            ValueType::pack_exact(&field.default, &mut record.0[words.exact.clone()]);
        }
        record
    }

    /// Some words of a record. A ghost's lacks those of detail, which are then the defaults.
    #[inline]
    fn words<'a>(&'a self, record: RecordRef<'a>, words: &Range<usize>) -> &'a [u32] {
        let is_lacking = words.end > self.public_words && record.is_ghost();
        &(if is_lacking { self.defaults() } else { record }).0[words.clone()]
    }

    /// The rounded words of a field. A low-frequency field has none.
    pub fn words_of<'a>(&'a self, field: usize, record: RecordRef<'a>) -> &'a [u32] {
        self.words(record, &self.field_words[field].rounded)
    }

    /// Whether a field has another value in one record than in the other.
    #[inline]
    pub fn differs(&self, field: usize, a: RecordRef, b: RecordRef) -> bool {
        let FieldWords { rounded, exact } = &self.field_words[field];
        [rounded, exact].into_iter().any(|words| differs(self.words(a, words), self.words(b, words)))
            && self.get(field, a) != self.get(field, b)
    }

    /// The value of a snapshot field: exact if the record has its detail words, and otherwise rounded.
    pub fn get(&self, field: usize, record: RecordRef) -> Value {
        let (Field { value_type, default, .. }, words) = (&self.fields[field], &self.field_words[field]);
        value_type.unpack_exact(self.words(record, &words.exact)).unwrap_or_else(|| match words.rounded.is_empty() {
            true => default.clone(),
            false => value_type.unpack_rounded(self.words(record, &words.rounded)),
        })
    }

    /// The value of a public snapshot field as everyone gets it, whether or not the record has its detail words.
    pub fn get_rounded(&self, field: usize, record: RecordRef) -> Value {
        self.fields[field].value_type.unpack_rounded(self.words_of(field, record))
    }

    /// Sets a snapshot field, clamped to its range.
    pub fn set(&self, field: usize, record: &mut RecordBuf, value: &Value) -> Result<(), ValueError> {
        let (value_type, words) = (&self.fields[field].value_type, &self.field_words[field]);
        let value = value_type.conform(value)?;
        if !words.rounded.is_empty() {
            value_type.pack_rounded(&value, &mut record.0[words.rounded.clone()]);
        }
        if !words.exact.is_empty() {
            ValueType::pack_exact(&value, &mut record.0[words.exact.clone()]);
        }
        Ok(())
    }

    /// Every group of words, built-in or the game's, in the order of the wire.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The name of the first field or built-in group in which two records differ.
    pub fn first_difference(&self, a: RecordRef, b: RecordRef) -> Option<&str> {
        let has_changed = |group: &&Group| a.0[group.words.clone()] != b.0[group.words.clone()];
        self.groups.iter().find(has_changed).map(|group| group.name.as_str())
    }

    /// The public groups after the head, and those of detail, as indices into [`Self::groups`].
    pub(crate) fn sections(&self) -> [Range<usize>; 2] {
        [HEAD.len()..self.public_groups, self.public_groups..self.groups.len()]
    }

    /// How many words everyone gets.
    #[inline]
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
        assert!(error(many).contains("there may be at most 48"));
    }
}
