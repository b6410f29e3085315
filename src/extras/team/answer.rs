//! `answer`: the note, then one update that unblocks the task and routes it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    desk::{Desk, my_turn},
    remark::Kind,
    story::question,
};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::{
        Effect, ToolInfo,
        values::{NotBlank, TaskId},
    },
};

/// Give the person's answer to a task's question. The task goes back to whoever asked.
#[derive(Deserialize, JsonSchema)]
pub struct Answer {
    task_id: TaskId,
    text: NotBlank,
    /// seen, in inbox: refuse if the question is newer
    seen: Option<std::num::NonZeroU64>,
}

impl Recipe for Answer {
    const INFO: ToolInfo = ToolInfo::write("answer", "Answer a question", Effect::IdempotentWrite);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let (me, _turn) = my_turn(&call).await?;
        let (mut desk, text) = (Desk::open(&call, me, &self.task_id.0).await?, &self.text.0);
        let seen = self.seen.map(u64::from);
        desk.ensure_is_event(seen.unwrap_or(0)).await?;
        let story = &desk.story;
        let noted = story.repeated(Kind::Answer, me, text);
        if question(&desk.task).is_none() {
            return if noted.is_some() {
                Ok(desk.reply(json!({})))
            } else {
                Err(desk
                    .conflict("has no open question; a `note` still reaches whoever takes it")
                    .into())
            };
        }
        if seen.is_some_and(|seen| story.blocked_at > seen) {
            let newer = desk.conflict("has a newer question than the one that was read");
            return Err(newer.detail("seen", story.seen()).into());
        }
        let is_noted = noted.is_some_and(|noted| noted.id > story.blocked_at);
        // Only one who was working on it gets it back: a planner would never take it.
        let asker =
            story.blocked_by.clone().filter(|(_, as_holder)| *as_holder).map(|(asker, _)| asker);
        // An asker that never got to let go would keep tack from unblocking the task.
        let is_held = desk.task.claimed_by.is_some() && !desk.is_mine();
        let release =
            is_held.then(|| desk.command("release").forced(Some("Its question is answered")));
        release.iter().try_for_each(|release| desk.may(release.clone()))?;
        if !is_noted {
            desk.note(Kind::Answer, "text", text).await?;
        }
        if let Some(release) = release {
            desk.change(release).await?;
        }
        desk.change(desk.command("update --clear-blocked-reason").option("assignee", asker))
            .await?;
        Ok(desk.reply(json!({})))
    }
}
