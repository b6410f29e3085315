//! A tack command as data, and the command line that is made from it.
//!
//! A [`Command`] keeps fixed words apart from users' text, and carries an [`Intent`] so that the
//! guards never have to read arguments. A [`CommandLine`] puts the text where Python's argparse
//! cannot take it for an option: after `=` in `--flag=value`, or after `--`.

use std::fmt::Display;

use super::{Document, program::quote};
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
    /// Whether the caller's name is added as `--agent`.
    pub takes_agent: bool,
    /// Gives a sentence to send beside a document that could be misread.
    pub advice: Option<fn(&Document) -> Option<String>>,
    words: Vec<String>,
    options: Vec<(String, Text)>,
    operands: Vec<Text>,
    stdin: Option<String>,
    output_limit: Option<usize>,
}

/// A value, and the name of the tool's argument that it came from, for error messages.
#[derive(Clone)]
struct Text {
    argument: &'static str,
    value: String,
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
        self.intent.writes = true;
        self.takes_agent = true;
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

    /// Tells the guards which status the task is moved to. It adds no argument.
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

    /// Replaces [`MAX_REPLY_BYTES`], for output that is not passed on to a client.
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

/// TypeScript clients drop the connection at a line of 10 MiB.
pub const MAX_REPLY_BYTES: usize = 8 << 20;
/// Linux takes 128 KiB in one argument, and Windows 32,767 characters in a whole command line.
const MAX_LINE_BYTES: usize = if cfg!(windows) { 30_000 } else { 120 * 1024 };

/// What one tack process is given.
pub(super) struct CommandLine {
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub output_limit: usize,
}

impl CommandLine {
    pub fn new(args: Vec<String>) -> Self {
        Self { args, stdin: None, output_limit: MAX_REPLY_BYTES }
    }

    /// `quoted` is for a wrapper that hands the arguments to a shell.
    ///
    /// Uses stdin only for a description that no argument can carry, since some wrappers drop it.
    pub fn of(command: &Command, db: Option<&str>, quoted: bool) -> Result<Self, Failure> {
        build(command, db, quoted).or_else(|refusal| match with_description_on_stdin(command) {
            Some(command) => build(&command, db, quoted),
            None => Err(refusal),
        })
    }
}

fn with_description_on_stdin(command: &Command) -> Option<Command> {
    let at = command.options.iter().position(|(flag, _)| flag == "--description")?;
    let mut command = command.clone();
    let (_, description) = command.options.remove(at);
    Some(command.words("--description-file=-").stdin(description.value))
}

fn build(command: &Command, db: Option<&str>, quoted: bool) -> Result<CommandLine, Failure> {
    let Command { words, options, operands, .. } = command;
    let refuse = |text: &Text, problem: &str| Err(Failure::argument(text.argument, problem));
    let texts = || options.iter().map(|(_, text)| text).chain(operands);
    if let Some(text) = texts().find(|text| text.value.contains('\0')) {
        return refuse(text, "holds a NUL character, which no command line can carry");
    }
    if let Some((_, text)) = options.iter().find(|(_, text)| text.value == "--") {
        return refuse(text, "is exactly `--`, which tack would lose; add any other text");
    }

    let mut args = vec!["--json".to_owned()];
    args.extend(db.map(|db| format!("--db={db}")));
    args.extend(words.iter().cloned());
    args.extend(options.iter().map(|(flag, text)| format!("{flag}={}", text.value)));
    let mut operands = operands.as_slice();
    if let [first, last] = operands
        && last.value == "--"
    {
        // Python 3.12.1 loses the last word of `-- ID --`, but not of `ID --json -- --`.
        if first.value.starts_with('-') {
            return refuse(first, "starts with `-`, so tack would read it as an option");
        }
        args.extend([first.value.clone(), "--json".into()]);
        operands = &operands[1..];
    }
    if !operands.is_empty() {
        args.push("--".into());
        args.extend(operands.iter().map(|text| text.value.clone()));
    }

    if quoted {
        args = args.iter().map(|arg| quote(arg)).collect();
    }
    if args.iter().map(|arg| arg.len() + 1).sum::<usize>() > MAX_LINE_BYTES
        && let Some(text) = texts().max_by_key(|text| text.value.len())
    {
        let problem = format!("is too long: a command line takes {MAX_LINE_BYTES} bytes in all");
        return refuse(text, &problem);
    }
    let output_limit = command.output_limit.unwrap_or(MAX_REPLY_BYTES);
    Ok(CommandLine { args, stdin: command.stdin.clone(), output_limit })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built(command: Command) -> Option<(String, Option<String>)> {
        CommandLine::of(&command, None, false).ok().map(|line| (line.args.join(" "), line.stdin))
    }

    #[test]
    fn text_is_never_where_an_option_could_be() {
        let note = |text| built(Command::new("note").task("T-1").operand("text", text));
        assert_eq!(note("--help"), Some(("--json note -- T-1 --help".into(), None)));
        assert_eq!(note("--"), Some(("--json note T-1 --json -- --".into(), None)));
        assert_eq!(note("a\0"), None);
    }

    #[test]
    fn only_a_description_moves_to_stdin() {
        let update = |field| built(Command::new("update").option(field, ["--"]));
        let piped = ("--json update --description-file=-".into(), Some("--".into()));
        assert_eq!((update("description"), update("title")), (Some(piped), None));
    }
}
