//! The checks that run tack: its version, the actor, and the way there.

use std::sync::Arc;

use serde_json::Value;

use super::{Level, Reader, Report};
use crate::{
    call::{Gateway, Tool, newer_parts},
    error::Failure,
    tack::{self, Board, Command, Installation, Launcher, Program, Version},
};

impl Report {
    pub(super) async fn through_tack(
        &mut self,
        gateway: &Gateway,
        tools: &[&Tool],
        boards: &[Arc<Board>],
    ) -> Result<(), Failure> {
        let launcher = &gateway.launcher;
        let mut paths = Vec::new();
        for board in boards {
            let first = self.checks.len();
            paths.push(self.place(gateway, board).await.unwrap_or("PATH".into()));
            self.about(first, board);
        }
        let tack = launcher.installation().await?;
        let shown = match self.reader {
            Reader::Operator => tack.program.to_tack_cmd(),
            Reader::Agent => tack.program.path.display().to_string(),
        };
        self.tack = Some(shown.clone());
        let requoted =
            Installation::of(Program { quoted: !tack.program.quoted, ..tack.program.clone() });
        let version = match tack::version_of(launcher, &tack).await {
            Err(_)
                if gateway.settings.quote_args
                    && tack::version_of(launcher, &requoted).await.is_ok() =>
            {
                let message = "no shell reads tack's arguments, so the quotes stay on them";
                self.problem("text", Level::Error, message, "Leave out --quote-args.");
                return Ok(());
            }
            version => version?,
        };
        self.version(gateway, &tack, &shown, version, tools);
        self.fine("prestart", tack::prestart_status(launcher, &tack).await?);
        let mut sound = None;
        for (board, path) in boards.iter().zip(paths) {
            let first = self.checks.len();
            let opens = self.health(gateway, board, &path).await?;
            sound = sound.or(opens.then_some(board));
            self.about(first, board);
        }
        if let Some(board) = boards.first().filter(|_| tools.iter().any(|tool| tool.info.writes()))
        {
            self.actor(launcher, board).await?;
        }
        if let Some(board) = sound {
            self.text(launcher, board, &tack, &requoted).await;
        }
        Ok(())
    }

    fn version(
        &mut self,
        gateway: &Gateway,
        tack: &Installation,
        program: &str,
        version: Version,
        tools: &[&Tool],
    ) {
        self.tack_version = Some(version.to_string());
        self.fine("tack", format!("{program}, version {version}"));
        let mut lacking = Vec::new();
        for tool in tools {
            let too_new = newer_parts(gateway, tool).filter(|(_, since)| *since > version);
            lacking.extend(too_new.map(|(argument, since)| {
                let argument = argument.map(|name| format!("'s {name}")).unwrap_or_default();
                format!("{}{argument} (needs {since})", tool.info.name)
            }));
        }
        if !lacking.is_empty() {
            let message = format!("tack {version} cannot serve {}", lacking.join(", "));
            self.problem("tools", Level::Warning, message, &tack::upgrade_advice(tack));
        }
    }

    async fn actor(&mut self, launcher: &Launcher, board: &Board) -> Result<(), Failure> {
        // Without `--claim` this only reads, and tack judges the actor before it opens the board.
        let preview = Command::new("next --label=no-such-label").option("agent", &self.actor);
        let answer = launcher.read(board, &preview).await?;
        if answer.error_code() == Some("usage") {
            let fix = "Set TACKBOARD_AGENT or --agent to a name such as claude-1.";
            self.problem("actor", Level::Error, says(&answer.error), fix);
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
        launcher: &Launcher,
        board: &Board,
        tack: &Installation,
        requoted: &Installation,
    ) {
        match tack::keeps_text(launcher, tack, board).await {
            Ok(Ok(true)) => self.fine("text", "awkward text reaches tack intact"),
            Ok(Err(error)) => {
                let message = format!("could not be tried. {}", says(&error));
                self.problem("text", Level::Warning, message, "Settle that, and try again.");
            }
            // A shell's complaint about our text is not a document.
            Ok(Ok(false)) | Err(_) => {
                let fix = match tack::keeps_text(launcher, requoted, board).await {
                    Ok(Ok(true)) if requoted.program.quoted => {
                        "Add --quote-args: a shell reads the arguments again, and a note could run as a command."
                    }
                    _ => {
                        "Make TACK_CMD pass its arguments on unchanged, with PYTHONUTF8=1 on tack's side."
                    }
                };
                self.problem("text", Level::Error, "TACK_CMD alters text on its way to tack", fix);
            }
        }
    }
}

pub fn says(finding: &Value) -> String {
    format!("tack says: {}", finding["message"].as_str().unwrap_or_default())
}
