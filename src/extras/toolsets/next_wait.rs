//! `next_wait`: `next --claim`, again whenever the board has something for it.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    tasks::Task,
    wait::{Wanted, wait},
};
use crate::{
    call::{Call, Recipe, StepError, on_no_task},
    tack::Document,
    tools::{
        BuiltInRole::{Reviewer, Worker},
        Effect, ToolInfo,
        twelve::NextClaim,
        values::{PRIORITIES, Wait},
    },
};

const DEFAULT_SECONDS: u64 = 25;

/// Claim the next eligible task as soon as there is one. Use this instead of polling. task is null
/// at the deadline; call again to wait longer.
#[derive(Deserialize, JsonSchema)]
pub struct NextWait {
    #[serde(flatten)]
    next: NextClaim,
    /// Seconds to wait; default 25
    timeout_s: Option<Wait>,
}

impl Recipe for NextWait {
    const INFO: ToolInfo = ToolInfo::write("next_wait", "Wait for the next task", Effect::Write)
        .for_roles(&[Worker, Reviewer])
        .waiting();

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let default = DEFAULT_SECONDS.min(call.gateway.settings.max_wait);
        let seconds = self.timeout_s.map_or(default, |wait| wait.0);
        let claim = self.next.claim();
        let next = self.next;
        let actor = call.actor.map(String::from);
        let is_review = next.stage.as_ref().is_some_and(|stage| stage.0 == "review");
        let rank = |priority: &str| PRIORITIES.iter().position(|known| *known == priority);
        let may_suit = move |task: &Task| {
            let is_routed_here = match &next.assignee {
                Some(_) => task.assignee == next.assignee,
                None => {
                    next.all_assignees
                        || actor.is_none()
                        || task.assignee.is_none()
                        || task.assignee == actor
                }
            };
            (if is_review { task.reviewable } else { task.eligible })
                && is_routed_here
                && next.label.as_ref().is_none_or(|label| task.has_label(label))
                && next
                    .min_priority
                    .as_ref()
                    .is_none_or(|least| rank(&task.priority) >= rank(&least.0))
        };
        let wanted = Wanted { is_review, may_suit: Box::new(may_suit) };
        let attempt = |_| async { Ok(call.attempt(claim.clone()).await?) };
        let mut document = wait(&call, seconds, Some(wanted), attempt).await?;
        if let Some(advice) = on_no_task(&call, &document, is_review) {
            document.advise(advice);
        }
        Ok(document)
    }
}
