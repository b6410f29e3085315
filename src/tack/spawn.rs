//! Starting tack as a new process, and the environment that tack gets.

use std::{
    env, io,
    path::Path,
    process::{ExitStatus, Stdio},
};

use futures_util::future::BoxFuture;
use tokio::process::Command;

use super::{
    Program,
    errors::{broken_pipe, not_found},
    process::{Ending, Process},
};
use crate::{child::Child, error::Failure};

/// The board and the actor are passed only as flags, because some wrappers drop variables.
const OURS: [&str; 2] = ["TACKBOARD_DB", "TACKBOARD_AGENT"];
/// A client that bundles its own Python sets these, and they break any other Python.
const BUNDLED_PYTHON: [&str; 5] =
    ["PYTHONHOME", "PYTHONEXECUTABLE", "PYTHONPLATLIBDIR", "PYTHONINSPECT", "__PYVENV_LAUNCHER__"];

pub fn spawn(program: &Program, args: &[String], dir: &Path) -> Result<Process, Failure> {
    let mut command = Command::new(&program.path);
    command.args(&program.args).args(args).current_dir(dir);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    set_environment(&mut command);
    let mut child = Child::start(command).map_err(|error| {
        let doing = format!("{} cannot start", program.path.display());
        Failure::shortage(&doing, &error).unwrap_or(not_found(&format!("{doing}: {error}")))
    })?;
    match (child.stdin.take(), child.stdout.take(), child.stderr.take()) {
        (Some(stdin), Some(stdout), Some(stderr)) => {
            Ok(Process::new(stdin, stdout, stderr, Box::new(child)))
        }
        _ => Err(broken_pipe(io::ErrorKind::BrokenPipe.into())),
    }
}

impl Ending for Child {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async { Child::wait(self).await.ok() })
    }

    fn let_live(&mut self) {
        Child::let_live(self);
    }
}

/// The server's own environment, less the variables that would break or redirect tack.
pub fn set_environment(command: &mut Command) {
    // Under another locale tack would store garbled text, and exit 0. pipx runs Python with `-E`,
    // which ignores PYTHONUTF8, so the locale is set too.
    command.env("PYTHONUTF8", "1").env("LC_ALL", "C.UTF-8");
    for name in OURS.into_iter().chain(BUNDLED_PYTHON) {
        command.env_remove(name);
    }
    for name in ["PYTHONPATH", "LD_LIBRARY_PATH"] {
        let Some(list) = env::var_os(name) else { continue };
        // An AppImage also leaves an empty entry, which means the working directory.
        let kept = env::split_paths(&list).filter(|dir| dir != "" && !is_in_app_image(dir));
        command.env(name, env::join_paths(kept).unwrap_or(list.clone()));
    }
}

fn is_in_app_image(dir: &Path) -> bool {
    env::var_os("APPDIR").is_some_and(|root| !root.is_empty() && dir.starts_with(root))
        || dir.iter().any(|part| part.as_encoded_bytes().starts_with(b".mount_"))
}
