//! Turns scripts' dictionaries into messages and back.

use std::sync::Arc;

use godot::builtin::{AnyArray, AnyDictionary};
use godot::global::type_convert;
use godot::prelude::*;
use tickwire_wire::{Data, DataType, Message, Value, ValueType};

use super::field::value_within;
use super::{key_name, one_of};
use crate::convert;

/// Knows the shape and defaults of each of a game's messages. It holds no engine object, so any thread may have one.
#[derive(Clone)]
pub struct MessageCodec {
    bodies: Arc<[(String, Part)]>,
}

impl MessageCodec {
    /// Takes each message's name and body, in the order of the schema.
    pub(super) fn new(bodies: Vec<(String, Part)>) -> Self {
        Self { bodies: bodies.into() }
    }

    /// Checks a script's data against the named message.
    pub fn encode(&self, name: &str, data: &VarDictionary) -> Result<Message, String> {
        let names = || self.bodies.iter().map(|(name, _)| name.as_str());
        let unknown = || format!("the game has no message \"{name}\"; {}", one_of(names()));
        let kind = names().position(|known| known == name).ok_or_else(unknown)?;
        match self.bodies[kind].1.encode(&data.to_variant()) {
            Ok(body) => Ok(Message { kind, body }),
            Err(Misfit { path, fault }) => Err(format!("message \"{name}\", at data{path}: {fault}")),
        }
    }

    /// The name and data of a message that this game's schema has read.
    pub fn decode(&self, message: &Message) -> (StringName, VarDictionary) {
        let (name, body) = &self.bodies[message.kind];
        (name.into(), body.decode(&message.body).to())
    }
}

/// A [`DataType`] that also knows its defaults.
pub(super) enum Part {
    Value { value_type: ValueType, default: Value },
    Bytes { max: usize },
    List { item: Box<Part>, max: usize },
    Record(Vec<(String, Part)>),
}

/// Data that does not fit. Its path is built on the way out, so good data pays nothing for it.
struct Misfit {
    path: String,
    fault: String,
}

impl From<String> for Misfit {
    fn from(fault: String) -> Self {
        Self { path: String::new(), fault }
    }
}

impl Misfit {
    fn under(self, step: String) -> Self {
        Self { path: step + &self.path, ..self }
    }
}

impl Part {
    pub fn data_type(&self) -> DataType {
        match self {
            Self::Value { value_type, .. } => DataType::Value(*value_type),
            Self::Bytes { max } => DataType::Bytes { max: *max },
            Self::List { item, max } => DataType::List { item: Box::new(item.data_type()), max: *max },
            Self::Record(parts) => {
                DataType::Record(parts.iter().map(|(name, part)| (name.clone(), part.data_type())).collect())
            }
        }
    }

    fn default(&self) -> Data {
        match self {
            Self::Value { default, .. } => Data::Value(default.clone()),
            Self::Bytes { .. } => Data::Bytes(Vec::new()),
            Self::List { .. } => Data::List(Vec::new()),
            Self::Record(parts) => Data::List(parts.iter().map(|(_, part)| part.default()).collect()),
        }
    }

    fn encode(&self, given: &Variant) -> Result<Data, Misfit> {
        let wrong_type = |wanted: &str| format!("it takes {wanted}, and got {given:?}");
        let within = |count: usize, max: usize, what: &str| match count <= max {
            true => Ok(()),
            false => Err(format!("it takes up to {max} {what}, and got {count}")),
        };
        match self {
            Self::Value { value_type, .. } => Ok(Data::Value(value_within(*value_type, given)?)),
            Self::Bytes { max } => {
                let bytes: PackedByteArray = given.try_to().map_err(|_| wrong_type("a PackedByteArray"))?;
                within(bytes.len(), *max, "bytes")?;
                Ok(Data::Bytes(bytes.to_vec()))
            }
            Self::List { item, max } => {
                let items = items_of(given).ok_or_else(|| wrong_type("an Array"))?;
                within(items.len(), *max, "items")?;
                let encode = |(index, each)| item.encode(&each).map_err(|misfit| misfit.under(format!("[{index}]")));
                items.iter_shared().enumerate().map(encode).collect::<Result<_, _>>().map(Data::List)
            }
            Self::Record(parts) => encode_record(parts, &given.try_to().map_err(|_| wrong_type("a Dictionary"))?),
        }
    }

    fn decode(&self, data: &Data) -> Variant {
        match (self, data) {
            (_, Data::Value(value)) => convert::variant(value),
            (_, Data::Bytes(bytes)) => PackedByteArray::from(bytes.as_slice()).to_variant(),
            (Self::List { item, .. }, Data::List(items)) => {
                items.iter().map(|each| item.decode(each)).collect::<VarArray>().to_variant()
            }
            (Self::Record(parts), Data::List(items)) => {
                let mut record = VarDictionary::new();
                parts.iter().zip(items).for_each(|((name, part), item)| record.set(name.as_str(), &part.decode(item)));
                record.to_variant()
            }
            (Self::Value { .. } | Self::Bytes { .. }, Data::List(_)) => unreachable!("the schema gave it its shape"),
        }
    }
}

fn encode_record(parts: &[(String, Part)], given: &AnyDictionary) -> Result<Data, Misfit> {
    let mut items: Vec<_> = parts.iter().map(|(_, part)| part.default()).collect();
    let names = || parts.iter().map(|(name, _)| name.as_str());
    for (key, value) in given.iter_shared() {
        let index = key_name(&key).and_then(|key| names().position(|name| name == key));
        let index = index.ok_or_else(|| format!("there is no field \"{key}\"; {}", one_of(names())))?;
        items[index] = parts[index].1.encode(&value).map_err(|misfit| misfit.under(format!(".{key}")))?;
    }
    Ok(Data::List(items))
}

/// The items of an array of any kind: plain, typed or packed.
fn items_of(given: &Variant) -> Option<AnyArray> {
    let array = VariantType::ARRAY.ord();
    // The packed arrays are the types that follow `Array`.
    (given.get_type().ord() >= array).then(|| type_convert(given, array.into()).try_to().ok()).flatten()
}
