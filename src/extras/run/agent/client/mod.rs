//! The command that is one agent: a known client's unattended form, or the user's own.
//!
//! Each client has a file, which says what it needs in order to work in a copy as it would in the
//! person's checkout.

mod arguments;
mod claude_code;
mod codex;
mod gemini;

use std::{
    env,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use self::arguments::Arguments;
use crate::extras::run::{
    Obstacle, RunFlags,
    git::{Copy, Repository},
    process::log::transcript::{Format, Transcript},
    sandbox::{ClientAccess, places::Cloud},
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

/// What `run` knows of a client.
struct Habits {
    program: &'static str,
    /// The flags with which the user chooses what it may do.
    permission_flags: &'static [&'static str],
    /// With these it can edit, test and commit in our sandbox.
    in_sandbox: &'static [&'static str],
    /// The same without our sandbox, where the user has to ask for it.
    advised_without_sandbox: &'static str,
    /// The argument, if any, that asks for a sandbox of its own.
    own_sandbox: fn(&Arguments) -> Option<String>,
    /// The flags with which the user chooses its output.
    format_flags: &'static [&'static str],
    /// With these it writes each step as a line of JSON.
    streaming: &'static [&'static str],
    format: Format,
    /// Where it keeps its login.
    folder: fn() -> PathBuf,
    /// The clouds through which it is set to reach its model.
    clouds: fn(&Repository) -> Vec<Cloud>,
    /// Registers the relay, and adds whatever else it needs. It may take over some of the arguments.
    prepare: fn(&mut Command, &mut Arguments, &Workplace) -> Result<CleanUp, Obstacle>,
}

/// Runs when the agent has ended.
pub type CleanUp = Box<dyn FnOnce()>;

/// Where one agent works.
pub struct Workplace<'a> {
    pub repository: &'a Repository,
    pub copy: &'a Copy,
    /// A folder for this agent alone, which goes when it ends.
    pub temporary: &'a Path,
    /// The folders outside its copy that it is told to read.
    pub readable: &'a [PathBuf],
    pub is_sandboxed: bool,
    /// This program.
    pub relay: &'a Path,
}

pub struct AgentCommand {
    client: Option<Client>,
    program: PathBuf,
    arguments: Arguments,
    /// Whether its output is of our choosing.
    streams_json: bool,
}

impl Client {
    fn habits(self) -> &'static Habits {
        match self {
            Self::ClaudeCode => &claude_code::HABITS,
            Self::Codex => &codex::HABITS,
            Self::Gemini => &gemini::HABITS,
        }
    }
}

impl AgentCommand {
    pub fn find(flags: &RunFlags) -> Result<Self, String> {
        let client = flags.client;
        let (name, arguments) = match (client, flags.command.as_slice()) {
            (Some(client), arguments) => (client.habits().program, arguments),
            (None, [name, arguments @ ..]) => (name.as_str(), arguments),
            (None, []) => return Err("give --client, or the agent's command after `--`".into()),
        };
        let program = which::which(name).ok().and_then(|found| std::path::absolute(found).ok());
        let program = program
            .ok_or_else(|| format!("`{name}` is not installed, not on PATH, or not executable"))?;
        let arguments = Arguments(arguments.into());
        let mut agent = Self { client, program, arguments, streams_json: false };

        let is_sandboxed = !flags.no_sandbox;
        let own_sandbox = agent.habits().and_then(|habits| (habits.own_sandbox)(&agent.arguments));
        if let Some(argument) = own_sandbox.filter(|_| is_sandboxed) {
            return Err(format!(
                "`{argument}` asks for {name}'s own sandbox, which cannot start inside that of \
                 `run`. Leave it out, or give --no-sandbox before the `--`"
            ));
        }
        if let Some(client) = client {
            agent.add_defaults(client.habits(), is_sandboxed)?;
        }
        Ok(agent)
    }

    fn add_defaults(&mut self, habits: &Habits, is_sandboxed: bool) -> Result<(), String> {
        if !self.arguments.has_any(habits.permission_flags) {
            if !is_sandboxed {
                return Err(format!(
                    "with --no-sandbox, you must choose what {} may do with your rights. To let it \
                     edit, test and commit, end the command with: -- {}",
                    habits.program, habits.advised_without_sandbox
                ));
            }
            self.arguments.prepend(habits.in_sandbox);
        }
        self.streams_json = !self.arguments.has_any(habits.format_flags);
        if self.streams_json {
            self.arguments.prepend(habits.streaming);
        }
        Ok(())
    }

    /// Also for a command of the user's own that starts a client which we know.
    fn habits(&self) -> Option<&'static Habits> {
        let mut known = <Client as clap::ValueEnum>::value_variants().iter().map(|it| it.habits());
        known.find(|habits| self.program.file_stem().is_some_and(|name| name == habits.program))
    }

    /// `None` if its output is logged as it comes.
    pub fn transcript(&self) -> Option<Transcript> {
        self.client
            .filter(|_| self.streams_json)
            .map(|client| Transcript::new(client.habits().format))
    }

    /// Whether a long silence means that it hangs.
    pub fn writes_as_it_goes(&self) -> bool {
        let mut arguments = self.arguments.0.iter();
        self.client.is_some() && arguments.any(|it| it.ends_with("stream-json") || it == "--json")
    }

    /// What to send on stdin so that the model gets exactly `prompt`.
    pub fn input(&self, prompt: &str) -> String {
        match self.client {
            Some(Client::Gemini) => gemini::input(prompt),
            _ => prompt.into(),
        }
    }

    /// What the sandbox must open for its client.
    pub fn access(&self, repository: &Repository) -> ClientAccess {
        let Some(habits) = self.habits() else { return ClientAccess::default() };
        let folder = (habits.folder)();
        // In the sandbox the client could not make it.
        let _ = std::fs::create_dir_all(&folder);
        let logins = (habits.clouds)(repository).into_iter().flat_map(Cloud::login).collect();
        ClientAccess { folder: Some(folder), logins }
    }

    pub fn build(&self, place: &Workplace) -> Result<(Command, CleanUp), Obstacle> {
        // So that a bare `tackboard-mcp` is found, wherever it was installed.
        let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let path = env::join_paths(path.iter().map(PathBuf::as_path).chain(place.relay.parent()));
        let mut command = Command::new(&self.program);
        command.env("PATH", path.map_err(|error| format!("PATH: {error}"))?);

        let mut arguments = self.arguments.clone();
        let clean_up = match self.client {
            Some(client) => (client.habits().prepare)(&mut command, &mut arguments, place)?,
            None => Box::new(|| ()),
        };
        command.args(arguments.0);
        Ok((command, clean_up))
    }
}

/// Whether a variable's value turns something on.
fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str())
}
