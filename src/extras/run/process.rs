//! Starting an agent or a check, and stopping it with everything that it started.
//!
//! A process group is not enough: clients run each shell command in a session of its own, and after
//! a SIGKILL nobody remembers the group. So each process gets variables that say whose it is. Its
//! children inherit them, and any later run can find them all.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs::File,
    process::ExitStatus,
    time::{Duration, Instant},
};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};
use tokio::process::Command;

use crate::{child::Child, error::Fatal};

/// How long a process has to clean up after SIGTERM.
const KILL_AFTER: Duration = Duration::from_secs(1);
const GIVE_UP_AFTER: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The variables by which a set of processes is found.
#[derive(Clone)]
pub struct Tags(pub Vec<(&'static str, OsString)>);

impl Tags {
    /// Runs `command` until it exits (`Some`) or `interrupt` comes (`None`). Either way, nothing
    /// that it started is left afterwards.
    pub async fn run(
        &self,
        mut command: Command,
        log: File,
        interrupt: impl Future,
    ) -> Result<Option<ExitStatus>, Fatal> {
        command.envs(self.0.clone()).stdout(log.try_clone()?).stderr(log);
        let mut child = spawn_detached(command)?;
        let session = Some(Pid::from_u32(child.id()));
        let status = tokio::select! {
            status = child.wait() => Some(status?),
            _ = interrupt => None,
        };
        self.stop(session).await?;
        child.let_live();
        Ok(status)
    }

    /// Returns once no process has these tags, is in `session`, or descends from one that does.
    pub async fn stop(&self, session: Option<Pid>) -> Result<(), Fatal> {
        let entry = |(name, value): &(&str, OsString)| {
            [name.as_ref(), value.as_os_str()].join("=".as_ref())
        };
        let entries: Vec<_> = self.0.iter().map(entry).collect();
        tokio::task::spawn_blocking(move || stop_all(&entries, session)).await?
    }
}

fn stop_all(entries: &[OsString], session: Option<Pid>) -> Result<(), Fatal> {
    let (mut system, start) = (System::new()?, Instant::now());
    // Kept from one scan to the next, because a child loses its parent when the parent dies first.
    let mut found: HashSet<Pid> = session.into_iter().collect();
    let mut warned = HashSet::new();
    loop {
        let wanted = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted.without_tasks());
        let alive = system.processes().values().filter(|p| p.status() != ProcessStatus::Zombie);
        let belongs = |process: &Process, found: &HashSet<Pid>| {
            let mut relatives = [process.parent(), process.session_id()].into_iter().flatten();
            entries.iter().all(|entry| process.environ().contains(entry))
                || relatives.any(|id| found.contains(&id))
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

/// With no terminal, so that Ctrl-C reaches only `run`, and nothing can wait at a prompt.
pub fn spawn_detached(mut command: Command) -> Result<Child, Fatal> {
    // A git hook or alias that started `run` would have set these for the person's own checkout.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    let program = command.as_std().get_program().to_owned();
    Child::start(command)
        .map_err(|error| format!("{} cannot start: {error}", program.display()).into())
}
