//! Wordings for the prompts, the instructions and advice, for callers who have these tools.

use crate::call::Wording;

pub const WORDINGS: &[Wording] = &[
    Wording::new(
        "advice.remove_dependency",
        &["depend_remove"],
        "If that one is not needed, take it off with `depend_remove`.",
    ),
    Wording::new("intro.plan", &["update", "create"], "Plan: `create` with status=ready."),
    Wording::new(
        "read",
        &["show", "history"],
        "Read the task with `show`, and all of its notes with `history`.",
    ),
    Wording::new("plan.survey", &["find"], "See what is already planned with `find`."),
    Wording::new(
        "plan.correct",
        &["update", "depend_add", "depend_remove"],
        "Correct mistakes with `update`, `depend_add` and `depend_remove`.",
    ),
    Wording::new(
        "plan.record",
        &["memo_append"],
        "Record decisions that bind every task with `memo_append`.",
    ),
    Wording::new(
        "work.claim",
        &["claim", "next_wait"],
        "If a task is named above, take it with `claim`. If not, wait for one with `next_wait`.",
    ),
    Wording::new(
        "work.stuck",
        &["update", "release"],
        "If you are stuck, set blocked_reason with `update` and let go with `release`.",
    ),
];
