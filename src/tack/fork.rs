//! The server's side of the warm parent: a Python process that has imported tack, and forks a child
//! for each call. `preload.rs` starts it, and `parent.py` describes the protocol.

use std::{
    io::{self, IoSlice},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::process::ExitStatusExt,
    },
    path::Path,
    process::ExitStatus,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg},
    process::{Pid, Signal, kill_process_group},
};
use tokio::{
    io::AsyncReadExt,
    net::{UnixStream, unix::OwnedReadHalf, unix::pipe},
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Cached,
    console_script::Python,
    errors, preload,
    process::{Ending, Process},
};
use crate::{error::Failure, lock};

/// A fork takes a few milliseconds, so a parent that needs this long is taken to hang.
pub const HANG_TIMEOUT: Duration = Duration::from_secs(3);
/// Most calls end within this time.
const USUAL_CALL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Forker(Cached<State>);

#[derive(Clone)]
pub enum State {
    Started(Weak<Parent>),
    /// tack is spawned until this time, and then a parent is tried again.
    FailedUntil(Instant),
}

/// Its `keep_spare` task and its running children own it. The process ends when all have let go.
pub struct Parent {
    pub requests: UnixStream,
    /// The files that it has loaded tack from, as they were then.
    pub sources: Vec<(std::path::PathBuf, FileStamp)>,
    /// Cancelled once it must fork no more: it has died, hangs, is outdated, or was idle.
    pub retired: CancellationToken,
    pub spare: Mutex<Option<Streams>>,
    pub called: Notify,
    pub _stop: DropGuard,
}

/// The server's ends of a child's channel, stdout and stderr. A child that has no command yet
/// exits when they are dropped.
pub struct Streams(UnixStream, pipe::Receiver, pipe::Receiver);

/// A file's inode, size and modification time, if it exists.
type FileStamp = Option<(u64, u64, i64, i64)>;

pub fn file_stamp(file: &Path) -> FileStamp {
    use std::os::unix::fs::MetadataExt;
    file.metadata().ok().map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

impl Forker {
    /// A child that waits for its command, or `None` if tack has to be spawned.
    pub async fn child(
        &self,
        python: &Python,
        script: &Path,
        dir: &Path,
        call_timeout: Duration,
    ) -> Result<Option<Process>, Failure> {
        let is_valid = |state: &State| match state {
            State::Started(parent) => parent.upgrade().is_some_and(|parent| parent.is_usable()),
            State::FailedUntil(retry) => Instant::now() < *retry,
        };
        // A parent that turns out to be dead or to hang is replaced once.
        for _ in 0..2 {
            let start = async { preload::start(python, script, dir).await };
            let state = self.0.get(is_valid, start).await?;
            let State::Started(parent) = state else { break };
            let Some(parent) = parent.upgrade() else { continue };
            match timeout(HANG_TIMEOUT.min(call_timeout / 2), parent.take_child()).await {
                Ok(Ok(child)) => return Ok(Some(child)),
                Ok(Err(error)) => errors::fail_on_shortage(&error)?,
                Err(_) => {}
            }
            parent.retired.cancel();
        }
        Ok(None)
    }
}

impl Parent {
    /// Checked at each call and not at each fork, because the spare may be minutes old.
    fn is_usable(&self) -> bool {
        if self.sources.iter().any(|(file, stamp)| file_stamp(file) != *stamp) {
            self.retired.cancel();
        }
        !self.retired.is_cancelled()
    }

    async fn take_child(self: &Arc<Self>) -> io::Result<Process> {
        // A waiting child prints nothing, so an event on its stdout means that it has died.
        let spare = lock(&self.spare).take().filter(|Streams(_, stdout, _)| {
            poll(&mut [PollFd::new(stdout, PollFlags::IN)], Some(&Timespec::default())) == Ok(0)
        });
        let Streams(channel, stdout, stderr) = spare.map_or_else(|| self.fork(), Ok)?;
        let (mut reports, stdin) = channel.into_split();
        let id = Pid::from_raw(-reports.read_i32().await?.min(0)).ok_or(io::ErrorKind::Other)?;
        self.called.notify_one();
        let forked = Forked { id, reports, kill_on_drop: true, _parent: self.clone() };
        Ok(Process::new(stdin, stdout, stderr, Box::new(forked)))
    }

    /// Asks for a child, and does not wait for it.
    fn fork(&self) -> io::Result<Streams> {
        let (channel, their_channel) = socket_pair()?;
        let ((stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?);
        let theirs = [their_channel.as_fd(), their_stdout.as_fd(), their_stderr.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&theirs));
        sendmsg(&self.requests, &[IoSlice::new(b"f")], &mut attached, SendFlags::empty())?;
        let receiver = |pipe: io::PipeReader| pipe::Receiver::from_owned_fd(pipe.into());
        Ok(Streams(channel, receiver(stdout)?, receiver(stderr)?))
    }

    /// After each call, forks the child for the next one. Ends when the parent is retired or idle.
    pub async fn keep_spare(self: Arc<Self>, idle_timeout: Duration) {
        let refill = async {
            let mut last_fork = Instant::now();
            while timeout(idle_timeout, self.called.notified()).await.is_ok() {
                // A lone call is left to finish first, so that the fork does not slow it down.
                // In a burst of calls the next child is needed at once.
                if last_fork.elapsed() > USUAL_CALL {
                    sleep(USUAL_CALL).await;
                }
                let mut spare = lock(&self.spare);
                *spare = spare.take().or_else(|| self.fork().ok());
                last_fork = Instant::now();
            }
        };
        self.retired.run_until_cancelled(refill).await;
        self.retired.cancel();
        lock(&self.spare).take();
    }
}

/// The server's end, and a blocking one for Python.
pub fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

struct Forked {
    id: Pid,
    reports: OwnedReadHalf,
    kill_on_drop: bool,
    /// Even a retired parent stays for its children, in order to kill them if the server is killed.
    _parent: Arc<Parent>,
}

impl Ending for Forked {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async { self.reports.read_i32().await.ok().map(ExitStatus::from_raw) })
    }

    fn let_live(&mut self) {
        self.kill_on_drop = false;
    }
}

impl Drop for Forked {
    fn drop(&mut self) {
        if self.kill_on_drop {
            let _ = kill_process_group(self.id, Signal::KILL);
        }
    }
}
