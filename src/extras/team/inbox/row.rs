//! What a row says of its task.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    call::Call,
    extras::team::{
        clip,
        history::Entry,
        notes::{Kind, NOTE_BYTES},
        replies,
        state::State,
        summary::{Section, Viewer, held_since},
        without_nulls,
    },
};

const MAX_NOTES: usize = 5;

/// Since when it has waited.
pub(super) fn since(section: Section, state: &State) -> Timestamp {
    held_since(state).filter(|_| section == Section::Stale).unwrap_or(state.task.updated_at)
}

pub(super) fn row(call: &Call<'_>, viewer: &Viewer, section: Section, state: &State) -> Value {
    let State { task, history, .. } = state;
    let stale = viewer.stale(state).filter(|_| section == Section::Stale);
    let description = clip(&task.description, NOTE_BYTES);
    // The entry that the row is about, if it has one.
    let subject = match section {
        Section::Questions => state.block(),
        Section::Passed => state.verdict(),
        Section::Stuck => history.last(Kind::Changes),
        Section::Landing => state.landing_waits().or(state.approval()),
        Section::Unreviewed => state.report(),
        Section::Stale => None,
        Section::Filed => history.entries.first(),
    };
    let (by, text) = (subject.map(|entry| &entry.by), subject.map(|entry| entry.text.as_str()));
    let (by, key, text) = match section {
        Section::Questions => (by, "question", state.question()),
        Section::Passed | Section::Stuck => (by, "verdict", text),
        Section::Landing => (by, "why", state.landing_waits().and(text).or(Some("overdue"))),
        Section::Unreviewed => (history.author.as_ref(), "report", text),
        Section::Stale => {
            (stale.as_ref().and_then(|s| s.by.as_ref()), "why", stale.as_ref().map(|s| &*s.why))
        }
        Section::Filed => (by, "description", Some(&*description).filter(|text| !text.is_empty())),
    };
    // A warning counts whether it came before the pass or after it.
    let claimed_at = |agent: Option<&str>| agent.map(|agent| history.claimed_at(agent));
    let work_began = state.report().map(|r| r.id).or(claimed_at(history.author.as_deref()));
    let notes_from = match section {
        Section::Passed | Section::Landing | Section::Unreviewed => work_began,
        Section::Stale => claimed_at(state.holder()).or(Some(history.seen())),
        _ => subject.map(|entry| entry.id),
    };
    let (notes, are_cut) = notes_after(state, notes_from.unwrap_or(0), subject);
    without_nulls(json!({
        "board": call.board.name,
        "id": task.id,
        "title": task.title,
        "priority": Some(&task.priority).filter(|priority| *priority != "normal"),
        "seen": history.seen(),
        "round": state.round(),
        "by": by,
        "since": since(section, state),
        key: text,
        "refs": state.report().map(|report| &report.refs),
        "needs": stale.as_ref().map(|stale| &stale.needs),
        "notes": notes,
        "cut": (are_cut || (section == Section::Filed && description != task.description)).then_some(true),
        "reviewer": state.holder().filter(|_| section == Section::Unreviewed),
        "url": replies::url(call, &task.id),
    }))
}

/// What else was said, which the row's `seen` covers too, and whether some of it is left out. The
/// newest comes first, since the end may be cut.
fn notes_after(state: &State, event: u64, subject: Option<&Entry>) -> (Option<String>, bool) {
    let is_listed = |entry: &&Entry| {
        let is_routine = [Kind::Pass, Kind::LandingWaits, Kind::AmendmentRead].map(|k| entry.is(k));
        let is_subject = subject.is_some_and(|subject| subject.id == entry.id);
        !entry.whole().is_empty() && !is_routine.contains(&true) && !is_subject
    };
    let later = || state.history.after(event).rev().filter(is_listed);
    let line = |entry: &Entry| {
        let refs: String = entry.event.refs().iter().map(|one| format!(" ({one})")).collect();
        format!("{}: {}{refs}", entry.by, entry.whole())
    };
    let mut lines: Vec<_> = later().take(MAX_NOTES).map(line).collect();
    let earlier = later().count() - lines.len();
    lines.extend((earlier > 0).then(|| format!("… and {earlier} earlier")));
    ((!lines.is_empty()).then(|| lines.join("\n\n")), earlier > 0)
}
