//! What a task's events say: who did the work, and what was reported, asked and decided.
//!
//! Anyone can type a note that starts like one of ours. So a note is `confirmed` only when the
//! events around it bear it out: an answer, for example, when its writer then lifts the block.

use jiff::Timestamp;

use super::{
    events::Event,
    notes::{self, HAND_BACK, Kind, TAKE_OVER},
};

/// One event, classified.
#[derive(Clone)]
pub struct Entry {
    pub event: Event,
    pub id: u64,
    pub at: Timestamp,
    pub by: String,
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

    /// A note as it was written, with its prefix. It is empty for other events.
    pub fn whole(&self) -> &str {
        self.event.text("text").unwrap_or(&self.text)
    }

    pub fn is_hand_back(&self) -> bool {
        self.event.text("reason") == Some(HAND_BACK)
    }

    pub fn changes(&self, field: &str) -> bool {
        self.kind == Kind::Updated && self.detail.split(", ").any(|name| name == field)
    }
}

/// The forced claim with which the owner amends a task that an agent holds.
#[derive(Clone)]
pub struct TakeOver {
    pub id: u64,
    pub by: String,
    /// The agent that is to get the task back, until it has.
    pub borrowed_from: Option<String>,
}

/// The fields that end in `_at` are event ids, and 0 means never.
#[derive(Default)]
pub struct History {
    pub entries: Vec<Entry>,
    /// Who last took it into `in_progress`.
    pub author: Option<String>,
    pub handed_in_at: u64,
    pub sent_back_at: u64,
    /// The last change of its title or description.
    pub edited_at: u64,
    /// The last change of its blocked reason. tack records setting and clearing alike.
    pub blocked_at: u64,
    pub take_over: Option<TakeOver>,
    pub send_backs: u32,
    pub send_backs_since_answer: u32,
    /// Whether it is assigned to a reviewer, because that reviewer's question was answered.
    pub is_assigned_for_review: bool,
    /// The last question, until it is answered or the blocked reason is replaced.
    pub open_question: Option<Entry>,

    holder: Option<String>,
    status: String,
    may_be_blocked: bool,
    /// Each claim, as its agent and event.
    claims: Vec<(String, u64)>,
}

impl History {
    /// `is_blocked` is whether the task has a blocked reason now.
    pub fn of(events: &[Event], is_blocked: bool) -> Self {
        let last_block = events.iter().rfind(|event| event.fields().contains(&"blocked_reason"));
        let standing_block = last_block.filter(|_| is_blocked).map(|event| event.id);
        let mut history = Self::default();
        for event in events {
            let mut entry = Entry {
                event: event.clone(),
                id: event.id,
                at: event.timestamp,
                by: event.actor.clone(),
                kind: Kind::Other,
                text: String::new(),
                detail: String::new(),
                refs: event.refs(),
                as_holder: history.holder.as_ref() == Some(&event.actor),
                confirmed: true,
                question: None,
            };
            match event.event_type.as_str() {
                "note" => history.note(&mut entry, event.text("text").unwrap_or_default()),
                "task.updated" => history.update(&mut entry, event, standing_block),
                "task.created" => entry.kind = Kind::Created,
                "dependency.added" => entry.kind = Kind::DependencyAdded,
                "dependency.removed" => entry.kind = Kind::DependencyRemoved,
                _ if event.text("to").is_some() => history.transition(&mut entry, event),
                other => entry.detail = other.into(),
            }
            entry.detail.extend(event.text("prerequisite_id"));
            history.entries.push(entry);
        }
        history
    }

    fn note(&mut self, entry: &mut Entry, whole: &str) {
        let (kind, mut text) = Kind::read(whole);
        if kind == Kind::Report {
            let in_text;
            (text, in_text) = notes::split_refs(text);
            entry.refs.splice(..0, in_text);
        }
        (entry.kind, entry.text) = (kind, text.into());
        entry.confirmed = match kind {
            Kind::Report => self.is_work_of(&entry.by),
            Kind::Pass | Kind::Changes => !self.is_work_of(&entry.by),
            Kind::Amendment => self.is_borrowed_by(&entry.by) || self.holder.is_none(),
            Kind::AmendmentRead | Kind::Split => entry.as_holder || self.take_over.is_some(),
            Kind::LandingWaits => self.status == "review" && !self.is_work_of(&entry.by),
            Kind::Note => true,
            // These wait for their writer's next step.
            _ => false,
        };
        match kind {
            Kind::Question => self.open_question = Some(entry.clone()),
            Kind::Report if entry.confirmed => self.accept_answer_without_block(),
            _ => {}
        }
    }

    /// On plain tack a question may be asked and answered in notes alone. Such an answer counts
    /// once the work has been reported.
    fn accept_answer_without_block(&mut self) {
        let Some(asked) = self.open_question.take_if(|asked| self.blocked_at < asked.id) else {
            return;
        };
        let is_answer = |entry: &&mut Entry| {
            entry.id > asked.id && entry.kind == Kind::Answer && entry.by != asked.by
        };
        if let Some(answer) = self.entries.iter_mut().rfind(is_answer) {
            (answer.confirmed, answer.question) = (true, Some(asked.text));
        }
    }

    fn update(&mut self, entry: &mut Entry, event: &Event, standing_block: Option<u64>) {
        (entry.kind, entry.detail) = (Kind::Updated, event.fields().join(", "));
        if entry.changes("title") || entry.changes("description") {
            self.edited_at = entry.id;
        }
        if entry.changes("assignee") {
            self.is_assigned_for_review = false;
        }
        if !entry.changes("blocked_reason") {
            return;
        }
        let (by, since) = (&*entry.by, self.blocked_at);
        let lifts = self.may_be_blocked && standing_block != Some(entry.id);
        if lifts && self.confirm(Kind::Answer, by, since).is_some() {
            let recorded = self.confirm(Kind::AnsweredQuestion, by, since).map(|e| e.text.clone());
            let asked = self.open_question.take().filter(|asked| asked.id < since);
            let question = recorded.or(asked.map(|asked| asked.text));
            self.confirm(Kind::Answer, by, since).into_iter().for_each(|answer| {
                answer.question.clone_from(&question);
            });
            self.is_assigned_for_review = self.status == "review" && entry.changes("assignee");
            (self.may_be_blocked, self.send_backs_since_answer) = (false, 0);
        } else {
            self.open_question.take_if(|asked| asked.id < since);
            for kind in [Kind::Question, Kind::Approval, Kind::Landed] {
                self.confirm(kind, by, since);
            }
            self.may_be_blocked = true;
        }
        self.blocked_at = entry.id;
    }

    fn transition(&mut self, entry: &mut Entry, event: &Event) {
        let [from, to] = ["from", "to"].map(|key| event.text(key).unwrap_or_default());
        match (event.event_type.as_str(), event.text("reason")) {
            ("task.claimed", Some(TAKE_OVER)) => {
                let (id, by) = (entry.id, entry.by.clone());
                self.take_over = Some(TakeOver { id, by, borrowed_from: self.holder.clone() });
                entry.detail = "took it to amend it".into();
                return;
            }
            ("task.claimed", Some(HAND_BACK)) => {
                self.take_over.iter_mut().for_each(|take_over| take_over.borrowed_from = None);
                entry.detail = "got it back".into();
                return;
            }
            ("task.claimed", _) => entry.kind = Kind::Claimed,
            ("task.released", _) => entry.kind = Kind::Released,
            _ => (entry.kind, entry.detail) = (Kind::Moved, to.into()),
        }
        self.holder = match (event.event_type.as_str(), to) {
            ("task.rejected", _) => {
                self.rejection(entry, event.text("reason").unwrap_or_default());
                self.author.clone()
            }
            (_, "in_progress") => {
                self.author = Some(entry.by.clone());
                self.author.clone()
            }
            ("task.claimed", _) => Some(entry.by.clone()),
            _ => None,
        };
        self.claims.extend(self.holder.clone().map(|holder| (holder, entry.id)));
        self.may_be_blocked &= self.holder.is_none();
        (self.status, self.take_over) = (to.into(), None);
        match (from, to) {
            ("in_progress", "review") => self.handed_in_at = entry.id,
            ("review", "ready" | "in_progress") => {
                self.send_backs += 1;
                self.send_backs_since_answer += 1;
                self.sent_back_at = entry.id;
            }
            (_, "done") => _ = self.confirm(Kind::Approval, &entry.by, self.handed_in_at),
            _ => {}
        }
    }

    /// The reason of tack's `reject` is feedback, unless it repeats the note before it.
    fn rejection(&self, entry: &mut Entry, reason: &str) {
        let text = reason.strip_prefix(Kind::Changes.prefix().trim_end()).unwrap_or(reason).trim();
        let noted = self.last(Kind::Changes).filter(|noted| noted.id > self.handed_in_at);
        let repeats = noted.is_some_and(|noted| match text.strip_suffix('…') {
            Some(start) => noted.text.trim().starts_with(start),
            None => noted.text.trim() == text,
        });
        if !repeats {
            (entry.kind, entry.text) = (Kind::Changes, text.into());
        }
    }

    /// Confirms the last note of this kind that `by` wrote after the event `since`.
    fn confirm(&mut self, kind: Kind, by: &str, since: u64) -> Option<&mut Entry> {
        let mut later = self.entries.iter_mut().rev().take_while(|entry| entry.id > since);
        let entry = later.find(|entry| entry.kind == kind && entry.by == by)?;
        entry.confirmed = true;
        Some(entry)
    }

    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.entries.iter().map(|entry| entry.event.clone())
    }

    /// The id of its newest event.
    pub fn seen(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.id)
    }

    pub fn entry(&self, id: u64) -> Option<&Entry> {
        self.entries.get(self.entries.binary_search_by_key(&id, |entry| entry.id).ok()?)
    }

    pub fn after(&self, id: u64) -> std::slice::Iter<'_, Entry> {
        self.entries[self.entries.partition_point(|entry| entry.id <= id)..].iter()
    }

    /// Confirmed entries of one kind, oldest first.
    pub fn all(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.is(kind))
    }

    pub fn last(&self, kind: Kind) -> Option<&Entry> {
        self.all(kind).next_back()
    }

    /// The event at which this agent last got the task, or 0.
    pub fn claimed_at(&self, agent: &str) -> u64 {
        self.claims.iter().rfind(|(by, _)| by == agent).map_or(0, |(_, id)| *id)
    }

    /// The note that a call has already written, if the call is a repeat: the same text from the
    /// same agent, with no new claim in between.
    pub fn repeated(&self, kind: Kind, by: &str, text: &str) -> Option<&Entry> {
        let mut since_claim = self.after(self.claimed_at(by));
        since_claim.rfind(|entry| entry.kind == kind && entry.by == by).filter(|e| e.text == text)
    }

    pub fn is_work_of(&self, agent: &str) -> bool {
        let entries = [self.entry(self.handed_in_at), self.last(Kind::Report)];
        let mut hands = self.author.iter().chain(entries.into_iter().flatten().map(|e| &e.by));
        // A sub-agent is `AGENT:NAME`, and counts as its parent and its siblings.
        hands.any(|hand| hand.split(':').next() == agent.split(':').next())
    }

    pub fn is_borrowed_by(&self, owner: &str) -> bool {
        self.take_over.as_ref().is_some_and(|t| t.by == owner && t.borrowed_from.is_some())
    }
}
