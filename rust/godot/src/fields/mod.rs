//! A game's own values as scripts see them: in the fields of entities, players and the match, and in messages.

mod held;
mod match_fields;
mod messages;
mod values;

pub use held::{Fields, Source};
pub use match_fields::NetMatchFields;
pub use messages::{decode_message, encode_message};
pub use values::{Maker, freeze, is_same, value, value_within, variant};
