//! What can go wrong. A [`Failure`] ends one call, and has the format of tack's own errors, so that a
//! client needs only one way to read both. A [`Fatal`] ends the program.

use std::io;

use serde_json::{Map, Value, json};

/// An error that ends the program, with a message for the person who started it.
pub type Fatal = Box<dyn std::error::Error + Send + Sync>;

/// Something wrong with a set-up, and what its operator can do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}. {fix}")]
pub struct Problem {
    pub cause: String,
    pub fix: String,
}

impl Problem {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Code {
    #[error("adapter_invalid_arguments")]
    InvalidArguments,
    #[error("adapter_tack_not_found")]
    TackNotFound,
    #[error("adapter_bad_output")]
    BadOutput,
    #[error("adapter_timeout")]
    Timeout,
    #[error("adapter_output_too_large")]
    OutputTooLarge,
    #[error("adapter_busy")]
    Busy,
    #[error("adapter_cancelled")]
    Cancelled,
    #[error("adapter_denied")]
    Denied,
    // The extras' own codes. The variant decides the `outcome` in the audit log.
    #[error("{0}")]
    ExtraDenied(&'static str),
    #[error("{0}")]
    ExtraInvalid(&'static str),
    #[error("{0}")]
    ExtraError(&'static str),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: Code,
    pub message: String,
    exit_code: Option<i32>,
    retryable: bool,
    pub details: Box<Map<String, Value>>,
    /// The two parts of `message`, for `doctor`, if the set-up is at fault.
    pub problem: Option<Box<Problem>>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let retryable = matches!(code, Code::Busy | Code::Timeout);
        Self {
            code,
            message: message.into(),
            exit_code: None,
            retryable,
            details: Box::default(),
            problem: None,
        }
    }

    pub fn of_set_up(code: Code, problem: Problem) -> Self {
        let failure = Self::new(code, problem.to_string());
        Self { problem: Some(problem.into()), ..failure }
    }

    /// `problem` continues a sentence that starts with the argument's name.
    pub fn argument(name: &str, problem: impl std::fmt::Display) -> Self {
        Self::new(Code::InvalidArguments, format!("Argument `{name}` {problem}."))
            .detail("argument", name)
    }

    pub fn busy(cause: &str) -> Self {
        Self::new(Code::Busy, format!("{cause}. This call did not run; send it again shortly."))
    }

    /// `Some` if the system is short of processes, memory or file handles.
    pub fn shortage(doing: &str, error: &io::Error) -> Option<Self> {
        // ENFILE and EMFILE have no `ErrorKind`.
        let is_short =
            matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::OutOfMemory)
                || (cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24)));
        is_short.then(|| Self::busy(&format!("{doing}: {error}")))
    }

    pub fn too_large(limit: usize) -> Self {
        let message = format!(
            "The answer is larger than {} MiB, and is never cut. Ask for less: set `limit`, add a \
             filter, or leave out `full`.",
            limit >> 20
        );
        Self::new(Code::OutputTooLarge, message).detail("max_bytes", limit)
    }

    pub fn detail(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.into(), value.into());
        self
    }

    pub fn adding(mut self, sentence: &str) -> Self {
        self.message = format!("{} {sentence}", self.message);
        self
    }

    pub fn exited(self, exit_code: Option<i32>) -> Self {
        Self { exit_code, ..self }
    }

    /// For a write that tack had started on: a killed tack has often committed already.
    pub fn outcome_unknown(mut self) -> Self {
        self.message += " The outcome is unknown: the write may have landed. Check with `show` or \
                         `list` before you send it again.";
        self.retryable = false;
        self.detail("outcome", "unknown")
    }

    pub fn is_outcome_unknown(&self) -> bool {
        self.details.contains_key("outcome")
    }

    pub fn envelope(&self) -> Value {
        json!({"schema_version": 1, "error": {
            "code": self.code.to_string(),
            "message": self.message,
            "exit_code": self.exit_code,
            "retryable": self.retryable,
            "details": self.details,
        }})
    }
}
