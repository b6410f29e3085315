//! `task_state` and `task_states`: the team's states as data, for the page and the terminal.

use std::{collections::HashSet, num::NonZeroU64, ops::Not, sync::Arc};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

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
            replies::{compact, newest},
            run_folder::Usage,
            runs::Runs,
            state::{Phase, State},
            summary::{Summary, Viewer},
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

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub document: String,
    pub actor: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
    pub task: Texts,
    /// The last event that changed its title or description.
    pub edited: Option<EventId>,
    pub cancelled_from: Option<Status>,
    /// Whether the caller may not decide on it, as its author.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub own_work: bool,
    pub report: Option<EntryRow>,
    pub verdict: Option<EntryRow>,
    pub approval: Option<EntryRow>,
    pub question: Option<EntryRow>,
    pub checked: Option<CheckRecord>,
    pub usage: Option<Usage>,
    pub older_notes: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<EntryRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prerequisites: Vec<Related>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependents: Vec<Related>,
    /// The argument that gets older history, if there is any.
    pub before: Option<EventId>,
    pub history: Vec<EntryRow>,
}

#[derive(Serialize, Deserialize)]
pub struct Texts {
    pub title: String,
    pub description: String,
    pub created_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct EntryRow {
    pub id: EventId,
    pub by: String,
    pub at: Timestamp,
    pub kind: Kind,
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<String>,
    /// The new status, the changed fields, or a prerequisite.
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub outdated: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Related {
    id: String,
    title: String,
    status: Status,
    state: Phase,
    holder: Option<String>,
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
        let (page, before) = page_of_history(&state, self.before.map(Into::into));
        let runs = Runs::of(&call).await;
        let history = &state.history;
        let Task { title, description, created_at, .. } = task.clone();
        Ok(Document::own(compact(&Reply {
            document: "task_state".into(),
            actor: call.actor.map(Into::into),
            summary: Viewer::of(&call).summary(&state, &runs),
            task: Texts { title, description, created_at },
            edited: history.entry(history.last_edit).map(|edit| edit.id),
            cancelled_from: history.cancelled_from.filter(|_| task.status == Status::Cancelled),
            own_work: call.actor.is_some_and(|me| history.is_work_of(me)),
            report: state.report().map(view),
            verdict: state.verdict().map(view),
            approval: state.approval().map(view),
            question: question.map(|entry| EntryRow {
                kind: Kind::Question,
                text: state.question().map(Into::into),
                detail: None,
                ..view(entry)
            }),
            checked: whole_check(runs.folder.as_ref(), &state).map(|it| it.cut_to(MAX_FILES)),
            usage: runs.usage_of(&task.id),
            older_notes: (older_notes > 0).then_some(older_notes),
            notes: newest_notes.into_iter().map(view).collect(),
            prerequisites,
            dependents,
            before,
            history: page.into_iter().map(view).collect(),
        })))
    }
}

/// The newest entries before that event, and the `before` that gets older ones, if there are any.
fn page_of_history(state: &State, before: Option<EventId>) -> (Vec<&Entry>, Option<EventId>) {
    let all = &state.history.entries;
    let end = all.partition_point(|entry| before.is_none_or(|before| entry.id < before));
    let entries = newest(all[end.saturating_sub(PAGE_ENTRIES)..end].iter(), PAGE_BYTES);
    let next_before = entries.first().filter(|_| entries.len() < end).map(|first| first.id);
    (entries, next_before)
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

fn view(state: &State, entry: &Entry) -> EntryRow {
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
    let if_any = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    EntryRow {
        id: entry.id,
        by: entry.by.clone(),
        at: entry.at,
        kind,
        text: if_any(text),
        refs,
        detail: if_any(&entry.detail),
        outdated: is_outdated,
    }
}

/// The tasks that tack's command `how` lists, each with its state.
async fn related(call: &Call<'_>, how: &str, id: &str) -> Result<Vec<Related>, StepError> {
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
        let Task { id, title, status, .. } = state.task.clone();
        Related { id, title, status, state: state.phase(), holder: state.holder().map(Into::into) }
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
        let runs = Runs::of(&call).await;
        let wanted: HashSet<_> = self.task_ids.iter().map(|id| &id.0).collect();
        let chosen =
            open.iter().filter(|state| wanted.is_empty() || wanted.contains(&state.task.id));
        let tasks: Vec<_> = chosen.map(|state| compact(&viewer.summary(state, &runs))).collect();
        Ok(Document::own(json!({"document": "task_states", "tasks": tasks})))
    }
}
