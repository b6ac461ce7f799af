//! A game's own values, whether of a field, a command or a message: their types and their limits.

use std::sync::Arc;

use glam::{Quat, Vec2, Vec3};

use crate::entity::Reference;
use crate::field::Field;
use crate::scale::Scale;
use crate::schema::{MAX_FIELDS, SchemaError, check_names};

/// The longest text in a field or a message, in bytes of UTF-8.
pub const MAX_TEXT_BYTES: usize = 1024;
/// How deep lists and records may nest.
pub const MAX_DEPTH: usize = 6;

/// A value of some [`ValueType`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A fractional number.
    Float(f64),
    /// Two fractional numbers.
    Vector2(Vec2),
    /// Three fractional numbers.
    Vector(Vec3),
    /// A unit quaternion.
    Rotation(Quat),
    /// Red, green, blue and alpha.
    Color([f32; 4]),
    /// Text.
    Text(String),
    /// The game's own bytes.
    Bytes(Vec<u8>),
    /// An entity, or none.
    Entity(Option<Reference>),
    /// The items of a list, or the members of a record. Copies share them.
    List(Arc<[Value]>),
}

impl Value {
    /// A colour from 8 bits a channel, with red lowest.
    pub fn unpacked_color(packed: u32) -> Self {
        Self::Color(packed.to_le_bytes().map(|channel| f32::from(channel) / 255.0))
    }

    /// A colour in 8 bits a channel, with red lowest.
    pub fn pack_color(channels: [f32; 4]) -> u32 {
        u32::from_le_bytes(channels.map(|channel| (channel * 255.0).round() as u8))
    }

    /// The numbers of a vector, a rotation or a colour. Any other value has none.
    pub fn axes(&self) -> &[f32] {
        match self {
            Self::Vector2(vector) => vector.as_ref(),
            Self::Vector(vector) => vector.as_ref(),
            Self::Rotation(rotation) => rotation.as_ref(),
            Self::Color(channels) => channels,
            _ => &[],
        }
    }

    /// Whether it holds a reference that passes a test, at any depth.
    pub fn mentions(&self, test: &mut dyn FnMut(Reference) -> bool) -> bool {
        match self {
            Self::Entity(entity) => entity.is_some_and(test),
            Self::List(items) => items.iter().any(|item| item.mentions(test)),
            _ => false,
        }
    }

    /// Puts none in place of each reference that passes a test.
    pub fn forget(&mut self, test: &mut dyn FnMut(Reference) -> bool) {
        if self.mentions(test) {
            match self {
                Self::List(items) => Arc::make_mut(items).iter_mut().for_each(|item| item.forget(test)),
                _ => *self = Self::Entity(None),
            }
        }
    }
}

/// The type of a value, with its limits.
#[derive(Clone, Debug, PartialEq)]
pub enum ValueType {
    /// True or false.
    Bool,
    /// A whole number.
    Int {
        /// The lowest value.
        min: i64,
        /// The highest value.
        max: i64,
    },
    /// A fractional number.
    Float(Scale),
    /// Two fractional numbers on one scale.
    Vector2(Scale),
    /// Three fractional numbers on one scale.
    Vector(Scale),
    /// A rotation, which is rounded to a thirtieth of a degree.
    Rotation,
    /// A colour, which is rounded to 8 bits a channel.
    Color,
    /// Text.
    Text {
        /// The longest text, in bytes of UTF-8.
        max_bytes: usize,
    },
    /// The game's own bytes.
    Bytes {
        /// The most bytes.
        max: usize,
    },
    /// A reference to an entity.
    Entity,
    /// Items of one type.
    List {
        /// Their type.
        item: Box<ValueType>,
        /// The most items.
        max: usize,
    },
    /// Members, in order. Only the name, the type and the default of each count.
    Record(Vec<Field>),
}

/// A value that a field cannot take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    /// It is of another type.
    #[error("the value is of another type")]
    WrongType,
    /// It is NaN or infinite, or a rotation of no length.
    #[error("the value is not finite")]
    NotFinite,
    /// It is text that is too long.
    #[error("it takes up to {max} bytes of text, and got {bytes}; shorten the text, or raise `max_length`")]
    TooLong {
        /// The length of the text.
        bytes: usize,
        /// The most that the field takes.
        max: usize,
    },
    /// It has too many items or bytes.
    #[error("it takes up to {max} {what}, and got {count}; remove some, or raise `max_length`")]
    TooMany {
        /// What there are too many of.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// The most that the field takes.
        max: usize,
    },
}

impl ValueType {
    /// Any whole number.
    pub const ANY_INT: Self = Self::Int { min: i64::MIN, max: i64::MAX };

    /// Checks the limits of a type that lies `depth` lists or records deep.
    pub fn validate(&self, place: &str, depth: usize) -> Result<(), SchemaError> {
        let problem = match self {
            _ if depth > MAX_DEPTH => format!("lists and records may nest {MAX_DEPTH} deep"),
            Self::Int { min, max } if min >= max => format!("min ({min}) must be below max ({max})"),
            Self::Float(scale) | Self::Vector2(scale) | Self::Vector(scale) => {
                return scale.validate().map_err(|problem| SchemaError::new(place, problem));
            }
            Self::Text { max_bytes } if !(1..=MAX_TEXT_BYTES).contains(max_bytes) => {
                format!("text may be 1 to {MAX_TEXT_BYTES} bytes long; send more as bytes")
            }
            Self::List { item, .. } => return item.validate(place, depth + 1),
            Self::Record(members) => {
                check_names(&format!("{place}, field"), members.iter().map(|each| each.name.as_str()), MAX_FIELDS)?;
                let place = |member: &Field| format!("{place}, field \"{}\"", member.name);
                return members.iter().try_for_each(|member| member.value_type.validate(&place(member), depth + 1));
            }
            _ => return Ok(()),
        };
        Err(SchemaError::new(place, problem))
    }

    /// Whether its values fit a few words, as those of snapshots and commands must.
    pub fn is_plain(&self) -> bool {
        !matches!(self, Self::Text { .. } | Self::Bytes { .. } | Self::Entity | Self::List { .. } | Self::Record(_))
    }

    /// Whether its values can refer to entities.
    pub fn has_references(&self) -> bool {
        match self {
            Self::Entity => true,
            Self::List { item, .. } => item.has_references(),
            Self::Record(members) => members.iter().any(|member| member.value_type.has_references()),
            _ => false,
        }
    }

    /// The type of a list's items, or of one of a record's members.
    pub fn item(&self, index: usize) -> Option<&Self> {
        match self {
            Self::List { item, .. } => Some(item),
            Self::Record(members) => Some(&members.get(index)?.value_type),
            _ => None,
        }
    }

    /// Each item of a list or a record of this type, with its own type.
    pub fn typed<'a>(&'a self, items: &'a [Value]) -> impl Iterator<Item = (&'a Self, &'a Value)> {
        items.iter().enumerate().map_while(|(index, item)| Some((self.item(index)?, item)))
    }

    /// The value whose [`Value::axes`] these are. The type must have axes.
    pub fn with_axes(&self, mut axis: impl FnMut(usize) -> f32) -> Value {
        match self {
            Self::Vector2(_) => Value::Vector2(Vec2::new(axis(0), axis(1))),
            Self::Vector(_) => Value::Vector(Vec3::from_array([0, 1, 2].map(axis))),
            Self::Rotation => Value::Rotation(Quat::from_array([0, 1, 2, 3].map(axis))),
            _ => Value::Color([0, 1, 2, 3].map(axis)),
        }
    }

    /// False, empty, black, unturned, none, the number that is nearest to zero, or a record of defaults.
    pub fn zero(&self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            &Self::Int { min, max } => Value::Int(0.max(min).min(max)),
            Self::Float(scale) => Value::Float(scale.limit(0.0)),
            Self::Vector2(scale) | Self::Vector(scale) => self.with_axes(|_| scale.limit(0.0) as f32),
            Self::Rotation | Self::Color => self.with_axes(|axis| f32::from(axis == 3)),
            Self::Text { .. } => Value::Text(String::new()),
            Self::Bytes { .. } => Value::Bytes(Vec::new()),
            Self::Entity => Value::Entity(None),
            Self::List { .. } => Value::List(Arc::default()),
            Self::Record(members) => Value::List(members.iter().map(|member| member.default.clone()).collect()),
        }
    }

    /// Whether the value is of this type and within its limits.
    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            // A bound that came from a vector or another `f32` is met by the number that its author wrote.
            (Self::Float(scale), &Value::Float(value)) => {
                value.is_finite() && scale.limit(value) as f32 == value as f32
            }
            (_, Value::List(items)) => {
                self.check_length(items.len()).is_ok() && self.typed(items).all(|(each, item)| each.contains(item))
            }
            _ => self.conform(value).is_ok_and(|conformed| conformed == *value),
        }
    }

    /// Checks that a list or a record of this type may have so many items.
    pub fn check_length(&self, count: usize) -> Result<(), ValueError> {
        match self {
            &Self::List { max, .. } if count > max => Err(ValueError::TooMany { what: "items", count, max }),
            Self::List { .. } => Ok(()),
            Self::Record(members) if members.len() == count => Ok(()),
            _ => Err(ValueError::WrongType),
        }
    }

    /// The value as a field keeps it: exact, but clamped to the range.
    pub fn conform(&self, value: &Value) -> Result<Value, ValueError> {
        match (self, value) {
            (&Self::Int { min, max }, &Value::Int(value)) => Ok(Value::Int(value.clamp(min, max))),
            (Self::Float(scale), &Value::Float(value)) if value.is_finite() => Ok(Value::Float(scale.limit(value))),
            (Self::Float(_), Value::Float(_)) => Err(ValueError::NotFinite),
            _ if !value.axes().iter().all(|axis| axis.is_finite()) => Err(ValueError::NotFinite),
            (Self::Vector2(scale), Value::Vector2(_)) | (Self::Vector(scale), Value::Vector(_)) => {
                Ok(self.with_axes(|axis| scale.limit(value.axes()[axis].into()) as f32))
            }
            (Self::Rotation, &Value::Rotation(rotation)) => unit(rotation).map(Value::Rotation),
            (&Self::Text { max_bytes }, Value::Text(text)) if text.len() > max_bytes => {
                Err(ValueError::TooLong { bytes: text.len(), max: max_bytes })
            }
            (&Self::Bytes { max }, Value::Bytes(bytes)) if bytes.len() > max => {
                Err(ValueError::TooMany { what: "bytes", count: bytes.len(), max })
            }
            (Self::Bool, Value::Bool(_))
            | (Self::Color, Value::Color(_))
            | (Self::Text { .. }, Value::Text(_))
            | (Self::Bytes { .. }, Value::Bytes(_))
            | (Self::Entity, Value::Entity(_)) => Ok(value.clone()),
            (_, Value::List(items)) => {
                self.check_length(items.len())?;
                self.typed(items).map(|(each, item)| each.conform(item)).collect::<Result<_, _>>().map(Value::List)
            }
            _ => Err(ValueError::WrongType),
        }
    }
}

/// One that is of unit length already keeps its bits.
pub(crate) fn unit(rotation: Quat) -> Result<Quat, ValueError> {
    let exact = rotation.as_dquat();
    match exact.length() {
        0.0 => Err(ValueError::NotFinite),
        length if (length - 1.0).abs() < 1e-6 => Ok(rotation),
        length => Ok((exact / length).as_quat()),
    }
}
