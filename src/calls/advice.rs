//! What tack's error cannot say for itself.

use crate::{
    tack::{Document, Tack, UPGRADE},
    tools::{Args, Tool},
};

pub async fn on(tack: &Tack, tool: &Tool, args: &Args, document: &Document) -> Option<String> {
    if document.error["code"] != "usage" {
        return None;
    }
    let features = args.given().map(|arg| (arg.name, arg.since));
    let (name, needed) = std::iter::once((tool.name, tool.since))
        .chain(features)
        .find_map(|(name, since)| Some((name, since?)))?;
    let installed = tack.version().await.ok().filter(|installed| *installed < needed)?;
    Some(format!(
        "`{name}` needs tack {needed} or later, and {installed} is installed. Upgrade with {UPGRADE}."
    ))
}
