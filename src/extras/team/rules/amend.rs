//! The owner's changes to a task that others may hold: `amend` and `free`.

use super::{Decision, Edit, Refusal, Step, conflict, ensure_no_news, others_events};
use crate::extras::team::{
    notes::{HAND_BACK, Kind, SHELVING, TAKE_OVER},
    state::State,
};

pub fn amend(
    state: &State,
    me: &str,
    message: Option<&str>,
    edit: &Edit,
    status: Option<&str>,
    seen: Option<u64>,
) -> Decision {
    let State { task, history, .. } = state;
    // The note cannot come first here, as tack may yet refuse the edit.
    if message.is_some_and(|message| message.len() > Kind::Amendment.room()) {
        return Err(Refusal::TooLong("message", Kind::Amendment.room()));
    }
    ensure_no_news(others_events(state, me, seen))?;

    // The same message is a repeat until the holder has been told of it.
    let noted = message.and_then(|message| history.repeated(Kind::Amendment, me, message));
    let noted = noted.filter(|noted| !history.after(noted.id).any(|e| e.is(Kind::AmendmentRead)));
    let note = message.filter(|_| noted.is_none()).map(|text| Step::note(Kind::Amendment, text));
    let edit = differences(state, edit);
    let has_moved = noted.is_some_and(|noted| {
        let mut later = history.after(noted.id);
        task.claimed_by.is_some() && later.any(|e| e.kind == Kind::Moved && e.by == me)
    });
    let moves = status.filter(|_| !has_moved).map(|to| move_to(state, to)).unwrap_or_default();
    if !task.is_open() {
        let is_repeat = status == Some(&task.status) && note.is_none() && edit.is_none();
        return if is_repeat { Ok(moves) } else { conflict(format!("is {}", task.status)) };
    }

    let holder = state.holder().filter(|holder| *holder != me);
    let is_borrowed = holder.is_some() && task.is_held_by(me);
    let has_changes = note.is_some() || edit.is_some() || !moves.is_empty();
    let mut steps = Vec::new();
    // tack hands out no review that is blocked or waits, not even by force.
    let can_be_claimed = !state.is_in_review() || !task.blocked;
    if holder.is_some() && !is_borrowed && has_changes {
        steps.extend(edit.clone().map(Step::CheckEdit));
        steps.push(match can_be_claimed {
            true => Step::ForceClaim(me.into(), TAKE_OVER),
            false => Step::ForceRelease(TAKE_OVER),
        });
    }
    steps.extend(edit.map(Step::Update).into_iter().chain(note));
    match holder {
        Some(holder) if moves.is_empty() && (is_borrowed || has_changes) && can_be_claimed => {
            steps.push(Step::ForceClaim(holder.into(), HAND_BACK));
        }
        _ => steps.extend(moves),
    }
    Ok(steps)
}

/// What of `edit` the task does not have yet. tack trims a title.
fn differences(State { task, .. }: &State, edit: &Edit) -> Option<Edit> {
    let edit = Edit {
        title: edit.title.clone().filter(|title| title.trim() != task.title),
        description: edit.description.clone().filter(|text| *text != task.description),
        priority: edit.priority.clone().filter(|priority| *priority != task.priority),
        ..Edit::default()
    };
    (edit != Edit::default()).then_some(edit)
}

fn move_to(state: &State, to: &str) -> Vec<Step> {
    let task = &state.task;
    let is_begun = task.status == "in_progress" || state.is_in_review();
    let mut is_held_back = state.is_parked() || task.blocked_reason.as_deref() == Some(SHELVING);
    let mut steps = Vec::new();
    if is_begun && to != "cancelled" {
        // tack's only way to the backlog is through ready, where a worker could take it.
        let hold_back = to == "backlog" && task.blocked_reason.is_none();
        is_held_back |= hold_back;
        let is_sent_back = state.is_in_review() && to == "ready";
        let author = state.history.author.as_deref().filter(|_| is_sent_back);
        steps.push(Step::route(hold_back.then_some(SHELVING), Some(author.unwrap_or_default())));
        steps.push(Step::Move("ready".into()));
    }
    if task.status != to && !(is_begun && to == "ready") {
        steps.push(Step::Move(to.into()));
    }
    steps.extend(is_held_back.then(Step::unblock));
    steps
}

pub fn free(state: &State, me: &str, seen: Option<u64>) -> Decision {
    let task = &state.task;
    ensure_no_news(others_events(state, me, seen))?;
    let release = task.claimed_by.as_ref().map(|holder| match holder == me {
        true => Step::Release,
        false => Step::ForceRelease("Its agent is gone"),
    });
    let unassign = task.assignee.as_ref().map(|_| Step::assign(""));
    let cancelled = task.cancelled_prerequisites().filter(|_| task.is_open());
    let removals = cancelled.map(|id| Step::RemoveDependency(id.into()));
    Ok(release.into_iter().chain(unassign).chain(removals).collect())
}
