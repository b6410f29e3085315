//! The warm parent, seen from the server: one Python that has imported tack and forks for each
//! call. `parent.py` is the other side, and describes what the two say to each other.

use std::{
    io::{self, IoSlice},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net, process::ExitStatusExt},
    },
    path::Path,
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use rustix::{
    net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg},
    process::{Pid, Signal, kill_process_group},
};
use tokio::{
    io::AsyncReadExt,
    net::{UnixStream, unix::OwnedReadHalf, unix::pipe},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    Cached,
    console_script::Python,
    environment,
    process::{Child, Process, Tree},
};
use crate::error::Failure;

/// A fork takes a millisecond, so a parent that needs this long hangs.
const PATIENCE: Duration = Duration::from_secs(3);
/// A tack that cannot be forked must not pay for two starts on every call.
const ASK_AGAIN: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Forker(Cached<State>);

#[derive(Clone)]
enum State {
    Warm(Arc<Parent>),
    Declined(Instant),
}

struct Parent {
    requests: UnixStream,
    /// Cancelled when it has ended, or to end it.
    stop: CancellationToken,
    /// It forks no more, and stays until its children end, so that it can end them if we are killed.
    retired: CancellationToken,
}

impl Forker {
    /// A child that has done nothing yet, or `None` if tack must be spawned plainly.
    pub async fn child(
        &self,
        python: &Python,
        script: &Path,
        dir: &Path,
        deadline: Duration,
    ) -> Result<Option<Process>, Failure> {
        // A parent that has died, hangs, or has seen an upgrade is replaced once.
        for _ in 0..2 {
            let usable = |state: &State| match state {
                State::Warm(parent) => !parent.retired.is_cancelled(),
                State::Declined(when) => when.elapsed() < ASK_AGAIN,
            };
            let start = async {
                match Parent::start(python, script, dir).await {
                    Ok(parent) => Ok(State::Warm(Arc::new(parent))),
                    Err(error) => busy_if_short(&error).map(|()| State::Declined(Instant::now())),
                }
            };
            let State::Warm(parent) = self.0.get(usable, start).await? else { break };
            match timeout(PATIENCE.min(deadline / 2), parent.fork()).await {
                Ok(Ok(child)) => return Ok(Some(child)),
                Ok(Err(error)) => busy_if_short(&error)?,
                Err(_) => {}
            }
            parent.retired.cancel();
        }
        Ok(None)
    }
}

fn busy_if_short(error: &io::Error) -> Result<(), Failure> {
    Failure::shortage("tack cannot start", error).map_or(Ok(()), Err)
}

impl Parent {
    async fn start(python: &Python, script: &Path, dir: &Path) -> io::Result<Self> {
        let (requests, theirs) = socket_pair()?;
        let mut command = tokio::process::Command::new(&python.path);
        // `-P` keeps the working directory off the import path.
        command.args(&python.options).args(["-P", "-c", include_str!("parent.py")]).arg(script);
        // Pipes, because its children inherit what Python has learnt about these streams.
        command.stdin(theirs).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.current_dir(dir).process_group(0).kill_on_drop(true);
        environment::set(&mut command);
        let running = command.spawn()?.wait_with_output();
        drop(command);

        let stop = CancellationToken::new();
        let mut parent = Self { requests, stop: stop.clone(), retired: stop.child_token() };
        tokio::spawn(async move {
            stop.run_until_cancelled(running).await;
            stop.cancel();
        });
        parent.requests.read_u8().await?;
        Ok(parent)
    }

    async fn fork(self: &Arc<Self>) -> io::Result<Process> {
        let (channel, their_channel) = socket_pair()?;
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        self.send([their_channel, their_stdout.into(), their_stderr.into()])?;
        let (mut reports, stdin) = channel.into_split();
        let id = Pid::from_raw(reports.read_i32().await?).ok_or(io::ErrorKind::InvalidData)?;
        Ok(Process {
            tree: Tree::of(Forked { id, reports, _parent: self.clone() }),
            stdin: Box::new(stdin),
            stdout: Box::new(pipe::Receiver::from_owned_fd(stdout.into())?),
            stderr: Box::new(pipe::Receiver::from_owned_fd(stderr.into())?),
        })
    }

    fn send(&self, streams: [OwnedFd; 3]) -> io::Result<usize> {
        let streams = streams.each_ref().map(AsFd::as_fd);
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&streams));
        Ok(sendmsg(&self.requests, &[IoSlice::new(b"f")], &mut attached, SendFlags::empty())?)
    }
}

impl Drop for Parent {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

/// Our end, and a blocking one for Python.
fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

struct Forked {
    id: Pid,
    reports: OwnedReadHalf,
    _parent: Arc<Parent>,
}

impl Child for Forked {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async { self.reports.read_i32().await.ok().map(ExitStatus::from_raw) })
    }

    fn kill_tree(&mut self) {
        let _ = kill_process_group(self.id, Signal::KILL);
    }
}
