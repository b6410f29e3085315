//! What tack printed, checked to be one JSON object and otherwise unchanged.

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{errors, process::Output};
use crate::error::{Code, Failure};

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
            return Err(errors::no_document(&output));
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
