//! What a task's history says: who did the work, and what was reported, asked and decided.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::remark::{Kind, Remark};
use crate::{
    call::{Call, StepError},
    extras::toolsets::tasks::{MAX_LIST_BYTES, Task},
    tack::Command,
};

/// The blocked reason that keeps passed work from reviewers starts with this.
pub const PASSED: &str = "Passed review; waiting for a person";
/// So many of the board's newest events tell the stories of a day's tasks in one run.
const RECENT_EVENTS: i64 = 2_000;

#[derive(Clone, Deserialize)]
pub struct Event {
    pub id: u64,
    pub actor: String,
    pub event_type: String,
    pub task_id: Option<String>,
    #[serde(default)]
    pub payload: Value,
}

impl Event {
    pub fn updates(&self, field: &str) -> bool {
        self.payload["fields"]
            .as_array()
            .is_some_and(|fields| fields.iter().any(|name| name == field))
    }
}

/// Oldest first.
pub async fn events(call: &Call<'_>, history: Command) -> Result<Vec<Event>, StepError> {
    #[derive(Deserialize)]
    struct History {
        items: Vec<Event>,
    }
    let mut events =
        call.step(history.output_limit(MAX_LIST_BYTES)).await?.parse::<History>()?.items;
    events.sort_by_key(|event| event.id);
    Ok(events)
}

/// A negative count is all.
pub async fn newest(call: &Call<'_>, count: i64) -> Result<Vec<Event>, StepError> {
    events(call, Command::new("history").option("limit", [count])).await
}

#[derive(Default)]
pub struct Story {
    pub events: Vec<Event>,
    pub remarks: Vec<Remark>,
    /// Who last took it into `in_progress`.
    pub author: Option<String>,
    /// The event that last put it in review, and its actor.
    pub handed_in: Option<(u64, String)>,
    /// Who last set or cleared its blocked reason, and whether it is to go back to them.
    pub blocked_by: Option<(String, bool)>,
    pub blocked_at: u64,
    last_edit: u64,
    /// The event at which each agent last claimed it.
    pub claims: HashMap<String, u64>,
}

impl Story {
    pub async fn of(call: &Call<'_>, id: &str) -> Result<Self, StepError> {
        Ok(Self::told_by(events(call, Command::new("history").task(id)).await?))
    }

    /// The ends of the stories of all tasks that changed lately. One that has an `author` is whole
    /// as far as its review goes.
    pub async fn recent(call: &Call<'_>) -> Result<HashMap<String, Self>, StepError> {
        let mut by_task = HashMap::<_, Vec<_>>::new();
        for event in newest(call, RECENT_EVENTS).await? {
            by_task.entry(event.task_id.clone().unwrap_or_default()).or_default().push(event);
        }
        Ok(by_task.into_iter().map(|(id, events)| (id, Self::told_by(events))).collect())
    }

    fn told_by(events: Vec<Event>) -> Self {
        let mut story = Self::default();
        let mut holder = None;
        for event in &events {
            let (id, actor, payload) = (event.id, &event.actor, &event.payload);
            let as_holder = holder.as_ref() == Some(actor);
            let remark = |kind, text: &str| Remark {
                kind,
                id,
                by: actor.clone(),
                text: text.into(),
                as_holder,
            };
            match (event.event_type.as_str(), payload["to"].as_str()) {
                ("note", _) => {
                    let whole = payload["text"].as_str().unwrap_or_default();
                    let (kind, text) = Kind::read(whole);
                    // Or anyone could put words in the author's mouth, and void a pass.
                    let is_hearsay = kind == Kind::Report && !story.is_work_of(actor);
                    story.remarks.push(if is_hearsay {
                        remark(Kind::Note, whole)
                    } else {
                        remark(kind, text)
                    });
                }
                ("task.updated", _) => {
                    if event.updates("title") || event.updates("description") {
                        story.last_edit = id;
                    }
                    if event.updates("blocked_reason") {
                        story.blocked_by = Some((actor.clone(), as_holder));
                        story.blocked_at = id;
                    }
                }
                ("task.rejected", _) => {
                    if story.verdict().is_none_or(|verdict| verdict.kind != Kind::Changes) {
                        story.remarks.push(remark(
                            Kind::Changes,
                            payload["reason"].as_str().unwrap_or_default(),
                        ));
                    }
                    holder.clone_from(&story.author);
                }
                ("task.claimed", to) | ("task.status_changed", to @ Some("in_progress")) => {
                    holder = Some(actor.clone());
                    story.claims.insert(actor.clone(), id);
                    if to == Some("in_progress") {
                        story.author = Some(actor.clone());
                    }
                }
                (_, Some(to)) => {
                    holder = None;
                    if to == "review" && payload["from"] != "review" {
                        story.handed_in = Some((id, actor.clone()));
                    }
                    // A reviewer has no more to do with it.
                    if payload["from"] == "review" && to != "review" {
                        story.blocked_by.iter_mut().for_each(|(_, as_holder)| *as_holder = false);
                    }
                }
                _ => {}
            }
        }
        Self { events, ..story }
    }

    /// The id of its newest event.
    pub fn seen(&self) -> u64 {
        self.events.last().map_or(0, |event| event.id)
    }

    pub fn latest(&self, kind: Kind) -> Option<&Remark> {
        self.remarks.iter().rfind(|remark| remark.kind == kind)
    }

    pub fn is_work_of(&self, actor: &str) -> bool {
        let hands = self.author.iter().chain(self.handed_in.iter().map(|(_, by)| by));
        let hands = hands.chain(self.latest(Kind::Report).map(|report| &report.by));
        // A sub-agent is `AGENT:NAME`, and is one with its parent and its siblings.
        hands.into_iter().any(|hand| hand.split(':').next() == actor.split(':').next())
    }

    /// The event since which the work in review has been as it is.
    fn offered(&self) -> Option<u64> {
        let reported = self.latest(Kind::Report).map_or(0, |report| report.id);
        Some(self.handed_in.as_ref()?.0.max(reported).max(self.last_edit))
    }

    /// Whether this agent is in the middle of a review of what has changed since.
    pub fn has_overtaken(&self, reviewer: &str) -> bool {
        self.claims.get(reviewer).is_some_and(|claimed| {
            let has_decided = self
                .remarks
                .iter()
                .any(|remark| remark.is_verdict() && remark.by == reviewer && remark.id > *claimed);
            !has_decided && Some(*claimed) < self.offered()
        })
    }

    /// The last word of somebody else on the work as it stands.
    pub fn verdict(&self) -> Option<&Remark> {
        let offered = self.offered()?;
        self.remarks.iter().rfind(|remark| {
            remark.is_verdict() && remark.id > offered && !self.is_work_of(&remark.by)
        })
    }

    pub fn has_passed(&self) -> bool {
        self.verdict().is_some_and(|verdict| verdict.kind == Kind::Pass)
    }

    pub fn open_question(&self) -> Option<&Remark> {
        self.latest(Kind::Question)
            .filter(|asked| self.latest(Kind::Answer).is_none_or(|answer| answer.id < asked.id))
    }

    /// The remark that this call has already written, if it is a repeat.
    pub fn repeated(&self, kind: Kind, by: &str, text: &str) -> Option<&Remark> {
        let own = self.remarks.iter().rfind(|remark| remark.kind == kind && remark.by == by);
        own.filter(|remark| remark.text == text && self.is_since_claim(remark))
    }

    /// Whether its writer has not claimed the task again since.
    pub fn is_since_claim(&self, remark: &Remark) -> bool {
        self.claims.get(&remark.by).is_none_or(|claimed| *claimed < remark.id)
    }

    pub fn is_handed_in_after(&self, remark: &Remark) -> bool {
        self.handed_in.as_ref().is_some_and(|(id, _)| *id > remark.id)
    }
}

pub fn is_parked_as_passed(task: &Task) -> bool {
    task.status == "review"
        && task.blocked_reason.as_ref().is_some_and(|reason| reason.starts_with(PASSED))
}

/// Any other blocked reason waits for a person too, whoever set it and however.
pub fn question(task: &Task) -> Option<&str> {
    let reason =
        task.blocked_reason.as_deref().filter(|_| task.is_open() && !is_parked_as_passed(task))?;
    if reason.starts_with(PASSED) {
        return Some("It had passed, and was then moved out of review. What is to be done?");
    }
    Some(reason.strip_prefix(Kind::Question.prefix()).unwrap_or(reason))
}
