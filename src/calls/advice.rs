//! What tack's error cannot say for itself.

use crate::{
    paths::holds_variable,
    tack::{Document, Tack, UPGRADE},
    tools::Args,
};

pub async fn on(tack: &Tack, args: &Args, document: &Document) -> Option<String> {
    if document.error["code"] == "not_found"
        && tack.settings.db.as_deref().is_some_and(holds_variable)
    {
        return Some("Nothing expanded the variable in TACKBOARD_DB. Write the path out in this server's registration.".into());
    }
    let refuses_force = document.error["message"]
        .as_str()
        .is_some_and(|says| says.contains("--force is not allowed"));
    if args.tool.name == "release" && refuses_force {
        return Some("On `release`, a `reason` means force. Release your own claim without one, and say why in a `note`.".into());
    }
    if document.error["code"] != "usage" {
        return None;
    }
    let features = args.given().map(|arg| (arg.name, arg.since));
    let (name, needed) = std::iter::once((args.tool.name, args.tool.since))
        .chain(features)
        .find_map(|(name, since)| Some((name, since?)))?;
    let program = tack.program().await.ok()?;
    let installed = tack.version(&program).await.ok().filter(|installed| *installed < needed)?;
    Some(format!(
        "`{name}` needs tack {needed} or later, and {installed} is installed. Upgrade with {UPGRADE}."
    ))
}
