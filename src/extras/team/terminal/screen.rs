//! Text for a terminal, in which what agents wrote cannot pass for our own lines.
//!
//! Their text loses its escape sequences, and each line of it is set behind a bar. We also wrap it
//! ourselves: the terminal would wrap a long line to the left edge, where it has no bar.

use std::io;

use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;
use textwrap::{Options, WordSplitter};

use crate::extras::team::{plain, run_folder::Usage};

/// A line that starts so is also a syntax error in a shell, should it be pasted.
const BAR: &str = "    | ";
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

    /// It is not wrapped, so that it can be copied.
    pub fn command(&mut self, command: &str) {
        self.line(&format!("  {command}"));
    }

    /// What somebody else wrote, if it is there.
    pub fn quote(&mut self, written: &Value) {
        let written = plain(written.as_str().unwrap_or_default()).replace('\t', TAB);
        let options = self.wrapping(BAR);
        for line in written.lines().flat_map(|line| textwrap::wrap(line, &options)) {
            self.line(line.trim_end());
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

    /// A task's line: its name, its title, and those of `facts` that are not empty.
    pub fn task(&mut self, before: &str, row: &Value, facts: &[String]) {
        let mut facts: Vec<_> = facts.iter().filter(|fact| !fact.is_empty()).cloned().collect();
        if let Some(round @ 2..) = row["round"].as_u64() {
            facts.push(format!("round {round}"));
        }
        let facts = format!("  ({})", facts.join(", "));
        self.line_around(&format!("{before}  "), &text(&row["title"]), &facts);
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

// These read a reply's values. What is absent is empty.

/// On one line, and safe to print.
pub fn text(value: &Value) -> String {
    plain(value.as_str().unwrap_or_default()).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `sent_back` as "sent back".
pub fn words(value: &Value) -> String {
    text(value).replace('_', " ")
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// In the person's own time zone.
pub fn time(value: &Value) -> String {
    let Ok(time) = text(value).parse::<Timestamp>() else { return String::new() };
    TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn usage(value: &Value) -> Option<Usage> {
    serde_json::from_value(value.clone()).ok()
}
