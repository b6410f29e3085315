//! `changes`: the board's events after a cursor.

use std::{num::NonZeroUsize, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    call::{Call, Recipe, StepError},
    error::{Code, Failure},
    extras::team::{
        DEFAULT_REPLY_BYTES,
        events::{self, Event, EventId, last_id, newest},
        replies::{EventRow, compact},
    },
    tack::{Command, Document, Intent, Version},
    tools::{ToolInfo, values::Wait},
};

const HAS_SINCE: Version = Version(0, 6, 0);
const DEFAULT_LIMIT: usize = 30;
const DETAIL_BYTES: usize = 100;
const FRAME_BYTES: usize = 150;
/// An older tack prints every event back to the cursor. More than this never fit in its output.
const MAX_EVENTS_BACK: u64 = 250_000;
/// This many fit even if all are long notes.
const SAFE_EVENTS_BACK: u64 = 10_000;
/// How often a waiting call checks for a revoked token.
const GUARD_INTERVAL: Duration = Duration::from_millis(100);
/// For a board whose file we cannot see.
const BLIND_INTERVAL: Duration = Duration::from_secs(2);

/// List what has happened on the board, oldest first, one short row an event. Pass cursor as since
/// next time. more counts the events still to come.
#[derive(Deserialize, JsonSchema)]
pub struct Changes {
    /// A cursor; 0 is the start. Default: the latest events
    since: Option<u64>,
    /// Default 30, at most 500
    #[schemars(range(max = 500))]
    limit: Option<NonZeroUsize>,
    /// Seconds to wait for an event after since
    wait_s: Option<Wait>,
}

impl Recipe for Changes {
    const INFO: ToolInfo = ToolInfo::read("changes", "List what changed").waiting();

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let limit = self.limit.map_or(DEFAULT_LIMIT, Into::into);
        if let Some(since) = self.since
            && let Some(Wait(seconds @ 1..)) = self.wait_s
        {
            wait_for_news(&call, since, Duration::from_secs(seconds)).await?;
        }
        let mut found = newest(&call, if self.since.is_some() { 1 } else { limit as u64 }).await?;
        let EventId(end) = events::end_of(&found);
        if let Some(since) = self.since {
            found = if since < end { after(&call, since, end, limit).await? } else { Vec::new() };
        }
        let mut rows: Vec<_> =
            found.iter().map(|event| EventRow::of(event, DETAIL_BYTES)).collect();
        if self.limit.is_none() {
            // The rows that stay must join on to the cursor that was given, or that is returned.
            while rows.len() > 1 && !fit(&rows) {
                rows.remove(if self.since.is_some() { rows.len() - 1 } else { 0 });
            }
            cut_refs(&mut rows);
        }
        let cursor = rows.last().map(|row| row.id.0).unwrap_or(end);
        let first = rows.first().map(|row| row.id.0);
        let mut reply = json!({"document": "changes", "events": compact(&rows), "cursor": cursor, "more": end.saturating_sub(cursor)});
        if self.since.is_none()
            && let Some(first @ 2..) = first
        {
            reply["earlier"] = (first - 1).into();
        }
        if call.gateway.guard.is_paused() {
            reply["paused"] = true.into();
        }
        Ok(Document::own(reply))
    }
}

fn fit(rows: &[EventRow]) -> bool {
    compact(&rows).to_string().len() + FRAME_BYTES <= DEFAULT_REPLY_BYTES
}

/// Only its refs can make a single row too large. It keeps the first that fit.
fn cut_refs(rows: &mut [EventRow]) {
    while !fit(rows) && rows[0].refs.pop().is_some() {
        rows[0].cut = true;
    }
}

/// Also ends when a pause begins or ends, which is news but no event.
async fn wait_for_news(call: &Call<'_>, since: u64, patience: Duration) -> Result<(), StepError> {
    let deadline = Instant::now() + patience;
    let was_paused = call.gateway.guard.is_paused();
    let watcher = call.board.watcher(&call.gateway.launcher).await;
    loop {
        let look = watcher.look();
        if last_id(call).await? != EventId(since) {
            return Ok(());
        }
        tokio::select! {
            () = watcher.changed_since(look, BLIND_INTERVAL) => {}
            () = sleep_until(deadline) => return Ok(()),
            () = call.request.stop_waiting.cancelled() => return Ok(()),
            () = call.gateway.guard.pause_changed(was_paused) => return Ok(()),
            denial = no_longer_admitted(call) => return Err(denial.into()),
        }
    }
}

async fn no_longer_admitted(call: &Call<'_>) -> Failure {
    loop {
        sleep(GUARD_INTERVAL).await;
        if let Err(denial) = call.admitted(&Intent::default()) {
            return denial;
        }
    }
}

async fn after(
    call: &Call<'_>,
    since: u64,
    end: u64,
    limit: usize,
) -> Result<Vec<Event>, StepError> {
    if call.gateway.launcher.version().await? >= HAS_SINCE {
        let page = Command::new("history").option("since", [since]).option("limit", [limit]);
        return events::read(call, page).await;
    }
    let too_far = || {
        let cursor = end.saturating_sub(SAFE_EVENTS_BACK).max(since + (end - since) / 2);
        let message = format!(
            "Before 0.6, tack reads events only from the end, and `since` is too far back for that. \
             Use since={cursor} or later, or upgrade tack."
        );
        Failure::new(Code::OutputTooLarge, message).detail("since", cursor).into()
    };
    // The end moves while we ask, so each read goes a little further back than was needed.
    let mut end = end;
    loop {
        let found = match end - since {
            MAX_EVENTS_BACK.. => return Err(too_far()),
            count => newest(call, count + 100).await.map_err(|error| match error {
                StepError::Failure(failure) if failure.code == Code::OutputTooLarge => too_far(),
                other => other,
            })?,
        };
        match found.last() {
            Some(last) if found[0].id.0 > since + 1 && last.id.0 > end => end = last.id.0,
            _ => return Ok(found.into_iter().filter(|e| e.id.0 > since).take(limit).collect()),
        }
    }
}
