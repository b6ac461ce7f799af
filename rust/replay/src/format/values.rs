//! A game's values and messages: their types, their quantising, and what becomes of them when a type has changed.

use glam::Vec3;
use tickwire_wire::{Data, DataType, Scale, Value, ValueType};

use super::{Cursor, Pen};
use crate::error::{ReplayError, Result, ensure};

/// The most fields of one type, and parts of one record.
pub(super) const MAX_PARTS: usize = 256;
const MAX_DEPTH: usize = 16;

pub(super) fn write_data_type(data_type: &DataType, out: &mut Pen) {
    let scaled = |tag: u8, Scale { min, max, precision }, out: &mut Pen| {
        out.uint(tag);
        [min, max, precision].into_iter().for_each(|number| out.double(number));
    };
    let limited = |tag: u8, max, out: &mut Pen| {
        out.uint(tag);
        out.count(max);
    };
    match *data_type {
        DataType::Value(ValueType::Bool) => out.uint(0u8),
        DataType::Value(ValueType::Int { min, max }) => {
            out.uint(1u8);
            out.int(min);
            out.int(max);
        }
        DataType::Value(ValueType::Float(scale)) => scaled(2, scale, out),
        DataType::Value(ValueType::Vector(scale)) => scaled(3, scale, out),
        DataType::Value(ValueType::Color) => out.uint(4u8),
        DataType::Value(ValueType::Text { max_bytes }) => limited(5, max_bytes, out),
        DataType::Bytes { max } => limited(6, max, out),
        DataType::List { ref item, max } => {
            limited(7, max, out);
            write_data_type(item, out);
        }
        DataType::Record(ref parts) => {
            out.uint(8u8);
            out.list(parts, |out, (name, part)| {
                out.text(name);
                write_data_type(part, out);
            });
        }
    }
}

pub(super) fn read_data_type(input: &mut Cursor, depth: usize) -> Result<DataType> {
    ensure(depth < MAX_DEPTH, "type")?;
    let scale = |input: &mut Cursor| -> Result<_> {
        Ok(Scale { min: input.bound()?, max: input.bound()?, precision: input.double()? })
    };
    Ok(match input.uint::<u8>()? {
        0 => DataType::Value(ValueType::Bool),
        1 => DataType::Value(ValueType::Int { min: input.int()?, max: input.int()? }),
        2 => DataType::Value(ValueType::Float(scale(input)?)),
        3 => DataType::Value(ValueType::Vector(scale(input)?)),
        4 => DataType::Value(ValueType::Color),
        5 => DataType::Value(ValueType::Text { max_bytes: input.uint()? }),
        6 => DataType::Bytes { max: input.uint()? },
        7 => DataType::List { max: input.uint()?, item: Box::new(read_data_type(input, depth + 1)?) },
        8 => DataType::Record(
            input.list(MAX_PARTS, "type", |input| Ok((input.name()?, read_data_type(input, depth + 1)?)))?,
        ),
        _ => return Err(ReplayError::Damaged("type")),
    })
}

/// How many whole numbers stand for a value.
pub(super) fn width(value_type: ValueType) -> usize {
    match value_type {
        ValueType::Text { .. } => 0,
        ValueType::Vector(_) => 3,
        ValueType::Bool | ValueType::Int { .. } | ValueType::Float(_) | ValueType::Color => 1,
    }
}

/// Hands over the numbers of a value, which must be of the type.
pub(super) fn quantise(value_type: ValueType, value: &Value, mut take: impl FnMut(i64)) {
    let steps = |scale: Scale, number: f64| match scale.last_step() {
        Some(_) => scale.step_of(number),
        None => number.to_bits() as i64,
    };
    match (value_type, value) {
        (_, &Value::Bool(value)) => take(value.into()),
        (_, &Value::Int(value)) => take(value),
        (ValueType::Float(scale), &Value::Float(value)) => take(steps(scale, value)),
        (ValueType::Vector(scale), Value::Vector(value)) => {
            value.to_array().into_iter().for_each(|axis| take(steps(scale, axis.into())))
        }
        (_, &Value::Color(channels)) => take(Value::pack_color(channels).into()),
        _ => debug_assert!(false, "the value is not of its type"),
    }
}

/// The value that [`width`] numbers stand for.
pub(super) fn restore(value_type: ValueType, numbers: &[i64]) -> Value {
    let number = |scale: Scale, steps: i64| match scale.last_step() {
        Some(_) => scale.value_at(steps),
        None => f64::from_bits(steps as u64),
    };
    match value_type {
        ValueType::Bool => Value::Bool(numbers[0] != 0),
        ValueType::Int { .. } => Value::Int(numbers[0]),
        ValueType::Float(scale) => Value::Float(number(scale, numbers[0])),
        ValueType::Vector(scale) => {
            Value::Vector(Vec3::from_array([0, 1, 2].map(|axis| number(scale, numbers[axis]) as f32)))
        }
        ValueType::Color => Value::unpacked_color(numbers[0] as u32),
        ValueType::Text { .. } => Value::Text(String::new()),
    }
}

pub(super) fn write_value(value_type: ValueType, value: &Value, out: &mut Pen) {
    match value {
        Value::Text(text) => out.text(text),
        _ => quantise(value_type, value, |number| out.int(number)),
    }
}

pub(super) fn read_value(value_type: ValueType, input: &mut Cursor) -> Result<Value> {
    if let ValueType::Text { max_bytes } = value_type {
        return input.text(max_bytes).map(|text| Value::Text(text.into()));
    }
    let mut numbers = [0; 3];
    for number in &mut numbers[..width(value_type)] {
        *number = input.int()?;
    }
    Ok(restore(value_type, &numbers))
}

/// A recorded value as a field of today holds it. Whole numbers and fractions pass for each other.
pub(super) fn fit_value(value: Value, to: ValueType) -> Option<Value> {
    let value = match (value, to) {
        (Value::Int(whole), ValueType::Float(_)) => Value::Float(whole as f64),
        (Value::Float(fraction), ValueType::Int { .. }) => Value::Int(fraction.round() as i64),
        (Value::Text(text), ValueType::Text { max_bytes }) => {
            Value::Text(text[..text.floor_char_boundary(max_bytes)].into())
        }
        (value, _) => value,
    };
    to.conform(&value).ok()
}

pub(super) fn write_data(data_type: &DataType, data: &Data, out: &mut Pen) {
    match (data_type, data) {
        (&DataType::Value(value_type), Data::Value(value)) => write_value(value_type, value, out),
        (DataType::Bytes { .. }, Data::Bytes(bytes)) => out.bytes(bytes),
        (DataType::List { item, .. }, Data::List(items)) => out.list(items, |out, each| write_data(item, each, out)),
        // The count is known from the type. It is there so that no item takes no bytes, which bounds a reader's work.
        (DataType::Record(parts), Data::List(items)) => {
            out.list(parts.iter().zip(items), |out, ((_, part), item)| write_data(part, item, out));
        }
        _ => debug_assert!(false, "the data is not of its type"),
    }
}

pub(super) fn read_data(data_type: &DataType, input: &mut Cursor) -> Result<Data> {
    match data_type {
        &DataType::Value(value_type) => read_value(value_type, input).map(Data::Value),
        DataType::Bytes { max } => input.bytes(*max).map(|bytes| Data::Bytes(bytes.into())),
        DataType::List { item, max } => input.list(*max, "list", |input| read_data(item, input)).map(Data::List),
        DataType::Record(parts) => {
            ensure(input.uint::<usize>()? == parts.len(), "record")?;
            parts.iter().map(|(_, part)| read_data(part, input)).collect::<Result<_>>().map(Data::List)
        }
    }
}

/// Recorded data in today's shape. Parts are matched by name, and one that has no match is zero or empty.
pub(super) fn fit_data(recorded: Option<(&DataType, &Data)>, to: &DataType) -> Data {
    match (to, recorded) {
        (&DataType::Value(to), recorded) => {
            let value = if let Some((_, Data::Value(value))) = recorded { fit_value(value.clone(), to) } else { None };
            Data::Value(value.or_else(|| fit_value(to.zero(), to)).unwrap_or(to.zero()))
        }
        (&DataType::Bytes { max }, Some((_, Data::Bytes(bytes)))) => Data::Bytes(bytes[..bytes.len().min(max)].into()),
        (DataType::Bytes { .. }, _) => Data::Bytes(Vec::new()),
        (DataType::List { item, max }, Some((DataType::List { item: from, .. }, Data::List(items)))) => {
            Data::List(items.iter().take(*max).map(|each| fit_data(Some((from, each)), item)).collect())
        }
        (DataType::List { .. }, _) => Data::List(Vec::new()),
        (DataType::Record(parts), recorded) => {
            let named = |name: &String| match recorded? {
                (DataType::Record(from), Data::List(items)) => {
                    from.iter().zip(items).find(|((each, _), _)| each == name).map(|((_, part), item)| (part, item))
                }
                _ => None,
            };
            Data::List(parts.iter().map(|(name, part)| fit_data(named(name), part)).collect())
        }
    }
}
