//! Cuts what an operator types into lines.

use std::collections::VecDeque;

use tickwire_files::decode_text;

/// The longest line.
const MAX_LINE_BYTES: usize = 4096;

/// Takes bytes as they come, and gives each line that is not blank, or what is wrong with it.
#[derive(Default)]
pub struct Lines {
    /// The line in progress, up to one byte more than a line may have.
    partial: Vec<u8>,
    complete: VecDeque<Result<String, String>>,
}

impl Lines {
    /// Takes more input.
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match byte {
                b'\n' | b'\r' => self.end_line(),
                _ if self.partial.len() <= MAX_LINE_BYTES => self.partial.push(byte),
                _ => {}
            }
        }
    }

    /// Ends the line in progress, as the end of the input does.
    pub fn end_line(&mut self) {
        let bytes = std::mem::take(&mut self.partial);
        if bytes.len() > MAX_LINE_BYTES {
            return self.complete.push_back(Err(format!("a line may have at most {MAX_LINE_BYTES} bytes")));
        }
        match decode_text(&bytes) {
            Ok(line) if line.trim().is_empty() => {}
            Ok(line) => self.complete.push_back(Ok(line.trim().into())),
            Err(_) => self.complete.push_back(Err("a line must be UTF-8 text".into())),
        }
    }

    /// How many lines wait to be taken.
    pub fn waiting(&self) -> usize {
        self.complete.len()
    }

    /// The oldest line.
    pub fn take(&mut self) -> Option<Result<String, String>> {
        self.complete.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of(input: &[u8], chunk: usize) -> Vec<Result<String, String>> {
        let mut lines = Lines::default();
        input.chunks(chunk).for_each(|bytes| lines.feed(bytes));
        lines.end_line();
        std::iter::from_fn(|| lines.take()).collect()
    }

    #[test]
    fn lines_are_the_same_however_they_are_ended_or_cut() {
        for chunk in 1..20 {
            let lines = lines_of("\u{feff}status\r\n\r\n  kick Zoë \nhelp".as_bytes(), chunk);
            assert_eq!(lines, ["status", "kick Zoë", "help"].map(|line| Ok(line.into())));
        }
    }

    #[test]
    fn a_bad_line_is_refused_whole_and_the_next_is_read() {
        let long = [b"kick 2 ".repeat(100_000), b"\nZo\xeb\nk\0\nstatus\n".to_vec()].concat();
        let lines = lines_of(&long, 1000);
        assert_eq!(Vec::from_iter(lines.iter().map(Result::is_ok)), [false, false, false, true]);
        assert_eq!(lines_of(&[b'a'; MAX_LINE_BYTES], 1000)[0].as_ref().map(String::len), Ok(MAX_LINE_BYTES));
    }
}
