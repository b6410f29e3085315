//! Codex as an agent. It gets our settings as a profile: a file in its folder, while the agent runs.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tokio::process::Command;

use super::{Arguments, CleanUp, Format, Habits, SERVER, Workplace};
use crate::{
    extras::run::{
        Obstacle,
        agent::relay::ADDRESS_VARIABLE,
        git::Repository,
        sandbox::places::{self, Cloud},
    },
    paths::read_text,
};

const PROFILE_ENDING: &str = ".config.toml";
const NO_SANDBOX: &str = "danger-full-access";

pub const HABITS: Habits = Habits {
    program: "codex",
    permission_flags: &[
        "--sandbox",
        "-s",
        "--approve-for-me",
        "--dangerously-bypass-approvals-and-sandbox",
        "--yolo",
    ],
    in_sandbox: &["--sandbox", NO_SANDBOX],
    advised_without_sandbox: "--sandbox workspace-write",
    own_sandbox,
    format_flags: &["--json"],
    streaming: &["--json"],
    format: Format::Codex,
    folder,
    clouds,
    prepare,
};

fn own_sandbox(arguments: &Arguments) -> Option<String> {
    let mode = arguments.clone().take(&["--sandbox", "-s"]).filter(|mode| mode != NO_SANDBOX);
    let implied = Some("--approve-for-me").filter(|flag| arguments.has_any(&[flag]));
    mode.map(|mode| format!("--sandbox {mode}")).or(implied.map(Into::into))
}

fn folder() -> PathBuf {
    places::folder("CODEX_HOME", "~/.codex")
}

fn clouds(_: &Repository) -> Vec<Cloud> {
    let settings = read(&folder().join("config.toml")).unwrap_or_default();
    let provider = settings["model_provider"].as_str().unwrap_or_default();
    Vec::from_iter(provider.contains("bedrock").then_some(Cloud::Aws))
}

fn prepare(
    command: &mut Command,
    arguments: &mut Arguments,
    place: &Workplace,
) -> Result<CleanUp, Obstacle> {
    // Codex takes one profile, so ours starts as a copy of the one that the user has chosen.
    let chosen = arguments.take(&["--profile", "-p"]);
    let chosen = chosen.map(|name| read(&folder().join(name + PROFILE_ENDING))).transpose()?;
    let profile = toml::to_string(&profile(chosen.unwrap_or_default(), place));
    let mut file = tempfile::Builder::new()
        .prefix(&format!("{SERVER}-"))
        .suffix(PROFILE_ENDING)
        .tempfile_in(folder())?;
    file.write_all(profile.map_err(|error| format!("Codex's profile: {error}"))?.as_bytes())?;

    let name = file.path().file_name().unwrap_or_default().to_string_lossy();
    command.args(["exec", "--skip-git-repo-check", "--profile"]);
    command.arg(name.trim_end_matches(PROFILE_ENDING));
    if !place.is_sandboxed {
        // Its own sandbox can write only below the working directory, and never in a `.git`.
        let folders = [place.copy.path().into(), place.copy.git_dir()];
        command.args(folders.map(|folder| format!("--add-dir={}", folder.display())));
    }
    Ok(Box::new(move || drop(file)))
}

fn profile(mut profile: Value, place: &Workplace) -> Value {
    let Workplace { repository, copy, relay, .. } = place;
    let settings = read(&folder().join("config.toml")).unwrap_or_default();
    for table in ["mcp_servers", "projects"] {
        if !profile[table].is_object() {
            profile[table] = json!({});
        }
    }
    profile["mcp_servers"][SERVER] = json!({
        "command": relay,
        "env_vars": [ADDRESS_VARIABLE],
        "required": true,
        "default_tools_approval_mode": "approve",
    });
    // The user's own registration acts under another name.
    profile["mcp_servers"]["tackboard"] = match &settings["mcp_servers"]["tackboard"] {
        Value::Object(_) => json!({"enabled": false}),
        _ => json!({"enabled": false, "command": relay}),
    };

    // Codex reads a project's own settings only in a folder that the person trusts.
    let is_trusted = |folder: &Path| {
        let projects = [&settings, &profile].map(|it| &it["projects"][&*folder.to_string_lossy()]);
        projects.iter().any(|project| project["trust_level"] == "trusted")
    };
    let started_in = repository.checkout().join(repository.subfolder.trim_end_matches('/'));
    if [&started_in, repository.checkout(), repository.main_checkout()].into_iter().any(is_trusted)
    {
        profile["projects"][&*copy.path().to_string_lossy()] = json!({"trust_level": "trusted"});
    }
    profile
}

fn read(file: &Path) -> Result<Value, String> {
    let text = read_text(file).map_err(|error| format!("{}: {error}", file.display()))?;
    toml::from_str(&text).map_err(|error| format!("{}: {error}", file.display()))
}
