//! Turns the files that people edit into text.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The text of a file of at most `max_bytes`, as [`decode_text`] reads it.
pub fn read_text(path: &Path, max_bytes: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it has more than {max_bytes} bytes")));
    }
    decode_text(&bytes)
}

/// Reads UTF-8, or the UTF-16 that a byte order mark announces. Anything else is refused, and never guessed at.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(io::Error::new(ErrorKind::InvalidData, "it is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

/// As [`decode_text`], but puts U+FFFD in place of what it cannot read.
pub fn decode_lossy(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
