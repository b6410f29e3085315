//! `verdict`, and the two ways on from it: parked for a person, or back to the author.

use super::{
    Actor, Decision, Field, Refusal, Step, conflict, ensure_no_news, ensure_not_held_by_another,
    ids, is_held_by_another, others_events, release_if_mine, tell_of_amendments,
};
use crate::extras::team::{
    clip,
    events::EventId,
    history::Entry,
    notes::{Block, CHECK_LANDING, Kind, question_about_rounds},
    state::{Standing, State},
};

pub fn verdict(
    state: &State,
    actor: &Actor,
    pass: bool,
    reason: &str,
    seen: Option<EventId>,
) -> Decision {
    let State { task, history } = state;
    let me = actor.name;
    if history.is_work_of(me) {
        return Err(Refusal::OwnWork);
    }
    if matches!(state.standing(), Standing::Done) && actor.is_person && !pass {
        ensure_no_news(ids(others_events(state, me, seen)))?;
        return Ok(reopen(state, actor, reason));
    }
    let kind = if pass { Kind::Pass } else { Kind::Changes };
    if let Some(noted) = history.repeated(kind, me, reason) {
        if noted.id > state.last_revision() {
            return Ok(finish_repeat(state, actor, pass, reason));
        }
        // A reviewer's late repeat must not count as a verdict on newer work.
        if (noted.as_holder || pass) && !task.is_held_by(me) {
            let then = actor.if_it_takes(" Call `take`.", "");
            let next = format!("You gave this verdict already, and the task has moved on.{then}");
            return Ok(vec![Step::next(next)]);
        }
    }
    ensure_no_news(ids(others_events(state, me, seen)))?;
    ensure_is_in_review(state)?;
    if pass || !actor.is_person {
        ensure_not_held_by_another(state, me)?;
    }

    let mut steps = vec![Step::note(kind, reason)];
    if !pass {
        if let Some(refusal) = tell_of_amendments(state, me, "verdict") {
            return Ok(refusal);
        }
        steps.extend(send_back(state, actor, Kind::Changes, reason));
        return Ok(steps);
    }
    if matches!(state.standing(), Standing::Approved { .. } | Standing::Landed) {
        return conflict("is already approved");
    }
    if is_overtaken(state, me) {
        // It is let go, so that the next claim is on the work as it is now.
        let then = actor.if_it_takes(
            "Call `take`, and review it as it is now",
            "Stop here: it needs a new review, as it is now",
        );
        let problem =
            format!("has changed since you took it, so your pass is not recorded. {then}");
        let refuse = Step::Refuse(Refusal::Conflict(problem));
        return Ok(release_if_mine(state, me).into_iter().chain([refuse]).collect());
    }
    match state.objection() {
        Some(objection) if objection.by != me => steps.extend(heed(state, actor, objection)),
        _ => steps.extend(park(state, me, Block::Passed, reason)),
    }
    Ok(steps)
}

pub fn ensure_is_in_review(state: &State) -> Result<(), Refusal> {
    if !state.is_in_review() {
        return conflict(format!("is {}, and not in review", state.task.status));
    }
    match state.standing() {
        Standing::Asked { .. } => conflict("waits for a person's answer"),
        _ => Ok(()),
    }
}

/// Work that is done goes back like any other. What has landed of it stays where it is.
fn reopen(state: &State, actor: &Actor, reason: &str) -> Vec<Step> {
    let history = &state.history;
    let noted = history.repeated(Kind::Changes, actor.name, reason);
    let mut steps = Vec::new();
    if noted.is_none_or(|noted| noted.id < history.last_completion) {
        steps.push(Step::note(Kind::Changes, reason));
    }
    if state.mismatch().is_some() {
        steps.push(Step::RemoveLabel(CHECK_LANDING));
    }
    steps.extend(send_back(state, actor, Kind::Changes, reason));
    steps
}

/// The verdict is on the board. Carry out what follows from it, unless the task has moved on.
fn finish_repeat(state: &State, actor: &Actor, pass: bool, reason: &str) -> Vec<Step> {
    let may_take_it_away = actor.is_person && !pass;
    if !state.is_in_review() || (is_held_by_another(state, actor.name) && !may_take_it_away) {
        return resume(state, actor).unwrap_or_default();
    }
    match (state.standing(), state.objection()) {
        (Standing::Approved { .. } | Standing::Landed, _) => Vec::new(),
        (_, Some(_)) if !pass => send_back(state, actor, Kind::Changes, reason),
        (Standing::Asked { .. }, _) => Vec::new(),
        (_, Some(objection)) => heed(state, actor, objection),
        (_, None) if pass => park(state, actor.name, Block::Passed, reason),
        (_, None) => Vec::new(),
    }
}

/// Whether this agent is in the middle of a review of what has changed since.
fn is_overtaken(state: &State, me: &str) -> bool {
    let history = &state.history;
    if state.holder() == Some(me) && history.unread_amendments(me).is_some() {
        return true;
    }
    let is_my_verdict =
        |entry: &Entry| entry.by == me && entry.is_any(&[Kind::Pass, Kind::Changes]);
    let is_reviewing = history.was_held_by(me) && !history.since_claim_of(me).any(is_my_verdict);
    is_reviewing && history.claim_of(me) < state.last_revision()
}

fn heed(state: &State, actor: &Actor, objection: &Entry) -> Vec<Step> {
    let mut steps = send_back(state, actor, objection.kind, &objection.text);
    let by = &objection.by;
    steps.push(Step::next(format!(
        "{by} has asked for changes, so the work goes back to its author."
    )));
    steps
}

/// Blocks passed work, which keeps other reviewers away while it waits for a person.
fn park(state: &State, me: &str, block: Block, verdict: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    let is_done = state.parked_pass().is_some()
        && (state.block() == Some(block) || state.block() == Some(Block::Passed));
    if !is_done {
        // The block must be an event of this reviewer's, and tack records no change to the same text.
        if state.block() == Some(block) {
            steps.push(Step::unblock());
        }
        // An answer may have routed it to this reviewer, who is finished with it.
        let is_mine = state.task.assignee.as_deref() == Some(me);
        let assignee = if is_mine { Field::Clear } else { Field::Keep };
        steps.push(Step::Route { blocked_reason: Field::block(block), assignee });
    }
    steps.extend(release_if_mine(state, me));
    let refs = state.report().map(|report| report.refs.clone()).unwrap_or_default();
    steps.push(Step::Notify("passed", verdict.into(), refs));
    steps
}

/// `feedback` is the kind of the note that says why. The route comes first, so that nobody but the
/// author can take the task once it is ready.
pub fn send_back(state: &State, actor: &Actor, feedback: Kind, reason: &str) -> Vec<Step> {
    let ends_round = feedback != Kind::Conflict;
    let question = if ends_round { too_many_rounds(state, actor, reason) } else { None };
    let blocked_reason = match (state.standing(), &question) {
        (Standing::Asked { .. }, _) => Field::Keep,
        (_, Some(question)) => Field::question(question),
        (_, None) if state.is_parked() => Field::Clear,
        (_, None) => Field::Keep,
    };
    let mut steps = Vec::new();
    if is_held_by_another(state, actor.name) {
        steps.push(Step::ForceRelease("It is sent back"));
    }
    let assignee = Field::only(state.history.author.as_deref());
    steps.extend([Step::Route { blocked_reason, assignee }, Step::SendBack { ends_round }]);
    if let Some(question) = question {
        steps.push(Step::Notify("question", question, Vec::new()));
    }
    steps
}

/// The question for a person, if one more send-back reaches `--max-rounds`.
fn too_many_rounds(state: &State, actor: &Actor, reason: &str) -> Option<String> {
    let count = state.history.rounds_since_answer() + 1;
    if actor.is_person || count < actor.max_rounds? {
        return None;
    }
    let question = format!("{} Last: {reason}", question_about_rounds(count));
    Some(clip(&question, Kind::Question.room()))
}

pub fn take(state: &State, actor: &Actor) -> Vec<Step> {
    match state.standing() {
        // Work that has been objected to needs no further review, and goes back instead.
        Standing::InReview { objection: Some(objection), .. } => {
            send_back(state, actor, objection.kind, &objection.text)
        }
        // Its pass or its approval no longer counts.
        Standing::InReview { .. } if state.is_parked() => vec![Step::unblock(), Step::Claim],
        _ => vec![Step::Claim],
    }
}

pub fn resume(state: &State, actor: &Actor) -> Option<Vec<Step>> {
    let history = &state.history;
    let me = actor.name;
    if !state.task.is_held_by(me) {
        return None;
    }
    match state.standing() {
        Standing::Approved { .. } | Standing::Landed => Some(vec![Step::Release]),
        Standing::Passed { verdict, .. } => {
            Some(park(state, me, Block::PassedByNote, &verdict.text))
        }
        Standing::InReview { objection: Some(objection), .. } => {
            Some(send_back(state, actor, objection.kind, &objection.text))
        }
        // Before tack 0.9, `reject` leaves the claim with the reviewer.
        Standing::Held { .. }
            if history.claim_of(me) < history.last_send_back && !history.is_work_of(me) =>
        {
            Some(vec![Step::assign(history.author.as_deref()?), Step::Release])
        }
        _ => None,
    }
}
