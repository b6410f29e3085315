//! The checks of one board: where it is, what `tack doctor` says of it, and what to do about that.

use std::path::Path;

use serde_json::Value;
use shell_words::{join, quote};

use super::{Level, Reader, Report, says};
use crate::{
    call::Gateway,
    error::{Failure, Problem},
    paths::holds_variable,
    tack::{self, Board, Command, Document, Installation, Launcher, Program, Source},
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
            None if board.source == Source::Attached => "a call while the server ran".into(),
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
        if self.board.is_none() {
            self.board.clone_from(&path);
        }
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
        // `error` is there if tack could not even begin its checks.
        for error in listed("errors").chain(verdict.get("error")) {
            let is_missing = error["code"] == "missing_database";
            let (level, fix) = match &misplaced {
                Some(misplaced) if is_missing => (Level::Error, misplaced.fix.clone()),
                None if is_missing && will_init => {
                    (Level::Warning, "--init creates it on start-up.".into())
                }
                _ => (Level::Error, fixes.of(error)),
            };
            self.problem("health", level, says(error), &fix);
        }
        for warning in listed("warnings") {
            self.problem("health", Level::Warning, says(warning), &fixes.of(warning));
        }
        self.verdict.get_or_insert(verdict);
        let is_healthy = !document.failed() && self.reads_a_task(&gateway.launcher, board).await?;
        if is_healthy {
            self.pass("health", "tack doctor finds no errors, and the board can be read");
        }
        Ok(is_healthy)
    }

    /// A server that only reads may do without the right to write.
    pub(super) async fn access(&mut self, launcher: &Launcher, board: &Board, writes: bool) {
        if let Some(Problem { cause, fix }) = tack::unwritable(launcher, board).await {
            self.problem("board", if writes { Level::Error } else { Level::Warning }, cause, &fix);
        }
    }

    /// `tack doctor` reads only some of the board's tables, so it can miss damage that fails `show`.
    async fn reads_a_task(&mut self, launcher: &Launcher, board: &Board) -> Result<bool, Failure> {
        let listing = launcher.read(board, &Command::new("list --sort=id --limit=1")).await?;
        if self.report_if_failed("list", &listing) {
            return Ok(false);
        }
        let listing: Value = listing.parse()?;
        let Some(id) = listing["tasks"][0]["id"].as_str() else { return Ok(true) };
        for words in ["show", "history --limit=100"] {
            let command = Command::new(words).task(id);
            if self.report_if_failed(command.name(), &launcher.read(board, &command).await?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// True if the read failed.
    fn report_if_failed(&mut self, command: &str, document: &Document) -> bool {
        if document.failed() {
            let message = format!("`tack {command}` fails. {}", says(&document.error));
            let fix =
                "If the board's file is damaged, restore a backup, or try `.recover` in sqlite3.";
            self.problem("health", Level::Error, message, fix);
        }
        document.failed()
    }
}

/// Builds commands for the reader to paste into a shell, which may have no `tack` on its PATH.
struct Fixes<'a> {
    gateway: &'a Gateway,
    installed: &'a Installation,
    reader: Reader,
    db: Option<&'a str>,
}

impl Fixes<'_> {
    fn tack(&self, words: &[&str]) -> String {
        let mut words = words.to_vec();
        if let Some(db) = self.db {
            words.extend(["--db", db]);
        }
        if self.reader == Reader::Agent {
            return format!("`tack {}`", join(words));
        }
        let Program { path, args, quoted } = &self.installed.program;
        let mut line = [&[path.display().to_string()], &args[..]].concat();
        line.extend(
            words.iter().map(|word| if *quoted { quote(word).into() } else { word.to_string() }),
        );
        let needs_dir = !args.is_empty() || !self.db.is_some_and(|db| Path::new(db).is_absolute());
        match self.gateway.settings.dir.as_ref().filter(|_| needs_dir) {
            Some(dir) => format!("`cd {} && {}`", quote(&dir.to_string_lossy()), join(line)),
            None => format!("`{}`", join(line)),
        }
    }

    /// What to do about one finding of `tack doctor`.
    fn of(&self, finding: &Value) -> String {
        let is_old = finding["found"].as_u64() < finding["supported"].as_u64();
        let config = tack::config_file(&self.gateway.launcher)
            .filter(|_| !self.installed.program.is_remote());
        match (finding["code"].as_str().unwrap_or_default(), finding["task_id"].as_str()) {
            ("missing_database", _) => {
                format!("Run {}, or serve with --init.", self.tack(&["init"]))
            }
            ("not_found", _) => {
                "Run `tackboard-mcp config CLIENT --write` at the top of the project's git checkout. \
                 Or set TACKBOARD_DB, or point --dir at a folder with a .tackboard.toml.".into()
            }
            ("validation" | "internal", None)
                if let Some(config) = config.as_ref().filter(|it| it.has_wrong_encoding()) =>
            {
                format!("Save {} as UTF-8, with no byte order mark.", config.path.display())
            }
            ("validation", None) if let Some(config) = config => {
                format!("Correct {}.", config.path.display())
            }
            ("schema_version", _) if is_old => format!("Run {}.", self.tack(&["migrate"])),
            ("schema_version", _) => tack::upgrade_advice(self.installed),
            ("usage", _) => "If TACK_CMD hands its arguments to a shell, add --quote-args.".into(),
            ("network_filesystem", _) => {
                "Move the board to a local disk, and serve other machines with --http.".into()
            }
            // Not as the configured agent: that may be the holder, and tack would refuse --force.
            ("stale_claim", Some(task)) => {
                let release = ["release", task, "--force", "--reason", "stale claim"];
                let release = self.tack(&[&release[..], &["--agent", "operator"]].concat());
                format!("If its agent is gone, run {release}.")
            }
            (_, Some(task)) => format!("See what happened with {}.", self.tack(&["history", task])),
            _ => format!("Check that this is the right file, and see {}.", self.tack(&["doctor"])),
        }
    }
}
