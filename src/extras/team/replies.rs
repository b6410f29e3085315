//! Parts that several of the team's replies share.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    clip,
    events::{Event, EventId},
    history::Entry,
    notes::Kind,
    state::State,
    without_nulls,
};
use crate::{
    call::Call,
    error::Failure,
    extras::{links::Links, toolsets::tasks::Status},
};

/// How much of other agents' notes one reply puts into a model's context.
pub const NOTES_BYTES: usize = 8_000;
/// What a note's writer and punctuation add to its text.
const ENTRY_OVERHEAD_BYTES: usize = 40;
const MAX_EVENTS: usize = 20;

/// The reply of a tool that is one action on one task.
#[derive(Serialize, Deserialize)]
pub struct ActionReply {
    pub document: String,
    pub changed: bool,
    pub task: TaskAfterAction,
    pub round: usize,
    pub url: Option<String>,
    /// For a hand-in: what others have noted since the claim.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Value>,
    pub seen: Option<EventId>,
    /// What came during the call, too late to refuse it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<EventRow>,
    /// What the action's steps add.
    #[serde(flatten)]
    pub added: Value,
}

#[derive(Serialize, Deserialize)]
pub struct TaskAfterAction {
    pub id: String,
    pub status: Status,
    pub assignee: Option<String>,
    pub claimed_by: Option<String>,
}

/// An event in brief.
#[derive(Serialize, Deserialize)]
pub struct EventRow {
    pub id: EventId,
    pub by: String,
    pub task_id: Option<String>,
    pub event: String,
    pub detail: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<String>,
    /// Whether refs are left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
}

impl EventRow {
    pub fn of(event: &Event, detail_bytes: usize) -> Self {
        let text = |key: &str| event.text(key);
        let moved = text("from").zip(text("to")).map(|(from, to)| format!("{from}>{to}"));
        let parts = [
            moved.as_deref(),
            text("text"),
            text("reason"),
            text("status"),
            text("prerequisite_id"),
        ];
        let detail =
            parts.into_iter().flatten().chain(event.fields()).collect::<Vec<_>>().join(" ");
        Self {
            id: event.id,
            by: event.actor.clone(),
            task_id: event.task_id.clone(),
            event: event.event_type.trim_start_matches("task.").into(),
            detail: (!detail.is_empty()).then(|| clip(&detail, detail_bytes)),
            refs: event.refs(),
            cut: false,
        }
    }
}

/// As JSON with no field that is null, since every byte of a reply goes into a model's context.
pub fn compact(reply: &impl Serialize) -> Value {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(drop_nulls);
            }
            _ => {}
        }
    }
    let mut value = json!(reply);
    drop_nulls(&mut value);
    value
}

pub fn url(call: &Call<'_>, id: &str) -> Option<String> {
    Links::of(call.gateway).to_task(&call.board, id)
}

/// The newest entries that fit in `budget` bytes, and at least one. Both lists are oldest first.
pub fn newest<'a>(
    entries: impl DoubleEndedIterator<Item = &'a Entry>,
    budget: usize,
) -> Vec<&'a Entry> {
    let mut used = 0;
    let fits = |entry: &&Entry| {
        let is_first = used == 0;
        used += entry.whole().len() + entry.refs.concat().len() + ENTRY_OVERHEAD_BYTES;
        is_first || used <= budget
    };
    let mut newest: Vec<_> = entries.rev().take_while(fits).collect();
    newest.reverse();
    newest
}

/// Notes that have no part in the hand-offs, and the owner's messages.
pub fn is_plain_note(entry: &Entry) -> bool {
    entry.is_any(&[Kind::Note, Kind::Amendment, Kind::Mismatch])
}

/// A note for an agent to read.
pub fn note(entry: &Entry) -> Value {
    without_nulls(json!({"by": entry.by, "text": entry.whole(), "refs": entry.refs}))
}

/// What others have noted since `me` claimed the task.
pub fn others_notes(State { history, .. }: &State, me: &str) -> Vec<Value> {
    let others = history.since_claim_of(me).filter(|entry| entry.by != me && is_plain_note(entry));
    newest(others, NOTES_BYTES).into_iter().map(note).collect()
}

/// These events of a task, as rows like those of `changes`, with whole texts.
pub fn events(state: &State, ids: &[EventId]) -> Vec<EventRow> {
    let entries = ids.iter().filter_map(|id| state.history.entry(*id)).take(MAX_EVENTS);
    entries.map(|entry| EventRow::of(&entry.event, usize::MAX)).collect()
}

/// What the owner has changed and written.
pub struct Amendments<'a> {
    /// Each field's name, and its value now.
    pub changed: Vec<(&'static str, &'a str)>,
    pub messages: Vec<&'a Entry>,
}

impl<'a> Amendments<'a> {
    pub fn since(State { task, history }: &'a State, event: EventId) -> Self {
        let mut changed = vec![
            ("title", task.title.as_str()),
            ("description", &task.description),
            ("priority", &task.priority),
        ];
        changed.retain(|(name, _)| history.after(event).any(|entry| entry.changes(name)));
        let is_message = |entry: &&Entry| entry.is_any(&[Kind::Amendment, Kind::Mismatch]);
        Self { changed, messages: history.after(event).filter(is_message).collect() }
    }
}

/// Refuses a holder's call of `tool`, with what the owner has amended after the event `since`.
pub fn amended(state: &State, since: EventId, tool: &str) -> Failure {
    let Amendments { changed, messages } = Amendments::since(state, since);
    let changed = changed.into_iter().map(|(name, value)| (name.to_owned(), json!(value)));
    let messages = messages.into_iter().map(|entry| json!({"by": entry.by, "text": entry.text}));
    let (lost, then) = match tool {
        "hand_in" => ("report", "make the work fit, and call `hand_in` again".into()),
        "ask" => ("question", "and call `ask` again if they leave it open".into()),
        _ => (tool, format!("and call `{tool}` again, to fit them")),
    };
    let message = format!(
        "{} was amended while you worked on it, so your {lost} is not recorded. Read \
         details.changed and details.messages, {then}.",
        state.task.id
    );
    Failure::new(super::CONFLICT, message)
        .detail("status", state.task.status.to_string())
        .detail("changed", changed.collect::<Map<_, _>>())
        .detail("messages", messages.collect::<Value>())
}
