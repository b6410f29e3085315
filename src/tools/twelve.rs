//! The tools that are always there.

use super::{
    Effect::{IdempotentWrite, Read, Write},
    Tool,
    arg::{Arg, Pass},
    shared::*,
};
use crate::tack::Version;

pub const TOOLS: &[Tool] = &[
    Tool::new("memo_read", "Read the memo", Read)
        .runs("memo")
        .since(Version(0, 3, 0))
        .about("Read the project memo: the board's shared context. Do this first.")
        .args(&[Arg::count("rev", "An earlier revision; default the latest")]),
    Tool::new("list", "List tasks", Read)
        .about(
            "List tasks, without descriptions unless full. There is no default limit and a task \
             costs about 460 bytes, so filter or set limit. counts covers only the rows returned.",
        )
        .args(&[
            WITH_STATUS,
            WITH_ASSIGNEE,
            WITH_LABEL,
            WITH_PRIORITY,
            BLOCKED,
            ELIGIBLE,
            LIMIT,
            FULL,
            SORT,
            REVERSE,
        ]),
    Tool::new("show", "Show a task", Read)
        .about("Read one task in full, with its newest five notes.")
        .args(&[TASK_ID]),
    Tool::new("board_brief", "Count tasks", Read)
        .runs("board --brief")
        .about("Count the whole board's tasks by status. The cheapest overview."),
    Tool::new("next_claim", "Claim the next task", Write)
        .runs("next --claim")
        .about(
            "Atomically claim the top eligible task that is unassigned or yours; backlog is \
             skipped. task is null when there is none. No description unless full.",
        )
        .args(&[STAGE, WITH_LABEL, MIN_PRIORITY, ROUTED_TO, ALL_ASSIGNEES, FULL]),
    Tool::new("claim", "Claim a task", IdempotentWrite)
        .about(
            "Claim a ready task (it becomes in_progress) or one in review. A backlog task must be \
             made ready first. force takes over another agent's claim.",
        )
        .args(&[TASK_ID, FORCE, FORCE_REASON, IF_VERSION]),
    Tool::new("status", "Set a task's status", Write)
        .about(
            "Move a task to another status: review hands your work in, ready offers it to agents.",
        )
        .args(&[
            TASK_ID,
            Arg::operand("status", "The new status").one_of(STATUSES),
            FORCE,
            FORCE_REASON,
            IF_VERSION,
        ]),
    Tool::new("reject", "Send work back", Write)
        .asks_for("in_progress")
        .since(Version(0, 7, 0))
        .about(
            "Send a task in review back to in_progress. Needs tack 0.7 or later (uv tool upgrade \
             tackboard); before that, use note, then status ready.",
        )
        .args(&[TASK_ID, Arg::text("reason", "What must change").required(true), IF_VERSION]),
    Tool::new("note", "Add a note", Write)
        .about("Append a note to a task: progress, findings or a hand-off.")
        .args(&[
            TASK_ID,
            Arg::operand("text", "The note"),
            Arg::list(
                "refs",
                "--ref",
                "Each KIND:VALUE, with kind commit, url, path or task. Needs tack 0.7 or later \
                 (uv tool upgrade tackboard)",
            )
            .since(Version(0, 7, 0)),
        ]),
    Tool::new("complete", "Complete a task", IdempotentWrite)
        .asks_for("done")
        .about("Mark a task that is in_progress or in review as done.")
        .args(&[TASK_ID, IF_VERSION]),
    Tool::new("release", "Release a claim", Write)
        .about(
            "Give up a claim; an in_progress task returns to ready. For your own, give no reason.",
        )
        .args(&[
            TASK_ID,
            Arg::text("reason", "Forces the release of another agent's claim, and says why")
                .pass(Pass::ForceReason),
            IF_VERSION,
        ]),
    Tool::new("create", "Create a task", Write)
        .about(
            "Create a task. It starts in backlog, where nobody can claim it, unless status is \
             ready. It cannot start as in_progress, review or done.",
        )
        .args(&[
            Arg::operand("title", "A short title"),
            Arg::text("description", "The goal, and how to tell that it is met"),
            Arg::text("priority", "Default normal").one_of(PRIORITIES),
            Arg::text("assignee", "The agent that should take it"),
            Arg::list("labels", "--label", "Its labels"),
            Arg::list("depends_on", "--depends-on", "Ids of tasks that must be done first"),
            Arg::text("status", "Default backlog").one_of(&["backlog", "ready", "cancelled"]),
        ]),
];
