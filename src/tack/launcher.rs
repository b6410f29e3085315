//! Getting a tack process ready, by fork or by spawn, and running it under a deadline.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use super::{
    Board, Cached, Command, Document, Installation, Slots,
    console_script::Python,
    line::Line,
    process::{Output, Process},
    slots::Slot,
};
use crate::{
    error::{Code, Failure},
    paths::expand_home,
    settings::Settings,
};

const PROCESSES: usize = 16;

/// One for the whole server, however many boards it has.
pub struct Launcher {
    pub slots: Slots,
    pub(super) tack_cmd: Option<String>,
    pub(super) quote_args: bool,
    pub(super) installed: Cached<Arc<Installation>>,
    dir: Option<PathBuf>,
    no_prestart: bool,
    deadline: Duration,
    #[cfg(unix)]
    forker: super::fork::Forker,
}

/// A place to run, and a process that has no arguments yet. Dropping it changes nothing.
pub struct Ready<'a> {
    /// `None` if it is spawned only on sending, since that needs the arguments.
    forked: Option<Process>,
    program: PathBuf,
    line: Line,
    dir: PathBuf,
    deadline: Duration,
    slot: Slot<'a>,
}

/// A process that may have acted. Dropping it kills it.
pub struct Running<'a> {
    process: Process,
    input: String,
    max_output: usize,
    deadline: Duration,
    _slot: Slot<'a>,
}

impl Launcher {
    pub fn new(settings: &Settings) -> Self {
        Self {
            slots: Slots::new(PROCESSES),
            tack_cmd: settings.tack_cmd.clone(),
            quote_args: settings.quote_args,
            installed: Cached::default(),
            dir: settings.dir.clone(),
            no_prestart: settings.no_prestart,
            deadline: settings.timeout,
            #[cfg(unix)]
            forker: Default::default(),
        }
    }

    /// The inner error is tack's own, where it refused a question that had to come first.
    pub async fn ready(
        &self,
        board: &Board,
        command: &Command,
    ) -> Result<Result<Ready<'_>, Document>, Failure> {
        let tack = self.installation().await?;
        let line = Line::of(command, board.db.as_deref(), tack.program.quoted)?;
        if line.stdin.is_some()
            && tack.python.is_none()
            && let Err(refusal) = self.ensure_stdin_arrives(&tack, board).await?
        {
            return Ok(Err(refusal));
        }
        self.prepare(&tack, line, self.directory(Some(board))?, command.intent.writes).await.map(Ok)
    }

    /// Runs a read of the server's own, which no guard judges.
    pub async fn read(&self, board: &Board, command: &Command) -> Result<Document, Failure> {
        match self.ready(board, command).await? {
            Ok(ready) => ready.send()?.document().await,
            Err(refusal) => Ok(refusal),
        }
    }

    pub(super) async fn prepare(
        &self,
        tack: &Installation,
        mut line: Line,
        dir: PathBuf,
        writes: bool,
    ) -> Result<Ready<'_>, Failure> {
        let slot = self.slots.take(writes).await?;
        let forked = within(self.deadline, "start", self.fork(tack, &dir)).await?;
        line.args.splice(..0, tack.program.args.clone());
        Ok(Ready {
            forked,
            program: tack.program.path.clone(),
            line,
            dir,
            deadline: self.deadline,
            slot,
        })
    }

    /// The Python from which calls are forked, or why they are spawned plainly.
    pub fn forks_with<'a>(&self, tack: &'a Installation) -> Result<&'a Python, &'static str> {
        match &tack.python {
            _ if self.no_prestart => Err("--no-prestart is set"),
            Some(python) if cfg!(unix) => Ok(python),
            _ => Err("this is not tackboard's own Python script, as pip, pipx and uv write it"),
        }
    }

    #[cfg_attr(not(unix), allow(unused_variables))]
    pub(super) async fn fork(
        &self,
        tack: &Installation,
        dir: &Path,
    ) -> Result<Option<Process>, Failure> {
        match self.forks_with(tack) {
            // The child is told its directory in JSON.
            #[cfg(unix)]
            Ok(python) if dir.to_str().is_some() => {
                self.forker.child(python, &tack.program.path, dir, self.deadline).await
            }
            _ => Ok(None),
        }
    }

    /// Where tack runs. It fails without a directory even if it needs none, and ours may be deleted.
    pub(super) fn directory(&self, board: Option<&Board>) -> Result<PathBuf, Failure> {
        let is_absolute = |db: &str| expand_home(db).is_absolute();
        let needs_none = board.is_none_or(|board| board.db.as_deref().is_some_and(is_absolute));
        let cause = match (&self.dir, std::env::current_dir()) {
            (Some(dir), _) if dir.is_dir() => return Ok(dir.clone()),
            (Some(dir), _) => format!("{}, which is no directory. Correct --dir", dir.display()),
            (None, Ok(dir)) => return Ok(dir),
            (None, Err(_)) if needs_none => return Ok(std::path::MAIN_SEPARATOR_STR.into()),
            (None, Err(_)) => "a directory that was deleted. Give --db an absolute path".into(),
        };
        Err(Failure::new(Code::TackNotFound, format!("tack cannot run in {cause}.")))
    }
}

impl<'a> Ready<'a> {
    /// After an error, tack has still done nothing.
    pub fn send(self) -> Result<Running<'a>, Failure> {
        let Self { forked, program, line, dir, deadline, slot } = self;
        let stdin = line.stdin.unwrap_or_default();
        let (process, input) = match forked {
            Some(process) => (process, format!("{}\n{stdin}", serde_json::json!([dir, line.args]))),
            None => (Process::spawn(&program, &line.args, &dir)?, stdin),
        };
        Ok(Running { process, input, max_output: line.max_output, deadline, _slot: slot })
    }
}

impl Running<'_> {
    pub async fn document(self) -> Result<Document, Failure> {
        Document::read(self.output().await?)
    }

    pub(super) async fn output(self) -> Result<Output, Failure> {
        let finish = self.process.finish(self.input.as_bytes(), self.max_output);
        within(self.deadline, "finish", finish).await
    }
}

async fn within<T>(
    deadline: Duration,
    verb: &str,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| {
        let message = format!(
            "tack did not {verb} in {} s and was stopped. Look for a process that holds the \
             board's lock or a TACK_CMD that hangs, or raise --timeout.",
            deadline.as_secs_f64()
        );
        Err(Failure::new(Code::Timeout, message))
    })
}
