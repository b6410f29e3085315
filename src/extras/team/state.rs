//! A task's state for the team: a pure function of the task and its events.
//!
//! Every tool, the inbox, the page and `run` read this, and none of them reads a note's prefix.

use serde::{Deserialize, Serialize};

use super::{
    events::Event,
    history::{Entry, History},
    notes::{APPROVED, Kind, NEEDS_PERSON, PASSED, SPLITTING},
};
use crate::extras::toolsets::tasks::Task;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Backlog,
    /// For a prerequisite.
    Waiting,
    Ready,
    SentBack,
    /// By a worker. A reviewer's claim leaves it `InReview`.
    Held,
    /// It waits for a person's answer.
    Asked,
    InReview,
    Passed,
    /// It waits to land.
    Approved,
    Done,
    Cancelled,
}

/// On whose word a task may be landed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Land {
    Approved,
    Passed,
}

/// Whether a `split` of this task has begun, and not ended.
pub fn is_splitting(task: &Task) -> bool {
    task.blocked_reason.as_deref() == Some(SPLITTING)
}

pub struct State {
    pub task: Task,
    pub history: History,
    pub phase: Phase,
}

impl State {
    pub fn of(task: Task, events: &[Event]) -> Self {
        let history = History::of(events, task.blocked_reason.is_some());
        let mut state = Self { task, history, phase: Phase::Ready };
        state.phase = state.find_phase();
        state
    }

    fn find_phase(&self) -> Phase {
        let Self { task, history, .. } = self;
        // Somebody else's note does not end a review that is under way.
        let ends_review = |pass: &Entry| self.holder().is_none_or(|holder| holder == pass.by);
        let has_passed = self.verdict().is_some_and(|v| v.kind == Kind::Pass && ends_review(v));
        match task.status.as_str() {
            "done" => Phase::Done,
            "cancelled" => Phase::Cancelled,
            _ if self.question().is_some() => Phase::Asked,
            "backlog" => Phase::Backlog,
            "in_progress" => Phase::Held,
            _ if !task.dependency_ready && task.claimed_by.is_none() => Phase::Waiting,
            "review" if self.approval().is_some() || self.has_landed() => Phase::Approved,
            "review" if has_passed => Phase::Passed,
            "review" => Phase::InReview,
            _ if history.sent_back_at > history.handed_in_at => Phase::SentBack,
            _ => Phase::Ready,
        }
    }

    pub fn is_in_review(&self) -> bool {
        self.task.status == "review"
    }

    /// Whether its blocked reason is that of a pass or an approval, outdated or not.
    pub fn is_parked(&self) -> bool {
        let reason = self.task.blocked_reason.as_deref().unwrap_or_default();
        reason.starts_with(PASSED) || reason == APPROVED
    }

    /// Any other blocked reason waits for a person too, whoever set it and however.
    pub fn question(&self) -> Option<&str> {
        let reason = self.task.blocked_reason.as_deref().filter(|_| self.task.is_open())?;
        if self.is_parked() {
            let moved = "It had passed, and was then moved out of review. What is to be done?";
            return (!self.is_in_review()).then_some(moved);
        }
        Some(reason.strip_prefix(Kind::Question.prefix()).unwrap_or(reason))
    }

    /// The event that last changed its blocked reason.
    pub fn block(&self) -> Option<&Entry> {
        self.history.entry(self.history.blocked_at)
    }

    /// Who gets it back after an answer. Only one who was working on it does, since a planner would
    /// never take it. Nor would a reviewer, once it has left review.
    pub fn asker(&self) -> Option<&str> {
        let block = self.block().filter(|b| b.as_holder && b.id > self.history.sent_back_at)?;
        Some(&block.by)
    }

    /// While the owner amends a held task, tack has the owner as its holder. This is the agent.
    pub fn holder(&self) -> Option<&str> {
        let claimant = self.task.claimed_by.as_deref()?;
        let take_over = self.history.take_over.as_ref().filter(|t| t.by == claimant);
        take_over.and_then(|t| t.borrowed_from.as_deref()).or(Some(claimant))
    }

    /// The one agent that may take it next.
    pub fn reserved_for(&self) -> Option<&str> {
        let assignee = self.task.assignee.as_deref().filter(|_| self.holder().is_none())?;
        let is_void = if self.is_in_review() {
            // Work on plain tack often stays assigned to its author.
            self.history.is_work_of(assignee) || self.is_parked()
        } else {
            self.history.is_assigned_for_review
        };
        (!is_void).then_some(assignee)
    }

    /// 1, and one more for each time that it was sent back.
    pub fn round(&self) -> u32 {
        self.history.send_backs + 1
    }

    /// The author's last report, unless the work came back and was handed in again without one.
    pub fn report(&self) -> Option<&Entry> {
        let History { sent_back_at, handed_in_at, .. } = self.history;
        let is_outdated = |report: &&Entry| report.id < sent_back_at && sent_back_at < handed_in_at;
        self.history.last(Kind::Report).filter(|report| !is_outdated(report))
    }

    /// The event since which the work that was handed in has been as it is.
    pub fn offered_at(&self) -> u64 {
        let reported_at = self.history.last(Kind::Report).map_or(0, |report| report.id);
        self.history.handed_in_at.max(reported_at).max(self.history.edited_at)
    }

    /// Entries of one kind about the work as it stands.
    fn current(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Entry> {
        let since = if self.history.handed_in_at == 0 { u64::MAX } else { self.offered_at() };
        self.history.after(since).filter(move |entry| entry.is(kind))
    }

    /// A request for changes. It stands against every pass but a later one by its own writer.
    pub fn objection(&self) -> Option<&Entry> {
        let is_withdrawn = |changes: &Entry| {
            self.current(Kind::Pass).any(|pass| pass.by == changes.by && pass.id > changes.id)
        };
        self.current(Kind::Changes).rfind(|changes| !is_withdrawn(changes))
    }

    /// The verdict that counts.
    pub fn verdict(&self) -> Option<&Entry> {
        let may_have_passed = self.history.sent_back_at < self.history.handed_in_at
            && (self.is_in_review() || self.task.status == "done");
        let pass = || self.parked_pass().or(self.current(Kind::Pass).next_back());
        self.objection().or_else(|| pass().filter(|_| may_have_passed))
    }

    /// The pass whose writer went on to park the task. The others may only have been typed.
    pub fn parked_pass(&self) -> Option<&Entry> {
        let block = self.block().filter(|_| self.is_parked())?;
        self.current(Kind::Pass).rfind(|pass| pass.by == block.by && pass.id < block.id)
    }

    /// A person's approval that counts.
    pub fn approval(&self) -> Option<&Entry> {
        if self.task.status == "done" {
            let approval = self.history.last(Kind::Approval);
            return approval.filter(|approval| approval.id > self.offered_at());
        }
        let is_parked = self.task.blocked_reason.as_deref() == Some(APPROVED);
        let approval = self.current(Kind::Approval).next_back().filter(|_| is_parked)?;
        self.objection().is_none_or(|changes| changes.id < approval.id).then_some(approval)
    }

    /// Whether its landing is recorded, and only the move to done is left.
    pub fn has_landed(&self) -> bool {
        self.task.blocked_reason.is_none() && self.current(Kind::Landed).next().is_some()
    }

    pub fn land(&self) -> Option<Land> {
        let is_by_verdict =
            self.task.blocked_reason.as_deref() == Some(PASSED) && self.parked_pass().is_some();
        match self.phase {
            _ if !self.task.dependency_ready => None,
            Phase::Approved => Some(Land::Approved),
            Phase::Passed if is_by_verdict && !self.task.has_label(NEEDS_PERSON) => {
                Some(Land::Passed)
            }
            _ => None,
        }
    }

    /// Why the last attempt could not land it.
    pub fn landing_waits(&self) -> Option<&Entry> {
        self.land()?;
        self.current(Kind::LandingWaits).rfind(|waits| waits.id > self.history.blocked_at)
    }

    /// The event from which the holder has not been told of the owner's amendments.
    pub fn unread_amendments(&self) -> Option<u64> {
        let holder = self.holder()?;
        let told = self.history.all(Kind::AmendmentRead).rfind(|entry| entry.by == holder);
        let since = told.map_or(0, |entry| entry.id).max(self.history.claimed_at(holder));
        self.history.take_over.as_ref().filter(|take_over| take_over.id > since).map(|_| since)
    }

    /// Whether it is work that `agent` could take now, leaving aside any that it holds.
    pub fn is_work_for(&self, agent: &str) -> bool {
        matches!(self.phase, Phase::Ready | Phase::SentBack)
            && self.reserved_for().is_none_or(|name| name == agent)
    }

    /// Likewise for a review.
    pub fn is_review_for(&self, agent: &str) -> bool {
        self.phase == Phase::InReview
            && self.holder().is_none()
            && !self.history.is_work_of(agent)
            && self.reserved_for().is_none_or(|name| name == agent)
    }
}
