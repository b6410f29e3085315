//! `hand_in`: the report, then the move to review.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    desk::{Desk, my_turn},
    remark::Kind,
};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::{
        BuiltInRole::Worker,
        Effect, ToolInfo,
        values::{NotBlank, TaskId},
    },
};

/// Report on the task that you hold, and offer it for review. Safe to repeat.
#[derive(Deserialize, JsonSchema)]
pub struct HandIn {
    task_id: TaskId,
    /// What changed, and the evidence. Markdown, up to 2,040 bytes
    report: NotBlank,
}

impl Recipe for HandIn {
    const INFO: ToolInfo = ToolInfo::write("hand_in", "Hand work in", Effect::IdempotentWrite)
        .for_roles(&[Worker])
        .asks_for("review");

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let (me, _turn) = my_turn(&call).await?;
        let (mut desk, report) = (Desk::open(&call, me, &self.task_id.0).await?, &self.report.0);
        let noted = desk.story.repeated(Kind::Report, me, report);
        let is_noted = noted.is_some();
        let is_in_review = desk.task.status == "review";
        if noted.is_some_and(|noted| desk.story.is_handed_in_after(noted)) {
            let came_back = ["ready", "in_progress"].contains(&desk.task.status.as_str());
            let next = came_back.then_some(
                "This report was handed in, and came back. Call `take`, and write a new one.",
            );
            return Ok(desk.reply(json!({"next": next})));
        }
        if is_in_review && desk.story.is_work_of(me) {
            // An amended report, for which no earlier pass counts.
            if !is_noted {
                desk.note(Kind::Report, "report", report).await?;
            }
            if desk.task.claimed_by.is_none() && !(is_noted && desk.story.has_passed()) {
                desk.unpark_if_passed().await?;
            }
        } else {
            desk.refuse_if_held_by_another().await?;
            if is_in_review || !desk.is_mine() {
                return Err(desk
                    .conflict("is not work that you hold; `take` gives you yours")
                    .into());
            }
            desk.may(desk.to_status("review"))?;
            if !is_noted {
                desk.note(Kind::Report, "report", report).await?;
            }
            // An assignee would hide it from the reviewers.
            if desk.task.assignee.is_some() {
                desk.change(desk.command("update").option("assignee", [""])).await?;
            }
            desk.change(desk.to_status("review")).await?;
        }
        desk.notify("unreviewed", report).await;
        Ok(desk.reply(json!({})))
    }
}
