//! The one way to start another program: tack, a notifier, an agent, a check or git.
//!
//! A child gets a session of its own, or on Windows a job object. So it can be killed with all that
//! it starts, Ctrl-C reaches only us, and with no terminal it fails where it would have waited at a
//! prompt, as ssh does. It never inherits `TACKBOARD_TOKEN`.

use std::{
    io,
    process::{ExitStatus, Output},
    time::Duration,
};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{ChildStderr, ChildStdin, ChildStdout, Command},
    time::timeout,
};

use crate::settings::TOKEN_VARIABLE;

/// Dropping it kills the program and all that it has started, unless [`Self::let_live`] was called.
pub struct Child {
    /// Each is set if the command asked for a pipe.
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    process: Box<dyn ChildWrapper>,
    id: u32,
    kill_on_drop: bool,
}

impl Child {
    /// The caller sets all three streams, since our own stdin and stdout may carry the protocol.
    pub fn start(mut command: Command) -> io::Result<Self> {
        command.env_remove(TOKEN_VARIABLE);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut process = command.spawn()?;
        Ok(Self {
            stdin: process.stdin().take(),
            stdout: process.stdout().take(),
            stderr: process.stderr().take(),
            id: process.id().unwrap_or_default(),
            process,
            kill_on_drop: true,
        })
    }

    /// On Unix, also the id of its session and its process group.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Waits for the program itself. What it left in the background may still run.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.process.inner_mut().wait().await
    }

    /// Waits for the program, and for the end of each stream that is a pipe.
    pub async fn output(mut self) -> io::Result<Output> {
        drop(self.stdin.take());
        let stdout = read_all(self.stdout.take());
        let stderr = read_all(self.stderr.take());
        let (status, stdout, stderr) = tokio::try_join!(self.wait(), stdout, stderr)?;
        Ok(Output { status, stdout, stderr })
    }

    /// Runs `work` on the child. If that takes longer than `limit`, kills it and gives `None`.
    pub async fn within<T>(
        &mut self,
        limit: Duration,
        work: impl AsyncFnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let outcome = timeout(limit, work(self)).await.ok();
        if outcome.is_none() {
            self.kill();
        }
        outcome
    }

    /// Whether anything that it started is still running. Only Unix can tell.
    pub fn has_left_processes(&self) -> bool {
        #[cfg(unix)]
        if let Some(group) = rustix::process::Pid::from_raw(self.id.cast_signed()) {
            return rustix::process::test_kill_process_group(group).is_ok();
        }
        false
    }

    /// From now on it is not killed when dropped: it has finished, or must not be cut short.
    pub fn let_live(&mut self) {
        self.kill_on_drop = false;
    }

    fn kill(&mut self) {
        let _ = self.process.start_kill();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.kill_on_drop {
            self.kill();
        }
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
