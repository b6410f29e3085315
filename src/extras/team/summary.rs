//! A state in brief, with what depends on the clock: whether it is stale, and where the inbox has it.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    clip,
    events::EventId,
    history::Entry,
    notes::{Kind, shown_labels},
    runs::Runs,
    state::{Land, Phase, Standing, State},
};
use crate::{call::Call, extras::toolsets::tasks::Status};

/// tack's own default for `stale_claim_after`.
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(2);
/// `amend` borrows a claim for a moment. After this long, it was cut short.
const BORROWED_FOR: SignedDuration = SignedDuration::from_mins(1);
const LANDING_OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(10);
/// A task shows in the inbox from this send-back on.
const STUCK_FROM: usize = 3;
const QUESTION_START_BYTES: usize = 200;

/// The inbox's sections, in the order in which it lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Questions,
    Passed,
    Stuck,
    Landing,
    Unreviewed,
    Stale,
    Filed,
}

impl Section {
    pub const ALL: [Self; 7] = [
        Self::Questions,
        Self::Passed,
        Self::Stuck,
        Self::Landing,
        Self::Unreviewed,
        Self::Stale,
        Self::Filed,
    ];

    /// The event with which a task began to wait here. A new priority or label is never that.
    pub fn beginning(self, state: &State) -> Option<&Entry> {
        let history = &state.history;
        match self {
            Self::Questions => state.block_entry(),
            Self::Passed => match state.standing() {
                Standing::Passed { verdict, .. } => Some(verdict),
                _ => state.late_note(),
            },
            Self::Stuck => history.entry(*history.round_ends.last()?),
            Self::Landing if state.mismatch().is_some() => history.last(Kind::Mismatch),
            Self::Landing => state.landing_waits().or(state.failed_landing()).or(state.approval()),
            Self::Unreviewed => history.entry(state.last_revision()),
            Self::Stale => match state.holder() {
                Some(holder) => history.entry(history.claim_of(holder)),
                None => last_change_of_hands(state),
            },
            Self::Filed => history.entry(history.last_shelving),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stale {
    pub why: StaleCause,
    pub by: Option<String>,
    /// Its cancelled prerequisites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StaleCause {
    /// Its holder has shown no life for too long.
    Claimed,
    /// The one agent that may take it has not come for it.
    Assigned,
    NeedsCancelled,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub state: Phase,
    pub priority: String,
    pub seen: EventId,
    pub round: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    pub holder: Option<String>,
    pub held_since: Option<Timestamp>,
    pub reserved_for: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<String>,
    pub question_start: Option<String>,
    pub land: Option<Land>,
    pub landing_waits: Option<String>,
    pub section: Option<Section>,
    pub stale: Option<Stale>,
}

/// Who is looking, and when.
pub struct Viewer<'a> {
    pub name: Option<&'a str>,
    pub now: Timestamp,
    pub stale_after: SignedDuration,
}

impl<'a> Viewer<'a> {
    pub fn of(call: &Call<'a>) -> Self {
        let configured = crate::tack::config_file(&call.gateway.launcher)
            .and_then(|file| file.get("stale_claim_after")?.trim().parse::<Span>().ok())
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let stale_after = configured.unwrap_or(STALE_AFTER);
        Self { name: call.actor, now: Timestamp::now(), stale_after }
    }

    pub fn summary(&self, state: &State, runs: &Runs) -> Summary {
        let task = &state.task;
        Summary {
            id: task.id.clone(),
            title: task.title.clone(),
            status: task.status,
            state: state.phase(),
            priority: task.priority.clone(),
            seen: state.history.seen(),
            round: state.round(),
            labels: shown_labels(task),
            holder: state.holder().map(Into::into),
            held_since: held_since(state),
            reserved_for: state.reserved_for().map(Into::into),
            waits_for: task.unfinished_prerequisites().map(Into::into).collect(),
            question_start: state.question().map(|text| clip(text, QUESTION_START_BYTES)),
            land: state.land(),
            landing_waits: state.landing_waits().map(|entry| entry.text.clone()),
            section: self.section(state, runs),
            stale: self.stale(state),
        }
    }

    /// A task is in one section at most.
    pub fn section(&self, state: &State, runs: &Runs) -> Option<Section> {
        if state.mismatch().is_some() || self.is_landing_held_up(state) {
            return Some(Section::Landing);
        }
        match state.phase() {
            Phase::Done | Phase::Cancelled | Phase::Approved => None,
            Phase::Asked => Some(Section::Questions),
            Phase::Passed => (!runs.needs_no_approval(state)).then_some(Section::Passed),
            _ if self.stale(state).is_some() => Some(Section::Stale),
            Phase::Backlog => {
                let by = Section::Filed.beginning(state).map(|entry| entry.by.as_str());
                (by != self.name).then_some(Section::Filed)
            }
            _ if state.failed_landing().is_some() => Some(Section::Landing),
            _ if is_stuck(state) => Some(Section::Stuck),
            Phase::InReview => Some(Section::Unreviewed),
            _ => None,
        }
    }

    /// Whether it could land, but the last attempt had to wait, or nothing has tried for long.
    pub fn is_landing_held_up(&self, state: &State) -> bool {
        let is_overdue = |block: &Entry| self.is_older(block.at, LANDING_OVERDUE_AFTER);
        state.landing_waits().is_some()
            || (state.phase() == Phase::Approved && state.block_entry().is_none_or(is_overdue))
    }

    pub fn stale(&self, state: &State) -> Option<Stale> {
        if !state.task.is_open() {
            return None;
        }
        let needs: Vec<String> = state.task.cancelled_prerequisites().map(Into::into).collect();
        if !needs.is_empty() {
            return Some(Stale { why: StaleCause::NeedsCancelled, by: None, needs });
        }
        if let Some(holder) = state.holder() {
            let stale = Stale { why: StaleCause::Claimed, by: Some(holder.into()), needs };
            return self.is_gone(state, holder).then_some(stale);
        }
        let agent = match state.standing() {
            Standing::Ready { reserved_for } | Standing::SentBack { reserved_for } => reserved_for?,
            Standing::InReview { .. } => state.reserved_for()?,
            _ => return None,
        };
        let stale = Stale { why: StaleCause::Assigned, by: Some(agent.into()), needs };
        self.is_older(last_change_of_hands(state)?.at, self.stale_after).then_some(stale)
    }

    fn is_gone(&self, state: &State, holder: &str) -> bool {
        let task = &state.task;
        if !task.is_held_by(holder) {
            return task.claimed_at.is_some_and(|at| self.is_older(at, BORROWED_FOR));
        }
        let is_old = |at| self.is_older(at, self.stale_after);
        // From 0.5 tack judges the claim itself, but an amendment starts its clock again.
        let by_tack = task.claim_stale.filter(|_| state.history.take_over.is_none());
        let mut since_claim = state.history.since_claim_of(holder);
        let last_note = since_claim.rfind(|entry| entry.by == holder && entry.is_written());
        by_tack.unwrap_or(held_since(state).is_some_and(is_old))
            && last_note.is_none_or(|note| is_old(note.at))
    }

    fn is_older(&self, time: Timestamp, age: SignedDuration) -> bool {
        self.now.duration_since(time) >= age
    }
}

/// The last event that changed who may take the task.
fn last_change_of_hands(state: &State) -> Option<&Entry> {
    state.history.entries.iter().rfind(|entry| {
        entry.kind == Kind::Created
            || entry.event.status("to").is_some()
            || entry.changes("assignee")
            || entry.changes("blocked_reason")
    })
}

/// Whether it keeps coming back, and nobody has stepped in since the last time.
fn is_stuck(State { history, .. }: &State) -> bool {
    if history.rounds_since_answer() < STUCK_FROM {
        return false;
    }
    let Some(last_time) = history.round_ends.last().and_then(|id| history.entry(*id)) else {
        return false;
    };
    let is_amendment = |entry: &Entry| {
        (entry.is(Kind::Amendment) || entry.is_edit() || entry.changes("priority"))
            && !history.is_work_of(&entry.by)
    };
    // An `amend` that itself sends the work back writes its changes just before the move.
    let before = history.entries.iter().rev().skip_while(|entry| entry.id >= last_time.id);
    let mut same_call = before.take_while(|entry| entry.by == last_time.by);
    !same_call.any(is_amendment) && !history.after(last_time.id).any(is_amendment)
}

pub fn held_since(state: &State) -> Option<Timestamp> {
    let claim = state.history.entry(state.history.claim_of(state.holder()?));
    claim.map(|claim| claim.at).or(state.task.claimed_at)
}
