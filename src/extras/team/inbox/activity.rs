//! What `since` adds to the inbox: what became of each task, and who is working now.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use jiff::{Span, SpanRelativeTo, Timestamp, civil, tz::TimeZone};

use super::{
    about,
    reply::{Changed, Outcome, Working},
};
use crate::{
    call::{Call, StepError},
    error::Failure,
    extras::team::{
        cache,
        events::{self, EventId},
        history::Entry,
        notes::Kind,
        runs::Runs,
        state::{Phase, Standing, State},
        summary::{Section, Viewer, held_since},
    },
};

/// The board's newest events are read in these amounts, until they reach back far enough.
const WINDOWS: [u64; 3] = [500, 5_000, 25_000];

/// A duration back from now, or a time. A time with no offset is the server's local time.
pub fn parse_since(text: &str) -> Result<Timestamp, Failure> {
    let text = text.trim();
    let now = Timestamp::now();
    let zone = TimeZone::system();
    let with_offset = || text.parse::<Timestamp>().ok();
    let local = || zone.to_timestamp(text.parse().ok()?).ok();
    let time_of_day = || {
        let time = civil::Time::strptime("%H:%M", text).ok()?;
        let now = zone.to_datetime(now);
        let day = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
        zone.to_timestamp(day.to_datetime(time)).ok()
    };
    let ago = || {
        // 22:00:00 could be read as a duration, but nobody means it so.
        if text.contains(':') {
            return None;
        }
        let span = text.to_lowercase().parse::<Span>().ok()?.abs();
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        now.checked_sub(duration).ok()
    };
    let since = with_offset().or_else(local).or_else(time_of_day).or_else(ago);
    // tack's times are whole seconds.
    since.and_then(|since| Timestamp::from_second(since.as_second()).ok()).ok_or_else(|| {
        let examples = "8h, 90m, 2d, 22:00, 2026-01-31 or 2026-01-31T22:00:00Z";
        Failure::argument("since", format!("must be a duration or a time, such as {examples}"))
    })
}

impl Outcome {
    fn of(state: &State, viewer: &Viewer, runs: &Runs) -> Self {
        if state.mismatch().is_some() {
            return Self::Failed;
        }
        let has_reviewer = state.holder().is_some_and(|name| !runs.has_stopped(name));
        let will_be_reviewed = has_reviewer || runs.is_any_running();
        match (state.phase(), viewer.section(state, runs)) {
            (Phase::Done, _) => Self::Landed,
            (Phase::SentBack, None) if !state.history.has_just_lost_a_round() => Self::InProgress,
            (Phase::Cancelled | Phase::SentBack, _) | (_, Some(Section::Stuck)) => Self::Failed,
            (_, Some(Section::Unreviewed)) if will_be_reviewed => Self::InProgress,
            // Its author is mending an approval that failed to land.
            (Phase::Held, Some(Section::Landing)) => Self::InProgress,
            (_, Some(_)) => Self::WaitsForPerson,
            (_, None) => Self::InProgress,
        }
    }
}

/// How many tasks have changed, and a line for each of the newest.
pub(super) async fn changed(
    call: &Call<'_>,
    open: &[Arc<State>],
    runs: &Runs,
    since: Timestamp,
    lines: usize,
) -> Result<(usize, Vec<Changed>), StepError> {
    let mut tasks = tasks_with_events(call, since).await?;
    let total = tasks.len();
    tasks.truncate(lines);

    let with_history = open.iter().filter(|state| !state.history.entries.is_empty());
    let known: HashMap<_, _> = with_history.map(|state| (&state.task.id, state)).collect();
    let unknown = tasks.iter().filter(|(id, _)| !known.contains_key(id)).cloned().collect();
    let others = cache::other_tasks(call, unknown).await?;

    let viewer = Viewer::of(call);
    let line = |state: &Arc<State>| {
        let last = last_step(state, since)?;
        Some(Changed {
            task: about(call, state),
            state: state.phase(),
            outcome: Outcome::of(state, &viewer, runs),
            by: last.by.clone(),
            author: state.history.author.clone(),
            at: last.at,
            round: state.round(),
            usage: runs.usage_of(&state.task.id),
        })
    };
    let states = tasks.iter().filter_map(|(id, _)| known.get(id).copied().or(others.get(id)));
    Ok((total, states.filter_map(line).collect()))
}

/// The id of each task that has an event since then, with its newest event. Newest first.
async fn tasks_with_events(
    call: &Call<'_>,
    since: Timestamp,
) -> Result<Vec<(String, EventId)>, StepError> {
    let mut recent = Vec::new();
    for count in WINDOWS {
        recent = events::newest(call, count).await?;
        let is_all = (recent.len() as u64) < count;
        if is_all || recent.first().is_some_and(|oldest| oldest.timestamp < since) {
            break;
        }
    }
    let mut newest_of_task = HashMap::new();
    for event in recent.into_iter().filter(|event| event.timestamp >= since) {
        if let Some(id) = event.task_id {
            newest_of_task.insert(id, event.id);
        }
    }
    let mut tasks = Vec::from_iter(newest_of_task);
    tasks.sort_by_key(|(_, event)| Reverse(*event));
    Ok(tasks)
}

/// The last thing that was done to it. A plain note counts only if there is nothing else.
fn last_step(state: &State, since: Timestamp) -> Option<&Entry> {
    let entries = || state.history.entries.iter().filter(|entry| entry.at >= since);
    let step = entries().rfind(|entry| !entry.is_any(&[Kind::Note, Kind::HandedBack]));
    step.or(entries().next_back())
}

pub(super) fn working(call: &Call<'_>, open: &[Arc<State>], runs: &Runs) -> Vec<Working> {
    let line = |state: &Arc<State>| {
        let (stage, holder) = match state.standing() {
            Standing::Held { holder } => ("work", holder),
            Standing::InReview { reviewer, .. } => ("review", reviewer),
            _ => return None,
        };
        let holder = holder.filter(|holder| !runs.has_stopped(holder))?;
        let since = held_since(state)?;
        Some(Working { task: about(call, state), by: holder.into(), since, stage: stage.into() })
    };
    open.iter().filter_map(line).collect()
}
