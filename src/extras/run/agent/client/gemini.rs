//! Gemini CLI as an agent.
//!
//! It takes a server only from a settings file. So it gets a home of its own, with a copy of the
//! user's settings, the command for [`input`], and a link to everything else, such as the login.

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::{Arguments, CleanUp, Format, Habits, SERVER, Workplace, is_on};
use crate::{
    extras::{
        atomic::{self, Readers},
        run::{
            Obstacle,
            agent::relay::ADDRESS_VARIABLE,
            git::Repository,
            process::env_file,
            sandbox::places::{self, Cloud},
        },
    },
    paths::read_text,
};

/// It renews a login by replacing one of these files, and so our link.
const LOGIN_FILES: [&str; 3] =
    ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];

pub const HABITS: Habits = Habits {
    program: "gemini",
    permission_flags: &["--approval-mode", "--yolo", "-y", "--policy", "--allowed-tools"],
    in_sandbox: &["--approval-mode=yolo"],
    advised_without_sandbox: "--approval-mode yolo",
    own_sandbox: |arguments| {
        let asks = ["--sandbox", "--sandbox=true", "-s"];
        arguments.0.iter().find(|word| asks.contains(&word.as_str())).cloned()
    },
    format_flags: &["--output-format", "-o"],
    streaming: &["--output-format=stream-json"],
    format: Format::Gemini,
    folder,
    clouds,
    prepare,
};

/// It reads each `@` as a file to attach, but passes on what follows a command as it is.
pub fn input(prompt: &str) -> String {
    format!("/{SERVER} {prompt}")
}

fn home() -> PathBuf {
    places::folder("GEMINI_CLI_HOME", "~")
}

fn folder() -> PathBuf {
    home().join(".gemini")
}

fn clouds(repository: &Repository) -> Vec<Cloud> {
    let settings = Value::from(settings().unwrap_or_default());
    let uses_vertex =
        |(name, value): (String, String)| name == "GOOGLE_GENAI_USE_VERTEXAI" && is_on(&value);
    let own = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let method = &settings["security"]["auth"]["selectedType"];
    let is_used = ["vertex-ai", "compute-default-credentials"].iter().any(|name| method == name)
        || own.chain(login_variables(repository)).any(uses_vertex);
    Vec::from_iter(is_used.then_some(Cloud::Google))
}

fn prepare(
    command: &mut Command,
    _: &mut Arguments,
    place: &Workplace,
) -> Result<CleanUp, Obstacle> {
    let Workplace { repository, copy, temporary, readable, is_sandboxed, relay } = *place;
    let mut settings = settings()?;
    let address = json!({ADDRESS_VARIABLE: format!("${{{ADDRESS_VARIABLE}}}")});
    let server = json!({"command": relay, "env": address, "trust": true});
    set(&mut settings, "mcpServers", SERVER, server)?;
    command.envs(login_variables(repository));

    let mut folders = Vec::from_iter((!repository.subfolder.is_empty()).then(|| copy.path()));
    if is_sandboxed {
        // Its own sandboxes cannot start inside ours.
        command.env("GEMINI_SANDBOX", "false");
        set(&mut settings, "security", "toolSandboxing", false.into())?;
        // Its tools may also write in such a folder, which only our sandbox prevents.
        folders.extend(readable.iter().map(PathBuf::as_path));
    }
    command.args(folders.iter().map(|it| format!("--include-directories={}", it.display())));

    let our_home = temporary.join("gemini");
    let ours = our_home.join(".gemini");
    make_folder(&ours, &settings.into())?;
    // It starts no server in a folder that is not trusted, and each copy is new.
    command.env("GEMINI_CLI_HOME", our_home).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
    command.arg(format!("--allowed-mcp-server-names={SERVER}"));
    Ok(Box::new(move || save_renewed_login(&ours)))
}

fn settings() -> Result<Map<String, Value>, String> {
    let file = folder().join("settings.json");
    let text = read_text(&file).unwrap_or_default();
    let settings = jsonc_parser::parse_to_serde_value::<Option<_>>(&text, &Default::default());
    Ok(settings.map_err(|error| format!("{}: {error}", file.display()))?.unwrap_or_default())
}

fn set(
    settings: &mut Map<String, Value>,
    group: &str,
    key: &str,
    value: Value,
) -> Result<(), String> {
    let members = settings.entry(group).or_insert(json!({})).as_object_mut();
    members.ok_or(format!("Gemini CLI's `{group}` is not an object"))?.insert(key.into(), value);
    Ok(())
}

fn make_folder(ours: &Path, settings: &Value) -> io::Result<()> {
    let commands = ours.join("commands");
    fs::create_dir_all(&commands)?;
    let command = "prompt = 'Your instructions follow the command.'\n";
    fs::write(commands.join(format!("{SERVER}.toml")), command)?;
    fs::write(ours.join("settings.json"), settings.to_string())?;
    for entry in fs::read_dir(folder()).into_iter().flatten().flatten() {
        let link = ours.join(entry.file_name());
        if !link.exists() {
            symlink(entry.path(), link)?;
        }
    }
    Ok(())
}

/// Its own variables in the `.env` file that it would read in the person's checkout. The others in
/// there are the project's secrets, which a copy does not get.
fn login_variables(repository: &Repository) -> Vec<(String, String)> {
    let started_in = repository.checkout().join(&repository.subfolder);
    let home = home();
    let folders = started_in.ancestors().chain([home.as_path()]);
    let mut files = folders.flat_map(|folder| [folder.join(".gemini/.env"), folder.join(".env")]);
    let mut variables =
        files.find(|file| file.is_file()).map(|it| env_file::read(&it)).unwrap_or_default();
    variables.retain(|(name, _)| {
        (name.starts_with("GEMINI_") || name.starts_with("GOOGLE_")) && env::var_os(name).is_none()
    });
    variables
}

fn save_renewed_login(ours: &Path) {
    for name in LOGIN_FILES {
        let renewed = ours.join(name);
        if !renewed.is_symlink()
            && let Ok(login) = fs::read_to_string(&renewed)
            && let Err(error) = atomic::write(&folder().join(name), &login, Readers::OwnerOnly)
        {
            say!("Gemini CLI's renewed login cannot be saved: {error}");
        }
    }
}
