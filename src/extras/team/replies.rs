//! Parts that several of the team's replies share.

use serde_json::{Map, Value, json};

use super::{events::EventId, history::Entry, notes::Kind, state::State, without_nulls};
use crate::{call::Call, error::Failure, extras::links::Links};

/// How much of other agents' notes one reply puts into a model's context.
pub const NOTES_BYTES: usize = 8_000;
/// What a note's writer and punctuation add to its text.
const ENTRY_OVERHEAD_BYTES: usize = 40;
const MAX_EVENTS: usize = 20;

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
pub fn others_notes(State { history, .. }: &State, me: &str) -> Value {
    let others = history.since_claim_of(me).filter(|entry| entry.by != me && is_plain_note(entry));
    newest(others, NOTES_BYTES).into_iter().map(note).collect()
}

/// These events of a task, as rows like those of `changes`, with whole texts.
pub fn events(state: &State, ids: &[EventId]) -> Value {
    let entries = ids.iter().filter_map(|id| state.history.entry(*id)).take(MAX_EVENTS);
    entries.map(|entry| super::tools::changes::row(&entry.event, usize::MAX)).collect()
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
