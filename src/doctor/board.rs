//! The checks of one board: where it is, and what `tack doctor` says of it.

use serde_json::Value;

use super::{Level, Report, fixes::Fixes, through_tack::says};
use crate::{
    call::Gateway,
    error::Failure,
    paths::holds_variable,
    tack::{self, Board, Command, Source},
};

impl Report {
    /// Reports where the board is, and gives its path if that is known.
    pub(super) async fn location(&mut self, gateway: &Gateway, board: &Board) -> Option<String> {
        let (path, config) = match tack::locate(&gateway.launcher, board).await {
            Some(file) => (Some(file.path.display().to_string()), file.config),
            None => (board.db.clone(), None),
        };
        let chooser = match config {
            Some(config) => config.display().to_string(),
            None if board.source == Source::Attached => "board_attach".into(),
            None if board.name.is_some() => "--board".into(),
            None if std::env::var("TACKBOARD_DB").ok() == board.db => "TACKBOARD_DB".into(),
            None => "--db".into(),
        };
        self.pass(
            "board",
            match &path {
                Some(path) => format!("{path}, chosen by {chooser}"),
                None => "not set here, so tack looks for a .tackboard.toml where it runs".into(),
            },
        );
        self.board = self.board.take().or(path.clone());
        path
    }

    /// True if tack found no error.
    pub(super) async fn health(
        &mut self,
        gateway: &Gateway,
        board: &Board,
        path: Option<&str>,
    ) -> Result<bool, Failure> {
        let misplaced = tack::misplaced(&gateway.launcher, board).await;
        if let Some(misplaced) = &misplaced {
            self.problem("board", Level::Warning, &misplaced.cause, &misplaced.fix);
        }
        let document = gateway.launcher.read(board, &Command::new("doctor")).await?;
        let verdict: Value = document.parse()?;
        let will_init = gateway.settings.init
            && !gateway.settings.read_only
            && !path.is_some_and(holds_variable);
        let installed = &*gateway.launcher.installation().await?;
        let fixes = Fixes { gateway, installed, reader: self.reader, db: path };
        let listed = |key: &str| verdict[key].as_array().into_iter().flatten();
        let errors =
            listed("errors").chain(verdict.get("error")).map(|error| (Level::Error, error));
        for (level, finding) in
            errors.chain(listed("warnings").map(|found| (Level::Warning, found)))
        {
            let (level, fix) = match (&misplaced, finding["code"] == "missing_database") {
                (Some(misplaced), true) => (level, misplaced.fix.clone()),
                (None, true) if will_init => {
                    (Level::Warning, "--init creates it on start-up.".into())
                }
                _ => (level, fixes.of(finding)),
            };
            self.problem("health", level, says(finding), &fix);
        }
        if !document.failed() {
            self.pass("health", "tack doctor finds no errors");
        }
        self.verdict.get_or_insert(verdict);
        Ok(!document.failed())
    }
}
