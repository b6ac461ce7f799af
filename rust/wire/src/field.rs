//! A game's own values: their types, ranges and quantising.

use glam::Vec3;

use crate::bits::{BitReader, BitWriter};
use crate::error::{Result, ensure};

/// The longest text in a field or a message, in bytes of UTF-8.
pub const MAX_TEXT_BYTES: usize = 1024;
/// The most steps in a fractional range. Past this, an `f32` could not tell them apart.
const MAX_STEPS: f64 = (1 << 24) as f64;

/// A value of a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A fractional number.
    Float(f32),
    /// Three fractional numbers.
    Vector(Vec3),
    /// Red, green, blue and alpha.
    Color([u8; 4]),
    /// Text.
    Text(String),
}

/// Fractional numbers from `min` to `max`, in steps of `precision`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The lowest value.
    pub min: f64,
    /// The highest value.
    pub max: f64,
    /// The distance between neighbouring values.
    pub precision: f64,
}

impl Scale {
    fn steps(self) -> u32 {
        ((self.max - self.min) / self.precision).round() as u32
    }

    fn quantise(self, value: f32) -> u32 {
        (((f64::from(value) - self.min) / self.precision).round() as u32).min(self.steps())
    }

    fn restore(self, word: u32) -> f32 {
        (self.min + f64::from(word) * self.precision).min(self.max) as f32
    }

    fn contains(self, value: f32) -> bool {
        (self.min as f32..=self.max as f32).contains(&value)
    }
}

/// The type of a value, with its limits.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// Three fractional numbers on one scale.
    Vector(Scale),
    /// A colour, with 8 bits a channel.
    Color,
    /// Text. It has no words, so it cannot be part of a snapshot.
    Text {
        /// The longest text, in bytes of UTF-8.
        max_bytes: usize,
    },
}

/// A value that a field cannot take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    /// It is of another type.
    #[error("the value is of another type")]
    WrongType,
    /// It is NaN or infinite.
    #[error("the value is not finite")]
    NotFinite,
}

impl ValueType {
    /// Says what is wrong with the limits, if anything.
    pub fn validate(self) -> std::result::Result<(), String> {
        match self {
            Self::Int { min, max } if min >= max => Err(format!("min ({min}) must be below max ({max})")),
            Self::Int { min, max } if max.abs_diff(min) > u32::MAX.into() => {
                Err(format!("max may be at most {} above min", u32::MAX))
            }
            Self::Float(Scale { min, max, precision }) | Self::Vector(Scale { min, max, precision }) => {
                if !((min as f32).is_finite() && (max as f32).is_finite() && min < max) {
                    Err(format!("min ({min}) must be below max ({max})"))
                } else if !(1.0..=MAX_STEPS).contains(&((max - min) / precision)) {
                    Err(format!("precision ({precision}) must divide the range into 1 to {MAX_STEPS} steps"))
                } else {
                    Ok(())
                }
            }
            Self::Text { max_bytes } if !(1..=MAX_TEXT_BYTES).contains(&max_bytes) => {
                Err(format!("text may be 1 to {MAX_TEXT_BYTES} bytes long"))
            }
            _ => Ok(()),
        }
    }

    /// How many words a value takes in a record.
    pub fn words(self) -> usize {
        match self {
            Self::Text { .. } => 0,
            Self::Vector(_) => 3,
            _ => 1,
        }
    }

    fn max_word(self) -> u32 {
        match self {
            Self::Bool | Self::Text { .. } => 1,
            Self::Int { min, max } => max.abs_diff(min) as u32,
            Self::Float(scale) | Self::Vector(scale) => scale.steps(),
            Self::Color => u32::MAX,
        }
    }

    /// The width of each word.
    pub fn bits(self) -> u32 {
        self.max_word().max(1).ilog2() + 1
    }

    /// False, zero or empty.
    pub fn zero(self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::Int { .. } => Value::Int(0),
            Self::Float(_) => Value::Float(0.0),
            Self::Vector(_) => Value::Vector(Vec3::ZERO),
            Self::Color => Value::Color([0, 0, 0, 255]),
            Self::Text { .. } => Value::Text(String::new()),
        }
    }

    /// Whether the value is of this type and within its limits, so that storing it would only round it.
    pub fn contains(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Bool, Value::Bool(_)) | (Self::Color, Value::Color(_)) => true,
            (Self::Int { min, max }, Value::Int(value)) => (min..=max).contains(value),
            (Self::Float(scale), Value::Float(value)) => scale.contains(*value),
            (Self::Vector(scale), Value::Vector(value)) => value.to_array().into_iter().all(|v| scale.contains(v)),
            (Self::Text { max_bytes }, Value::Text(text)) => text.len() <= max_bytes,
            _ => false,
        }
    }

    /// Stores a value in [`Self::words`] words, clamped to the range.
    pub fn pack(self, value: &Value, words: &mut [u32]) -> std::result::Result<(), ValueError> {
        match (self, value) {
            (Self::Float(_), Value::Float(value)) if !value.is_finite() => return Err(ValueError::NotFinite),
            (Self::Vector(_), Value::Vector(value)) if !value.is_finite() => return Err(ValueError::NotFinite),
            (Self::Bool, &Value::Bool(value)) => words[0] = value.into(),
            (Self::Int { min, max }, &Value::Int(value)) => words[0] = value.clamp(min, max).abs_diff(min) as u32,
            (Self::Float(scale), &Value::Float(value)) => words[0] = scale.quantise(value),
            (Self::Vector(scale), Value::Vector(value)) => {
                words[..3].copy_from_slice(&value.to_array().map(|axis| scale.quantise(axis)));
            }
            (Self::Color, &Value::Color(channels)) => words[0] = u32::from_le_bytes(channels),
            _ => return Err(ValueError::WrongType),
        }
        Ok(())
    }

    /// The value that words hold. Whatever they are, it is within the range.
    pub fn unpack(self, words: &[u32]) -> Value {
        match self {
            Self::Bool => Value::Bool(words[0] != 0),
            Self::Int { min, max } => Value::Int(min.saturating_add(words[0].into()).min(max)),
            Self::Float(scale) => Value::Float(scale.restore(words[0])),
            Self::Vector(scale) => Value::Vector(Vec3::from_array([0, 1, 2].map(|axis| scale.restore(words[axis])))),
            Self::Color => Value::Color(words[0].to_le_bytes()),
            Self::Text { .. } => self.zero(),
        }
    }

    /// The value as every receiver will see it: clamped, rounded or cut.
    pub fn conform(self, value: &Value) -> std::result::Result<Value, ValueError> {
        if let (Self::Text { max_bytes }, Value::Text(text)) = (self, value) {
            return Ok(Value::Text(text[..text.floor_char_boundary(max_bytes)].to_owned()));
        }
        let mut words = [0; 3];
        self.pack(value, &mut words).map(|()| self.unpack(&words))
    }

    /// Writes a whole value, which [`Self::conform`] has passed.
    pub fn write(self, value: &Value, out: &mut BitWriter) {
        if let Value::Text(text) = value {
            return out.text(text);
        }
        let mut words = [0; 3];
        let packed = self.pack(value, &mut words);
        debug_assert_eq!(packed, Ok(()));
        words[..self.words()].iter().for_each(|&word| out.bits(word, self.bits()));
    }

    /// Reads a whole value, and refuses one that is out of range.
    pub fn read(self, input: &mut BitReader) -> Result<Value> {
        if let Self::Text { max_bytes } = self {
            return input.text(max_bytes, "text").map(Value::Text);
        }
        let mut words = [0; 3];
        for word in &mut words[..self.words()] {
            *word = input.bits(self.bits())?;
            ensure(*word <= self.max_word(), "value")?;
        }
        Ok(self.unpack(&words))
    }
}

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
    /// Such a fraction is kept to a tenth of a millisecond, whatever precision it asks for.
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::WireError;

    proptest! {
        #[test]
        fn a_float_comes_back_within_half_a_step(min in -1e3..1e3, span in 1.0..1e3, at in 0.0..1.0, steps in 1..50_000) {
            let scale = Scale { min, max: min + span, precision: span / f64::from(steps) };
            let (value_type, value) = (ValueType::Float(scale), (min + span * at) as f32);
            let conformed = value_type.conform(&Value::Float(value)).unwrap();
            let Value::Float(stored) = conformed else { unreachable!() };
            prop_assert!(f64::from((stored - value).abs()) <= scale.precision / 2.0 + 2e-4);
            let mut out = BitWriter::default();
            value_type.write(&conformed, &mut out);
            let Ok(Value::Float(read)) = value_type.read(&mut BitReader::new(out.finish())) else { unreachable!() };
            prop_assert!((read - stored).abs() <= 2e-4);
        }
    }

    #[test]
    fn values_are_clamped_or_cut_and_bad_ones_are_refused() {
        let percent = ValueType::Int { min: 0, max: 100 };
        let unit = ValueType::Float(Scale { min: 0.0, max: 1.0, precision: 0.1 });
        assert_eq!(percent.conform(&Value::Int(-20)), Ok(Value::Int(0)));
        assert_eq!(percent.conform(&Value::Bool(true)), Err(ValueError::WrongType));
        assert_eq!(unit.conform(&Value::Float(f32::NAN)), Err(ValueError::NotFinite));
        assert_eq!(ValueType::Text { max_bytes: 3 }.conform(&Value::Text("éé".into())), Ok(Value::Text("é".into())));
        assert_eq!(percent.read(&mut BitReader::new(&[101])), Err(WireError::Invalid("value")));
    }
}
