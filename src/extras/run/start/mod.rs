//! All that happens before the first job: each mistake in the command is refused before anything
//! is taken, and then the board, the folder and the repository are opened.

pub mod flags;
pub mod plan_file;
pub mod signals;

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use self::flags::MayLand;
use super::{
    Run, RunFlags,
    agent::{client::AgentCommand, server},
    board::{self, Board},
    folder::Folder,
    git::{self, Base, Repository},
    landing::scripts::Scripts,
    names,
    process::secrets,
    report::terminal::Terminal,
    sandbox::Sandbox,
    schedule::starts::Policy,
};
use crate::{
    call::{Extras, Gateway, init},
    error::Fatal,
    extras::{
        config,
        team::{TeamFlags, run_folder::RunFolder},
    },
    settings::{Settings, is_name},
};

/// With `-reviewer-255`, this is tack's longest name.
const MAX_NAME_BYTES: usize = 51;
/// `--max-rounds` is off by default. Here nobody is watching, so it gets a default.
const DEFAULT_MAX_ROUNDS: NonZeroU32 = NonZeroU32::new(3).unwrap();
/// A git command may take as long as `--task-timeout`, within these bounds.
const GIT_DEADLINES: [Duration; 2] = [Duration::from_secs(5), Duration::from_mins(10)];

pub async fn prepare(flags: RunFlags, given: &Settings, extras: &Extras) -> Result<Run, Fatal> {
    let mut team = TeamFlags::of(extras);
    let max_rounds = *team.max_rounds.get_or_insert(DEFAULT_MAX_ROUNDS);
    let policy = policy(&flags, given, max_rounds)?;
    let plan = flags.plan.as_deref().map(plan_file::read).transpose()?;
    let wants_agents = policy.workers + policy.reviewers > 0;
    let agent = wants_agents.then(|| AgentCommand::find(&flags)).transpose()?;
    if !flags.no_sandbox {
        Sandbox::check(&flags.allowed)?;
    }

    let checkout = git::location_of(&given.working_dir()).await?;
    if plan.is_some() {
        config::make_default_board(&Settings { dir: Some(checkout.top.clone()), ..given.clone() })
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
    let Some(name_lock) = folder.lock_run(name).await? else {
        return Err(
            format!("a run named `{name}` is using this board; choose another --agent").into()
        );
    };
    let board_file = crate::tack::locate(&gateway.launcher, &board).await.map(|file| file.path);
    let sandbox = (!flags.no_sandbox).then(|| {
        Sandbox::new(
            &flags.allowed,
            board_file.as_deref(),
            &checkout.top,
            &checkout.common_dir,
            folder.path(),
        )
    });
    // What a run that was killed had started may still be working.
    let tags = folder.tags().of_run(name).with_sandbox(sandbox);
    tags.stop_all().await?;

    let deadline = flags.task_timeout.clamp(GIT_DEADLINES[0], GIT_DEADLINES[1]);
    let base = flags.base.clone().map_or(Base::Own(name.clone()), Base::Persons);
    let repository =
        Repository::open(given.working_dir(), base, folder.clone(), tags.clone(), deadline).await?;
    secrets::learn(&repository.untracked_env_files().await?);
    Ok(Run {
        terminal: Terminal::new(place.logs().join(format!("{name}.log"))),
        scripts: Scripts::new(&flags),
        flags,
        policy,
        agents_gateway: server::gateway_for_agents(&gateway)?,
        gateway,
        lander,
        agent,
        plan,
        tags,
        repository,
        folder,
        tasks,
        machine_works: Notify::new(),
        stop: CancellationToken::new(),
        _name_lock: name_lock,
    })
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
