//! The `inspect` toolset: more ways to read the board.

use super::{Action, Effect::Read, Tool, arg::Arg, shared::*};
use crate::tack::Version;

pub const TOOLS: &[Tool] = &[
    Tool::new("history", "Read the history", Read)
        .about("Read events, newest first, with every note: of one task, or of the whole board.")
        .args(&[TASK_ID.required(false), LIMIT]),
    Tool::new("claims", "List claims", Read)
        .about("List who holds which task, and since when. An old claim may be a dead agent's.")
        .args(&[
            Arg::text("agent", "Only this agent's claims"),
            Arg::text("older_than", "Only claims at least this old: 90s, 30m, 2h, 1d"),
        ]),
    Tool::new("deps", "List prerequisites", Read)
        .about("List the tasks that this one directly waits for.")
        .args(&[TASK_ID]),
    Tool::new("dependents", "List dependents", Read)
        .about("List the tasks that directly wait for this one.")
        .args(&[TASK_ID]),
    Tool::new("graph", "Read the dependency graph", Read)
        .about("Read dependencies as nodes and edges: around one task, or of the whole board.")
        .args(&[TASK_ID.required(false)]),
    Tool::new("memo_history", "List memo revisions", Read)
        .runs("memo --history")
        .since(Version(0, 3, 0))
        .about("List the memo's revisions, newest first.")
        .args(&[LIMIT]),
    Tool::new("find", "Find tasks", Read)
        .runs("list")
        .action(Action::Find)
        .about(
            "Search tasks by words, or page through a big board, in compact rows. total counts all \
             matches; when several match, look at them before you choose.",
        )
        .args(&[
            Arg::text(
                "text",
                "Words that must all occur in title, labels or description, in any case",
            )
            .kept(),
            WITH_STATUS,
            WITH_ASSIGNEE,
            WITH_LABEL,
            WITH_PRIORITY,
            BLOCKED,
            ELIGIBLE,
            SORT,
            REVERSE,
            Arg::count("offset", "Skip this many matches").kept(),
            Arg::count("limit", "At most this many rows; default 25").kept(),
        ]),
    Tool::new("board_info", "Describe this server", Read).action(Action::CheckUp).about(
        "Say which board, actor, tack version and toolsets this server has, and what is wrong.",
    ),
];
