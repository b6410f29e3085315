//! Whether this set-up works, and what to do about each thing that does not.
//!
//! The checks run tack exactly as serving would, but only to read. The same report goes to the
//! operator at a terminal and, with less in it, to an agent that asks a tool.

mod board;
mod report;
mod through_tack;

use std::{path::Path, process::ExitCode, sync::Arc};

use serde_json::Value;

pub use self::report::{Level, Reader, Report};
use crate::{
    call::{Extras, Gateway, Tool, toolset_names},
    error::{Fatal, Problem},
    guard::{AuditLog, Caller},
    settings::{Flag, Settings},
    tack::Board,
};

pub const READY: &str = "Ready to serve.";
const ASK_OPERATOR: &str = "Tell the board's operator.";

/// The `doctor` subcommand, for a server on stdio.
pub async fn run(settings: &Settings, extras: &Extras, json: bool) -> Result<ExitCode, Fatal> {
    let start_up = Gateway::new(settings, extras);
    for_operator(&start_up, settings, extras).await?.print(json, READY)
}

/// `start_up` is the gateway of these settings, or the reason why a server would refuse to start.
pub async fn for_operator(
    start_up: &Result<Arc<Gateway>, Fatal>,
    settings: &Settings,
    extras: &Extras,
) -> Result<Report, Fatal> {
    let gateway = match start_up {
        Ok(gateway) => gateway.clone(),
        // The rest is worth checking even so.
        Err(_) => Gateway::new(&without_guards(settings), extras)?,
    };
    let caller = &gateway.guard.local;
    let mut report = check_up(&gateway, Reader::Operator, caller, &gateway.boards_of(caller)).await;
    if let Err(refusal) = start_up {
        let fix = "Correct that; until then the server does not start.";
        report.problem("guards", Level::Error, refusal.to_string(), fix);
    }
    Ok(report)
}

fn without_guards(settings: &Settings) -> Settings {
    Settings {
        role: None,
        policy: None,
        pause_file: None,
        audit_log: None,
        tools: Vec::new(),
        ..settings.clone()
    }
}

/// The report on what `caller` is served, and on these `boards`.
pub async fn check_up(
    gateway: &Gateway,
    reader: Reader,
    caller: &Caller,
    boards: &[Arc<Board>],
) -> Report {
    let settings = &gateway.settings;
    let toolsets = toolset_names(gateway.extras.all).into_iter().filter(|name| settings.has(name));
    let mut report = Report {
        reader,
        ok: true,
        toolsets: toolsets.map(Into::into).collect(),
        actor: caller.agent.clone(),
        role: caller.role_name().map(Into::into),
        ..Report::default()
    };
    let tools: Vec<_> = gateway.tools_of(caller).collect();
    report.unexpanded_variables(&gateway.flags());
    report.limits(settings, caller, &tools);
    if let Some(file) = &settings.pause_file {
        report.pause(file, gateway.guard.is_paused());
    }
    if let Some(log) = &gateway.guard.audit {
        report.audit(log);
    }
    if let Err(failure) = report.through_tack(gateway, &tools, boards).await {
        let Problem { cause, fix } = match failure.problem {
            Some(problem) => *problem,
            None => Problem::new(failure.message, "Correct that, and try again."),
        };
        report.problem("tack", Level::Error, cause, &fix);
    }
    report
}

impl Report {
    fn unexpanded_variables(&mut self, flags: &[Flag]) {
        for flag in flags {
            let Some(problem) = flag.unexpanded() else { continue };
            let level = match flag.name {
                // An agent may be confined to one board, and must not learn the paths of the others.
                "--board" if self.reader == Reader::Agent => continue,
                // A wrapper's own shell may still expand it. If not, a later check fails.
                "--tack-cmd" => Level::Warning,
                _ => Level::Error,
            };
            let fix = "Write the value out, or set that variable where the client can expand it.";
            self.problem("settings", level, problem, fix);
        }
    }

    /// Lists the tools that a role or read-only mode leaves.
    fn limits(&mut self, settings: &Settings, caller: &Caller, tools: &[&Tool]) {
        let read_only = settings.read_only.then_some("read-only");
        let limits: Vec<_> = caller.role_name().into_iter().chain(read_only).collect();
        if !limits.is_empty() {
            let names: Vec<_> = tools.iter().map(|tool| tool.info.name).collect();
            self.pass("role", format!("{}: {}", limits.join(", "), names.join(" ")));
        }
    }

    fn pause(&mut self, file: &Path, is_paused: bool) {
        let path = file.display();
        if is_paused {
            let fix = match self.reader {
                Reader::Agent => ASK_OPERATOR.into(),
                Reader::Operator => format!("Remove {path}."),
            };
            self.problem("pause", Level::Warning, "writes are paused", &fix);
        } else if self.reader == Reader::Agent {
            // It is not told where the file would be.
        } else if file.parent().is_some_and(Path::is_dir) {
            self.pass("pause", format!("not paused; create {path} to pause"));
        } else {
            let message = format!("the folder of {path} does not exist");
            self.problem("pause", Level::Warning, message, "Create it, or correct --pause-file.");
        }
    }

    fn audit(&mut self, log: &AuditLog) {
        let (name, fix) = match self.reader {
            Reader::Agent => ("the log".into(), ASK_OPERATOR),
            Reader::Operator => {
                (log.path.display().to_string(), "Create its folder, or correct --audit-log.")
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

/// One of tack's errors or findings, in its own words.
fn says(finding: &Value) -> String {
    format!("tack says: {}", finding["message"].as_str().unwrap_or_default())
}
