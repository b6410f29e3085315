//! The command that is one agent: a known client's unattended form, or the user's own.

use std::{
    collections::BTreeMap,
    env, fs,
    io::Write,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value, json};
use tokio::process::Command;

use super::transcript::Transcript;
use crate::extras::run::{
    Obstacle,
    git::{Copy, Repository},
};
use crate::{
    call::Extras,
    extras::config,
    paths::{command_words, read_text},
    settings::{Flag, Settings},
};

/// Not `tackboard`: the user's own registration under that name, and its permission rules, would
/// be merged into ours.
pub const SERVER: &str = "tackboard-run";

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Client {
    ClaudeCode,
    Codex,
    Gemini,
}

pub struct AgentCommand {
    pub client: Option<Client>,
    program: PathBuf,
    arguments: Vec<String>,
}

impl AgentCommand {
    /// `words` are what followed `--`.
    pub fn find(client: Option<Client>, words: &[String]) -> Result<Self, Obstacle> {
        let (name, arguments) = match (client, words) {
            (Some(Client::ClaudeCode), _) => ("claude", words),
            (Some(Client::Codex), _) => ("codex", words),
            (Some(Client::Gemini), _) => ("gemini", words),
            (None, [name, arguments @ ..]) => (name.as_str(), arguments),
            (None, []) => return Err("give --client, or the agent's command after `--`".into()),
        };
        let program = which::which(name)
            .map_err(|_| format!("`{name}` is not installed, not on PATH, or not executable"))?;
        Ok(Self { client, program: std::path::absolute(program)?, arguments: arguments.into() })
    }

    /// The flags with which the client writes each step as a line of JSON, unless the user has
    /// chosen a format.
    fn format_flags(&self) -> &'static [&'static str] {
        let is_given =
            |flag: &str| self.arguments.iter().any(|it| it.split('=').next() == Some(flag));
        match self.client {
            Some(Client::ClaudeCode) if !is_given("--output-format") => {
                &["--output-format=stream-json", "--verbose"]
            }
            Some(Client::Codex) if !is_given("--json") => &["--json"],
            Some(Client::Gemini) if !is_given("--output-format") && !is_given("-o") => {
                &["--output-format=stream-json"]
            }
            _ => &[],
        }
    }

    /// `None` if its output is not of our choosing, and is logged as it comes.
    pub fn transcript(&self) -> Option<Transcript> {
        self.client.filter(|_| !self.format_flags().is_empty()).map(Transcript::new)
    }

    /// Whether a long silence means that it hangs.
    pub fn writes_as_it_goes(&self) -> bool {
        let asks_to_stream =
            self.arguments.iter().any(|it| it.ends_with("stream-json") || it == "--json");
        self.client.is_some() && (asks_to_stream || !self.format_flags().is_empty())
    }

    /// What to send on stdin so that the model gets exactly `prompt`.
    pub fn input(&self, prompt: &str) -> String {
        match self.client {
            // It reads each `@` as a file to attach, but passes on what follows a command as it is.
            Some(Client::Gemini) => format!("/{SERVER} {prompt}"),
            _ => prompt.into(),
        }
    }

    /// What the client needs in order to work in a copy as it would in the person's checkout.
    fn flags_for_copy(&self, repository: &Repository, copy: &Copy) -> Vec<String> {
        match self.client {
            Some(Client::ClaudeCode) => {
                let rules = trusted_project_rules(repository).into_iter();
                rules.map(|rule| format!("--allowedTools={rule}")).collect()
            }
            // Its sandbox can write only below the working directory, and never in a `.git`.
            Some(Client::Codex) => {
                let folders = [copy.path().into(), copy.git_dir()]
                    .into_iter()
                    .chain(repository.lfs_storage());
                folders.map(|folder| format!("--add-dir={}", folder.display())).collect()
            }
            Some(Client::Gemini) if !repository.subfolder.is_empty() => {
                vec![format!("--include-directories={}", copy.path().display())]
            }
            _ => Vec::new(),
        }
    }

    /// `settings` are those of the agent's server. `scratch` is a folder for this agent alone.
    pub fn build(
        &self,
        settings: &Settings,
        extras: &Extras,
        scratch: &Path,
        copy: Option<(&Repository, &Copy)>,
    ) -> Result<Command, Obstacle> {
        let us = env::current_exe()?;
        // So that a bare `tackboard-mcp` is found, wherever it was installed.
        let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let path = env::join_paths(path.iter().map(PathBuf::as_path).chain(us.parent()));
        let path = path.map_err(|error| format!("PATH: {error}"))?;
        let mut command = Command::new(&self.program);
        command.env("PATH", path);
        // Ours would give the agent's server flags that are only for this process, such as --ui.
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(Flag::is_variable) {
                command.env_remove(name);
            }
        }
        let variables = variables(settings, extras);
        command.envs(&variables);

        // The registration holds only the variables' names, since anyone can read a command line.
        let tack_cmd = settings.tack_cmd.as_deref().unwrap_or_default();
        let mut names = config::wrapper::variables(tack_cmd, &settings.working_dir());
        names.retain(|name| env::var_os(name).is_some());
        names.extend(variables.into_keys());
        let by_name: Map<_, _> =
            names.iter().map(|name| (name.clone(), format!("${{{name}}}").into())).collect();
        match self.client {
            None => {}
            Some(Client::ClaudeCode) => {
                let servers = json!({"mcpServers": {SERVER: {"command": us, "env": by_name}}});
                command.args(["--print", "--strict-mcp-config"]);
                command.arg(format!("--mcp-config={servers}"));
                command.arg(format!("--allowedTools=mcp__{SERVER}"));
            }
            Some(Client::Codex) => {
                command.args(["exec", "--skip-git-repo-check"]);
                // These JSON values are also TOML.
                for (key, value) in [
                    ("command", json!(us)),
                    ("env_vars", json!(names)),
                    ("required", json!(true)),
                    ("default_tools_approval_mode", json!("approve")),
                ] {
                    command.arg(format!("--config=mcp_servers.{SERVER}.{key}={value}"));
                }
                // The user's own registration acts under another name. Codex refuses to turn off
                // a server that it does not know.
                let settings = read_text(&config::client::Client::Codex.servers_file());
                let settings: Value = toml::from_str(&settings.unwrap_or_default())
                    .map_err(|error| format!("Codex's settings: {error}"))?;
                if settings["mcp_servers"]["tackboard"].is_object() {
                    command.arg("--config=mcp_servers.tackboard.enabled=false");
                }
            }
            Some(Client::Gemini) => {
                gemini_home(scratch, json!({"command": us, "env": by_name, "trust": true}))?;
                // It starts no server in a folder that is not trusted, and each copy is new.
                command.env("GEMINI_CLI_HOME", scratch).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
                command.arg(format!("--allowed-mcp-server-names={SERVER}"));
            }
        }
        if let Some((repository, copy)) = copy {
            command.args(self.flags_for_copy(repository, copy));
        }
        command.args(self.format_flags()).args(&self.arguments);
        Ok(command)
    }
}

/// The allow rules in the project's committed settings. Claude Code obeys them only in a folder that
/// the person has told it to trust, which a new copy never is.
fn trusted_project_rules(repository: &Repository) -> Vec<String> {
    let read = |file: &Path| -> Value {
        serde_json::from_str(&read_text(file).unwrap_or_default()).unwrap_or_default()
    };
    let home = env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(env::home_dir);
    let projects = &read(&home.unwrap_or_default().join(".claude.json"))["projects"];
    let is_trusted =
        |folder: &Path| projects[&*folder.to_string_lossy()]["hasTrustDialogAccepted"] == true;
    if ![repository.checkout(), repository.main_checkout()].into_iter().any(is_trusted) {
        return Vec::new();
    }
    let file = repository.checkout().join(&repository.subfolder).join(".claude/settings.json");
    serde_json::from_value(read(&file)["permissions"]["allow"].take()).unwrap_or_default()
}

/// The variables that start a server with this set-up.
fn variables(settings: &Settings, extras: &Extras) -> BTreeMap<String, String> {
    let as_variable = |flag: Flag| {
        let name = flag.variable();
        let value = flag.value.unwrap_or("1".into());
        let value = if name.ends_with("_CMD") { anchored(value) } else { value };
        (name, value)
    };
    extras.flags_with(settings).into_iter().map(as_variable).collect()
}

/// `command` with its program's full path, since the agent runs in another directory.
fn anchored(command: String) -> String {
    let absolute = command_words(&command).ok().and_then(|(program, arguments)| {
        let program = std::path::absolute(which::which(program).ok()?).ok()?;
        Some(shell_words::join([program.display().to_string()].into_iter().chain(arguments)))
    });
    absolute.unwrap_or(command)
}

/// Gemini CLI takes a server only from a settings file. So it gets a home of its own, with a copy
/// of the user's settings, the command for [`AgentCommand::input`], and a link to everything else,
/// such as the login.
fn gemini_home(scratch: &Path, server: Value) -> Result<(), Obstacle> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;

    let file = config::client::Client::Gemini.servers_file();
    let ours = scratch.join(".gemini");
    if ours.exists() {
        fs::remove_dir_all(&ours)?;
    }
    fs::create_dir_all(&ours)?;
    for entry in fs::read_dir(file.with_file_name("")).into_iter().flatten().flatten() {
        if entry.file_name() != "commands" {
            symlink(std::path::absolute(entry.path())?, ours.join(entry.file_name()))?;
        }
    }
    let text = read_text(&file).unwrap_or_default();
    let mut settings: Map<String, Value> =
        jsonc_parser::parse_to_serde_value::<Option<_>>(&text, &Default::default())
            .map_err(|error| format!("{}: {error}", file.display()))?
            .unwrap_or_default();
    let servers = settings.entry("mcpServers").or_insert(json!({})).as_object_mut();
    servers.ok_or("Gemini CLI's `mcpServers` is not an object")?.insert(SERVER.into(), server);
    // Settings can hold keys, and only its owner can read a temporary file. It replaces the link.
    let mut copy = tempfile::NamedTempFile::new_in(&ours)?;
    write!(copy, "{}", Value::Object(settings))?;
    copy.persist(ours.join("settings.json")).map_err(std::io::Error::from)?;

    fs::create_dir(ours.join("commands"))?;
    let command = ours.join("commands").join(format!("{SERVER}.toml"));
    fs::write(command, "prompt = 'Your instructions follow the command.'\n")?;
    Ok(())
}
