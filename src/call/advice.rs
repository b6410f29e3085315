//! Advice that explains two of tack's errors: a missing board, and a tack that is too old.

use serde::Deserialize;
use serde_json::Value;

use super::{Call, Gateway, Tool};
use crate::{
    paths::holds_variable,
    tack::{self, Document, Intent, Version},
    tools::schema,
};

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

/// The arguments that need a newer tack, each with that version. `None` means the whole tool.
pub fn newer_parts<'a>(
    gateway: &'a Gateway,
    tool: &Tool,
) -> impl Iterator<Item = (Option<&'a str>, Version)> {
    let arguments =
        schema::properties(gateway.catalogue.schema(tool)).filter_map(|(name, argument)| {
            Some((Some(name.as_str()), Version::deserialize(&argument["since"]).ok()?))
        });
    tool.info.since.map(|since| (None, since)).into_iter().chain(arguments)
}

async fn on_missing_board(Call { gateway, board, .. }: &Call<'_>) -> Option<String> {
    if board.db.as_deref().is_some_and(holds_variable) {
        return Some("Nothing expanded the variable in TACKBOARD_DB. Write the path out in this server's registration.".into());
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
    let used = newer_parts(call.gateway, tool).filter(|(argument, _)| argument.is_none_or(is_used));
    let (argument, needed) = used.max_by_key(|(_, since)| *since)?;
    let name = argument.unwrap_or(tool.info.name);
    let installed =
        call.gateway.launcher.version().await.ok().filter(|installed| *installed < needed)?;
    let upgrade = tack::upgrade_advice(&*call.gateway.launcher.installation().await.ok()?);
    Some(format!("`{name}` needs tack {needed} or later, and {installed} is installed. {upgrade}"))
}
