//! Who is calling. `Caller` has no `Default`, because an empty one would be unrestricted.

use std::sync::Arc;

use super::{Role, Rule};
use crate::{
    error::Failure,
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

/// What a remote caller was authenticated with.
pub trait Credential: Send + Sync {
    fn still_valid(&self) -> Result<(), Failure>;
    /// The caller's own limit on tack processes, if it has one.
    fn slots(&self) -> Option<&Slots>;
    /// Called when the guards refuse a call before any of it has run.
    fn refused(&self, _tool: &ToolInfo, _intent: &Intent) {}
}

impl Caller {
    pub fn role_name(&self) -> Option<&str> {
        self.role.as_ref().map(|role| role.name.as_str())
    }

    pub fn is_remote(&self) -> bool {
        self.credential.is_some()
    }

    /// If the caller has its own limit on tack processes, waits until it is under that limit.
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
