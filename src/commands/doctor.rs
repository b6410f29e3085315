//! `doctor`: the check-up, for a person or a script.

use std::{fmt::Write, process::ExitCode};

use super::Cli;
use crate::{
    calls::{Gateway, Level, Reader},
    error::Fatal,
    guard::Caller,
};

pub async fn run(cli: &Cli, json: bool) -> Result<ExitCode, Fatal> {
    let guard = cli.guard();
    let refusal = guard.as_ref().err().cloned();
    // The rest is worth checking even if the guards would stop start-up.
    let gateway = Gateway::new(cli.settings.clone(), guard.unwrap_or_default());
    let agent = cli.settings.agent.clone();
    #[cfg(feature = "http")]
    let agent = cli.http.tokens.as_ref().map(|_| "named-by-each-token".into()).or(agent);
    let caller = Caller { agent, ..gateway.guard.local.clone() };
    let mut report = gateway.check_up(Reader::Operator, &caller).await;
    if let Some(refusal) = refusal {
        report.problem(
            "guards",
            Level::Error,
            refusal,
            "Correct that; until then the server does not start.",
        );
    }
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
