//! Text for a terminal, in which what agents wrote cannot pass for our own lines.
//!
//! Their text loses its escape sequences, and each line of it is set behind a bar. We also wrap it
//! ourselves: the terminal would wrap a long line to the left edge, where it has no bar.

use std::io;

use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;
use serde_json::json;
use textwrap::{Options, WordSplitter};

use crate::extras::team::plain;

/// A line that starts so is also a syntax error in a shell, should it be pasted.
const BAR: &str = "    | ";
const NO_BREAK_SPACE: &str = "\u{a0}";
const TAB: &str = "    ";

pub struct Screen {
    text: String,
    width: usize,
}

impl Screen {
    pub fn new() -> Self {
        Self { text: String::new(), width: textwrap::termwidth() }
    }

    /// Our own words.
    pub fn line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    pub fn heading(&mut self, heading: &str) {
        self.line("");
        self.line(heading);
    }

    /// What to do, and the command for it. That is not wrapped, so that it can be copied.
    pub fn advise(&mut self, advice: &str, command: &str) {
        self.heading(&format!("{advice}:"));
        self.line(&format!("  {}", plain(command)));
    }

    /// What somebody else wrote.
    pub fn quote(&mut self, written: &str) {
        let written = plain(written).replace('\t', TAB);
        let options = self.wrapping(BAR);
        for line in written.lines().map(with_code_glued) {
            for part in textwrap::wrap(&line, &options) {
                self.line(part.replace(NO_BREAK_SPACE, " ").trim_end());
            }
        }
    }

    pub fn quote_each<'a>(&mut self, texts: impl IntoIterator<Item = &'a String>) {
        for text in texts {
            self.quote(text);
        }
    }

    /// Our own words `before` and `after` somebody else's `name`, such as a title or a path.
    pub fn line_around(&mut self, before: &str, name: &str, after: &str) {
        self.line(&(textwrap::fill(name, self.wrapping(before)) + after));
    }

    /// A hyphen is no place to break, since ids and commands have them.
    fn wrapping<'a>(&self, start: &'a str) -> Options<'a> {
        let options = Options::new(self.width).word_splitter(WordSplitter::NoHyphenation);
        options.initial_indent(start).subsequent_indent(BAR)
    }

    /// A task's line: its name, its title, and those of `facts` that it has.
    pub fn task(&mut self, name: &str, title: &str, facts: &[Option<String>]) {
        let facts: Vec<_> = facts.iter().flatten().map(|fact| one_line(fact)).collect();
        let facts =
            if facts.is_empty() { String::new() } else { format!("  ({})", facts.join(", ")) };
        self.line_around(&format!("{name}  "), &one_line(title), &facts);
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn into_text(self) -> String {
        self.text.trim_matches('\n').into()
    }

    pub fn print(self) -> io::Result<()> {
        crate::print(&self.into_text())
    }
}

/// A command in backticks stays on one line, if it fits on one, so that it can be copied.
fn with_code_glued(line: &str) -> String {
    let mut parts: Vec<String> = line.split('`').map(Into::into).collect();
    let closed = parts.len() - 1;
    for code in parts[..closed].iter_mut().skip(1).step_by(2) {
        *code = code.replace(' ', NO_BREAK_SPACE);
    }
    parts.join("`")
}

/// Also safe to print.
pub fn one_line(text: &str) -> String {
    plain(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A file's or a branch's name. Cleaning it, as other text is, could make it look like another.
pub fn escaped(name: &str) -> String {
    name.escape_debug().to_string()
}

/// `Phase::SentBack` as "sent back".
pub fn words(variant: impl Serialize) -> String {
    json!(variant).as_str().unwrap_or_default().replace('_', " ")
}

/// In the person's own time zone.
pub fn time(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// The first is not worth a mention.
pub fn round(round: usize) -> Option<String> {
    (round > 1).then(|| format!("round {round}"))
}
