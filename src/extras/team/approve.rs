//! `approve`: done, but only as the person saw it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    changes::row,
    desk::{Desk, my_turn},
    remark::Kind,
    story::{Event, Story, is_parked_as_passed, question},
};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::{Effect, ToolInfo, values::TaskId},
};

const EVENTS_SHOWN: usize = 20;

/// Make a task done on the person's word, unless anything has happened to it since they read it.
#[derive(Deserialize, JsonSchema)]
pub struct Approve {
    task_id: TaskId,
    /// The id of the newest event that they saw: seen, in inbox
    seen: u64,
}

impl Recipe for Approve {
    const INFO: ToolInfo =
        ToolInfo::write("approve", "Approve work", Effect::IdempotentWrite).asks_for("done");

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let (me, _turn) = my_turn(&call).await?;
        let mut desk = Desk::open(&call, me, &self.task_id.0).await?;
        desk.ensure_is_event(self.seen).await?;
        // This tool's own steps are no news, so that a repeat can finish them.
        let is_own_step = |event: &Event| {
            let unparks = event.payload["fields"] == json!(["blocked_reason"])
                && event.payload["labels"].is_null();
            event.actor == me
                && (unparks
                    || ["task.released", "task.completed"].contains(&event.event_type.as_str()))
        };
        let news = |story: &Story| -> Vec<Value> {
            let news =
                story.events.iter().filter(|event| event.id > self.seen && !is_own_step(event));
            news.take(EVENTS_SHOWN).map(|event| row(event, usize::MAX)).collect()
        };
        let complete = desk.command("complete").target_status(Some("done"));
        if desk.task.status == "done" {
            return Ok(desk.reply(json!({"unseen": news(&desk.story)})));
        }
        let ensure_unchanged = |desk: &Desk| match &news(&desk.story)[..] {
            [] => Ok(()),
            unseen => {
                let changed = desk.conflict(
                    "has changed since it was read; see details.events, and decide again",
                );
                Err(changed.detail("seen", desk.story.seen()).detail("events", unseen))
            }
        };
        ensure_unchanged(&desk)?;
        if question(&desk.task).is_some() {
            return Err(desk.conflict("waits for an answer, which comes first").into());
        }
        desk.may(complete.clone())?;
        // A reviewer that has passed it is finished, even if it never got to let go.
        let passer =
            desk.story.verdict().filter(|verdict| verdict.kind == Kind::Pass && verdict.by != me);
        if passer.is_some_and(|verdict| desk.task.is_held_by(&verdict.by)) {
            desk.change(desk.command("release").forced(Some("Its review has passed"))).await?;
        }
        desk.refuse_if_held_by_another().await?;
        if is_parked_as_passed(&desk.task) {
            desk.unpark_if_passed().await?;
            desk.story = Story::of(&call, &desk.task.id).await?;
            ensure_unchanged(&desk)?;
        }
        desk.change(complete).await?;
        // A note changes no version, so tack cannot refuse one that lands after the last look.
        Ok(desk.reply(json!({"unseen": news(&Story::of(&call, &desk.task.id).await?)})))
    }
}
