//! Claude Code as an agent.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{Arguments, CleanUp, Format, Habits, SERVER, Workplace, is_on};
use crate::{
    extras::run::{
        Obstacle,
        agent::relay::ADDRESS_VARIABLE,
        git::Repository,
        sandbox::places::{self, Cloud},
    },
    paths::read_text,
};

pub const HABITS: Habits = Habits {
    program: "claude",
    permission_flags: &[
        "--permission-mode",
        "--allowedTools",
        "--allowed-tools",
        "--dangerously-skip-permissions",
    ],
    in_sandbox: &["--permission-mode=acceptEdits", "--allowedTools=Bash"],
    advised_without_sandbox: "--permission-mode acceptEdits --allowedTools Bash",
    own_sandbox: |_| None,
    format_flags: &["--output-format"],
    streaming: &["--output-format=stream-json", "--verbose"],
    format: Format::ClaudeCode,
    folder,
    clouds,
    prepare,
};

const CLOUD_SWITCHES: [(&str, Cloud); 6] = [
    ("CLAUDE_CODE_USE_BEDROCK", Cloud::Aws),
    ("CLAUDE_CODE_USE_MANTLE", Cloud::Aws),
    ("CLAUDE_CODE_USE_ANTHROPIC_AWS", Cloud::Aws),
    ("CLAUDE_CODE_USE_VERTEX", Cloud::Google),
    ("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", Cloud::Google),
    ("CLAUDE_CODE_USE_FOUNDRY", Cloud::Azure),
];

fn folder() -> PathBuf {
    places::folder("CLAUDE_CONFIG_DIR", "~/.claude")
}

/// A switch may be in the environment, or under `env` in any of the person's settings.
fn clouds(repository: &Repository) -> Vec<Cloud> {
    let project = project_folder(repository);
    let files = [&folder(), &project].map(|folder| folder.join("settings.json"));
    let files = files.into_iter().chain([project.join("settings.local.json")]);
    let settings: Vec<_> = files.map(|file| read(&file)).collect();
    let is_set = |name: &str| {
        env::var(name).is_ok_and(|value| is_on(&value))
            || settings.iter().any(|it| is_on(it["env"][name].to_string().trim_matches('"')))
    };
    CLOUD_SWITCHES.into_iter().filter(|(name, _)| is_set(name)).map(|(_, cloud)| cloud).collect()
}

fn prepare(
    command: &mut Command,
    arguments: &mut Arguments,
    place: &Workplace,
) -> Result<CleanUp, Obstacle> {
    // Only the variable's name, since anyone can read a command line.
    let address = json!({ADDRESS_VARIABLE: format!("${{{ADDRESS_VARIABLE}}}")});
    let servers = json!({"mcpServers": {SERVER: {"command": place.relay, "env": address}}});
    command.args(["--print", "--strict-mcp-config", &format!("--mcp-config={servers}")]);

    let mut rules = vec![format!("mcp__{SERVER}")];
    // In a rule, a full path begins with two slashes.
    rules.extend(place.readable.iter().map(|folder| format!("Read(/{}/**)", folder.display())));
    rules.extend(trusted_project_rules(place.repository));
    command.args(rules.iter().map(|rule| format!("--allowedTools={rule}")));

    if place.is_sandboxed {
        let file = place.temporary.join("claude-settings.json");
        fs::write(&file, settings_without_sandbox(arguments.take(&["--settings"]))?.to_string())?;
        command.arg("--settings").arg(file).env("CLAUDE_CODE_TMPDIR", place.temporary);
        command.arg(format!("--add-dir={}", place.temporary.display()));
    }
    Ok(Box::new(|| ()))
}

/// Its own sandbox cannot start inside ours. `given` is the user's `--settings`: JSON, or a file.
fn settings_without_sandbox(given: Option<String>) -> Result<Value, Obstacle> {
    let given = given.unwrap_or("{}".into());
    let text = read_text(given.as_ref()).unwrap_or(given);
    let mut settings: Map<_, _> = serde_json::from_str(&text)
        .map_err(|error| format!("--settings is neither a file nor a JSON object: {error}"))?;
    settings.insert("sandbox".into(), json!({"enabled": false}));
    Ok(settings.into())
}

/// The allow rules in the project's committed settings. Claude Code obeys them only in a folder that
/// the person has told it to trust, which a new copy never is.
fn trusted_project_rules(repository: &Repository) -> Vec<String> {
    let projects =
        &read(&places::folder("CLAUDE_CONFIG_DIR", "~").join(".claude.json"))["projects"];
    let is_trusted =
        |folder: &Path| projects[&*folder.to_string_lossy()]["hasTrustDialogAccepted"] == true;
    if ![repository.checkout(), repository.main_checkout()].into_iter().any(is_trusted) {
        return Vec::new();
    }
    let settings = read(&project_folder(repository).join("settings.json"));
    serde_json::from_value(settings["permissions"]["allow"].clone()).unwrap_or_default()
}

fn project_folder(repository: &Repository) -> PathBuf {
    repository.checkout().join(&repository.subfolder).join(".claude")
}

fn read(file: &Path) -> Value {
    serde_json::from_str(&read_text(file).unwrap_or_default()).unwrap_or_default()
}
