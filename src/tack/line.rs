//! A command's arguments, in the one form that argparse cannot misread.

use super::{
    MAX_REPLY_BYTES,
    command::{Command, Text},
};
use crate::error::Failure;

/// Linux takes 128 KiB in one argument, and Windows 32,767 characters in a whole command line.
const MAX_LINE_BYTES: usize = if cfg!(windows) { 30_000 } else { 120 * 1024 };

/// What one tack process is given.
pub(super) struct Line {
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub max_output: usize,
}

impl Line {
    pub fn plain(word: &str, quoted: bool) -> Self {
        let word = if quoted { quote(word) } else { word.into() };
        Self { args: vec![word], stdin: None, max_output: MAX_REPLY_BYTES }
    }

    /// Arguments carry everything that they can, because some wrappers drop stdin.
    pub fn of(command: &Command, db: Option<&str>, quoted: bool) -> Result<Self, Failure> {
        spell(command, db, quoted).or_else(|refusal| match with_description_on_stdin(command) {
            Some(command) => spell(&command, db, quoted),
            None => Err(refusal),
        })
    }
}

impl Command {
    /// Lets a recipe refuse a later step's text before its first step runs.
    pub fn ensure_it_fits(&self) -> Result<(), Failure> {
        Line::of(self, None, false).map(drop)
    }
}

fn with_description_on_stdin(command: &Command) -> Option<Command> {
    let at = command.options.iter().position(|(flag, _)| flag == "--description")?;
    let mut command = command.clone();
    let (_, description) = command.options.remove(at);
    Some(command.words("--description-file=-").stdin(description.value))
}

fn spell(command: &Command, db: Option<&str>, quoted: bool) -> Result<Line, Failure> {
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
    let max_output = command.max_output.unwrap_or(MAX_REPLY_BYTES);
    Ok(Line { args, stdin: command.stdin.clone(), max_output })
}

/// `shell_words::quote` would leave `{a,b}` for bash to expand. Backslashes go outside the quotes,
/// because fish reads them inside too.
fn quote(word: &str) -> String {
    format!(
        "'{}'",
        word.split('\'').map(|part| part.replace('\\', r"'\\'")).collect::<Vec<_>>().join(r"'\''")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(command: Command) -> Option<(String, Option<String>)> {
        Line::of(&command, None, false).ok().map(|line| (line.args.join(" "), line.stdin))
    }

    #[test]
    fn text_is_never_where_an_option_could_be() {
        let note = |text| spelled(Command::new("note").task("T-1").operand("text", text));
        assert_eq!(note("--help"), Some(("--json note -- T-1 --help".into(), None)));
        assert_eq!(note("--"), Some(("--json note T-1 --json -- --".into(), None)));
        assert_eq!(note("a\0"), None);
    }

    #[test]
    fn only_a_description_moves_to_stdin() {
        let update = |field| spelled(Command::new("update").option(field, ["--"]));
        let piped = ("--json update --description-file=-".into(), Some("--".into()));
        assert_eq!((update("description"), update("title")), (Some(piped), None));
    }

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["", "it's", r"a\'b", "{a,b} $x\n"] {
            assert_eq!(shell_words::split(&quote(word)).ok(), Some(vec![word.to_owned()]));
        }
    }
}
