//! What whoever lands the work records about it. That is `run`, or a caller of `record_landing`.

use super::{
    Actor, Decision, Refusal, Step,
    amend::{borrow_claim, return_claim},
    conflict, ensure_not_held_by_another, is_held_by_another,
    review::{ensure_is_in_review, send_back},
};
use crate::extras::{
    team::{
        check_record::CheckRecord,
        clip,
        events::EventId,
        notes::{self, CHECK_LANDING, Kind, LANDER_SUFFIX},
        state::{Standing, State},
    },
    toolsets::tasks::Status,
};

/// Each text is cut to fit one note.
#[derive(Clone, Copy)]
pub enum Landing<'a> {
    /// The base branch has the work, so the task is done.
    Landed(&'a str),
    /// Likewise, and this commit on the base is its work.
    LandedAs {
        commit: &'a str,
        text: &'a str,
    },
    /// The work goes back to its author.
    Failed(&'a str),
    /// Likewise, but other work got in its way, so this does not count as a round.
    Conflict(&'a str),
    /// It cannot land yet, for a reason that a person may have to remove.
    Waiting(&'a str),
    /// The board and the base branch disagree. A person is to look, and no status changes.
    Mismatch(&'a str),
    Checked(&'a CheckRecord),
}

pub fn record(state: &State, actor: &Actor, outcome: Landing, seen: Option<EventId>) -> Decision {
    let me = actor.name;
    let fit = |kind: Kind, text| clip(text, kind.room());
    match outcome {
        Landing::Landed(text) => landed(state, me, text, Vec::new(), seen),
        Landing::LandedAs { commit, text } => {
            landed(state, me, text, vec![format!("commit:{commit}")], seen)
        }
        Landing::Failed(text) => {
            goes_back(state, actor, Kind::Changes, &fit(Kind::Changes, text), seen)
        }
        Landing::Conflict(text) => {
            goes_back(state, actor, Kind::Conflict, &fit(Kind::Conflict, text), seen)
        }
        Landing::Waiting(text) => waits(state, me, &fit(Kind::LandingWaits, text), seen),
        Landing::Mismatch(text) => Ok(mismatch(state, me, &fit(Kind::Mismatch, text))),
        Landing::Checked(record) => checked(state, me, &record.text(), seen),
    }
}

fn landed(
    state: &State,
    me: &str,
    text: &str,
    refs: Vec<String>,
    seen: Option<EventId>,
) -> Decision {
    let history = &state.history;
    let (text, refs_in_text) = notes::split_refs(text);
    let refs = [refs_in_text, refs].concat();
    let text = &clip(text, Kind::Landed.room().saturating_sub(notes::ref_lines(&refs).len()));
    let note = Step::Note(Kind::Landed, text.clone(), refs);
    // An earlier try's note serves if it is confirmed, or if lifting the block can still confirm it,
    // which needs a note written since the blocked reason last changed.
    let is_noted = history.repeated(Kind::Landed, me, text).is_some_and(|noted| {
        noted.id > state.last_revision()
            && (noted.confirmed || noted.id > history.last_block_change)
    });
    let remove_label = state.mismatch().map(|_| Step::RemoveLabel(CHECK_LANDING));
    if state.task.status == Status::Done {
        let note = (!is_noted).then_some(note);
        return Ok(note.into_iter().chain(remove_label).collect());
    }
    if is_noted && !state.is_in_review() {
        return Ok(Vec::new());
    }
    ensure_is_same_work(state, seen)?;
    let mut steps = Vec::new();
    if !is_noted {
        ensure_is_in_review(state)?;
        steps.push(note);
    }
    if state.land().is_none() {
        return conflict("has no pass or approval that lets it land");
    }
    if is_held_by_another(state, me) {
        steps.push(Step::ForceRelease("It has landed"));
    }
    steps.extend(remove_label);
    if state.is_parked() {
        steps.push(Step::unblock());
    }
    steps.push(Step::Complete);
    Ok(steps)
}

fn goes_back(
    state: &State,
    actor: &Actor,
    kind: Kind,
    text: &str,
    seen: Option<EventId>,
) -> Decision {
    let is_noted = state.history.repeated(kind, actor.name, text).is_some()
        && state.objection().is_some()
        && !matches!(state.standing(), Standing::Approved { .. } | Standing::Landed);
    if is_noted && !state.is_in_review() {
        return Ok(Vec::new());
    }
    ensure_is_same_work(state, seen)?;
    let mut steps = Vec::new();
    if !is_noted {
        ensure_is_in_review(state)?;
        steps.push(Step::note(kind, text));
    }
    ensure_not_held_by_another(state, actor.name)?;
    // A failed landing counts towards the limit on rounds, whoever records it.
    steps.extend(send_back(state, &Actor { is_person: false, ..*actor }, kind, text));
    Ok(steps)
}

fn waits(state: &State, me: &str, text: &str, seen: Option<EventId>) -> Decision {
    if state.last_wait().is_some_and(|noted| noted.by == me && noted.text == text) {
        return Ok(Vec::new());
    }
    ensure_is_same_work(state, seen)?;
    ensure_is_in_review(state)?;
    Ok(vec![Step::note(Kind::LandingWaits, text)])
}

fn checked(state: &State, me: &str, text: &str, seen: Option<EventId>) -> Decision {
    if !state.history.is_lander(me) {
        return conflict(format!(
            "takes the record of a check only from a name that ends in {LANDER_SUFFIX}, has no \
             colon, and never held it"
        ));
    }
    ensure_is_same_work(state, seen)?;
    if !state.is_in_review() {
        return conflict(format!("is {}, and not in review", state.task.status));
    }
    let is_noted = state.checked().is_some_and(|record| record.text() == text);
    Ok(if is_noted { Vec::new() } else { vec![Step::note(Kind::Checked, text)] })
}

fn mismatch(state: &State, me: &str, text: &str) -> Vec<Step> {
    let history = &state.history;
    let noted = history.repeated(Kind::Mismatch, me, text);
    let noted = noted.filter(|noted| noted.id > state.last_offer());
    let mut steps = Vec::new();
    if noted.is_none() {
        steps.push(Step::note(Kind::Mismatch, text));
    }
    // A label that a person has removed is not put back for the same reason.
    let was_labelled = noted.is_some_and(|noted| {
        history.after(noted.id).any(|entry| entry.changes("labels") && entry.by != me)
    });
    let mut has_claim = state.task.is_held_by(me);
    if state.mismatch().is_none() && !was_labelled {
        if let Some(borrow) = borrow_claim(state, me) {
            steps.push(borrow);
            has_claim = true;
        }
        steps.push(Step::AddLabel(CHECK_LANDING));
    }
    if has_claim {
        steps.extend(return_claim(state, me));
    }
    steps
}

fn ensure_is_same_work(state: &State, seen: Option<EventId>) -> Result<(), Refusal> {
    let offer = state.last_offer();
    if seen.is_some_and(|seen| offer > seen) {
        return Err(Refusal::News("has been handed in again since it was read", vec![offer]));
    }
    Ok(())
}
