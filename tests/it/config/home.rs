//! A scratch home with a project in it, which is all that `config --write` gets to see.

use std::{ffi::OsStr, fs, path::PathBuf, process::Command};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

pub struct Home<'a> {
    board: &'a Board,
    dir: TempDir,
}

impl<'a> Home<'a> {
    pub fn new(board: &'a Board) -> Self {
        let home = Self { board, dir: TempDir::new().unwrap() };
        fs::create_dir(home.path("")).unwrap();
        home
    }

    /// A file in the project, or with `~` in the home.
    pub fn path(&self, name: &str) -> PathBuf {
        let name =
            name.strip_prefix('~').map_or(format!("project/{name}"), |rest| format!(".{rest}"));
        self.dir.path().canonicalize().unwrap().join(name).components().collect()
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Puts a file of `fixtures/clients` there, and gives its text.
    pub fn copy(&self, fixture: &str, name: &str) -> String {
        let text = fs::read_to_string(in_repo("fixtures/clients").join(fixture)).unwrap();
        self.put(name, &text);
        text
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn settings(&self, name: &str) -> Value {
        let text = self.text(name);
        let text = text.trim_start_matches('\u{feff}');
        if name.ends_with(".toml") {
            toml::from_str(text).unwrap()
        } else {
            jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap()
        }
    }

    pub fn config(&self, client: &str, flags: &[&str]) -> Command {
        self.at_home(self.board.server(&[&["config", client], flags].concat()))
    }

    /// Runs in the project as a new user would, with nothing that names a board or an agent.
    pub fn bare(&self, program: impl AsRef<OsStr>, words: &[&str]) -> Command {
        let mut bare = self.at_home(self.board.command(program));
        bare.args(words).env_remove("TACKBOARD_DB").env_remove("TACKBOARD_AGENT");
        bare
    }

    pub fn git(&self, words: &str) -> String {
        let author = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
        passes(self.bare("git", &author).args(words.split(' ')))
    }

    fn at_home(&self, mut command: Command) -> Command {
        for elsewhere in [
            "CODEX_HOME",
            "GEMINI_CLI_HOME",
            "XDG_CONFIG_HOME",
            "XDG_STATE_HOME",
            "APPDATA",
            "LOCALAPPDATA",
            "CLAUDE_CONFIG_DIR",
            "OPENCODE_CONFIG",
        ] {
            command.env_remove(elsewhere);
        }
        command.env("HOME", self.path("~")).env("USERPROFILE", self.path("~"));
        command.current_dir(self.path(""));
        command
    }

    /// One of the real clients that CI installs, in the project and with this home.
    pub fn real_client(&self, program: &str) -> Command {
        let folders = ["clients/node_modules/.bin", "peers/node_modules/.bin", "peers/node/bin"];
        let folders = folders.map(|folder| in_repo("target").join(folder).display().to_string());
        let mut client = Command::new(program);
        client.env_clear().env("PATH", folders.join(":") + ":/usr/bin:/bin");
        client.env("HOME", self.path("~")).env("TMPDIR", self.path("~")).envs([
            ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ]);
        client.current_dir(self.path(""));
        client
    }

    #[track_caller]
    pub fn write(&self, client: &str, flags: &[&str]) -> String {
        passes(self.config(client, flags).arg("--write"))
    }
}
