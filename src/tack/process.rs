//! One tack process, spawned or forked: its pipes, its limits, and the end of its whole tree.

use std::{
    io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use futures_util::future::BoxFuture;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::{environment, program::not_found};
use crate::error::{Code, Failure};

const STDERR_TAIL_BYTES: usize = 8 * 1024;
const EXCERPT_BYTES: usize = 600;
/// How long the pipes may stay open after the exit, held by something that a wrapper left behind.
const PIPE_GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    pub(super) stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub(super) stdout: Box<dyn AsyncRead + Send + Unpin>,
    pub(super) stderr: Box<dyn AsyncRead + Send + Unpin>,
    pub(super) tree: Tree,
}

pub(super) trait Child: Send {
    /// `None` if it is gone and nobody could tell how it ended.
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>>;
    fn kill_tree(&mut self);
}

/// Kills a process and its descendants when dropped, unless they have finished.
pub(super) struct Tree {
    child: Box<dyn Child>,
    finished: bool,
}

pub struct Output {
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Process {
    pub fn spawn(program: &Path, args: &[String], dir: &Path) -> Result<Self, Failure> {
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(args).current_dir(dir);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            environment::set(command);
        });
        // A session, not just a group: with no terminal, ssh fails at once instead of prompting.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut child = command.spawn().map_err(|error| {
            let doing = format!("{} cannot start", program.display());
            Failure::shortage(&doing, &error).unwrap_or(not_found(&format!("{doing}: {error}")))
        })?;
        let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let tree = Tree::of(child);
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(lost(io::ErrorKind::BrokenPipe.into()));
        };
        Ok(Self {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            tree,
        })
    }

    /// Sends `input`, closes stdin, and collects at most `limit` bytes of stdout.
    pub async fn finish(self, input: &[u8], limit: usize) -> Result<Output, Failure> {
        let Self { mut stdin, stdout: out, stderr: err, mut tree } = self;
        let (mut stdout, mut stderr, mut status) = (Vec::new(), Vec::new(), None);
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
            status = tree.child.wait().await;
            tokio::time::sleep(PIPE_GRACE).await;
        };
        let pipes_closed = tokio::select! {
            biased;
            drained = drained => drained.map(|_| true)?,
            () = abandoned => false,
        };
        if status.is_none() {
            status = tree.child.wait().await;
        }
        tree.finished = pipes_closed;
        Ok(Output { status, stdout, stderr })
    }
}

impl Tree {
    pub(super) fn of(child: impl Child + 'static) -> Self {
        Self { child: Box::new(child), finished: false }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if !self.finished {
            self.child.kill_tree();
        }
    }
}

impl Child for Box<dyn ChildWrapper> {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async { ChildWrapper::wait(self.as_mut()).await.ok() })
    }

    fn kill_tree(&mut self) {
        let _ = self.start_kill();
    }
}

impl Output {
    pub fn exit_code(&self) -> Option<i32> {
        self.status?.code()
    }

    /// A banner comes first on stdout, and a traceback's cause comes last on stderr.
    pub fn excerpts(&self) -> [String; 2] {
        let stdout = &self.stdout[..self.stdout.len().min(EXCERPT_BYTES)];
        let stderr = &self.stderr[self.stderr.len().saturating_sub(EXCERPT_BYTES)..];
        [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

async fn keep_tail(mut pipe: impl AsyncRead + Unpin, tail: &mut Vec<u8>) -> Result<(), Failure> {
    while (&mut pipe).take(STDERR_TAIL_BYTES as u64).read_buf(tail).await.map_err(lost)? > 0 {
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    Ok(())
}

fn lost(error: io::Error) -> Failure {
    Failure::new(Code::BadOutput, format!("tack's output could not be read: {error}."))
}
