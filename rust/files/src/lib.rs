//! Writes small files whole or not at all, and reads text files however they were saved.

mod text;
mod whole;

pub use text::{decode_lossy, decode_text, read_text};
pub use whole::{create_secret, write_whole};
