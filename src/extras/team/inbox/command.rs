//! `inbox`: what waits for a person, in a terminal.

use std::{fmt::Write, process::ExitCode};

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::{
    call::{Gateway, Request},
    error::Fatal,
    settings::Settings,
};

const SECTIONS: [[&str; 2]; 4] = [
    ["questions", "Questions"],
    ["passed", "Passed, and waiting for your approval"],
    ["unreviewed", "Not yet reviewed"],
    ["stale", "Stale"],
];

/// List what waits for a person: questions, passed and unreviewed work, stale claims
#[derive(clap::Args)]
pub struct Inbox {
    /// Print the tool's JSON document
    #[arg(long)]
    json: bool,

    /// At most this many rows of each kind
    #[arg(long, default_value_t = 20)]
    limit: u32,
}

impl Inbox {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode, Fatal> {
        let settings = Settings {
            toolsets: vec!["team".into()],
            tools: Vec::new(),
            init: false,
            ..settings.clone()
        };
        let gateway = Gateway::new(&settings)?;
        let request = Request::new(gateway.guard.local.clone(), CancellationToken::new());
        let arguments = Map::from_iter([("limit".into(), self.limit.into())]);
        let (text, failed) =
            match gateway.call(&request, "inbox", &arguments, Ok).await.ok_or("no such tool")? {
                Ok(document) => (document.text.clone(), document.failed()),
                Err(failure) => (failure.envelope().to_string(), true),
            };
        let inbox: Value = serde_json::from_str(&text)?;
        match (self.json, failed) {
            (true, _) => crate::cli::print(&text)?,
            (false, true) => say!("{}", plain(&inbox["error"]["message"])),
            (false, false) => crate::cli::print(listed(&inbox)?.trim())?,
        }
        Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn listed(inbox: &Value) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let rows = |key: &str| inbox[key].as_array().into_iter().flatten();
    for [key, heading] in SECTIONS.into_iter().filter(|[key, _]| inbox["totals"][key] != 0) {
        writeln!(text, "\n{heading} ({} of {})", rows(key).count(), inbox["totals"][key])?;
        for row in rows(key) {
            let board = row.get("board").map(|board| plain(board) + " ").unwrap_or_default();
            let [id, title, by, since] =
                ["id", "title", "by", "since"].map(|key| plain(&row[key]).replace('\n', " "));
            let by = if by.is_empty() { by } else { by + ", " };
            writeln!(text, "  {board}{id}  {title}  ({by}since {since})")?;
            for needed in row["needs"].as_array().into_iter().flatten() {
                writeln!(text, "      It needs {}, which is cancelled.", plain(needed))?;
            }
            for detail in ["question", "verdict", "report", "why", "notes", "url"]
                .iter()
                .filter_map(|key| row.get(key).filter(|text| *text != "needs_cancelled"))
            {
                plain(detail).lines().try_for_each(|line| writeln!(text, "      {line}"))?;
            }
        }
    }
    for broken in rows("errors") {
        writeln!(
            text,
            "\n{} cannot be read: {}",
            plain(&broken["board"]),
            plain(&broken["error"]["message"])
        )?;
    }
    Ok(if text.is_empty() { "Nothing waits for you.".into() } else { text })
}

/// Agents wrote this, and it must not drive the terminal.
fn plain(text: &Value) -> String {
    let is_control = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.as_str().unwrap_or_default().replace(is_control, " ")
}
