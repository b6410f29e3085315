//! The checks that run tack: its version, the board, the actor, and the way there.

use serde_json::Value;

use super::{Level, Reader, Report};
use crate::{
    error::Failure,
    paths::holds_variable,
    tack::{Command, Program, Tack, UPGRADE, Version},
    tools::Tool,
};

impl Report {
    pub(super) async fn through_tack(
        &mut self,
        tack: &Tack,
        tools: &[&Tool],
    ) -> Result<(), Failure> {
        self.board_path(tack).await;
        let program = tack.program().await?;
        let shown = match self.reader {
            Reader::Operator => program.spelled(),
            Reader::Agent => program.path.display().to_string(),
        };
        self.tack = Some(shown.clone());
        let requoted = Program { quoted: !program.quoted, ..program.clone() };
        let version = match tack.version(&program).await {
            Err(_) if tack.settings.quote_args && tack.version(&requoted).await.is_ok() => {
                let message = "no shell reads tack's arguments, so the quotes stay on them";
                self.problem("text", Level::Error, message, "Leave out --quote-args.");
                return Ok(());
            }
            version => version?,
        };
        self.version(&shown, version, tools);
        self.fine(
            "prestart",
            match tack.prestart_with(&program) {
                Ok((python, _)) => {
                    format!("on: this is tackboard's own script, run by {}", python.display())
                }
                Err(reason) => format!("off: {reason}"),
            },
        );
        let board_opens = self.board_health(tack).await?;
        if tools.iter().any(|tool| tool.writes()) {
            self.actor(tack).await?;
        }
        if board_opens {
            self.text(tack, &program, &requoted).await?;
        }
        Ok(())
    }

    async fn board_path(&mut self, tack: &Tack) {
        let (path, config) = match tack.local_board().await {
            Some(board) => (Some(board.path.display().to_string()), board.config),
            None => (tack.settings.db.clone(), None),
        };
        let from_variable = std::env::var("TACKBOARD_DB").ok() == tack.settings.db;
        let chooser = match config {
            Some(config) => config.display().to_string(),
            None => if from_variable { "TACKBOARD_DB" } else { "--db" }.into(),
        };
        self.fine(
            "board",
            match &path {
                Some(path) => format!("{path}, chosen by {chooser}"),
                None => "not set here, so tack looks for a .tackboard.toml where it runs".into(),
            },
        );
        self.board = path;
    }

    fn version(&mut self, program: &str, version: Version, tools: &[&Tool]) {
        self.tack_version = Some(version.to_string());
        self.fine("tack", format!("{program}, version {version}"));
        let too_new = |since: Option<Version>| since.filter(|since| *since > version);
        let mut lacking = Vec::new();
        for tool in tools {
            lacking
                .extend(too_new(tool.since).map(|since| format!("{} (needs {since})", tool.name)));
            lacking.extend(tool.args.iter().filter_map(|arg| {
                Some(format!("{}'s {} (needs {})", tool.name, arg.name, too_new(arg.since)?))
            }));
        }
        if !lacking.is_empty() {
            let message = format!("tack {version} cannot serve {}", lacking.join(", "));
            self.problem("tools", Level::Warning, message, &format!("Upgrade with {UPGRADE}."));
        }
    }

    /// True if tack found no error.
    async fn board_health(&mut self, tack: &Tack) -> Result<bool, Failure> {
        let document = tack.ask(&Command::new("doctor")).await?;
        let verdict: Value = document.parse()?;
        let board = self.board.as_deref().unwrap_or("PATH");
        let will_init = tack.settings.init && !holds_variable(board);
        let db = shell_words::quote(board).into_owned();
        let listed = |key: &str| verdict[key].as_array().into_iter().flatten();
        let errors =
            listed("errors").chain(verdict.get("error")).map(|error| (Level::Error, error));
        for (level, finding) in
            errors.chain(listed("warnings").map(|found| (Level::Warning, found)))
        {
            let is_old = finding["found"].as_u64() < finding["supported"].as_u64();
            let (level, fix) = match finding["code"].as_str().unwrap_or_default() {
                "missing_database" if will_init => {
                    (Level::Warning, "--init creates it on start-up.".into())
                }
                "missing_database" => {
                    (level, format!("Run `tack init --db {db}`, or serve with --init."))
                }
                "not_found" => (
                    level,
                    "Set TACKBOARD_DB, or point --dir at a folder with a .tackboard.toml.".into(),
                ),
                "schema_version" if is_old => (level, format!("Run `tack migrate --db {db}`.")),
                "schema_version" => (level, format!("Upgrade with {UPGRADE}.")),
                "usage" => {
                    (level, "If TACK_CMD hands its arguments to a shell, add --quote-args.".into())
                }
                _ => (
                    level,
                    format!("Check that this is the right file, and see `tack doctor --db {db}`."),
                ),
            };
            self.problem("health", level, says(finding), &fix);
        }
        if !document.failed() {
            self.fine("health", "tack doctor finds no errors");
        }
        self.verdict = Some(verdict);
        Ok(!document.failed())
    }

    async fn actor(&mut self, tack: &Tack) -> Result<(), Failure> {
        // Without `--claim` this only reads, and tack judges the actor before it opens the board.
        let preview = Command::new("next --label=no-such-label").acting_as(self.actor.as_deref());
        let error = tack.ask(&preview).await?.error;
        if error["code"] == "usage" {
            let fix = "Set TACKBOARD_AGENT or --agent to a name such as claude-1.";
            self.problem("actor", Level::Error, says(&error), fix);
        } else {
            self.fine(
                "actor",
                self.actor.clone().unwrap_or("set on tack's side of TACK_CMD".into()),
            );
        }
        Ok(())
    }

    async fn text(
        &mut self,
        tack: &Tack,
        program: &Program,
        requoted: &Program,
    ) -> Result<(), Failure> {
        match tack.keeps_text(program).await {
            Ok(Ok(true)) => self.fine("text", "awkward text reaches tack intact"),
            Ok(Err(error)) => {
                let message = format!("could not be tried. {}", says(&error));
                self.problem("text", Level::Warning, message, "Settle that, and try again.");
            }
            // A shell's complaint about our text is not a document.
            Ok(Ok(false)) | Err(_) => {
                let fix = match tack.keeps_text(requoted).await {
                    Ok(Ok(true)) if requoted.quoted => {
                        "Add --quote-args: a shell reads the arguments again, and a note could run as a command."
                    }
                    _ => {
                        "Make TACK_CMD pass its arguments on unchanged, with PYTHONUTF8=1 on tack's side."
                    }
                };
                self.problem("text", Level::Error, "TACK_CMD alters text on its way to tack", fix);
            }
        }
        Ok(())
    }
}

fn says(finding: &Value) -> String {
    format!("tack says: {}", finding["message"].as_str().unwrap_or_default())
}
