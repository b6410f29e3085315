//! The board as `run` sees it: the team's tools, called in-process through the guards.

use std::{ops::Deref, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::terminal;
use crate::{
    call::{Gateway, Request},
    error::Fatal,
    extras::team::Summary,
    guard::Caller,
};

/// Every tool that `run` calls. Its own `--role` must have them all.
pub const TOOLS: [&str; 8] =
    ["task_states", "task_state", "take", "claim", "release", "ask", "update", "record_landing"];

/// The board under one name.
pub struct Board {
    gateway: Arc<Gateway>,
    caller: Caller,
}

/// The reply of `task_state`.
#[derive(Deserialize)]
pub struct Task {
    #[serde(flatten)]
    summary: Summary,
    task: Creation,
    report: Option<Entry>,
    #[serde(default)]
    pub history: Vec<Entry>,
}

#[derive(Deserialize)]
struct Creation {
    created_at: Timestamp,
}

#[derive(Deserialize)]
pub struct Entry {
    pub id: u64,
    pub by: String,
    pub at: Timestamp,
    pub kind: String,
    detail: Option<String>,
    #[serde(default)]
    refs: Vec<String>,
}

impl Board {
    pub fn new(gateway: &Arc<Gateway>, name: &str) -> Self {
        let caller = Caller { agent: Some(name.into()), ..gateway.guard.local.clone() };
        Self { gateway: gateway.clone(), caller }
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        tool: &str,
        arguments: Value,
    ) -> Result<T, Fatal> {
        let request = Request::new(self.caller.clone(), CancellationToken::new());
        let arguments = serde_json::from_value(arguments)?;
        let reply = self.gateway.call(&request, tool, &arguments, Ok).await;
        let document = reply.ok_or_else(|| format!("there is no tool `{tool}`"))??;
        if document.failed() {
            return Err(document.error["message"].as_str().unwrap_or(&document.text).into());
        }
        Ok(document.parse()?)
    }

    /// Calls a tool that changes the task `id`.
    pub async fn change(&self, tool: &str, id: &str, mut arguments: Value) -> Result<(), Fatal> {
        arguments["task_id"] = id.into();
        self.call::<Value>(tool, arguments).await.map(drop)
    }

    pub async fn task(&self, id: &str) -> Result<Task, Fatal> {
        self.call("task_state", json!({"task_id": id})).await
    }

    /// Most urgent first.
    pub async fn open_tasks(&self) -> Result<Vec<Summary>, Fatal> {
        let mut reply: Value = self.call("task_states", json!({})).await?;
        Ok(serde_json::from_value::<Option<_>>(reply["tasks"].take())?.unwrap_or_default())
    }

    /// `outcome` is `landed`, `waiting`, or `failed`, which sends the work back to its author.
    pub async fn record_landing(
        &self,
        task: &Task,
        outcome: &str,
        text: &str,
    ) -> Result<(), Fatal> {
        let arguments = json!({"outcome": outcome, "text": text, "seen": task.seen});
        self.change("record_landing", &task.id, arguments).await?;
        if outcome != "waiting" {
            let verb = if outcome == "landed" { "is done" } else { "goes back" };
            terminal::line(&task.id, &format!("{verb}. {text:.300}"));
        }
        Ok(())
    }
}

impl Deref for Task {
    type Target = Summary;

    fn deref(&self) -> &Summary {
        &self.summary
    }
}

impl Task {
    /// Every board has a T-000001. The time keeps it from the branch of another board's.
    pub fn unique_name(&self) -> String {
        format!("{}-{:x}", self.id, self.task.created_at.as_second())
    }

    /// The report, or for work that came without one, its move to review.
    pub fn hand_in(&self) -> Option<&Entry> {
        let to_review = |e: &&Entry| e.kind == "moved" && e.detail.as_deref() == Some("review");
        self.report.as_ref().or_else(|| self.history.iter().rfind(to_review))
    }
}

impl Entry {
    /// The commits that it names by hash. A branch's name would not say where the branch stood.
    pub fn commits(&self) -> impl Iterator<Item = &str> {
        let named = self.refs.iter().filter_map(|name| name.strip_prefix("commit:")).map(str::trim);
        named.filter(|hash| !hash.is_empty() && hash.chars().all(|c| c.is_ascii_hexdigit()))
    }
}
