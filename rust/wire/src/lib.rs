//! The bytes that cross the network: bits, quantising, schema, commands, snapshots and messages.
//!
//! Whatever reads bytes gives a `Result`: no input makes it panic, or allocate past a stated limit.

mod aim;
mod bits;
mod call;
mod changes;
mod channel;
mod command;
mod control;
mod delta;
mod edit;
mod entity;
mod error;
mod field;
mod frame;
mod greeting;
mod message;
mod occurrence;
mod packing;
mod parts;
mod record;
mod scale;
mod schema;
mod snapshot;
mod stream;
mod text;
mod time;
mod token;
mod value;

pub use aim::{Aim, Angles};
pub use bits::{BitReader, BitWriter};
pub use call::*;
pub use changes::{Changes, FieldValues};
pub use channel::*;
pub use command::*;
pub use control::*;
pub use delta::{Base, read_delta, write_delta};
pub use edit::{Edit, Step};
pub use entity::*;
pub use error::WireError;
pub use field::*;
pub use frame::{Difference, Frame, NextFrame};
pub use greeting::*;
pub use message::*;
pub use occurrence::*;
pub use packing::Fidelity;
pub use parts::{MAX_SPLIT_BYTES, PART_BYTES, Reassembly, split_in_parts};
pub use record::{Coding, Entity, HEAD_WORDS, Record, RecordBuf, RecordRef};
pub use scale::Scale;
pub use schema::*;
pub use snapshot::*;
pub use stream::*;
pub use text::*;
pub use time::{CommandNumber, Tick, TickRate};
pub use token::Token;
pub use value::*;
