//! What the inbox and the page are told of this run, through a file in its folder.

use std::{
    env,
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{
    extras::{
        atomic::{self, Readers},
        run::{
            Run,
            folder::log_name,
            landing::check,
            names::Role,
            process::secrets::mask,
            schedule::{
                starts::{Job, Policy},
                waits::{Cause, Wait, Waits},
            },
            start::flags::MayLand,
        },
        team::{
            self, Tasks,
            run_folder::{
                Activity, ActivityKind, FORMAT_VERSION, LandedTask, Problem, ProblemKind,
                RunBranch, RunStatus, StopCause, Usage,
            },
        },
    },
    settings::Flag,
};

/// A run that had finished its work and starts again within this time goes on with the same night.
const BREAK_BETWEEN_NIGHTS: SignedDuration = SignedDuration::from_hours(6);
/// One that was cut short does so within this time, which reaches into the next day.
const LONGEST_BREAK: SignedDuration = SignedDuration::from_hours(18);
/// Looking at the branch takes git, so while work goes on it is done at most this often.
const BRANCH_INTERVAL: Duration = Duration::from_secs(30);
/// And this often while nothing else happens.
const IDLE_BRANCH_INTERVAL: Duration = Duration::from_secs(5);

pub struct Status {
    pub now: RunStatus,
    written: Option<RunStatus>,
    /// The first landing that `now.branch` does not show yet.
    unshown_landing: Option<Instant>,
}

impl Status {
    pub fn new(run: &Run) -> Self {
        let (name, started) = (run.policy.run.clone(), Timestamp::now());
        let records = &run.folder.records;
        let earlier = records.statuses().into_iter().find(|it| it.name == name);
        let last_wrote = records.status_file(&name).metadata().and_then(|it| it.modified()).ok();
        let last_wrote = last_wrote.and_then(|time| Timestamp::try_from(time).ok());
        let night = earlier.as_ref().filter(|it| is_same_night(it, last_wrote, started));
        let now = RunStatus {
            version: FORMAT_VERSION,
            name,
            started,
            stopped: None,
            stop_cause: None,
            restart: own_command_line(),
            lands_passed: run.policy.may_land == MayLand::Passed,
            work_left: Vec::new(),
            activities: Vec::new(),
            problems: Vec::new(),
            night_began: Some(night.map_or(started, |it| it.night_began.unwrap_or(it.started))),
            usage: night.map(|it| it.usage).unwrap_or_default(),
            landed: night.map(|it| it.landed.clone()).unwrap_or_default(),
            branch: earlier.as_ref().and_then(|it| it.branch.clone()),
            task_usage: earlier.map(|it| it.task_usage).unwrap_or_default(),
        };
        Self { now, written: None, unshown_landing: None }
    }

    pub fn job_began(&mut self, run: &Run, id: &str, job: &Job) {
        let (stage, name) = match job {
            Job::Agent { role: Role::Worker, name } => (ActivityKind::Work, name),
            Job::Agent { role: Role::Reviewer, name } => (ActivityKind::Review, name),
            Job::Check => (ActivityKind::Check, &run.lander.name),
            Job::Land => (ActivityKind::Landing, &run.lander.name),
            Job::Tidy | Job::Ask(_) | Job::Explain(_) => return,
        };
        let writer = if matches!(job, Job::Agent { .. }) { name } else { check::LOG_NAME };
        self.now.activities.push(Activity {
            name: name.clone(),
            task_id: id.into(),
            stage,
            since: Timestamp::now(),
            log: log_name(id, writer),
        });
    }

    pub fn job_ended(&mut self, id: &str) {
        self.now.activities.retain(|activity| activity.task_id != id);
    }

    pub fn add_usage(&mut self, id: &str, usage: Usage) {
        if !usage.is_empty() {
            self.now.usage += usage;
            *self.now.task_usage.entry(id.into()).or_default() += usage;
        }
    }

    /// A task that was sent back and has landed again is listed once.
    pub fn add_landed(&mut self, run: &Run, id: &str, title: &str) {
        self.now.landed.retain(|task| task.task_id != id);
        self.now.landed.push(LandedTask { task_id: id.into(), title: title.into() });
        if let Some(branch) = &mut self.now.branch {
            branch.has_check &= run.flags.check.is_some();
        }
        self.unshown_landing.get_or_insert_with(Instant::now);
    }

    pub fn is_branch_outdated(&self) -> bool {
        let is_quiet = self.now.activities.is_empty();
        self.unshown_landing.is_some_and(|landing| is_quiet || landing.elapsed() > BRANCH_INTERVAL)
    }

    /// Never ends. The person may merge the branch at any time, and the inbox must not go on
    /// advising that.
    pub async fn watch_branch(&mut self, run: &Run) {
        while self.now.branch.as_ref().is_some_and(|branch| branch.commits > 0) {
            tokio::time::sleep(IDLE_BRANCH_INTERVAL).await;
            self.look_at_branch(run).await;
            self.write(run);
        }
        std::future::pending().await
    }

    /// If git fails, what was last seen stays.
    pub async fn look_at_branch(&mut self, run: &Run) {
        self.unshown_landing = None;
        if let Ok(branch) = run.repository.branch_facts().await {
            // Earlier starts may have had other flags.
            let so_far =
                self.now.branch.as_ref().map_or(run.flags.check.is_some(), |it| it.has_check);
            self.now.branch =
                branch.map(|it| RunBranch { has_check: so_far || it.commits == 0, ..it });
        }
    }

    pub fn show_work_left(&mut self, policy: &Policy, tasks: &Tasks) {
        let ours = tasks.open.iter().filter(|state| policy.has_work_on(state));
        self.now.work_left = ours.map(|state| state.task.id.clone()).collect();
    }

    /// A problem that lasts is one problem, so `--notify-cmd` hears only of its beginning.
    pub fn show_problems(&mut self, run: &Run, waits: &Waits) {
        let earlier = std::mem::take(&mut self.now.problems);
        for problem in waits.all().filter_map(problem_of) {
            let is_alike = |other: &Problem| other.kind == problem.kind;
            // Each task that waits for the same thing has a wait of its own.
            if problem.kind != ProblemKind::BackingOff && self.now.problems.iter().any(is_alike) {
                continue;
            }
            if !earlier.iter().any(is_alike) {
                let Problem { kind, why, until, last_line, .. } = &problem;
                let line = json!({
                    "kind": kind, "run": run.policy.run, "by": run.lander.name, "text": why,
                    "until": until, "last_line": last_line,
                });
                team::notify(&run.gateway, line);
            }
            self.now.problems.push(problem);
        }
    }

    pub fn stop(&mut self, cause: StopCause) {
        self.now.stopped = Some(Timestamp::now());
        self.now.stop_cause = Some(cause);
    }

    /// A failure costs only what is shown, and the next change tries again.
    pub fn write(&mut self, run: &Run) {
        if self.written.as_ref() != Some(&self.now) {
            let path = run.folder.records.status_file(&self.now.name);
            let text = serde_json::to_string(&self.now).map_err(Into::into);
            let written = text.and_then(|text| atomic::write(&path, &text, Readers::OwnerOnly));
            self.written = written.ok().map(|()| self.now.clone());
        }
    }
}

/// `None` for a wait that is only one task's affair.
fn problem_of(wait: &Wait) -> Option<Problem> {
    let (kind, outcome) = match wait.trouble.cause {
        Cause::RedBase => (ProblemKind::RedBase, "No work can land"),
        Cause::CannotSign => (ProblemKind::CannotSign, "No work can land"),
        _ if wait.holds().is_whole_run() => (ProblemKind::BackingOff, "Work is held back"),
        _ => return None,
    };
    Some(Problem {
        kind,
        why: format!("{outcome}, since {}", wait.trouble.why),
        until: (kind == ProblemKind::BackingOff).then_some(wait.until),
        last_line: wait.trouble.last_line.clone(),
        passes_by_itself: wait.trouble.cause == Cause::UsageLimit,
    })
}

/// `last_wrote` stands in for the end of a run that was killed.
fn is_same_night(earlier: &RunStatus, last_wrote: Option<Timestamp>, now: Timestamp) -> bool {
    let ended = earlier.stopped.or(last_wrote).unwrap_or(earlier.started);
    let longest = if earlier.work_left.is_empty() { BREAK_BETWEEN_NIGHTS } else { LONGEST_BREAK };
    now.duration_since(ended) < longest
}

/// With the folder, and the settings that came as variables. `None` if a part of it is not text.
fn own_command_line() -> Option<String> {
    let folder = env::current_dir().ok()?;
    let mut words = vec!["cd".into(), shell_words::quote(folder.to_str()?).into(), "&&".into()];
    for (name, value) in env::vars_os() {
        if let Some(name) = name.to_str().filter(|name| Flag::is_variable(name)) {
            words.push(format!("{name}={}", shell_words::quote(&mask(value.to_str()?))));
        }
    }
    for argument in env::args_os() {
        words.push(shell_words::quote(&mask(argument.to_str()?)).into());
    }
    Some(words.join(" "))
}

#[cfg(test)]
#[test]
fn a_restart_goes_on_with_the_night_unless_the_break_was_long() {
    let sample = include_str!("../../../../fixtures/run-status-v2.json");
    let stopped: RunStatus = serde_json::from_str(sample).unwrap();
    let finished = RunStatus { work_left: Vec::new(), ..stopped.clone() };
    let killed = RunStatus { stopped: None, ..stopped.clone() };
    for (earlier, hours, expected) in [
        (&finished, 5, true),
        (&finished, 7, false),
        (&stopped, 17, true),
        (&stopped, 19, false),
        (&killed, 17, true),
        (&killed, 19, false),
    ] {
        let now = stopped.stopped.unwrap() + SignedDuration::from_hours(hours);
        assert_eq!(is_same_night(earlier, stopped.stopped, now), expected, "{hours}");
    }
}
