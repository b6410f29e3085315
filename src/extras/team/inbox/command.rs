//! `inbox`: what waits for a person, in a terminal.

use std::{fmt::Write, process::ExitCode};

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::{
    call::{Extras, Gateway, Request},
    error::Fatal,
    extras::team::plain,
    settings::Settings,
};

const SECTIONS: [[&str; 2]; 7] = [
    ["questions", "Questions"],
    ["passed", "Passed, and waiting for your approval"],
    ["stuck", "Sent back three times or more"],
    ["landing", "Waiting to land"],
    ["unreviewed", "Not yet reviewed"],
    ["stale", "Stale"],
    ["filed", "Filed by agents"],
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

    /// Also list what became of each task since then: 8h, 2d, 22:00 or 2026-01-31
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
}

impl Inbox {
    pub async fn run(self, settings: &Settings, extras: &Extras) -> Result<ExitCode, Fatal> {
        let settings = Settings {
            toolsets: vec!["team".into()],
            tools: Vec::new(),
            init: false,
            ..settings.clone()
        };
        let gateway = Gateway::new(&settings, extras)?;
        let request = Request::new(gateway.guard.local.clone(), CancellationToken::new());
        let arguments = Map::from_iter([
            ("limit".into(), self.limit.into()),
            ("since".into(), self.since.into()),
        ]);
        let (text, failed) =
            match gateway.call(&request, "inbox", &arguments, Ok).await.ok_or("no such tool")? {
                Ok(document) => (document.text.clone(), document.failed()),
                Err(failure) => (failure.envelope().to_string(), true),
            };
        let inbox: Value = serde_json::from_str(&text)?;
        match (self.json, failed) {
            (true, _) => crate::print(&text)?,
            (false, true) => say!("{}", text_of(&inbox["error"]["message"])),
            (false, false) => crate::print(listed(&inbox)?.trim())?,
        }
        Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn listed(inbox: &Value) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    for [key, heading] in SECTIONS.into_iter().filter(|[key, _]| !items(&inbox[key]).is_empty()) {
        writeln!(text, "\n{heading} ({} of {})", items(&inbox[key]).len(), inbox["totals"][key])?;
        for row in items(&inbox[key]) {
            let since = format!("since {}", text_of(&row["since"]));
            writeln!(
                text,
                "{}",
                line(&row, [text_of(&row["by"]), text_of(&row["priority"]), since])
            )?;
            for needed in items(&row["needs"]) {
                writeln!(text, "      It needs {}, which is cancelled.", text_of(&needed))?;
            }
            let keys = ["question", "verdict", "report", "description", "why", "notes", "url"];
            let details = keys.map(|key| row[key].clone()).into_iter().chain(items(&row["refs"]));
            for detail in details.filter(|detail| detail != "needs_cancelled") {
                text_of(&detail).lines().try_for_each(|line| writeln!(text, "      {line}"))?;
            }
        }
    }
    for broken in items(&inbox["errors"]) {
        let [board, cause] = [&broken["board"], &broken["error"]["message"]].map(text_of);
        writeln!(text, "\n{board} cannot be read: {cause}")?;
    }
    if text.is_empty() {
        writeln!(text, "Nothing waits for you.")?;
    }
    if let Some(since) = inbox.get("since") {
        let (changed, total) = (items(&inbox["changed"]), &inbox["totals"]["changed"]);
        writeln!(text, "\nChanged since {} ({} of {total})", text_of(since), changed.len())?;
        for row in changed {
            let [state, by, author, at] = ["state", "by", "author", "at"].map(|k| text_of(&row[k]));
            let author = if author.is_empty() || author == by {
                String::new()
            } else {
                format!("work by {author}")
            };
            let outcome = format!("{}, last by {by} at {at}", state.replace('_', " "));
            writeln!(text, "{}", line(&row, [outcome, author]))?;
        }
        for (index, row) in items(&inbox["working"]).iter().enumerate() {
            let heading = if index == 0 { "\nWorking now\n" } else { "" };
            let since = format!("since {}", text_of(&row["since"]));
            writeln!(text, "{heading}{}", line(row, [text_of(&row["by"]), since]))?;
        }
    }
    Ok(text)
}

/// A task, with those of `facts` that are not empty, and its round if it was sent back.
fn line(row: &Value, facts: impl IntoIterator<Item = String>) -> String {
    let round = row["round"].as_u64().filter(|round| *round > 1).map(|n| format!("round {n}"));
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).chain(round).collect();
    let [board, id, title] = ["board", "id", "title"].map(|key| text_of(&row[key]));
    let line = format!("{board} {id}  {title}  ({})", facts.join(", "));
    format!("  {}", line.trim_start().replace('\n', " "))
}

fn text_of(value: &Value) -> String {
    plain(value.as_str().unwrap_or_default())
}
