//! A command's arguments, in the one form that argparse cannot misread.

use super::{
    command::{Command, Text},
    program::quote,
};
use crate::error::Failure;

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
