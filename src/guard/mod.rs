//! Who is calling, and what they may do: roles, read-only mode, the pause and the audit log.
//!
//! A guard can only refuse a call. Whatever it lets through, tack still checks by the board's own
//! rules, and none of those is repeated here. Listing a tool and calling it share one decision, so a
//! caller is never shown a tool that its role forbids.

mod audit;
mod role;
pub mod toml_file;
mod window_name;

use std::{io::ErrorKind, path::PathBuf, sync::Arc, time::Duration};

pub use self::{
    audit::{AuditLog, AuditRecord},
    role::Role,
    window_name::WindowName,
};
use crate::{
    error::{Code, Failure, Fatal},
    paths::holds_variable,
    settings::Settings,
    tack::{Board, Intent, Slot, Slots},
    tools::ToolInfo,
};

const PAUSE_POLL_INTERVAL: Duration = Duration::from_millis(40);

pub struct Guard {
    /// The caller that `--agent` and `--role` describe. A remote caller may have its own name and role.
    pub local: Caller,
    pub audit: Option<AuditLog>,
    roles: Vec<Arc<Role>>,
    read_only: bool,
    pause_file: Option<PathBuf>,
}

impl Guard {
    /// `tools` are all that exist, served or not.
    pub fn new(settings: &Settings, tools: &[ToolInfo]) -> Result<Self, Fatal> {
        for path in settings.pause_file.iter().chain(&settings.audit_log) {
            let path = path.to_string_lossy();
            if holds_variable(&path) {
                let cause =
                    format!("{path} holds an unexpanded variable, so it would guard nothing");
                return Err(cause.into());
            }
        }
        let mut roles = role::built_in(tools);
        if let Some(path) = &settings.policy {
            role::add_from_policy(path, tools, &mut roles)?;
        }
        let mut guard = Self {
            local: Caller {
                agent: settings.agent.clone(),
                role: None,
                boards: None,
                task: None,
                credential: None,
            },
            audit: settings.audit_log.clone().map(|path| AuditLog { path }),
            roles: roles.into_iter().map(Arc::new).collect(),
            read_only: settings.read_only,
            pause_file: settings.pause_file.clone(),
        };
        guard.local.role = settings.role.as_deref().map(|name| guard.role(name)).transpose()?;
        if settings.policy.is_some() && settings.role.is_none() && !settings.callers_have_own_roles
        {
            return Err("--policy only defines roles; choose one with --role".into());
        }
        Ok(guard)
    }

    pub fn role(&self, name: &str) -> Result<Arc<Role>, String> {
        self.roles.iter().find(|role| role.name == name).cloned().ok_or_else(|| {
            let known: Vec<_> = self.roles.iter().map(|role| role.name.as_str()).collect();
            let known = known.join(", ");
            format!("unknown role `{name}`: the roles are {known}, and --policy adds more")
        })
    }

    /// Whether `caller` has `tool`, and may ask it for `status`. Listing and calling share this rule.
    pub fn offers(&self, caller: &Caller, tool: &ToolInfo, status: Option<&str>) -> bool {
        let intent = Intent { to: status.map(Into::into), ..Intent::default() };
        self.refusal(caller, tool, &intent).is_none()
    }

    /// Whether this may reach tack at this moment.
    pub fn admits(&self, caller: &Caller, tool: &ToolInfo, intent: &Intent) -> Result<(), Failure> {
        if let Some(credential) = &caller.credential {
            credential.still_valid()?;
        }
        if let Some((rule, cause)) = self.refusal(caller, tool, intent) {
            return Err(caller.denied(rule, &cause));
        }
        if (tool.writes() || intent.writes) && self.is_paused() {
            let cause = "The operator has paused all writes (--pause-file); reads still work";
            return Err(caller.denied(Rule::Pause, cause));
        }
        Ok(())
    }

    /// The rules that do not change while the server runs.
    fn refusal(&self, caller: &Caller, tool: &ToolInfo, intent: &Intent) -> Option<(Rule, String)> {
        if self.read_only && (tool.writes() || intent.writes) {
            return Some((Rule::ReadOnly, "This server is read-only (--read-only)".into()));
        }
        if tool.local_only && caller.is_remote() {
            return Some((Rule::StdioOnly, "A remote caller never names a path".into()));
        }
        caller.role.as_ref()?.refusal(tool, intent)
    }

    /// Ends when a pause has begun or ended, compared with `was_paused`.
    pub async fn pause_changed(&self, was_paused: bool) {
        if self.pause_file.is_none() {
            return std::future::pending().await;
        }
        while self.is_paused() == was_paused {
            tokio::time::sleep(PAUSE_POLL_INTERVAL).await;
        }
    }

    /// If the pause file cannot be checked, as in a folder that we may not read, we count as paused.
    pub fn is_paused(&self) -> bool {
        let Some(path) = &self.pause_file else { return false };
        !path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }
}

/// Who is calling. It has no `Default`, because an empty one would be unrestricted.
#[derive(Clone)]
pub struct Caller {
    pub agent: Option<String>,
    /// `None` is unrestricted.
    pub role: Option<Arc<Role>>,
    /// The names of the boards that it may know of; `None` is all.
    pub boards: Option<Vec<String>>,
    /// The only task that its calls may write to; `None` is any.
    pub task: Option<String>,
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

    /// Refuses a write to any task but the caller's own. This is checked once for a call and not for
    /// each step, since a recipe may go on to tasks that it has made.
    pub fn keeps_to_its_task(&self, intent: &Intent) -> Result<(), Failure> {
        match (&self.task, &intent.task) {
            (Some(own), Some(named)) if intent.writes && own != named => {
                Err(self.denied(Rule::Task, &format!("You may write only to your task, {own}")))
            }
            _ => Ok(()),
        }
    }

    pub fn denied(&self, rule: Rule, cause: &str) -> Failure {
        rule.denies(self.role_name(), cause)
    }
}

/// A rule by which a guard can refuse a call. The refusal names it.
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
    #[error("task")]
    Task,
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
