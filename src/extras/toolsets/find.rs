//! `find`: a compact, searchable view of tack's `list`.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::tasks::{self, Task, fold};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::{ToolInfo, twelve::ListFilters},
};

const DEFAULT_LIMIT: usize = 25;

/// Search tasks by words, or page through a big board, in compact rows. total counts all matches;
/// when several match, look at them before you choose.
#[derive(Deserialize, JsonSchema)]
pub struct Find {
    /// Words that must all occur in title, labels or description, in any case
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
        let list = self.filters.command().switch("--full", self.text.is_some());
        let mut tasks = tasks::list(&call, list).await?;
        if let Some(words) = self.text.as_deref().map(fold) {
            tasks.retain(|task| {
                let text = fold(&format!(
                    "{}\n{}\n{}",
                    task.title,
                    task.labels.join("\n"),
                    task.description
                ));
                words.split_whitespace().all(|word| text.contains(word))
            });
        }
        let row = |task: &Task| {
            let mut row = json!({"id": task.id, "title": task.title, "status": task.status, "priority": task.priority});
            task.claimed_by.iter().for_each(|holder| row["claimed_by"] = holder.as_str().into());
            row
        };
        let (offset, limit) =
            (self.offset.unwrap_or(0), self.limit.map_or(DEFAULT_LIMIT, Into::into));
        let page: Vec<_> = tasks.iter().skip(offset).take(limit).map(row).collect();
        Ok(Document::own(
            json!({"document": "find", "total": tasks.len(), "offset": offset, "tasks": page}),
        ))
    }
}
