//! The adapter's own failures, in tack's error envelope.

use serde_json::{Map, Value, json};

/// What stops a command of ours: a message for the person who started it.
pub type Fatal = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    InvalidArguments,
    TackNotFound,
    BadOutput,
    Timeout,
    OutputTooLarge,
    Busy,
    Cancelled,
    Denied,
    AuthRequired,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidArguments => "adapter_invalid_arguments",
            Self::TackNotFound => "adapter_tack_not_found",
            Self::BadOutput => "adapter_bad_output",
            Self::Timeout => "adapter_timeout",
            Self::OutputTooLarge => "adapter_output_too_large",
            Self::Busy => "adapter_busy",
            Self::Cancelled => "adapter_cancelled",
            Self::Denied => "adapter_denied",
            Self::AuthRequired => "adapter_auth_required",
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    exit_code: Option<i32>,
    retryable: bool,
    details: Box<Map<String, Value>>,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let retryable = matches!(code, Code::Busy | Code::Timeout);
        Self { code, message: message.into(), exit_code: None, retryable, details: Box::default() }
    }

    /// `problem` continues a sentence that starts with the argument's name.
    pub fn argument(name: &str, problem: impl std::fmt::Display) -> Self {
        Self::new(Code::InvalidArguments, format!("Argument `{name}` {problem}."))
            .detail("argument", name)
    }

    pub fn busy(cause: &str) -> Self {
        Self::new(Code::Busy, format!("{cause}. This call did not run; send it again shortly."))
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

    pub fn envelope(&self) -> Value {
        json!({"schema_version": 1, "error": {
            "code": self.code.as_str(),
            "message": self.message,
            "exit_code": self.exit_code,
            "retryable": self.retryable,
            "details": self.details,
        }})
    }
}
