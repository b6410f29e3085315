//! Running tack in two steps: get a process ready, and then send it the command. Between the two,
//! the caller can still check its guards and give up.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::time::timeout;

use super::{
    Board, Cached, Command, Document, Installation, Program, Slot, Slots, Version,
    command_line::CommandLine,
    discovery, errors, probe,
    process::{Output, Process},
    spawn, version_of,
};
use crate::{
    error::{Code, Failure},
    paths::expand_home,
    settings::Settings,
};

/// How many reads run at once, and how many writes to each board.
const MAX_RUNNING: usize = 16;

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
    /// A forked child, or else the program that `send` will spawn, since that needs the arguments.
    forked: Result<Process, Program>,
    line: CommandLine,
    dir: PathBuf,
    timeout: Duration,
    slot: Slot,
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

    /// It shares our warm parent, but has its own slots, so that it can be stopped alone.
    pub fn sibling(&self) -> Self {
        Self { slots: Slots::new(MAX_RUNNING).into(), ..self.clone() }
    }

    /// A failure is not cached, so tack may be installed while the server runs.
    pub async fn installation(&self) -> Result<Arc<Installation>, Failure> {
        self.installed.get(|tack| tack.is_current(), async { discovery::find(self).await }).await
    }

    pub async fn version(&self) -> Result<Version, Failure> {
        version_of(self, &*self.installation().await?).await
    }

    /// Behind a wrapper that drops stdin, tack would store an empty description and report success.
    /// So a command that needs stdin is preceded by a test. `Some` is tack's refusal of that test for
    /// another reason, such as a missing board, which the command would have met too.
    pub async fn try_out_stdin(
        &self,
        board: &Board,
        command: &Command,
    ) -> Result<Option<Document>, Failure> {
        if !command.may_need_stdin() {
            return Ok(None);
        }
        let tack = self.installation().await?;
        let line = CommandLine::of(command, board.db.as_deref(), tack.program.quoted)?;
        if line.stdin.is_none() || tack.python.is_some() {
            return Ok(None);
        }
        probe::try_out_stdin(self, &tack, board).await
    }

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
        let forked = forked.map_err(|_| errors::timed_out("start", self.timeout))??;
        let forked = forked.ok_or_else(|| tack.program.clone());
        Ok(Ready { forked, line, dir, timeout: self.timeout, slot })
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
        let cause = match (&self.dir, std::env::current_dir()) {
            (Some(dir), _) if dir.is_dir() => return Ok(dir.clone()),
            (Some(dir), _) => format!("{}, which is no directory. Correct --dir", dir.display()),
            (None, Ok(dir)) => return Ok(dir),
            (None, Err(_)) if any_will_do() => return Ok(std::path::MAIN_SEPARATOR_STR.into()),
            (None, Err(_)) => "a directory that was deleted. Give --db an absolute path".into(),
        };
        Err(Failure::new(Code::TackNotFound, format!("tack cannot run in {cause}.")))
    }
}

impl Ready {
    /// If this fails, tack has done nothing.
    pub fn send(self) -> Result<Running, Failure> {
        let Self { forked, line, dir, timeout, slot } = self;
        let stdin = line.stdin.unwrap_or_default();
        let (process, input) = match forked {
            Ok(process) => (process, format!("{}\n{stdin}", serde_json::json!([dir, line.args]))),
            Err(program) => (spawn::spawn(&program, &line.args, &dir)?, stdin),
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
        timeout(self.timeout, finish)
            .await
            .map_err(|_| errors::timed_out("finish", self.timeout))?
    }
}
