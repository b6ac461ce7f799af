//! A game's values: their types, their quantising, and what becomes of them when a type has changed.

use tickwire_wire::{Field, Reference, Scale, Value, ValueType};

use super::{Cursor, Pen};
use crate::error::{ReplayError, Result, ensure};

/// The most fields of one type, and parts of one record.
pub(super) const MAX_PARTS: usize = 256;
const MAX_DEPTH: usize = 16;

pub(super) fn write_type(value_type: &ValueType, out: &mut Pen) {
    let scaled = |tag: u8, Scale { min, max, precision }, out: &mut Pen| {
        out.uint(tag);
        [min, max, precision].into_iter().for_each(|number| out.double(number));
    };
    let limited = |tag: u8, max, out: &mut Pen| {
        out.uint(tag);
        out.count(max);
    };
    match *value_type {
        ValueType::Bool => out.uint(0u8),
        ValueType::Int { min, max } => {
            out.uint(1u8);
            out.int(min);
            out.int(max);
        }
        ValueType::Float(scale) => scaled(2, scale, out),
        ValueType::Vector(scale) => scaled(3, scale, out),
        ValueType::Color => out.uint(4u8),
        ValueType::Text { max_bytes } => limited(5, max_bytes, out),
        ValueType::Bytes { max } => limited(6, max, out),
        ValueType::List { ref item, max } => {
            limited(7, max, out);
            write_type(item, out);
        }
        ValueType::Record(ref members) => {
            out.uint(8u8);
            out.list(members, |out, member| {
                out.text(&member.name);
                write_type(&member.value_type, out);
            });
        }
        ValueType::Vector2(scale) => scaled(9, scale, out),
        ValueType::Rotation => out.uint(10u8),
        ValueType::Entity => out.uint(11u8),
    }
}

pub(super) fn read_type(input: &mut Cursor, depth: usize) -> Result<ValueType> {
    ensure(depth < MAX_DEPTH, "type")?;
    let scale = |input: &mut Cursor| -> Result<_> {
        Ok(Scale { min: input.bound()?, max: input.bound()?, precision: input.double()? })
    };
    Ok(match input.uint::<u8>()? {
        0 => ValueType::Bool,
        1 => ValueType::Int { min: input.int()?, max: input.int()? },
        2 => ValueType::Float(scale(input)?),
        3 => ValueType::Vector(scale(input)?),
        4 => ValueType::Color,
        5 => ValueType::Text { max_bytes: input.uint()? },
        6 => ValueType::Bytes { max: input.uint()? },
        7 => ValueType::List { max: input.uint()?, item: Box::new(read_type(input, depth + 1)?) },
        8 => ValueType::Record(
            input.list(MAX_PARTS, "type", |input| Ok(Field::new(&input.name()?, read_type(input, depth + 1)?)))?,
        ),
        9 => ValueType::Vector2(scale(input)?),
        10 => ValueType::Rotation,
        11 => ValueType::Entity,
        _ => return Err(ReplayError::Damaged("type")),
    })
}

/// The range that a type's fractional numbers are stored in steps of. Without one, their bits are stored.
fn range_of(value_type: &ValueType) -> Option<Scale> {
    match *value_type {
        ValueType::Float(scale) | ValueType::Vector2(scale) | ValueType::Vector(scale) => {
            scale.last_step().map(|_| scale)
        }
        _ => None,
    }
}

/// Hands over the [`ValueType::step_count`] numbers of a value, which must be of the type.
pub(super) fn quantise(value_type: &ValueType, value: &Value, mut take: impl FnMut(i64)) {
    let steps = |number: f64| range_of(value_type).map_or(number.to_bits() as i64, |scale| scale.step_of(number));
    match *value {
        Value::Bool(value) => take(value.into()),
        Value::Int(value) => take(value),
        Value::Float(value) => take(steps(value)),
        Value::Color(channels) => take(Value::pack_color(channels).into()),
        _ => value.axes().iter().for_each(|&axis| take(steps(axis.into()))),
    }
}

/// The value that those numbers stand for.
pub(super) fn restore(value_type: &ValueType, numbers: &[i64]) -> Value {
    let number = |steps: i64| range_of(value_type).map_or(f64::from_bits(steps as u64), |scale| scale.value_at(steps));
    match value_type {
        ValueType::Bool => Value::Bool(numbers[0] != 0),
        ValueType::Int { .. } => Value::Int(numbers[0]),
        ValueType::Float(_) => Value::Float(number(numbers[0])),
        ValueType::Color => Value::unpacked_color(numbers[0] as u32),
        _ if value_type.is_plain() => value_type.with_axes(|axis| number(numbers[axis]) as f32),
        _ => value_type.zero(),
    }
}

pub(super) fn write_value(value_type: &ValueType, value: &Value, out: &mut Pen) {
    match value {
        Value::Text(text) => out.text(text),
        Value::Bytes(bytes) => out.bytes(bytes),
        Value::Entity(entity) => {
            out.id(entity.map(|entity| entity.id));
            out.uint(entity.map_or(0, |entity| entity.generation));
        }
        // A record's count is known from its type. It is there so that no item takes no bytes, which bounds a reader's
        // work.
        Value::List(items) => {
            out.count(items.len());
            value_type.typed(items).for_each(|(each, item)| write_value(each, item, out));
        }
        _ => quantise(value_type, value, |number| out.int(number)),
    }
}

pub(super) fn read_value(value_type: &ValueType, input: &mut Cursor) -> Result<Value> {
    Ok(match value_type {
        ValueType::Text { max_bytes } => Value::Text(input.text(*max_bytes)?.into()),
        ValueType::Bytes { max } => Value::Bytes(input.bytes(*max)?.into()),
        ValueType::Entity => {
            let (id, generation) = (input.optional_id()?, input.uint()?);
            Value::Entity(id.map(|id| Reference { id, generation }))
        }
        ValueType::List { item, max } => Value::List(input.list(*max, "list", |input| read_value(item, input))?.into()),
        ValueType::Record(members) => {
            ensure(input.uint::<usize>()? == members.len(), "record")?;
            Value::List(members.iter().map(|member| read_value(&member.value_type, input)).collect::<Result<_>>()?)
        }
        _ => {
            let mut numbers = [0; 4];
            for number in &mut numbers[..value_type.step_count()] {
                *number = input.int()?;
            }
            restore(value_type, &numbers)
        }
    })
}

/// A recorded value as a type of today holds it. Whole numbers and fractions pass for each other, and what is too
/// long is cut. A record's members are matched by name, and one that has no match is at its default.
pub(super) fn fit_value(from: &ValueType, value: &Value, to: &ValueType) -> Option<Value> {
    match (from, value, to) {
        (_, &Value::Int(whole), ValueType::Float(_)) => to.conform(&Value::Float(whole as f64)).ok(),
        (_, &Value::Float(fraction), ValueType::Int { .. }) => to.conform(&Value::Int(fraction.round() as i64)).ok(),
        (_, Value::Text(text), &ValueType::Text { max_bytes }) => {
            Some(Value::Text(text[..text.floor_char_boundary(max_bytes)].into()))
        }
        (_, Value::Bytes(bytes), &ValueType::Bytes { max }) => Some(Value::Bytes(bytes[..bytes.len().min(max)].into())),
        (ValueType::List { item: from, .. }, Value::List(items), ValueType::List { item: to, max }) => {
            let fit = |item| fit_value(from, item, to).unwrap_or_else(|| to.zero());
            Some(Value::List(items.iter().take(*max).map(fit).collect()))
        }
        (ValueType::Record(recorded), Value::List(items), ValueType::Record(members)) => {
            let fit = |member: &Field| {
                let found = recorded.iter().zip(items.iter()).find(|(each, _)| each.name == member.name);
                let fitted = found.and_then(|(from, item)| fit_value(&from.value_type, item, &member.value_type));
                fitted.unwrap_or_else(|| member.default.clone())
            };
            Some(Value::List(members.iter().map(fit).collect()))
        }
        (_, Value::List(_), _) => None,
        _ => to.conform(value).ok(),
    }
}
