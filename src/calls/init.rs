//! `--init`: the board is there before any call needs it.

use super::Gateway;
use crate::{paths::holds_variable, tack::Command};

impl Gateway {
    /// Tried again before each call until it has worked, because tack may arrive later than we do.
    /// A call goes on either way, and tack then tells its caller what is wrong.
    pub async fn ensure_board(&self) {
        let settings = &self.tack.settings;
        if !settings.init || settings.db.as_deref().is_some_and(holds_variable) {
            return;
        }
        let exists =
            async || self.tack.local_board().await.is_some_and(|board| board.path.exists());
        let create = async {
            if exists().await {
                return Ok(());
            }
            let document =
                self.tack.ask(&Command::new("init")).await.map_err(|failure| failure.message)?;
            // Of several servers that start together, one makes the board and another may trip on it.
            if document.failed() && !exists().await {
                Err(document.error["message"].to_string())
            } else {
                Ok(())
            }
        };
        if let Err(cause) = self.board_exists.get(|()| true, create).await {
            say!("--init could not create the board: {cause}");
        }
    }
}
