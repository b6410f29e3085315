//! What the tools show of a board's runs: `run`'s folder, read against the tasks as they are now.
//!
//! A run that was killed leaves a file that says it is busy, and tasks move on after a run has
//! ended. So only its lock says whether it runs, and only the board says what work is left.

use std::{fs, mem::take, ops::Not, path::Path};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    cache::Tasks,
    notes::run_of_agent,
    run_folder::{
        Activity, ActivityKind, Problem, ProblemKind, RUN_FOLDER_NAME, RunBranch, RunFolder,
        RunStatus, Stop, Usage,
    },
    state::{Land, Phase, State},
};
use crate::{call::Call, extras::toolsets::tasks::Status};

/// How many of the tasks that are left a stopped run names.
const NAMED_TASKS: usize = 5;
const NAMED_DELETIONS: usize = 20;

/// Every run that has used one board.
#[derive(Default)]
pub struct Runs {
    pub folder: Option<RunFolder>,
    all: Vec<Run>,
}

struct Run {
    folder: RunFolder,
    status: RunStatus,
    is_running: bool,
}

/// A run, as `inbox` lists it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRow {
    pub name: String,
    pub board: Option<String>,
    pub state: RunState,
    /// When it started, or if it has stopped, when it did.
    pub since: Timestamp,
    #[serde(skip_serializing_if = "Not::not")]
    pub waits_for_person: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// Whether it would have something to do, if it were started again.
    #[serde(skip_serializing_if = "Not::not")]
    pub restart: bool,
    /// Whether the failure that stopped it would come again.
    #[serde(skip_serializing_if = "Not::not")]
    pub needs_mending: bool,
    pub restart_command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<AgentRow>,
    pub usage: Option<Usage>,
    pub branch: Option<BranchRow>,
    /// Whether its branch has commits, and it has no `--check`.
    #[serde(skip_serializing_if = "Not::not")]
    pub unchecked: bool,
    /// Oldest first, and without those that have been reopened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub landed: Vec<LandedRow>,
    #[serde(skip_serializing_if = "Not::not")]
    pub cut: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    /// Only checks and landings are under way.
    Checking,
    BackingOff,
    /// It runs, but nothing can land until the base passes the check.
    RedBase,
    /// Likewise until git can sign.
    CannotSign,
    #[default]
    Stopped,
}

#[derive(Serialize, Deserialize)]
pub struct AgentRow {
    pub name: String,
    pub task_id: String,
    pub stage: ActivityKind,
    pub since: Timestamp,
    pub last_wrote: Option<Timestamp>,
}

/// The run's own branch, as the run last saw it.
#[derive(Serialize, Deserialize)]
pub struct BranchRow {
    pub name: String,
    pub into: String,
    pub commits: usize,
    pub deletes: Vec<String>,
    pub more_deletes: usize,
    /// Commands.
    pub read: Option<String>,
    pub merge: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct LandedRow {
    pub id: String,
    pub title: String,
}

/// The folder of this call's board. Boards whose files we cannot see would all get the same one,
/// and so show each other's runs. Among several boards, such a board has none.
pub async fn folder_of(call: &Call<'_>) -> Option<RunFolder> {
    let settings = &call.gateway.settings;
    let folder = RunFolder::of(call.gateway, &call.board).await;
    let is_shared =
        settings.boards.len() > 1 && folder.0 == settings.working_dir().join(RUN_FOLDER_NAME);
    (!is_shared).then_some(folder)
}

impl Runs {
    pub async fn of(call: &Call<'_>) -> Self {
        let Some(folder) = folder_of(call).await else { return Self::default() };
        let run = |status: RunStatus| Run {
            folder: folder.clone(),
            is_running: folder.is_running(&status.name),
            status,
        };
        Self { all: folder.statuses().into_iter().map(run).collect(), folder: Some(folder) }
    }

    pub fn is_any_running(&self) -> bool {
        self.all.iter().any(|run| run.is_running)
    }

    /// Whether one that is running will land this task on its pass alone.
    pub fn needs_no_approval(&self, state: &State) -> bool {
        state.land() == Some(Land::Passed)
            && self.all.iter().any(|run| run.is_running && run.status.lands_passed)
    }

    /// What all runs together have used on a task.
    pub fn usage_of(&self, task_id: &str) -> Option<Usage> {
        let mut total = Usage::default();
        for usage in self.all.iter().filter_map(|run| run.status.task_usage.get(task_id)) {
            total += *usage;
        }
        (!total.is_empty()).then_some(total)
    }

    /// Whether this agent belongs to a run that has stopped, and so does not work on what it holds.
    pub fn has_stopped(&self, agent: &str) -> bool {
        self.all.iter().any(|run| !run.is_running && is_agent_of(&run.status, agent))
    }

    /// Those that run, have work left, have landed something, or stopped after `since`.
    pub fn rows(&self, call: &Call<'_>, tasks: &Tasks, since: Option<Timestamp>) -> Vec<RunRow> {
        // Commands name paths and flags, which are only for those who may read the code.
        let gives_commands = call.gateway.offers(&call.request.caller, "task_diff", None);
        let mut rows = Vec::new();
        for run in &self.all {
            let mut row = run.row(tasks, gives_commands);
            row.board.clone_from(&call.board.name);
            if !self.is_any_running() {
                run.add_work_left(&mut row, tasks, gives_commands);
            }
            row.waits_for_person = !row.problems.is_empty();
            let has_landed = row.branch.is_some() || !row.landed.is_empty();
            let is_recent = since.is_some_and(|since| row.since >= since);
            if run.is_running || row.restart || has_landed || is_recent {
                rows.push(row);
            }
        }
        rows
    }
}

impl Run {
    fn row(&self, tasks: &Tasks, gives_commands: bool) -> RunRow {
        let RunStatus { name, activities, problems, usage, branch, landed, .. } = &self.status;
        let branch = branch.as_ref().filter(|branch| branch.commits > 0);
        let is_open = |id: &String| tasks.open.iter().any(|state| state.task.id == *id);
        let landed = landed.iter().filter(|task| !is_open(&task.task_id));
        let mut row = RunRow {
            name: name.clone(),
            state: self.state(),
            since: whole_seconds(self.since()),
            usage: (!usage.is_empty()).then_some(*usage),
            branch: branch.map(|branch| BranchRow::of(branch, gives_commands)),
            unchecked: branch.is_some_and(|branch| !branch.has_check),
            landed: landed
                .map(|task| LandedRow { id: task.task_id.clone(), title: task.title.clone() })
                .collect(),
            ..RunRow::default()
        };
        if self.is_running {
            row.problems.clone_from(problems);
            row.agents = activities.iter().map(|activity| self.agent(activity)).collect();
        }
        row
    }

    fn state(&self) -> RunState {
        let RunStatus { activities, problems, .. } = &self.status;
        let has = |kind| problems.iter().any(|problem| problem.kind == kind);
        let is_a_check =
            |it: &Activity| matches!(it.stage, ActivityKind::Check | ActivityKind::Landing);
        if !self.is_running {
            RunState::Stopped
        } else if has(ProblemKind::BackingOff) {
            RunState::BackingOff
        } else if has(ProblemKind::RedBase) {
            RunState::RedBase
        } else if has(ProblemKind::CannotSign) {
            RunState::CannotSign
        } else if !activities.is_empty() && activities.iter().all(is_a_check) {
            RunState::Checking
        } else {
            RunState::Running
        }
    }

    fn since(&self) -> Timestamp {
        let RunStatus { name, started, stopped, .. } = &self.status;
        if self.is_running {
            return *started;
        }
        // For a run that was killed, its last sign of life has to do.
        stopped.or_else(|| modified(&self.folder.status_file(name))).unwrap_or(*started)
    }

    fn agent(&self, activity: &Activity) -> AgentRow {
        let Activity { name, task_id, stage, since, log } = activity.clone();
        let last_wrote = modified(&self.folder.logs().join(log)).map(whole_seconds);
        AgentRow { name, task_id, stage, since: whole_seconds(since), last_wrote }
    }

    /// If a restart would do something, says why the run stopped, and what it would go on with.
    fn add_work_left(&self, row: &mut RunRow, tasks: &Tasks, gives_commands: bool) {
        let left = tasks.open.iter().filter(|state| would_resume(&self.status, state, tasks));
        let ids: Vec<&str> = left.map(|state| state.task.id.as_str()).collect();
        let named = match ids.len() {
            0 => return,
            1..=NAMED_TASKS => ids.join(", "),
            all => format!("{} and {} more", ids[..NAMED_TASKS].join(", "), all - NAMED_TASKS),
        };
        let Stop { why, last_line, needs_mending } = self.status.why_stopped();
        row.problems.push(Problem {
            kind: ProblemKind::WorkLeft,
            why: format!("{why} It has work left: {named}."),
            until: None,
            last_line,
            passes_by_itself: false,
        });
        row.restart = true;
        row.needs_mending = needs_mending;
        row.restart_command = self.status.restart.clone().filter(|_| gives_commands);
    }
}

fn is_agent_of(run: &RunStatus, agent: &str) -> bool {
    run_of_agent(agent) == Some(&run.name)
}

/// Whether a run would go on with this task, if it were started again.
pub fn would_resume(run: &RunStatus, state: &State, tasks: &Tasks) -> bool {
    let State { task, history } = state;
    let is_anothers =
        state.holder().or(state.reserved_for()).is_some_and(|it| !is_agent_of(run, it));
    // `run` starts nothing whose prerequisite is done, but missing from the base.
    let lacks_a_prerequisite = tasks
        .closed_to_check
        .iter()
        .any(|other| other.task.status == Status::Done && task.depends_on.contains(&other.task.id));
    if is_anothers || lacks_a_prerequisite {
        return false;
    }
    let was_left = run.work_left.contains(&task.id);
    let mut hands = history.author.iter().chain(history.entries.first().map(|created| &created.by));
    let is_its_work = hands.any(|name| is_agent_of(run, name));
    match state.phase() {
        Phase::Held | Phase::InReview => was_left,
        Phase::Passed => was_left && state.land().is_some(),
        // The person may have answered, accepted, sent back or approved it since the run stopped.
        Phase::Ready | Phase::SentBack | Phase::Approved => was_left || is_its_work,
        // The others wait for a person, or for a task that is counted itself.
        _ => false,
    }
}

impl RunRow {
    /// For a reply that must be small.
    pub fn drop_lists(&mut self) {
        self.cut |= !take(&mut self.agents).is_empty();
        self.cut |= !take(&mut self.landed).is_empty();
        if let Some(branch) = &mut self.branch {
            branch.more_deletes += take(&mut branch.deletes).len();
        }
    }
}

impl BranchRow {
    fn of(branch: &RunBranch, gives_commands: bool) -> Self {
        let deleted = &branch.deleted_files;
        Self {
            name: branch.name.clone(),
            into: branch.into.clone(),
            commits: branch.commits,
            deletes: deleted.iter().take(NAMED_DELETIONS).cloned().collect(),
            more_deletes: deleted.len().saturating_sub(NAMED_DELETIONS),
            read: gives_commands.then(|| branch.read_command()),
            merge: gives_commands.then(|| branch.merge_command()),
        }
    }
}

fn modified(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).ok()?.modified().ok()?.try_into().ok()
}

/// As all of tack's times are.
fn whole_seconds(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
