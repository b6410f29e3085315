//! The reply of `inbox`, which the terminal reads back.

use std::{collections::BTreeMap, ops::Not};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::extras::{
    team::{
        check_record::CheckRecord,
        events::EventId,
        run_folder::Usage,
        runs::RunRow,
        state::Phase,
        summary::{Section, StaleCause},
    },
    toolsets::tasks::Status,
};

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub document: String,
    pub actor: Option<String>,
    pub totals: Totals,
    #[serde(flatten)]
    pub sections: BTreeMap<Section, Vec<Row>>,
    pub runs: Vec<RunRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<BrokenBoard>,
    /// These three come only with the argument `since`.
    pub since: Option<Timestamp>,
    pub changed: Option<Vec<Changed>>,
    pub working: Option<Vec<Working>>,
    pub left_out: Option<String>,
}

/// The lengths of the lists before they were cut.
#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    #[serde(flatten)]
    pub sections: BTreeMap<Section, usize>,
    /// Only those that wait for the person.
    pub runs: usize,
    pub changed: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct BrokenBoard {
    pub board: Option<String>,
    /// In tack's format.
    pub error: Value,
}

/// What every line about a task begins with.
#[derive(Serialize, Deserialize)]
pub struct About {
    pub board: Option<String>,
    pub id: String,
    pub title: String,
}

/// A task that waits.
#[derive(Serialize, Deserialize)]
pub struct Row {
    #[serde(flatten)]
    pub task: About,
    /// Only if the board and the base branch disagree, since the task may then be closed.
    pub status: Option<Status>,
    /// Unless it is normal.
    pub priority: Option<String>,
    pub seen: EventId,
    pub round: usize,
    pub by: Option<String>,
    /// When it began to wait.
    pub since: Timestamp,
    #[serde(flatten)]
    pub quote: Quote,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<String>,
    pub checked: Option<CheckRecord>,
    /// Its cancelled prerequisites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<String>,
    pub notes: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub cut: bool,
    pub reviewer: Option<String>,
    pub url: Option<String>,
    /// Lower numbers come first, before the age counts.
    #[serde(skip)]
    pub rank: usize,
}

/// What a row is about. It has one of these at most.
#[derive(Default, Serialize, Deserialize)]
pub struct Quote {
    pub question: Option<String>,
    pub verdict: Option<String>,
    pub report: Option<String>,
    pub description: Option<String>,
    pub why: Option<Why>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// It is approved, and nothing has tried to land it for long.
    Overdue,
    #[serde(untagged)]
    Stale(StaleCause),
    #[serde(untagged)]
    Written(String),
}

impl Quote {
    pub fn text(&mut self) -> Option<&mut String> {
        match &mut self.why {
            Some(Why::Written(text)) => Some(text),
            _ => [&mut self.question, &mut self.verdict, &mut self.report, &mut self.description]
                .into_iter()
                .find_map(Option::as_mut),
        }
    }
}

/// A task that has changed since the time that was asked for.
#[derive(Serialize, Deserialize)]
pub struct Changed {
    #[serde(flatten)]
    pub task: About,
    pub state: Phase,
    pub outcome: Outcome,
    /// Who took its last step.
    pub by: String,
    pub author: Option<String>,
    pub at: Timestamp,
    pub round: usize,
    pub usage: Option<Usage>,
}

/// What has become of a task, in the terms of somebody who was away.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Landed,
    WaitsForPerson,
    Failed,
    InProgress,
}

/// A task that an agent holds.
#[derive(Serialize, Deserialize)]
pub struct Working {
    #[serde(flatten)]
    pub task: About,
    pub by: String,
    pub since: Timestamp,
    /// `work` or `review`.
    pub stage: String,
}

impl Reply {
    /// How many of the rows that `totals` counts are not in the lists.
    pub fn rows_left_out(&self) -> usize {
        let Totals { sections, runs, changed } = &self.totals;
        let tasks = sections.values().sum::<usize>() + changed.unwrap_or(0);
        let listed =
            self.sections.values().flatten().count() + self.changed.iter().flatten().count();
        tasks.saturating_sub(listed) + runs.saturating_sub(self.runs.len())
    }
}
