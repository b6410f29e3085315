//! `run`: starts an agent for each task, and lands the work that is accepted.
//!
//! It is a client of the team's tools, and keeps no state but the board and git. `scheduler`
//! decides what starts, `agent` runs one agent, and `landing` lands one task.

mod agent;
mod board;
mod client;
mod flags;
mod folder;
mod git;
mod landing;
mod process;
mod repository;
mod retry;
mod scheduler;
mod stage;
mod terminal;

use std::{
    collections::HashMap,
    fs::File,
    num::NonZeroU32,
    process::ExitCode,
    sync::{Arc, Mutex, atomic::AtomicUsize},
};

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use self::flags::RunFlags;
use self::{
    board::{Board, Task},
    client::AgentCommand,
    flags::Landing,
    folder::Folder,
    process::Tags,
    repository::{Rejection, Repository},
    scheduler::Scheduler,
    stage::Stage,
};
use crate::{
    call::{Extras, Gateway, init},
    error::Fatal,
    extras::team::{Land, Summary, TeamFlags},
    serve,
    settings::{Settings, is_name},
};

const FOLDER: &str = ".tackboard-run";
const TASK_VARIABLE: &str = "TACKBOARD_TASK";
const PREFIX_VARIABLE: &str = "TACKBOARD_RUN_PREFIX";
/// With `-reviewer-255`, this is tack's longest name.
const MAX_PREFIX_BYTES: usize = 51;

/// `--max-rounds` is off by default. Here nobody is watching, so it gets a default.
const DEFAULT_MAX_ROUNDS: u32 = 3;

/// What the scheduler and its jobs share.
struct Run {
    flags: RunFlags,
    /// How our agents' names start.
    prefix: String,
    gateway: Arc<Gateway>,
    lander: Board,
    /// `None` if no agents are wanted.
    agent: Option<AgentCommand>,
    /// For the servers that agents start, from whatever directory.
    agent_settings: Settings,
    /// Set with `--worktrees`.
    repository: Option<Repository>,
    folder: Folder,
    /// As the scheduler last read them.
    open_tasks: watch::Sender<Vec<Summary>>,
    /// The merges that have passed the check, by their parents. One that waits is not checked again.
    checked: Mutex<HashMap<[String; 2], String>>,
    agents_ended: AtomicUsize,
    stop: CancellationToken,
}

/// `page` serves the person's page until it is stopped, if that was asked for.
pub async fn start(
    flags: RunFlags,
    given: &Settings,
    extras: &Extras,
    page: impl AsyncFnOnce(&Gateway, CancellationToken) -> Result<(), Fatal>,
) -> Result<ExitCode, Fatal> {
    let mut team: TeamFlags = extras.get();
    team.max_rounds = team.max_rounds.or(NonZeroU32::new(DEFAULT_MAX_ROUNDS));
    let extras = extras.clone().with(team);
    let prefix = given.agent.clone().unwrap_or("run".into());
    if !is_name(&prefix) || prefix.len() > MAX_PREFIX_BYTES {
        let rule = format!("at most {MAX_PREFIX_BYTES} letters, digits, `.`, `_` and `-`");
        return Err(format!("--agent starts each agent's name, so it must be {rule}").into());
    }
    if !given.boards.is_empty() {
        return Err("`run` works on one board; name it with --db".into());
    }
    let wants_agents = flags.agents(Stage::Work) + flags.agents(Stage::Review) > 0;
    let agent =
        wants_agents.then(|| AgentCommand::find(flags.client, &flags.command)).transpose()?;

    let gateway = Gateway::new(
        &Settings {
            role: given.role.clone().or(Some("owner".into())),
            tools: board::TOOLS.map(String::from).into(),
            ..given.clone()
        },
        &extras,
    )?;
    let caller = &gateway.guard.local;
    if let Some(tool) = board::TOOLS.iter().find(|tool| !gateway.offers(caller, tool, None)) {
        return Err(format!("`run` needs `{tool}`, which --role or --read-only forbids").into());
    }
    init::at_start_up(&gateway).await;
    let lander = Board::new(&gateway, &format!("{prefix}-lander"));
    let open_tasks = watch::Sender::new(lander.open_tasks().await?);

    let mut agent_settings = Settings { dir: Some(given.working_dir()), ..given.clone() };
    agent_settings.toolsets.push("team".into());
    let mut place = given.working_dir().join(FOLDER);
    let board = gateway.boards_of(caller).into_iter().next().ok_or("there is no board")?;
    let watcher = board.watcher(&gateway.launcher).await;
    let file = crate::tack::locate(&gateway.launcher, &board).await;
    if let Some(file) = &file {
        agent_settings.db = Some(file.path.display().to_string());
        let path = file.path.canonicalize()?;
        place = path.with_file_name(FOLDER).join(path.file_name().unwrap_or_default());
    }
    let folder = Folder::create(&place).map_err(|error| format!("{}: {error}", place.display()))?;
    let only_run = folder.lock_file(&format!("{prefix}.run"))?;
    if only_run.try_lock().is_err() {
        return Err(
            format!("a run named `{prefix}` is using this board; choose another --agent").into()
        );
    }
    // Agents of a run that was killed may still be working.
    folder.tags(&[(PREFIX_VARIABLE, &prefix)]).stop(None).await?;
    let repository = match flags.worktrees {
        true => {
            Some(Repository::open(given.working_dir(), flags.base.clone(), folder.clone()).await?)
        }
        false => None,
    };

    let base = repository.as_ref().map(|repository| format!(" to land on {}", repository.base));
    let (base, logs) = (base.unwrap_or_default(), place.join("logs"));
    terminal::line(
        "",
        &format!("watching the board for work{base}; logs are in {}", logs.display()),
    );
    let stop = serve::stop_on_signal()?;
    let run = Arc::new(Run {
        flags,
        prefix,
        gateway,
        lander,
        agent,
        agent_settings,
        repository,
        folder,
        open_tasks,
        checked: Mutex::default(),
        agents_ended: AtomicUsize::default(),
        stop: stop.clone(),
    });
    // A page that cannot be served ends the run, in good order.
    let page = async { page(&run.gateway, stop.clone()).await.inspect_err(|_| stop.cancel()) };
    let (page, scheduled) = tokio::join!(page, Scheduler::run(run.clone(), watcher));
    run.gateway.drain().await;
    page.and(scheduled).map(|()| ExitCode::SUCCESS)
}

impl Run {
    /// What comes before the number in the names of our agents.
    fn stem(&self, stage: Stage) -> String {
        format!("{}-{}-", self.prefix, stage.role())
    }

    /// `None` if the name is not one of ours. An earlier run may have had more agents than we do.
    fn stage_named(&self, name: &str) -> Option<Stage> {
        let number = |stage| name.strip_prefix(&self.stem(stage))?.parse::<u8>().ok();
        [Stage::Work, Stage::Review].into_iter().find(|stage| number(*stage).is_some())
    }

    /// Which of our agents the task needs, if any.
    fn stage_of(&self, task: &Summary) -> Option<Stage> {
        let is_ours =
            task.reserved_for.as_ref().is_none_or(|name| self.stage_named(name).is_some());
        let stage = match &task.holder {
            Some(holder) => self.stage_named(holder),
            None => Stage::needed_by(task).filter(|_| is_ours && !self.may_land(task)),
        };
        stage.filter(|stage| self.flags.agents(*stage) > 0)
    }

    fn may_land(&self, task: &Summary) -> bool {
        task.land.is_some()
            && (task.land == Some(Land::Approved) || self.flags.land == Landing::Passed)
    }

    fn must_not_start(&self) -> bool {
        self.stop.is_cancelled() || self.gateway.guard.is_paused()
    }

    fn tags(&self, id: &str) -> Tags {
        self.folder.tags(&[(PREFIX_VARIABLE, &self.prefix), (TASK_VARIABLE, id)])
    }

    /// `None` if we are stopping.
    async fn lock(&self, name: &str) -> std::io::Result<Option<File>> {
        self.stop.run_until_cancelled(self.folder.lock(name)).await.transpose()
    }

    /// Waits until no run has an agent or a check on the task.
    async fn lock_task(&self, id: &str) -> Result<Option<File>, Fatal> {
        let Some(lock) = self.lock(id).await? else { return Ok(None) };
        // The lock was free, so whatever still runs was left by a run that was killed.
        self.folder.tags(&[(TASK_VARIABLE, id)]).stop(None).await?;
        Ok(Some(lock))
    }

    /// Refuses a task whose code this run would miss, or would merge into the wrong branch.
    async fn check_branch(&self, task: &Task) -> Result<(), Fatal> {
        match &self.repository {
            Some(repository) => repository.check_base(task).await,
            None if self.folder.worktrees(task).exists() => {
                Err("its code is on a branch, which only a run with --worktrees uses".into())
            }
            None => Ok(()),
        }
    }

    /// `None` without `--worktrees`, and if the work went back to its author.
    async fn commit_handed_in(&self, task: &Task) -> Result<Option<String>, Fatal> {
        let Some(repository) = &self.repository else { return Ok(None) };
        match repository.handed_in(task).await? {
            Ok(commit) => Ok(Some(commit)),
            Err(Rejection(why)) => {
                self.lander.record_landing(task, "failed", &why).await.map(|()| None)
            }
        }
    }
}
