//! The serving flags and their variables. They are global, so that `doctor` and `config` can be
//! added anywhere in a command line that serves.

use std::{convert::Infallible, path::PathBuf, time::Duration};

use clap::{ArgMatches, builder::BoolishValueParser, parser::ValueSource};

use crate::paths::{holds_variable, local_path};

const DEFAULT_TIMEOUT: &str = "45";
const DEFAULT_MAX_WAIT: u64 = 50;
/// A secret that users may have in their environment. No child process inherits it.
pub const TOKEN_VARIABLE: &str = "TACKBOARD_TOKEN";
const GUARDS: &str = "Guards";

#[derive(clap::Args, Clone)]
pub struct Settings {
    /// The board file, as tack sees it [default: from the nearest .tackboard.toml]
    #[arg(long, global = true, env = "TACKBOARD_DB", value_name = "PATH")]
    pub db: Option<String>,

    /// Serve several boards, each as NAME=PATH; the first is the default
    #[arg(long = "board", global = true, env = "TACKBOARD_MCP_BOARD", value_name = "NAME=PATH", value_delimiter = ';', value_parser = named_board)]
    pub boards: Vec<NamedBoard>,

    /// The name under which writes are recorded [default over stdio: the client's, and a number]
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

    // Its help and its parser depend on the extras, so the command line sets them.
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

    /// Set if each caller brings a role, so that `--policy` needs no `--role`.
    #[arg(skip)]
    pub callers_have_own_roles: bool,
}

#[derive(Clone, Debug)]
pub struct NamedBoard {
    pub name: String,
    pub db: String,
}

/// Clients pass a variable that was left blank as an empty string, and we treat it as unset. An
/// empty role or guard file stays an error, since ignoring it would turn that guard off.
pub fn ignoring_blank_variables(command: clap::Command) -> clap::Command {
    command.mut_args(|arg| {
        let is_blank =
            arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
        let names_a_guard =
            arg.get_help_heading() == Some(GUARDS) && arg.get_action().takes_values();
        if is_blank && !names_a_guard { arg.env(None) } else { arg }
    })
}

impl Settings {
    /// Finishes what clap has parsed. An error is a conflict between two flags.
    pub fn tidy(&mut self, matches: &ArgMatches) -> Result<(), &'static str> {
        if !self.boards.is_empty() {
            // TACKBOARD_DB is often set for tack itself, so only the flag conflicts with --board.
            if matches.value_source("db") == Some(ValueSource::CommandLine) {
                return Err("give --db, or --board, but not both");
            }
            self.db = None;
        }
        // Blank values come from templates that were not filled in. tack too takes them as unset.
        for setting in [&mut self.db, &mut self.agent, &mut self.tack_cmd] {
            setting.take_if(|value| value.trim().is_empty());
        }
        for names in [&mut self.tools, &mut self.ignore_args] {
            names.retain(|name| !name.is_empty());
        }
        Ok(())
    }

    pub fn has(&self, toolset: &str) -> bool {
        self.toolsets.iter().any(|chosen| chosen == toolset || chosen == "all")
    }

    /// The directory in which tack runs.
    pub fn working_dir(&self) -> PathBuf {
        self.dir.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// The flags that would start a server with these settings. Defaults are left out.
    pub fn to_flags(&self) -> Vec<Flag> {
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
            callers_have_own_roles: _,
        } = self;
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let list = |items: &[String]| (!items.is_empty()).then(|| items.join(","));
        let timeout = timeout.as_secs_f64().to_string();
        let boards = boards
            .iter()
            .map(|NamedBoard { name, db }| Flag::with("--board", Some(format!("{name}={db}"))));
        let others = [
            Flag::with("--db", db.as_ref()),
            Flag::with("--agent", agent.as_ref()),
            Flag::with("--tack-cmd", tack_cmd.as_ref()),
            Flag::with("--dir", path(dir)),
            Flag::with("--role", role.as_ref()),
            Flag::with("--policy", path(policy)),
            Flag::with("--pause-file", path(pause_file)),
            Flag::with("--audit-log", path(audit_log)),
            Flag::with("--toolsets", list(toolsets)),
            Flag::with("--tools", list(tools)),
            Flag::with("--max-wait", (*max_wait != DEFAULT_MAX_WAIT).then_some(max_wait)),
            Flag::with("--ignore-args", list(ignore_args)),
            Flag::with("--timeout", (timeout != DEFAULT_TIMEOUT).then_some(timeout)),
            Flag::switch("--init", *init),
            Flag::switch("--quote-args", *quote_args),
            Flag::switch("--no-prestart", *no_prestart),
            Flag::switch("--sub-agents", *sub_agents),
            Flag::switch("--read-only", *read_only),
        ];
        boards.chain(others).flatten().collect()
    }
}

/// A flag that is set, in a form that can start another server.
#[derive(Clone)]
pub struct Flag {
    pub name: &'static str,
    /// `None` for a switch.
    pub value: Option<String>,
}

/// The flags that users know by their variables, which tack and the Python package have named.
const KNOWN_BY_VARIABLE: [(&str, &str); 3] =
    [("--db", "TACKBOARD_DB"), ("--agent", "TACKBOARD_AGENT"), ("--tack-cmd", "TACK_CMD")];

impl Flag {
    pub fn with(name: &'static str, value: Option<impl ToString>) -> Option<Self> {
        Some(Self { name, value: Some(value?.to_string()) })
    }

    pub fn switch(name: &'static str, is_on: bool) -> Option<Self> {
        is_on.then_some(Self { name, value: None })
    }

    pub fn is_switch(&self) -> bool {
        self.value.is_none()
    }

    /// Set if the docs and registrations give this flag as a variable.
    pub fn usual_variable(&self) -> Option<&'static str> {
        KNOWN_BY_VARIABLE.iter().find(|(flag, _)| *flag == self.name).map(|(_, variable)| *variable)
    }

    /// What a message calls it.
    pub fn usual_name(&self) -> &'static str {
        self.usual_variable().unwrap_or(self.name)
    }

    /// Whether the environment variable `name` would set a flag. The tests' own variables do not.
    pub fn is_variable(name: &str) -> bool {
        name.strip_prefix("TACKBOARD_MCP_").is_some_and(|rest| !rest.starts_with("TEST_"))
            || KNOWN_BY_VARIABLE.iter().any(|(_, variable)| *variable == name)
    }

    /// A sentence, if the value holds a variable that nobody expanded.
    pub fn unexpanded(&self) -> Option<String> {
        let value = self.value.as_ref().filter(|value| holds_variable(value))?;
        // Only that word: the rest of a command may be a secret.
        let word = value.split(' ').find(|word| holds_variable(word))?;
        Some(format!("{} holds an unexpanded variable: {word}", self.usual_name()))
    }
}

// The parsers of flags' values.

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and at most 86400")
}

pub fn toolset(typed: &str, names: &[&str]) -> Result<String, String> {
    let valid = [names, &["all"]].concat();
    let name = typed.trim().to_lowercase();
    let unknown = || format!("the toolsets are {}", valid.join(", "));
    valid.contains(&name.as_str()).then_some(name).ok_or_else(unknown)
}

fn word(text: &str) -> Result<String, Infallible> {
    Ok(text.trim().into())
}

pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// A name that tack takes as an actor. It would read a lone `--` as the end of its options.
pub fn agent_name(text: &str) -> Result<String, &'static str> {
    (is_name(&text.replace(':', ".")) && text != "--")
        .then(|| text.into())
        .ok_or("expected 1 to 64 ASCII letters, digits, `.`, `_`, `:` or `-`")
}

fn named_board(text: &str) -> Result<NamedBoard, &'static str> {
    let (name, db) = text.split_once('=').unwrap_or_default();
    let name = name.trim();
    let db = db.trim();
    (is_name(name) && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !db.is_empty())
        .then(|| NamedBoard { name: name.into(), db: db.into() })
        .ok_or("expected NAME=PATH, with a name of letters, digits, `.`, `_` and `-`")
}
