//! The checks that run tack: its version and settings, the actor, and whether text reaches it intact.
//!
//! Each builds on those before it, so they stop at the first fault that would fail all the rest.

use std::sync::Arc;

use jiff::{Span, SpanRelativeTo};

use super::{Level, Reader, Report, says};
use crate::{
    call::{Gateway, Requirement, Tool, requirements},
    error::Failure,
    tack::{self, Board, Command, ConfigFile, Echo, Installation, Launcher, Program, Version},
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
            paths.push(self.location(gateway, board).await);
            self.label_board(first, board);
        }

        // tack itself.
        let tack = launcher.installation().await?;
        let shown = match self.reader {
            Reader::Operator => tack.program.to_tack_cmd(),
            Reader::Agent => tack.program.path.display().to_string(),
        };
        self.tack = Some(shown.clone());
        // The same tack with --quote-args the other way, to see whether that would mend a fault.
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
        if let Some(file) = tack::config_file(launcher).filter(|_| !tack.program.is_remote())
            && !self.stale_claim_after(&file, version)
        {
            // Each later check would fail too, with a message that names neither key nor file.
            return Ok(());
        }
        self.pass("prestart", tack::prestart_status(launcher, &tack).await?);

        // Each board.
        let writes = tools.iter().any(|tool| tool.info.writes());
        let mut healthy = None;
        for (board, path) in boards.iter().zip(paths) {
            let first = self.checks.len();
            self.access(launcher, board, writes).await;
            if self.health(gateway, board, path.as_deref()).await? {
                healthy.get_or_insert(board);
            }
            self.label_board(first, board);
        }

        // What is the same on every board.
        if writes && let Some(board) = boards.first() {
            self.actor(launcher, board).await?;
        }
        if let Some(board) = healthy {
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
        self.pass("tack", format!("{program}, version {version}"));
        // A missing argument is no reason to warn, nor is a tool whose job another served tool does.
        let is_too_new = |tool: &Tool| tool.info.since > Some(version);
        let is_replaced =
            |tool: &Tool| tools.iter().any(|other| other.info.replaces == Some(tool.info.name));
        let relevant: Vec<_> =
            tools.iter().filter(|tool| !(is_too_new(tool) && is_replaced(tool))).collect();
        let needed = relevant.iter().filter_map(|tool| tool.info.since).max();
        let Some(needed) = needed.filter(|needed| *needed > version) else { return };

        // Name all that an upgrade to the needed version would bring.
        let mut lacking = Vec::new();
        for tool in relevant {
            for Requirement { argument, since } in requirements(gateway, tool) {
                if version < since && since <= needed {
                    let argument = argument.map(|name| format!("'s {name}")).unwrap_or_default();
                    lacking.push(format!("{}{argument} (needs {since})", tool.info.name));
                }
            }
        }
        let message = format!("tack {version} cannot serve {}", lacking.join(", "));
        self.problem("tools", Level::Warning, message, &tack::upgrade_advice(tack));
    }

    /// False if this tack fails because of that key in `.tackboard.toml`.
    fn stale_claim_after(&mut self, file: &ConfigFile, version: Version) -> bool {
        let Some(value) = file.value("stale_claim_after") else { return true };
        let text = value.as_str().unwrap_or_default().trim();
        let number = text.strip_suffix(['s', 'm', 'h', 'd']).unwrap_or_default().trim_end();
        if !number.is_empty() && number.chars().all(|c| c.is_ascii_digit()) {
            return true;
        }
        let example = respelled(text).unwrap_or("2h".into());
        let fix = format!(
            "Write one whole number and s, m, h or d, such as `stale_claim_after = \"{example}\"`."
        );
        let message = format!(
            "{} has stale_claim_after = {value}, for which tack fails most commands from 0.5 on",
            file.path.display()
        );
        let is_usable = version < Version(0, 5, 0);
        let level = if is_usable { Level::Warning } else { Level::Error };
        self.problem("settings", level, message, &fix);
        is_usable
    }

    async fn actor(&mut self, launcher: &Launcher, board: &Board) -> Result<(), Failure> {
        if self.actor.is_none() && self.names_itself {
            self.pass("actor", "each window gets a name of its own, such as claude-code-1");
            return Ok(());
        }
        // Without `--claim` this only reads, and tack judges the actor before it opens the board.
        let preview = Command::new("next --label=no-such-label").option("agent", &self.actor);
        let answer = launcher.read(board, &preview).await?;
        if answer.error_code() == Some("usage") {
            let fix = "Set TACKBOARD_AGENT or --agent to a name such as claude-1.";
            self.problem("actor", Level::Error, says(&answer.error), fix);
        } else {
            self.pass(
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
        match tack::echo(launcher, tack, board).await {
            Echo::Intact => self.pass("text", "awkward text reaches tack intact"),
            Echo::Untried(error) => {
                let message = format!("could not be tried. {}", says(&error));
                self.problem("text", Level::Warning, message, "Correct that, and try again.");
            }
            Echo::Altered => {
                let fix = match tack::echo(launcher, requoted, board).await {
                    Echo::Intact if requoted.program.quoted => {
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

/// The same duration as tack spells it: `90m` for `1h30m`.
fn respelled(duration: &str) -> Option<String> {
    let span: Span = duration.to_lowercase().parse().ok()?;
    let seconds = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs();
    let mut units = [(86_400, 'd'), (3_600, 'h'), (60, 'm'), (1, 's')].into_iter();
    let (length, unit) = units.find(|(length, _)| seconds > 0 && seconds % length == 0)?;
    Some(format!("{}{unit}", seconds / length))
}
