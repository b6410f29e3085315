//! `free`: a task whose agent is gone goes back to everyone.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::desk::{Desk, my_turn};
use crate::{
    call::{Call, Recipe, StepError},
    extras::toolsets::tasks,
    tack::{Command, Document},
    tools::{Effect, ToolInfo, values::TaskId},
};

/// Let any agent take a stale task: end its claim, its assignment, and its dependencies on cancelled
/// tasks.
#[derive(Deserialize, JsonSchema)]
pub struct Free {
    task_id: TaskId,
    /// Refuse if anything has happened to it since this event
    seen: Option<std::num::NonZeroU64>,
}

impl Recipe for Free {
    const INFO: ToolInfo = ToolInfo::write("free", "Free a stale task", Effect::IdempotentWrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let (me, _turn) = my_turn(&call).await?;
        let mut desk = Desk::open(&call, me, &self.task_id.0).await?;
        desk.ensure_is_event(self.seen.map_or(0, Into::into)).await?;
        let has_news =
            |seen: u64| desk.story.events.iter().any(|event| event.id > seen && event.actor != me);
        if self.seen.is_some_and(|seen| has_news(seen.get())) {
            return Err(desk
                .conflict("has changed since it was read")
                .detail("seen", desk.story.seen())
                .into());
        }
        if desk.task.claimed_by.is_some() {
            let reason = (!desk.is_mine()).then_some("Its agent is gone");
            desk.change(desk.command("release").forced(reason)).await?;
        }
        if desk.task.assignee.is_some() {
            desk.change(desk.command("update").option("assignee", [""])).await?;
        }
        if desk.task.is_open() && !desk.task.dependency_ready {
            let mut cancelled = tasks::list(&call, Command::new("list --status=cancelled")).await?;
            cancelled.retain(|task| desk.task.depends_on.contains(&task.id));
            for needed in cancelled {
                desk.change(desk.command("depend remove").option("on", [&needed.id])).await?;
            }
        }
        Ok(desk.reply(json!({})))
    }
}
