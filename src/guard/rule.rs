//! The rules by which a guard can refuse a call, and the error that names one.

use crate::error::{Code, Failure};

#[derive(Clone, Copy, PartialEq, thiserror::Error, Debug)]
pub enum Rule {
    #[error("read_only")]
    ReadOnly,
    #[error("tools")]
    Tools,
    #[error("statuses")]
    Statuses,
    #[error("moves")]
    Moves,
    #[error("force")]
    Force,
    #[error("pause")]
    Pause,
    #[error("audit")]
    Audit,
    #[error("stdio_only")]
    StdioOnly,
    #[error("boards")]
    Boards,
    /// An extra's own rule.
    #[error("{0}")]
    Extra(&'static str),
}

impl Rule {
    pub fn denies(self, role: Option<&str>, cause: &str) -> Failure {
        let whom = role.map(|role| format!(" to role `{role}`")).unwrap_or_default();
        Failure::new(Code::Denied, format!("Denied{whom} by rule `{self}`. {cause}."))
            .detail("role", role)
            .detail("rule", self.to_string())
    }
}
