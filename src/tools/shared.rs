//! Values and arguments that several tools have in common.

use super::arg::{Arg, Kind, Pass};
use crate::tack::Version;

pub const STATUSES: &[&str] = &["backlog", "ready", "in_progress", "review", "done", "cancelled"];
pub const PRIORITIES: &[&str] = &["low", "normal", "high", "urgent"];

pub const TASK_ID: Arg = Arg::operand("task_id", "Task id, in full: T-000001");
pub const IF_VERSION: Arg = Arg::count("if_version", "Fail unless the task is at this version");
pub const FORCE: Arg =
    Arg::boolean("force", "Audited override; needs reason. Refused if unnecessary").kept();
pub const FORCE_REASON: Arg =
    Arg::text("reason", "Why you force; only with force").pass(Pass::ForceReason);
pub const FULL: Arg = Arg::boolean("full", "Include the description");
pub const LIMIT: Arg = Arg::count("limit", "At most this many; default all");

pub const WITH_STATUS: Arg = Arg::text("status", "Only this status").one_of(STATUSES);
pub const WITH_ASSIGNEE: Arg = Arg::text("assignee", "Only tasks assigned to this agent");
pub const WITH_LABEL: Arg = Arg::text("label", "Only tasks with this label");
pub const WITH_PRIORITY: Arg = Arg::text("priority", "Only this priority").one_of(PRIORITIES);
pub const BLOCKED: Arg = Arg::boolean("blocked", "Only blocked tasks");
pub const ELIGIBLE: Arg = Arg::boolean("eligible", "Only tasks that can be claimed for work now");
pub const SORT: Arg = Arg::text("sort", "Order by this field").one_of(&[
    "priority",
    "status",
    "created_at",
    "updated_at",
    "id",
    "title",
]);
pub const REVERSE: Arg = Arg::boolean("reverse", "Reverse the order");

pub const STAGE: Arg =
    Arg::text("stage", "Take ready work (default) or a review").one_of(&["work", "review"]);
pub const MIN_PRIORITY: Arg =
    Arg::text("min_priority", "Only this priority or higher").one_of(PRIORITIES);
pub const ROUTED_TO: Arg = WITH_ASSIGNEE.since(Version(0, 4, 1));
pub const ALL_ASSIGNEES: Arg =
    Arg::boolean("all_assignees", "Include tasks assigned to others, as reviews often are");

pub const SUB_AGENT: Arg =
    Arg::new(Kind::Name, "sub_agent", "If you are a sub-agent: your own name, on every call")
        .kept();
