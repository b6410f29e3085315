//! The parts of tack's task documents that recipes read.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{
    call::{Call, StepError},
    tack::Command,
    tools::{typed, values::PRIORITIES},
};

/// This list is not sent to the client, so it may be larger than a reply: 10,000 tasks are about 10 MiB.
pub const MAX_LIST_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
pub struct Listing {
    pub tasks: Vec<Task>,
}

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: Status,
    pub priority: String,
    pub assignee: Option<String>,
    pub labels: Vec<String>,
    pub depends_on: Vec<String>,
    pub dependency_ready: bool,
    pub eligible: bool,
    pub reviewable: bool,
    pub blocked: bool,
    pub blockers: Vec<Blocker>,
    pub blocked_reason: Option<String>,
    pub claimed_by: Option<String>,
    pub claimed_at: Option<Timestamp>,
    /// From tack 0.5.
    pub claim_stale: Option<bool>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub version: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Backlog,
    #[default]
    Ready,
    InProgress,
    Review,
    Done,
    Cancelled,
}

impl Status {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Cancelled)
    }
}

/// As tack spells it.
impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Deserialize, PartialEq)]
pub struct Blocker {
    pub code: String,
    /// Set if it is a prerequisite.
    pub task_id: Option<String>,
}

impl Task {
    pub fn is_open(&self) -> bool {
        self.status.is_open()
    }

    pub fn is_held_by(&self, actor: &str) -> bool {
        self.claimed_by.as_deref() == Some(actor)
    }

    /// True whenever tack's own label filter would match, and in a few more cases.
    pub fn has_label(&self, label: &str) -> bool {
        self.labels.iter().any(|own| fold(own) == fold(label.trim()))
    }

    pub fn unfinished_prerequisites(&self) -> impl Iterator<Item = &str> {
        self.blockers.iter().filter_map(|blocker| blocker.task_id.as_deref())
    }

    pub fn cancelled_prerequisites(&self) -> impl Iterator<Item = &str> {
        let cancelled = self.blockers.iter().filter(|one| one.code == "prerequisite_cancelled");
        cancelled.filter_map(|blocker| blocker.task_id.as_deref())
    }

    /// Sorts the most urgent first, and then the oldest.
    pub fn rank(&self) -> (usize, &str) {
        (PRIORITIES.iter().rev().position(|known| *known == self.priority).unwrap_or(0), &self.id)
    }
}

pub async fn show(call: &Call<'_>, id: &str) -> Result<Task, StepError> {
    Ok(typed(&call.step(Command::new("show").task(id)).await?.task)?)
}

/// The tasks that one agent holds, or that anyone does, without their descriptions.
pub async fn claimed(call: &Call<'_>, agent: Option<&str>) -> Result<Vec<Task>, StepError> {
    let claims = Command::new("claims").option("agent", agent).output_limit(MAX_LIST_BYTES);
    let claims: serde_json::Value = call.step(claims).await?.parse()?;
    let tasks = claims["items"].as_array().into_iter().flatten().map(|claim| typed(&claim["task"]));
    Ok(tasks.collect::<Result<_, _>>()?)
}

/// This takes a run for each status, so a task that moves meanwhile may be missed, or listed twice.
/// Only those in the backlog have their descriptions.
pub async fn open(call: &Call<'_>) -> Result<Vec<Task>, StepError> {
    let lists = ["backlog --full", "ready", "in_progress", "review"]
        .map(|status| list(call, Command::new(&format!("list --status={status}"))));
    Ok(futures_util::future::try_join_all(lists).await?.concat())
}

pub async fn list(call: &Call<'_>, command: Command) -> Result<Vec<Task>, StepError> {
    Ok(call.step(command.output_limit(MAX_LIST_BYTES)).await?.parse::<Listing>()?.tasks)
}

/// Normalises case and Unicode composition, for comparing. Turkish's four letters i become one.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let folded: String = caseless::Caseless::default_case_fold(text.nfkd()).nfkc().collect();
    folded.replace("i\u{307}", "i").replace('ı', "i")
}
