//! Splits GDScript into words and punctuation.

/// A word, or one character of punctuation. A whole string or `$` path is one token, which matches no name.
pub struct Token<'a> {
    pub text: &'a str,
    /// Counted from one.
    pub line: usize,
    /// Whether it is at the left margin.
    pub starts_line: bool,
}

/// The tokens of a script, without its comments.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let is_word = |each: char| each.is_alphanumeric() || each == '_';
    let (mut found, mut rest, mut line, mut starts_line) = (Vec::new(), source, 1, true);
    while let Some(first) = rest.chars().next() {
        let run = |belongs: &dyn Fn(char) -> bool| {
            rest.char_indices().skip(1).find(|&(_, each)| !belongs(each)).map_or(rest.len(), |(end, _)| end)
        };
        let length = match first {
            '#' => run(&|each| each != '\n'),
            '"' | '\'' => string_length(rest),
            '$' => run(&|each| is_word(each) || matches!(each, '/' | '%')),
            _ if is_word(first) => run(&is_word),
            _ => first.len_utf8(),
        };
        let text;
        (text, rest) = rest.split_at(length);
        if first != '#' && !first.is_whitespace() {
            found.push(Token { text, line, starts_line });
        }
        line += text.matches('\n').count();
        starts_line = first == '\n';
    }
    found
}

/// The length of the string that `text` starts with. A backslash shields a quote in a raw string too.
fn string_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let quote = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
    let mut at = quote.len();
    while at < bytes.len() {
        if bytes[at..].starts_with(quote) {
            return at + quote.len();
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len()
}
