//! Whether this set-up works, and what to do about each thing that does not.
//!
//! The checks run tack exactly as serving would, but only to read. The same report goes to the
//! operator at a terminal and, with less in it, to an agent that asks a tool.

mod board;
mod through_tack;

use std::{fmt::Write, path::Path, process::ExitCode, sync::Arc};

use serde::Serialize;
use serde_json::Value;

use crate::{
    call::{Extras, Gateway, Tool, toolset_names},
    error::{Fatal, Problem},
    guard::{AuditLog, Caller},
    print,
    settings::{Flag, Settings},
    tack::Board,
};

pub const READY: &str = "Ready to serve.";
const ASK_OPERATOR: &str = "Tell the board's operator.";

/// What a check-up finds.
#[derive(Serialize, Default)]
pub struct Report {
    document: &'static str,
    #[serde(skip)]
    reader: Reader,
    /// Whether a caller that was given no name gets one when it connects.
    #[serde(skip)]
    names_itself: bool,
    pub ok: bool,
    tack: Option<String>,
    tack_version: Option<String>,
    board: Option<String>,
    actor: Option<String>,
    role: Option<String>,
    toolsets: Vec<String>,
    /// What `tack doctor` printed.
    verdict: Option<Value>,
    pub checks: Vec<Check>,
}

/// Whom a report is for.
#[derive(Default, Clone, Copy, PartialEq)]
enum Reader {
    Operator,
    /// An agent is not told how to lift a guard. Nor is it shown a wrapper's arguments, which may
    /// hold a secret.
    #[default]
    Agent,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    pub level: Level,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

/// The `doctor` subcommand, for a server on stdio.
pub async fn run(settings: &Settings, extras: &Extras, json: bool) -> Result<ExitCode, Fatal> {
    let mut report = Report { names_itself: true, ..Report::for_operator() };
    report.set_up(&Gateway::new(settings, extras), settings, extras).await?;
    report.print(json, READY)
}

/// For a server on another transport. `start_up` is the gateway of these settings, or the reason
/// why a server would refuse to start.
#[cfg_attr(not(feature = "http"), allow(dead_code, reason = "only extras use it"))]
pub async fn for_operator(
    start_up: &Result<Arc<Gateway>, Fatal>,
    settings: &Settings,
    extras: &Extras,
) -> Result<Report, Fatal> {
    let mut report = Report::for_operator();
    report.set_up(start_up, settings, extras).await?;
    Ok(report)
}

/// What an agent may know about one of its boards.
pub async fn for_agent(gateway: &Gateway, caller: &Caller, board: &Arc<Board>) -> Report {
    let mut report = Report { reader: Reader::Agent, ..Report::for_operator() };
    report.served(gateway, caller, std::slice::from_ref(board)).await;
    report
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

impl Report {
    /// Checks all that a server with these settings would serve.
    async fn set_up(
        &mut self,
        start_up: &Result<Arc<Gateway>, Fatal>,
        settings: &Settings,
        extras: &Extras,
    ) -> Result<(), Fatal> {
        let gateway = match start_up {
            Ok(gateway) => gateway.clone(),
            // The rest is worth checking even so.
            Err(_) => Gateway::new(&without_guards(settings), extras)?,
        };
        let caller = &gateway.guard.local;
        self.served(&gateway, caller, &gateway.boards_of(caller)).await;
        if let Err(refusal) = start_up {
            let fix = "Correct that; until then the server does not start.";
            self.problem("guards", Level::Error, refusal.to_string(), fix);
        }
        Ok(())
    }

    /// Checks what `caller` is served, on these `boards`.
    async fn served(&mut self, gateway: &Gateway, caller: &Caller, boards: &[Arc<Board>]) {
        let settings = &gateway.settings;
        let toolsets = toolset_names(gateway.extras.all).into_iter();
        self.toolsets = toolsets.filter(|name| settings.has(name)).map(Into::into).collect();
        self.actor.clone_from(&caller.agent);
        self.role = caller.role_name().map(Into::into);

        let tools: Vec<_> = gateway.tools_of(caller).collect();
        self.unexpanded_variables(&gateway.flags());
        self.limits(settings, caller, &tools);
        if let Some(file) = &settings.pause_file {
            self.pause(file, gateway.guard.is_paused());
        }
        if let Some(log) = &gateway.guard.audit {
            self.audit(log);
        }
        if let Err(failure) = self.through_tack(gateway, &tools, boards).await {
            let Problem { cause, fix } = match failure.problem {
                Some(problem) => *problem,
                None => Problem::new(failure.message, "Correct that, and try again."),
            };
            self.problem("tack", Level::Error, cause, &fix);
        }
    }
}

/// The checks that need no tack.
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

/// Adding to a report, and printing it.
impl Report {
    pub fn for_operator() -> Self {
        Self { document: "doctor", reader: Reader::Operator, ok: true, ..Self::default() }
    }

    pub fn pass(&mut self, name: &'static str, message: impl Into<String>) {
        self.checks.push(Check {
            name,
            board: None,
            level: Level::Ok,
            message: message.into(),
            fix: None,
        });
    }

    /// Marks the checks from `first` on as being about one of several boards.
    fn label_board(&mut self, first: usize, board: &Board) {
        for check in &mut self.checks[first..] {
            check.board.clone_from(&board.name);
        }
    }

    pub fn problem(
        &mut self,
        name: &'static str,
        level: Level,
        message: impl Into<String>,
        fix: &str,
    ) {
        self.ok &= level != Level::Error;
        self.checks.push(Check {
            name,
            board: None,
            level,
            message: message.into(),
            fix: Some(fix.into()),
        });
    }

    /// `if_ok` is the last line of a report with no error.
    pub fn print(&self, json: bool, if_ok: &str) -> Result<ExitCode, Fatal> {
        print(&if json { serde_json::to_string(self)? } else { self.text_with(if_ok)? })?;
        Ok(if self.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn text_with(&self, if_ok: &str) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        for check in &self.checks {
            let level = match check.level {
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Error => "ERROR",
            };
            let board = check.board.as_ref().map(|board| format!("{board}: ")).unwrap_or_default();
            writeln!(text, "{level:8} {:9} {board}{}", check.name, check.message)?;
            if let Some(fix) = &check.fix {
                writeln!(text, "{:18} Fix: {fix}", "")?;
            }
        }
        write!(
            text,
            "\n{}",
            if self.ok { if_ok } else { "Not usable until each ERROR is fixed." }
        )?;
        Ok(text)
    }
}

/// One of tack's errors or findings, in its own words.
fn says(finding: &Value) -> String {
    format!("tack says: {}", finding["message"].as_str().unwrap_or_default())
}
