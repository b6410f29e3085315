//! The serving flags and their variables. They are global, so that `doctor` and `config` can be
//! added anywhere in a command line that serves.

pub mod values;

use std::{path::PathBuf, sync::Arc, time::Duration};

use clap::{ArgMatches, FromArgMatches, builder::BoolishValueParser};

pub use self::values::{agent_name, is_name};
use self::values::{named_board, seconds, word};
use crate::{
    call::Switch,
    extra::Extra,
    paths::{holds_variable, local_path},
    tack::{Board, Source},
};

const DEFAULT_TIMEOUT: &str = "45";
const DEFAULT_MAX_WAIT: u64 = 50;
/// A secret that users may have in their environment. No child process inherits it.
pub const TOKEN_VARIABLE: &str = "TACKBOARD_TOKEN";
pub const GUARDS: &str = "Guards";

#[derive(clap::Args, Clone)]
pub struct Settings {
    /// The board file, as tack sees it [default: from the nearest .tackboard.toml]
    #[arg(long, global = true, env = "TACKBOARD_DB", value_name = "PATH")]
    pub db: Option<String>,

    /// Serve several boards, each as NAME=PATH; the first is the default
    #[arg(long = "board", global = true, env = "TACKBOARD_MCP_BOARD", value_name = "NAME=PATH", value_delimiter = ';', value_parser = named_board)]
    pub boards: Vec<NamedBoard>,

    /// The name under which writes are recorded
    #[arg(long, global = true, env = "TACKBOARD_AGENT", value_name = "NAME")]
    pub agent: Option<String>,

    /// How to run tack: a file, or shell words such as "uv run tack" (no shell runs them)
    #[arg(long, global = true, env = "TACK_CMD", value_name = "COMMAND")]
    pub tack_cmd: Option<String>,

    /// The directory in which tack runs and looks for .tackboard.toml
    #[arg(long, global = true, env = "TACKBOARD_MCP_DIR", value_name = "PATH", value_parser = local_path)]
    pub dir: Option<PathBuf>,

    /// Have tack create the board if it is missing
    #[arg(long, global = true, env = "TACKBOARD_MCP_INIT", value_parser = BoolishValueParser::new())]
    pub init: bool,

    /// Quote tack's arguments, for a TACK_CMD that hands them to a shell (automatic for ssh)
    #[arg(long, global = true, env = "TACKBOARD_MCP_QUOTE_ARGS", value_parser = BoolishValueParser::new())]
    pub quote_args: bool,

    /// Start a new Python for each call: slower, but no process waits in memory
    #[arg(long, global = true, env = "TACKBOARD_MCP_NO_PRESTART", value_parser = BoolishValueParser::new())]
    pub no_prestart: bool,

    /// How long one tack process may run; tack itself waits 31 s for a locked board
    #[arg(long, global = true, env = "TACKBOARD_MCP_TIMEOUT", value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = seconds)]
    pub timeout: Duration,

    // Its help and its parser depend on the extras, so `cli::command` sets them.
    #[arg(
        long,
        global = true,
        env = "TACKBOARD_MCP_TOOLSETS",
        value_name = "NAMES",
        value_delimiter = ','
    )]
    pub toolsets: Vec<String>,

    /// Serve only these tools, from any toolset (with commas between)
    #[arg(long, global = true, env = "TACKBOARD_MCP_TOOLS", value_name = "NAMES", value_delimiter = ',', value_parser = word)]
    pub tools: Vec<String>,

    /// The longest that a call may wait for work; many clients give up on a call at 60 s
    #[arg(long, global = true, env = "TACKBOARD_MCP_MAX_WAIT", value_name = "SECONDS", default_value_t = DEFAULT_MAX_WAIT, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub max_wait: u64,

    /// Arguments that your client adds to every call, and that are to be ignored
    #[arg(long, global = true, env = "TACKBOARD_MCP_IGNORE_ARGS", value_name = "NAMES", value_delimiter = ',', value_parser = word)]
    pub ignore_args: Vec<String>,

    /// Let writes name a `sub_agent`, which then acts as AGENT:SUB_AGENT
    #[arg(long, global = true, env = "TACKBOARD_MCP_SUB_AGENTS", value_parser = BoolishValueParser::new())]
    pub sub_agents: bool,

    /// Offer only the tools that read
    #[arg(long, global = true, env = "TACKBOARD_MCP_READ_ONLY", value_parser = BoolishValueParser::new(), help_heading = GUARDS)]
    pub read_only: bool,

    /// What callers may do: reader, worker, reviewer, planner, owner, or a role from --policy
    #[arg(long, global = true, env = "TACKBOARD_MCP_ROLE", value_name = "NAME", help_heading = GUARDS)]
    pub role: Option<String>,

    /// A TOML file that defines more roles
    #[arg(long, global = true, env = "TACKBOARD_MCP_POLICY", value_name = "FILE", value_parser = local_path, help_heading = GUARDS)]
    pub policy: Option<PathBuf>,

    /// Refuse every write while this file exists
    #[arg(long, global = true, env = "TACKBOARD_MCP_PAUSE_FILE", value_name = "PATH", value_parser = local_path, help_heading = GUARDS)]
    pub pause_file: Option<PathBuf>,

    /// Record every call here, as JSON lines without free text
    #[arg(long, global = true, env = "TACKBOARD_MCP_AUDIT_LOG", value_name = "FILE", value_parser = local_path, help_heading = GUARDS)]
    pub audit_log: Option<PathBuf>,

    #[arg(skip)]
    pub extras: &'static [Extra],
    /// The whole command line, from which the extras read their part.
    #[arg(skip)]
    pub matches: ArgMatches,
    /// Set by an extra that serves over the network, in place of stdio.
    #[arg(skip)]
    pub is_remote: bool,
    /// Set by an extra that gives each caller a role, so that `--policy` needs no `--role`.
    #[arg(skip)]
    pub callers_have_own_roles: bool,
}

#[derive(Clone, Debug)]
pub struct NamedBoard {
    pub name: String,
    pub db: String,
}

/// What `--toolsets` accepts, besides `all`.
pub fn toolset_names(extras: &[Extra]) -> Vec<&'static str> {
    let toolsets = extras.iter().flat_map(|extra| extra.toolsets);
    toolsets
        .filter_map(
            |toolset| if let Switch::Name(name) = toolset.switch { Some(name) } else { None },
        )
        .collect()
}

impl Settings {
    /// Treats empty values as unset, as tack does. They come from templates left blank.
    pub fn without_blanks(mut self) -> Self {
        for setting in [&mut self.db, &mut self.agent, &mut self.tack_cmd] {
            setting.take_if(|value| value.trim().is_empty());
        }
        for names in [&mut self.tools, &mut self.ignore_args] {
            names.retain(|name| !name.is_empty());
        }
        self
    }

    /// An extra's flags, which it added in [`Extra::command_line`].
    pub fn flags<F: FromArgMatches>(&self) -> F {
        F::from_arg_matches(&self.matches).unwrap_or_else(|error| error.exit())
    }

    /// The subcommand's arguments, if it is the one that was given.
    pub fn subcommand<A: FromArgMatches>(&self, name: &str) -> Option<A> {
        let given = self.matches.subcommand_matches(name)?;
        Some(A::from_arg_matches(given).unwrap_or_else(|error| error.exit()))
    }

    pub fn has(&self, toolset: &str) -> bool {
        self.toolsets.iter().any(|chosen| chosen == toolset || chosen == "all")
    }

    /// The boards of `--board`, or else the one board of `--db`.
    pub fn served_boards(&self) -> Result<Vec<Arc<Board>>, String> {
        let board = |name, db| Arc::new(Board::new(name, db, Source::Settings));
        let mut boards =
            Vec::from_iter(self.boards.is_empty().then(|| board(None, self.db.clone())));
        for NamedBoard { name, db } in &self.boards {
            if boards.iter().any(|earlier| earlier.name.as_ref() == Some(name)) {
                return Err(format!("--board names `{name}` twice"));
            }
            boards.push(board(Some(name.clone()), Some(db.clone())));
        }
        Ok(boards)
    }

    /// The directory in which tack runs.
    pub fn working_dir(&self) -> PathBuf {
        self.dir.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// The variables and the arguments that would start a server with these settings.
    pub fn to_command_line(&self) -> (Vec<(&'static str, String)>, Vec<String>) {
        // No `..`, so that a new setting cannot be forgotten here.
        let Self {
            db,
            boards,
            agent,
            tack_cmd,
            dir,
            init,
            quote_args,
            no_prestart,
            timeout,
            toolsets,
            tools,
            max_wait,
            ignore_args,
            sub_agents,
            read_only,
            role,
            policy,
            pause_file,
            audit_log,
            extras,
            matches: _,
            is_remote: _,
            callers_have_own_roles: _,
        } = self;
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let joined = |items: Vec<String>| Some(items.join(",")).filter(|items| !items.is_empty());
        let timeout = Some(timeout.as_secs_f64().to_string());
        let values = [
            ("--dir", path(dir)),
            ("--role", role.clone()),
            ("--policy", path(policy)),
            ("--pause-file", path(pause_file)),
            ("--audit-log", path(audit_log)),
            ("--toolsets", joined(toolsets.clone())),
            ("--tools", joined(tools.clone())),
            ("--max-wait", (*max_wait != DEFAULT_MAX_WAIT).then(|| max_wait.to_string())),
            ("--ignore-args", joined(ignore_args.clone())),
            ("--timeout", timeout.filter(|timeout| timeout != DEFAULT_TIMEOUT)),
        ];
        let switches = [
            ("--init", init),
            ("--quote-args", quote_args),
            ("--no-prestart", no_prestart),
            ("--sub-agents", sub_agents),
            ("--read-only", read_only),
        ];
        let variables = [("TACKBOARD_DB", db), ("TACKBOARD_AGENT", agent), ("TACK_CMD", tack_cmd)];

        let boards =
            boards.iter().map(|board| ("--board", Some(format!("{}={}", board.name, board.db))));
        let values = boards.chain(values).filter_map(|(flag, value)| Some([flag.into(), value?]));
        let switches = switches.into_iter().filter(|(_, on)| **on).map(|(flag, _)| flag.into());
        let variables =
            variables.into_iter().filter_map(|(name, value)| Some((name, value.clone()?)));
        let of_extras = extras.iter().flat_map(|extra| (extra.to_arguments)(self));
        (variables.collect(), values.flatten().chain(of_extras).chain(switches).collect())
    }

    /// A sentence for each setting that holds a variable which nobody expanded.
    pub fn unexpanded(&self) -> Vec<String> {
        let (variables, arguments) = self.to_command_line();
        let flags = arguments.array_windows().map(|[flag, value]| (flag.as_str(), value));
        let settings = variables.iter().map(|(name, value)| (*name, value)).chain(flags);
        let sentence = |(name, value): (&str, &String)| {
            // Only that word: the rest of a command may be a secret.
            let word = value.split(' ').find(|word| holds_variable(word))?;
            Some(format!("{name} holds an unexpanded variable: {word}"))
        };
        settings.filter(|(_, value)| holds_variable(value)).filter_map(sentence).collect()
    }
}
