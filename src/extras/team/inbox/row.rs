//! What a row says of its task.

use jiff::Timestamp;
use serde_json::{Value, json};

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
        without_nulls,
    },
};

const MAX_NOTES: usize = 5;
const MAX_FILES: usize = 4;

/// Since when it has waited.
pub(super) fn since(section: Section, state: &State) -> Timestamp {
    section.beginning(state).map_or(state.task.updated_at, |entry| entry.at)
}

/// What a row is about.
struct Subject<'a> {
    /// The entry that it quotes, if it has one.
    entry: Option<&'a Entry>,
    by: Option<&'a str>,
    /// The row's key for `text`.
    key: &'static str,
    text: Value,
}

impl<'a> Subject<'a> {
    fn quoting(key: &'static str, entry: Option<&'a Entry>) -> Self {
        let by = entry.map(|entry| entry.by.as_str());
        Self { entry, by, key, text: json!(entry.map(|entry| &entry.text)) }
    }

    fn of(section: Section, state: &'a State, stale: Option<&'a Stale>) -> Self {
        let State { task, history } = state;
        match section {
            Section::Questions => Self {
                text: json!(state.question()),
                ..Self::quoting("question", state.block_entry())
            },
            Section::Passed | Section::Unreviewed => Self::of_review(state),
            Section::Stuck => {
                match history.after(history.last_hand_in).rfind(|e| e.is_feedback()) {
                    Some(verdict) => Self::quoting("verdict", Some(verdict)),
                    None => Self::reporting(state, state.report()),
                }
            }
            Section::Landing => Self::of_landing(state),
            Section::Stale => Self {
                entry: None,
                by: stale.and_then(|stale| stale.by.as_deref()),
                key: "why",
                text: json!(stale.map(|stale| stale.why)),
            },
            Section::Filed => Self {
                text: json!(Some(clip(&task.description, NOTE_BYTES)).filter(|t| !t.is_empty())),
                ..Self::quoting("description", history.entries.first())
            },
        }
    }

    fn reporting(state: &'a State, report: Option<&'a Entry>) -> Self {
        Self { by: state.history.author.as_deref(), ..Self::quoting("report", report) }
    }

    fn of_review(state: &'a State) -> Self {
        match state.standing() {
            Standing::Passed { verdict, .. } => Self::quoting("verdict", Some(verdict)),
            Standing::InReview { report, .. } => Self::reporting(state, report),
            // A late note has brought it back. It may have been approved with no review.
            Standing::Approved { report, .. } if state.verdict().is_none() => {
                Self::reporting(state, report)
            }
            _ => Self::quoting("verdict", state.verdict()),
        }
    }

    fn of_landing(state: &'a State) -> Self {
        if let Some(why) = state.mismatch() {
            return Self {
                text: why.into(),
                ..Self::quoting("why", state.history.last(Kind::Mismatch))
            };
        }
        if let Some(reason) = state.landing_waits().or(state.failed_landing()) {
            return Self::quoting("why", Some(reason));
        }
        let approval = match state.standing() {
            Standing::Approved { approval, .. } => Some(approval),
            _ => None,
        };
        Self { text: "overdue".into(), ..Self::quoting("why", approval) }
    }
}

pub(super) fn row(
    call: &Call<'_>,
    viewer: &Viewer,
    runs: &Runs,
    section: Section,
    state: &State,
) -> Value {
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
    let is_cut = notes.len() > MAX_NOTES
        || (section == Section::Filed && task.description.len() > NOTE_BYTES);
    let is_about_work = !matches!(section, Section::Questions | Section::Stale | Section::Filed);
    without_nulls(json!({
        "board": call.board.name,
        "id": task.id,
        "title": task.title,
        "status": state.mismatch().map(|_| task.status),
        "priority": Some(&task.priority).filter(|priority| *priority != "normal"),
        "seen": history.seen(),
        "round": state.round(),
        "by": subject.by,
        "since": since(section, state),
        subject.key: subject.text,
        "refs": state.report().map(|report| &report.refs),
        "checked": whole_check(runs.folder(), state).filter(|_| is_about_work).map(|it| it.cut_to(MAX_FILES)),
        "needs": stale.as_ref().map(|stale| &stale.needs),
        "notes": (!notes.is_empty()).then(|| as_one_text(&notes)),
        "cut": is_cut.then_some(true),
        "reviewer": state.holder().filter(|_| section == Section::Unreviewed),
        "url": replies::url(call, &task.id),
    }))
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
