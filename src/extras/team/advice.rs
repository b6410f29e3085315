//! Advice for a caller who uses one of the twelve tools where the team has a better one.

use super::{
    executor::{read_state, with_history},
    notes::Kind,
    replies::Amendments,
    state::Phase,
};
use crate::{
    call::Call,
    extras::toolsets::tasks::Task,
    tack::{Document, Intent},
    tools::typed,
};

/// The tools with which a holder can let a task go, and not hear what the team's tools would say.
const LETTING_GO: [&str; 5] = ["status", "release", "complete", "cancel", "reject"];

pub async fn advise(call: &Call<'_>, intent: &Intent, document: &Document) -> Option<String> {
    let missed = missed_amendments(call, document).await;
    let better = better_tool(call, intent, document).await.map(String::from);
    let advice = Vec::from_iter(missed.into_iter().chain(better));
    (!advice.is_empty()).then(|| advice.join(" "))
}

fn has(call: &Call<'_>, tool: &str) -> bool {
    call.gateway.offers(&call.request.caller, tool, None)
}

/// What the owner changed or wrote while the caller held the task that it has just let go.
async fn missed_amendments(call: &Call<'_>, document: &Document) -> Option<String> {
    let is_in_a_team = || ["take", "hand_in", "verdict"].iter().any(|tool| has(call, tool));
    if !LETTING_GO.contains(&call.info.name) || document.failed() || !is_in_a_team() {
        return None;
    }
    let me = call.actor?;
    let task: Task = typed(&document.task).ok()?;
    let state = with_history(call, task).await.ok()?;
    let last_move = state.history.entries.iter().rfind(|e| e.event.status("to").is_some())?;
    if last_move.by != me || !last_move.as_holder || last_move.kind == Kind::HandedBack {
        return None;
    }
    let Amendments { changed, messages } =
        Amendments::since(&state, state.history.unread_amendments(me)?);
    let mut advice = format!("{} was amended while you held it.", state.task.id);
    if !changed.is_empty() {
        let fields = Vec::from_iter(changed.iter().map(|(name, _)| *name)).join(", ");
        advice += &format!(" Changed: {fields}.");
    }
    for message in messages {
        advice += &format!(" {} wrote: \"{}\"", message.by, message.text);
    }
    Some(advice + " If your work does not fit that, say so in a `note`.")
}

async fn better_tool(
    call: &Call<'_>,
    intent: &Intent,
    document: &Document,
) -> Option<&'static str> {
    match (call.info.name, intent.to.as_deref()?) {
        ("status", "review") if has(call, "hand_in") => Some(
            "Use `hand_in` for this. It gives the reviewer your report and refs, and works on a \
             task that is already in review.",
        ),
        ("status" | "complete", "done")
            if document.error_code() == Some("validation") && has(call, "approve") =>
        {
            match read_state(call, intent.task.as_ref()?).await.ok()?.phase() {
                Phase::Passed => {
                    Some("This work has passed review. Use `approve`, with `seen` from `inbox`.")
                }
                Phase::Approved => {
                    Some("This work is approved, and is done once `tackboard-mcp run` lands it.")
                }
                _ => None,
            }
        }
        _ => None,
    }
}
