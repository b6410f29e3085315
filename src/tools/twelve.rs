//! The tools that are always served: four that read, and then eight that write.
//!
//! The comments on their structs become the descriptions that a model reads in every prompt, so they
//! are terse.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    BuiltInRole::{Planner, Reviewer, Worker},
    Effect::{IdempotentWrite, Write},
    OneCommand, ToolInfo,
    long_reply::may_be_cut,
    values::{self, Count, FirstStatus, NotBlank, Priority, Sort, StageName, TaskId},
};
use crate::{
    error::Failure,
    tack::{Command, Document, Version},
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

/// About 550 bytes a task. No default limit, and clients cut long replies: filter or set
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

/// Claim the top eligible task that is unassigned or yours; skips backlog. task is null if none.
#[derive(Deserialize, JsonSchema)]
pub struct NextClaim {
    /// Default work
    pub stage: Option<StageName>,
    pub label: Option<String>,
    pub min_priority: Option<Priority>,
    #[schemars(extend("since" = Version(0, 4, 1)))]
    pub assignee: Option<String>,
    /// Also others' tasks, as reviews often are
    pub all_assignees: bool,
    /// Not your own work (tack 0.7+)
    #[schemars(extend("since" = Version(0, 7, 0)))]
    different_from_author: bool,
    /// Include description
    full: bool,
}

impl NextClaim {
    pub fn claim(&self) -> Command {
        Command::write("next --claim")
            .option("stage", &self.stage)
            .option("label", &self.label)
            .option("min_priority", &self.min_priority)
            .option("assignee", &self.assignee)
            .switch("--all-assignees", self.all_assignees)
            .switch("--different-from-author", self.different_from_author)
            .switch("--full", self.full)
    }
}

impl OneCommand for NextClaim {
    const INFO: ToolInfo =
        ToolInfo::write("next_claim", "Claim the next task", Write).for_roles(&[Worker, Reviewer]);

    fn command(self) -> Result<Command, Failure> {
        Ok(self.claim())
    }
}

#[derive(Deserialize, JsonSchema)]
struct Force {
    /// Override; refused if needless
    force: bool,
    /// Only and always with force
    reason: Option<NotBlank>,
}

impl Force {
    /// tack would silently drop a reason that comes without `force`.
    fn reason(self) -> Result<Option<NotBlank>, Failure> {
        match (self.force, self.reason) {
            (true, None) => Err(Failure::argument("reason", "is required with `force`")),
            (false, Some(_)) => Err(Failure::argument(
                "reason",
                "is recorded only with `force`; leave it out, or write a `note` instead",
            )),
            (_, reason) => Ok(reason),
        }
    }
}

/// Claim a task that is ready (it becomes in_progress) or in review, never backlog. force takes
/// another agent's claim.
#[derive(Deserialize, JsonSchema)]
pub struct Claim {
    task_id: TaskId,
    #[serde(flatten)]
    force: Force,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Claim {
    const INFO: ToolInfo =
        ToolInfo::write("claim", "Claim a task", IdempotentWrite).for_roles(&[Worker, Reviewer]);

    fn command(self) -> Result<Command, Failure> {
        let claim = Command::new("claim").task(self.task_id).forced(self.force.reason()?);
        Ok(claim.if_version(self.if_version))
    }
}

/// Move a task: review hands work in, ready offers it to agents.
#[derive(Deserialize, JsonSchema)]
pub struct Status {
    task_id: TaskId,
    status: values::Status,
    #[serde(flatten)]
    force: Force,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Status {
    const INFO: ToolInfo = ToolInfo::write("status", "Set a task's status", Write)
        .for_roles(&[Worker, Reviewer, Planner]);

    fn command(self) -> Result<Command, Failure> {
        Ok(set_status(&self.task_id.0, &self.status.0)
            .forced(self.force.reason()?)
            .if_version(self.if_version))
    }
}

pub fn set_status(task: &str, status: &str) -> Command {
    Command::write("status").task(task).operand("status", status).target_status(Some(status))
}

/// Send a review back to in_progress, held by its author (by you before tack 0.9). Before 0.7:
/// note, then status ready.
#[derive(Deserialize, JsonSchema)]
pub struct Reject {
    task_id: TaskId,
    /// What must change
    reason: String,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Reject {
    const INFO: ToolInfo = ToolInfo::write("reject", "Send work back", Write)
        .for_roles(&[Reviewer])
        .asks_for("in_progress")
        .since(Version(0, 7, 0));

    fn command(self) -> Result<Command, Failure> {
        let reject = Command::new("reject").task(self.task_id).option("reason", [self.reason]);
        Ok(reject.if_version(self.if_version))
    }
}

/// Add a note of up to 2,048 bytes.
#[derive(Deserialize, JsonSchema)]
pub struct Note {
    task_id: TaskId,
    text: String,
    /// Each commit:, url:, path: or task: and a value (tack 0.7+)
    #[schemars(extend("since" = Version(0, 7, 0)))]
    refs: Vec<String>,
}

impl OneCommand for Note {
    const INFO: ToolInfo =
        ToolInfo::write("note", "Add a note", Write).for_roles(&[Worker, Reviewer, Planner]);

    fn command(self) -> Result<Command, Failure> {
        let clean = |given: String| match given.strip_prefix("task:").and_then(values::task_id) {
            Some(id) => format!("task:{id}"),
            None => given,
        };
        let note = Command::new("note").task(self.task_id).operand("text", self.text);
        Ok(note.option_as("refs", "--ref", self.refs.into_iter().map(clean)))
    }
}

/// Make a task done, from in_progress or review.
#[derive(Deserialize, JsonSchema)]
pub struct Complete {
    task_id: TaskId,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Complete {
    const INFO: ToolInfo =
        ToolInfo::write("complete", "Complete a task", IdempotentWrite).asks_for("done");

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("complete").task(self.task_id).if_version(self.if_version))
    }
}

/// Give up a claim; in_progress returns to ready.
#[derive(Deserialize, JsonSchema)]
pub struct Release {
    task_id: TaskId,
    /// Forces out another agent's claim. Omit for your own
    reason: Option<NotBlank>,
    /// Expected version
    if_version: Count,
}

impl OneCommand for Release {
    const INFO: ToolInfo =
        ToolInfo::write("release", "Release a claim", Write).for_roles(&[Worker, Reviewer]);

    fn command(self) -> Result<Command, Failure> {
        let release = Command::new("release").task(self.task_id).forced(self.reason);
        let release = release.if_version(self.if_version);
        Ok(if release.intent.forced { release.with_advice(needless_force) } else { release })
    }
}

/// A forced release fails with `validation` in two cases. A reason that is too long has a `field`
/// in the details, and a claim that is the caller's own has none.
fn needless_force(document: &Document) -> Option<String> {
    let advice = "On `release`, a `reason` means force. Release your own claim without one, and \
                  say why in a `note`.";
    let is_needless =
        document.error_code() == Some("validation") && document.error["details"]["field"].is_null();
    is_needless.then(|| advice.into())
}

/// Create a task. Nobody can claim it unless status is ready.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
    pub title: String,
    /// The goal, and how to check it
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub assignee: Option<String>,
    pub labels: Vec<String>,
    /// Ids that must be done first
    pub depends_on: Vec<TaskId>,
    /// Default backlog
    pub status: Option<FirstStatus>,
}

impl OneCommand for Create {
    const INFO: ToolInfo =
        ToolInfo::write("create", "Create a task", Write).for_roles(&[Worker, Reviewer, Planner]);

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::write("create")
            .operand("title", self.title)
            .option("description", self.description)
            .option("priority", self.priority)
            .option("assignee", self.assignee)
            .option_as("labels", "--label", self.labels)
            .option("depends_on", self.depends_on)
            .option("status", &self.status)
            // The backlog is tack's default, so naming it needs no more right than leaving it out.
            .target_status(self.status.filter(|status| status.0 != "backlog")))
    }
}
