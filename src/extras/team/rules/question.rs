//! `ask` and `answer`.

use super::{
    Actor, Decision, Field, Refusal, Step, conflict, ensure_no_news, ensure_not_held_by_another,
    ids, is_held_by_another, others_events, release_if_mine, tell_of_amendments,
};
use crate::extras::team::{
    clip,
    events::EventId,
    history::Entry,
    notes::Kind,
    state::{Standing, State},
};

pub fn ask(state: &State, actor: &Actor, question: &str) -> Decision {
    let State { task, history } = state;
    let me = actor.name;
    let noted = history.repeated(Kind::Question, me, question);
    let asked = noted.filter(|noted| noted.confirmed);
    if let Some(answer) = asked.and_then(|asked| answer_to(state, asked)) {
        return Ok(vec![
            Step::Reply("answer", answer.text.as_str().into()),
            Step::Reply("answered_by", answer.by.as_str().into()),
        ]);
    }
    match state.standing() {
        Standing::Done | Standing::Cancelled => return conflict(format!("is {}", task.status)),
        Standing::Asked { question: open, .. } if open == question.trim_end() => {}
        _ if asked.is_some() => {
            let next = "This question was cleared or replaced without an answer. Read the task's \
                        notes, or ask it in other words.";
            return Ok(vec![Step::next(next)]);
        }
        _ => {}
    }
    let comes_back = task.is_held_by(me) || noted.is_some_and(|noted| noted.as_holder);
    if state.is_in_review() && !comes_back && history.is_work_of(me) {
        return conflict(
            "is handed in, so no answer would reach you. Put the question in a new report with \
             `hand_in`",
        );
    }
    ensure_not_held_by_another(state, me)?;
    if asked.is_none() && state.question().is_some() && !task.is_held_by(me) {
        return conflict("already waits for an answer; add to that question with a `note`");
    }

    let mut steps = Vec::new();
    if noted.is_none() {
        if let Some(refusal) = tell_of_amendments(state, me, "question") {
            return Ok(refusal);
        }
        steps.push(Step::note(Kind::Question, question));
    }
    steps.extend(wait_for_answer(state, me, question));
    if !comes_back {
        steps.push(Step::next(actor.if_it_takes(
            "You did not hold it, so `take` will not bring it back. Repeat this call later for the \
             answer.",
            "Repeat this call later for the answer.",
        )));
    }
    Ok(steps)
}

fn answer_to<'a>(state: &'a State, asked: &Entry) -> Option<&'a Entry> {
    // A question that `answer` recorded may be cut.
    let is_this = |recorded: &String| asked.text.starts_with(recorded.trim_end_matches('…'));
    let mut answers = state.history.after(asked.id).filter(|entry| entry.is(Kind::Answer));
    answers.find(|answer| answer.question.as_ref().is_some_and(is_this))
}

/// The block comes first, since a task that was only released would be handed out again.
fn wait_for_answer(state: &State, me: &str, question: &str) -> Vec<Step> {
    let mut steps = Vec::new();
    if state.question() != Some(question.trim_end()) {
        steps.push(Step::block(Field::question(question)));
    }
    steps.extend(release_if_mine(state, me));
    steps.push(Step::Notify("question", question.into(), Vec::new()));
    steps
}

pub fn resume(state: &State, me: &str) -> Option<Vec<Step>> {
    if !state.task.is_held_by(me) {
        return None;
    }
    // A question that its writer went on from, with no block, was only a note.
    let question = match state.history.entries.last() {
        Some(last) if last.kind == Kind::Question && last.by == me => &last.text,
        _ => state.question()?,
    };
    Some(wait_for_answer(state, me, question))
}

pub fn answer(state: &State, me: &str, text: &str, seen: Option<EventId>) -> Decision {
    let history = &state.history;
    let noted = history.repeated(Kind::Answer, me, text);
    let Standing::Asked { question, asker } = state.standing() else {
        return match noted {
            Some(_) => Ok(Vec::new()),
            None => conflict("has no open question; a `note` still reaches whoever takes it"),
        };
    };
    let block = history.last_block_change;
    if seen.is_some_and(|seen| block > seen) {
        return Err(Refusal::News("has a newer question than the one that was read", vec![block]));
    }
    // Only notes count, since the asker may have let go of the task after its question was read.
    ensure_no_news(ids(others_events(state, me, seen).into_iter().filter(|e| e.is_written())))?;

    let mut steps = Vec::new();
    if noted.is_none_or(|noted| noted.id < block) {
        steps.push(Step::note(Kind::Answer, text));
    }
    // tack's history does not keep a blocked reason, so a question set with `update` needs a note.
    let asked = history.open_question.as_ref().filter(|asked| asked.id < block);
    let is_recorded = asked.is_some_and(|asked| asked.text.trim_end() == question)
        || history.after(block).any(|e| e.kind == Kind::AnsweredQuestion && e.by == me);
    if !is_recorded {
        let kind = Kind::AnsweredQuestion;
        steps.push(Step::note(kind, &clip(question, kind.room())));
    }
    // An asker that never got to let go would keep tack from unblocking the task.
    if is_held_by_another(state, me) {
        steps.push(Step::ForceRelease("Its question is answered"));
    }
    let assignee = asker.map_or(Field::Keep, |asker| Field::Set(asker.into()));
    steps.push(Step::Route { blocked_reason: Field::Clear, assignee });
    Ok(steps)
}
