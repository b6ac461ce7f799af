//! Makes text from players safe to show on one line of a label or a log.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthChar;

/// The most characters in a player's name. Names are not measured in bytes, of which most scripts need two or three
/// for a letter.
pub const MAX_PLAYER_NAME_CHARS: usize = 48;
/// The most bytes of UTF-8 that such a name takes.
pub const MAX_PLAYER_NAME_BYTES: usize = MAX_PLAYER_NAME_CHARS * 4;
/// The most characters in a server's name.
pub const MAX_SERVER_NAME_CHARS: usize = 64;
/// The most bytes of UTF-8 that such a name takes.
pub const MAX_SERVER_NAME_BYTES: usize = MAX_SERVER_NAME_CHARS * 4;

/// Drops control and direction-changing characters, trims, and cuts to `max_bytes` between characters.
pub fn printable(text: &str, max_bytes: usize) -> String {
    let hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown: String = text.chars().filter(|&c| !hidden(c)).collect();
    let shown = shown.trim();
    shown[..shown.floor_char_boundary(max_bytes)].trim_end().to_owned()
}

/// A name made [`printable`] and cut to `max_chars` between whole letters, or `None` if it would show as nothing.
pub fn visible_name(text: &str, max_chars: usize) -> Option<String> {
    let text = printable(text, usize::MAX);
    let mut chars = 0;
    let fitting = text.graphemes(true).take_while(|letter| {
        chars += letter.chars().count();
        chars <= max_chars
    });
    let name = String::from_iter(fitting);
    name.contains(is_visible).then(|| name.trim_end().to_owned())
}

fn is_visible(c: char) -> bool {
    // These take up room and draw nothing: a Hangul filler, blank Braille, placeholders, and a musical one.
    let is_blank =
        matches!(c, '\u{115f}' | '\u{2800}' | '\u{fff9}'..='\u{fffc}' | '\u{13430}'..='\u{13442}' | '\u{1d159}');
    !is_blank && !c.is_whitespace() && c.width().is_some_and(|width| width > 0)
}

/// Trims spaces, and the invisible marks that come along with text that is copied from a chat or a web page.
pub fn trim_pasted(text: &str) -> &str {
    let is_mark =
        |c| matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}');
    text.trim_matches(|c: char| c.is_whitespace() || is_mark(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_go_and_characters_stay_whole() {
        assert_eq!(printable(" a\n\u{1b}[2Jb\u{202e} ", 32), "a[2Jb");
        assert_eq!(printable("ééé", 5), "éé");
    }

    #[test]
    fn a_name_that_shows_as_nothing_is_none() {
        let blanks = " \u{a0}\u{ad}\u{301}\u{34f}\u{61c}\u{115f}\u{1160}\u{17b4}\u{180e}\u{200b}\u{200d}\u{200e}\u{2060}\
            \u{2800}\u{3000}\u{3164}\u{fe0f}\u{feff}\u{ffa0}\u{fff9}\u{1d159}\u{1d173}\u{e0020}";
        for text in blanks.chars().map(String::from).chain([blanks.into(), "\u{200b}".repeat(48) + "a"]) {
            assert_eq!(visible_name(&text, 48), None, "{text:?}");
        }
    }

    #[test]
    fn a_name_in_any_script_stays_whole_and_a_long_one_loses_whole_letters() {
        for name in ["تک\u{200c}تیرانداز", "👩\u{200d}🚀❤\u{fe0f}", "श्रीनिवास रामानुजन अय्यंगार", ".", &"𠮷".repeat(48)]
        {
            assert_eq!(visible_name(name, MAX_PLAYER_NAME_CHARS).as_deref(), Some(name));
        }
        assert_eq!(visible_name("a 👩\u{200d}🚀", 4).as_deref(), Some("a"));
    }
}
