//! One headless run of a real client, in a home of its own, against the mock model.

use std::{fs, path::Path, process::Command, process::Stdio};

use serde_json::{Value, json};

use super::model::{Model, results};
use crate::{config::home::Home, support::*};

#[derive(Clone, Copy)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
}

pub struct Session<'a> {
    pub home: Home<'a>,
    agent: Agent,
    /// Whether the user has told the client to trust the project's folder.
    pub is_trusted: bool,
    /// More variables for the client.
    pub env: Vec<(&'static str, String)>,
}

pub struct Transcript {
    /// What the model was sent before its first call, with the tools and instructions.
    pub opening: Value,
    /// What it was sent as the result of each call.
    pub results: Vec<String>,
    /// What the client printed.
    pub printed: String,
}

impl Agent {
    /// Has the model make `calls` over stdio, under the unattended rules.
    pub fn run(self, board: &Board, flags: &[&str], calls: &[(&str, Value)]) -> Transcript {
        self.registered(board, &[&["--permissions", "--unattended"], flags].concat()).run(calls)
    }

    /// Runs `config CLIENT --write` with `flags`, in a new session.
    pub fn registered<'a>(self, board: &'a Board, flags: &[&str]) -> Session<'a> {
        let session = self.session(board);
        session.home.write(self.name(), flags);
        session
    }

    /// In a home that has only the client's own settings.
    pub fn session(self, board: &Board) -> Session<'_> {
        let home = Home::new(board);
        match self {
            Self::ClaudeCode => {}
            Self::Codex => _ = home.copy("codex.toml", "~/.codex/config.toml"),
            Self::Gemini => _ = home.copy("gemini.json", "~/.gemini/settings.json"),
        }
        Session { home, agent: self, is_trusted: true, env: vec![] }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// The arguments and variables that point the client at the mock model.
    pub fn connection(self, model: &str) -> (Vec<String>, Vec<(&'static str, &str)>) {
        match self {
            Self::ClaudeCode => (
                vec![],
                vec![
                    ("ANTHROPIC_BASE_URL", model),
                    ("ANTHROPIC_API_KEY", "dummy"),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                    ("ENABLE_TOOL_SEARCH", "false"),
                ],
            ),
            Self::Codex => (
                vec![format!("--config=model_providers.mock.base_url='{model}/v1'")],
                vec![("MOCK_KEY", "dummy")],
            ),
            Self::Gemini => (
                vec!["--model=gemini-2.5-flash".into()],
                vec![
                    ("GOOGLE_GEMINI_BASE_URL", model),
                    ("GEMINI_API_KEY", "dummy"),
                    ("GEMINI_CLI_NO_RELAUNCH", "true"),
                ],
            ),
        }
    }
}

impl Session<'_> {
    pub fn run(&self, calls: &[(&str, Value)]) -> Transcript {
        let (requests, printed) = self.try_run(calls);
        let sent: Vec<_> = requests.iter().map(|request| results(self.agent, request)).collect();
        // A client may shorten older results, so each is taken from the request that first had it.
        let result = |step| sent.iter().find_map(|results| results.get(step)).expect(&printed);
        let results = (0..calls.len()).map(result).cloned().collect();
        Transcript { opening: requests.first().expect(&printed).clone(), results, printed }
    }

    /// The model's requests and the client's output. Its exit code says nothing about the tools.
    pub fn try_run(&self, calls: &[(&str, Value)]) -> (Vec<Value>, String) {
        let model = Model::start(self.agent, calls);
        let log = self.home.path("~/printed");
        self.open(&model, &log).exit();
        (model.requests(), fs::read_to_string(log).unwrap())
    }

    /// Starts the client, which prints to `log`.
    pub fn open(&self, model: &Model, log: &Path) -> Daemon {
        let output = fs::File::create(log).unwrap();
        let mut client = self.client(&model.url);
        client.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output);
        Daemon(client.envs(self.env.clone()).spawn().expect("run .ci/clients.sh first"))
    }

    /// No flag allows a tool: that is left to the rules that `config` wrote.
    fn client(&self, model: &str) -> Command {
        let program = |name: &str| {
            let mut program = Command::new(in_repo("target/clients/node_modules/.bin").join(name));
            let path = format!("{}:/usr/bin:/bin", in_repo("target/peers/node/bin").display());
            program.env_clear().env("PATH", path).current_dir(self.home.path(""));
            program.env("HOME", self.home.path("~")).env("TMPDIR", self.home.path("~"));
            program
        };
        let mut client;
        match self.agent {
            Agent::ClaudeCode => {
                let project = self.home.path("").display().to_string();
                let trust = json!({project: {"hasTrustDialogAccepted": self.is_trusted}});
                self.home.put("~/.claude.json", json!({"projects": trust}).to_string());
                client = program("claude");
                client.args(["-p", "go", "--permission-mode", "default"]);
            }
            Agent::Codex => {
                client = program("codex");
                client.args(["exec", "--skip-git-repo-check", "go"]);
            }
            Agent::Gemini => {
                client = program("gemini");
                client.args(["-p", "go"]);
                client.envs(self.is_trusted.then_some(("GEMINI_CLI_TRUST_WORKSPACE", "true")));
            }
        }
        let (arguments, variables) = self.agent.connection(model);
        client.args(arguments).envs(variables);
        client
    }
}
