//! The single commands of the `inspect` toolset: more ways to read the board.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    call::Tool,
    error::Failure,
    tack::{Command, Version},
    tools::{
        OneCommand, ToolInfo,
        long_reply::may_be_cut,
        values::{Count, TaskId},
    },
};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::command::<History>(),
        Tool::command::<Claims>(),
        Tool::command::<Agents>(),
        Tool::command::<Deps>(),
        Tool::command::<Dependents>(),
        Tool::command::<Graph>(),
        Tool::command::<MemoHistory>(),
    ]
}

/// With no task, the command is about the whole board.
fn about(task: Option<TaskId>, command: Command) -> Command {
    match task {
        Some(id) => command.task(id),
        None => command,
    }
}

/// Read events, newest first, with every note: of one task, or of the whole board.
#[derive(Deserialize, JsonSchema)]
struct History {
    task_id: Option<TaskId>,
    /// Default all
    limit: Count,
    /// Only events after this id, oldest first (tack 0.6+)
    #[schemars(extend("since" = Version(0, 6, 0)))]
    since: Option<u64>,
}

impl OneCommand for History {
    const INFO: ToolInfo = ToolInfo::read("history", "Read the history");

    fn command(self) -> Result<Command, Failure> {
        let history = about(self.task_id, Command::new("history"));
        Ok(history.option("limit", self.limit).option("since", self.since).with_advice(may_be_cut))
    }
}

/// List who holds which task, and since when. An old claim may be a dead agent's.
#[derive(Deserialize, JsonSchema)]
struct Claims {
    /// Only this agent's claims
    agent: Option<String>,
    /// Only claims at least this old: 90s, 30m, 2h, 1d
    older_than: Option<String>,
    /// Only claims older than the board's stale_claim_after (tack 0.5+)
    #[schemars(extend("since" = Version(0, 5, 0)))]
    stale: bool,
}

impl OneCommand for Claims {
    const INFO: ToolInfo = ToolInfo::read("claims", "List claims");

    fn command(self) -> Result<Command, Failure> {
        let claims = Command::new("claims").option("agent", self.agent);
        Ok(claims.option("older_than", self.older_than).switch("--stale", self.stale))
    }
}

/// List every agent with its claims, last event and counts. Needs tack 0.6 or later.
#[derive(Deserialize, JsonSchema)]
struct Agents {}

impl OneCommand for Agents {
    const INFO: ToolInfo = ToolInfo::read("agents", "List agents").since(Version(0, 6, 0));

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("agents"))
    }
}

/// List the tasks that this one directly waits for.
#[derive(Deserialize, JsonSchema)]
struct Deps {
    task_id: TaskId,
}

impl OneCommand for Deps {
    const INFO: ToolInfo = ToolInfo::read("deps", "List prerequisites");

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("deps").task(self.task_id))
    }
}

/// List the tasks that directly wait for this one.
#[derive(Deserialize, JsonSchema)]
struct Dependents {
    task_id: TaskId,
}

impl OneCommand for Dependents {
    const INFO: ToolInfo = ToolInfo::read("dependents", "List dependents");

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("dependents").task(self.task_id))
    }
}

/// Read dependencies as nodes and edges: around one task, or of the whole board.
#[derive(Deserialize, JsonSchema)]
struct Graph {
    task_id: Option<TaskId>,
}

impl OneCommand for Graph {
    const INFO: ToolInfo = ToolInfo::read("graph", "Read the dependency graph");

    fn command(self) -> Result<Command, Failure> {
        Ok(about(self.task_id, Command::new("graph")))
    }
}

/// List the memo's revisions, newest first.
#[derive(Deserialize, JsonSchema)]
struct MemoHistory {
    /// Default all
    limit: Count,
}

impl OneCommand for MemoHistory {
    const INFO: ToolInfo =
        ToolInfo::read("memo_history", "List memo revisions").since(Version(0, 3, 0));

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("memo --history").option("limit", self.limit))
    }
}
