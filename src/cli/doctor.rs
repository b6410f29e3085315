//! The `doctor` subcommand, which prints the checks as text or as JSON.

use std::{fmt::Write, process::ExitCode};

use super::serve;
use crate::{
    call::Gateway,
    doctor::{Level, Reader, Report, check_up},
    error::Fatal,
    settings::Settings,
};

/// Check these settings, and say how to fix each problem; changes nothing
#[derive(clap::Args)]
pub struct Doctor {
    /// Print the report as one JSON document
    #[arg(long)]
    pub json: bool,
}

pub async fn run(settings: &Settings, json: bool) -> Result<ExitCode, Fatal> {
    let gateway = serve::gateway(settings);
    let refusal = gateway.as_ref().err().map(ToString::to_string);
    // The rest is worth checking even if the guards would stop start-up.
    let gateway = gateway.or_else(|_| {
        let (role, policy, pause_file, audit_log, tools) = Default::default();
        Gateway::new(&Settings { role, policy, pause_file, audit_log, tools, ..settings.clone() })
    })?;
    let caller = &gateway.guard.local;
    let mut report = check_up(&gateway, Reader::Operator, caller, &gateway.boards_of(caller)).await;
    for extra in settings.extras {
        (extra.diagnose)(settings, refusal.is_none().then_some(&gateway), &mut report);
    }
    if let Some(refusal) = refusal {
        let fix = "Correct that; until then the server does not start.";
        report.problem("guards", Level::Error, refusal, fix);
    }
    print(&report, json, "Ready to serve.")
}

pub fn print(report: &Report, json: bool, if_ok: &str) -> Result<ExitCode, Fatal> {
    let mut text = String::new();
    for check in &report.checks {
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
    write!(text, "\n{}", if report.ok { if_ok } else { "Not usable until each ERROR is fixed." })?;
    super::print(&if json { serde_json::to_string(report)? } else { text })?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
