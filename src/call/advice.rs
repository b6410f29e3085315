//! Advice: a sentence beside tack's document, where the document alone would be a dead end.
//!
//! It says where to look, or names a way out. It never changes the document, and decides nothing. At
//! worst it is missing, as when another tack words an error differently.

use serde::Deserialize;
use serde_json::Value;

use super::{Call, Gateway, Tool, Wording};
use crate::{
    paths::holds_variable,
    tack::{self, Document, Intent, Version},
    tools::{OneCommand, schema, twelve::NextClaim},
};

const WORDINGS: &[Wording] = &[
    Wording::new(
        "advice.backlog",
        &["status"],
        "A task in the backlog is not offered for work yet. If it should be done now, make it \
         `ready` with `status`, and then claim it.",
    )
    .setting("ready"),
    Wording::new(
        "advice.backlog",
        &[],
        "A task in the backlog is not offered for work yet. Ask the user to make it `ready`.",
    ),
    Wording::new(
        "advice.held_work",
        &["list"],
        "This skips what you already hold. To find that, as after a restart, call `list` with \
         status=in_progress, and look for your name in claimed_by.",
    ),
    Wording::new(
        "advice.held_review",
        &["list"],
        "This skips what you already hold. To find that, as after a restart, call `list` with \
         status=review, and look for your name in claimed_by.",
    ),
    Wording::new(
        "advice.blockers",
        &["show"],
        "`show` lists what this task waits for, in its blockers.",
    ),
    Wording::new(
        "advice.remove_dependency",
        &[],
        "If that one is not needed, have the user run `tack depend remove TASK --on PREREQUISITE`.",
    ),
];

/// How tack says that a task waits for another. Only the message tells these errors from others.
const WAITS_FOR_ANOTHER: [&str; 3] = ["is not eligible", "is not reviewable", "is not done"];
/// How it says that work cannot start on a task in the backlog.
const IS_IN_BACKLOG: [&str; 2] = ["its status is backlog", "from backlog to in_progress"];

/// Adds our own advice, and after a write that of the extras.
pub(super) async fn add(
    call: &Call<'_>,
    tool: &Tool,
    arguments: &Value,
    intent: &Intent,
    document: &mut Document,
) {
    let advice = match document.error_code() {
        Some("not_found") => on_missing_board(call).await,
        Some("usage") => on_older_tack(call, tool, arguments).await,
        Some("internal") => on_read_only_board(call).await,
        Some("validation") if says(document, &WAITS_FOR_ANOTHER) => Some(on_prerequisites(call)),
        Some("invalid_transition") if says(document, &IS_IN_BACKLOG) => {
            wording(call, "advice.backlog").map(Into::into)
        }
        None if intent.forced && needs_a_cancelled_task(document) => Some(on_prerequisites(call)),
        None if tool.info.name == NextClaim::INFO.name => {
            on_no_task(call, document, arguments["stage"] == "review").map(Into::into)
        }
        _ => None,
    };
    if let Some(advice) = advice {
        document.advise(&advice);
    }
    if intent.writes {
        for extra in call.gateway.extras.all {
            if let Some(advice) = (extra.advise)(call, intent, document).await {
                document.advise(&advice);
            }
        }
    }
}

/// A part of a tool that only a newer tack has.
pub struct Requirement<'a> {
    /// `None` for the tool as a whole.
    pub argument: Option<&'a str>,
    pub since: Version,
}

pub fn requirements<'a>(gateway: &'a Gateway, tool: &Tool) -> Vec<Requirement<'a>> {
    let mut all = Vec::new();
    if let Some(since) = tool.info.since {
        all.push(Requirement { argument: None, since });
    }
    for (name, argument) in schema::properties(gateway.catalogue.schema(tool)) {
        if let Ok(since) = Version::deserialize(&argument["since"]) {
            all.push(Requirement { argument: Some(name), since });
        }
    }
    all
}

async fn on_missing_board(Call { gateway, board, .. }: &Call<'_>) -> Option<String> {
    if board.db.as_deref().is_some_and(holds_variable) {
        let advice = "Nothing expanded the variable in TACKBOARD_DB. Write the path out in this \
                      server's registration.";
        return Some(advice.into());
    }
    // A missing task has the same code.
    if tack::board_exists(&gateway.launcher, board).await {
        return None;
    }
    let misplaced = tack::misplaced(&gateway.launcher, board).await?;
    Some(format!("No board is made here, because {misplaced}"))
}

async fn on_older_tack(call: &Call<'_>, tool: &Tool, arguments: &Value) -> Option<String> {
    let properties = &call.gateway.catalogue.schema(tool)["properties"];
    let is_used = |name: &str| {
        let given = &arguments[name];
        !given.is_null() && Some(given) != schema::when_absent(&properties[name]).as_ref()
    };
    let all = requirements(call.gateway, tool).into_iter();
    let newest = all.filter(|it| it.argument.is_none_or(is_used)).max_by_key(|it| it.since)?;
    let name = newest.argument.unwrap_or(tool.info.name);
    let needed = newest.since;
    let launcher = &call.gateway.launcher;
    let installed = launcher.version().await.ok().filter(|installed| *installed < needed)?;
    let upgrade = tack::upgrade_advice(&*launcher.installation().await.ok()?);
    Some(format!("`{name}` needs tack {needed} or later, and {installed} is installed. {upgrade}"))
}

async fn on_read_only_board(Call { gateway, board, .. }: &Call<'_>) -> Option<String> {
    Some(tack::unwritable(&gateway.launcher, board).await?.to_string())
}

/// For the document of `next --claim`. An agent that was restarted has forgotten its own task.
pub fn on_no_task(call: &Call<'_>, document: &Document, is_review: bool) -> Option<&'static str> {
    if document.failed() || !document.task.is_null() {
        return None;
    }
    wording(call, if is_review { "advice.held_review" } else { "advice.held_work" })
}

fn says(refusal: &Document, any_of: &[&str]) -> bool {
    let message = refusal.error["message"].as_str().unwrap_or_default();
    any_of.iter().any(|words| message.contains(words))
}

fn needs_a_cancelled_task(document: &Document) -> bool {
    let mut blockers = document.task["blockers"].as_array().into_iter().flatten();
    blockers.any(|blocker| blocker["code"] == "prerequisite_cancelled")
}

fn on_prerequisites(call: &Call<'_>) -> String {
    let sentences = [
        wording(call, "advice.blockers"),
        Some("While a prerequisite is cancelled, the task cannot be finished, even with force."),
        wording(call, "advice.remove_dependency"),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn wording(call: &Call<'_>, step: &str) -> Option<&'static str> {
    call.gateway.wording(&call.request.caller, step, WORDINGS)
}
