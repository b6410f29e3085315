//! What a worker does with its task: `hand_in` and `split`.

use super::{Decision, Refusal, Step, conflict, ensure_not_held_by_another, release_if_mine};
use crate::extras::team::{
    notes::{Kind, SPLIT_DEPTH, SPLITTING},
    state::{Phase, State, is_splitting},
};

const MAX_SPLIT_DEPTH: usize = 3;

pub fn hand_in(state: &State, me: &str, report: &str, refs: &[String]) -> Decision {
    let State { task, history, .. } = state;
    let noted = history.repeated(Kind::Report, me, report).filter(|noted| noted.refs == refs);
    let note = noted.is_none().then(|| Step::Note(Kind::Report, report.into(), refs.into()));
    let notify = Step::Notify("unreviewed", report.into(), refs.into());

    if noted.is_some_and(|noted| noted.id < history.handed_in_at) && task.status != "cancelled" {
        let came_back = ["ready", "in_progress"].contains(&task.status.as_str());
        let next = "This report was handed in, and came back. Call `take`, and write a new one.";
        return Ok(Vec::from_iter(came_back.then(|| Step::next(next))));
    }
    if state.is_in_review() && history.is_work_of(me) {
        // An amended report, for which no earlier pass counts.
        let is_outdated = noted.is_none() || state.phase == Phase::InReview;
        let unpark = is_outdated && state.is_parked() && task.claimed_by.is_none();
        return Ok([note, unpark.then(Step::unblock), Some(notify)]
            .into_iter()
            .flatten()
            .collect());
    }
    if noted.is_some() && state.phase == Phase::Waiting {
        return Ok(vec![waits_for_prerequisite(state)]);
    }
    if let Some(since) = state.unread_amendments().filter(|_| state.holder() == Some(me)) {
        let told = Step::note(Kind::AmendmentRead, "the hand-in was refused once.");
        return Ok(vec![told, Step::Refuse(Refusal::Amended(since))]);
    }
    ensure_is_my_work(state, me)?;
    let mut steps = Vec::from_iter(note);
    if task.dependency_ready {
        // An assignee would hide it from the reviewers.
        steps.extend(task.assignee.as_ref().map(|_| Step::assign("")));
        steps.extend([Step::Move("review".into()), notify]);
    } else {
        steps.extend(set_aside(state, me));
    }
    Ok(steps)
}

/// tack lets no task into review while a prerequisite is open, as one that was reopened is.
fn set_aside(state: &State, me: &str) -> [Step; 3] {
    [Step::assign(me), Step::Release, waits_for_prerequisite(state)]
}

fn waits_for_prerequisite(state: &State) -> Step {
    let open = Vec::from_iter(state.task.unfinished_prerequisites()).join(", ");
    Step::next(format!(
        "Your report is kept, but the task must wait for {open}. It then comes back to you, to \
         hand in again. Call `take` for other work."
    ))
}

fn ensure_is_my_work(state: &State, me: &str) -> Result<(), Refusal> {
    let State { task, history, .. } = state;
    ensure_not_held_by_another(state, me)?;
    if task.is_held_by(me) && !state.is_in_review() {
        return state.question().map_or(Ok(()), |_| conflict("waits for a person's answer"));
    }
    // Say so if somebody else moved it while this agent held it.
    let since_claim = || history.after(history.claimed_at(me));
    let moved = since_claim().rfind(|entry| entry.kind == Kind::Moved && entry.by != me);
    match moved.filter(|moved| history.claimed_at(me) > 0 && moved.detail != "review") {
        None => conflict("is not work that you hold; `take` gives you yours"),
        Some(moved) => {
            let message = since_claim().rfind(|entry| entry.is(Kind::Amendment));
            let message = message.map(|entry| format!(", who wrote: \"{}\"", entry.text));
            let how = match moved.detail.as_str() {
                "cancelled" => "cancelled".into(),
                status => format!("moved to {status}"),
            };
            let (by, message) = (&moved.by, message.unwrap_or_default());
            conflict(format!("was {how} by {by}{message}. Stop work on it, and call `take`"))
        }
    }
}

/// The depth of the tasks into which `me` splits this one. Splitting it again counts as deeper.
pub fn split_depth(state: &State, me: &str) -> usize {
    let labels = state.task.labels.iter();
    let own = labels.filter_map(|label| label.strip_prefix(SPLIT_DEPTH)?.parse::<usize>().ok());
    let earlier = state.history.all(Kind::Split).filter(|e| e.id < state.history.claimed_at(me));
    own.max().unwrap_or(0).saturating_add(earlier.count() + 1)
}

/// The children that `me` has already recorded for this split.
pub fn noted_children(state: &State, me: &str) -> Option<Vec<String>> {
    let mut since_claim = state.history.after(state.history.claimed_at(me));
    let noted = since_claim.rfind(|entry| entry.is(Kind::Split) && entry.by == me)?;
    let ids = noted.text.split(", ").map(crate::tools::values::task_id);
    ids.collect()
}

pub fn split(state: &State, me: &str, children: &[String]) -> Decision {
    let noted = noted_children(state, me);
    if noted.is_none() {
        ensure_is_my_work(state, me)?;
        if split_depth(state, me) > MAX_SPLIT_DEPTH {
            return conflict("has been split as far as it may be. Do it, or `ask` a person");
        }
    }
    match noted {
        _ if children.is_empty() => Ok(Vec::new()),
        Some(noted) => Ok(wait_for_children(state, me, &noted)),
        None => {
            let note = Step::note(Kind::Split, &children.join(", "));
            Ok([note].into_iter().chain(wait_for_children(state, me, children)).collect())
        }
    }
}

/// Without force, tack adds a dependency only to a task that nobody works on. So the task is
/// released first, behind a block that keeps it from being taken.
fn wait_for_children(state: &State, me: &str, children: &[String]) -> Vec<Step> {
    let task = &state.task;
    if !task.is_held_by(me) && !is_splitting(task) {
        return Vec::new();
    }
    let mut steps = vec![Step::route(Some(SPLITTING), Some(me))];
    steps.extend(release_if_mine(state, me));
    let missing = children.iter().filter(|child| !task.depends_on.contains(child));
    steps.extend(missing.cloned().map(Step::AddDependency));
    steps.push(Step::route(Some(""), Some("")));
    steps
}

pub fn resume(state: &State, me: &str) -> Option<Vec<Step>> {
    let State { task, history, .. } = state;
    let last = history.entries.last().filter(|last| last.by == me && task.is_held_by(me));
    // If the holder went on with other steps after such a note, it was only a note.
    let has_begun = last.is_some_and(|last| last.is(Kind::Split)) || is_splitting(task);
    if has_begun && let Some(children) = noted_children(state, me) {
        return Some(wait_for_children(state, me, &children));
    }
    let has_reported = state.report().is_some_and(|report| report.id > history.claimed_at(me));
    let must_wait = state.phase == Phase::Held && task.is_held_by(me) && !task.dependency_ready;
    (has_reported && must_wait).then(|| set_aside(state, me).into())
}
