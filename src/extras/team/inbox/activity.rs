//! What `since` adds to the inbox: what became of each task, and who is working now.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use jiff::{Span, SpanRelativeTo, Timestamp, civil, tz::TimeZone};
use serde_json::json;

use super::List;
use crate::{
    call::{Call, StepError},
    error::Failure,
    extras::team::{
        cache, events,
        notes::Kind,
        state::{Phase, State},
        summary::held_since,
        without_nulls,
    },
};

/// The board's newest events are read in these amounts, until they reach back far enough.
const WINDOWS: [u64; 3] = [500, 5_000, 25_000];

/// A duration back from now, or a time. A time with no offset is the server's local time.
pub fn parse_since(text: &str) -> Result<Timestamp, Failure> {
    let (text, now, zone) = (text.trim(), Timestamp::now(), TimeZone::system());
    let local = |time: civil::DateTime| zone.to_timestamp(time).ok();
    let ago = || {
        let span = text.to_lowercase().parse::<Span>().ok()?.abs();
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        now.checked_sub(duration).ok()
    };
    let time_of_day = || {
        let time = civil::Time::strptime("%H:%M", text).ok()?;
        let now = zone.to_datetime(now);
        let day = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
        local(day.to_datetime(time))
    };
    // A time of day comes before a duration, which could also be written 22:00:00.
    let since = text.parse().ok().or_else(|| local(text.parse().ok()?)).or_else(time_of_day);
    let since = since.or_else(|| ago().filter(|_| !text.contains(':')));
    // tack's times are whole seconds.
    since.and_then(|since| Timestamp::from_second(since.as_second()).ok()).ok_or_else(|| {
        let examples = "8h, 90m, 2d, 22:00, 2026-01-31 or 2026-01-31T22:00:00Z";
        Failure::argument("since", format!("must be a duration or a time, such as {examples}"))
    })
}

/// One line for each task, newest first.
pub(super) async fn changed(
    call: &Call<'_>,
    open: &[Arc<State>],
    since: Timestamp,
    lines: usize,
) -> Result<List, StepError> {
    let mut recent = Vec::new();
    for count in WINDOWS {
        recent = events::newest(call, count).await?;
        if (recent.len() as u64) < count || recent[0].timestamp < since {
            break;
        }
    }
    let later = recent.into_iter().filter(|event| event.timestamp >= since);
    let newest: HashMap<_, _> =
        later.filter_map(|event| Some((event.task_id?, event.id))).collect();
    let mut newest = Vec::from_iter(newest);
    newest.sort_by_key(|(_, event)| Reverse(*event));
    let total = newest.len();
    newest.truncate(lines);

    let with_history = open.iter().filter(|state| !state.history.entries.is_empty());
    let open: HashMap<_, _> = with_history.map(|state| (&state.task.id, state)).collect();
    let others = newest.iter().filter(|(id, _)| !open.contains_key(id)).cloned().collect();
    let others = cache::other_tasks(call, others).await?;
    let line = |state: &Arc<State>| {
        let entries = || state.history.entries.iter().filter(|entry| entry.at >= since);
        let last = entries().rfind(|entry| !entry.is_any(&[Kind::Note, Kind::HandedBack]));
        let last = last.or(entries().next_back())?;
        let line = json!({
            "board": call.board.name, "id": state.task.id, "title": state.task.title,
            "state": state.phase(), "by": last.by, "author": state.history.author, "at": last.at,
            "round": state.round(),
        });
        Some(((0, -last.at.as_second()), without_nulls(line)))
    };
    let states = newest.iter().filter_map(|(id, _)| open.get(id).copied().or(others.get(id)));
    Ok(List { total, rows: states.filter_map(line).collect() })
}

/// Longest at work first.
pub(super) fn working(call: &Call<'_>, open: &[Arc<State>]) -> List {
    let line = |state: &Arc<State>| {
        let (by, since) = (state.holder()?, held_since(state)?);
        let stage = if state.phase() == Phase::Held { "work" } else { "review" };
        let line = json!({
            "board": call.board.name, "id": state.task.id, "title": state.task.title, "by": by,
            "since": since, "stage": stage,
        });
        Some(((0, since.as_second()), without_nulls(line)))
    };
    let busy = open.iter().filter(|state| matches!(state.phase(), Phase::Held | Phase::InReview));
    List { total: 0, rows: busy.filter_map(line).collect() }
}
