//! Advice for a caller who uses one of the twelve tools where the team has a better one.

use super::{executor::with_history, state::Phase};
use crate::{
    call::Call,
    extras::toolsets::tasks,
    tack::{Document, Intent},
};

pub async fn advise(call: &Call<'_>, intent: &Intent, document: &Document) -> Option<String> {
    let has = |tool| call.gateway.offers(&call.request.caller, tool, None);
    let advice = match (call.info.name, intent.to.as_deref()?) {
        ("status", "review") if has("hand_in") => {
            "Use `hand_in` for this. It gives the reviewer your report and refs, and works on a \
             task that is already in review."
        }
        ("status" | "complete", "done")
            if document.error_code() == Some("validation") && has("approve") =>
        {
            let task = tasks::show(call, intent.task.as_ref()?).await.ok()?;
            match with_history(call, task).await.ok()?.phase {
                Phase::Passed => {
                    "This work has passed review. Use `approve`, with `seen` from `inbox`."
                }
                Phase::Approved => {
                    "This work is approved, and is done once `tackboard-mcp run` lands it."
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(advice.into())
}
