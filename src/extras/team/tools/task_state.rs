//! `task_state` and `task_states`: the team's states as data, for the page and the terminal.

use std::{collections::HashSet, num::NonZeroU64, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    extras::{
        team::{
            cache,
            check_record::CheckRecord,
            diff::whole_check,
            events::{self, EventId},
            executor::with_history,
            history::Entry,
            notes::Kind,
            replies::newest,
            runs::Runs,
            state::State,
            summary::Viewer,
            without_nulls,
        },
        toolsets::tasks::{self, Status, Task},
    },
    tack::{Command, Document},
    tools::{ToolInfo, values::TaskId},
};

/// For the notes, and again for a page of history.
const PAGE_BYTES: usize = 24_000;
const PAGE_ENTRIES: usize = 50;
const MAX_FILES: usize = 100;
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
        let task = &state.task;
        let prerequisites = if task.depends_on.is_empty() {
            Vec::new()
        } else {
            related(&call, "deps", id).await?
        };
        let dependents = related(&call, "dependents", id).await?;

        let view = |entry: &Entry| view(&state, entry);
        let question = open_question(&state);
        let all_notes = notes(&state, question);
        let newest_notes = newest(all_notes.iter().copied(), PAGE_BYTES);
        let older_notes = all_notes.len() - newest_notes.len();
        let page = HistoryPage::of(&state, self.before.map(Into::into));
        let runs = Runs::of(&call).await;
        let details = json!({
            "task": {"title": task.title, "description": task.description, "created_at": task.created_at},
            "report": state.report().map(view),
            "verdict": state.verdict().map(view),
            "approval": state.approval().map(view),
            "question": question.map(|Entry { id, by, at, .. }| {
                json!({"id": id, "by": by, "at": at, "kind": Kind::Question, "text": state.question()})
            }),
            "checked": whole_check(runs.folder(), &state).map(|it| it.cut_to(MAX_FILES)),
            "edited": state.history.entry(state.history.last_edit).map(|edit| edit.id),
            "cancelled_from": state.history.cancelled_from.filter(|_| task.status == Status::Cancelled),
            "own_work": call.actor.is_some_and(|me| state.history.is_work_of(me)).then_some(true),
            "usage": runs.usage_of(&task.id),
            "older_notes": (older_notes > 0).then_some(older_notes),
            "notes": newest_notes.into_iter().map(view).collect::<Value>(),
            "before": page.next_before,
            "prerequisites": prerequisites,
            "dependents": dependents,
        });

        let mut reply = json!({"document": "task_state", "actor": call.actor});
        let summary = json!(Viewer::of(&call).summary(&state));
        for part in [summary, details].map(without_nulls) {
            for (key, value) in part.as_object().into_iter().flatten() {
                reply[key] = value.clone();
            }
        }
        reply["history"] = page.entries.into_iter().map(view).collect();
        Ok(Document::own(reply))
    }
}

struct HistoryPage<'a> {
    entries: Vec<&'a Entry>,
    /// The `before` that gets the older entries, if there are any.
    next_before: Option<EventId>,
}

impl<'a> HistoryPage<'a> {
    fn of(state: &'a State, before: Option<EventId>) -> Self {
        let all = &state.history.entries;
        let end = all.partition_point(|entry| before.is_none_or(|before| entry.id < before));
        let entries = newest(all[end.saturating_sub(PAGE_ENTRIES)..end].iter(), PAGE_BYTES);
        let has_older = entries.len() < end;
        Self { next_before: entries.first().filter(|_| has_older).map(|first| first.id), entries }
    }
}

/// The note that asked the open question, or if there was none, the event that blocked the task.
fn open_question(state: &State) -> Option<&Entry> {
    let text = state.question()?;
    let block = state.block_entry()?;
    let noted = state.history.open_question.as_ref();
    let noted = noted.filter(|note| note.text.trim_end() == text && note.by == block.by);
    Some(noted.unwrap_or(block))
}

/// All that was written, but for routine records and what has a key of its own in the reply.
fn notes<'a>(state: &'a State, question: Option<&Entry>) -> Vec<&'a Entry> {
    let with_own_key = [state.report(), state.verdict(), state.approval(), question];
    let routine = [Kind::Report, Kind::AmendmentRead, Kind::LandingWaits, Kind::Checked];
    let is_listed = |entry: &&Entry| {
        let has_own_key = with_own_key.iter().flatten().any(|other| other.id == entry.id);
        entry.is_written() && !has_own_key && !entry.is_any(&routine)
    };
    state.history.entries.iter().filter(is_listed).collect()
}

fn view(state: &State, entry: &Entry) -> Value {
    let (kind, text) = entry.shown();
    let (text, refs) = match CheckRecord::read(text).filter(|_| kind == Kind::Checked) {
        Some(record) => (record.check.sentence(), vec![format!("commit:{}", record.commit)]),
        None if kind == Kind::AmendmentRead => ("", Vec::new()),
        None => (text, entry.refs.clone()),
    };
    let is_not = |counting: Option<&Entry>| counting.is_none_or(|other| other.id != entry.id);
    let is_outdated = match kind {
        Kind::Report => is_not(state.report()),
        Kind::Pass => is_not(state.verdict()),
        Kind::Approval => is_not(state.approval()),
        Kind::Checked => state.checked().is_none() || is_not(state.history.last(Kind::Checked)),
        _ => false,
    };
    let text = Some(text).filter(|text| !text.is_empty());
    let detail = Some(&entry.detail).filter(|detail| !detail.is_empty());
    without_nulls(json!({
        "id": entry.id, "by": entry.by, "at": entry.at, "kind": kind, "text": text,
        "refs": refs, "detail": detail, "outdated": is_outdated.then_some(true),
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
        let open = cache::open_tasks(&call).await?;
        let viewer = Viewer::of(&call);
        let wanted: HashSet<_> = self.task_ids.iter().map(|id| &id.0).collect();
        let chosen =
            open.iter().filter(|state| wanted.is_empty() || wanted.contains(&state.task.id));
        let tasks: Value =
            chosen.map(|state| without_nulls(json!(viewer.summary(state)))).collect();
        Ok(Document::own(json!({"document": "task_states", "tasks": tasks})))
    }
}
