//! `free`: a task whose agent is gone goes back to everyone.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::desk::{Desk, my_turn};
use crate::{
    calls::{Halt, Recipe, Runner},
    tack::Document,
    tools::{About, Effect, values::TaskId},
};

/// Take a stale task from the agent that holds it or that it waits for, so that any other can take it.
#[derive(Deserialize, JsonSchema)]
pub struct Free {
    task_id: TaskId,
    /// Refuse if anything has happened to it since this event
    seen: Option<std::num::NonZeroU64>,
}

impl Recipe for Free {
    const ABOUT: About = About::write("free", "Free a stale task", Effect::IdempotentWrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, runner: Runner<'_>) -> Result<Document, Halt> {
        let (me, _turn) = my_turn(&runner).await?;
        let mut desk = Desk::open(&runner, me, &self.task_id.0).await?;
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
        Ok(desk.reply(json!({})))
    }
}
