//! `doctor`: the check-up, for a person or a script.

use std::{fmt::Write, process::ExitCode};

use super::Cli;
use crate::{
    doctor::{Level, Reader, Report, check_up},
    error::Fatal,
    guard::Caller,
    settings::Settings,
    toolsets,
};

#[derive(clap::Args)]
pub struct Doctor {
    /// Print the report as one JSON document
    #[arg(long)]
    json: bool,

    /// Check the server at this URL instead, as a client would, with any token in TACKBOARD_TOKEN
    #[cfg(feature = "oauth")]
    #[arg(long)]
    url: Option<String>,
}

impl Doctor {
    pub async fn run(self, cli: &Cli) -> Result<ExitCode, Fatal> {
        #[cfg(feature = "oauth")]
        if let Some(url) = &self.url {
            // Parsed here, because clap would repeat a sign-in link, token and all.
            let url = crate::extras::http::oauth::url::Url::endpoint(url)
                .map_err(|cause| format!("--url: {cause}"))?;
            return print(
                &crate::extras::http::oauth::remote_check::check_up(&url),
                self.json,
                "Ready to connect.",
            );
        }
        run(cli, self.json).await
    }
}

pub async fn run(cli: &Cli, json: bool) -> Result<ExitCode, Fatal> {
    let gateway = cli.gateway();
    let refusal = gateway.as_ref().err().map(ToString::to_string);
    // The rest is worth checking even if the guards would stop start-up.
    let gateway = gateway.or_else(|_| {
        let (role, policy, pause_file, audit_log, tools) = Default::default();
        toolsets::gateway(
            &Settings { role, policy, pause_file, audit_log, tools, ..cli.settings.clone() },
            false,
        )
    })?;
    let agent = cli.settings.agent.clone();
    #[cfg(feature = "http")]
    let agent = cli.http.names_callers().then(|| "named-by-each-token".into()).or(agent);
    let caller = Caller { agent, ..gateway.guard.local.clone() };
    let mut report =
        check_up(&gateway, Reader::Operator, &caller, &gateway.boards_of(&caller)).await;
    #[cfg(feature = "oauth")]
    cli.http.oauth.check_up(refusal.is_none().then_some(&gateway), &mut report);
    if let Some(refusal) = refusal {
        report.problem(
            "guards",
            Level::Error,
            refusal,
            "Correct that; until then the server does not start.",
        );
    }
    print(&report, json, "Ready to serve.")
}

fn print(report: &Report, json: bool, if_ok: &str) -> Result<ExitCode, Fatal> {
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
