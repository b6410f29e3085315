//! The server's side of the warm parent: a Python process that has imported tack, and forks a child
//! for each call.
//!
//! Nearly all of a run of tack is spent starting Python and importing. The parent pays for that once.
//! It never runs a command itself, so each call still has a process of its own. After a call, the
//! next child is forked ahead of time, and is called the spare.
//!
//! The parent is only a short cut. If it is outdated, dead or stuck, it is retired and replaced before
//! any command is sent, and if none can be started, tack is spawned as usual.
//!
//! `preload.py` is the parent's start-up, and `parent.py` describes the protocol.

use std::{
    ffi::OsStr,
    io::{self, IoSlice},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{ffi::OsStrExt, fs::MetadataExt, process::ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant, SystemTime},
};

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg},
    process::{Pid, Signal, kill_process, kill_process_group},
};
use tokio::{
    io::AsyncReadExt,
    net::{UnixStream, unix::OwnedReadHalf, unix::pipe},
    process::Command,
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Cached,
    process::{Ending, Process, set_environment},
    program::Python,
};
use crate::{child::Child, error::Failure, lock, time_limit};

/// A fork takes a few milliseconds, so a parent that needs this long is taken to hang.
const HANG_TIMEOUT: Duration = Duration::from_secs(3);
/// Most calls end within this time.
const USUAL_CALL: Duration = Duration::from_millis(20);
/// `python -c` takes one program, so the two files are joined.
const PROGRAM: &str = concat!(include_str!("parent.py"), include_str!("preload.py"));
const IDLE_TIMEOUT: Duration = Duration::from_secs(180);
/// A tack that cannot be forked must not pay for two starts of Python on every call.
const RETRY_INTERVAL: Duration = Duration::from_secs(60);

/// Keeps a parent running while it is needed.
#[derive(Default)]
pub struct Forker(Cached<State>);

#[derive(Clone)]
enum State {
    Started(Weak<Parent>),
    /// tack is spawned until this time, and then a parent is tried again.
    FailedUntil(Instant),
}

/// Its `keep_spare` task and its running children own it. The process ends when all have let go.
struct Parent {
    /// Where it is asked for a child.
    requests: UnixStream,
    /// The files that it has loaded tack from, as they were then.
    sources: Vec<(PathBuf, Option<FileStamp>)>,
    /// Cancelled once it must fork no more: it has died, hangs, is outdated, or was idle.
    retired: CancellationToken,
    spare: Mutex<Option<Streams>>,
    /// Notified when a child is taken, so that the next spare is forked.
    called: Notify,
    /// Has the process killed, if it does not exit by itself once `requests` is closed.
    _stop: DropGuard,
}

/// The server's ends of a child's channel, stdout and stderr. A child that has no command yet
/// exits when they are dropped.
struct Streams {
    channel: UnixStream,
    stdout: pipe::Receiver,
    stderr: pipe::Receiver,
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
            let state = self.0.get(is_valid, start_parent(python, script, dir)).await?;
            let State::Started(parent) = state else { break };
            let Some(parent) = parent.upgrade() else { continue };
            match timeout(HANG_TIMEOUT.min(call_timeout / 2), parent.take_child()).await {
                Ok(Ok(child)) => return Ok(Some(child)),
                Ok(Err(error)) => fail_on_shortage(&error)?,
                Err(_timed_out) => {}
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
        let spare = lock(&self.spare).take();
        if let Some(spare) = spare
            && let Ok(child) = self.adopt(spare).await
        {
            return Ok(child);
        }
        self.adopt(self.fork()?).await
    }

    /// Turns a forked child into a `Process`. If it is not waiting for its command, this kills it
    /// and fails.
    async fn adopt(self: &Arc<Self>, streams: Streams) -> io::Result<Process> {
        let Streams { channel, stdout, stderr } = streams;
        let (mut reports, stdin) = channel.into_split();
        // A child first sends its id, negated. A positive number is instead the parent's report that
        // the child died before that.
        let negated_id = reports.read_i32().await?.min(0);
        let id = Pid::from_raw(-negated_id).ok_or(io::ErrorKind::Other)?;
        let child = Forked { id, reports, kill_on_drop: true, _parent: self.clone() };

        // A waiting child is silent. Its stdout closes if it dies, and the parent reports if it is
        // stopped. Looking for those is quicker than asking the child.
        let channel = child.reports.as_ref();
        let mut streams =
            [PollFd::new(&stdout, PollFlags::IN), PollFd::new(channel, PollFlags::IN)];
        if poll(&mut streams, Some(&Timespec::default())).is_ok_and(|events| events > 0) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        // A parent that was stopped along with it has reported nothing.
        let _ = kill_process(id, Signal::CONT);

        self.called.notify_one();
        Ok(Process::new(stdin, stdout, stderr, Box::new(child)))
    }

    /// Asks for a child, and does not wait for it.
    fn fork(&self) -> io::Result<Streams> {
        let (channel, their_channel) = socket_pair()?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = io::pipe()?;
        let theirs = [their_channel.as_fd(), their_stdout.as_fd(), their_stderr.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut attached = SendAncillaryBuffer::new(&mut space);
        attached.push(SendAncillaryMessage::ScmRights(&theirs));
        sendmsg(&self.requests, &[IoSlice::new(b"f")], &mut attached, SendFlags::empty())?;
        let receiver = |pipe: io::PipeReader| pipe::Receiver::from_owned_fd(pipe.into());
        Ok(Streams { channel, stdout: receiver(stdout)?, stderr: receiver(stderr)? })
    }

    /// After each call, forks the child for the next one. Ends when the parent is retired or idle.
    async fn keep_spare(self: Arc<Self>, idle_timeout: Duration) {
        let refill = async {
            let mut last_fork = Instant::now();
            while timeout(idle_timeout, self.called.notified()).await.is_ok() {
                // A lone call is left to finish first, so that the fork does not slow it down.
                // In a burst of calls the next child is needed at once.
                if last_fork.elapsed() > USUAL_CALL {
                    sleep(USUAL_CALL).await;
                }
                let mut spare = lock(&self.spare);
                if spare.is_none() {
                    *spare = self.fork().ok();
                }
                last_fork = Instant::now();
            }
        };
        self.retired.run_until_cancelled(refill).await;
        self.retired.cancel();
        lock(&self.spare).take();
    }
}

/// `Busy` if the system is short of processes, memory or file handles, and otherwise no failure.
fn fail_on_shortage(error: &io::Error) -> Result<(), Failure> {
    Failure::shortage("tack cannot start", error).map_or(Ok(()), Err)
}

/// The server's end, and a blocking one for Python.
fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}

/// A child of the parent. Only the parent can wait for it, so its status comes in `reports`.
struct Forked {
    id: Pid,
    reports: OwnedReadHalf,
    kill_on_drop: bool,
    /// Even a retired parent stays for its children, in order to kill them if the server is killed.
    _parent: Arc<Parent>,
}

impl Ending for Forked {
    fn wait(&mut self) -> BoxFuture<'_, Option<ExitStatus>> {
        Box::pin(async {
            loop {
                let status = ExitStatus::from_raw(self.reports.read_i32().await.ok()?);
                // One that is stopped during its command may be continued.
                if status.stopped_signal().is_none() {
                    return Some(status);
                }
            }
        })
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

async fn start_parent(python: &Python, script: &Path, dir: &Path) -> Result<State, Failure> {
    match start_process(python, script, dir).await {
        Ok(parent) => {
            let idle = time_limit(IDLE_TIMEOUT, "TACKBOARD_MCP_TEST_IDLE_MS");
            let parent = Arc::new(parent);
            let state = State::Started(Arc::downgrade(&parent));
            tokio::spawn(parent.keep_spare(idle));
            Ok(state)
        }
        // tack or its Python is missing, as during a reinstall, so the next call tries again.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Ok(State::FailedUntil(Instant::now()))
        }
        Err(error) => {
            fail_on_shortage(&error)?;
            Ok(State::FailedUntil(Instant::now() + RETRY_INTERVAL))
        }
    }
}

async fn start_process(python: &Python, script: &Path, dir: &Path) -> io::Result<Parent> {
    let (mut requests, theirs) = socket_pair()?;
    let mut command = Command::new(&python.path);
    // `-P` keeps the working directory off the import path.
    command.args(&python.options).args(["-P", "-c", PROGRAM]).arg(script);
    // Python notes at start-up what kind of file each stream is, and the children inherit that.
    command.stdin(theirs).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.current_dir(dir);
    set_environment(&mut command);
    let started = Timestamp::now();
    let exit = Child::start(command)?.output();

    let stop = CancellationToken::new();
    let retired = CancellationToken::new();
    let stop_guard = stop.clone().drop_guard();
    let retire_on_exit = retired.clone().drop_guard();
    tokio::spawn(async move {
        // When its socket closes, the parent reaps its children and exits. If it does not do so
        // in time, dropping `exit` kills it.
        tokio::select! {
            _ = exit => {}
            () = async { stop.cancelled().await; sleep(HANG_TIMEOUT).await } => {}
        }
        drop(retire_on_exit);
    });

    let files = read_sources(&mut requests).await?;
    // A file that changed during the import may have been loaded as it was before. It gets no
    // stamp, so that the next call finds it changed.
    let stamp = |file: &Path| file_stamp(file).filter(|_| !changed_since(file, started));
    let sources = files.into_iter().map(|file| (file.clone(), stamp(&file))).collect();
    Ok(Parent {
        requests,
        sources,
        retired,
        spare: Mutex::default(),
        called: Notify::new(),
        _stop: stop_guard,
    })
}

/// The parent's only message, which `preload.py` describes.
async fn read_sources(socket: &mut UnixStream) -> io::Result<Vec<PathBuf>> {
    let mut list = vec![0; socket.read_u32().await? as usize];
    if list.is_empty() {
        return Err(io::ErrorKind::NotFound.into());
    }
    socket.read_exact(&mut list).await?;
    Ok(list.split(|byte| *byte == 0).map(|name| OsStr::from_bytes(name).into()).collect())
}

/// By the inode's change time, since an installer may keep a file's modification time. A time in the
/// future comes from another machine's clock, and does not count.
fn changed_since(file: &Path, start: Timestamp) -> bool {
    let Ok(file) = file.metadata() else { return false };
    let changed = Timestamp::new(file.ctime(), file.ctime_nsec() as i32);
    changed.is_ok_and(|changed| (start..Timestamp::now()).contains(&changed))
}

#[derive(PartialEq)]
struct FileStamp {
    inode: u64,
    size: u64,
    modified: Option<SystemTime>,
}

/// `None` if the file does not exist.
fn file_stamp(file: &Path) -> Option<FileStamp> {
    let file = file.metadata().ok()?;
    Some(FileStamp { inode: file.ino(), size: file.size(), modified: file.modified().ok() })
}
