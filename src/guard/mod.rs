//! What may reach tack. A guard only ever refuses: it permits nothing that tack would not.

mod audit_entry;
mod audit_log;
mod caller;
mod policy;
mod role;
pub mod toml_file;

use std::{io::ErrorKind, path::PathBuf, sync::Arc};

pub use self::{
    audit_entry::Entry,
    audit_log::AuditLog,
    caller::{Caller, Credential, Rule},
    role::Role,
};
use crate::{
    error::Failure,
    extras::links::Links,
    paths::holds_variable,
    settings::Settings,
    tack::{Board, Intent},
    tools::ToolInfo,
};

pub struct Guard {
    /// Who calls, unless a token says otherwise.
    pub local: Caller,
    pub audit: Option<AuditLog>,
    roles: Vec<Arc<Role>>,
    read_only: bool,
    pause_file: Option<PathBuf>,
    links: Links,
}

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("{0} holds an unexpanded variable, so it would guard nothing")]
    Unexpanded(String),
    #[error("unknown role `{name}`: the roles are {known}, and --policy adds more")]
    UnknownRole { name: String, known: String },
    #[error("--policy only defines roles; choose one with --role")]
    NoRoleChosen,
    #[error(transparent)]
    Policy(#[from] toml_file::FileError),
}

impl Guard {
    /// `tools` are all that exist, served or not.
    pub fn load(
        settings: &Settings,
        tools: &[ToolInfo],
        roles_come_from_tokens: bool,
    ) -> Result<Self, GuardError> {
        let watched = [&settings.pause_file, &settings.audit_log].into_iter().flatten();
        if let Some(path) =
            watched.map(|path| path.to_string_lossy()).find(|path| holds_variable(path))
        {
            return Err(GuardError::Unexpanded(path.into()));
        }
        let mut roles = role::built_in(tools);
        if let Some(path) = &settings.policy {
            policy::add_roles(path, tools, &mut roles)?;
        }
        let agent = settings.agent.clone();
        let mut guard = Self {
            local: Caller { agent, role: None, boards: None, credential: None },
            audit: settings.audit_log.clone().map(AuditLog),
            roles: roles.into_iter().map(Arc::new).collect(),
            read_only: settings.read_only,
            pause_file: settings.pause_file.clone(),
            links: Links::of(settings),
        };
        guard.local.role = settings.role.as_deref().map(|name| guard.role(name)).transpose()?;
        if settings.policy.is_some() && settings.role.is_none() && !roles_come_from_tokens {
            return Err(GuardError::NoRoleChosen);
        }
        Ok(guard)
    }

    pub fn role(&self, name: &str) -> Result<Arc<Role>, GuardError> {
        self.roles.iter().find(|role| role.name == name).cloned().ok_or_else(|| {
            let known: Vec<_> = self.roles.iter().map(|role| role.name.as_str()).collect();
            GuardError::UnknownRole { name: name.into(), known: known.join(", ") }
        })
    }

    /// Whether `caller` has `tool`, and may ask it for `status`. Calls are held to the same.
    pub fn offers(&self, caller: &Caller, tool: &ToolInfo, status: Option<&str>) -> bool {
        let intent = Intent { to: status.map(Into::into), ..Intent::default() };
        self.server_refusal(caller, tool, &intent).is_none()
            && caller.role.as_ref().is_none_or(|role| role.refusal(tool, &intent).is_none())
    }

    /// Whether this may reach tack at this moment.
    pub fn admits(
        &self,
        caller: &Caller,
        tool: &ToolInfo,
        board: &Board,
        intent: &Intent,
    ) -> Result<(), Failure> {
        if let Some(credential) = &caller.credential {
            credential.still_valid()?;
        }
        if let Some((rule, cause)) = self.server_refusal(caller, tool, intent) {
            return Err(caller.denied(rule, cause));
        }
        if let Some((rule, cause)) =
            caller.role.as_ref().and_then(|role| role.refusal(tool, intent))
        {
            let denied = caller.denied(rule, &cause);
            return Err(match intent.task.as_ref().and_then(|id| self.links.to_task(board, id)) {
                Some(url) => denied
                    .adding(&format!("Leave this decision to a person, and give them {url}"))
                    .detail("url", url),
                None => denied,
            });
        }
        if (tool.writes() || intent.writes) && self.is_paused() {
            let cause = "The operator has paused all writes (--pause-file); reads still work";
            return Err(caller.denied(Rule::Pause, cause));
        }
        Ok(())
    }

    fn server_refusal(
        &self,
        caller: &Caller,
        tool: &ToolInfo,
        intent: &Intent,
    ) -> Option<(Rule, &str)> {
        if self.read_only && (tool.writes() || intent.writes) {
            return Some((Rule::ReadOnly, "This server is read-only (--read-only)"));
        }
        let names_a_path = tool.local_only && caller.is_remote();
        names_a_path.then_some((Rule::StdioOnly, "A remote caller never names a path"))
    }

    /// A pause file that cannot be looked for counts as there.
    pub fn is_paused(&self) -> bool {
        let is_absent = |path: &PathBuf| {
            path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        !self.pause_file.as_ref().is_none_or(is_absent)
    }
}
