//! Running tack in two steps: get a process ready, and then send it the command.
//!
//! The first step can take long, since it may queue for a slot or start Python. It leaves the board
//! untouched, so between the two the caller can still check its guards and give up. From the second
//! step on, a write may have happened, whatever becomes of the process.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::{
    Board, Cached, Command, Document, Installation, Program, StdinTrial, Version,
    command::CommandLine,
    probe,
    process::{Output, Process},
    version_of,
};
use crate::{
    error::{Code, Failure, Problem},
    lock,
    paths::expand_home,
    settings::Settings,
};

/// How many reads run at once, and how many writes to each board.
const MAX_RUNNING: usize = 16;
/// How many more calls may wait for each of those pools.
const MAX_QUEUED: usize = 256;

/// The server has one, however many boards it serves.
#[derive(Clone)]
pub struct Launcher {
    pub slots: Arc<Slots>,
    pub(super) tack_cmd: Option<String>,
    pub(super) quote_args: bool,
    pub(super) no_prestart: bool,
    dir: Option<PathBuf>,
    timeout: Duration,
    installed: Arc<Cached<Arc<Installation>>>,
    #[cfg(unix)]
    forker: Arc<super::fork::Forker>,
}

/// A command that is about to run. Dropping it leaves the board unchanged.
pub struct Ready {
    runner: Runner,
    line: CommandLine,
    dir: PathBuf,
    timeout: Duration,
    slot: Slot,
}

enum Runner {
    /// A child of the warm parent, which waits for its command.
    Forked(Process),
    /// It starts only when the command is sent, since it needs the arguments.
    ToSpawn(Program),
}

/// A process that has its command, and may have changed the board. Dropping it kills it.
pub struct Running {
    process: Process,
    input: String,
    output_limit: usize,
    timeout: Duration,
    _slot: Slot,
}

impl Launcher {
    pub fn new(settings: &Settings) -> Self {
        Self {
            slots: Slots::new(MAX_RUNNING).into(),
            tack_cmd: settings.tack_cmd.clone(),
            quote_args: settings.quote_args,
            no_prestart: settings.no_prestart,
            dir: settings.dir.clone(),
            timeout: settings.timeout,
            installed: Arc::default(),
            #[cfg(unix)]
            forker: Default::default(),
        }
    }

    /// A launcher that shares our warm parent, but has its own slots, so that it can be stopped alone.
    pub fn sibling(&self) -> Self {
        Self { slots: Slots::new(MAX_RUNNING).into(), ..self.clone() }
    }

    /// A failure is not cached, so tack may be installed while the server runs.
    pub async fn installation(&self) -> Result<Arc<Installation>, Failure> {
        self.installed.get(|tack| tack.is_current(), async { Installation::find(self).await }).await
    }

    pub async fn version(&self) -> Result<Version, Failure> {
        version_of(self, &*self.installation().await?).await
    }

    /// Behind a wrapper that drops stdin, tack would store an empty description and report success.
    /// So a command that needs stdin is preceded by a trial, which fails behind such a wrapper.
    pub async fn try_out_stdin(
        &self,
        board: &Board,
        command: &Command,
    ) -> Result<StdinTrial, Failure> {
        if !command.may_need_stdin() {
            return Ok(StdinTrial::Clear);
        }
        let tack = self.installation().await?;
        let line = CommandLine::of(command, board.db.as_deref(), tack.program.quoted)?;
        if line.stdin.is_none() || tack.python.is_some() {
            return Ok(StdinTrial::Clear);
        }
        probe::try_out_stdin(self, &tack, board).await
    }

    /// The first step. [`Ready::send`] is the second.
    pub async fn ready(&self, board: &Board, command: &Command) -> Result<Ready, Failure> {
        let tack = self.installation().await?;
        let line = CommandLine::of(command, board.db.as_deref(), tack.program.quoted)?;
        self.prepare(&tack, line, Some(board), command.intent.writes).await
    }

    /// Runs a read for the server itself, with no guard and no audit record.
    pub async fn read(&self, board: &Board, command: &Command) -> Result<Document, Failure> {
        self.ready(board, command).await?.send()?.document().await
    }

    pub(super) async fn prepare(
        &self,
        tack: &Installation,
        line: CommandLine,
        board: Option<&Board>,
        writes: bool,
    ) -> Result<Ready, Failure> {
        let dir = self.directory(board)?;
        let slot = self.slots.take(board.filter(|_| writes)).await?;
        let forked = timeout(self.timeout, self.fork(tack, &dir)).await;
        let runner = match forked.map_err(|_| timed_out("start", self.timeout))?? {
            Some(process) => Runner::Forked(process),
            None => Runner::ToSpawn(tack.program.clone()),
        };
        Ok(Ready { runner, line, dir, timeout: self.timeout, slot })
    }

    /// A child of the warm parent, or `None` if tack has to be spawned.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub(super) async fn fork(
        &self,
        tack: &Installation,
        dir: &Path,
    ) -> Result<Option<Process>, Failure> {
        match &tack.python {
            // The child gets its directory in JSON, which holds only Unicode.
            #[cfg(unix)]
            Some(python) if !self.no_prestart && dir.to_str().is_some() => {
                self.forker.child(python, &tack.program.path, dir, self.timeout).await
            }
            _ => Ok(None),
        }
    }

    /// tack's working directory. tack always needs one, and the server's may have been deleted.
    pub(super) fn directory(&self, board: Option<&Board>) -> Result<PathBuf, Failure> {
        let is_absolute = |db: &str| expand_home(db).is_absolute();
        let any_will_do = || board.is_none_or(|board| board.db.as_deref().is_some_and(is_absolute));
        let (place, fix) = match (&self.dir, std::env::current_dir()) {
            (Some(dir), _) if dir.is_dir() => return Ok(dir.clone()),
            (Some(dir), _) => {
                (format!("{}, which is no directory", dir.display()), "Correct --dir.")
            }
            (None, Ok(dir)) => return Ok(dir),
            (None, Err(_)) if any_will_do() => return Ok(std::path::MAIN_SEPARATOR_STR.into()),
            (None, Err(_)) => {
                ("a directory that was deleted".into(), "Give --db an absolute path.")
            }
        };
        let problem = Problem::new(format!("tack cannot run in {place}"), fix);
        Err(Failure::of_set_up(Code::TackNotFound, problem))
    }
}

impl Ready {
    /// If this fails, tack has done nothing.
    pub fn send(self) -> Result<Running, Failure> {
        let Self { runner, line, dir, timeout, slot } = self;
        let stdin = line.stdin.unwrap_or_default();
        let (process, input) = match runner {
            Runner::Forked(process) => {
                (process, format!("{}\n{stdin}", serde_json::json!([dir, line.args])))
            }
            Runner::ToSpawn(program) => (Process::spawn(&program, &line.args, &dir)?, stdin),
        };
        Ok(Running { process, input, output_limit: line.output_limit, timeout, _slot: slot })
    }
}

impl Running {
    /// A failure with `Code::TackNotFound` means that tack never started on the command.
    pub async fn document(self) -> Result<Document, Failure> {
        Document::read(self.output().await?)
    }

    pub(super) async fn output(self) -> Result<Output, Failure> {
        let finish = self.process.finish(self.input.as_bytes(), self.output_limit);
        timeout(self.timeout, finish).await.map_err(|_| timed_out("finish", self.timeout))?
    }
}

/// `verb` is what tack did not do in time: "start" or "finish".
fn timed_out(verb: &str, timeout: Duration) -> Failure {
    let cause = format!("tack did not {verb} in {} s and was stopped", timeout.as_secs_f64());
    let fix = "Look for a process that holds the board's lock or a TACK_CMD that hangs, or raise \
               --timeout.";
    Failure::of_set_up(Code::Timeout, Problem::new(cause, fix))
}

/// The limit on running tack processes, and the queue of calls that wait for one.
///
/// Reads have one pool and each board's writes have another, so that writes which wait on a locked
/// board hold up no other call.
pub struct Slots {
    per_pool: usize,
    pools: Mutex<HashMap<Purpose, Pool>>,
    stopping: CancellationToken,
}

#[derive(PartialEq, Eq, Hash)]
enum Purpose {
    Reads,
    Writes { board: Option<String> },
}

#[derive(Clone)]
struct Pool {
    running_or_queued: Arc<Semaphore>,
    running: Arc<Semaphore>,
}

/// The right to run one process, until it is dropped.
pub struct Slot {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Slots {
    pub fn new(per_pool: usize) -> Self {
        Self { per_pool, pools: Mutex::default(), stopping: CancellationToken::new() }
    }

    /// Running processes go on. Queued and later calls are refused.
    #[cfg_attr(not(feature = "http"), allow(dead_code, reason = "only extras use it"))]
    pub fn stop(&self) {
        self.stopping.cancel();
    }

    /// Waits for a slot among the writes to that board, or with `None` among the reads.
    pub async fn take(&self, writes_to: Option<&Board>) -> Result<Slot, Failure> {
        let size = self.per_pool;
        let purpose = match writes_to {
            Some(board) => Purpose::Writes { board: board.name.clone() },
            None => Purpose::Reads,
        };
        let new_pool = || Pool {
            running_or_queued: Semaphore::new(size + MAX_QUEUED).into(),
            running: Semaphore::new(size).into(),
        };
        let pool = lock(&self.pools).entry(purpose).or_insert_with(new_pool).clone();
        let place = pool.running_or_queued.try_acquire_owned().map_err(|_| {
            Failure::busy(&format!("{size} calls are running and {MAX_QUEUED} more are queued"))
        })?;
        match self.stopping.run_until_cancelled(pool.running.acquire_owned()).await {
            Some(Ok(running)) => Ok(Slot { _permits: [place, running] }),
            _ => Err(Failure::busy("The server is stopping")),
        }
    }
}
