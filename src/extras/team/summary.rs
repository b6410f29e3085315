//! A state in brief, with what depends on the clock: whether it is stale, and where the inbox has it.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    clip,
    notes::Kind,
    state::{Land, Phase, State},
};
use crate::call::Call;

/// tack's own default for `stale_claim_after`.
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(2);
/// `amend` borrows a claim for a moment. After this long, it was cut short.
const BORROWED_FOR: SignedDuration = SignedDuration::from_mins(1);
const LANDING_OVERDUE_AFTER: SignedDuration = SignedDuration::from_mins(10);
/// A task shows in the inbox from this send-back on.
const STUCK_FROM: u32 = 3;
const QUESTION_START_BYTES: usize = 200;

/// The inbox's sections, in the order in which it lists them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stale {
    /// `claimed`, `assigned` or `needs_cancelled`.
    pub why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Its cancelled prerequisites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub id: String,
    pub title: String,
    pub status: String,
    pub state: Phase,
    pub priority: String,
    pub seen: u64,
    pub round: u32,
    #[serde(default)]
    pub labels: Vec<String>,
    pub holder: Option<String>,
    pub held_since: Option<Timestamp>,
    pub reserved_for: Option<String>,
    #[serde(default)]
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

    pub fn summary(&self, state: &State) -> Summary {
        let task = &state.task;
        Summary {
            id: task.id.clone(),
            title: task.title.clone(),
            status: task.status.clone(),
            state: state.phase,
            priority: task.priority.clone(),
            seen: state.history.seen(),
            round: state.round(),
            labels: task.labels.clone(),
            holder: state.holder().map(Into::into),
            held_since: held_since(state),
            reserved_for: state.reserved_for().map(Into::into),
            waits_for: task.unfinished_prerequisites().map(Into::into).collect(),
            question_start: state.question().map(|text| clip(text, QUESTION_START_BYTES)),
            land: state.land(),
            landing_waits: state.landing_waits().map(|entry| entry.text.clone()),
            section: self.section(state),
            stale: self.stale(state),
        }
    }

    /// A task is in one section at most.
    pub fn section(&self, state: &State) -> Option<Section> {
        let approved_at = state.block().map(|block| block.at);
        let is_overdue = approved_at.is_none_or(|at| self.is_older(at, LANDING_OVERDUE_AFTER));
        let shelved_by = || {
            let entries = state.history.entries.iter();
            let mut moves = entries.filter(|e| matches!(e.kind, Kind::Created | Kind::Moved));
            moves.next_back().map(|entry| entry.by.as_str())
        };
        Some(match state.phase {
            Phase::Done | Phase::Cancelled => return None,
            Phase::Asked => Section::Questions,
            _ if state.landing_waits().is_some() => Section::Landing,
            Phase::Passed => Section::Passed,
            Phase::Approved => return is_overdue.then_some(Section::Landing),
            _ if self.stale(state).is_some() => Section::Stale,
            Phase::Backlog => return (shelved_by() != self.name).then_some(Section::Filed),
            _ if state.history.send_backs_since_answer >= STUCK_FROM => Section::Stuck,
            Phase::InReview => Section::Unreviewed,
            _ => return None,
        })
    }

    pub fn stale(&self, state: &State) -> Option<Stale> {
        let needs: Vec<String> = state.task.cancelled_prerequisites().map(Into::into).collect();
        let is_takeable = matches!(state.phase, Phase::Ready | Phase::SentBack | Phase::InReview);
        let is_unclaimed_for_long =
            is_takeable && self.is_older(state.task.updated_at, self.stale_after);
        let (why, by) = match (state.holder(), state.reserved_for()) {
            _ if !state.task.is_open() => return None,
            _ if !needs.is_empty() => ("needs_cancelled", None),
            (Some(holder), _) if self.is_gone(state, holder) => ("claimed", Some(holder)),
            (_, Some(agent)) if is_unclaimed_for_long => ("assigned", Some(agent)),
            _ => return None,
        };
        Some(Stale { why: why.into(), by: by.map(Into::into), needs })
    }

    fn is_gone(&self, state: &State, holder: &str) -> bool {
        let task = &state.task;
        if !task.is_held_by(holder) {
            return task.claimed_at.is_some_and(|at| self.is_older(at, BORROWED_FOR));
        }
        let is_old = |at| self.is_older(at, self.stale_after);
        // From 0.5 tack judges the claim itself, but an amendment starts its clock again.
        let by_tack = task.claim_stale.filter(|_| state.history.take_over.is_none());
        let mut since_claim = state.history.after(state.history.claimed_at(holder));
        let last_note = since_claim.rfind(|entry| entry.by == holder && !entry.whole().is_empty());
        by_tack.unwrap_or(held_since(state).is_some_and(is_old))
            && last_note.is_none_or(|note| is_old(note.at))
    }

    fn is_older(&self, time: Timestamp, age: SignedDuration) -> bool {
        self.now.duration_since(time) >= age
    }
}

pub fn held_since(state: &State) -> Option<Timestamp> {
    let claim = state.history.entry(state.history.claimed_at(state.holder()?));
    claim.map(|claim| claim.at).or(state.task.claimed_at)
}
