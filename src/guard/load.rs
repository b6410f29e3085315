//! Builds the guards from the settings, at start-up.

use std::sync::Arc;

use super::{AuditLog, Caller, Guard, policy, role};
use crate::{error::Fatal, paths::holds_variable, settings::Settings, tools::ToolInfo};

/// `tools` are all that exist, served or not.
pub fn load(settings: &Settings, tools: &[ToolInfo]) -> Result<Guard, Fatal> {
    let files = [&settings.pause_file, &settings.audit_log].into_iter().flatten();
    if let Some(path) = files.map(|path| path.to_string_lossy()).find(|path| holds_variable(path)) {
        return Err(
            format!("{path} holds an unexpanded variable, so it would guard nothing").into()
        );
    }
    let mut roles = role::built_in(tools);
    if let Some(path) = &settings.policy {
        policy::add_roles(path, tools, &mut roles)?;
    }
    let mut guard = Guard {
        local: Caller { agent: settings.agent.clone(), role: None, boards: None, credential: None },
        audit: settings.audit_log.clone().map(AuditLog),
        roles: roles.into_iter().map(Arc::new).collect(),
        read_only: settings.read_only,
        pause_file: settings.pause_file.clone(),
    };
    guard.local.role = settings.role.as_deref().map(|name| guard.role(name)).transpose()?;
    if settings.policy.is_some() && settings.role.is_none() && !settings.callers_have_own_roles {
        return Err("--policy only defines roles; choose one with --role".into());
    }
    Ok(guard)
}
