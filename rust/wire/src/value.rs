//! A game's own values: their types and ranges, and their two forms.
//!
//! The *exact* form is what the server and the owner keep. The *rounded* form, a few whole steps, is what ghosts get.

use glam::Vec3;

use crate::bits::{BitReader, BitWriter};
use crate::error::{Result, ensure};
use crate::record::Coding;
use crate::scale::Scale;

/// The longest text in a field or a message, in bytes of UTF-8.
pub const MAX_TEXT_BYTES: usize = 1024;
/// The most words of either form.
const MAX_WORDS: usize = 6;

/// A value of a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A fractional number.
    Float(f64),
    /// Three fractional numbers.
    Vector(Vec3),
    /// Red, green, blue and alpha.
    Color([f32; 4]),
    /// Text.
    Text(String),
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
    /// A colour, which is rounded to 8 bits a channel.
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
    /// It is text that is too long.
    #[error("it takes up to {max} bytes of text, and got {bytes}; shorten the text, or raise `max_length`")]
    TooLong {
        /// The length of the text.
        bytes: usize,
        /// The most that the field takes.
        max: usize,
    },
}

impl ValueType {
    /// Any whole number.
    pub const ANY_INT: Self = Self::Int { min: i64::MIN, max: i64::MAX };

    /// Says what is wrong with the limits, if anything.
    pub fn validate(self) -> std::result::Result<(), String> {
        match self {
            Self::Int { min, max } if min >= max => Err(format!("min ({min}) must be below max ({max})")),
            Self::Float(scale) | Self::Vector(scale) => scale.validate(),
            Self::Text { max_bytes } if !(1..=MAX_TEXT_BYTES).contains(&max_bytes) => {
                Err(format!("text may be 1 to {MAX_TEXT_BYTES} bytes long; send more as a message of bytes"))
            }
            _ => Ok(()),
        }
    }

    /// False, zero or empty.
    pub fn zero(self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::Int { .. } => Value::Int(0),
            Self::Float(_) => Value::Float(0.0),
            Self::Vector(_) => Value::Vector(Vec3::ZERO),
            Self::Color => Value::Color([0.0, 0.0, 0.0, 1.0]),
            Self::Text { .. } => Value::Text(String::new()),
        }
    }

    /// Whether the value is of this type and within its limits.
    pub fn contains(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Text { max_bytes }, Value::Text(text)) => text.len() <= max_bytes,
            // A bound that came from a vector or another `f32` is met by the number that its author wrote.
            (Self::Float(scale), &Value::Float(value)) => {
                value.is_finite() && scale.limit(value) as f32 == value as f32
            }
            _ => self.conform(value).is_ok_and(|conformed| conformed == *value),
        }
    }

    /// The value as a field keeps it: exact, but clamped to the range.
    pub fn conform(self, value: &Value) -> std::result::Result<Value, ValueError> {
        match (self, value) {
            (Self::Bool, Value::Bool(_)) => Ok(value.clone()),
            (Self::Int { min, max }, &Value::Int(value)) => Ok(Value::Int(value.clamp(min, max))),
            (Self::Float(scale), &Value::Float(value)) if value.is_finite() => Ok(Value::Float(scale.limit(value))),
            (Self::Vector(scale), Value::Vector(value)) if value.is_finite() => {
                Ok(Value::Vector(value.map(|axis| scale.limit(axis.into()) as f32)))
            }
            (Self::Color, Value::Color(channels)) if channels.iter().all(|each| each.is_finite()) => Ok(value.clone()),
            (Self::Float(_), Value::Float(_))
            | (Self::Vector(_), Value::Vector(_))
            | (Self::Color, Value::Color(_)) => Err(ValueError::NotFinite),
            (Self::Text { max_bytes }, Value::Text(text)) if text.len() > max_bytes => {
                Err(ValueError::TooLong { bytes: text.len(), max: max_bytes })
            }
            (Self::Text { .. }, Value::Text(_)) => Ok(value.clone()),
            _ => Err(ValueError::WrongType),
        }
    }

    /// A conformed value, as ghosts get it.
    pub fn round(self, value: &Value) -> Value {
        if self.exact_coding().is_none() {
            return value.clone();
        }
        let mut words = [0; MAX_WORDS];
        self.pack_rounded(value, &mut words);
        self.unpack_rounded(&words)
    }

    /// The highest step, if the range is narrow. A step of a wide one takes two words.
    fn last_step(self) -> Option<u32> {
        match self {
            Self::Bool | Self::Text { .. } => Some(1),
            Self::Int { min, max } => max.abs_diff(min).try_into().ok(),
            Self::Float(scale) | Self::Vector(scale) => scale.last_step(),
            Self::Color => Some(u32::MAX),
        }
    }

    fn axes(self) -> usize {
        if matches!(self, Self::Vector(_)) { 3 } else { 1 }
    }

    pub(crate) fn rounded_coding(self) -> Coding {
        match self.last_step().map(|last| last.max(1).ilog2() + 1) {
            Some(bits) if bits <= 8 || self == Self::Color => Coding::whole(self.axes(), bits),
            Some(bits) => Coding::changes(self.axes(), bits, bits / 3),
            None => Coding::changes(2 * self.axes(), 32, 2),
        }
    }

    /// There is none where rounding loses nothing.
    pub(crate) fn exact_coding(self) -> Option<Coding> {
        match self {
            Self::Float(_) => Some(Coding::whole(2, 32)),
            Self::Vector(_) => Some(Coding::whole(3, 32)),
            Self::Color => Some(Coding::whole(4, 32)),
            Self::Bool | Self::Int { .. } | Self::Text { .. } => None,
        }
    }

    /// Stores the steps of a value of this type.
    pub(crate) fn pack_rounded(self, value: &Value, words: &mut [u32]) {
        let is_narrow = self.last_step().is_some();
        let mut store = |axis: usize, step: i64| match is_narrow {
            true => words[axis] = step as u32,
            false => words[2 * axis..][..2].copy_from_slice(&[step as u32, (step >> 32) as u32]),
        };
        match (self, value) {
            (_, &Value::Bool(value)) => store(0, value.into()),
            (Self::Int { min, max }, &Value::Int(value)) => {
                store(0, value.clamp(min, max) - if is_narrow { min } else { 0 });
            }
            (Self::Float(scale), &Value::Float(value)) => store(0, scale.step_of(value)),
            (Self::Vector(scale), Value::Vector(value)) => {
                (0..3).for_each(|axis| store(axis, scale.step_of(value[axis].into())));
            }
            (_, &Value::Color(channels)) => store(0, Value::pack_color(channels).into()),
            _ => debug_assert!(false, "the value is not of its type"),
        }
    }

    /// The value that steps stand for. Whatever they are, it is within the range.
    pub(crate) fn unpack_rounded(self, words: &[u32]) -> Value {
        let is_narrow = self.last_step().is_some();
        let step = |axis: usize| match is_narrow {
            true => i64::from(words[axis]),
            false => i64::from(words[2 * axis]) | i64::from(words[2 * axis + 1]) << 32,
        };
        match self {
            Self::Bool => Value::Bool(words[0] != 0),
            Self::Int { min, max } => {
                Value::Int(step(0).saturating_add(if is_narrow { min } else { 0 }).clamp(min, max))
            }
            Self::Float(scale) => Value::Float(scale.value_at(step(0))),
            Self::Vector(scale) => {
                let axes = Vec3::from_array([0, 1, 2].map(|axis| scale.value_at(step(axis)) as f32));
                Value::Vector(axes.clamp(Vec3::MIN, Vec3::MAX))
            }
            Self::Color => Value::unpacked_color(words[0]),
            Self::Text { .. } => self.zero(),
        }
    }

    /// Stores the bits of a value that has an [`Self::exact_coding`].
    pub(crate) fn pack_exact(value: &Value, words: &mut [u32]) {
        match value {
            Value::Float(value) => words.copy_from_slice(&[value.to_bits() as u32, (value.to_bits() >> 32) as u32]),
            Value::Vector(value) => words.copy_from_slice(&value.to_array().map(f32::to_bits)),
            Value::Color(channels) => words.copy_from_slice(&channels.map(f32::to_bits)),
            Value::Bool(_) | Value::Int(_) | Value::Text(_) => {}
        }
    }

    /// The value that has these bits, if it is finite.
    pub(crate) fn unpack_exact(self, words: &[u32]) -> Option<Value> {
        let value = match *words {
            [low, high] => Value::Float(f64::from_bits(u64::from(low) | u64::from(high) << 32)),
            [x, y, z] => Value::Vector([x, y, z].map(f32::from_bits).into()),
            [r, g, b, a] => Value::Color([r, g, b, a].map(f32::from_bits)),
            _ => return None,
        };
        self.conform(&value).ok()
    }

    /// The exact coding, if that is how messages and commands carry a value: only a range makes them round.
    fn carried_exactly(self) -> Option<Coding> {
        self.exact_coding().filter(|_| self.last_step().is_none())
    }

    /// The most bits that [`Self::write`] takes for a value other than text.
    pub fn max_bits(self) -> usize {
        let Coding { words, bits, .. } = self.carried_exactly().unwrap_or(self.rounded_coding());
        words * bits as usize
    }

    /// Writes a value of this type for a message or a command.
    pub fn write(self, value: &Value, out: &mut BitWriter) {
        match (value, self.carried_exactly()) {
            (Value::Text(text), _) => out.text(text),
            (_, Some(coding)) => write_words(coding, out, |words| Self::pack_exact(value, words)),
            (_, None) => write_words(self.rounded_coding(), out, |words| self.pack_rounded(value, words)),
        }
    }

    /// Reads what [`Self::write`] wrote, and refuses a value that is out of range.
    pub fn read(self, input: &mut BitReader) -> Result<Value> {
        if let Self::Text { max_bytes } = self {
            return input.text(max_bytes, "text").map(Value::Text);
        } else if let Some(coding) = self.carried_exactly() {
            return self.read_bits(coding, input);
        }
        let words = read_words(self.rounded_coding(), input)?;
        ensure(self.last_step().is_none_or(|last| words.iter().all(|&word| word <= last)), "value")?;
        Ok(self.unpack_rounded(&words))
    }

    /// Writes a conformed value so that it comes back as it is.
    pub(crate) fn write_exact(self, value: &Value, out: &mut BitWriter) {
        match self.exact_coding() {
            Some(coding) if out.flag(self.round(value) != *value) => {
                write_words(coding, out, |words| Self::pack_exact(value, words));
            }
            _ => self.write(value, out),
        }
    }

    pub(crate) fn read_exact(self, input: &mut BitReader) -> Result<Value> {
        match self.exact_coding() {
            Some(coding) if input.flag()? => self.read_bits(coding, input),
            _ => self.read(input),
        }
    }

    fn read_bits(self, coding: Coding, input: &mut BitReader) -> Result<Value> {
        self.unpack_exact(&read_words(coding, input)?[..coding.words]).ok_or(crate::WireError::Invalid("value"))
    }
}

fn write_words(coding: Coding, out: &mut BitWriter, pack: impl FnOnce(&mut [u32])) {
    let words = &mut [0; MAX_WORDS][..coding.words];
    pack(words);
    words.iter().for_each(|&word| out.bits(word, coding.bits));
}

fn read_words(coding: Coding, input: &mut BitReader) -> Result<[u32; MAX_WORDS]> {
    let mut words = [0; MAX_WORDS];
    for word in &mut words[..coding.words] {
        *word = input.bits(coding.bits)?;
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::WireError;

    const UNIT: Scale = Scale { min: 0.0, max: 1.0, precision: 0.1 };

    proptest! {
        #[test]
        fn a_value_with_no_range_is_carried_as_it_is(
            whole: i64, fraction in prop::num::f64::NORMAL, vector in prop::array::uniform3(prop::num::f32::NORMAL),
        ) {
            let any = Scale::unlimited(0.01);
            for (value_type, value) in [
                (ValueType::ANY_INT, Value::Int(whole)),
                (ValueType::Float(any), Value::Float(fraction)),
                (ValueType::Vector(any), Value::Vector(vector.into())),
            ] {
                let mut out = BitWriter::default();
                value_type.write(&value, &mut out);
                prop_assert_eq!(out.len_bits(), value_type.max_bits());
                prop_assert_eq!(value_type.read(&mut BitReader::new(out.finish())), Ok(value));
            }
        }

        #[test]
        fn a_slow_field_is_carried_as_it_is_whatever_its_range(share in 0.0..1.0f32) {
            for (value_type, value) in [
                (ValueType::Float(UNIT), Value::Float(share.into())),
                (ValueType::Vector(UNIT), Value::Vector(Vec3::splat(share))),
                (ValueType::Color, Value::Color([share * 4.0; 4])),
            ] {
                for value in [value_type.round(&value), value] {
                    let mut out = BitWriter::default();
                    value_type.write_exact(&value, &mut out);
                    prop_assert_eq!(value_type.read_exact(&mut BitReader::new(out.finish())), Ok(value));
                }
            }
        }
    }

    #[test]
    fn numbers_are_clamped_to_a_range_and_bad_values_are_refused() {
        let percent = ValueType::Int { min: 0, max: 100 };
        assert_eq!(percent.conform(&Value::Int(-20)), Ok(Value::Int(0)));
        assert_eq!(percent.conform(&Value::Bool(true)), Err(ValueError::WrongType));
        assert_eq!(ValueType::Float(UNIT).conform(&Value::Float(f64::NAN)), Err(ValueError::NotFinite));
        let too_long = ValueType::Text { max_bytes: 3 }.conform(&Value::Text("éé".into()));
        assert_eq!(too_long, Err(ValueError::TooLong { bytes: 4, max: 3 }));
        assert_eq!(percent.read(&mut BitReader::new(&[101])), Err(WireError::Invalid("value")));
        let nan = f64::NAN.to_le_bytes();
        assert!(ValueType::Float(Scale::unlimited(1.0)).read(&mut BitReader::new(&nan)).is_err());
    }
}
