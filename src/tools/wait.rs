//! The `wait` toolset.

use super::{
    Action,
    Effect::Write,
    Tool,
    arg::{Arg, Kind},
    shared::*,
};

pub const TOOLS: &[Tool] = &[Tool::new("next_wait", "Wait for the next task", Write)
    .runs("next --claim")
    .action(Action::Wait)
    .about(
        "Claim the next eligible task as soon as there is one. Use this instead of polling. task \
         is null at the deadline; call again to wait longer.",
    )
    .args(&[
        STAGE,
        WITH_LABEL,
        MIN_PRIORITY,
        ROUTED_TO,
        ALL_ASSIGNEES,
        FULL,
        // Clients give up on a call at 60 s.
        Arg::new(Kind::Number, "timeout_s", "Seconds to wait; default 25, at most 50").at_most(50),
    ])];
