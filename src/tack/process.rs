//! One tack process, forked or spawned: its pipes, the limit on its output, and its end.

use std::{process::ExitStatus, time::Duration};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::errors::broken_pipe;
use crate::error::Failure;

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

    /// Sends `input`, closes stdin, and collects at most `limit` bytes of stdout.
    pub async fn finish(self, input: &[u8], limit: usize) -> Result<Output, Failure> {
        let Self { mut stdin, stdout: out, stderr: err, mut end } = self;
        let (mut stdout, mut stderr, mut status) = (Vec::new(), Vec::new(), None);
        let feed = async move {
            // A tack that refuses early closes the pipe, and still prints why.
            let _ = stdin.write_all(input).await;
            Ok(())
        };
        let collect = async {
            out.take(limit as u64 + 1).read_to_end(&mut stdout).await.map_err(broken_pipe)?;
            if stdout.len() > limit { Err(Failure::too_large(limit)) } else { Ok(()) }
        };
        let drained = async { tokio::try_join!(feed, collect, keep_tail(err, &mut stderr)) };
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

async fn keep_tail(mut pipe: impl AsyncRead + Unpin, tail: &mut Vec<u8>) -> Result<(), Failure> {
    while (&mut pipe).take(STDERR_BYTES as u64).read_buf(tail).await.map_err(broken_pipe)? > 0 {
        tail.drain(..tail.len().saturating_sub(STDERR_BYTES));
    }
    Ok(())
}
