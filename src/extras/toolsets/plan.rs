//! The `plan` toolset: changing what is already on the board.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    call::Tool,
    error::Failure,
    tack::{Command, Version},
    tools::{
        BuiltInRole::Planner,
        Effect::{IdempotentWrite, Overwrite, Write},
        OneCommand, ToolInfo,
        values::{Count, NotBlank, Priority, TaskId},
    },
};

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::command::<Update>(),
        Tool::command::<DependAdd>(),
        Tool::command::<DependRemove>(),
        Tool::command::<Reopen>(),
        Tool::command::<MemoAppend>(),
    ]
}

/// Overwrite fields of a task that no other agent has claimed. What you leave out or send empty is
/// kept; clear_* empties a field. One kind of label change per call.
#[derive(Deserialize, JsonSchema)]
struct Update {
    task_id: TaskId,
    title: Option<String>,
    /// In full
    description: Option<String>,
    priority: Option<Priority>,
    /// The agent that should take it
    assignee: Option<String>,
    /// Replace all labels with these
    labels: Vec<String>,
    add_labels: Vec<String>,
    remove_labels: Vec<String>,
    /// Mark it blocked, and say by what
    blocked_reason: Option<NotBlank>,
    clear_description: bool,
    clear_assignee: bool,
    clear_labels: bool,
    clear_blocked_reason: bool,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Update {
    const INFO: ToolInfo =
        ToolInfo::write("update", "Edit a task", Overwrite).for_roles(&[Planner]);

    fn command(self) -> Result<Command, Failure> {
        let description = or_cleared("description", self.description, self.clear_description)?;
        let assignee = or_cleared("assignee", self.assignee, self.clear_assignee)?;
        let labels = or_cleared("labels", self.labels, self.clear_labels)?;
        Ok(Command::new("update")
            .task(self.task_id)
            .option("title", self.title)
            .option("description", description)
            .option("priority", self.priority)
            .option("assignee", assignee)
            .option_as("labels", "--label", labels)
            .option_as("add_labels", "--add-label", self.add_labels)
            .option_as("remove_labels", "--remove-label", self.remove_labels)
            .option("blocked_reason", self.blocked_reason)
            .switch("--clear-blocked-reason", self.clear_blocked_reason)
            .if_version(self.if_version))
    }
}

/// An empty value is how tack clears a field.
pub fn or_cleared(
    field: &str,
    values: impl IntoIterator<Item = String>,
    clear: bool,
) -> Result<Vec<String>, Failure> {
    let values = Vec::from_iter(values);
    match (clear, values.is_empty()) {
        (true, true) => Ok(vec![String::new()]),
        (true, false) => {
            Err(Failure::argument(&format!("clear_{field}"), format!("contradicts `{field}`")))
        }
        (false, _) => Ok(values),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Dependency {
    task_id: TaskId,
    /// Id of the prerequisite
    on: TaskId,
}

impl Dependency {
    fn command(self, words: &str) -> Result<Command, Failure> {
        Ok(Command::new(words).task(self.task_id).option("on", [self.on]))
    }
}

/// Make a task wait until another is done. A cycle is refused.
#[derive(Deserialize, JsonSchema)]
struct DependAdd(Dependency);

impl OneCommand for DependAdd {
    const INFO: ToolInfo =
        ToolInfo::write("depend_add", "Add a dependency", IdempotentWrite).for_roles(&[Planner]);

    fn command(self) -> Result<Command, Failure> {
        self.0.command("depend add")
    }
}

/// Stop a task from waiting for another.
#[derive(Deserialize, JsonSchema)]
struct DependRemove(Dependency);

impl OneCommand for DependRemove {
    const INFO: ToolInfo =
        ToolInfo::write("depend_remove", "Remove a dependency", Overwrite).for_roles(&[Planner]);

    fn command(self) -> Result<Command, Failure> {
        self.0.command("depend remove")
    }
}

/// Put a done task back to ready, and name the active tasks that depend on it.
#[derive(Deserialize, JsonSchema)]
struct Reopen {
    task_id: TaskId,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Reopen {
    const INFO: ToolInfo =
        ToolInfo::write("reopen", "Reopen a task", Write).for_roles(&[Planner]).asks_for("ready");

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("reopen").task(self.task_id).if_version(self.if_version))
    }
}

/// Append to the project memo, which every agent reads first.
#[derive(Deserialize, JsonSchema)]
struct MemoAppend {
    text: String,
}

impl OneCommand for MemoAppend {
    const INFO: ToolInfo = ToolInfo::write("memo_append", "Add to the memo", Write)
        .for_roles(&[Planner])
        .since(Version(0, 3, 0));

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("memo").option_as("text", "--append", [self.text]))
    }
}
