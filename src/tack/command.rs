//! A tack command as data: its arguments, and what the guards need to know about it.

use std::fmt::Display;

use super::{Document, command_line::CommandLine};
use crate::error::Failure;

/// What a call or a command is about to do, as guards and the audit log need to know it.
#[derive(Clone, Default)]
pub struct Intent {
    pub writes: bool,
    pub task: Option<String>,
    /// The status that it moves the task to.
    pub to: Option<String>,
    /// The status that the task has at `if_version`, if that is known.
    pub from: Option<String>,
    pub if_version: Option<i64>,
    pub forced: bool,
}

#[derive(Clone, Default)]
pub struct Command {
    pub intent: Intent,
    pub takes_agent: bool,
    /// Gives a sentence to send beside a document that could be misread.
    pub advice: Option<fn(&Document) -> Option<String>>,
    pub(super) words: Vec<String>,
    pub(super) options: Vec<(String, Text)>,
    pub(super) operands: Vec<Text>,
    pub(super) stdin: Option<String>,
    pub(super) output_limit: Option<usize>,
}

/// A value, and the name of the tool's argument that it came from, for error messages.
#[derive(Clone)]
pub(super) struct Text {
    pub argument: &'static str,
    pub value: String,
}

impl Command {
    /// `words` is fixed text such as `"next --claim"`, and never a user's.
    pub fn new(words: &str) -> Self {
        Self::default().words(words)
    }

    pub fn write(words: &str) -> Self {
        Self::new(words).writing()
    }

    pub fn writing(mut self) -> Self {
        (self.intent.writes, self.takes_agent) = (true, true);
        self
    }

    /// Guarded and recorded as a write, though it takes no actor.
    pub fn anonymous_write(words: &str) -> Self {
        Self { takes_agent: false, ..Self::write(words) }
    }

    pub fn name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    pub fn words(mut self, words: &str) -> Self {
        self.words.extend(words.split(' ').map(String::from));
        self
    }

    pub fn switch(self, flag: &str, is_on: bool) -> Self {
        if is_on { self.words(flag) } else { self }
    }

    /// Adds the option once for each value. The argument `min_priority` becomes `--min-priority`.
    pub fn option(self, argument: &'static str, values: impl IntoIterator<Item: Display>) -> Self {
        self.option_as(argument, &format!("--{}", argument.replace('_', "-")), values)
    }

    pub fn option_as(
        mut self,
        argument: &'static str,
        flag: &str,
        values: impl IntoIterator<Item: Display>,
    ) -> Self {
        let texts = values.into_iter().map(|value| Text { argument, value: value.to_string() });
        self.options.extend(texts.map(|text| (flag.into(), text)));
        self
    }

    pub fn operand(mut self, argument: &'static str, value: impl Display) -> Self {
        self.operands.push(Text { argument, value: value.to_string() });
        self
    }

    pub fn task(mut self, id: impl Display) -> Self {
        self.intent.task = Some(id.to_string());
        self.operand("task_id", id)
    }

    pub fn target_status(mut self, status: Option<impl Display>) -> Self {
        self.intent.to = status.map(|status| status.to_string());
        self
    }

    pub fn if_version(mut self, version: Option<impl Into<i64>>) -> Self {
        let version = version.map(Into::into);
        self.intent.if_version = version;
        self.option("if_version", version)
    }

    /// All uses of `--force` go through here, so that the guards see them.
    pub fn forced(mut self, reason: Option<impl Display>) -> Self {
        self.intent.forced = reason.is_some();
        self.switch("--force", reason.is_some()).option("reason", reason)
    }

    pub fn stdin(self, text: impl Into<String>) -> Self {
        Self { stdin: Some(text.into()), ..self }
    }

    pub fn output_limit(self, bytes: usize) -> Self {
        Self { output_limit: Some(bytes), ..self }
    }

    pub fn with_advice(self, advice: fn(&Document) -> Option<String>) -> Self {
        Self { advice: Some(advice), ..self }
    }

    pub(super) fn may_need_stdin(&self) -> bool {
        self.stdin.is_some() || self.options.iter().any(|(flag, _)| flag == "--description")
    }

    /// Lets a recipe refuse a later step's text before its first step runs.
    pub fn ensure_it_fits(&self) -> Result<(), Failure> {
        CommandLine::of(self, None, false).map(drop)
    }
}
