//! The two forms in which a game's values travel.
//!
//! The *exact* form is what the server and the owner keep. The *rounded* form, a few whole steps, is what ghosts get.

use crate::bits::{BitReader, BitWriter};
use crate::entity::Reference;
use crate::error::{Result, WireError, ensure};
use crate::record::Coding;
use crate::scale::Scale;
use crate::value::{Value, ValueType, unit};

/// The most words of either form.
const MAX_WORDS: usize = 6;
/// The most bits of a length.
const COUNT_BITS: usize = 33;
/// Each number of a rotation, in 14 bits, with a step at zero.
const ROTATION: Scale = Scale { min: -1.0, max: 1.0, precision: 1.0 / 8191.0 };

/// What a written value must come back as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    /// Rounded if it has a range, as in messages and commands.
    Ranged,
    /// As it is, which takes few bits only if it has been rounded.
    Exact,
}

impl ValueType {
    /// A conformed value, as ghosts get it.
    pub fn round(&self, value: &Value) -> Value {
        if let Value::List(items) = value {
            return Value::List(self.typed(items).map(|(each, item)| each.round(item)).collect());
        } else if self.exact_coding().is_none() {
            return value.clone();
        }
        let mut words = [0; MAX_WORDS];
        self.pack_rounded(value, &mut words);
        self.unpack_rounded(&words)
    }

    /// The scale of a fractional number, or of each axis of a vector or a rotation.
    fn scale(&self) -> Option<Scale> {
        match *self {
            Self::Float(scale) | Self::Vector2(scale) | Self::Vector(scale) => Some(scale),
            Self::Rotation => Some(ROTATION),
            _ => None,
        }
    }

    /// The highest step, if the range is narrow. A step of a wide one takes two words.
    fn last_step(&self) -> Option<u32> {
        match *self {
            Self::Int { min, max } => max.abs_diff(min).try_into().ok(),
            Self::Color => Some(u32::MAX),
            _ => self.scale().map_or(Some(1), Scale::last_step),
        }
    }

    /// How many steps stand for a value. A type that is not plain has none.
    pub fn step_count(&self) -> usize {
        match self {
            Self::Vector2(_) => 2,
            Self::Vector(_) => 3,
            Self::Rotation => 4,
            _ => self.is_plain().into(),
        }
    }

    pub(crate) fn rounded_coding(&self) -> Coding {
        match self.last_step().map(|last| last.max(1).ilog2() + 1) {
            Some(bits) if bits <= 8 || matches!(self, Self::Color) => Coding::whole(self.step_count(), bits),
            Some(bits) => Coding::changes(self.step_count(), bits, bits / 3),
            None => Coding::changes(2 * self.step_count(), 32, 2),
        }
    }

    /// There is none where rounding loses nothing.
    pub(crate) fn exact_coding(&self) -> Option<Coding> {
        match self {
            Self::Float(_) | Self::Vector2(_) => Some(Coding::whole(2, 32)),
            Self::Vector(_) => Some(Coding::whole(3, 32)),
            Self::Rotation | Self::Color => Some(Coding::whole(4, 32)),
            _ => None,
        }
    }

    /// Stores the steps of a value of this plain type.
    pub(crate) fn pack_rounded(&self, value: &Value, words: &mut [u32]) {
        let is_narrow = self.last_step().is_some();
        let mut store = |axis: usize, step: i64| match is_narrow {
            true => words[axis] = step as u32,
            false => words[2 * axis..][..2].copy_from_slice(&[step as u32, (step >> 32) as u32]),
        };
        match (self, value, self.scale()) {
            (_, &Value::Bool(value), _) => store(0, value.into()),
            (&Self::Int { min, max }, &Value::Int(value), _) => {
                store(0, value.clamp(min, max) - if is_narrow { min } else { 0 });
            }
            (_, &Value::Color(channels), _) => store(0, Value::pack_color(channels).into()),
            (_, &Value::Float(value), Some(scale)) => store(0, scale.step_of(value)),
            (_, _, Some(scale)) => {
                value.axes().iter().enumerate().for_each(|(axis, &number)| store(axis, scale.step_of(number.into())));
            }
            _ => debug_assert!(false, "the value is not of its type"),
        }
    }

    /// The value that steps stand for. Whatever they are, it is within the range.
    pub(crate) fn unpack_rounded(&self, words: &[u32]) -> Value {
        let is_narrow = self.last_step().is_some();
        let step = |axis: usize| match is_narrow {
            true => i64::from(words[axis]),
            false => i64::from(words[2 * axis]) | i64::from(words[2 * axis + 1]) << 32,
        };
        let axes = |scale: Scale| self.with_axes(|axis| (scale.value_at(step(axis)) as f32).clamp(f32::MIN, f32::MAX));
        match *self {
            Self::Bool => Value::Bool(words[0] != 0),
            Self::Int { min, max } => {
                Value::Int(step(0).saturating_add(if is_narrow { min } else { 0 }).clamp(min, max))
            }
            Self::Float(scale) => Value::Float(scale.value_at(step(0))),
            Self::Vector2(scale) | Self::Vector(scale) => axes(scale),
            Self::Rotation => Value::Rotation(unit(glam::Quat::from_slice(axes(ROTATION).axes())).unwrap_or_default()),
            Self::Color => Value::unpacked_color(words[0]),
            _ => self.zero(),
        }
    }

    /// Stores the bits of a value that has an [`Self::exact_coding`].
    pub(crate) fn pack_exact(value: &Value, words: &mut [u32]) {
        match value {
            Value::Float(value) => words.copy_from_slice(&[value.to_bits() as u32, (value.to_bits() >> 32) as u32]),
            _ => words.iter_mut().zip(value.axes()).for_each(|(word, axis)| *word = axis.to_bits()),
        }
    }

    /// The value that has these bits, if there are any and it is finite.
    pub(crate) fn unpack_exact(&self, words: &[u32]) -> Option<Value> {
        let value = match (self, words) {
            (_, []) => return None,
            (Self::Float(_), &[low, high]) => Value::Float(f64::from_bits(u64::from(low) | u64::from(high) << 32)),
            _ => self.with_axes(|axis| f32::from_bits(words[axis])),
        };
        self.conform(&value).ok()
    }

    /// The exact coding, if there is no range to round to.
    fn unranged_coding(&self) -> Option<Coding> {
        self.exact_coding().filter(|_| self.last_step().is_none())
    }

    /// The most bits that [`Self::write`] takes.
    pub fn max_bits(&self, fidelity: Fidelity) -> usize {
        let counted = |max: usize, bits: usize| max.saturating_mul(bits.max(1)).saturating_add(COUNT_BITS);
        let size = |Coding { words, bits, .. }| words * bits as usize;
        match (self, self.exact_coding()) {
            (&Self::Text { max_bytes: max } | &Self::Bytes { max }, _) => counted(max, 8),
            (Self::Entity, _) => 1 + Reference::MAX_BITS,
            (Self::List { item, max }, _) => counted(*max, item.max_bits(fidelity)),
            (Self::Record(members), _) => {
                members.iter().map(|member| member.value_type.max_bits(fidelity)).fold(0, usize::saturating_add)
            }
            (_, Some(exact)) if fidelity == Fidelity::Exact => 1 + size(exact),
            _ => size(self.unranged_coding().unwrap_or(self.rounded_coding())),
        }
    }

    /// Writes a value of this type.
    pub fn write(&self, value: &Value, fidelity: Fidelity, out: &mut BitWriter) {
        match value {
            Value::Text(text) => out.text(text),
            Value::Bytes(bytes) => out.bytes(bytes),
            Value::Entity(entity) => out.optional(*entity, |out, entity| entity.write(out)),
            Value::List(items) => {
                if matches!(self, Self::List { .. }) {
                    out.count(items.len());
                }
                self.typed(items).for_each(|(each, item)| each.write(item, fidelity, out));
            }
            _ => {
                let exact = self.exact_coding().filter(|_| fidelity == Fidelity::Exact);
                match exact.filter(|_| out.flag(self.round(value) != *value)).or(self.unranged_coding()) {
                    Some(coding) => write_words(coding, out, |words| Self::pack_exact(value, words)),
                    None => write_words(self.rounded_coding(), out, |words| self.pack_rounded(value, words)),
                }
            }
        }
    }

    /// Reads what [`Self::write`] wrote, and refuses a value that is out of range.
    pub fn read(&self, fidelity: Fidelity, input: &mut BitReader) -> Result<Value> {
        match self {
            Self::Text { max_bytes } => input.text(*max_bytes, "text").map(Value::Text),
            Self::Bytes { max } => input.bytes(*max, "bytes").map(Value::Bytes),
            Self::Entity => input.optional(Reference::read).map(Value::Entity),
            Self::List { item, max } => (0..input.count(*max, "list")?)
                .map(|_| item.read(fidelity, input))
                .collect::<Result<_>>()
                .map(Value::List),
            Self::Record(members) => {
                members.iter().map(|each| each.value_type.read(fidelity, input)).collect::<Result<_>>().map(Value::List)
            }
            _ => self.read_plain(fidelity, input),
        }
    }

    fn read_plain(&self, fidelity: Fidelity, input: &mut BitReader) -> Result<Value> {
        let is_exact = fidelity == Fidelity::Exact && self.exact_coding().is_some() && input.flag()?;
        if let Some(coding) = if is_exact { self.exact_coding() } else { self.unranged_coding() } {
            return self.unpack_exact(&read_words(coding, input)?[..coding.words]).ok_or(WireError::Invalid("value"));
        }
        let words = read_words(self.rounded_coding(), input)?;
        ensure(self.last_step().is_none_or(|last| words.iter().all(|&word| word <= last)), "value")?;
        Ok(self.unpack_rounded(&words))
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
    use glam::{Quat, Vec2, Vec3};
    use proptest::prelude::*;

    use super::*;
    use crate::ValueError;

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
                value_type.write(&value, Fidelity::Ranged, &mut out);
                prop_assert_eq!(out.len_bits(), value_type.max_bits(Fidelity::Ranged));
                prop_assert_eq!(value_type.read(Fidelity::Ranged, &mut BitReader::new(out.finish())), Ok(value));
            }
        }

        #[test]
        fn a_rotation_is_rounded_to_a_thirtieth_of_a_degree(axis in prop::array::uniform3(-3.0..3.0f32)) {
            let rotation = Quat::from_scaled_axis(axis.into());
            let rounded = Quat::from_slice(ValueType::Rotation.round(&Value::Rotation(rotation)).axes());
            prop_assert!((rounded * Vec3::X).distance(rotation * Vec3::X).to_degrees() < 1.0 / 30.0);
        }

        #[test]
        fn a_slow_field_is_carried_as_it_is_whatever_its_range(share in 0.0..1.0f32) {
            for (value_type, value) in [
                (ValueType::Float(UNIT), Value::Float(share.into())),
                (ValueType::Vector(UNIT), Value::Vector(Vec3::splat(share))),
                (ValueType::Vector2(UNIT), Value::Vector2(Vec2::new(share, 0.5))),
                (ValueType::Rotation, Value::Rotation(Quat::from_rotation_x(share))),
                (ValueType::Color, Value::Color([share * 4.0; 4])),
            ] {
                for value in [value_type.round(&value), value] {
                    let mut out = BitWriter::default();
                    value_type.write(&value, Fidelity::Exact, &mut out);
                    prop_assert_eq!(value_type.read(Fidelity::Exact, &mut BitReader::new(out.finish())), Ok(value));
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
        assert_eq!(percent.read(Fidelity::Ranged, &mut BitReader::new(&[101])), Err(WireError::Invalid("value")));
        let nan = f64::NAN.to_le_bytes();
        assert!(ValueType::Float(Scale::unlimited(1.0)).read(Fidelity::Ranged, &mut BitReader::new(&nan)).is_err());
    }
}
