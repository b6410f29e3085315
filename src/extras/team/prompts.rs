//! The prompts and instructions for callers who have the team's tools.

use crate::call::{PromptVariant, Wording};

pub const VARIANTS: &[PromptVariant] = &[
    PromptVariant {
        prompt: "work",
        needs: &["take", "hand_in"],
        steps: &[
            "memo",
            "team.claim",
            "team.take_work",
            "work.do",
            "team.split",
            "team.ask_and_go_on",
            "team.file",
            "team.hand_in",
        ],
    },
    PromptVariant {
        prompt: "review",
        needs: &["take", "verdict"],
        steps: &[
            "memo",
            "team.claim",
            "team.take_review",
            "team.check_out",
            "review.check",
            "team.file",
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
         that came back to you, or the next. If task is null, do as idle.then says: wait, or \
         stop. Heed the task's feedback and answers. If the work is code in git, use one branch for \
         each task, and make sure that it has the commits of the task's prerequisites.",
    ),
    Wording::new(
        "team.ask_and_go_on",
        &["ask"],
        "If only a person can decide something, use `ask`, and go on with other work.",
    ),
    Wording::new(
        "team.hand_in",
        &["hand_in"],
        "Commit your work, and finish with `hand_in`, naming the commit in refs as commit:HASH. Its \
         report says what changed, each acceptance criterion with its evidence, and what is not \
         done. Then start again.",
    ),
    Wording::new("team.split", &["split"], "If the task is too large for one session, `split` it."),
    Wording::new(
        "team.file",
        &["create"],
        "File any other fault that you find with `create`. A person accepts or declines it.",
    ),
    Wording::new(
        "team.check_out",
        &[],
        "If its refs name a commit, check out that commit, and review and test that.",
    ),
    Wording::new(
        "team.take_review",
        &["take"],
        "Call `take` with stage=review, and wait_s if you are to wait. If task is null, do as \
         idle.then says: wait, or stop.",
    ),
    Wording::new("team.ask", &["ask"], "If only a person can decide something, use `ask`."),
    Wording::new(
        "team.verdict",
        &["verdict"],
        "Give your `verdict`, with a line for each criterion: pass leaves the task to a person, \
         and changes returns it to its author. Then start again.",
    ),
];
