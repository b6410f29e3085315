//! The team's rules: from a state, an actor and an action to steps, or to a refusal.
//!
//! Nothing here runs tack. A call that was cut short leaves a state like any other, and the same
//! action on that state gives the steps that remain. So a repeat finishes a call, and doubles nothing.

mod amend;
mod approval;
mod landing;
mod question;
mod review;
mod work;

use serde_json::Value;

pub use self::{
    amend::Amendment,
    landing::Landing,
    work::{noted_children, split_depth},
};
use super::{
    events::EventId,
    history::Entry,
    notes::{Block, Kind},
    state::State,
};
use crate::extras::toolsets::tasks::Status;

#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub name: &'a str,
    /// A person may take a review from its reviewer, send back work that is done, and do so any
    /// number of times.
    pub is_person: bool,
    /// Whether `take` can give it another task. An agent of `run` has only one.
    pub has_take: bool,
    pub max_rounds: Option<usize>,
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
        seen: Option<EventId>,
    },
    Answer {
        text: &'a str,
        seen: Option<EventId>,
    },
    Approve {
        note: Option<&'a str>,
        seen: EventId,
    },
    /// Only a hand-in after `seen` refuses this.
    Land {
        outcome: Landing<'a>,
        seen: Option<EventId>,
    },
    Amend {
        amendment: Amendment<'a>,
        seen: Option<EventId>,
    },
    Free {
        seen: Option<EventId>,
    },
}

/// New values for what a task asks for. `None` keeps a field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub title: Option<String>,
    pub description: Option<String>,
    pub priority: Option<String>,
}

/// What a step does to a field that may be unset.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Keep,
    Set(String),
    Clear,
}

#[derive(Debug, PartialEq)]
pub enum Step {
    /// A tool writes its note first, so that tack refuses a long text before anything has changed.
    Note(Kind, String, Vec<String>),
    Edit(Edit),
    /// Has tack check an edit of a task that another holds, which it then declines to make.
    CheckEdit(Edit),
    /// Changes who may take the task, in one update.
    Route {
        blocked_reason: Field,
        assignee: Field,
    },
    AddLabel(&'static str),
    RemoveLabel(&'static str),
    Claim,
    /// A forced claim in this agent's name, with its reason.
    ForceClaim(String, &'static str),
    Release,
    ForceRelease(&'static str),
    Move(Status),
    /// From review, or from done, to ready.
    SendBack {
        ends_round: bool,
    },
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
    News(&'static str, Vec<EventId>),
    /// The owner has amended the task after this event, and its holder has not been told.
    Amended(EventId),
    /// tack gives this refusal itself, with the holder's name.
    HeldByAnother,
    OwnWork,
    /// An agent that `run` started approves nothing.
    AgentOfRun,
    TooLong(&'static str, usize),
}

pub type Decision = Result<Vec<Step>, Refusal>;

pub fn decide(state: &State, actor: &Actor, action: &Action) -> Decision {
    let me = actor.name;
    match *action {
        Action::Take => Ok(review::take(state, actor)),
        Action::Resume => Ok(resume(state, actor)),
        Action::HandIn { report, refs } => work::hand_in(state, actor, report, refs),
        Action::Ask { question } => question::ask(state, actor, question),
        Action::Split { children } => work::split(state, actor, children),
        Action::Verdict { pass, reason, seen } => review::verdict(state, actor, pass, reason, seen),
        Action::Answer { text, seen } => question::answer(state, me, text, seen),
        Action::Approve { note, seen } => approval::approve(state, me, note, seen),
        Action::Land { outcome, seen } => landing::record(state, actor, outcome, seen),
        Action::Amend { ref amendment, seen } => amend::amend(state, me, amendment, seen),
        Action::Free { seen } => amend::free(state, me, seen),
    }
}

fn resume(state: &State, actor: &Actor) -> Vec<Step> {
    work::resume(state, actor)
        .or_else(|| question::resume(state, actor.name))
        .or_else(|| review::resume(state, actor))
        .unwrap_or_default()
}

/// The events after `seen` that an action should have known of. The caller's own steps are left out,
/// so that a repeat can finish them.
pub fn news(state: &State, me: &str, action: &Action) -> Vec<EventId> {
    match action {
        Action::Approve { note, seen } => approval::news(state, me, *note, *seen),
        _ => ids(others_events(state, me, action.seen())),
    }
}

/// What others have done after `seen`. Without a `seen`, nothing counts.
fn others_events<'a>(state: &'a State, me: &str, seen: Option<EventId>) -> Vec<&'a Entry> {
    let Some(seen) = seen else { return Vec::new() };
    // `amend` hands a claim back under the holder's name, and a check changes nothing.
    let is_news =
        |entry: &&Entry| entry.by != me && !entry.is_any(&[Kind::HandedBack, Kind::Checked]);
    state.history.after(seen).filter(is_news).collect()
}

fn ids<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<EventId> {
    entries.into_iter().map(|entry| entry.id).collect()
}

fn ensure_no_news(events: Vec<EventId>) -> Result<(), Refusal> {
    let problem = "has changed since it was read; see details.events, and decide again";
    if events.is_empty() { Ok(()) } else { Err(Refusal::News(problem, events)) }
}

fn is_held_by_another(state: &State, me: &str) -> bool {
    state.task.claimed_by.as_ref().is_some_and(|holder| holder != me)
}

fn ensure_not_held_by_another(state: &State, me: &str) -> Result<(), Refusal> {
    if is_held_by_another(state, me) { Err(Refusal::HeldByAnother) } else { Ok(()) }
}

fn conflict<T>(problem: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal::Conflict(problem.into()))
}

fn release_if_mine(state: &State, me: &str) -> Option<Step> {
    state.task.is_held_by(me).then_some(Step::Release)
}

/// A holder that has not heard of an amendment is refused once, with what it says, whichever way
/// it tries to let the task go. `attempt` names that way.
fn tell_of_amendments(state: &State, me: &str, attempt: &str) -> Option<Vec<Step>> {
    let known = state.history.unread_amendments(me).filter(|_| state.holder() == Some(me))?;
    let told = Step::note(Kind::AmendmentRead, &format!("the {attempt} was refused once."));
    Some(vec![told, Step::Refuse(Refusal::Amended(known))])
}

impl Actor<'_> {
    /// Advice about `take` for a caller who has that tool, and else the other.
    fn if_it_takes(&self, advice: &'static str, otherwise: &'static str) -> &'static str {
        if self.has_take { advice } else { otherwise }
    }
}

impl Action<'_> {
    /// The `seen` after which any news refuses the action.
    pub fn seen(&self) -> Option<EventId> {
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

impl Field {
    fn block(block: Block) -> Self {
        Self::Set(block.reason().into())
    }

    fn question(question: &str) -> Self {
        Self::Set(format!("{}{question}", Kind::Question.prefix()))
    }

    /// Assigns the task to this agent, or else to nobody.
    fn only(agent: Option<&str>) -> Self {
        agent.map_or(Self::Clear, |agent| Self::Set(agent.into()))
    }
}

impl Step {
    fn note(kind: Kind, text: &str) -> Self {
        Self::Note(kind, text.into(), Vec::new())
    }

    fn next(advice: impl Into<String>) -> Self {
        Self::Reply("next", advice.into().into())
    }

    fn block(blocked_reason: Field) -> Self {
        Self::Route { blocked_reason, assignee: Field::Keep }
    }

    fn unblock() -> Self {
        Self::block(Field::Clear)
    }

    fn assign(agent: &str) -> Self {
        Self::Route { blocked_reason: Field::Keep, assignee: Field::Set(agent.into()) }
    }

    fn unassign() -> Self {
        Self::Route { blocked_reason: Field::Keep, assignee: Field::Clear }
    }
}
