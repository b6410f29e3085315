//! What tack's error cannot say for itself, whichever tool met it.

use super::Call;
use crate::{
    paths::holds_variable,
    tack::{Document, UPGRADE, Version},
};

pub async fn add(call: &Call<'_>, needs: Option<(String, Version)>, document: &mut Document) {
    let advice = match document.error_code() {
        Some("not_found") => on_missing_board(call).await,
        Some("usage") => on_older_tack(call, needs).await,
        _ => None,
    };
    advice.inspect(|advice| document.advise(advice));
}

async fn on_missing_board(Call { gateway, board, .. }: &Call<'_>) -> Option<String> {
    if board.db.as_deref().is_some_and(holds_variable) {
        return Some("Nothing expanded the variable in TACKBOARD_DB. Write the path out in this server's registration.".into());
    }
    // A missing task has the same code.
    if gateway.launcher.finds(board).await {
        return None;
    }
    let misplaced = gateway.launcher.misplaced(board).await?;
    Some(format!("No board is made here, because {misplaced}"))
}

async fn on_older_tack(call: &Call<'_>, needs: Option<(String, Version)>) -> Option<String> {
    let (name, needed) = needs?;
    let installed =
        call.gateway.launcher.version().await.ok().filter(|installed| *installed < needed)?;
    Some(format!(
        "`{name}` needs tack {needed} or later, and {installed} is installed. Upgrade with {UPGRADE}."
    ))
}
