//! The tools that are always served. The comments on their structs become the descriptions that a
//! model reads in every prompt, so they are terse.

mod reads;
mod writes;

pub use self::{reads::*, writes::*};
use super::Tool;
use crate::tack::Command;

pub fn tools<Plan: From<Command>>() -> Vec<Tool<Plan>> {
    vec![
        Tool::command::<MemoRead>(),
        Tool::command::<List>(),
        Tool::command::<Show>(),
        Tool::command::<BoardBrief>(),
        Tool::command::<NextClaim>(),
        Tool::command::<Claim>(),
        Tool::command::<Status>(),
        Tool::command::<Reject>(),
        Tool::command::<Note>(),
        Tool::command::<Complete>(),
        Tool::command::<Release>(),
        Tool::command::<Create>(),
    ]
}
