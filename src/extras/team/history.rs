//! What a task's events say: who did the work, and what was reported, asked and decided.
//!
//! Anyone can type a note that starts like one of ours. So a note is `confirmed` only when the
//! events around it bear it out. tack's events do not make that easy: an update names the fields
//! that changed but not their values, so setting a blocked reason and clearing it look the same.
//!
//! | Event | By | tack records | We read |
//! |---|---|---|---|
//! | 2 | ann | claimed, to `in_progress` | ann is the author, and holds the task |
//! | 3 | ann | note `Question: Tabs?` | Not confirmed yet |
//! | 4 | ann | updated `blocked_reason` | It was not blocked, so this blocks it. That confirms 3 |
//! | 5 | ann | released | Nobody holds it |
//! | 6 | bob | note `Answer: Yes` | Never confirmed, since bob does not lift the block |
//! | 7 | me | note `Answer: No` | Not confirmed yet |
//! | 8 | me | updated `blocked_reason` | This lifts it. That confirms 7, as the answer to 3 |
//! | 9 | ann | claimed, to `in_progress` | ann holds it again |
//! | 10 | ann | note `Report: Built` | Confirmed at once, since it is ann's work |
//! | 11 | ann | moved to `review` | The hand-in |
//! | 12 | ann | note `Verdict: pass. Fine` | Never confirmed, since it is ann's own work |
//!
//! Events 6 and 12 are shown as plain notes, with their prefixes.

use jiff::Timestamp;

use super::{
    check_record::CheckRecord,
    events::{Event, EventId},
    notes::{self, HAND_BACK, Kind, LANDER_SUFFIX, TAKE_OVER},
};
use crate::extras::toolsets::tasks::Status;

/// One event, classified.
#[derive(Clone)]
pub struct Entry {
    pub event: Event,
    pub id: EventId,
    pub at: Timestamp,
    pub by: String,
    /// What it claims to be. [`Entry::is`] also asks whether that is confirmed.
    pub kind: Kind,
    /// A note's text, without its prefix.
    pub text: String,
    /// For other events: the new status, the changed fields, or a prerequisite.
    pub detail: String,
    pub refs: Vec<String>,
    /// Whether its writer held the task then.
    pub as_holder: bool,
    pub confirmed: bool,
    /// For a confirmed answer: the question, if the history has it.
    pub question: Option<String>,
}

impl Entry {
    /// Its kind and text for a reader. What is not confirmed is a plain note, prefix and all.
    pub fn shown(&self) -> (Kind, &str) {
        if self.confirmed { (self.kind, &self.text) } else { (Kind::Note, self.whole()) }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.shown().0 == kind
    }

    pub fn is_any(&self, kinds: &[Kind]) -> bool {
        kinds.contains(&self.shown().0)
    }

    /// Whether it tells the author what to change.
    pub fn is_feedback(&self) -> bool {
        self.is_any(&[Kind::Changes, Kind::Conflict])
    }

    /// Whether it is a note of any kind.
    pub fn is_written(&self) -> bool {
        !self.whole().is_empty()
    }

    /// A note as it was written, with its prefix. It is empty for other events.
    pub fn whole(&self) -> &str {
        self.event.text("text").unwrap_or(&self.text)
    }

    pub fn moved_to(&self) -> Option<Status> {
        self.event.status("to").filter(|_| self.kind == Kind::Moved)
    }

    pub fn changes(&self, field: &str) -> bool {
        self.kind == Kind::Updated && self.event.fields().contains(&field)
    }

    /// Whether it changes what the task asks for.
    pub fn is_edit(&self) -> bool {
        self.changes("title") || self.changes("description")
    }
}

/// The forced claim with which the owner amends a task that an agent holds.
#[derive(Clone)]
pub struct TakeOver {
    pub by: String,
    /// The agent that is to get the task back, until it has.
    pub borrowed_from: Option<String>,
}

/// What has never happened has the id [`EventId::START`], which is before every event.
#[derive(Clone, Default)]
pub struct History {
    pub entries: Vec<Entry>,
    /// Who last took it into `in_progress`.
    pub author: Option<String>,
    /// The last move from `in_progress` to `review`.
    pub last_hand_in: EventId,
    pub last_send_back: EventId,
    /// The last move to `done`.
    pub last_completion: EventId,
    /// The event that put it in the backlog. Cancelling it there, and undoing that, is none.
    pub last_shelving: EventId,
    /// The status that it had when it was last cancelled.
    pub cancelled_from: Option<Status>,
    /// The last change of its title or description.
    pub last_edit: EventId,
    /// The last time that its blocked reason was set, replaced or cleared.
    pub last_block_change: EventId,
    /// The last one during the present claim.
    pub take_over: Option<TakeOver>,
    /// The send-backs that ended a round. One for a merge conflict does not.
    pub round_ends: Vec<EventId>,
    /// Whether it is assigned to a reviewer, because that reviewer's question was answered.
    pub is_assigned_for_review: bool,
    /// The last question, until it is answered or the blocked reason is replaced.
    pub open_question: Option<Entry>,
    /// The last record of a check that is confirmed, with its event.
    pub last_check: Option<(EventId, CheckRecord)>,
    /// The last time that an answer lifted the block.
    last_answer: EventId,
    /// Each claim, as its agent and event.
    claims: Vec<(String, EventId)>,
}

impl History {
    /// `is_blocked` is whether the task has a blocked reason now.
    pub fn of(events: &[Event], is_blocked: bool) -> Self {
        let last_block = events.iter().rfind(|event| event.fields().contains(&"blocked_reason"));
        let standing_block = last_block.filter(|_| is_blocked).map(|event| event.id);
        let mut replay = Replay { standing_block, ..Replay::default() };
        for event in events {
            replay.read(event);
        }
        replay.finish()
    }

    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.entries.iter().map(|entry| entry.event.clone())
    }

    /// The id of its newest event.
    pub fn seen(&self) -> EventId {
        self.entries.last().map_or(EventId::START, |entry| entry.id)
    }

    pub fn entry(&self, id: EventId) -> Option<&Entry> {
        self.entries.get(self.entries.binary_search_by_key(&id, |entry| entry.id).ok()?)
    }

    pub fn after(&self, id: EventId) -> std::slice::Iter<'_, Entry> {
        self.entries[self.entries.partition_point(|entry| entry.id <= id)..].iter()
    }

    /// Confirmed entries of one kind, oldest first.
    pub fn all(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.is(kind))
    }

    pub fn last(&self, kind: Kind) -> Option<&Entry> {
        self.all(kind).next_back()
    }

    /// The event at which this agent last got the task.
    pub fn claim_of(&self, agent: &str) -> EventId {
        self.claims.iter().rfind(|(by, _)| by == agent).map_or(EventId::START, |(_, id)| *id)
    }

    pub fn was_held_by(&self, agent: &str) -> bool {
        self.claim_of(agent) > EventId::START
    }

    /// What has happened since this agent last got the task.
    pub fn since_claim_of(&self, agent: &str) -> std::slice::Iter<'_, Entry> {
        self.after(self.claim_of(agent))
    }

    /// The note that a call has already written, if the call is a repeat: the same text from the
    /// same agent, with no new claim in between.
    pub fn repeated(&self, kind: Kind, by: &str, text: &str) -> Option<&Entry> {
        let last = self.since_claim_of(by).rfind(|entry| entry.kind == kind && entry.by == by);
        last.filter(|entry| entry.text == text)
    }

    /// Whether it has been sent back, and not handed in since.
    pub fn is_sent_back(&self) -> bool {
        self.last_send_back > self.last_hand_in
    }

    /// Whether its last send-back was for a fault of its own, and not for the base's.
    pub fn has_just_lost_a_round(&self) -> bool {
        self.round_ends.last() == Some(&self.last_send_back)
    }

    pub fn rounds_since_answer(&self) -> usize {
        self.round_ends.iter().filter(|end| **end > self.last_answer).count()
    }

    pub fn is_work_of(&self, agent: &str) -> bool {
        let entries = [self.entry(self.last_hand_in), self.last(Kind::Report)];
        let mut hands = self.author.iter().chain(entries.into_iter().flatten().map(|e| &e.by));
        // A sub-agent is `AGENT:NAME`, and counts as its parent and its siblings.
        hands.any(|hand| hand.split(':').next() == agent.split(':').next())
    }

    /// Nobody approves their own work, and no agent of `run` approves any, whatever its role.
    pub fn may_approve(&self, name: &str) -> bool {
        !self.is_work_of(name) && notes::run_of_agent(name).is_none()
    }

    /// Whether this is the name under which `run` checks and lands work. An agent cannot pose as
    /// it by naming a sub-agent so.
    pub fn is_lander(&self, name: &str) -> bool {
        name.ends_with(LANDER_SUFFIX) && !name.contains(':') && !self.was_held_by(name)
    }

    /// If the task was amended during this agent's last claim and the agent has not been told: the
    /// event up to which it knows.
    pub fn unread_amendments(&self, agent: &str) -> Option<EventId> {
        let told = self.all(Kind::AmendmentRead).rfind(|entry| entry.by == agent);
        let known = told.map_or(EventId::START, |entry| entry.id).max(self.claim_of(agent));
        self.after(known).any(|entry| entry.kind == Kind::TakenOver).then_some(known)
    }

    fn record_move(&mut self, entry: &Entry, from: Option<Status>, to: Status) {
        match (from, to) {
            (Some(Status::InProgress), Status::Review) => self.last_hand_in = entry.id,
            (Some(Status::Review), Status::Ready | Status::InProgress) => {
                let feedback = self.after(self.last_hand_in).rfind(|e| e.is_feedback());
                if feedback.is_none_or(|feedback| feedback.kind != Kind::Conflict) {
                    self.round_ends.push(entry.id);
                }
                self.last_send_back = entry.id;
            }
            // With no request for changes, it is only reopened.
            (Some(Status::Done), _) if self.after(self.last_completion).any(Entry::is_feedback) => {
                self.round_ends.push(entry.id);
                self.last_send_back = entry.id;
            }
            (_, Status::Done) => {
                self.last_completion = entry.id;
                if self.may_approve(&entry.by) {
                    self.confirm(Kind::Approval, &entry.by, self.last_hand_in);
                }
            }
            (_, Status::Cancelled) => self.cancelled_from = from,
            (Some(Status::Cancelled), _) if self.cancelled_from == Some(Status::Backlog) => {}
            (_, Status::Backlog) => self.last_shelving = entry.id,
            _ => {}
        }
    }

    /// Confirms the last note of this kind that `by` wrote after the event `since`.
    fn confirm(&mut self, kind: Kind, by: &str, since: EventId) -> Option<&mut Entry> {
        let mut later = self.entries.iter_mut().rev().take_while(|entry| entry.id > since);
        let entry = later.find(|entry| entry.kind == kind && entry.by == by)?;
        entry.confirmed = true;
        Some(entry)
    }
}

/// Goes through the events, oldest first, and knows how the task stood before each.
#[derive(Default)]
struct Replay {
    history: History,
    holder: Option<String>,
    status: Status,
    /// False only when it is sure: after a claim, which tack refuses for a blocked task, and after
    /// an answer.
    may_be_blocked: bool,
    /// The event that set the blocked reason which the task has now.
    standing_block: Option<EventId>,
}

impl Replay {
    fn read(&mut self, event: &Event) {
        let mut entry = Entry {
            event: event.clone(),
            id: event.id,
            at: event.timestamp,
            by: event.actor.clone(),
            kind: Kind::Other,
            text: String::new(),
            detail: String::new(),
            refs: event.refs(),
            as_holder: self.holder.as_ref() == Some(&event.actor),
            confirmed: true,
            question: None,
        };
        match (event.event_type.as_str(), event.status("to")) {
            ("note", _) => self.note(&mut entry, event.text("text").unwrap_or_default()),
            ("task.updated", _) => self.update(&mut entry),
            ("task.created", _) => {
                entry.kind = Kind::Created;
                self.history.last_shelving = entry.id;
            }
            ("dependency.added", _) => entry.kind = Kind::DependencyAdded,
            ("dependency.removed", _) => entry.kind = Kind::DependencyRemoved,
            (_, Some(to)) => self.transition(&mut entry, event, to),
            (other, None) => entry.detail = other.into(),
        }
        if let Some(prerequisite) = event.text("prerequisite_id") {
            entry.detail.push_str(prerequisite);
        }
        self.history.entries.push(entry);
    }

    /// Only now is it known who has ever held the task, and so who is a lander.
    fn finish(self) -> History {
        let mut history = self.history;
        for index in 0..history.entries.len() {
            let Entry { id, kind, by, text, .. } = &history.entries[index];
            if *kind == Kind::Mismatch && history.is_lander(by) {
                history.entries[index].confirmed = true;
            } else if *kind == Kind::Checked
                && history.is_lander(by)
                && let Some(record) = CheckRecord::read(text)
            {
                history.last_check = Some((*id, record));
                history.entries[index].confirmed = true;
            }
        }
        history
    }

    fn note(&mut self, entry: &mut Entry, whole: &str) {
        let (kind, text) = Kind::read(whole);
        entry.kind = kind;
        entry.text = text.into();
        if matches!(kind, Kind::Report | Kind::Landed) {
            let (text, refs_in_text) = notes::split_refs(text);
            entry.text = text.into();
            entry.refs = [refs_in_text, entry.event.refs()].concat();
        }
        entry.confirmed = self.is_confirmed_at_once(entry);
        match kind {
            Kind::Question => self.history.open_question = Some(entry.clone()),
            Kind::Report if entry.confirmed => self.accept_answer_without_block(),
            _ => {}
        }
    }

    fn is_confirmed_at_once(&self, note: &Entry) -> bool {
        let is_by_author = || self.history.is_work_of(&note.by);
        let take_over = self.history.take_over.as_ref();
        let has_borrowed = take_over.is_some_and(|t| t.by == note.by && t.borrowed_from.is_some());
        match note.kind {
            Kind::Note => true,
            Kind::Report => is_by_author(),
            Kind::Pass | Kind::Changes => !is_by_author(),
            Kind::Amendment => has_borrowed || self.holder.is_none(),
            Kind::AmendmentRead | Kind::Split => note.as_holder || take_over.is_some(),
            Kind::LandingWaits | Kind::Conflict => self.status == Status::Review && !is_by_author(),
            Kind::Landed => self.status == Status::Done && !is_by_author(),
            // The others wait for their writer's next step, or for `finish`.
            _ => false,
        }
    }

    /// On plain tack a question may be asked and answered in notes alone. Such an answer counts
    /// once the work has been reported.
    fn accept_answer_without_block(&mut self) {
        let History { open_question, last_block_change, entries, .. } = &mut self.history;
        let Some(asked) = open_question.take_if(|asked| *last_block_change < asked.id) else {
            return;
        };
        let is_answer = |entry: &&mut Entry| {
            entry.id > asked.id && entry.kind == Kind::Answer && entry.by != asked.by
        };
        if let Some(answer) = entries.iter_mut().rfind(is_answer) {
            answer.confirmed = true;
            answer.question = Some(asked.text);
        }
    }

    fn update(&mut self, entry: &mut Entry) {
        entry.kind = Kind::Updated;
        entry.detail = entry.event.fields().join(", ");
        if entry.is_edit() {
            self.history.last_edit = entry.id;
        }
        if entry.changes("assignee") {
            self.history.is_assigned_for_review = false;
        }
        if entry.changes("blocked_reason") {
            self.block_change(entry);
        }
    }

    /// A change of the blocked reason confirms what its maker has noted since the change before.
    fn block_change(&mut self, change: &Entry) {
        let history = &mut self.history;
        let previous = std::mem::replace(&mut history.last_block_change, change.id);
        let may_lift = self.may_be_blocked && self.standing_block != Some(change.id);
        let is_answer = may_lift && history.confirm(Kind::Answer, &change.by, previous).is_some();
        // The question that the previous block was for is over, answered or not.
        let asked = history.open_question.take_if(|asked| asked.id < previous);
        self.may_be_blocked = !is_answer;
        if !is_answer {
            history.confirm(Kind::Question, &change.by, previous);
            // The record of a landing lets `run` finish it, just as an approval does.
            if history.may_approve(&change.by) {
                history.confirm(Kind::Approval, &change.by, previous);
                history.confirm(Kind::Landed, &change.by, previous);
            }
            return;
        }
        let recorded = history.confirm(Kind::AnsweredQuestion, &change.by, previous);
        let question = recorded.map(|note| note.text.clone()).or(asked.map(|asked| asked.text));
        if let Some(answer) = history.confirm(Kind::Answer, &change.by, previous) {
            answer.question = question;
        }
        history.open_question = None;
        history.last_answer = change.id;
        history.is_assigned_for_review =
            self.status == Status::Review && change.changes("assignee");
    }

    fn transition(&mut self, entry: &mut Entry, event: &Event, to: Status) {
        let reason = event.text("reason").unwrap_or_default();
        match (event.event_type.as_str(), reason) {
            // For the team, the agent holds the task all through an amendment.
            ("task.claimed", TAKE_OVER) => {
                entry.kind = Kind::TakenOver;
                let borrowed_from = self.holder.clone();
                self.history.take_over = Some(TakeOver { by: entry.by.clone(), borrowed_from });
                return;
            }
            ("task.claimed", HAND_BACK) => {
                entry.kind = Kind::HandedBack;
                if let Some(take_over) = &mut self.history.take_over {
                    take_over.borrowed_from = None;
                }
                return;
            }
            ("task.claimed", _) => entry.kind = Kind::Claimed,
            ("task.released", _) => entry.kind = Kind::Released,
            _ => {
                entry.kind = Kind::Moved;
                entry.detail = to.to_string();
            }
        }

        if event.event_type == "task.rejected" {
            self.rejection(entry, reason);
            self.holder = self.history.author.clone();
        } else if to == Status::InProgress {
            self.history.author = Some(entry.by.clone());
            self.holder = Some(entry.by.clone());
        } else {
            self.holder = (entry.kind == Kind::Claimed).then(|| entry.by.clone());
        }
        let history = &mut self.history;
        if let Some(holder) = &self.holder {
            history.claims.push((holder.clone(), entry.id));
            self.may_be_blocked = false;
        }
        history.take_over = None;
        self.status = to;

        history.record_move(entry, event.status("from"), to);
    }

    /// The reason of tack's `reject` is feedback, unless it repeats the note before it.
    fn rejection(&self, entry: &mut Entry, reason: &str) {
        let history = &self.history;
        let text = reason.strip_prefix(Kind::Changes.prefix().trim_end()).unwrap_or(reason).trim();
        let noted = history.last(Kind::Changes).filter(|noted| noted.id > history.last_hand_in);
        let repeats = noted.is_some_and(|noted| match text.strip_suffix('…') {
            Some(start) => noted.text.trim().starts_with(start),
            None => noted.text.trim() == text,
        });
        if !repeats {
            entry.kind = Kind::Changes;
            entry.text = text.into();
        }
    }
}
