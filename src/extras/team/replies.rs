//! Parts that several of the team's replies share.

use serde_json::{Value, json};

use super::{history::Entry, notes::Kind, state::State, without_nulls};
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
    entry.is(Kind::Note) || entry.is(Kind::Amendment)
}

/// A note for an agent to read.
pub fn note(entry: &Entry) -> Value {
    without_nulls(json!({"by": entry.by, "text": entry.whole(), "refs": entry.refs}))
}

/// What others have noted since `me` claimed the task.
pub fn others_notes(State { history, .. }: &State, me: &str) -> Value {
    let since_claim = history.after(history.claimed_at(me));
    let others = since_claim.filter(|entry| entry.by != me && is_plain_note(entry));
    newest(others, NOTES_BYTES).into_iter().map(note).collect()
}

/// These events of a task, as rows like those of `changes`, with whole texts.
pub fn events(state: &State, ids: &[u64]) -> Value {
    let entries = ids.iter().filter_map(|id| state.history.entry(*id)).take(MAX_EVENTS);
    entries.map(|entry| super::tools::changes::row(&entry.event, usize::MAX)).collect()
}

/// Tells a holder what the owner has changed after the event `since`.
pub fn amended(State { task, history, .. }: &State, since: u64) -> Failure {
    let fields =
        [("title", &task.title), ("description", &task.description), ("priority", &task.priority)];
    let changed = fields.iter().filter(|(name, _)| history.after(since).any(|e| e.changes(name)));
    let changed: serde_json::Map<_, _> =
        changed.map(|(name, value)| (name.to_string(), json!(value))).collect();
    let messages = history.after(since).filter(|entry| entry.is(Kind::Amendment));
    let messages = messages.map(|entry| json!({"by": entry.by, "text": entry.text}));
    let message = format!(
        "{} was amended while you worked on it, so your report is not recorded. Read \
         details.changed and details.messages, make the work fit, and call `hand_in` again.",
        task.id
    );
    Failure::new(super::CONFLICT, message)
        .detail("status", task.status.as_str())
        .detail("changed", changed)
        .detail("messages", messages.collect::<Value>())
}
