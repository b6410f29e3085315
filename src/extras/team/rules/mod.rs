//! The team's rules: from a state, an actor and an action to steps, or to a refusal.
//!
//! Nothing here runs tack. A call that was cut short leaves a state like any other, and the same
//! action on that state gives the steps that remain. So a repeat finishes a call, and doubles nothing.

mod amend;
mod approval;
mod question;
mod review;
mod work;

use serde_json::Value;

pub use self::{
    approval::Landing,
    work::{noted_children, split_depth},
};
use super::{history::Entry, notes::Kind, state::State};

pub struct Actor<'a> {
    pub name: &'a str,
    /// A person may take a review from its reviewer, and has no limit on send-backs.
    pub is_person: bool,
    pub max_rounds: Option<u32>,
}

/// Each `seen` is the newest event of the task that the caller has read.
pub enum Action<'a> {
    /// Claim a task that is on offer.
    Take,
    /// Finish what the actor began on a task, if that call was cut short.
    Resume,
    HandIn {
        report: &'a str,
        refs: &'a [String],
    },
    Ask {
        question: &'a str,
    },
    /// `children` are already on the board. With none, this only checks that a split is allowed.
    Split {
        children: &'a [String],
    },
    Verdict {
        pass: bool,
        reason: &'a str,
        seen: Option<u64>,
    },
    Answer {
        text: &'a str,
        seen: Option<u64>,
    },
    Approve {
        note: Option<&'a str>,
        seen: u64,
    },
    Land {
        outcome: Landing,
        text: &'a str,
        seen: Option<u64>,
    },
    Amend {
        message: Option<&'a str>,
        edit: Edit,
        status: Option<&'a str>,
        seen: Option<u64>,
    },
    Free {
        seen: Option<u64>,
    },
}

/// The fields that one `tack update` sets. An empty text clears its field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub title: Option<String>,
    pub description: Option<String>,
    pub priority: Option<String>,
    pub assignee: Option<String>,
    pub blocked_reason: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// A tool writes its note first, so that tack refuses a long text before anything has changed.
    Note(Kind, String, Vec<String>),
    Update(Edit),
    /// Has tack check an edit of a task that another holds, which it then declines to make.
    CheckEdit(Edit),
    Claim,
    /// A forced claim in this agent's name, with its reason.
    ForceClaim(String, &'static str),
    Release,
    ForceRelease(&'static str),
    Move(String),
    /// From review to ready.
    SendBack,
    Complete,
    AddDependency(String),
    RemoveDependency(String),

    /// Read the task again, and decide again. A note changes no version, so only this can find one.
    Recheck,
    /// Tell `--notify-cmd` of this kind of thing, if the call changed anything.
    Notify(&'static str, String, Vec<String>),
    /// Add a key to the reply.
    Reply(&'static str, Value),
    /// Refuse after the steps before it.
    Refuse(Refusal),
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The task is not in a state for this. The text follows its id.
    Conflict(String),
    /// These events have happened since the caller read the task. The text follows its id.
    News(&'static str, Vec<u64>),
    /// The owner has amended the task after this event, and its holder has not been told.
    Amended(u64),
    /// tack gives this refusal itself, with the holder's name.
    HeldByAnother,
    OwnWork,
    TooLong(&'static str, usize),
}

pub type Decision = Result<Vec<Step>, Refusal>;

pub fn decide(state: &State, actor: &Actor, action: &Action) -> Decision {
    let me = actor.name;
    match *action {
        Action::Take => Ok(review::take(state, actor)),
        Action::Resume => Ok(resume(state, actor)),
        Action::HandIn { report, refs } => work::hand_in(state, me, report, refs),
        Action::Ask { question } => question::ask(state, me, question),
        Action::Split { children } => work::split(state, me, children),
        Action::Verdict { pass, reason, seen } => review::verdict(state, actor, pass, reason, seen),
        Action::Answer { text, seen } => question::answer(state, me, text, seen),
        Action::Approve { note, seen } => approval::approve(state, me, note, seen),
        Action::Land { outcome, text, seen } => approval::land(state, actor, outcome, text, seen),
        Action::Amend { message, ref edit, status, seen } => {
            amend::amend(state, me, message, edit, status, seen)
        }
        Action::Free { seen } => amend::free(state, me, seen),
    }
}

fn resume(state: &State, actor: &Actor) -> Vec<Step> {
    let me = actor.name;
    work::resume(state, me)
        .or_else(|| question::resume(state, me))
        .or_else(|| review::resume(state, actor))
        .unwrap_or_default()
}

/// The events after `seen` that an action should have known of. The caller's own steps are left out,
/// so that a repeat can finish them.
pub fn news(state: &State, me: &str, action: &Action) -> Vec<u64> {
    match (action, action.seen()) {
        (Action::Approve { note, seen }, _) => approval::news(state, me, *note, *seen),
        (_, seen) => others_events(state, me, seen),
    }
}

fn others_events(state: &State, me: &str, seen: Option<u64>) -> Vec<u64> {
    // `amend` hands a claim back under the holder's name.
    let is_mine = |entry: &&Entry| entry.by == me || entry.is_hand_back();
    let later = state.history.after(seen.unwrap_or(u64::MAX));
    later.filter(|entry| !is_mine(entry)).map(|entry| entry.id).collect()
}

fn ensure_no_news(events: Vec<u64>) -> Result<(), Refusal> {
    let problem = "has changed since it was read; see details.events, and decide again";
    if events.is_empty() { Ok(()) } else { Err(Refusal::News(problem, events)) }
}

fn ensure_not_held_by_another(state: &State, me: &str) -> Result<(), Refusal> {
    match &state.task.claimed_by {
        Some(holder) if holder != me => Err(Refusal::HeldByAnother),
        _ => Ok(()),
    }
}

fn conflict<T>(problem: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Conflict(problem.into()))
}

fn release_if_mine(state: &State, me: &str) -> Option<Step> {
    state.task.is_held_by(me).then_some(Step::Release)
}

impl Action<'_> {
    pub fn seen(&self) -> Option<u64> {
        match *self {
            Self::Approve { seen, .. } => Some(seen),
            Self::Verdict { seen, .. }
            | Self::Answer { seen, .. }
            | Self::Amend { seen, .. }
            | Self::Free { seen } => seen,
            _ => None,
        }
    }
}

impl Step {
    fn note(kind: Kind, text: &str) -> Self {
        Self::Note(kind, text.into(), Vec::new())
    }

    fn next(advice: impl Into<String>) -> Self {
        Self::Reply("next", advice.into().into())
    }

    /// Sets the blocked reason and the assignee. `None` keeps a field, and an empty text clears it.
    fn route(blocked_reason: Option<&str>, assignee: Option<&str>) -> Self {
        let [blocked_reason, assignee] =
            [blocked_reason, assignee].map(|text| text.map(Into::into));
        Self::Update(Edit { blocked_reason, assignee, ..Edit::default() })
    }

    fn block(reason: &str) -> Self {
        Self::route(Some(reason), None)
    }

    fn unblock() -> Self {
        Self::block("")
    }

    fn assign(agent: &str) -> Self {
        Self::route(None, Some(agent))
    }
}
