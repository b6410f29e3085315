//! `changes`: the board's events after a cursor.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    DEFAULT_REPLY_BYTES, clip,
    desk::without_nulls,
    story::{Event, events, newest},
};
use crate::{
    call::{Call, Recipe, StepError},
    tack::{Command, Document, Version},
    tools::ToolInfo,
};

const HAS_SINCE: Version = Version(0, 6, 0);
const DEFAULT_LIMIT: usize = 30;
const DETAIL_BYTES: usize = 100;
const FRAME_BYTES: usize = 150;

/// List what has happened on the board, oldest first, one short row an event. Pass cursor as since
/// next time. more counts the events still to come.
#[derive(Deserialize, JsonSchema)]
pub struct Changes {
    /// A cursor; 0 is the start. Default: the latest events
    since: Option<u64>,
    /// Default 30, at most 500
    #[schemars(range(max = 500))]
    limit: Option<NonZeroUsize>,
}

impl Recipe for Changes {
    const INFO: ToolInfo = ToolInfo::read("changes", "List what changed");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let limit = self.limit.map_or(DEFAULT_LIMIT, Into::into);
        let mut found = newest(&call, if self.since.is_some() { 1 } else { limit as i64 }).await?;
        let end = found.last().map_or(0, |event| event.id);
        if let Some(since) = self.since {
            found = if since < end { after(&call, since, end, limit).await? } else { Vec::new() };
        }
        let mut rows: Vec<_> = found.iter().map(|event| row(event, DETAIL_BYTES)).collect();
        while self.limit.is_none()
            && json!(rows).to_string().len() + FRAME_BYTES > DEFAULT_REPLY_BYTES
        {
            rows.remove(if self.since.is_some() { rows.len() - 1 } else { 0 });
        }
        let [first, last] =
            [rows.first(), rows.last()].map(|row| row.and_then(|row| row["id"].as_u64()));
        let cursor = last.unwrap_or(end);
        let mut reply = json!({"document": "changes", "events": rows, "cursor": cursor, "more": end.saturating_sub(cursor)});
        if let (None, Some(first @ 2..)) = (self.since, first) {
            reply["earlier"] = (first - 1).into();
        }
        if call.gateway.guard.is_paused() {
            reply["paused"] = true.into();
        }
        Ok(Document::own(reply))
    }
}

async fn after(
    call: &Call<'_>,
    since: u64,
    end: u64,
    limit: usize,
) -> Result<Vec<Event>, StepError> {
    if call.gateway.launcher.version().await? >= HAS_SINCE {
        return events(
            call,
            Command::new("history").option("since", [since]).option("limit", [limit]),
        )
        .await;
    }
    // An older tack counts only from the end, which moves while we ask.
    let mut found = newest(call, (end - since) as i64 + 100).await?;
    if found.first().is_some_and(|first| first.id > since + 1) {
        found = newest(call, -1).await?;
    }
    Ok(found.into_iter().filter(|event| event.id > since).take(limit).collect())
}

pub fn row(event: &Event, detail_bytes: usize) -> Value {
    let text = |key: &str| event.payload[key].as_str();
    let fields = event.payload["fields"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let fields: Vec<_> = fields
        .chain(
            event.payload["fields"].as_array().and(event.payload.get("labels")).map(|_| "labels"),
        )
        .collect();
    let moved = text("from").zip(text("to")).map(|(from, to)| format!("{from}>{to}"));
    let parts =
        [moved.as_deref(), text("text"), text("reason"), text("status"), text("prerequisite_id")];
    let detail = parts.into_iter().flatten().chain(fields).collect::<Vec<_>>().join(" ");
    without_nulls(json!({
        "id": event.id,
        "by": event.actor,
        "task_id": event.task_id,
        "event": event.event_type.trim_start_matches("task."),
        "detail": (!detail.is_empty()).then(|| clip(&detail, detail_bytes)),
    }))
}
