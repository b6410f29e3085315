//! The checks of one board: where it is, and what `tack doctor` says of it.

use serde_json::Value;

use super::{Level, Report, through_tack::says};
use crate::{
    call::Gateway,
    error::Failure,
    paths::holds_variable,
    tack::{self, Board, Command, Source},
};

impl Report {
    /// Gives the board's path, if that is known.
    pub(super) async fn place(&mut self, gateway: &Gateway, board: &Board) -> Option<String> {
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
        self.fine(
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
        path: &str,
    ) -> Result<bool, Failure> {
        let misplaced = tack::misplaced(&gateway.launcher, board).await;
        if let Some(misplaced) = &misplaced {
            self.problem("board", Level::Warning, &misplaced.cause, &misplaced.fix);
        }
        let document = gateway.launcher.read(board, &Command::new("doctor")).await?;
        let verdict: Value = document.parse()?;
        let upgrade = tack::upgrade_advice(&*gateway.launcher.installation().await?);
        let will_init =
            gateway.settings.init && !gateway.settings.read_only && !holds_variable(path);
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
                _ => (level, fix(finding, &shell_words::quote(path), &upgrade)),
            };
            self.problem("health", level, says(finding), &fix);
        }
        if !document.failed() {
            self.fine("health", "tack doctor finds no errors");
        }
        self.verdict.get_or_insert(verdict);
        Ok(!document.failed())
    }
}

fn fix(finding: &Value, db: &str, upgrade: &str) -> String {
    let is_old = finding["found"].as_u64() < finding["supported"].as_u64();
    match finding["code"].as_str().unwrap_or_default() {
        "missing_database" => format!("Run `tack init --db {db}`, or serve with --init."),
        "not_found" => {
            "Set TACKBOARD_DB, or point --dir at a folder with a .tackboard.toml.".into()
        }
        "schema_version" if is_old => format!("Run `tack migrate --db {db}`."),
        "schema_version" => upgrade.into(),
        "usage" => "If TACK_CMD hands its arguments to a shell, add --quote-args.".into(),
        "stale_claim" => {
            let task = finding["task_id"].as_str().unwrap_or("ID");
            format!(
                "If its agent is gone, run `tack release {task} --force --reason WHY --db {db}`."
            )
        }
        "network_filesystem" => {
            "Move the board to a local disk, and serve other machines with --http.".into()
        }
        _ => format!("Check that this is the right file, and see `tack doctor --db {db}`."),
    }
}
