//! `run`: starts an agent for each task, and lands the work that is accepted.
//!
//! ```text
//! set up → work → fetch → merge and check → review → approve → check again if the base moved → land
//! ```
//!
//! It is a client of the team's tools, and all that it must remember is on the board or in git.
//! `schedule` is the main loop, which starts jobs. Each job is on one task, and is in `agent` or in
//! `landing`.

mod agent;
mod board;
mod folder;
mod git;
mod landing;
mod names;
mod obstacle;
mod process;
mod report;
mod sandbox;
mod schedule;
mod setback;
mod start;

use std::{fs::File, process::ExitCode, rc::Rc, sync::Arc};

use tokio::{
    sync::{Notify, watch},
    task::LocalSet,
};
use tokio_util::sync::CancellationToken;

use self::{
    agent::client::AgentCommand,
    board::{Board, unique_name},
    folder::Folder,
    git::{Repository, TaskGit},
    landing::scripts::Scripts,
    obstacle::Obstacle,
    process::Tags,
    report::terminal::Terminal,
    schedule::{Scheduler, starts::Policy},
    start::{plan_file::Plan, signals::Signals},
};
pub use self::{agent::relay::Relay, start::flags::RunFlags};
use crate::{
    call::{Extras, Gateway},
    error::Fatal,
    extras::team::{State, Tasks},
    settings::Settings,
};

/// What the scheduler and its jobs share.
struct Run {
    flags: RunFlags,
    policy: Policy,
    gateway: Arc<Gateway>,
    lander: Board,
    /// `None` if no agents are wanted.
    agent: Option<AgentCommand>,
    agents_gateway: Arc<Gateway>,
    plan: Option<Plan>,
    /// Of all that this run starts.
    tags: Tags,
    repository: Repository,
    scripts: Scripts,
    folder: Folder,
    terminal: Terminal,
    /// As the scheduler last read them.
    tasks: watch::Sender<Tasks>,
    /// Told whenever a copy has been made and set up.
    machine_works: Notify,
    stop: CancellationToken,
    /// Keeps a second run of this name from starting.
    _name_lock: File,
}

/// `page` serves the person's page until it is stopped, if that was asked for.
pub async fn start(
    flags: RunFlags,
    given: &Settings,
    extras: &Extras,
    page: impl AsyncFnOnce(&Gateway, CancellationToken) -> Result<(), Fatal>,
) -> Result<ExitCode, Fatal> {
    let run = Rc::new(start::prepare(flags, given, extras).await?);
    if let Some(plan) = &run.plan {
        plan.add(&run).await?;
    }
    let mut signals = Signals::listen()?;
    if let Some(news) = &run.repository.branch_news {
        run.terminal.line("", news);
    }
    let base = &run.repository.base;
    let logs = run.folder.records.logs();
    let logs = logs.display();
    run.terminal
        .line("", &format!("watching the board for work to land on {base}; logs are in {logs}"));

    let board = run.gateway.default_board(&run.gateway.guard.local)?;
    let watcher = board.watcher(&run.gateway.launcher).await;
    let jobs = LocalSet::new();
    let in_good_order = async {
        // A page that cannot be served ends the run.
        let page =
            async { page(&run.gateway, run.stop.clone()).await.inspect_err(|_| run.stop.cancel()) };
        let (page, scheduled) =
            tokio::join!(page, jobs.run_until(Scheduler::run(run.clone(), &watcher)));
        tokio::join!(run.gateway.drain(), run.agents_gateway.drain());
        page.and(scheduled)
    };
    let second_signal = async {
        signals.next().await;
        run.stop.cancel();
        signals.next().await;
    };
    tokio::select! {
        ended = in_good_order => ended.map(|()| ExitCode::SUCCESS),
        () = second_signal => {
            run.terminal.line("", "stopping at once. The next run resumes what was under way");
            run.tags.stop_all().await?;
            Ok(ExitCode::FAILURE)
        }
    }
}

impl Run {
    fn must_not_start(&self) -> bool {
        self.stop.is_cancelled() || self.gateway.guard.is_paused()
    }

    fn tags(&self, id: &str) -> Tags {
        self.tags.clone().of_task(id)
    }

    fn is_disk_full(&self) -> bool {
        self.folder.is_disk_full(Some(self.repository.git_dir()))
    }

    /// Waits until no other run has a job on the task. `None` if we stop first, or if meanwhile
    /// `is_wanted` becomes false: the other run's agent can take an hour.
    async fn lock_task(
        &self,
        id: &str,
        is_wanted: impl Fn(&State) -> bool,
    ) -> Result<Option<File>, Obstacle> {
        tokio::select! {
            lock = self.folder.lock_task(id) => lock.map(Some),
            () = self.until_not(id, is_wanted) => Ok(None),
        }
    }

    /// Ends when the run stops, or when the task is closed or no longer satisfies `holds`.
    async fn until_not(&self, id: &str, holds: impl Fn(&State) -> bool) {
        let mut updates = self.tasks.subscribe();
        let is_over = |tasks: &Tasks| !tasks.open.iter().any(|it| it.task.id == id && holds(it));
        self.stop.run_until_cancelled(async { updates.wait_for(is_over).await.is_ok() }).await;
    }

    /// The task in git. Refuses a task that this run would merge into the wrong branch.
    async fn git_of(&self, state: &State) -> Result<TaskGit<'_>, Obstacle> {
        let git = self.repository.task(&unique_name(&state.task)).await?;
        git.ensure_same_base()?;
        Ok(git)
    }
}
