//! `find`: a compact, searchable view of tack's `list`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::tasks::{self, Task, fold};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::{ToolInfo, twelve::ListFilters, values::task_id},
};

const DEFAULT_LIMIT: usize = 25;

/// Search tasks by words, or page through a big board, in compact rows. total counts all matches;
/// when several match, look at them before you choose.
#[derive(Deserialize, JsonSchema)]
pub struct Find {
    /// Words that must all occur in title, labels or description, in any case; or a task's id
    text: Option<String>,
    #[serde(flatten)]
    filters: ListFilters,
    /// Skip this many matches
    offset: Option<usize>,
    /// Default 25
    limit: Option<NonZeroUsize>,
}

impl Recipe for Find {
    const INFO: ToolInfo = ToolInfo::read("find", "Find tasks");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let is_ranked = self.filters.sort.is_none();
        let list = self.filters.command().switch("--full", self.text.is_some());
        let mut tasks = tasks::list(&call, list).await?;
        if let Some(query) = self.text.as_deref().map(Query::new) {
            let mut matches: Vec<_> =
                tasks.into_iter().filter_map(|task| Some((query.rank(&task)?, task))).collect();
            if is_ranked {
                matches.sort_by_key(|(rank, _)| *rank);
            }
            tasks = matches.into_iter().map(|(_, task)| task).collect();
        }
        let row = |task: &Task| {
            let mut row = json!({"id": task.id, "title": task.title, "status": task.status, "priority": task.priority});
            if let Some(holder) = &task.claimed_by {
                row["claimed_by"] = holder.as_str().into();
            }
            row
        };
        let offset = self.offset.unwrap_or(0);
        let limit = self.limit.map_or(DEFAULT_LIMIT, Into::into);
        let page: Vec<_> = tasks.iter().skip(offset).take(limit).map(row).collect();
        Ok(Document::own(
            json!({"document": "find", "total": tasks.len(), "offset": offset, "tasks": page}),
        ))
    }
}

struct Query {
    /// The task that the whole text names, as `#12`, `T12` and `12` do.
    id: Option<String>,
    words: String,
}

/// Where a query matched, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Id,
    Title,
    Anywhere,
}

impl Query {
    fn new(text: &str) -> Self {
        Self { id: task_id(text), words: fold(text) }
    }

    fn rank(&self, task: &Task) -> Option<Rank> {
        let is_in = |text: &str| {
            let text = fold(text);
            self.words.split_whitespace().all(|word| text.contains(word))
        };
        if self.id.as_ref() == Some(&task.id) {
            Some(Rank::Id)
        } else if is_in(&task.title) {
            Some(Rank::Title)
        } else {
            let labels = task.labels.join("\n");
            is_in(&format!("{}\n{labels}\n{}", task.title, task.description))
                .then_some(Rank::Anywhere)
        }
    }
}
