//! Whether this set-up works, and what to do about each thing that does not.

mod board;
mod fixes;
mod report;
mod through_tack;

use std::{path::Path, sync::Arc};

pub use self::report::{Level, Reader, Report};
use crate::{
    call::Gateway,
    guard::{AuditLog, Caller},
    settings::toolset_names,
    tack::Board,
};

const ASK_OPERATOR: &str = "Tell the board's operator.";

/// Runs tack as serving does, but only to read.
pub async fn check_up(
    gateway: &Gateway,
    reader: Reader,
    caller: &Caller,
    boards: &[Arc<Board>],
) -> Report {
    let settings = &gateway.settings;
    let toolsets = toolset_names(settings.extras).into_iter().filter(|name| settings.has(name));
    let mut report = Report {
        reader,
        ok: true,
        toolsets: toolsets.map(Into::into).collect(),
        actor: caller.agent.clone(),
        role: caller.role_name().map(Into::into),
        ..Report::default()
    };
    // An agent may be confined to one board, and must not learn the paths of the others.
    for problem in settings
        .unexpanded()
        .into_iter()
        .filter(|problem| reader == Reader::Operator || !problem.starts_with("--board"))
    {
        // A wrapper's own shell may still expand it. If not, a later check fails.
        let level = if problem.starts_with("TACK_CMD") { Level::Warning } else { Level::Error };
        let fix = "Write the value out, or set that variable where the client can expand it.";
        report.problem("settings", level, problem, fix);
    }
    let tools: Vec<_> = gateway.tools_of(caller).collect();
    let read_only = settings.read_only.then_some("read-only");
    let limits: Vec<_> = caller.role_name().into_iter().chain(read_only).collect();
    if !limits.is_empty() {
        let names: Vec<_> = tools.iter().map(|tool| tool.info.name).collect();
        report.pass("role", format!("{}: {}", limits.join(", "), names.join(" ")));
    }
    if let Some(file) = &settings.pause_file {
        report.pause(file, gateway.guard.is_paused());
    }
    if let Some(log) = &gateway.guard.audit {
        report.audit(log);
    }
    if let Err(failure) = report.through_tack(gateway, &tools, boards).await {
        // The adapter's own messages end with their fix.
        let (cause, fix) = failure.message.rsplit_once(". ").unwrap_or((&failure.message, ""));
        report.problem("tack", Level::Error, cause, fix);
    }
    report
}

impl Report {
    fn pause(&mut self, file: &Path, is_paused: bool) {
        let path = file.display();
        let (message, fix) = match (self.reader, is_paused) {
            (Reader::Agent, false) => return,
            (Reader::Agent, true) => ("writes are paused".into(), ASK_OPERATOR.into()),
            (Reader::Operator, true) => ("writes are paused".into(), format!("Remove {path}.")),
            _ if file.parent().is_some_and(Path::is_dir) => {
                return self.pass("pause", format!("not paused; create {path} to pause"));
            }
            _ => (
                format!("the folder of {path} does not exist"),
                "Create it, or correct --pause-file.".to_owned(),
            ),
        };
        self.problem("pause", Level::Warning, message, &fix);
    }

    fn audit(&mut self, log: &AuditLog) {
        let (name, fix) = match self.reader {
            Reader::Agent => ("the log".into(), ASK_OPERATOR),
            Reader::Operator => {
                (log.0.display().to_string(), "Create its folder, or correct --audit-log.")
            }
        };
        match log.check() {
            Ok(()) => self.pass("audit", format!("calls are recorded in {name}")),
            Err(error) => {
                let message = format!("{name} cannot be written, so writes are refused: {error}");
                self.problem("audit", Level::Error, message, fix);
            }
        }
    }
}
