//! What sets a program in a copy apart from `run`'s other children.

use std::{
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    child::Child,
    extras::run::sandbox::{ClientAccess, Sandbox},
};

pub struct Confinement {
    copy: PathBuf,
    client: ClientAccess,
    /// Made on first use, and removed with this.
    temporary: OnceLock<TempDir>,
}

impl Confinement {
    pub fn new(copy: &Path, client: ClientAccess) -> Self {
        Self { copy: copy.into(), client, temporary: OnceLock::new() }
    }

    pub fn start(&self, mut command: Command, sandbox: Option<&Sandbox>) -> io::Result<Child> {
        // Nothing in a copy is told where the board is, or gets any other setting of ours.
        for (name, _) in std::env::vars_os() {
            let is_set_here = command.as_std().get_envs().any(|(set, _)| set == name);
            if name.to_str().is_some_and(is_our_setting) && !is_set_here {
                command.env_remove(name);
            }
        }
        let Some(sandbox) = sandbox else { return Child::start(command) };
        sandbox.start(command, &self.copy, self.temporary_folder()?, &self.client)
    }

    pub fn temporary_folder(&self) -> io::Result<&Path> {
        if let Some(folder) = self.temporary.get() {
            return Ok(folder.path());
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("tackboard-").tempdir()?;
        Ok(self.temporary.get_or_init(|| folder).path())
    }
}

fn is_our_setting(variable: &str) -> bool {
    variable.starts_with("TACKBOARD_MCP_")
        || ["TACKBOARD_DB", "TACKBOARD_AGENT", "TACK_CMD"].contains(&variable)
}
