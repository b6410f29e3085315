//! The ways to done: `approve`, and for work that must be merged first, `record_landing`.

use super::{
    Actor, Decision, Refusal, Step, conflict, ensure_no_news, ensure_not_held_by_another,
    release_if_mine,
    review::{ensure_is_in_review, send_back},
};
use crate::extras::team::{
    clip,
    history::Entry,
    notes::{APPROVED, Kind, NEEDS_LANDING},
    state::{Phase, State},
};

#[derive(Clone, Copy)]
pub enum Landing {
    Landed,
    Failed,
    Waiting,
}

/// Only this tool's own steps are no news. In a chat, the assistant writes under the same name.
pub fn news(state: &State, me: &str, note: Option<&str>, seen: u64) -> Vec<u64> {
    let is_own_step = |entry: &Entry| match entry.kind {
        _ if entry.by != me => false,
        Kind::Approval => entry.text == note.unwrap_or_default(),
        Kind::Updated => entry.detail == "blocked_reason",
        Kind::Moved => entry.detail == "done",
        kind => kind == Kind::Released,
    };
    state.history.after(seen).filter(|entry| !is_own_step(entry)).map(|entry| entry.id).collect()
}

pub fn approve(state: &State, me: &str, note: Option<&str>, seen: u64) -> Decision {
    let State { task, history, .. } = state;
    if state.phase == Phase::Done {
        return Ok(Vec::new());
    }
    ensure_no_news(news(state, me, note, seen))?;
    if state.phase == Phase::Asked {
        return conflict("waits for an answer, which comes first");
    }
    ensure_prerequisites_are_done(state)?;
    let must_land = task.has_label(NEEDS_LANDING);
    if must_land {
        ensure_is_in_review(state)?;
    } else if !["review", "in_progress"].contains(&task.status.as_str()) {
        // tack refuses this, and no note should come before that.
        return Ok(vec![Step::Complete]);
    }

    let text = note.unwrap_or_default();
    let objected_at = state.objection().map_or(0, |objection| objection.id);
    let noted = history.repeated(Kind::Approval, me, text);
    let is_noted = noted.is_some_and(|noted| {
        // A block confirms only a note that came after the block before it.
        let is_spent = must_land && noted.id < history.blocked_at && state.approval().is_none();
        noted.id > state.offered_at().max(objected_at) && !is_spent
    });
    let mut steps = Vec::new();
    if !is_noted && (must_land || note.is_some()) {
        steps.push(Step::note(Kind::Approval, text));
    }
    // A reviewer that has passed it is finished, even if it never got to let go.
    if state.phase == Phase::Passed && task.claimed_by.is_some() && !task.is_held_by(me) {
        steps.push(Step::ForceRelease("Its review has passed"));
    } else {
        ensure_not_held_by_another(state, me)?;
    }
    if must_land {
        if state.phase != Phase::Approved {
            // tack records no change to the same text, so an outdated approval is cleared first.
            let is_outdated = task.blocked_reason.as_deref() == Some(APPROVED);
            steps.splice(..0, is_outdated.then(Step::unblock));
            steps.push(Step::block(APPROVED));
        }
        steps.extend(release_if_mine(state, me));
        steps.push(Step::next("It is approved, and is done once `tackboard-mcp run` lands it."));
    } else if state.is_parked() {
        steps.extend([Step::unblock(), Step::Recheck]);
    } else {
        steps.push(Step::Complete);
    }
    Ok(steps)
}

fn ensure_prerequisites_are_done(state: &State) -> Result<(), Refusal> {
    match Vec::from_iter(state.task.unfinished_prerequisites()).join(", ") {
        open if open.is_empty() => Ok(()),
        open => conflict(format!("must wait for {open}, which is not done")),
    }
}

pub fn land(
    state: &State,
    actor: &Actor,
    outcome: Landing,
    text: &str,
    seen: Option<u64>,
) -> Decision {
    let (history, me) = (&state.history, actor.name);
    let kind = match outcome {
        Landing::Landed => Kind::Landed,
        Landing::Failed => Kind::Changes,
        Landing::Waiting => Kind::LandingWaits,
    };
    let text = &clip(text, kind.room());
    let noted = history.repeated(kind, me, text).filter(|noted| match kind {
        Kind::Changes => state.objection().is_some() && state.phase != Phase::Approved,
        Kind::Landed if noted.confirmed => noted.id > state.offered_at(),
        _ => noted.id > state.offered_at().max(history.blocked_at),
    });
    if noted.is_some() && !state.is_in_review() {
        return Ok(Vec::new());
    }
    let reported_at = state.report().map_or(0, |report| report.id).max(history.handed_in_at);
    if seen.is_some_and(|seen| reported_at > seen) {
        return Err(Refusal::News("has been handed in again since it was read", vec![reported_at]));
    }
    if noted.is_none() {
        ensure_is_in_review(state)?;
    }
    let mut steps = Vec::from_iter(noted.is_none().then(|| Step::note(kind, text)));
    match outcome {
        Landing::Failed => {
            ensure_not_held_by_another(state, me)?;
            steps.extend(send_back(state, &Actor { is_person: false, ..*actor }, text));
        }
        Landing::Waiting => {}
        Landing::Landed if state.land().is_none() => {
            return conflict("has no pass or approval that lets it land");
        }
        Landing::Landed => {
            if ensure_not_held_by_another(state, me).is_err() {
                steps.push(Step::ForceRelease("It has landed"));
            }
            steps.extend(state.is_parked().then(Step::unblock));
            steps.push(Step::Complete);
        }
    }
    Ok(steps)
}
