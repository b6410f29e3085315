//! Tables for the two pure functions. A script such as `w claim; w note Hello` stands for a task.

mod decisions;
mod inbox;
mod landings;
mod states;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    events::{Event, EventId},
    notes::{Block, HAND_BACK, TAKE_OVER},
    runs::Runs,
    state::State,
    summary::{Section, Viewer},
};
use crate::extras::toolsets::tasks::{Blocker, Status, Task};

/// Each name stands for the steps beside it. `w` is a worker, `r` a reviewer and `me` the person.
const SHORTHANDS: [(&str, &str); 8] = [
    ("LANDED", "APPROVED; a-lander note Landed: so; a-lander block; a-lander move done"),
    ("CHECKED", "a-lander note Checked: commit ab12, merged into \"main\". The check passed."),
    ("APPROVED", "PASSED; me note Approved. ; me block approved"),
    ("PASSED", "REVIEWING; r note Verdict: pass. ok; r block passed; r release"),
    ("SENT_BACK", "REVIEWING; r note Verdict: changes. no; r assign w; r move ready"),
    ("REVIEWING", "HANDED_IN; r claim"),
    ("HANDED_IN", "w claim; w note Report: built; w move review"),
    ("ASKED", "w claim; w note Question: tabs?; w block Question: tabs?; w release"),
];

/// What the verb `waits` lets pass. A claim is stale after it.
const LONG_WAIT: SignedDuration = SignedDuration::from_hours(2);

/// Where `me` finds the task in the inbox, at the end of the script.
fn section(script: &str) -> Option<Section> {
    let waits = script.split("; ").filter(|step| *step == "me waits");
    let now = waits.fold(Timestamp::UNIX_EPOCH, |time, _| time + LONG_WAIT);
    Viewer { name: Some("me"), now, stale_after: LONG_WAIT }
        .section(&state(script), &Runs::default())
}

/// Each step is an actor, a verb and a text. It writes the event, and the fields, that tack would.
pub fn state(script: &str) -> State {
    let script = format!("p create; {script}");
    let script = SHORTHANDS.iter().fold(script, |all, (name, steps)| all.replace(name, steps));
    let mut task = Task { status: Status::Ready, dependency_ready: true, ..Task::default() };
    let mut events = Vec::new();
    let mut timestamp = Timestamp::UNIX_EPOCH;
    for (step, id) in script.split("; ").filter(|step| !step.is_empty()).zip(1..) {
        let mut words = step.splitn(3, ' ');
        let actor = words.next().unwrap_or_default();
        let verb = words.next().unwrap_or_default();
        let text = words.next().unwrap_or_default();
        let value = (!text.is_empty()).then(|| text.to_owned());
        let from = task.status.to_string();
        let mut moves = |to: &str, holder: Option<&str>, reason: &str| {
            task.status = serde_json::from_value(json!(to)).unwrap_or_default();
            task.claimed_by = holder.map(Into::into);
            json!({"from": from, "to": to, "reason": reason})
        };
        let claimed = if from == "review" { "review" } else { "in_progress" };
        let released = if from == "review" { "review" } else { "ready" };
        let (event_type, payload) = match verb {
            "create" => ("task.created", json!({})),
            "waits" => {
                timestamp += LONG_WAIT;
                continue;
            }
            "note" => ("note", json!({"text": text})),
            "claim" => ("task.claimed", moves(claimed, Some(actor), "")),
            "take_over" => ("task.claimed", moves(claimed, Some(actor), TAKE_OVER)),
            "get_back" => ("task.claimed", moves(claimed, Some(actor), HAND_BACK)),
            "release" => ("task.released", moves(released, None, "")),
            "move" => ("task.status_changed", moves(text, None, "")),
            "reject" => ("task.rejected", moves("in_progress", Some(actor), text)),
            "edit" => ("task.updated", json!({"fields": [text]})),
            "assign" => {
                task.assignee = value;
                ("task.updated", json!({"fields": ["assignee"]}))
            }
            "unblock_for" => {
                task.assignee = value;
                task.blocked_reason = None;
                ("task.updated", json!({"fields": ["assignee", "blocked_reason"]}))
            }
            "block" => {
                let named = [
                    ("passed", Block::Passed),
                    ("approved", Block::Approved),
                    ("splitting", Block::Splitting),
                ];
                let named = named.iter().find(|(name, _)| *name == text);
                task.blocked_reason = named.map(|(_, block)| block.reason().into()).or(value);
                ("task.updated", json!({"fields": ["blocked_reason"]}))
            }
            "label" => {
                task.labels.push(text.into());
                ("task.updated", json!({"fields": [], "labels": [text]}))
            }
            "unlabel" => {
                task.labels.retain(|label| label != text);
                ("task.updated", json!({"fields": [], "labels": []}))
            }
            _ => {
                assert_eq!(verb, "reopens_prerequisite");
                let code = "prerequisite_unfinished".into();
                task.blockers.push(Blocker { code, task_id: Some("T-000009".into()) });
                task.dependency_ready = false;
                continue;
            }
        };
        events.push(Event {
            id: EventId(id),
            timestamp,
            actor: actor.into(),
            event_type: event_type.into(),
            task_id: None,
            payload,
        });
    }
    State::of(task, &events)
}
