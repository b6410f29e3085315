//! What the tools show of a board's runs: `run`'s folder, read against the tasks as they are now.
//!
//! A run that was killed leaves a file that says it is busy, and tasks move on after a run has
//! ended. So only its lock says whether it runs, and only the board says what work is left.

use std::{fs, path::Path, sync::Arc};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    run_folder::{
        Activity, ActivityKind, Problem, ProblemKind, RUN_FOLDER_NAME, RunFolder, RunStatus, Usage,
    },
    state::{Phase, State},
    without_nulls,
};
use crate::call::Call;

/// How many of the tasks that are left a stopped run names.
const NAMED_TASKS: usize = 5;

/// Every run that has used one board.
#[derive(Default)]
pub struct Runs(Vec<Run>, Option<RunFolder>);

struct Run {
    folder: RunFolder,
    status: RunStatus,
    is_running: bool,
}

/// A run, as `inbox` lists it.
pub struct RunRow {
    pub waits_for_person: bool,
    /// When it started, or if it has stopped, when it did.
    pub since: Timestamp,
    pub json: Value,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum RunState {
    Running,
    /// Only checks and landings are under way.
    Checking,
    BackingOff,
    Stopped,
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
        Self(folder.statuses().into_iter().map(run).collect(), Some(folder))
    }

    pub fn folder(&self) -> Option<&RunFolder> {
        self.1.as_ref()
    }

    pub fn is_any_running(&self) -> bool {
        self.0.iter().any(|run| run.is_running)
    }

    /// What all runs together have used on a task.
    pub fn usage_of(&self, task_id: &str) -> Option<Usage> {
        let mut total = Usage::default();
        for usage in self.0.iter().filter_map(|run| run.status.task_usage.get(task_id)) {
            total += *usage;
        }
        (!total.is_empty()).then_some(total)
    }

    /// Whether this agent belongs to a run that has stopped, and so does not work on what it holds.
    pub fn has_stopped(&self, agent: &str) -> bool {
        self.0.iter().any(|run| !run.is_running && run.has_agent(agent))
    }

    /// Those that run, that have work left, or that stopped after `since`.
    pub fn rows(
        &self,
        board: Option<&str>,
        open: &[Arc<State>],
        since: Option<Timestamp>,
    ) -> Vec<RunRow> {
        let mut rows = Vec::new();
        for run in &self.0 {
            if run.is_running {
                rows.push(run.row(board, &run.status.problems));
            } else if !self.is_any_running()
                && let Some(work_left) = run.work_left(open)
            {
                rows.push(run.row(board, &[work_left]));
            } else if since.is_some_and(|since| run.since() >= since) {
                rows.push(run.row(board, &[]));
            }
        }
        rows
    }
}

impl Run {
    fn row(&self, board: Option<&str>, problems: &[Problem]) -> RunRow {
        let RunStatus { name, activities, usage, .. } = &self.status;
        let activities = if self.is_running { activities.as_slice() } else { &[] };
        let waits_for_person = !problems.is_empty();
        let since = self.since();
        let json = json!({
            "name": name,
            "board": board,
            "state": self.state(),
            "since": whole_seconds(since),
            "waits_for_person": waits_for_person.then_some(true),
            "problems": problems,
            "agents": activities.iter().map(|activity| self.agent(activity)).collect::<Value>(),
            "usage": (!usage.is_empty()).then_some(usage),
        });
        RunRow { waits_for_person, since, json: without_nulls(json) }
    }

    fn state(&self) -> RunState {
        let RunStatus { activities, problems, .. } = &self.status;
        let is_a_check =
            |it: &Activity| matches!(it.stage, ActivityKind::Check | ActivityKind::Landing);
        if !self.is_running {
            RunState::Stopped
        } else if problems.iter().any(|problem| problem.kind == ProblemKind::BackingOff) {
            RunState::BackingOff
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

    fn agent(&self, activity: &Activity) -> Value {
        let Activity { name, task_id, stage, since, log } = activity;
        let last_wrote = modified(&self.folder.logs().join(log));
        without_nulls(json!({
            "name": name,
            "task_id": task_id,
            "stage": stage,
            "since": whole_seconds(*since),
            "last_wrote": last_wrote.map(whole_seconds),
        }))
    }

    /// Its agents are `NAME-worker-1`, `NAME-reviewer-1` and so on. Another run's name may start
    /// with this one's.
    fn has_agent(&self, agent: &str) -> bool {
        let mut parts = agent.rsplitn(3, '-').skip(1);
        matches!(parts.next(), Some("worker" | "reviewer"))
            && parts.next() == Some(&self.status.name)
    }

    /// Whether it would go on with this task, if it were started again.
    fn would_resume(&self, state: &State) -> bool {
        let was_left = self.status.work_left.contains(&state.task.id);
        let is_its_work = state.history.author.as_ref().is_some_and(|name| self.has_agent(name));
        match state.phase() {
            Phase::Held | Phase::InReview => was_left,
            // The person may have answered, sent it back or approved it since the run stopped.
            Phase::Ready | Phase::SentBack | Phase::Approved => was_left || is_its_work,
            // The others wait for a person, or for a task that is counted itself.
            _ => false,
        }
    }

    fn work_left(&self, open: &[Arc<State>]) -> Option<Problem> {
        let left = open.iter().filter(|state| self.would_resume(state));
        let ids: Vec<&str> = left.map(|state| state.task.id.as_str()).collect();
        let tasks = match ids.len() {
            0 => return None,
            1..=NAMED_TASKS => ids.join(", "),
            all => format!("{} and {} more", ids[..NAMED_TASKS].join(", "), all - NAMED_TASKS),
        };
        Some(Problem {
            kind: ProblemKind::WorkLeft,
            why: format!("It stopped with work left: {tasks}. Start `tackboard-mcp run` again."),
            until: None,
            last_line: None,
            passes_by_itself: false,
        })
    }
}

fn modified(path: &Path) -> Option<Timestamp> {
    fs::metadata(path).ok()?.modified().ok()?.try_into().ok()
}

/// As all of tack's times are.
fn whole_seconds(time: Timestamp) -> String {
    format!("{time:.0}")
}
