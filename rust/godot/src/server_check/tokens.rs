//! Splits GDScript into words and punctuation.

/// The words of a comment, or of a node's description, that vouch for its line or node.
pub const VOUCHER: &str = "tickwire: allow";

/// A word, or one character of punctuation. A whole string or `$` path is one token, which matches no name.
pub struct Token {
    pub text: String,
    /// Counted from one.
    pub line: usize,
    /// How far it is indented, if it begins a statement.
    pub indent: Option<usize>,
    /// Whether a comment vouches for its line.
    pub is_vouched: bool,
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word)
    }

    /// What is between the quotes, if it is a string.
    pub fn literal(&self) -> Option<&str> {
        let quote = self.text.chars().next().filter(|first| matches!(first, '"' | '\''))?;
        Some(self.text.trim_matches(quote))
    }
}

/// The text of a token, or nothing past either end.
pub fn text_at(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// The text of the token so many places before another.
pub fn text_before(tokens: &[Token], index: usize, places: usize) -> &str {
    index.checked_sub(places).map_or("", |index| text_at(tokens, index))
}

/// The index after the bracket that closes the one at `open`.
pub fn after_brackets(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closing = tokens.iter().skip(open).position(|token| {
        depth += bracket_step(&token.text);
        depth <= 0
    });
    closing.map_or(tokens.len(), |closing| open + closing + 1)
}

pub fn bracket_step(text: &str) -> isize {
    isize::from(matches!(text, "(" | "[" | "{")) - isize::from(matches!(text, ")" | "]" | "}"))
}

fn is_word(each: char) -> bool {
    each.is_alphanumeric() || each == '_'
}

/// The tokens of a script, without its comments.
pub fn tokens(source: &str) -> Vec<Token> {
    let (mut found, mut rest) = (Vec::<Token>::new(), source);
    let (mut line, mut depth, mut indent, mut is_continued) = (1, 0, Some(0), false);
    while let Some(first) = rest.chars().next() {
        let run = |belongs: &dyn Fn(char) -> bool| {
            rest.char_indices().skip(1).find(|&(_, each)| !belongs(each)).map_or(rest.len(), |(end, _)| end)
        };
        let length = match first {
            '#' => run(&|each| each != '\n'),
            '"' | '\'' => string_length(rest),
            '$' => run(&|each| is_word(each) || matches!(each, '/' | '%')),
            '%' if begins_operand(found.last()) => run(&|each| is_word(each) || matches!(each, '/' | '%')),
            _ if is_word(first) => run(&is_word),
            _ => first.len_utf8(),
        };
        let text;
        (text, rest) = rest.split_at(length);
        match first {
            '#' if text.contains(VOUCHER) => {
                found.iter_mut().rev().take_while(|token| token.line == line).for_each(|token| token.is_vouched = true)
            }
            '#' => {}
            '\\' => is_continued = true,
            '\n' => indent = (depth <= 0 && !std::mem::take(&mut is_continued)).then_some(0),
            ' ' | '\t' => indent = indent.map(|indent| indent + 1),
            _ if first.is_whitespace() => {}
            _ => {
                (depth, is_continued) = (depth + bracket_step(text), false);
                found.push(Token { text: text.into(), line, indent: indent.take(), is_vouched: false });
            }
        }
        line += text.matches('\n').count();
    }
    found
}

/// Whether a `%` after this token begins a node's unique name, and is no operator.
fn begins_operand(previous: Option<&Token>) -> bool {
    previous.is_none_or(|token| matches!(&*token.text, "=" | "(" | "[" | "," | ":" | "return" | "if" | "not"))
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
