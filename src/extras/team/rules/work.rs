//! What a worker does with its task: `hand_in` and `split`.

use super::{
    Actor, Decision, Field, Refusal, Step, conflict, ensure_not_held_by_another, release_if_mine,
    tell_of_amendments,
};
use crate::extras::{
    team::{
        notes::{Block, Kind, SPLIT_DEPTH},
        state::{Standing, State},
    },
    toolsets::tasks::Status,
};

const MAX_SPLIT_DEPTH: usize = 3;

pub fn hand_in(state: &State, actor: &Actor, report: &str, refs: &[String]) -> Decision {
    let State { task, history } = state;
    let me = actor.name;
    let noted = history.repeated(Kind::Report, me, report).filter(|noted| noted.refs == refs);
    let notify = Step::Notify("unreviewed", report.into(), refs.into());
    let mut steps = Vec::new();
    if noted.is_none() {
        steps.push(Step::Note(Kind::Report, report.into(), refs.into()));
    }

    if noted.is_some_and(|noted| noted.id < history.last_hand_in) {
        match task.status {
            Status::Ready | Status::InProgress => {
                return Ok(vec![Step::next(actor.if_it_takes(
                    "This report was handed in, and came back. Call `take`, and write a new one.",
                    "This report was handed in, and came back. Your part is over.",
                ))]);
            }
            Status::Backlog | Status::Review | Status::Done => return Ok(Vec::new()),
            Status::Cancelled => {}
        }
    }
    if state.is_in_review() && history.is_work_of(me) {
        // An amended report, for which no earlier pass counts.
        let is_outdated = noted.is_none() || matches!(state.standing(), Standing::InReview { .. });
        if is_outdated && state.is_parked() && task.claimed_by.is_none() {
            steps.push(Step::unblock());
        }
        steps.push(notify);
        return Ok(steps);
    }
    if noted.is_some() && matches!(state.standing(), Standing::Waiting) {
        return Ok(vec![waits_for_prerequisite(state, actor)]);
    }
    if let Some(refusal) = tell_of_amendments(state, me, "hand-in") {
        return Ok(refusal);
    }
    ensure_is_my_work(state, actor)?;
    if !task.dependency_ready {
        steps.extend(set_aside(state, actor));
        return Ok(steps);
    }
    // An assignee would hide it from the reviewers.
    if task.assignee.is_some() {
        steps.push(Step::unassign());
    }
    steps.extend([Step::Move(Status::Review), notify]);
    Ok(steps)
}

/// tack lets no task into review while a prerequisite is open, as one that was reopened is.
fn set_aside(state: &State, actor: &Actor) -> [Step; 3] {
    [Step::assign(actor.name), Step::Release, waits_for_prerequisite(state, actor)]
}

fn waits_for_prerequisite(state: &State, actor: &Actor) -> Step {
    let open = Vec::from_iter(state.task.unfinished_prerequisites()).join(", ");
    let meanwhile = actor.if_it_takes(" Call `take` for other work.", "");
    Step::next(format!(
        "Your report is kept, but the task must wait for {open}. It then comes back to you, to \
         hand in again.{meanwhile}"
    ))
}

fn ensure_is_my_work(state: &State, actor: &Actor) -> Result<(), Refusal> {
    let history = &state.history;
    let me = actor.name;
    ensure_not_held_by_another(state, me)?;
    if state.task.is_held_by(me) && !state.is_in_review() {
        return match state.standing() {
            Standing::Asked { .. } => conflict("waits for a person's answer"),
            _ => Ok(()),
        };
    }
    // Say so if somebody else moved it while this agent held it.
    let others_move = history.since_claim_of(me).rfind(|e| e.kind == Kind::Moved && e.by != me);
    if history.was_held_by(me)
        && let Some(moved) = others_move
        && let Some(status) = moved.moved_to().filter(|status| *status != Status::Review)
    {
        let how = match status {
            Status::Cancelled => format!("cancelled by {}", moved.by),
            _ => format!("moved to {status} by {}", moved.by),
        };
        let message = match history.since_claim_of(me).rfind(|entry| entry.is(Kind::Amendment)) {
            Some(message) => format!(", who wrote: \"{}\"", message.text),
            None => String::new(),
        };
        let then = actor.if_it_takes(", and call `take`", "");
        return conflict(format!("was {how}{message}. Stop work on it{then}"));
    }
    let then = actor.if_it_takes("; `take` gives you yours", "");
    conflict(format!("is not work that you hold{then}"))
}

/// The depth of the tasks into which `me` splits this one. Splitting it again counts as deeper.
pub fn split_depth(state: &State, me: &str) -> usize {
    let labels = state.task.labels.iter();
    let own = labels.filter_map(|label| label.strip_prefix(SPLIT_DEPTH)?.parse::<usize>().ok());
    let earlier = state.history.all(Kind::Split).filter(|e| e.id < state.history.claim_of(me));
    own.max().unwrap_or(0).saturating_add(earlier.count() + 1)
}

/// The children that `me` has already recorded for this split.
pub fn noted_children(state: &State, me: &str) -> Option<Vec<String>> {
    let noted = state.history.since_claim_of(me).rfind(|e| e.is(Kind::Split) && e.by == me)?;
    noted.text.split(", ").map(crate::tools::values::task_id).collect()
}

pub fn split(state: &State, actor: &Actor, children: &[String]) -> Decision {
    let me = actor.name;
    let is_only_a_check = children.is_empty();
    if let Some(noted) = noted_children(state, me) {
        return Ok(if is_only_a_check { Vec::new() } else { wait_for_children(state, me, &noted) });
    }
    if let Some(refusal) = tell_of_amendments(state, me, "split") {
        return Ok(refusal);
    }
    ensure_is_my_work(state, actor)?;
    if split_depth(state, me) > MAX_SPLIT_DEPTH {
        return conflict("has been split as far as it may be. Do it, or `ask` a person");
    }
    if is_only_a_check {
        return Ok(Vec::new());
    }
    let mut steps = vec![Step::note(Kind::Split, &children.join(", "))];
    steps.extend(wait_for_children(state, me, children));
    Ok(steps)
}

/// Without force, tack adds a dependency only to a task that nobody works on. So the task is
/// released first, behind a block that keeps it from being taken.
fn wait_for_children(state: &State, me: &str, children: &[String]) -> Vec<Step> {
    let task = &state.task;
    if !task.is_held_by(me) && state.block() != Some(Block::Splitting) {
        return Vec::new();
    }
    let blocked_reason = Field::block(Block::Splitting);
    let mut steps = vec![Step::Route { blocked_reason, assignee: Field::Set(me.into()) }];
    steps.extend(release_if_mine(state, me));
    let missing = children.iter().filter(|child| !task.depends_on.contains(child));
    steps.extend(missing.cloned().map(Step::AddDependency));
    steps.push(Step::Route { blocked_reason: Field::Clear, assignee: Field::Clear });
    steps
}

pub fn resume(state: &State, actor: &Actor) -> Option<Vec<Step>> {
    let State { task, history } = state;
    let me = actor.name;
    // If the holder went on with other steps after such a note, it was only a note.
    let has_just_noted = task.is_held_by(me)
        && history.entries.last().is_some_and(|last| last.by == me && last.is(Kind::Split));
    if (has_just_noted || state.block() == Some(Block::Splitting))
        && let Some(children) = noted_children(state, me)
    {
        return Some(wait_for_children(state, me, &children));
    }
    let is_my_work = matches!(state.standing(), Standing::Held { .. }) && task.is_held_by(me);
    let has_reported = state.report().is_some_and(|report| report.id > history.claim_of(me));
    (is_my_work && has_reported && !task.dependency_ready).then(|| set_aside(state, actor).into())
}
