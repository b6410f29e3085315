//! One tack process, forked or spawned: its environment, its pipes, and the limit on its output.
//!
//! Stdin is fed while stdout and stderr are read, since a process that blocks on one full pipe would
//! never get to the others. Output over the limit is an error and is never cut, because half a
//! document could be taken for a whole one.

use std::{
    env, io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    process::Command,
};

use super::{Program, program::not_found};
use crate::{
    child::Child,
    error::{Code, Failure},
};

const STDERR_BYTES: usize = 8 * 1024;
/// How long to keep reading after the exit. A process that a wrapper left may hold the pipes open.
const PIPE_GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    stdin: Box<dyn AsyncWrite + Send + Unpin>,
    stdout: Box<dyn AsyncRead + Send + Unpin>,
    stderr: Box<dyn AsyncRead + Send + Unpin>,
    end: Box<dyn Ending>,
}

/// How a process ends. Dropping this kills the process and its descendants.
pub(super) trait Ending: Send {
    /// `None` if it has ended and its status is unknown.
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>>;
    /// It has finished, so nothing is to be killed.
    fn let_live(&mut self);
}

impl Ending for Child {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async { Child::wait(self).await.ok() })
    }

    fn let_live(&mut self) {
        Child::let_live(self);
    }
}

pub struct Output {
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Process {
    pub(super) fn new(
        stdin: impl AsyncWrite + Send + Unpin + 'static,
        stdout: impl AsyncRead + Send + Unpin + 'static,
        stderr: impl AsyncRead + Send + Unpin + 'static,
        end: Box<dyn Ending>,
    ) -> Self {
        Self { stdin: Box::new(stdin), stdout: Box::new(stdout), stderr: Box::new(stderr), end }
    }

    pub fn spawn(program: &Program, args: &[String], dir: &Path) -> Result<Self, Failure> {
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
                Ok(Self::new(stdin, stdout, stderr, Box::new(child)))
            }
            _ => Err(broken_pipe(io::ErrorKind::BrokenPipe.into())),
        }
    }

    /// Sends `input`, closes stdin, and collects at most `limit` bytes of stdout.
    pub async fn finish(self, input: &[u8], limit: usize) -> Result<Output, Failure> {
        let Self { mut stdin, stdout: stdout_pipe, stderr: stderr_pipe, mut end } = self;
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut status = None;
        let feed = async move {
            // A tack that refuses early closes the pipe, and still prints why.
            let _ = stdin.write_all(input).await;
            Ok(())
        };
        let collect = async {
            stdout_pipe
                .take(limit as u64 + 1)
                .read_to_end(&mut stdout)
                .await
                .map_err(broken_pipe)?;
            if stdout.len() > limit { Err(Failure::too_large(limit)) } else { Ok(()) }
        };
        // The exchange is over when the pipes close, or soon after the process has exited.
        let drained =
            async { tokio::try_join!(feed, collect, keep_tail(stderr_pipe, &mut stderr)) };
        let grace_ended = async {
            status = end.wait().await;
            tokio::time::sleep(PIPE_GRACE).await;
        };
        let pipes_closed = tokio::select! {
            biased;
            drained = drained => drained.map(|_| true)?,
            () = grace_ended => false,
        };
        if status.is_none() {
            status = end.wait().await;
        }
        if pipes_closed {
            end.let_live();
        }
        Ok(Output { status, stdout, stderr })
    }
}

impl Output {
    pub fn exit_code(&self) -> Option<i32> {
        self.status?.code()
    }
}

fn broken_pipe(error: io::Error) -> Failure {
    Failure::new(Code::BadOutput, format!("tack's output could not be read: {error}."))
}

async fn keep_tail(mut pipe: impl AsyncRead + Unpin, tail: &mut Vec<u8>) -> Result<(), Failure> {
    while (&mut pipe).take(STDERR_BYTES as u64).read_buf(tail).await.map_err(broken_pipe)? > 0 {
        tail.drain(..tail.len().saturating_sub(STDERR_BYTES));
    }
    Ok(())
}

/// The board and the actor are passed only as flags, because some wrappers drop variables.
const PASSED_AS_FLAGS: [&str; 2] = ["TACKBOARD_DB", "TACKBOARD_AGENT"];
/// A client that bundles its own Python sets these, and they break any other Python.
const BUNDLED_PYTHON: [&str; 5] =
    ["PYTHONHOME", "PYTHONEXECUTABLE", "PYTHONPLATLIBDIR", "PYTHONINSPECT", "__PYVENV_LAUNCHER__"];

/// The server's own environment, less the variables that would break or redirect tack.
pub fn set_environment(command: &mut Command) {
    // Under another locale tack would store garbled text, and exit 0. pipx runs Python with `-E`,
    // which ignores PYTHONUTF8, so the locale is set too.
    command.env("PYTHONUTF8", "1").env("LC_ALL", "C.UTF-8");
    for name in PASSED_AS_FLAGS.into_iter().chain(BUNDLED_PYTHON) {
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
