//! What tack printed, checked to be one JSON object and otherwise unchanged, or why it is none.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    process::Output,
    program::{self, not_found},
};
use crate::error::{Code, Failure, Problem};

#[derive(Debug)]
pub struct Document {
    pub text: String,
    pub exit_code: Option<i32>,
    /// The `error` of a failure, or null.
    pub error: Value,
    /// The `task` that it is about, or null.
    pub task: Value,
    /// The server's own explanation, which is sent beside the text and never in it.
    pub advice: Option<String>,
}

/// Parsing this checks the whole text without building a tree of a long list.
#[derive(Deserialize)]
struct Head {
    #[serde(default)]
    error: Value,
    #[serde(default)]
    task: Value,
}

impl Document {
    pub(super) fn read(output: Output) -> Result<Self, Failure> {
        let text = str::from_utf8(&output.stdout).unwrap_or_default();
        let head = serde_json::from_str::<Head>(text).ok();
        let Some(Head { error, task }) = head.filter(|_| text.trim_start().starts_with('{')) else {
            return Err(no_document(&output));
        };
        let text = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text).into();
        Ok(Self { text, exit_code: output.exit_code(), error, task, advice: None })
    }

    /// A document that the server made itself.
    pub fn own(value: Value) -> Self {
        let task = value["task"].clone();
        Self { text: value.to_string(), exit_code: Some(0), error: Value::Null, task, advice: None }
    }

    pub fn failed(&self) -> bool {
        self.exit_code != Some(0)
    }

    pub fn error_code(&self) -> Option<&str> {
        self.error["code"].as_str()
    }

    pub fn advise(&mut self, sentence: &str) {
        let earlier = self.advice.take().map(|earlier| earlier + " ").unwrap_or_default();
        self.advice = Some(earlier + sentence);
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(&self.text).map_err(|error| {
            let message = format!("tack's document cannot be read: {error}.");
            Failure::new(Code::BadOutput, message).exited(self.exit_code)
        })
    }
}

const EXCERPT_BYTES: usize = 600;
/// What Python prints when tack's script, or `python -m tackboard`, cannot import tack.
const IMPORT_FAILURES: [&str; 3] =
    [program::IMPORT, "No module named 'tackboard'", "No module named tackboard"];

/// The process ended without printing a JSON document.
pub(super) fn no_document(output: &Output) -> Failure {
    let [stdout, stderr] = excerpts(output);
    let failure = if import_failed(output) {
        let cause = stderr.lines().last().unwrap_or_default();
        not_found(&format!(
            "Nothing ran, because Python cannot import tack ({cause}). If tack is being \
             reinstalled, send the call again shortly"
        ))
    } else {
        let status = output.status.map_or("no exit status".into(), |status| status.to_string());
        let cause = format!(
            "The command did not answer as tack does ({status}; stdout {stdout:?}; stderr {stderr:?})"
        );
        let fix = "Check that TACK_CMD runs tackboard's tack and that nothing else prints to its \
                   stdout; `tackboard-mcp doctor` tries it.";
        Failure::of_set_up(Code::BadOutput, Problem::new(cause, fix))
    };
    failure.exited(output.exit_code()).detail("stdout", stdout).detail("stderr", stderr)
}

/// If so, tack never reached its `main`, and no write can have happened.
fn import_failed(output: &Output) -> bool {
    let stderr = String::from_utf8_lossy(&output.stderr);
    output.exit_code() == Some(1)
        && output.stdout.is_empty()
        && IMPORT_FAILURES.iter().any(|words| stderr.contains(words))
}

/// The start of stdout, where a banner would be, and the end of stderr, where a traceback names
/// its cause.
pub(super) fn excerpts(Output { stdout, stderr, .. }: &Output) -> [String; 2] {
    let stdout = &stdout[..stdout.len().min(EXCERPT_BYTES)];
    let stderr = &stderr[stderr.len().saturating_sub(EXCERPT_BYTES)..];
    [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}
