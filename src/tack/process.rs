//! One child process: its pipes, its limits, and the end of its whole tree.

use std::{io, path::Path, process::ExitStatus, process::Stdio, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::program::not_found;
use crate::{
    error::{Code, Failure},
    settings::TOKEN_VARIABLE,
};

const STDERR_TAIL_BYTES: usize = 8 * 1024;
/// How long the pipes may stay open after the exit, held by something that a wrapper left behind.
const PIPE_GRACE: Duration = Duration::from_millis(500);

/// Dropping it before it has finished kills it and its descendants.
pub struct Process {
    child: Box<dyn ChildWrapper>,
    finished: bool,
}

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Process {
    pub fn spawn(program: &Path, args: &[String], dir: Option<&Path>) -> Result<Self, Failure> {
        if let Some(dir) = dir.filter(|dir| !dir.is_dir()) {
            let message = format!(
                "tack cannot run in {}, which is no directory. Correct --dir.",
                dir.display()
            );
            return Err(Failure::new(Code::TackNotFound, message));
        }
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            if let Some(dir) = dir {
                command.current_dir(dir);
            }
            // Under another locale Python would store mojibake, and exit 0. pipx runs it with `-E`,
            // which ignores the first variable.
            command.env("PYTHONUTF8", "1").env("LC_ALL", "C.UTF-8");
            // Board and actor cross as flags alone, so that every wrapper behaves alike.
            command.env_remove("TACKBOARD_DB").env_remove("TACKBOARD_AGENT");
            command.env_remove(TOKEN_VARIABLE);
        });
        // A session, not just a group: with no terminal, ssh fails at once instead of prompting.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let child = command.spawn().map_err(|error| {
            let cause = format!("{} cannot start: {error}", program.display());
            if is_shortage(&error) { Failure::busy(&cause) } else { not_found(&cause) }
        })?;
        Ok(Self { child, finished: false })
    }

    /// Sends one byte and reads one.
    pub async fn exchange(&mut self, byte: u8) -> Option<u8> {
        self.child.stdin().as_mut()?.write_u8(byte).await.ok()?;
        self.child.stdout().as_mut()?.read_u8().await.ok()
    }

    /// Sends `input`, closes stdin, and collects at most `limit` bytes of stdout.
    pub async fn finish(mut self, input: &[u8], limit: usize) -> Result<Output, Failure> {
        let child = &mut self.child;
        let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let (Some(mut stdin), Some(out), Some(err)) = pipes else {
            return Err(lost(io::ErrorKind::BrokenPipe.into()));
        };
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let feed = async move {
            // A tack that refuses early closes the pipe, and still prints why.
            let _ = stdin.write_all(input).await;
            Ok(())
        };
        let collect = async {
            out.take(limit as u64 + 1).read_to_end(&mut stdout).await.map_err(lost)?;
            if stdout.len() > limit { Err(Failure::too_large(limit)) } else { Ok(()) }
        };
        let drained = async { tokio::try_join!(feed, collect, keep_tail(err, &mut stderr)) };
        let abandoned = async {
            let _ = child.wait().await;
            tokio::time::sleep(PIPE_GRACE).await;
        };
        let closed = tokio::select! {
            biased;
            drained = drained => drained.map(|_| true)?,
            () = abandoned => false,
        };
        let status = child.wait().await.map_err(lost)?;
        self.finished = closed;
        Ok(Output { status, stdout, stderr })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if !self.finished {
            let _ = self.child.start_kill();
        }
    }
}

async fn keep_tail(mut pipe: impl AsyncRead + Unpin, tail: &mut Vec<u8>) -> Result<(), Failure> {
    while (&mut pipe).take(STDERR_TAIL_BYTES as u64).read_buf(tail).await.map_err(lost)? > 0 {
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    Ok(())
}

/// Of processes, memory or file handles. The last (ENFILE, EMFILE) has no `ErrorKind`.
fn is_shortage(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::OutOfMemory)
        || (cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24)))
}

fn lost(error: io::Error) -> Failure {
    Failure::new(Code::BadOutput, format!("tack's output could not be read: {error}."))
}
