//! `verdict`: the reason, then parking for a person or the way back to the author.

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
    error::Failure,
    tack::Document,
    tools::{
        BuiltInRole::Reviewer,
        Effect, ToolInfo,
        values::{NotBlank, TaskId},
    },
};

/// Decide on somebody else's work in review. pass leaves it for a person to approve; changes returns
/// it to its author. Safe to repeat.
#[derive(Deserialize, JsonSchema)]
pub struct Verdict {
    task_id: TaskId,
    #[schemars(extend("enum" = ["pass", "changes"]))]
    verdict: String,
    /// What you checked, or what must change. Up to 2,030 bytes
    reason: NotBlank,
}

impl Recipe for Verdict {
    const INFO: ToolInfo = ToolInfo::write("verdict", "Give a verdict", Effect::IdempotentWrite)
        .replaces("reject")
        .for_roles(&[Reviewer]);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let kind = match self.verdict.as_str() {
            "pass" => Kind::Pass,
            "changes" => Kind::Changes,
            _ => return Err(Failure::argument("verdict", "must be pass or changes").into()),
        };
        let (me, _turn) = my_turn(&call).await?;
        let (mut desk, reason) = (Desk::open(&call, me, &self.task_id.0).await?, &self.reason.0);
        let story = &desk.story;
        if story.is_work_of(me) {
            let cause = "This is your own work, or your sub-agent's; somebody else reviews it";
            return Err(call.request.caller.denied(super::OWN_WORK, cause).into());
        }
        let noted = story.repeated(kind, me, reason);
        if noted.is_some_and(|noted| story.verdict().is_some_and(|verdict| verdict.id == noted.id))
        {
            if desk.is_mine()
                || (desk.task.status == "review"
                    && desk.task.claimed_by.is_none()
                    && question(&desk.task).is_none())
            {
                desk.finish_what_was_begun().await?;
            }
            return Ok(desk.reply(json!({})));
        }
        // A reviewer's late repeat must not pass for a verdict on newer work.
        if noted.is_some_and(|noted| noted.as_holder || kind == Kind::Pass) && !desk.is_mine() {
            return Ok(desk.reply(json!({"next": "You gave this verdict already, and the task has moved on. Call `take`."})));
        }
        if desk.task.status != "review" {
            return Err(desk
                .conflict(&format!("is {}, and not in review", desk.task.status))
                .into());
        }
        if question(&desk.task).is_some() {
            return Err(desk.conflict("waits for a person's answer").into());
        }
        desk.refuse_if_held_by_another().await?;
        if kind == Kind::Pass && desk.story.has_overtaken(me) {
            // So that the next `take` is a new claim, on the work as it is now.
            desk.let_go().await?;
            let message = format!(
                "{} has changed since you took it, so your pass is not recorded. Call `take`, and review it as it is now.",
                desk.task.id
            );
            return Err(Failure::new(super::CONFLICT, message).detail("status", "review").into());
        }
        if kind == Kind::Changes {
            desk.may(desk.sending_back(reason).await?)?;
        }
        desk.note(kind, "reason", reason).await?;
        match kind {
            Kind::Pass => desk.park_as_passed(reason).await?,
            _ => desk.send_back(reason).await?,
        }
        Ok(desk.reply(json!({})))
    }
}
