//! The team's tools: their arguments, and the reading that they do beyond one task's state.

mod actions;
mod changes;
mod create_many;
mod idle;
mod plan;
mod repeat;
mod split;
mod take;
mod task_diff;
pub mod task_state;

use super::inbox::Inbox;
use crate::{call::Tool, extras::toolsets::plan as editing};

/// The planner's prompt has it correct its plan and write the memo, with these tools of `plan`.
const FOR_THE_PLANNER: [&str; 4] = ["update", "depend_add", "depend_remove", "memo_append"];

pub fn all() -> Vec<Tool> {
    let mut tools = vec![
        Tool::recipe::<take::Take>(),
        Tool::recipe::<actions::HandIn>(),
        Tool::recipe::<actions::Ask>(),
        Tool::recipe::<split::Split>(),
        Tool::recipe::<actions::Verdict>(),
        Tool::recipe::<Inbox>(),
        Tool::recipe::<actions::Answer>(),
        Tool::recipe::<actions::Approve>(),
        Tool::recipe::<actions::Amend>(),
        Tool::recipe::<actions::Free>(),
        Tool::recipe::<create_many::CreateMany>(),
        Tool::recipe::<changes::Changes>(),
        Tool::recipe::<task_state::TaskState>(),
        Tool::recipe::<task_state::TaskStates>(),
        Tool::recipe::<task_diff::TaskDiff>(),
        Tool::recipe::<actions::RecordLanding>(),
    ];
    tools.extend(editing::tools().into_iter().filter(|t| FOR_THE_PLANNER.contains(&t.info.name)));
    tools
}
