//! Makes text that agents and their programs wrote safe to show in a terminal, or to keep in a log.

use anstyle_parse::{DefaultCharAccumulator, Parser, Perform};
use serde_json::Value;

const ESCAPE: char = '\u{1b}';

/// Removes escape sequences, and turns CRLF into a newline. Each other character that could drive a
/// terminal or reorder a line becomes a space. Newlines and tabs stay.
pub fn plain(text: &str) -> String {
    let mut kept = Kept(String::with_capacity(text.len()));
    // Line by line, so that a sequence which is never closed hides no more than the rest of its line.
    for line in text.split_inclusive('\n') {
        match line.strip_suffix('\n') {
            Some(line) => {
                kept.add_line(line.trim_end_matches('\r'));
                kept.0.push('\n');
            }
            None => kept.add_line(line),
        }
    }
    kept.0
}

/// JSON that is safe to show. JSON itself escapes only the first 32 control characters.
pub fn escaped_json(document: &Value) -> String {
    let mut escaped = String::new();
    for c in document.to_string().chars() {
        if is_unsafe(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn is_unsafe(c: char) -> bool {
    let sets_direction = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let separates_lines = matches!(c, '\u{2028}' | '\u{2029}');
    (c.is_control() && c != '\t') || sets_direction || separates_lines
}

/// The text so far.
struct Kept(String);

impl Kept {
    fn add_line(&mut self, line: &str) {
        if line.contains(ESCAPE) {
            let mut parser = Parser::<DefaultCharAccumulator>::new();
            for byte in line.bytes() {
                parser.advance(self, byte);
            }
        } else if line.contains(is_unsafe) {
            self.0.push_str(&line.replace(is_unsafe, " "));
        } else {
            self.0.push_str(line);
        }
    }
}

/// The parser calls these two for all that is outside a sequence.
impl Perform for Kept {
    fn print(&mut self, c: char) {
        self.0.push(if is_unsafe(c) { ' ' } else { c });
    }

    fn execute(&mut self, control: u8) {
        self.0.push(if control == b'\t' { '\t' } else { ' ' });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_go_and_text_stays() {
        for (written, shown) in [
            ("a\tb\n\né 日本 🙂\n", "a\tb\n\né 日本 🙂\n"),
            ("\x1b[1;31mé\tFAILED\x1b[0m 日本\r\nnext", "é\tFAILED 日本\nnext"),
            ("\x1b]0;title\x07a\x1b]8;;http://example.com\x1b\\b\x1b]8;;\x1b\\", "ab"),
            ("\x1bPq#0\x1b\\a\x1b(Bb\x1bcc", "abc"),
            ("a\x1b]never closed\nb\x1b[\nc\x1b", "a\nb\nc"),
            ("10%\r20%\x08\x07\0\x7f", "10% 20%    "),
            ("\u{9b}2J\u{202e}a\u{2066}b\u{2028}", " 2J a b "),
            ("\x1b[m\u{9b}2J\u{202e}\r\x7f.", " 2J   ."),
        ] {
            assert_eq!(plain(written), shown, "{written:?}");
        }
    }

    #[test]
    fn nothing_unsafe_is_left_of_any_text() {
        let alphabet: Vec<char> =
            "\x1b\x1b[]P\\;0m\x07\r\n\t\u{9b}\u{9c}\u{202e}é✜🙂".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let text: String = (0..12).filter_map(|_| random.choice(&alphabet)).collect();
            let shown = plain(&text);
            assert!(!shown.contains(|c| c != '\n' && is_unsafe(c)), "{text:?}");
            assert_eq!(shown.matches('\n').count(), text.matches('\n').count(), "{text:?}");
        }
    }
}
