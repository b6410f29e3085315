//! Reading events from tack.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    call::{Call, StepError},
    extras::toolsets::tasks::MAX_LIST_BYTES,
    tack::Command,
};

#[derive(Clone, Deserialize, PartialEq)]
pub struct Event {
    pub id: u64,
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

/// The id of the board's last event, or 0.
pub async fn last_id(call: &Call<'_>) -> Result<u64, StepError> {
    Ok(newest(call, 1).await?.last().map_or(0, |event| event.id))
}
