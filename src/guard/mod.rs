//! Roles, the pause and the audit log. A guard can only refuse a call; tack still checks the rest.

mod audit_entry;
mod audit_log;
mod caller;
mod load;
mod policy;
mod role;
mod rule;
pub mod toml_file;

use std::{io::ErrorKind, path::PathBuf, sync::Arc, time::Duration};

pub use self::{
    audit_entry::AuditRecord,
    audit_log::AuditLog,
    caller::{Caller, Credential},
    load::load,
    role::Role,
    rule::Rule,
};
use crate::{error::Failure, tack::Intent, tools::ToolInfo};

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
        let is_absent = |path: &PathBuf| {
            path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        !self.pause_file.as_ref().is_none_or(is_absent)
    }
}
