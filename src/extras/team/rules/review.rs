//! `verdict`, and the two ways on from it: parked for a person, or back to the author.

use super::{
    Actor, Decision, Refusal, Step, conflict, ensure_no_news, ensure_not_held_by_another,
    others_events, release_if_mine,
};
use crate::extras::team::{
    clip,
    notes::{Kind, NOTE_BYTES, PASSED, PASSED_BY_NOTE},
    state::{Phase, State},
};

pub fn verdict(
    state: &State,
    actor: &Actor,
    pass: bool,
    reason: &str,
    seen: Option<u64>,
) -> Decision {
    let (State { task, history, .. }, me) = (state, actor.name);
    if history.is_work_of(me) {
        return Err(Refusal::OwnWork);
    }
    let kind = if pass { Kind::Pass } else { Kind::Changes };
    let noted = history.repeated(kind, me, reason);
    if noted.is_some_and(|noted| noted.id > state.offered_at()) {
        return Ok(finish_repeat(state, actor, pass, reason));
    }
    // A reviewer's late repeat must not count as a verdict on newer work.
    if noted.is_some_and(|noted| noted.as_holder || pass) && !task.is_held_by(me) {
        let next = "You gave this verdict already, and the task has moved on. Call `take`.";
        return Ok(vec![Step::next(next)]);
    }
    ensure_no_news(others_events(state, me, seen))?;
    ensure_is_in_review(state)?;
    if pass || !actor.is_person {
        ensure_not_held_by_another(state, me)?;
    }
    let mut steps = vec![Step::note(kind, reason)];
    if !pass {
        steps.extend(send_back(state, actor, reason));
        return Ok(steps);
    }
    if state.phase == Phase::Approved {
        return conflict("is already approved");
    }
    if is_overtaken(state, me) {
        // So that the next `take` is a new claim, on the work as it is now.
        let problem = "has changed since you took it, so your pass is not recorded. Call `take`, \
                       and review it as it is now";
        let refuse = Step::Refuse(Refusal::Conflict(problem.into()));
        return Ok(release_if_mine(state, me).into_iter().chain([refuse]).collect());
    }
    if state.objection().is_some_and(|objection| objection.by != me) {
        steps.extend(heed_objection(state, actor));
    } else {
        steps.extend(park(state, me, PASSED, reason));
    }
    Ok(steps)
}

pub fn ensure_is_in_review(state: &State) -> Result<(), Refusal> {
    match state.phase {
        _ if !state.is_in_review() => {
            conflict(format!("is {}, and not in review", state.task.status))
        }
        Phase::Asked => conflict("waits for a person's answer"),
        _ => Ok(()),
    }
}

/// The verdict is on the board. Carry out what follows from it, unless the task has moved on.
fn finish_repeat(state: &State, actor: &Actor, pass: bool, reason: &str) -> Vec<Step> {
    let is_free = state.task.claimed_by.is_none() || (actor.is_person && !pass);
    let is_mine_to_move = state.is_in_review() && (is_free || state.task.is_held_by(actor.name));
    match (state.objection(), state.phase) {
        _ if !is_mine_to_move => resume(state, actor).unwrap_or_default(),
        (_, Phase::Approved) => Vec::new(),
        (Some(_), _) if !pass => send_back(state, actor, reason),
        (_, Phase::Asked) => Vec::new(),
        (Some(_), _) => heed_objection(state, actor),
        (None, _) if pass => park(state, actor.name, PASSED, reason),
        (None, _) => Vec::new(),
    }
}

/// Whether this agent is in the middle of a review of what has changed since.
fn is_overtaken(state: &State, me: &str) -> bool {
    let history = &state.history;
    let claimed_at = history.claimed_at(me);
    let mut since_claim = history.after(claimed_at);
    let has_decided = since_claim.any(|e| e.by == me && (e.is(Kind::Pass) || e.is(Kind::Changes)));
    let is_amended = state.holder() == Some(me) && state.unread_amendments().is_some();
    is_amended || (claimed_at > 0 && !has_decided && claimed_at < state.offered_at())
}

fn heed_objection(state: &State, actor: &Actor) -> Vec<Step> {
    let Some(objection) = state.objection() else { return Vec::new() };
    let mut steps = send_back(state, actor, &objection.text);
    let by = &objection.by;
    steps.push(Step::next(format!(
        "{by} has asked for changes, so the work goes back to its author."
    )));
    steps
}

fn park(state: &State, me: &str, blocked_reason: &str, text: &str) -> Vec<Step> {
    let (mut steps, now) = (Vec::new(), state.task.blocked_reason.as_deref());
    if state.parked_pass().is_none() || (now != Some(PASSED) && now != Some(blocked_reason)) {
        // The block must be an event of this reviewer's, and tack records no change to the same text.
        steps.extend((now == Some(blocked_reason)).then(Step::unblock));
        // An answer may have routed it to this reviewer, who is finished with it.
        let unassign = (state.task.assignee.as_deref() == Some(me)).then_some("");
        steps.push(Step::route(Some(blocked_reason), unassign));
    }
    steps.extend(release_if_mine(state, me));
    let refs = state.report().map(|report| report.refs.clone()).unwrap_or_default();
    steps.push(Step::Notify("passed", text.into(), refs));
    steps
}

/// The route comes first, so that nobody but the author can take the task once it is ready.
pub fn send_back(state: &State, actor: &Actor, reason: &str) -> Vec<Step> {
    let count = state.history.send_backs_since_answer + 1;
    let is_too_many = !actor.is_person && actor.max_rounds.is_some_and(|max| count >= max);
    let question = is_too_many.then(|| {
        let times = if count == 1 { "once".into() } else { format!("{count} times") };
        let question =
            format!("It has been sent back {times}. How should it go on? Last: {reason}");
        clip(&question, NOTE_BYTES - Kind::Question.prefix().len())
    });
    let blocked_reason = match &question {
        _ if state.phase == Phase::Asked => None,
        Some(question) => Some(format!("{}{question}", Kind::Question.prefix())),
        None => state.is_parked().then(String::new),
    };
    let is_anothers = state.task.claimed_by.is_some() && !state.task.is_held_by(actor.name);
    let mut steps = Vec::from_iter(is_anothers.then_some(Step::ForceRelease("It is sent back")));
    let author = state.history.author.as_deref().unwrap_or_default();
    steps.extend([Step::route(blocked_reason.as_deref(), Some(author)), Step::SendBack]);
    steps.extend(question.map(|question| Step::Notify("question", question, Vec::new())));
    steps
}

/// Work that has been objected to needs no further review, and goes back instead.
pub fn take(state: &State, actor: &Actor) -> Vec<Step> {
    match state.objection().filter(|_| state.is_in_review()) {
        Some(objection) => send_back(state, actor, &objection.text),
        None => state.is_parked().then(Step::unblock).into_iter().chain([Step::Claim]).collect(),
    }
}

pub fn resume(state: &State, actor: &Actor) -> Option<Vec<Step>> {
    let (history, me) = (&state.history, actor.name);
    if !state.task.is_held_by(me) {
        return None;
    }
    if !state.is_in_review() {
        // Before tack 0.9, `reject` leaves the claim with the reviewer.
        let has_rejected = history.claimed_at(me) < history.sent_back_at && !history.is_work_of(me);
        let author = history.author.as_deref().filter(|_| has_rejected)?;
        return Some(vec![Step::assign(author), Step::Release]);
    }
    match (state.phase, state.verdict()?) {
        (Phase::Approved, _) => Some(vec![Step::Release]),
        (Phase::Passed, pass) => Some(park(state, me, PASSED_BY_NOTE, &pass.text)),
        (_, verdict) if verdict.kind == Kind::Changes => {
            Some(send_back(state, actor, &verdict.text))
        }
        _ => None,
    }
}
