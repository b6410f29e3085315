//! Reading events from tack.

use std::num::NonZeroU64;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    call::{Call, StepError},
    extras::toolsets::tasks::{MAX_LIST_BYTES, Status},
    tack::Command,
};

/// An event's number. tack counts from 1 for the whole board, so a greater one came later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EventId(pub u64);

impl EventId {
    /// Before the first event.
    pub const START: Self = Self(0);
}

impl From<NonZeroU64> for EventId {
    fn from(number: NonZeroU64) -> Self {
        Self(number.get())
    }
}

#[derive(Clone, Deserialize, PartialEq)]
pub struct Event {
    pub id: EventId,
    pub timestamp: Timestamp,
    pub actor: String,
    pub event_type: String,
    pub task_id: Option<String>,
    #[serde(default)]
    pub payload: Value,
}

impl Event {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.payload[key].as_str()
    }

    /// A move's `from` or `to`.
    pub fn status(&self, key: &str) -> Option<Status> {
        Status::deserialize(self.payload.get(key)?).ok()
    }

    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.payload[key].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// The names of the fields that an update changed.
    pub fn fields(&self) -> Vec<&str> {
        let has_labels = self.event_type == "task.updated" && self.payload.get("labels").is_some();
        self.list("fields").chain(has_labels.then_some("labels")).collect()
    }

    /// A note's refs, which tack has from 0.7, each as `KIND:VALUE`.
    pub fn refs(&self) -> Vec<String> {
        let refs = self.payload["refs"].as_array().into_iter().flatten();
        refs.filter_map(|one| Some(format!("{}:{}", one["kind"].as_str()?, one["value"].as_str()?)))
            .collect()
    }
}

/// Runs a `history` command. The result is oldest first.
pub async fn read(call: &Call<'_>, history: Command) -> Result<Vec<Event>, StepError> {
    #[derive(Deserialize)]
    struct Listing {
        items: Vec<Event>,
    }
    let mut events =
        call.step(history.output_limit(MAX_LIST_BYTES)).await?.parse::<Listing>()?.items;
    events.sort_by_key(|event| event.id);
    Ok(events)
}

pub async fn of_task(call: &Call<'_>, id: &str) -> Result<Vec<Event>, StepError> {
    read(call, Command::new("history").task(id)).await
}

/// The board's last `count` events.
pub async fn newest(call: &Call<'_>, count: u64) -> Result<Vec<Event>, StepError> {
    read(call, Command::new("history").option("limit", [count])).await
}

/// The id of the board's last event.
pub async fn last_id(call: &Call<'_>) -> Result<EventId, StepError> {
    Ok(end_of(&newest(call, 1).await?))
}

/// The id of the last of these.
pub fn end_of(events: &[Event]) -> EventId {
    events.last().map_or(EventId::START, |event| event.id)
}
