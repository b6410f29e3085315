//! `approve`: a person's word makes a task done, or lets it land.

use super::{
    Decision, Field, Refusal, Step, conflict, ensure_no_news, ensure_not_held_by_another, ids,
    is_held_by_another, release_if_mine, review::ensure_is_in_review,
};
use crate::extras::{
    team::{
        events::EventId,
        history::Entry,
        notes::{Block, Kind, NEEDS_LANDING},
        state::{Standing, State},
    },
    toolsets::tasks::Status,
};

/// Everything after `seen`, except the steps of an earlier try of this same call. The approver's
/// other events count too, since in a chat the assistant writes under the person's name.
pub fn news(state: &State, me: &str, note: Option<&str>, seen: EventId) -> Vec<EventId> {
    let is_step_of_approve = |entry: &Entry| match entry.kind {
        Kind::Approval => entry.text == note.unwrap_or_default(),
        Kind::Updated => entry.event.fields() == ["blocked_reason"],
        Kind::Moved => entry.moved_to() == Some(Status::Done),
        Kind::Released => true,
        _ => false,
    };
    ids(state.history.after(seen).filter(|entry| !(entry.by == me && is_step_of_approve(entry))))
}

pub fn approve(state: &State, me: &str, note: Option<&str>, seen: EventId) -> Decision {
    let standing = state.standing();
    if matches!(standing, Standing::Done) {
        return Ok(Vec::new());
    }
    if state.history.is_work_of(me) {
        return Err(Refusal::OwnWork);
    }
    if !state.history.may_approve(me) {
        return Err(Refusal::AgentOfRun);
    }
    ensure_no_news(news(state, me, note, seen))?;
    if matches!(standing, Standing::Asked { .. }) {
        return conflict("waits for an answer, which comes first");
    }
    ensure_prerequisites_are_done(state)?;
    if state.task.has_label(NEEDS_LANDING) {
        ensure_is_in_review(state)?;
        let_it_land(state, me, note.unwrap_or_default())
    } else {
        complete(state, me, note)
    }
}

fn complete(state: &State, me: &str, note: Option<&str>) -> Decision {
    if !matches!(state.task.status, Status::Review | Status::InProgress) {
        // tack refuses this, and no note should come before that.
        return Ok(vec![Step::Complete]);
    }
    let mut steps = Vec::new();
    if let Some(text) = note.filter(|text| noted_approval(state, me, text).is_none()) {
        steps.push(Step::note(Kind::Approval, text));
    }
    steps.extend(dismiss_reviewer(state, me)?);
    if state.is_parked() {
        steps.extend([Step::unblock(), Step::Recheck]);
    } else {
        steps.push(Step::Complete);
    }
    Ok(steps)
}

/// An approval counts once its writer has set the block after it.
fn let_it_land(state: &State, me: &str, text: &str) -> Decision {
    let is_approved =
        matches!(state.standing(), Standing::Approved { late_note: None, .. } | Standing::Landed);
    let mut steps = Vec::new();
    // tack records no change to the same text, so an outdated approval's block is cleared first.
    if !is_approved && state.block() == Some(Block::Approved) {
        steps.push(Step::unblock());
    }
    // Setting the block confirms only a note written since the blocked reason last changed. If this
    // call is still to set it, an older note would never count, so it is written again.
    let is_noted = noted_approval(state, me, text)
        .is_some_and(|noted| is_approved || noted.id > state.history.last_block_change);
    if !is_noted {
        steps.push(Step::note(Kind::Approval, text));
    }
    steps.extend(dismiss_reviewer(state, me)?);
    if !is_approved {
        steps.push(Step::block(Field::block(Block::Approved)));
    }
    steps.extend(release_if_mine(state, me));
    steps.push(Step::next("It is approved, and is done once `tackboard-mcp run` lands it."));
    Ok(steps)
}

/// The note of an earlier try of this call, unless something has come up since.
fn noted_approval<'a>(state: &'a State, me: &str, text: &str) -> Option<&'a Entry> {
    let noted = state.history.repeated(Kind::Approval, me, text)?;
    let is_current = noted.id > state.last_revision()
        && state.objection().is_none_or(|objection| objection.id < noted.id)
        && state.note_after(noted).is_none();
    is_current.then_some(noted)
}

/// A reviewer that has passed the work is finished, even if it never got to let go.
fn dismiss_reviewer(state: &State, me: &str) -> Result<Option<Step>, Refusal> {
    if matches!(state.standing(), Standing::Passed { .. }) && is_held_by_another(state, me) {
        return Ok(Some(Step::ForceRelease("Its review has passed")));
    }
    ensure_not_held_by_another(state, me)?;
    Ok(None)
}

fn ensure_prerequisites_are_done(state: &State) -> Result<(), Refusal> {
    match Vec::from_iter(state.task.unfinished_prerequisites()).join(", ") {
        open if open.is_empty() => Ok(()),
        open => conflict(format!("must wait for {open}, which is not done")),
    }
}
