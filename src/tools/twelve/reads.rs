//! The four tools that read.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Failure,
    tack::{Command, Document, Version},
    tools::{
        OneCommand, ToolInfo,
        values::{self, Count, Priority, Sort, TaskId},
    },
};

/// Read the project memo first.
#[derive(Deserialize, JsonSchema)]
pub struct MemoRead {
    /// Older revision
    rev: Count,
}

impl OneCommand for MemoRead {
    const INFO: ToolInfo = ToolInfo::read("memo_read", "Read the memo").since(Version(0, 3, 0));

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("memo").option("rev", self.rev))
    }
}

/// About 460 bytes a task. No default limit, and clients cut long replies: filter or set
/// limit. counts covers only the rows returned.
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    filters: ListFilters,
    limit: Count,
    /// Include descriptions
    full: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ListFilters {
    status: Option<values::Status>,
    assignee: Option<String>,
    label: Option<String>,
    priority: Option<Priority>,
    blocked: bool,
    /// Only claimable now
    eligible: bool,
    pub sort: Option<Sort>,
    reverse: bool,
}

impl ListFilters {
    pub fn command(self) -> Command {
        Command::new("list")
            .option("status", self.status)
            .option("assignee", self.assignee)
            .option("label", self.label)
            .option("priority", self.priority)
            .switch("--blocked", self.blocked)
            .switch("--eligible", self.eligible)
            .option("sort", self.sort)
            .switch("--reverse", self.reverse)
    }
}

impl OneCommand for List {
    const INFO: ToolInfo = ToolInfo::read("list", "List tasks");

    fn command(self) -> Result<Command, Failure> {
        let list = self.filters.command().option("limit", self.limit).switch("--full", self.full);
        Ok(list.with_advice(may_be_cut))
    }
}

/// The smallest of the sizes at which common clients cut a reply, less a margin.
const UNCUT_BYTES: usize = 10_000;

pub fn may_be_cut(document: &Document) -> Option<String> {
    (document.text.len() > UNCUT_BYTES).then(|| {
        format!(
            "This reply is {} KB, and your client may have cut it. Do not rely on what seems to be \
             missing. Call again with a filter or `limit` 20; `board_brief` counts the whole board.",
            document.text.len() / 1000
        )
    })
}

/// Read a task, with its newest five notes and no sign of older ones.
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    task_id: TaskId,
}

impl OneCommand for Show {
    const INFO: ToolInfo = ToolInfo::read("show", "Show a task");

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("show").task(self.task_id))
    }
}

/// Count all tasks by status.
#[derive(Deserialize, JsonSchema)]
pub struct BoardBrief {}

impl OneCommand for BoardBrief {
    const INFO: ToolInfo = ToolInfo::read("board_brief", "Count tasks");

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("board --brief"))
    }
}
