//! `ask`: the question, then the block, then the release.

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
        BuiltInRole::{Planner, Reviewer, Worker},
        Effect, ToolInfo,
        values::{NotBlank, TaskId},
    },
};

/// Park a task until a person answers, and go on with other work. It comes back to you through take.
#[derive(Deserialize, JsonSchema)]
pub struct Ask {
    task_id: TaskId,
    /// With the options you see. Up to 2,038 bytes
    question: NotBlank,
}

impl Recipe for Ask {
    const INFO: ToolInfo = ToolInfo::write("ask", "Ask a person", Effect::IdempotentWrite)
        .for_roles(&[Worker, Reviewer, Planner]);

    fn task(&self) -> Option<&str> {
        Some(&self.task_id.0)
    }

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let (me, _turn) = my_turn(&call).await?;
        let (mut desk, asked) = (Desk::open(&call, me, &self.task_id.0).await?, &self.question.0);
        let noted = desk.story.repeated(Kind::Question, me, asked);
        let comes_back = desk.is_mine() || noted.is_some_and(|noted| noted.as_holder);
        let noted = noted.map(|noted| noted.id);
        let answer =
            desk.story.remarks.iter().find(|remark| {
                remark.kind == Kind::Answer && noted.is_some_and(|id| remark.id > id)
            });
        if let Some(answer) = answer {
            return Ok(desk.reply(json!({"answer": answer.text})));
        }
        if !desk.task.is_open() {
            return Err(desk.conflict(&format!("is {}", desk.task.status)).into());
        }
        if desk.task.status == "review" && !comes_back && desk.story.is_work_of(me) {
            let problem = "is handed in, so no answer would reach you. Put the question in a new report with `hand_in`";
            return Err(desk.conflict(problem).into());
        }
        desk.refuse_if_held_by_another().await?;
        if noted.is_none() {
            if question(&desk.task).is_some() && !desk.is_mine() {
                return Err(desk
                    .conflict("already waits for an answer; add to that question with a `note`")
                    .into());
            }
            desk.note(Kind::Question, "question", asked).await?;
        }
        desk.park_with_question(asked).await?;
        let next = "You did not hold it, so `take` will not bring it back. Repeat this call later for the answer.";
        Ok(desk.reply(json!({"next": (!comes_back).then_some(next)})))
    }
}
