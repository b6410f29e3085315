//! The owner's changes to a task that others may hold: `amend` and `free`.

use super::{Decision, Edit, Field, Refusal, Step, conflict, ensure_no_news, ids, others_events};
use crate::extras::{
    team::{
        events::EventId,
        history::Entry,
        notes::{Block, CHECK_LANDING, HAND_BACK, Kind, TAKE_OVER},
        state::State,
    },
    toolsets::tasks::{Status, Task},
};

#[derive(Default)]
pub struct Amendment<'a> {
    pub message: Option<&'a str>,
    pub edit: Edit,
    /// Ready, backlog or cancelled.
    pub status: Option<Status>,
}

pub fn amend(state: &State, me: &str, amendment: &Amendment, seen: Option<EventId>) -> Decision {
    let task = &state.task;
    // The note cannot come first here, as tack may yet refuse the edit.
    if amendment.message.is_some_and(|message| message.len() > Kind::Amendment.room()) {
        return Err(Refusal::TooLong("message", Kind::Amendment.room()));
    }
    ensure_no_news(ids(others_events(state, me, seen)))?;

    // What is left to do, of the edit, the message and the move.
    let edit = differences(task, &amendment.edit);
    ensure_no_text_is_lost(state, edit.as_ref(), seen)?;
    let mut changes = Vec::from_iter(edit.clone().map(Step::Edit));
    let noted = amendment.message.and_then(|message| noted_message(state, me, message));
    if let Some(message) = amendment.message
        && noted.is_none()
    {
        changes.push(Step::note(Kind::Amendment, message));
    }
    let moves = match amendment.status {
        Some(_) if noted.is_some_and(|noted| was_moved_and_taken(state, noted)) => Vec::new(),
        Some(status) => move_to(state, status),
        None => Vec::new(),
    };

    let reopens = matches!(amendment.status, Some(Status::Ready | Status::Backlog));
    let is_repeat = amendment.status == Some(task.status) && changes.is_empty();
    if !task.is_open() && !reopens && !is_repeat {
        return conflict(format!("is {}", task.status));
    }

    let mut steps = Vec::new();
    if (!changes.is_empty() || !moves.is_empty())
        && let Some(borrow) = borrow_claim(state, me)
    {
        // A refused edit must not leave the claim borrowed.
        steps.extend(edit.map(Step::CheckEdit));
        steps.push(borrow);
    }
    let has_claim = !steps.is_empty() || task.is_held_by(me);
    steps.extend(changes);
    // A move ends the claim, so there is then none to give back.
    if moves.is_empty() && has_claim {
        steps.extend(return_claim(state, me));
    }
    steps.extend(moves);
    Ok(steps)
}

/// What of `edit` the task does not have yet. tack trims a title.
fn differences(task: &Task, edit: &Edit) -> Option<Edit> {
    let edit = Edit {
        title: edit.title.clone().filter(|title| title.trim() != task.title),
        description: edit.description.clone().filter(|text| *text != task.description),
        priority: edit.priority.clone().filter(|priority| *priority != task.priority),
    };
    (edit != Edit::default()).then_some(edit)
}

/// tack keeps no copy of an old title or description. So the caller's own edits after `seen` refuse
/// a new one too, since in a chat the assistant writes under the person's name.
fn ensure_no_text_is_lost(
    state: &State,
    edit: Option<&Edit>,
    seen: Option<EventId>,
) -> Result<(), Refusal> {
    let (Some(edit), Some(seen)) = (edit, seen) else { return Ok(()) };
    let would_be_lost = |entry: &&Entry| {
        (edit.title.is_some() && entry.changes("title"))
            || (edit.description.is_some() && entry.changes("description"))
    };
    ensure_no_news(ids(state.history.after(seen).filter(would_be_lost)))
}

/// The same message is a repeat until the holder has been told of it.
fn noted_message<'a>(state: &'a State, me: &str, message: &str) -> Option<&'a Entry> {
    let noted = state.history.repeated(Kind::Amendment, me, message)?;
    let is_read = state.history.after(noted.id).any(|entry| entry.is(Kind::AmendmentRead));
    (!is_read).then_some(noted)
}

/// A late repeat must not take the task from an agent who got it after the first call moved it.
fn was_moved_and_taken(state: &State, message: &Entry) -> bool {
    let mut later = state.history.after(message.id);
    state.task.claimed_by.is_some() && later.any(|e| e.kind == Kind::Moved && e.by == message.by)
}

/// tack lets only its holder change a task. This takes the claim from another, if there is one.
pub fn borrow_claim(state: &State, me: &str) -> Option<Step> {
    if state.holder().is_none_or(|holder| holder == me) || state.task.is_held_by(me) {
        None
    } else if can_be_claimed(state) {
        Some(Step::ForceClaim(me.into(), TAKE_OVER))
    } else {
        Some(Step::ForceRelease(TAKE_OVER))
    }
}

/// Gives a borrowed claim back to its agent.
pub fn return_claim(state: &State, me: &str) -> Option<Step> {
    let agent = state.holder().filter(|holder| *holder != me)?;
    can_be_claimed(state).then(|| Step::ForceClaim(agent.into(), HAND_BACK))
}

/// tack hands out no review that is blocked or waits, not even by force.
fn can_be_claimed(state: &State) -> bool {
    !(state.is_in_review() && state.task.blocked)
}

fn move_to(state: &State, to: Status) -> Vec<Step> {
    let from = state.task.status;
    // tack's only way to the backlog may be through ready, where a worker could take the task.
    let passes_through_ready =
        to == Status::Backlog && matches!(from, Status::InProgress | Status::Review | Status::Done);
    let shelves = passes_through_ready && state.block().is_none();
    let blocked_reason = if shelves { Field::block(Block::Shelving) } else { Field::Keep };

    let mut steps = match (from, to) {
        _ if from == to => Vec::new(),
        (_, Status::Cancelled) => vec![Step::Move(to)],
        (Status::Review, Status::Ready) => {
            let assignee = Field::only(state.history.author.as_deref());
            vec![Step::Route { blocked_reason, assignee }, Step::Move(to)]
        }
        (Status::InProgress, Status::Ready) => vec![Step::unassign(), Step::Move(to)],
        _ if passes_through_ready => vec![
            Step::Route { blocked_reason, assignee: Field::Clear },
            Step::Move(Status::Ready),
            Step::Move(to),
        ],
        (Status::Cancelled, Status::Ready) => vec![Step::Move(Status::Backlog), Step::Move(to)],
        _ => vec![Step::Move(to)],
    };
    if shelves || state.is_parked() || state.block() == Some(Block::Shelving) {
        steps.push(Step::unblock());
    }
    steps
}

pub fn free(state: &State, me: &str, seen: Option<EventId>) -> Decision {
    let task = &state.task;
    ensure_no_news(ids(others_events(state, me, seen)))?;
    let mut steps = Vec::new();
    match &task.claimed_by {
        Some(holder) if holder == me => steps.push(Step::Release),
        Some(_) => steps.push(Step::ForceRelease("Its agent is gone")),
        None => {}
    }
    if task.assignee.is_some() {
        steps.push(Step::unassign());
    }
    if task.is_open() {
        steps.extend(task.cancelled_prerequisites().map(|id| Step::RemoveDependency(id.into())));
    }
    if state.mismatch().is_some() {
        steps.push(Step::RemoveLabel(CHECK_LANDING));
    }
    Ok(steps)
}
