//! Running an agent, a set-up or a check, and stopping it with everything that it started.
//!
//! A process group is not enough: clients run each shell command in a session of its own, and after
//! a SIGKILL nobody remembers the group. So each process gets variables that say whose it is. Its
//! children inherit them, and any later run can find them all.

mod confinement;
pub mod env_file;
pub mod log;
pub mod secrets;

use std::{
    collections::HashSet,
    ffi::OsString,
    fmt, io,
    path::Path,
    process::ExitStatus,
    sync::Arc,
    time::{Duration, Instant},
};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};
use tokio::{process::Command, time::sleep};

use self::{
    confinement::Confinement,
    log::{Recorded, Recorder},
};
use super::{
    Obstacle,
    sandbox::{ClientAccess, Sandbox},
};
use crate::child::Child;

/// How long a process has to clean up after SIGTERM.
const KILL_AFTER: Duration = Duration::from_secs(1);
const GIVE_UP_AFTER: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How a set of processes is started: with the variables by which it is found, and within its bounds.
#[derive(Clone)]
pub struct Tags {
    variables: Vec<(&'static str, OsString)>,
    /// `None` with `--no-sandbox`.
    sandbox: Option<Arc<Sandbox>>,
    /// Set for what runs in a copy.
    confinement: Option<Arc<Confinement>>,
}

pub struct TimeLimits {
    pub total: Duration,
    /// How long it may write nothing, if it is known to write as it goes.
    pub silence: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Silent(Duration),
    /// It was no longer wanted.
    Stopped,
}

impl Tags {
    pub fn of_folder(folder: &Path) -> Self {
        Self {
            variables: vec![("TACKBOARD_RUN_DIR", folder.into())],
            sandbox: None,
            confinement: None,
        }
    }

    pub fn of_run(mut self, name: &str) -> Self {
        self.variables.push(("TACKBOARD_RUN_PREFIX", name.into()));
        self
    }

    pub fn of_task(mut self, id: &str) -> Self {
        self.variables.push(("TACKBOARD_TASK", id.into()));
        self
    }

    pub fn with_sandbox(self, sandbox: Option<Sandbox>) -> Self {
        Self { sandbox: sandbox.map(Arc::new), ..self }
    }

    /// For what runs in the copy whose top is `copy`.
    pub fn confined_to(self, copy: &Path) -> Self {
        self.confined_with(copy, ClientAccess::default())
    }

    /// For an agent in that copy.
    pub fn confined_with(self, copy: &Path, client: ClientAccess) -> Self {
        Self { confinement: Some(Arc::new(Confinement::new(copy, client))), ..self }
    }

    /// The temporary folder of what is confined.
    pub fn temporary_folder(&self) -> io::Result<&Path> {
        self.confinement.as_ref().ok_or(io::ErrorKind::NotFound)?.temporary_folder()
    }

    pub fn spawn(&self, mut command: Command) -> Result<Child, Obstacle> {
        // A git hook or alias that started `run` would have set these for the person's own checkout.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        command.envs(self.variables.clone());
        let program = command.as_std().get_program().to_owned();
        let started = match &self.confinement {
            Some(confinement) => confinement.start(command, self.sandbox.as_deref()),
            None => Child::start(command),
        };
        started.map_err(|error| format!("{} cannot start: {error}", program.display()).into())
    }

    /// Runs `command` until it exits, reaches a limit, or `unwanted` comes. In each case nothing
    /// that it started is left afterwards.
    pub async fn run(
        &self,
        mut command: Command,
        recorder: Recorder,
        limits: TimeLimits,
        unwanted: impl Future,
    ) -> Result<(Ending, Recorded), Obstacle> {
        // One pipe for both streams keeps their lines in order.
        let (output, input) = io::pipe()?;
        command.stdout(input.try_clone()?).stderr(input);
        let mut child = self.spawn(command)?;
        let recording = recorder.start(output)?;
        let silence = limits.silence.unwrap_or(Duration::MAX);
        let ending = tokio::select! {
            status = child.wait() => Ending::Exited(status?),
            () = sleep(limits.total) => Ending::TimedOut(limits.total),
            () = recording.silent_for(silence), if limits.silence.is_some() => Ending::Silent(silence),
            _ = unwanted => Ending::Stopped,
        };
        stop_where(self.entries(), Some(child.id())).await?;
        child.let_live();
        Ok((ending, recording.end().await))
    }

    /// Returns once no process has these tags, or descends from one that does.
    pub async fn stop_all(&self) -> Result<(), Obstacle> {
        stop_where(self.entries(), None).await
    }

    fn entries(&self) -> Vec<OsString> {
        let entry = |(name, value): &(&str, OsString)| {
            [name.as_ref(), value.as_os_str()].join("=".as_ref())
        };
        self.variables.iter().map(entry).collect()
    }
}

/// Stops one child's session. SIGTERM comes first, on which git removes its locks.
pub async fn stop(child: u32) -> Result<(), Obstacle> {
    stop_where(Vec::new(), Some(child)).await
}

async fn stop_where(tags: Vec<OsString>, session: Option<u32>) -> Result<(), Obstacle> {
    tokio::task::spawn_blocking(move || stop_blocking(&tags, session.map(Pid::from_u32))).await?
}

fn stop_blocking(tags: &[OsString], session: Option<Pid>) -> Result<(), Obstacle> {
    let mut system = System::new().map_err(|error| error.to_string())?;
    let start = Instant::now();
    // Kept from one scan to the next, because a child loses its parent when the parent dies first.
    let mut found: HashSet<Pid> = session.into_iter().collect();
    let mut warned = HashSet::new();
    loop {
        let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted.without_tasks());
        let alive = system.processes().values().filter(|p| p.status() != ProcessStatus::Zombie);
        let belongs = |process: &Process, found: &HashSet<Pid>| {
            let is_tagged =
                !tags.is_empty() && tags.iter().all(|tag| process.environ().contains(tag));
            let mut relatives = [process.parent(), process.session_id()].into_iter().flatten();
            is_tagged || relatives.any(|id| found.contains(&id))
        };
        while let Some(next) =
            alive.clone().find(|p| !found.contains(&p.pid()) && belongs(p, &found))
        {
            found.insert(next.pid());
        }
        let mut left: Vec<_> = alive.filter(|process| found.contains(&process.pid())).collect();
        // Parents first: a script whose command died before it would go on to its next line.
        left.sort_by_key(|process| (process.start_time(), process.pid()));
        let Some(first) = left.first() else { return Ok(()) };
        if start.elapsed() > GIVE_UP_AFTER {
            return Err(format!("process {} cannot be stopped", first.pid()).into());
        }
        for process in left {
            if warned.insert(process.pid()) {
                process.kill_with(Signal::Term);
            } else if start.elapsed() > KILL_AFTER {
                process.kill();
            }
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

impl Ending {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

/// Follows the name of what ended.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) if status.success() => write!(f, "ended"),
            Self::Exited(status) => write!(f, "ended with {status}"),
            Self::TimedOut(limit) => write!(f, "was stopped after {limit:?}"),
            Self::Silent(limit) => {
                write!(f, "wrote nothing for {limit:?}, and was stopped as hung")
            }
            Self::Stopped => write!(f, "was stopped"),
        }
    }
}
