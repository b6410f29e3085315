//! All that an agent needs to start on a task. `take` replies with it, and `run` puts it in a prompt.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    cache::in_parallel,
    check_record::CheckRecord,
    clip,
    diff::whole_check,
    executor::with_history,
    notes::{Kind, shown_labels},
    replies::{self, NOTES_BYTES},
    runs,
    state::State,
    without_nulls,
};
use crate::{
    call::{Call, StepError},
    extras::toolsets::tasks::{self, Task},
    tack::Command,
};

const MAX_FILES: usize = 60;
const MAX_PREREQUISITES: usize = 20;
const REPORT_START_BYTES: usize = 300;

/// It leaves out the newest `skip_notes` notes. It runs tack only for a task with prerequisites.
pub async fn briefing(
    call: &Call<'_>,
    state: &State,
    skip_notes: usize,
) -> Result<Value, StepError> {
    let State { task, history } = state;
    let feedback = history.entries.iter().filter(|entry| entry.is_feedback()).map(|changes| {
        without_nulls(json!({"by": changes.by, "text": changes.text, "refs": changes.refs}))
    });
    let answers = history.all(Kind::Answer).map(|answer| {
        without_nulls(json!({"question": answer.question, "answer": answer.text, "by": answer.by}))
    });
    let mut notes = Vec::from_iter(history.entries.iter().filter(|e| replies::is_plain_note(e)));
    notes.truncate(notes.len().saturating_sub(skip_notes));
    let shown = replies::newest(notes.iter().copied(), NOTES_BYTES);
    let older_notes = Some(notes.len() - shown.len()).filter(|older| *older > 0);
    Ok(without_nulls(json!({
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "priority": task.priority,
        "round": state.round(),
        "labels": shown_labels(task),
        "depends_on": task.depends_on,
        "blocked_reason": task.blocked_reason,
        "description": task.description,
        "prerequisites": prerequisites(call, task).await?,
        "author": history.author.as_ref().filter(|_| state.is_in_review()),
        "report": state.report().map(|report| &report.text),
        "refs": state.report().map(|report| &report.refs),
        "checked": checked(call, state).await,
        // A task that was reopened starts from a base that has its earlier work.
        "landed_before": history.last(Kind::Landed).map(|landed| &landed.text),
        "feedback": feedback.collect::<Value>(),
        "answers": answers.collect::<Value>(),
        "notes": shown.into_iter().map(replies::note).collect::<Value>(),
        "older_notes": older_notes,
    })))
}

/// For a reviewer.
async fn checked(call: &Call<'_>, state: &State) -> Option<CheckRecord> {
    state.checked().filter(|_| state.is_in_review())?;
    Some(whole_check(runs::folder_of(call).await.as_ref(), state)?.cut_to(MAX_FILES))
}

/// What the task builds on, and where that is.
async fn prerequisites(call: &Call<'_>, task: &Task) -> Result<Vec<Value>, StepError> {
    if task.depends_on.is_empty() {
        return Ok(Vec::new());
    }
    let mut all = tasks::list(call, Command::new("deps").task(&task.id)).await?;
    all.truncate(MAX_PREREQUISITES);
    let line = |state: Arc<State>| {
        let report = state.report();
        without_nulls(json!({
            "id": state.task.id,
            "title": state.task.title,
            "refs": report.map(|report| &report.refs),
            "report": report.map(|report| clip(&report.text, REPORT_START_BYTES)),
        }))
    };
    let states = in_parallel(all, |task| with_history(call, task)).await?;
    Ok(states.into_iter().map(line).collect())
}
