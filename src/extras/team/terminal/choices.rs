//! The decisions that fit a task. Each gives what it would do, or else why the task does not take it.

use super::{
    person::{Person, TaskName},
    screen::Screen,
    task::has_label,
};
use crate::extras::team::{
    notes::{CHECK_LANDING, NEEDS_LANDING},
    state::Phase,
    summary::{Section, StaleCause},
    tools::task_state::Reply,
};

/// The first is to be ended by a `?` or a `:`. The second follows the task's name.
type Offer = Result<&'static str, &'static str>;

const NO_WORK: &str = "has no work that waits for a decision";
const OWN_WORK: &str = "is your own work, so somebody else decides on it";

pub fn to_answer(state: &Reply) -> Offer {
    if state.summary.state == Phase::Asked { Ok("Answer it") } else { Err("has no open question") }
}

pub fn to_approve(state: &Reply) -> Offer {
    match state.summary.state {
        Phase::InReview if state.summary.holder.is_some() => Err("is being reviewed"),
        Phase::InReview | Phase::Passed if state.own_work => Err(OWN_WORK),
        Phase::InReview | Phase::Passed => Ok(match &state.checked {
            Some(checked) if checked.file_count() == 0 => "Approve it, with nothing to land",
            _ if has_label(state, NEEDS_LANDING) => "Approve it, for `run` to land",
            _ => "Approve it",
        }),
        Phase::Approved => Err("is approved already"),
        _ => Err(NO_WORK),
    }
}

pub fn to_send_back(state: &Reply) -> Offer {
    let offer = match state.summary.state {
        Phase::InReview | Phase::Passed | Phase::Approved => "Send it back",
        Phase::Done => "Send it back for more work, and keep what has landed",
        _ => return Err(NO_WORK),
    };
    if state.own_work { Err(OWN_WORK) } else { Ok(offer) }
}

pub fn to_free(state: &Reply) -> Offer {
    let summary = &state.summary;
    match summary.stale.as_ref().map(|stale| stale.why) {
        Some(StaleCause::NeedsCancelled) => Ok("Free it, to go on without the cancelled work"),
        Some(_) => Ok("Free it, for another agent to take"),
        None if summary.holder.is_some() => Ok("Free it, though its agent may still be at work"),
        None if has_label(state, CHECK_LANDING) => Ok("Free it, to leave the code as it is now"),
        None if summary.reserved_for.is_some() => Ok("Free it, for any agent to take"),
        None => Err("is not kept for any agent, and needs no cancelled task"),
    }
}

/// The commands that would work on the task as it is, for the person's role.
pub fn show(screen: &mut Screen, person: &Person, task: &TaskName, state: &Reply) {
    let summary = &state.summary;
    let task = task.with_id(&summary.id).to_string();
    let seen = summary.seen.0.to_string();
    let mut advise = |offer: Offer, subcommand, text: &[&str]| {
        if let Ok(advice) = offer {
            let last = [&["--seen", &seen], text].concat();
            screen.advise(advice, &person.command(&[subcommand, &task], &last));
        }
    };
    let is_person = person.may_call("answer");
    if is_person {
        advise(to_answer(state), "answer", &["Your answer"]);
    }
    if person.may_call("approve") {
        advise(to_approve(state), "approve", &[]);
    }
    let is_open_to_reviewers = summary.state != Phase::Done && summary.holder.is_none();
    if person.may_call("verdict") && (is_person || is_open_to_reviewers) {
        advise(to_send_back(state), "send-back", &["What must change"]);
    }
    if person.may_call("free") && (summary.stale.is_some() || has_label(state, CHECK_LANDING)) {
        advise(to_free(state), "free", &[]);
    }

    let on_the_page = match summary.section {
        Some(Section::Filed) => "Accept, edit or decline it on your page",
        Some(Section::Stuck) => "Edit it, or send its agent a message, on your page",
        _ => return,
    };
    if cfg!(feature = "http") && person.may_call("amend") {
        screen.advise(on_the_page, &person.command_for_page());
    }
}
