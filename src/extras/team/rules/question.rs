//! `ask` and `answer`.

use super::{Decision, Refusal, Step, conflict, ensure_not_held_by_another, release_if_mine};
use crate::extras::team::{clip, notes::Kind, state::State};

pub fn ask(state: &State, me: &str, question: &str) -> Decision {
    let State { task, history, .. } = state;
    let noted = history.repeated(Kind::Question, me, question);
    if let Some(noted) = noted.filter(|noted| noted.confirmed) {
        let mut answers = history.after(noted.id).filter(|entry| entry.is(Kind::Answer));
        // A question that `answer` recorded may be cut.
        let is_this = |recorded: &String| question.starts_with(recorded.trim_end_matches('…'));
        if let Some(answer) = answers.find(|answer| answer.question.as_ref().is_some_and(is_this)) {
            let [text, by] = [&answer.text, &answer.by].map(|text| text.as_str().into());
            return Ok(vec![Step::Reply("answer", text), Step::Reply("answered_by", by)]);
        }
        if task.is_open() && state.question() != Some(question.trim_end()) {
            let next = "This question was cleared or replaced without an answer. Read the task's \
                        notes, or ask it in other words.";
            return Ok(vec![Step::next(next)]);
        }
    }
    if !task.is_open() {
        return conflict(format!("is {}", task.status));
    }
    let comes_back = task.is_held_by(me) || noted.is_some_and(|noted| noted.as_holder);
    if state.is_in_review() && !comes_back && history.is_work_of(me) {
        return conflict(
            "is handed in, so no answer would reach you. Put the question in a new report with \
             `hand_in`",
        );
    }
    ensure_not_held_by_another(state, me)?;
    let is_parked = noted.is_some_and(|noted| noted.confirmed);
    if !is_parked && state.question().is_some() && !task.is_held_by(me) {
        return conflict("already waits for an answer; add to that question with a `note`");
    }
    let mut steps = Vec::from_iter(noted.is_none().then(|| Step::note(Kind::Question, question)));
    steps.extend(park(state, me, question));
    let next = "You did not hold it, so `take` will not bring it back. Repeat this call later for \
                the answer.";
    steps.extend((!comes_back).then(|| Step::next(next)));
    Ok(steps)
}

/// The block comes first, since a task that was only released would be handed out again.
fn park(state: &State, me: &str, question: &str) -> Vec<Step> {
    let reason = format!("{}{question}", Kind::Question.prefix());
    let block = (state.question() != Some(question.trim_end())).then(|| Step::block(&reason));
    let notify = Step::Notify("question", question.into(), Vec::new());
    [block, release_if_mine(state, me), Some(notify)].into_iter().flatten().collect()
}

pub fn resume(state: &State, me: &str) -> Option<Vec<Step>> {
    // A question that its writer went on from, with no block, was only a note.
    let last = state.history.entries.last();
    let unparked = last.filter(|last| last.kind == Kind::Question && last.by == me);
    let question = unparked.map(|asked| asked.text.as_str()).or(state.question());
    question.filter(|_| state.task.is_held_by(me)).map(|question| park(state, me, question))
}

pub fn answer(state: &State, me: &str, text: &str, seen: Option<u64>) -> Decision {
    let State { task, history, .. } = state;
    let noted = history.repeated(Kind::Answer, me, text);
    let Some(question) = state.question() else {
        let problem = "has no open question; a `note` still reaches whoever takes it";
        return noted.map_or(conflict(problem), |_| Ok(Vec::new()));
    };
    if seen.is_some_and(|seen| history.blocked_at > seen) {
        let problem = "has a newer question than the one that was read";
        return Err(Refusal::News(problem, vec![history.blocked_at]));
    }
    let mut steps = Vec::new();
    if noted.is_none_or(|noted| noted.id < history.blocked_at) {
        steps.push(Step::note(Kind::Answer, text));
    }
    // tack's history does not keep a blocked reason, so a question set with `update` needs a note.
    let asked = history.open_question.as_ref().filter(|asked| asked.id < history.blocked_at);
    let is_recorded = asked.is_some_and(|asked| asked.text.trim_end() == question)
        || history
            .after(history.blocked_at)
            .any(|e| e.kind == Kind::AnsweredQuestion && e.by == me);
    if !is_recorded {
        let kind = Kind::AnsweredQuestion;
        steps.push(Step::note(kind, &clip(question, kind.room())));
    }
    // An asker that never got to let go would keep tack from unblocking the task.
    if task.claimed_by.is_some() && !task.is_held_by(me) {
        steps.push(Step::ForceRelease("Its question is answered"));
    }
    steps.push(Step::route(Some(""), state.asker()));
    Ok(steps)
}
