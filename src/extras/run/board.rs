//! The board as `run` uses it: the team's own types, reached in-process through the guards.

use std::sync::Arc;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    call::{Call, Gateway, Request, StepError},
    extras::{
        team::{self, Action, EventId, Executor, Landing, NEEDS_LANDING, State, Tasks, Viewer},
        toolsets::tasks::{self, Task},
    },
    guard::Caller,
    tack::Command,
};

/// The tools under which `run`'s steps are guarded and recorded. Its own `--role` must have them all.
pub const TOOLS: [&str; 8] =
    ["task_states", "task_state", "take", "claim", "release", "ask", "update", "record_landing"];

/// The board under one name.
pub struct Board {
    gateway: Arc<Gateway>,
    pub name: String,
}

impl Board {
    pub fn new(gateway: &Arc<Gateway>, name: &str) -> Self {
        Self { gateway: gateway.clone(), name: name.into() }
    }

    pub async fn call<T>(
        &self,
        tool: &str,
        task: Option<&str>,
        steps: impl AsyncFnOnce(Call<'_>) -> Result<T, StepError>,
    ) -> Result<T, StepError> {
        let caller = Caller { agent: Some(self.name.clone()), ..self.gateway.guard.local.clone() };
        let request = Request::new(caller, CancellationToken::new());
        self.gateway.call_typed(&request, tool, task, steps).await
    }

    pub async fn tasks(&self) -> Result<Tasks, StepError> {
        self.call("task_states", None, async |call| read_if_changed(&call).await).await
    }

    /// Also gives the ids of the tasks whose holder seems to be gone.
    pub async fn tasks_and_stale(&self) -> Result<(Tasks, Vec<String>), StepError> {
        let steps = async |call: Call<'_>| {
            let tasks = read_if_changed(&call).await?;
            let viewer = Viewer::of(&call);
            let stale = tasks.open.iter().filter(|state| viewer.stale(state).is_some());
            let stale = stale.map(|state| state.task.id.clone()).collect();
            Ok((tasks, stale))
        };
        self.call("task_states", None, steps).await
    }

    /// One task as it is now, with its history. Its description may be missing.
    pub async fn state(&self, id: &str) -> Result<Arc<State>, StepError> {
        // The open tasks are cached, and the scheduler would read this one's changes anyway.
        self.state_among(&self.tasks().await?, id).await
    }

    /// Asks tack even if the board's file seems unchanged, which on some file systems proves little.
    pub async fn certain_state(&self, id: &str) -> Result<Arc<State>, StepError> {
        let tasks =
            self.call("task_states", None, async |call| team::read_tasks(&call).await).await?;
        self.state_among(&tasks, id).await
    }

    async fn state_among(&self, tasks: &Tasks, id: &str) -> Result<Arc<State>, StepError> {
        match tasks.open.iter().find(|state| state.task.id == id) {
            Some(state) if state.history.seen() > EventId::START => Ok(state.clone()),
            _ => self.whole_state(id).await,
        }
    }

    pub async fn whole_state(&self, id: &str) -> Result<Arc<State>, StepError> {
        self.call("task_state", Some(id), async |call| team::read_state(&call, id).await).await
    }

    /// Gives the task as its last step left it. tack refuses a step if the task has moved on.
    pub async fn act(
        &self,
        tool: &str,
        state: &Arc<State>,
        action: Action<'_>,
    ) -> Result<Task, StepError> {
        let steps = async |call: Call<'_>| {
            let mut executor = Executor::new(&call, &self.name, state.clone());
            executor.apply(&action).await?;
            Ok(executor.task)
        };
        self.call(tool, Some(&state.task.id), steps).await
    }

    pub async fn record(&self, state: &Arc<State>, outcome: Landing<'_>) -> Result<(), StepError> {
        let seen = Some(state.history.seen());
        self.act("record_landing", state, Action::Land { outcome, seen }).await.map(drop)
    }

    /// For a task that is held under this name.
    pub async fn release(&self, id: &str) -> Result<(), StepError> {
        let release = Command::write("release").task(id);
        self.call("release", Some(id), async |call| call.step(release).await).await.map(drop)
    }

    /// With this label, `approve` leaves a task to be landed, and does not complete it. True if it
    /// was added.
    pub async fn label_for_landing(&self, task: &Task) -> Result<bool, StepError> {
        if task.has_label(NEEDS_LANDING) {
            return Ok(false);
        }
        let update = Command::write("update").task(&task.id).option("add_label", [NEEDS_LANDING]);
        self.call("update", Some(&task.id), async |call| call.step(update).await).await?;
        Ok(true)
    }

    /// The task as `take` would give it, and the project's memo.
    pub async fn briefing(&self, state: &State) -> Result<(Value, String), StepError> {
        let steps = async |call: Call<'_>| {
            let briefing = team::briefing(&call, state, 0).await?;
            let memo: Value = call.step(Command::new("memo")).await?.parse()?;
            Ok((briefing, memo["text"].as_str().unwrap_or_default().into()))
        };
        self.call("take", Some(&state.task.id), steps).await
    }

    pub async fn labelled(&self, label: &str) -> Result<Vec<Task>, StepError> {
        let list = Command::new("list").option("label", [label]);
        self.call("task_states", None, async |call| tasks::list(&call, list).await).await
    }
}

/// The scheduler and its jobs share one read for each change of the board's file.
async fn read_if_changed(call: &Call<'_>) -> Result<Tasks, StepError> {
    let watcher = call.board.watcher(&call.gateway.launcher).await;
    team::read_tasks_as_of(call, watcher.unchanged_since()).await
}

/// Every board has a T-000001. The time keeps it from the branch of another board's.
pub fn unique_name(task: &Task) -> String {
    format!("{}-{:x}", task.id, task.created_at.as_second())
}
