//! Makes text from players safe to show on one line of a label or a log.

/// Drops control and direction-changing characters, trims, and cuts to `max_bytes` between characters.
pub fn printable(text: &str, max_bytes: usize) -> String {
    let hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown: String = text.chars().filter(|&c| !hidden(c)).collect();
    let shown = shown.trim();
    shown[..shown.floor_char_boundary(max_bytes)].trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_go_and_characters_stay_whole() {
        assert_eq!(printable(" a\n\u{1b}[2Jb\u{202e} ", 32), "a[2Jb");
        assert_eq!(printable("ééé", 5), "éé");
    }
}
