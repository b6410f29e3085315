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
mod env_file;
mod flags;
mod folder;
mod git;
mod landing;
mod names;
mod obstacle;
mod plan_file;
mod process;
pub mod relay;
mod report;
mod sandbox;
mod schedule;
mod secrets;
mod server;
mod setback;
mod signals;

use std::{fs::File, num::NonZeroU32, process::ExitCode, rc::Rc, sync::Arc, time::Duration};

use tokio::{
    sync::{Notify, watch},
    task::LocalSet,
};
use tokio_util::sync::CancellationToken;

use self::{
    agent::client::AgentCommand,
    board::{Board, unique_name},
    flags::MayLand,
    folder::Folder,
    git::{Base, Repository, TaskGit},
    landing::scripts::Scripts,
    obstacle::Obstacle,
    plan_file::Plan,
    process::Tags,
    report::terminal::Terminal,
    sandbox::Sandbox,
    schedule::{Scheduler, starts::Policy},
    signals::Signals,
};
pub use self::{flags::RunFlags, relay::Relay};
use crate::{
    call::{Extras, Gateway, init},
    error::Fatal,
    extras::{
        config,
        team::{State, Tasks, TeamFlags, run_folder::RunFolder},
    },
    settings::{Settings, is_name},
};

/// With `-reviewer-255`, this is tack's longest name.
const MAX_NAME_BYTES: usize = 51;
/// `--max-rounds` is off by default. Here nobody is watching, so it gets a default.
const DEFAULT_MAX_ROUNDS: NonZeroU32 = NonZeroU32::new(3).unwrap();
/// A git command may take as long as `--task-timeout`, within these bounds.
const GIT_DEADLINES: [Duration; 2] = [Duration::from_secs(5), Duration::from_mins(10)];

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
}

/// `page` serves the person's page until it is stopped, if that was asked for.
pub async fn start(
    flags: RunFlags,
    given: &Settings,
    extras: &Extras,
    page: impl AsyncFnOnce(&Gateway, CancellationToken) -> Result<(), Fatal>,
) -> Result<ExitCode, Fatal> {
    let mut team = TeamFlags::of(extras);
    let max_rounds = *team.max_rounds.get_or_insert(DEFAULT_MAX_ROUNDS);
    let policy = policy(&flags, given, max_rounds)?;
    let plan = flags.plan.as_deref().map(plan_file::read).transpose()?;
    let wants_agents = policy.workers + policy.reviewers > 0;
    let agent = wants_agents.then(|| AgentCommand::find(&flags)).transpose()?;
    if !flags.no_sandbox {
        Sandbox::check(&flags.allowed)?;
    }

    let checkout = given.working_dir();
    if plan.is_some() {
        config::make_default_board(&Settings { dir: Some(checkout.clone()), ..given.clone() })
            .await?;
    }
    let gateway = gateway(given, &extras.clone().with(team), plan.is_some())?;
    init::at_start_up(&gateway).await;
    let lander = Board::new(&gateway, &names::lander(&policy.run));
    let tasks = watch::Sender::new(lander.tasks().await?);

    let board = gateway.default_board(&gateway.guard.local)?;
    let place = RunFolder::of(&gateway, &board).await;
    let folder =
        Folder::create(place.clone()).map_err(|error| format!("{}: {error}", place.0.display()))?;
    let name = &policy.run;
    let Some(_only_run) = folder.lock_run(name).await? else {
        return Err(
            format!("a run named `{name}` is using this board; choose another --agent").into()
        );
    };
    let board_file = crate::tack::locate(&gateway.launcher, &board).await.map(|file| file.path);
    let sandbox = (!flags.no_sandbox).then(|| {
        Sandbox::new(&flags.allowed, board_file.as_deref(), &given.working_dir(), folder.path())
    });
    // What a run that was killed had started may still be working.
    let tags = folder.tags().of_run(name).with_sandbox(sandbox);
    tags.stop_all().await?;

    let deadline = flags.task_timeout.clamp(GIT_DEADLINES[0], GIT_DEADLINES[1]);
    let base = flags.base.clone().map_or(Base::Own(name.clone()), Base::Persons);
    let repository =
        Repository::open(given.working_dir(), base, folder.clone(), tags.clone(), deadline).await?;
    secrets::learn(&repository.untracked_env_files().await?);
    let run = Rc::new(Run {
        terminal: Terminal::new(place.logs().join(format!("{name}.log"))),
        scripts: Scripts::new(&flags),
        flags,
        policy,
        agents_gateway: server::gateway_for_agents(&gateway)?,
        gateway,
        lander,
        agent,
        plan,
        tags: tags.clone(),
        repository,
        folder,
        tasks,
        machine_works: Notify::new(),
        stop: CancellationToken::new(),
    });
    if let Some(plan) = &run.plan {
        plan.add(&run).await?;
    }
    let mut signals = Signals::listen()?;
    if let Some(news) = &run.repository.branch_news {
        run.terminal.line("", news);
    }
    let base = &run.repository.base;
    let logs = place.logs();
    let logs = logs.display();
    run.terminal
        .line("", &format!("watching the board for work to land on {base}; logs are in {logs}"));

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
            tags.stop_all().await?;
            Ok(ExitCode::FAILURE)
        }
    }
}

fn policy(flags: &RunFlags, given: &Settings, max_rounds: NonZeroU32) -> Result<Policy, Fatal> {
    let run = given.agent.clone().unwrap_or("run".into());
    if !is_name(&run) || run.len() > MAX_NAME_BYTES {
        let rule = format!("at most {MAX_NAME_BYTES} letters, digits, `.`, `_` and `-`");
        return Err(format!("--agent starts each agent's name, so it must be {rule}").into());
    }
    if !given.boards.is_empty() {
        return Err("`run` works on one board; name it with --db".into());
    }
    // Work on the run's own branch harms nothing before the person has read it.
    let usual_landing = if flags.base.is_some() { MayLand::Approved } else { MayLand::Passed };
    Ok(Policy {
        run,
        workers: flags.workers.into(),
        reviewers: flags.reviewers.into(),
        may_land: flags.land.unwrap_or(usual_landing),
        max_runs: flags.max_runs.map(Into::into),
        max_rounds: max_rounds.get() as usize,
    })
}

fn gateway(given: &Settings, extras: &Extras, adds_a_plan: bool) -> Result<Arc<Gateway>, Fatal> {
    let tools: Vec<_> = board::TOOLS.into_iter().chain(adds_a_plan.then_some("create")).collect();
    let settings = Settings {
        role: given.role.clone().or(Some("owner".into())),
        tools: tools.iter().map(ToString::to_string).collect(),
        ..given.clone()
    };
    let gateway = Gateway::new(&settings, extras)?;
    match tools.iter().find(|tool| !gateway.offers(&gateway.guard.local, tool, None)) {
        Some(tool) => {
            Err(format!("`run` needs `{tool}`, which --role or --read-only forbids").into())
        }
        None => Ok(gateway),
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
