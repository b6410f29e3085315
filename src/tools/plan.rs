//! The `plan` toolset: changing what is already on the board.

use super::{
    Effect::{IdempotentWrite, Overwrite, Write},
    Tool,
    arg::{Arg, Pass},
    shared::*,
};
use crate::tack::Version;

const ON: Arg = Arg::text("on", "Id of the prerequisite").required(true);

pub const TOOLS: &[Tool] = &[
    Tool::new("update", "Edit a task", Overwrite)
        .about(
            "Overwrite fields of a task that no other agent has claimed. What you leave out or send \
             empty is kept; clear_* empties a field. One kind of label change per call.",
        )
        .args(&[
            TASK_ID,
            Arg::text("title", "New title"),
            Arg::text("description", "New description, in full"),
            Arg::text("priority", "New priority").one_of(PRIORITIES),
            Arg::text("assignee", "The agent that should take it"),
            Arg::list("labels", "--label", "Replace all labels with these"),
            Arg::list("add_labels", "--add-label", "Labels to add"),
            Arg::list("remove_labels", "--remove-label", "Labels to remove"),
            Arg::text("blocked_reason", "Mark it blocked, and say by what").not_blank(),
            Arg::boolean("clear_description", "Empty the description").pass(Pass::Empty("--description")),
            Arg::boolean("clear_assignee", "Leave it unassigned").pass(Pass::Empty("--assignee")),
            Arg::boolean("clear_labels", "Remove all labels").pass(Pass::Empty("--label")),
            Arg::boolean("clear_blocked_reason", "Unblock it"),
            IF_VERSION,
        ]),
    Tool::new("depend_add", "Add a dependency", IdempotentWrite)
        .runs("depend add")
        .about("Make a task wait until another is done. A cycle is refused.")
        .args(&[TASK_ID, ON]),
    Tool::new("depend_remove", "Remove a dependency", Overwrite)
        .runs("depend remove")
        .about("Stop a task from waiting for another.")
        .args(&[TASK_ID, ON]),
    Tool::new("reopen", "Reopen a task", Write).asks_for("ready")
        .about("Put a done task back to ready, and name the active tasks that depend on it.")
        .args(&[TASK_ID, IF_VERSION]),
    Tool::new("memo_append", "Add to the memo", Write)
        .runs("memo")
        .since(Version(0, 3, 0))
        .about("Append to the project memo, which every agent reads first.")
        .args(&[Arg::text("text", "What to add").pass(Pass::As("--append")).required(true)]),
];
