//! A task's state for the team: a pure function of the task and its events.
//!
//! Every tool, the inbox, the page and `run` read this, and none of them reads a note's prefix.

use serde::{Deserialize, Serialize};

use super::{
    check_record::{CheckRecord, CheckResult},
    events::{Event, EventId},
    history::{Entry, History},
    notes::{self, Block, CHECK_LANDING, Kind, NEEDS_PERSON},
};
use crate::extras::toolsets::tasks::{Status, Task};

const MOVED_OUT_OF_REVIEW: &str =
    "It had passed, and was then moved out of review. What is to be done?";
const MISMATCH_WITHOUT_NOTE: &str =
    "It is labelled check-landing. See whether its work has landed.";

/// Where a task stands, with what counts there.
#[derive(Clone, Copy)]
pub enum Standing<'a> {
    Backlog,
    /// For a prerequisite.
    Waiting,
    Ready {
        /// The one agent that may take it.
        reserved_for: Option<&'a str>,
    },
    SentBack {
        reserved_for: Option<&'a str>,
    },
    /// By a worker. A reviewer's claim leaves it `InReview`.
    Held {
        holder: Option<&'a str>,
    },
    /// It waits for a person's answer.
    Asked {
        question: &'a str,
        /// Who gets it back after the answer.
        asker: Option<&'a str>,
    },
    InReview {
        reviewer: Option<&'a str>,
        /// A request for changes, after which the work has yet to be sent back.
        objection: Option<&'a Entry>,
    },
    Passed {
        verdict: &'a Entry,
        /// What somebody else has noted since. It holds the landing until a person approves.
        late_note: Option<&'a Entry>,
    },
    /// It waits to land.
    Approved {
        late_note: Option<&'a Entry>,
    },
    /// Its landing is recorded, and only the move to done is left.
    Landed,
    Done,
    Cancelled,
}

/// A standing's label, which replies give as `state`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Backlog,
    Waiting,
    Ready,
    SentBack,
    Held,
    Asked,
    InReview,
    Passed,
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

pub struct State {
    pub task: Task,
    pub history: History,
}

impl State {
    pub fn of(task: Task, events: &[Event]) -> Self {
        let history = History::of(events, task.blocked_reason.is_some());
        Self { task, history }
    }

    pub fn standing(&self) -> Standing<'_> {
        let task = &self.task;
        if let Some(question) = self.question() {
            return Standing::Asked { question, asker: self.asker() };
        }
        match task.status {
            Status::Done => Standing::Done,
            Status::Cancelled => Standing::Cancelled,
            Status::Backlog => Standing::Backlog,
            Status::InProgress => Standing::Held { holder: self.holder() },
            _ if !task.dependency_ready && task.claimed_by.is_none() => Standing::Waiting,
            Status::Review => self.standing_in_review(),
            Status::Ready if self.history.is_sent_back() => {
                Standing::SentBack { reserved_for: self.reserved_for() }
            }
            Status::Ready => Standing::Ready { reserved_for: self.reserved_for() },
        }
    }

    fn standing_in_review(&self) -> Standing<'_> {
        if let Some(approval) = self.approval() {
            return Standing::Approved { late_note: self.note_after(approval) };
        }
        if self.block().is_none() && self.current(Kind::Landed).next().is_some() {
            return Standing::Landed;
        }
        let reviewer = self.holder();
        match self.verdict() {
            Some(objection) if objection.is_feedback() => {
                Standing::InReview { reviewer, objection: Some(objection) }
            }
            // Somebody else's pass does not end a review that is under way.
            Some(verdict) if reviewer.is_none_or(|reviewer| reviewer == verdict.by) => {
                Standing::Passed { verdict, late_note: self.note_after(verdict) }
            }
            _ => Standing::InReview { reviewer, objection: None },
        }
    }

    pub fn phase(&self) -> Phase {
        match self.standing() {
            Standing::Backlog => Phase::Backlog,
            Standing::Waiting => Phase::Waiting,
            Standing::Ready { .. } => Phase::Ready,
            Standing::SentBack { .. } => Phase::SentBack,
            Standing::Held { .. } => Phase::Held,
            Standing::Asked { .. } => Phase::Asked,
            Standing::InReview { .. } => Phase::InReview,
            // Both wait for a person's approval.
            Standing::Passed { .. } | Standing::Approved { late_note: Some(_), .. } => {
                Phase::Passed
            }
            Standing::Approved { .. } | Standing::Landed => Phase::Approved,
            Standing::Done => Phase::Done,
            Standing::Cancelled => Phase::Cancelled,
        }
    }

    /// Whether it is handed in, whatever it waits for there.
    pub fn is_in_review(&self) -> bool {
        self.task.status == Status::Review
    }

    /// 1, and one more for each time that it was sent back for a fault of its own.
    pub fn round(&self) -> usize {
        self.history.round_ends.len() + 1
    }

    /// The question for a person, if it has gone back `max_rounds` times, the last of them after the
    /// event `since`. Only a send-back with plain `status` can get so far.
    pub fn question_about_rounds(&self, max_rounds: usize, since: EventId) -> Option<String> {
        let rounds = self.history.rounds_since_answer();
        let is_due = rounds >= max_rounds && self.history.round_ends.last() > Some(&since);
        is_due.then(|| notes::question_about_rounds(rounds))
    }
}

/// Its blocked reason.
impl State {
    pub fn block(&self) -> Option<Block<'_>> {
        Block::of(&self.task)
    }

    /// The event that last changed its blocked reason.
    pub fn block_entry(&self) -> Option<&Entry> {
        self.history.entry(self.history.last_block_change)
    }

    /// Whether a pass or an approval, outdated or not, has blocked it to keep reviewers away.
    pub fn is_parked(&self) -> bool {
        matches!(self.block(), Some(Block::Passed | Block::PassedByNote | Block::Approved))
    }

    /// Any other blocked reason waits for a person too, whoever set it and however.
    pub fn question(&self) -> Option<&str> {
        let reason = self.task.blocked_reason.as_deref().filter(|_| self.task.is_open())?;
        if self.is_parked() {
            return (!self.is_in_review()).then_some(MOVED_OUT_OF_REVIEW);
        }
        Some(reason.strip_prefix(Kind::Question.prefix()).unwrap_or(reason))
    }

    /// Only an agent that was working on it gets it back, since a planner would never take it. Nor
    /// would a reviewer, once it has left review.
    fn asker(&self) -> Option<&str> {
        let block = self.block_entry()?;
        (block.as_holder && block.id > self.history.last_send_back).then_some(&block.by)
    }
}

/// Who has it, and who may take it.
impl State {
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

    /// Whether it is work that `agent` could take now, leaving aside any that it holds.
    pub fn is_work_for(&self, agent: &str) -> bool {
        match self.standing() {
            Standing::Ready { reserved_for } | Standing::SentBack { reserved_for } => {
                reserved_for.is_none_or(|name| name == agent)
            }
            _ => false,
        }
    }

    /// Likewise for a review.
    pub fn is_review_for(&self, agent: &str) -> bool {
        matches!(self.standing(), Standing::InReview { reviewer: None, .. })
            && !self.history.is_work_of(agent)
            && self.reserved_for().is_none_or(|name| name == agent)
    }
}

/// The work that was handed in, and what has been decided about it.
impl State {
    /// The author's last report, unless the work came back and was handed in again without one.
    pub fn report(&self) -> Option<&Entry> {
        let History { last_send_back, last_hand_in, .. } = self.history;
        let report = self.history.last(Kind::Report)?;
        let is_outdated = report.id < last_send_back && last_send_back < last_hand_in;
        (!is_outdated).then_some(report)
    }

    /// The report, or for work that came without one, its move to review.
    pub fn hand_in(&self) -> Option<&Entry> {
        self.report().or(self.history.entry(self.history.last_hand_in))
    }

    /// The last event that offered other work: a move to review, or a report.
    pub fn last_offer(&self) -> EventId {
        let report = self.history.last(Kind::Report).map_or(EventId::START, |report| report.id);
        report.max(self.history.last_hand_in)
    }

    /// The last event that changed the work, or what the task asks for. No earlier verdict counts.
    pub fn last_revision(&self) -> EventId {
        self.last_offer().max(self.history.last_edit)
    }

    /// What has been said about the work as it stands.
    fn since_revision(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        let is_handed_in = self.history.last_hand_in > EventId::START;
        self.history.after(self.last_revision()).filter(move |_| is_handed_in)
    }

    fn current(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Entry> {
        self.since_revision().filter(move |entry| entry.is(kind))
    }

    /// A request for changes. It stands against every pass but a later one by its own writer.
    pub fn objection(&self) -> Option<&Entry> {
        let is_withdrawn = |changes: &Entry| {
            self.current(Kind::Pass).any(|pass| pass.by == changes.by && pass.id > changes.id)
        };
        self.since_revision().rfind(|entry| entry.is_feedback() && !is_withdrawn(entry))
    }

    /// The verdict that counts.
    pub fn verdict(&self) -> Option<&Entry> {
        if let Some(objection) = self.objection() {
            return Some(objection);
        }
        let may_have_passed = !self.history.is_sent_back()
            && matches!(self.task.status, Status::Review | Status::Done);
        self.parked_pass().or(self.current(Kind::Pass).next_back()).filter(|_| may_have_passed)
    }

    /// The pass whose writer went on to park the task. The others may only have been typed.
    pub fn parked_pass(&self) -> Option<&Entry> {
        let block = self.block_entry().filter(|_| self.is_parked())?;
        self.current(Kind::Pass).rfind(|pass| pass.by == block.by && pass.id < block.id)
    }

    /// A person's approval that counts.
    pub fn approval(&self) -> Option<&Entry> {
        if self.task.status == Status::Done {
            let approval = self.history.last(Kind::Approval);
            return approval.filter(|approval| approval.id > self.last_revision());
        }
        // Nobody else can revive an approval that its writer has withdrawn by lifting the block.
        let block = self.block_entry().filter(|_| self.block() == Some(Block::Approved))?;
        let approval = self.current(Kind::Approval).rfind(|approval| approval.by == block.by)?;
        self.objection().is_none_or(|changes| changes.id < approval.id).then_some(approval)
    }

    /// The last note that came after a pass or an approval, and that its writer cannot have known.
    /// The records of whoever lands it are left out.
    pub fn note_after(&self, decision: &Entry) -> Option<&Entry> {
        let is_about_landing = |note: &Entry| {
            let is_record = matches!(note.kind, Kind::LandingWaits | Kind::Landed);
            (is_record && !self.history.is_work_of(&note.by)) || self.history.is_lander(&note.by)
        };
        let mut later = self.history.after(decision.id);
        later.rfind(|note| note.is_written() && note.by != decision.by && !is_about_landing(note))
    }
}

/// Its way to the base branch.
impl State {
    /// What `run` found in the last hand-in.
    pub fn checked(&self) -> Option<&CheckRecord> {
        let (event, record) = self.history.last_check.as_ref()?;
        let is_handed_in = self.history.last_hand_in > EventId::START;
        (is_handed_in && *event > self.last_offer()).then_some(record)
    }

    /// Whether it is handed in, and has yet to pass `run`'s merge and check.
    pub fn awaits_check(&self) -> bool {
        let is_offered = matches!(
            self.standing(),
            Standing::InReview { objection: None, .. }
                | Standing::Passed { .. }
                | Standing::Approved { .. }
        );
        let has_failed =
            |it: &CheckRecord| matches!(it.check, CheckResult::Failed | CheckResult::BaseFails);
        is_offered && self.checked().is_none_or(has_failed)
    }

    pub fn land(&self) -> Option<Land> {
        if !self.task.dependency_ready {
            return None;
        }
        match self.standing() {
            Standing::Approved { late_note: None, .. } | Standing::Landed => Some(Land::Approved),
            Standing::Passed { late_note: None, .. } => {
                let is_by_verdict =
                    self.block() == Some(Block::Passed) && self.parked_pass().is_some();
                (is_by_verdict && !self.task.has_label(NEEDS_PERSON)).then_some(Land::Passed)
            }
            _ => None,
        }
    }

    /// The note that holds its landing until a person approves.
    pub fn late_note(&self) -> Option<&Entry> {
        match self.standing() {
            Standing::Passed { late_note, .. } | Standing::Approved { late_note, .. } => late_note,
            _ => None,
        }
    }

    /// Why the last attempt could not check it or land it.
    pub fn landing_waits(&self) -> Option<&Entry> {
        let is_untouched =
            matches!(self.standing(), Standing::InReview { reviewer: None, objection: None });
        self.last_wait().filter(|_| is_untouched || self.land().is_some())
    }

    /// The last note that its landing waits, unless a decision, a check or a review came after it.
    pub fn last_wait(&self) -> Option<&Entry> {
        let waits = self.current(Kind::LandingWaits).next_back()?;
        let has_gone_on = waits.id < self.history.last_block_change
            || self.history.after(waits.id).any(|e| e.is_any(&[Kind::Checked, Kind::Claimed]));
        (!has_gone_on).then_some(waits)
    }

    /// Why work that a person had approved went back to its author, until it is handed in again.
    pub fn failed_landing(&self) -> Option<&Entry> {
        let history = &self.history;
        if !history.is_sent_back() {
            return None;
        }
        let in_review =
            history.after(history.last_hand_in).take_while(|e| e.id <= history.last_send_back);
        let mut approval = None;
        let mut failure = None;
        for entry in in_review {
            if entry.is(Kind::Approval) {
                approval = Some(entry);
                failure = None;
            } else if entry.is_edit() || entry.is_any(&[Kind::Report, Kind::Moved]) {
                approval = None;
            } else if entry.is_feedback() && approval.is_some_and(|own| own.by != entry.by) {
                failure = Some(entry);
            }
        }
        failure
    }

    /// How the board and the base branch disagree, until a person has dealt with it.
    pub fn mismatch(&self) -> Option<&str> {
        if !self.task.has_label(CHECK_LANDING) {
            return None;
        }
        Some(self.history.last(Kind::Mismatch).map_or(MISMATCH_WITHOUT_NOTE, |note| &note.text))
    }
}
