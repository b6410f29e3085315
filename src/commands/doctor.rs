//! `doctor`: the check-up, for a person or a script.

use std::{fmt::Write, process::ExitCode};

use crate::{
    calls::{Gateway, Level},
    error::Fatal,
    settings::Settings,
};

pub async fn run(settings: Settings, json: bool) -> Result<ExitCode, Fatal> {
    let actor = settings.agent.clone();
    let report = Gateway::new(settings).check_up("doctor", actor.as_deref()).await;
    let mut text = String::new();
    for check in &report.checks {
        let level = match check.level {
            Level::Ok => "ok",
            Level::Warning => "warning",
            Level::Error => "ERROR",
        };
        writeln!(text, "{level:8} {:9} {}", check.name, check.message)?;
        if let Some(fix) = &check.fix {
            writeln!(text, "{:18} Fix: {fix}", "")?;
        }
    }
    text += if report.ok { "\nReady to serve." } else { "\nNot usable until each ERROR is fixed." };
    super::print(&if json { serde_json::to_string(&report)? } else { text })?;
    Ok(if report.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
