//! `task_state` and `task_states`: the team's states as data, for the page and for `run`.

use std::{num::NonZeroU64, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    extras::{
        team::{
            cache,
            events::{self, EventId},
            executor::with_history,
            history::Entry,
            notes::Kind,
            replies::newest,
            state::State,
            summary::Viewer,
            without_nulls,
        },
        toolsets::tasks::{self, Task},
    },
    tack::{Command, Document},
    tools::{ToolInfo, values::TaskId},
};

/// For the notes, and again for a page of history.
const PAGE_BYTES: usize = 24_000;
const PAGE_ENTRIES: usize = 50;
const MAX_RELATED_TASKS: usize = 100;

/// Read where one task stands: its state, the report, verdict, question and notes that count, and
/// its newest history.
#[derive(Deserialize, JsonSchema)]
pub struct TaskState {
    task_id: TaskId,
    /// For older history: before, in the last reply
    before: Option<NonZeroU64>,
}

impl Recipe for TaskState {
    const INFO: ToolInfo = ToolInfo::read("task_state", "Read a task's state");

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        // The history comes first, so that `seen` is never newer than the task that is shown.
        let id = &self.task_id.0;
        let events = events::of_task(&call, id).await?;
        let state = State::of(tasks::show(&call, id).await?, &events);
        let State { task, history, .. } = &state;

        let before = self.before.map_or(EventId(u64::MAX), Into::into);
        let earlier = &history.entries[..history.entries.partition_point(|e| e.id < before)];
        let page = newest(earlier[earlier.len().saturating_sub(PAGE_ENTRIES)..].iter(), PAGE_BYTES);
        let open_question = state.question().and_then(|text| {
            let block = state.block_entry()?;
            let noted =
                history.open_question.as_ref().filter(|asked| asked.text.trim_end() == text);
            let Entry { id, by, at, .. } =
                noted.filter(|asked| asked.by == block.by).unwrap_or(block);
            Some(json!({"id": id, "by": by, "at": at, "kind": Kind::Question, "text": text}))
        });
        let counting = [state.report(), state.verdict(), state.approval()];
        let is_a_note = |entry: &&Entry| {
            let has_panel = counting.iter().flatten().any(|other| other.id == entry.id)
                || open_question.as_ref().is_some_and(|question| question["id"] == entry.id.0);
            let minor = [Kind::Report, Kind::AmendmentRead, Kind::LandingWaits, Kind::Checked];
            entry.is_written() && !has_panel && !entry.is_any(&minor)
        };
        let all_notes = || history.entries.iter().filter(is_a_note);
        let notes = newest(all_notes(), PAGE_BYTES);
        let view = |entry: &Entry| view(&state, entry);
        let [report, verdict, approval] = counting.map(|entry| entry.map(view));

        let prerequisites = match task.depends_on.is_empty() {
            true => Vec::new(),
            false => related(&call, "deps", id).await?,
        };
        let dependents = related(&call, "dependents", id).await?;

        let mut reply = json!({"document": "task_state", "actor": call.actor});
        let more = json!({
            "task": {"title": task.title, "description": task.description, "created_at": task.created_at},
            "report": report,
            "verdict": verdict,
            "approval": approval,
            "question": open_question,
            "checked": state.checked(),
            "older_notes": Some(all_notes().count() - notes.len()).filter(|older| *older > 0),
            "notes": notes.into_iter().map(view).collect::<Value>(),
            "before": page.first().filter(|_| page.len() < earlier.len()).map(|first| first.id),
            "prerequisites": prerequisites,
            "dependents": dependents,
        });
        for part in [json!(Viewer::of(&call).summary(&state)), more].map(without_nulls) {
            part.as_object().into_iter().flatten().for_each(|(k, v)| reply[k] = v.clone());
        }
        reply["history"] = page.into_iter().map(view).collect();
        Ok(Document::own(reply))
    }
}

fn view(state: &State, entry: &Entry) -> Value {
    let (kind, text) = entry.shown();
    let (text, detail) = match kind {
        Kind::AnsweredQuestion => (text, "recorded the question"),
        Kind::AmendmentRead => ("", "was told of the amendment"),
        Kind::Checked => (text.lines().next().unwrap_or_default(), "checked it"),
        Kind::Mismatch => (text, "found that its landing needs a look"),
        _ => (text, entry.detail.as_str()),
    };
    let differs = |counting: Option<&Entry>| counting.is_none_or(|other| other.id != entry.id);
    let is_outdated = match kind {
        Kind::Report => differs(state.report()),
        Kind::Pass => differs(state.verdict()),
        Kind::Approval => differs(state.approval()),
        Kind::Checked => state.checked().is_none() || differs(state.history.last(Kind::Checked)),
        _ => false,
    };
    let [text, detail] = [text, detail].map(|text| Some(text).filter(|text| !text.is_empty()));
    without_nulls(json!({
        "id": entry.id, "by": entry.by, "at": entry.at, "kind": kind, "text": text,
        "refs": entry.refs, "detail": detail, "outdated": is_outdated.then_some(true),
    }))
}

/// The tasks that tack's command `how` lists, each with its state.
async fn related(call: &Call<'_>, how: &str, id: &str) -> Result<Vec<Value>, StepError> {
    let mut related = tasks::list(call, Command::new(how).task(id)).await?;
    related.truncate(MAX_RELATED_TASKS);
    // The fields alone give the state of a closed task, and of one that nobody has worked on.
    let read = |task: Task| async move {
        if task.is_open() && task.version > 1 {
            with_history(call, task).await
        } else {
            Ok(Arc::new(State::of(task, &[])))
        }
    };
    let line = |state: Arc<State>| {
        let Task { id, title, status, .. } = &state.task;
        without_nulls(json!({
            "id": id, "title": title, "status": status, "state": state.phase(),
            "holder": state.holder(),
        }))
    };
    Ok(cache::in_parallel(related, read).await?.into_iter().map(line).collect())
}

/// List the open tasks with their states, most urgent first.
#[derive(Deserialize, JsonSchema)]
pub struct TaskStates {
    /// Default all
    task_ids: Vec<TaskId>,
}

impl Recipe for TaskStates {
    const INFO: ToolInfo = ToolInfo::read("task_states", "List the open tasks' states");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let (open, viewer) = (cache::open_tasks(&call).await?, Viewer::of(&call));
        let wanted: std::collections::HashSet<_> = self.task_ids.iter().map(|id| &id.0).collect();
        let chosen =
            open.iter().filter(|state| wanted.is_empty() || wanted.contains(&state.task.id));
        let tasks: Value =
            chosen.map(|state| without_nulls(json!(viewer.summary(state)))).collect();
        Ok(Document::own(json!({"document": "task_states", "tasks": tasks})))
    }
}
