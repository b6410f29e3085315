//! A tack command as data, and its arguments in the one form that argparse cannot misread.

use super::MAX_REPLY_BYTES;
use crate::error::Failure;

/// Linux takes 128 KiB in one argument, and Windows 32,767 characters in a whole command line.
const MAX_LINE_BYTES: usize = if cfg!(windows) { 30_000 } else { 120 * 1024 };

#[derive(Clone, Default)]
pub struct Command {
    words: Vec<String>,
    options: Vec<(String, Text)>,
    operands: Vec<Text>,
    stdin: Option<String>,
    max_output: Option<usize>,
}

/// A value, and the name under which its sender knows it.
#[derive(Clone)]
struct Text {
    argument: &'static str,
    value: String,
}

impl Command {
    /// `words` are ours, never a user's: `"next --claim"`.
    pub fn new(words: &str) -> Self {
        Self::default().words(words)
    }

    pub fn words(mut self, words: &str) -> Self {
        self.words.extend(words.split(' ').map(String::from));
        self
    }

    pub fn option(mut self, argument: &'static str, flag: &str, value: impl Into<String>) -> Self {
        self.options.push((flag.into(), Text { argument, value: value.into() }));
        self
    }

    pub fn operand(mut self, argument: &'static str, value: impl Into<String>) -> Self {
        self.operands.push(Text { argument, value: value.into() });
        self
    }

    pub fn acting_as(self, agent: Option<&str>) -> Self {
        agent.into_iter().fold(self, |command, agent| command.option("agent", "--agent", agent))
    }

    pub fn stdin(self, text: impl Into<String>) -> Self {
        Self { stdin: Some(text.into()), ..self }
    }

    pub fn printing_up_to(self, bytes: usize) -> Self {
        Self { max_output: Some(bytes), ..self }
    }

    /// Arguments carry everything that they can, because some wrappers drop stdin.
    pub(super) fn line(&self, db: Option<&str>, quoted: bool) -> Result<Line, Failure> {
        self.spell(db, quoted).or_else(|refusal| match self.with_description_on_stdin() {
            Some(command) => command.spell(db, quoted),
            None => Err(refusal),
        })
    }

    fn with_description_on_stdin(&self) -> Option<Self> {
        let at = self.options.iter().position(|(flag, _)| flag == "--description")?;
        let mut command = self.clone();
        let (_, description) = command.options.remove(at);
        Some(command.words("--description-file=-").stdin(description.value))
    }

    fn spell(&self, db: Option<&str>, quoted: bool) -> Result<Line, Failure> {
        let texts = || self.options.iter().map(|(_, text)| text).chain(&self.operands);
        if let Some(text) = texts().find(|text| text.value.contains('\0')) {
            return Err(text.refuse("holds a NUL character, which no command line can carry"));
        }
        if let Some((_, text)) = self.options.iter().find(|(_, text)| text.value == "--") {
            return Err(text.refuse("is exactly `--`, which tack would lose; add any other text"));
        }

        let mut args = vec!["--json".to_owned()];
        args.extend(db.map(|db| format!("--db={db}")));
        args.extend(self.words.iter().cloned());
        args.extend(self.options.iter().map(|(flag, text)| format!("{flag}={}", text.value)));
        let mut operands = self.operands.as_slice();
        if let [first, last] = operands
            && last.value == "--"
        {
            // Python 3.12.1 loses the last word of `-- ID --`, but not of `ID --json -- --`.
            if first.value.starts_with('-') {
                return Err(first.refuse("starts with `-`, so tack would read it as an option"));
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
            let problem =
                format!("is too long: a command line takes {MAX_LINE_BYTES} bytes in all");
            return Err(text.refuse(&problem));
        }
        Ok(Line {
            args,
            stdin: self.stdin.clone(),
            max_output: self.max_output.unwrap_or(MAX_REPLY_BYTES),
        })
    }
}

impl Text {
    fn refuse(&self, problem: &str) -> Failure {
        Failure::argument(self.argument, problem)
    }
}

/// What one tack process is given.
pub(super) struct Line {
    pub args: Vec<String>,
    pub stdin: Option<String>,
    pub max_output: usize,
}

impl Line {
    pub fn plain(word: &str, quoted: bool) -> Self {
        Self {
            args: vec![if quoted { quote(word) } else { word.into() }],
            stdin: None,
            max_output: MAX_REPLY_BYTES,
        }
    }
}

/// `shell_words::quote` would leave `{a,b}` for bash to expand. Backslashes go outside the quotes,
/// because fish reads them inside too.
fn quote(word: &str) -> String {
    format!(
        "'{}'",
        word.split('\'').map(|part| part.replace('\\', r"'\\'")).collect::<Vec<_>>().join(r"'\''")
    )
}
