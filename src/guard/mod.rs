//! What may reach tack. A guard only ever refuses: it permits nothing that tack would not.

mod audit_entry;
mod audit_log;
mod policy;
mod role;

use std::{io::ErrorKind, path::PathBuf, sync::Arc};

use tokio::sync::Semaphore;

pub use self::{audit_entry::Entry, audit_log::AuditLog, role::Role};
use crate::{
    error::{Code, Failure},
    paths::holds_variable,
    settings::Settings,
    tools::{Args, Tool},
};

#[derive(Clone, Default)]
pub struct Caller {
    pub agent: Option<String>,
    /// `None` is unrestricted.
    pub role: Option<Arc<Role>>,
    pub credential: Option<Arc<dyn Credential>>,
}

/// How a remote caller got in.
pub trait Credential: Send + Sync {
    fn still_valid(&self) -> Result<(), Failure>;
    /// The caller's share of tack processes, if that is limited.
    fn children(&self) -> Option<&Semaphore>;
}

#[derive(Default)]
pub struct Guard {
    /// Who calls, unless a token says otherwise.
    pub local: Caller,
    pub audit: Option<AuditLog>,
    roles: Vec<Arc<Role>>,
    read_only: bool,
    pause_file: Option<PathBuf>,
}

impl Guard {
    pub fn load(settings: &Settings, roles_come_from_tokens: bool) -> Result<Self, String> {
        let watched = [&settings.pause_file, &settings.audit_log].into_iter().flatten();
        if let Some(path) =
            watched.map(|path| path.to_string_lossy()).find(|path| holds_variable(path))
        {
            return Err(format!("{path} holds an unexpanded variable, so it would guard nothing"));
        }
        let mut roles = role::built_in();
        if let Some(path) = &settings.policy {
            policy::add_roles(path, &mut roles)?;
        }
        let mut guard = Self {
            local: Caller { agent: settings.agent.clone(), ..Caller::default() },
            audit: settings.audit_log.clone().map(AuditLog),
            roles: roles.into_iter().map(Arc::new).collect(),
            read_only: settings.read_only,
            pause_file: settings.pause_file.clone(),
        };
        guard.local.role = settings.role.as_deref().map(|name| guard.role(name)).transpose()?;
        if settings.policy.is_some() && settings.role.is_none() && !roles_come_from_tokens {
            return Err("--policy only defines roles; choose one with --role".into());
        }
        Ok(guard)
    }

    pub fn role(&self, name: &str) -> Result<Arc<Role>, String> {
        self.roles.iter().find(|role| role.name == name).cloned().ok_or_else(|| {
            let known: Vec<_> = self.roles.iter().map(|role| role.name.as_str()).collect();
            format!(
                "unknown role `{name}`: the roles are {}, and --policy adds more",
                known.join(", ")
            )
        })
    }

    /// Whether `caller` has `tool` at all, and may ask it for `status`. Listing asks this too.
    pub fn grants(
        &self,
        caller: &Caller,
        tool: &Tool,
        status: Option<&str>,
    ) -> Result<(), Failure> {
        if self.read_only && tool.writes() {
            return Err(caller.denied("read_only", "This server is read-only (--read-only)"));
        }
        let Some(role) = &caller.role else { return Ok(()) };
        if !role.tools.contains(&tool.name) {
            return Err(caller.denied("tools", &format!("`{}` is not among your tools", tool.name)));
        }
        match (&role.statuses, status.or(tool.asks_for)) {
            (Some(allowed), Some(status)) if !allowed.contains(&status) => {
                let cause =
                    format!("You may not make a task {status:.20}, only [{}]", allowed.join(", "));
                Err(caller.denied("statuses", &cause))
            }
            _ => Ok(()),
        }
    }

    /// Whether this call may reach tack at this moment.
    pub fn admits(&self, caller: &Caller, args: &Args) -> Result<(), Failure> {
        if let Some(credential) = &caller.credential {
            credential.still_valid()?;
        }
        self.grants(caller, args.tool, args.target_status())?;
        if args.forced() && caller.role.as_ref().is_some_and(|role| !role.force) {
            return Err(
                caller.denied("force", "You may not force, and a `reason` here means force")
            );
        }
        if args.tool.writes() && self.is_paused() {
            return Err(caller.denied(
                "pause",
                "The operator has paused all writes (--pause-file); reads still work",
            ));
        }
        Ok(())
    }

    /// A pause file that cannot be looked for counts as there.
    pub fn is_paused(&self) -> bool {
        let is_absent = |path: &PathBuf| {
            path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
        };
        !self.pause_file.as_ref().is_none_or(is_absent)
    }
}

impl Caller {
    pub fn role_name(&self) -> Option<&str> {
        self.role.as_ref().map(|role| role.name.as_str())
    }

    pub fn denied(&self, rule: &str, cause: &str) -> Failure {
        let whom = self.role_name().map(|role| format!(" to role `{role}`")).unwrap_or_default();
        Failure::new(Code::Denied, format!("Denied{whom} by rule `{rule}`. {cause}."))
            .detail("role", self.role_name())
            .detail("rule", rule)
    }
}
