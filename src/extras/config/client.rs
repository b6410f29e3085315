//! The clients, and where each keeps its settings.

use std::path::{Path, PathBuf};

use self::Client::*;
use super::snippet::is_toml;
use crate::paths::expand_home;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
    Opencode,
}

impl Client {
    /// A relative path is a project's file, in the current directory.
    pub fn servers_file(self) -> PathBuf {
        match self {
            ClaudeCode => ".mcp.json".into(),
            ClaudeDesktop => app_data().join("Claude/claude_desktop_config.json"),
            Cursor => ".cursor/mcp.json".into(),
            Vscode => ".vscode/mcp.json".into(),
            Codex => folder("CODEX_HOME", "~/.codex").join("config.toml"),
            Gemini => folder("GEMINI_CLI_HOME", "~").join(".gemini/settings.json"),
            Opencode if Path::new("opencode.jsonc").exists() => "opencode.jsonc".into(),
            Opencode => "opencode.json".into(),
        }
    }

    /// Whether one registration serves every project, with the server started in that project.
    pub fn starts_in_each_project(self) -> bool {
        matches!(self, Codex | Gemini)
    }

    /// `None` where the client keeps approvals in its own interface only.
    pub fn rules_file(self) -> Option<PathBuf> {
        Some(match self {
            ClaudeDesktop | Vscode => return None,
            ClaudeCode => ".claude/settings.json".into(),
            Cursor => expand_home("~/.cursor/permissions.json"),
            Gemini => self.servers_file().with_file_name("policies").join("tackboard.toml"),
            Codex | Opencode => self.servers_file(),
        })
    }

    /// The files from which the client takes permission rules, in the order in which it merges them.
    pub fn files_with_rules(self) -> Vec<PathBuf> {
        let own = self.rules_file().unwrap_or_default();
        match self {
            ClaudeCode => {
                let users = folder("CLAUDE_CONFIG_DIR", "~/.claude").join("settings.json");
                vec![users, own, self.private_file()]
            }
            Gemini => {
                let policies = own.with_file_name("").read_dir().into_iter().flatten().flatten();
                let policies = policies.map(|file| file.path()).filter(|file| is_toml(file));
                policies.chain([self.servers_file()]).collect()
            }
            Opencode => {
                let users = self.private_file().with_file_name("");
                let mut files = vec![users.join("config.json")];
                let both = |dir: &Path| ["opencode.json", "opencode.jsonc"].map(|it| dir.join(it));
                files.extend(both(&users));
                files.extend(std::env::var_os("OPENCODE_CONFIG").map(PathBuf::from));
                // It also reads the folders above this one, up to the root of the repository.
                let here = std::env::current_dir().unwrap_or_default();
                let depth = here.ancestors().position(|dir| dir.join(".git").exists());
                let above = here.ancestors().skip(1).take(depth.unwrap_or(usize::MAX));
                files.extend(Vec::from_iter(above).into_iter().rev().flat_map(both));
                files.extend(both(Path::new("")));
                files
            }
            _ => vec![own],
        }
    }

    /// Takes the same settings as the project's file, and is not shared. For Claude Code, only rules.
    pub fn private_file(self) -> PathBuf {
        match self {
            ClaudeCode => ".claude/settings.local.json".into(),
            Cursor => expand_home("~/.cursor/mcp.json"),
            Vscode => app_data().join("Code/User/mcp.json"),
            Opencode => folder("XDG_CONFIG_HOME", "~/.config").join("opencode/opencode.json"),
            ClaudeDesktop | Codex | Gemini => self.servers_file(),
        }
    }

    /// What goes wrong in a folder that the user has not told the client to trust.
    pub fn needs_trust(self) -> Option<&'static str> {
        match self {
            ClaudeCode => Some(
                "Claude Code ignores a project's allow rules until its folder is trusted: run \
                 `claude` there once, and accept the folder and the server",
            ),
            Gemini => Some(
                "Gemini CLI starts no server until the folder is trusted: run `gemini` there once \
                 and accept, or set GEMINI_CLI_TRUST_WORKSPACE=true",
            ),
            _ => None,
        }
    }
}

fn app_data() -> PathBuf {
    match std::env::consts::OS {
        "macos" => expand_home("~/Library/Application Support"),
        "windows" => folder("APPDATA", "~/AppData/Roaming"),
        _ => folder("XDG_CONFIG_HOME", "~/.config"),
    }
}

fn folder(variable: &str, default: &str) -> PathBuf {
    let chosen = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| expand_home(default), Into::into)
}
