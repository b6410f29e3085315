//! Starting tack as a new process, and the environment that tack gets.

use std::{
    env, io,
    path::Path,
    process::{ExitStatus, Stdio},
};

use futures_util::future::BoxFuture;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::Command;

use super::{
    Program,
    errors::{broken_pipe, not_found},
    process::{Child, Process, Tree},
};
use crate::{error::Failure, settings::TOKEN_VARIABLE};

/// The board and the actor are passed only as flags, because some wrappers drop variables. The
/// token is none of tack's business.
const OURS: [&str; 3] = ["TACKBOARD_DB", "TACKBOARD_AGENT", TOKEN_VARIABLE];
/// A client that bundles its own Python sets these, and they break any other Python.
const BUNDLED_PYTHON: [&str; 5] =
    ["PYTHONHOME", "PYTHONEXECUTABLE", "PYTHONPLATLIBDIR", "PYTHONINSPECT", "__PYVENV_LAUNCHER__"];

pub fn spawn(program: &Program, args: &[String], dir: &Path) -> Result<Process, Failure> {
    let mut command = CommandWrap::with_new(&program.path, |command| {
        command.args(&program.args).args(args).current_dir(dir);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        set_environment(command);
    });
    // A session, not just a group: with no terminal, ssh fails at once instead of prompting.
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    let mut child = command.spawn().map_err(|error| {
        let doing = format!("{} cannot start", program.path.display());
        Failure::shortage(&doing, &error).unwrap_or(not_found(&format!("{doing}: {error}")))
    })?;
    let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
    let tree = Tree::of(child);
    let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
        return Err(broken_pipe(io::ErrorKind::BrokenPipe.into()));
    };
    Ok(Process::new(stdin, stdout, stderr, tree))
}

impl Child for Box<dyn ChildWrapper> {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async { ChildWrapper::wait(self.as_mut()).await.ok() })
    }

    fn kill_tree(&mut self) {
        let _ = self.start_kill();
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
