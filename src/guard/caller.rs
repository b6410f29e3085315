//! Who is calling. There is no default, since an empty caller would be an unrestricted one.

use std::sync::Arc;

use super::Role;
use crate::{
    error::{Code, Failure},
    tack::{Board, Intent, Slot, Slots},
    tools::ToolInfo,
};

#[derive(Clone)]
pub struct Caller {
    pub agent: Option<String>,
    /// `None` is unrestricted.
    pub role: Option<Arc<Role>>,
    /// The names of the boards that it may know of; `None` is all.
    pub boards: Option<Vec<String>>,
    /// Set for every remote caller.
    pub credential: Option<Arc<dyn Credential>>,
}

/// How a remote caller got in.
pub trait Credential: Send + Sync {
    fn still_valid(&self) -> Result<(), Failure>;
    /// The caller's share of tack processes, if that is limited.
    fn slots(&self) -> Option<&Slots>;
    /// Hears that the guards refused a call before any of it ran.
    fn refused(&self, _tool: &ToolInfo, _intent: &Intent) {}
}

impl Caller {
    pub fn role_name(&self) -> Option<&str> {
        self.role.as_ref().map(|role| role.name.as_str())
    }

    pub fn is_remote(&self) -> bool {
        self.credential.is_some()
    }

    /// Waits for a place in its own share of tack processes, if that is limited.
    pub async fn take_share(&self, writes_to: Option<&Board>) -> Result<Option<Slot>, Failure> {
        match self.credential.as_ref().and_then(|credential| credential.slots()) {
            Some(slots) => slots.take(writes_to).await.map(Some),
            None => Ok(None),
        }
    }

    pub fn sees(&self, board: &Board) -> bool {
        self.boards
            .as_ref()
            .is_none_or(|names| names.iter().any(|name| board.name.as_ref() == Some(name)))
    }

    pub fn denied(&self, rule: Rule, cause: &str) -> Failure {
        rule.denies(self.role_name(), cause)
    }
}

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
