//! The prompts and instructions for callers who have the team's tools.

use crate::mcp::{Script, Wording};

pub const SCRIPTS: &[Script] = &[
    Script {
        prompt: "work",
        needs: &["take", "hand_in"],
        steps: &[
            "memo",
            "team.claim",
            "team.take_work",
            "work.do",
            "team.ask_and_go_on",
            "team.hand_in",
        ],
    },
    Script {
        prompt: "review",
        needs: &["take", "verdict"],
        steps: &[
            "memo",
            "team.claim",
            "team.take_review",
            "review.check",
            "team.ask",
            "team.verdict",
        ],
    },
];

pub const WORDINGS: &[Wording] = &[
    Wording::new(
        "intro.work",
        &["take", "hand_in"],
        "Work: `take` (it also finds your task again), do it, `hand_in`.",
    ),
    Wording::new(
        "intro.review",
        &["take", "hand_in", "verdict"],
        "Review: `take` with stage=review, check it, `verdict`.",
    ),
    Wording::new(
        "intro.review",
        &["take", "verdict"],
        "Review: `take` (it also finds your task again), check it, `verdict`.",
    ),
    Wording::new("intro.plan", &["create_many"], "Plan: `create_many`."),
    Wording::new("intro.stuck", &["ask"], "Need a decision? `ask`, and go on."),
    Wording::new(
        "intro.owner",
        &["inbox", "answer", "approve"],
        "For the person: `inbox`, then `answer` or `approve` as they decide.",
    ),
    Wording::new(
        "plan.add",
        &["create_many"],
        "Add them all with `create_many`, naming each prerequisite by its key in depends_on.",
    ),
    Wording::new("team.claim", &["claim"], "If a task is named above, first get it with `claim`."),
    Wording::new(
        "team.take_work",
        &["take"],
        "Call `take`, with wait_s if you are to wait. It gives you the task that you hold, one \
         that came back to you, or the next. If task is null, stop. Heed its feedback and \
         answers.",
    ),
    Wording::new(
        "team.ask_and_go_on",
        &["ask"],
        "If only a person can decide something, use `ask`, and go on with other work.",
    ),
    Wording::new(
        "team.hand_in",
        &["hand_in"],
        "Finish with `hand_in`. Its report says what changed, each acceptance criterion with its \
         evidence, and what is not done. Then start again.",
    ),
    Wording::new(
        "team.take_review",
        &["take"],
        "Call `take` with stage=review, and wait_s if you are to wait. If task is null, stop.",
    ),
    Wording::new("team.ask", &["ask"], "If only a person can decide something, use `ask`."),
    Wording::new(
        "team.verdict",
        &["verdict"],
        "Give your `verdict`, with a line for each criterion: pass leaves the task to a person, \
         and changes returns it to its author. Then start again.",
    ),
];
