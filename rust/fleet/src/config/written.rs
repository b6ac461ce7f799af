//! Tells a value in a config file from its quotes and from a comment after it.
//!
//! Free text may hold a `#`, so where both readings make sense the line is refused. Either guess would be wrong for
//! somebody, and a wrong password or key file shows only much later.

use super::key::{Kind, is_same};

const COMMENT_MARKS: [&str; 3] = ["#", ";", "//"];
const MAYBE_COMMENT: &str = "may end in a comment, or not; put the value in quotes, with any comment after them";

/// Whether the text starts as a comment does.
pub(super) fn is_comment(text: &str) -> bool {
    COMMENT_MARKS.iter().any(|mark| text.starts_with(mark))
}

/// The value in what follows a key's `=`, or what is unclear about it. The latter never repeats the text.
pub(super) fn value<'a>(written: &'a str, kind: &Kind) -> Result<&'a str, &'static str> {
    if let Some(value) = quoted(written)? {
        return Ok(value);
    }
    // Base64 ends with this sign, but only a slip of the finger starts with it.
    if written.starts_with('=') {
        return Err("follows a doubled =; write one, or put the value in quotes");
    }
    let before = |mark: usize| written[..mark].trim_end();
    let mut marks = written.char_indices().map(|(index, _)| index).filter(|&index| is_comment(&written[index..]));
    match kind {
        Kind::Text(_) | Kind::Secret(_) | Kind::Path => match marks.find(|&mark| may_be_comment(written, mark, kind)) {
            None => Ok(written),
            Some(mark) if *kind == Kind::Path && is_same(before(mark), "off") => Ok(before(mark)),
            Some(_) => Err(MAYBE_COMMENT),
        },
        // A choice may have a mark in it, so the longest reading that is one counts.
        Kind::Choice(words) => {
            let mut readings = marks.chain([written.len()]).rev().map(before);
            Ok(readings.find(|reading| words.iter().any(|word| is_same(word, reading))).unwrap_or(written))
        }
        _ => Ok(marks.next().map_or(written, before)),
    }
}

/// In free text, a mark is plainly no comment within a word (`C#`), as a number (`#2`), or as all there is (`#ff0000`).
fn may_be_comment(written: &str, mark: usize, kind: &Kind) -> bool {
    let (before, rest) = written.split_at(mark);
    let is_number = rest.strip_prefix('#').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_last_word = !rest.contains(char::is_whitespace);
    if is_number && (is_last_word || !matches!(kind, Kind::Secret(_))) {
        false
    } else if before.is_empty() {
        !is_last_word || COMMENT_MARKS.contains(&rest)
    } else {
        before.ends_with(char::is_whitespace)
    }
}

/// What is between the quotes, if the value has them. A backslash escapes nothing, so that Windows paths need none.
fn quoted(written: &str) -> Result<Option<&str>, &'static str> {
    let Some(quote) = written.chars().next().filter(|first| "\"'“”„‘’".contains(*first)) else {
        return Ok(None);
    };
    let body = &written[quote.len_utf8()..];
    if !quote.is_ascii() {
        let is_enclosed = body.ends_with(['“', '”', '‘', '’', '"', '\'']);
        return if is_enclosed { Err("is in curly quotes; use straight ones") } else { Ok(None) };
    }
    let whole = body.strip_suffix(quote);
    let commented = body
        .match_indices(quote)
        .map(|(end, _)| (&body[..end], &body[end + 1..]))
        .find(|(_, rest)| is_comment(rest.trim_start()) && (whole.is_none() || rest.starts_with(char::is_whitespace)));
    match (whole, commented) {
        (Some(_), Some(_)) => Err("has a comment that ends in a quote, or not; take the comment to a line of its own"),
        (Some(value), None) | (None, Some((value, _))) if value.contains(&format!("\\{quote}")) => {
            Err("has an escaped quote; put the value in the other kind of quotes instead")
        }
        (Some(value), None) | (None, Some((value, _))) => Ok(Some(value)),
        // An apostrophe may start a word.
        (None, None) if !body.contains(quote) && (quote == '"' || body.ends_with(['"', '’'])) => {
            Err("has a quote that is not closed")
        }
        (None, None) => Ok(None),
    }
}
