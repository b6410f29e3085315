//! What a row says of its task.

use super::{
    about,
    reply::{Quote, Row, Why},
};
use crate::{
    call::Call,
    extras::team::{
        clip,
        diff::whole_check,
        events::EventId,
        history::Entry,
        notes::{Kind, NOTE_BYTES},
        replies,
        runs::Runs,
        state::{Standing, State},
        summary::{Section, Stale, Viewer},
    },
};

const MAX_NOTES: usize = 5;
const MAX_FILES: usize = 4;

/// Filed tasks are most urgent first. In the other sections, only the age counts.
pub(super) fn rank(section: Section, state: &State) -> usize {
    let (urgency, _) = state.task.rank();
    if section == Section::Filed { urgency } else { 0 }
}

/// What a row is about.
struct Subject<'a> {
    /// The entry that it quotes, if it has one.
    entry: Option<&'a Entry>,
    by: Option<&'a str>,
    quote: Quote,
}

impl<'a> Subject<'a> {
    fn of(section: Section, state: &'a State, stale: Option<&'a Stale>) -> Self {
        let State { task, history } = state;
        match section {
            Section::Questions => {
                let question = state.question().map(Into::into);
                Self::at(state.block_entry(), Quote { question, ..Quote::default() })
            }
            Section::Passed | Section::Unreviewed => Self::of_review(state),
            Section::Stuck => {
                match history.after(history.last_hand_in).rfind(|e| e.is_feedback()) {
                    Some(verdict) => Self::verdict(verdict),
                    None => Self::report(state),
                }
            }
            Section::Landing => Self::of_landing(state),
            Section::Stale => Self {
                entry: None,
                by: stale.and_then(|stale| stale.by.as_deref()),
                quote: Quote { why: stale.map(|stale| Why::Stale(stale.why)), ..Quote::default() },
            },
            Section::Filed => {
                let description =
                    Some(clip(&task.description, NOTE_BYTES)).filter(|t| !t.is_empty());
                Self::at(history.entries.first(), Quote { description, ..Quote::default() })
            }
        }
    }

    fn at(entry: Option<&'a Entry>, quote: Quote) -> Self {
        Self { entry, by: entry.map(|entry| entry.by.as_str()), quote }
    }

    fn verdict(verdict: &'a Entry) -> Self {
        Self::at(Some(verdict), Quote { verdict: Some(verdict.text.clone()), ..Quote::default() })
    }

    fn report(state: &'a State) -> Self {
        let entry = state.report();
        let quote = Quote { report: entry.map(|report| report.text.clone()), ..Quote::default() };
        Self { entry, by: state.history.author.as_deref(), quote }
    }

    fn of_review(state: &'a State) -> Self {
        match (state.standing(), state.verdict()) {
            // Work that a late note has brought back may have been approved with no review.
            (Standing::InReview { .. }, _) | (_, None) => Self::report(state),
            (_, Some(verdict)) => Self::verdict(verdict),
        }
    }

    fn of_landing(state: &'a State) -> Self {
        let trouble = state.landing_waits().or(state.failed_landing());
        let why = match state.mismatch().or(trouble.map(|note| note.text.as_str())) {
            Some(text) => Why::Written(text.into()),
            None => Why::Overdue,
        };
        Self::at(Section::Landing.beginning(state), Quote { why: Some(why), ..Quote::default() })
    }
}

pub(super) fn row(
    call: &Call<'_>,
    viewer: &Viewer,
    runs: &Runs,
    section: Section,
    state: &State,
) -> Row {
    let State { task, history } = state;
    let stale = viewer.stale(state).filter(|_| section == Section::Stale);
    let subject = Subject::of(section, state, stale.as_ref());
    let claim_of = |agent: Option<&str>| agent.map(|agent| history.claim_of(agent));
    let notes_from = match section {
        // A warning counts whether it came before the pass or after it.
        Section::Passed | Section::Landing | Section::Unreviewed => {
            state.report().map(|report| report.id).or(claim_of(history.author.as_deref()))
        }
        Section::Stale => claim_of(state.holder()).or(Some(history.seen())),
        Section::Stuck => subject.entry.map(|entry| entry.id).or(Some(history.last_hand_in)),
        Section::Questions | Section::Filed => subject.entry.map(|entry| entry.id),
    };
    let notes = notes_after(state, notes_from.unwrap_or_default(), subject.entry);
    let checked = match section {
        Section::Questions | Section::Stale | Section::Filed => None,
        _ => whole_check(runs.folder.as_ref(), state),
    };
    Row {
        task: about(call, state),
        status: state.mismatch().map(|_| task.status),
        priority: Some(task.priority.clone()).filter(|priority| priority != "normal"),
        seen: history.seen(),
        round: state.round(),
        by: subject.by.map(Into::into),
        since: section.beginning(state).map_or(task.updated_at, |entry| entry.at),
        quote: subject.quote,
        refs: state.report().map(|report| report.refs.clone()).unwrap_or_default(),
        checked: checked.map(|checked| checked.cut_to(MAX_FILES)),
        needs: stale.map(|stale| stale.needs).unwrap_or_default(),
        notes: (!notes.is_empty()).then(|| as_one_text(&notes)),
        cut: notes.len() > MAX_NOTES
            || (section == Section::Filed && task.description.len() > NOTE_BYTES),
        reviewer: state.holder().filter(|_| section == Section::Unreviewed).map(Into::into),
        url: replies::url(call, &task.id),
        rank: rank(section, state),
    }
}

/// What else was said, which the row's `seen` covers too. The newest comes first, since the end may
/// be cut.
fn notes_after<'a>(state: &'a State, event: EventId, subject: Option<&Entry>) -> Vec<&'a Entry> {
    let late_note = state.late_note().map(|note| note.id);
    let is_listed = |entry: &&Entry| {
        let routine = [Kind::Pass, Kind::LandingWaits, Kind::AmendmentRead, Kind::Checked];
        let is_routine = entry.is_any(&routine) && late_note != Some(entry.id);
        let is_subject = subject.is_some_and(|subject| subject.id == entry.id);
        entry.is_written() && !is_routine && !is_subject
    };
    state.history.after(event).rev().filter(is_listed).collect()
}

fn as_one_text(notes: &[&Entry]) -> String {
    let mut paragraphs = Vec::new();
    for note in notes.iter().take(MAX_NOTES) {
        let refs: String = note.event.refs().iter().map(|one| format!(" ({one})")).collect();
        paragraphs.push(format!("{}: {}{refs}", note.by, note.whole()));
    }
    if notes.len() > MAX_NOTES {
        paragraphs.push(format!("… and {} earlier", notes.len() - MAX_NOTES));
    }
    paragraphs.join("\n\n")
}
