//! A game's typed messages: plain data of a declared shape, never objects.

use crate::bits::{BitReader, BitWriter};
use crate::channel::MAX_RELIABLE_BYTES;
use crate::error::Result;
use crate::parts::MAX_SPLIT_BYTES;
use crate::schema::{MAX_FIELDS, SchemaError, check_names};
use crate::value::{Value, ValueType};

/// The most message types in a game.
pub const MAX_MESSAGE_TYPES: usize = 255;
/// How deep lists and records may nest.
pub const MAX_MESSAGE_DEPTH: usize = 6;
/// The most messages of one type that a player may send in a second.
pub const MAX_MESSAGE_RATE: f32 = 256.0;
/// What a message's tick, sender and type take, at most.
const ENVELOPE_BYTES: usize = 20;

/// The shape of a message, or of a part of one.
#[derive(Clone, Debug, PartialEq)]
pub enum DataType {
    /// One value.
    Value(ValueType),
    /// The game's own bytes.
    Bytes {
        /// The most bytes.
        max: usize,
    },
    /// Items of one shape.
    List {
        /// Their shape.
        item: Box<DataType>,
        /// The most items.
        max: usize,
    },
    /// Named parts, in order.
    Record(Vec<(String, DataType)>),
}

/// Data of some [`DataType`].
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// One value.
    Value(Value),
    /// The game's own bytes.
    Bytes(Vec<u8>),
    /// The items of a list, or the parts of a record.
    List(Vec<Data>),
}

impl DataType {
    /// Checks the shape, and returns the most bits that it can take.
    pub fn validate(&self, place: &str, depth: usize) -> std::result::Result<usize, SchemaError> {
        const COUNT_BITS: usize = 33;
        if depth > MAX_MESSAGE_DEPTH {
            return Err(SchemaError::new(place, format!("lists and records may nest {MAX_MESSAGE_DEPTH} deep")));
        }
        let counted = |max: usize, bits: usize| max.saturating_mul(bits.max(1)).saturating_add(COUNT_BITS);
        Ok(match self {
            Self::Value(value_type) => {
                value_type.validate().map_err(|problem| SchemaError::new(place, problem))?;
                match *value_type {
                    ValueType::Text { max_bytes } => counted(max_bytes, 8),
                    _ => value_type.max_bits(),
                }
            }
            Self::Bytes { max } => counted(*max, 8),
            Self::List { item, max } => counted(*max, item.validate(place, depth + 1)?),
            Self::Record(parts) => {
                check_names(&format!("{place}, field"), parts.iter().map(|(name, _)| name.as_str()), MAX_FIELDS)?;
                parts.iter().try_fold(0usize, |bits, (name, part)| {
                    Ok(bits.saturating_add(part.validate(&format!("{place}, field \"{name}\""), depth + 1)?))
                })?
            }
        })
    }

    /// Whether the data has this shape and is within its limits.
    pub fn contains(&self, data: &Data) -> bool {
        match (self, data) {
            (Self::Value(value_type), Data::Value(value)) => value_type.contains(value),
            (Self::Bytes { max }, Data::Bytes(bytes)) => bytes.len() <= *max,
            (Self::List { item, max }, Data::List(items)) => {
                items.len() <= *max && items.iter().all(|each| item.contains(each))
            }
            (Self::Record(parts), Data::List(items)) => {
                parts.len() == items.len() && parts.iter().zip(items).all(|((_, part), item)| part.contains(item))
            }
            _ => false,
        }
    }

    /// Writes data that [`Self::contains`] has passed.
    fn write(&self, data: &Data, out: &mut BitWriter) {
        match (self, data) {
            (Self::Value(value_type), Data::Value(value)) => value_type.write(value, out),
            (Self::Bytes { .. }, Data::Bytes(bytes)) => out.bytes(bytes),
            (Self::List { item, .. }, Data::List(items)) => {
                out.count(items.len());
                items.iter().for_each(|each| item.write(each, out));
            }
            (Self::Record(parts), Data::List(items)) => {
                parts.iter().zip(items).for_each(|((_, part), item)| part.write(item, out));
            }
            _ => debug_assert!(false, "the data was not checked"),
        }
    }

    fn read(&self, input: &mut BitReader) -> Result<Data> {
        match self {
            Self::Value(value_type) => value_type.read(input).map(Data::Value),
            Self::Bytes { max } => input.bytes(*max, "bytes").map(Data::Bytes),
            Self::List { item, max } => {
                (0..input.count(*max, "list")?).map(|_| item.read(input)).collect::<Result<_>>().map(Data::List)
            }
            Self::Record(parts) => {
                parts.iter().map(|(_, part)| part.read(input)).collect::<Result<_>>().map(Data::List)
            }
        }
    }
}

/// Who may send a message, and where it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// From a player to the rules.
    ToServer,
    /// From the rules to players.
    ToClients,
    /// Both of those.
    Both,
    /// Both of those, and what a player sends is passed on to the others.
    PassedOn,
}

impl Route {
    /// Whether a player may send it.
    pub fn is_from_clients(self) -> bool {
        self != Self::ToClients
    }

    /// Whether a player may receive it.
    pub fn is_to_clients(self) -> bool {
        self != Self::ToServer
    }
}

/// One kind of message.
#[derive(Clone, Debug, PartialEq)]
pub struct MessageType {
    /// What scripts call it.
    pub name: String,
    /// Its shape.
    pub body: DataType,
    /// Who may send it.
    pub route: Route,
    /// Whether it arrives once and in order, or may be lost.
    pub reliable: bool,
    /// How many a player may send in a second.
    pub max_per_second: f32,
    /// Whether recordings hold it when it goes to one player alone.
    pub records_private: bool,
}

impl MessageType {
    /// Checks that the largest such message fits its channel.
    pub fn validate(&self) -> std::result::Result<(), SchemaError> {
        let place = format!("message \"{}\"", self.name);
        let bytes = self.body.validate(&place, 0)?.div_ceil(8);
        let limit = if self.reliable { MAX_RELIABLE_BYTES } else { MAX_SPLIT_BYTES } - ENVELOPE_BYTES;
        if bytes > limit {
            Err(SchemaError::new(
                place,
                format!(
                    "it can reach {bytes} bytes, and the limit is {limit}: lower a maximum, or give numbers a range"
                ),
            ))
        } else if !(self.max_per_second > 0.0 && self.max_per_second <= MAX_MESSAGE_RATE) {
            Err(SchemaError::new(place, format!("its rate must be above 0 and at most {MAX_MESSAGE_RATE} a second")))
        } else {
            Ok(())
        }
    }
}

/// One message.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Its type, as an index into the schema.
    pub kind: usize,
    /// Its data.
    pub body: Data,
}

impl Message {
    pub(crate) fn write(&self, types: &[MessageType], out: &mut BitWriter) {
        out.count(self.kind);
        types[self.kind].body.write(&self.body, out);
    }

    pub(crate) fn read(types: &[MessageType], input: &mut BitReader) -> Result<Self> {
        let kind = input.index(types.len(), "message type")?;
        Ok(Self { kind, body: types[kind].body.read(input)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(body: DataType, reliable: bool) -> String {
        let message = MessageType {
            name: "map".into(),
            body,
            route: Route::Both,
            reliable,
            max_per_second: 1.0,
            records_private: false,
        };
        message.validate().unwrap_err().to_string()
    }

    #[test]
    fn a_message_that_could_outgrow_its_channel_or_nest_too_deep_is_named() {
        assert!(error(DataType::Bytes { max: 5000 }, false).starts_with("message \"map\": it can reach 5005 bytes"));
        let nest = |item, max| DataType::List { item: Box::new(item), max };
        assert!(error(nest(nest(DataType::Record(Vec::new()), 9000), 9000), true).contains("lower a maximum"));
        let deep = (0..8).fold(DataType::Value(ValueType::Bool), |item, _| nest(item, 1));
        assert!(error(deep, true).ends_with("may nest 6 deep"));
    }
}
