//! The command line of `run`.

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use clap::builder::NonEmptyStringValueParser;

use crate::{extras::run::agent::client::Client, paths::local_path, settings::seconds};

const SANDBOX: &str = "Sandbox";
const EXAMPLE: &str = "\
Example, in a git repository:
  tackboard-mcp run --plan plan.md --client claude-code --check 'npm test' --setup 'npm ci'
The work lands on the branch tackboard/run, as one commit for each task.";

/// Start an agent for each task, and land the work that is accepted
#[derive(clap::Args)]
#[command(before_help = EXAMPLE)]
pub struct RunFlags {
    /// The client that each agent is; what follows `--` is added to its command
    #[arg(long)]
    pub client: Option<Client>,

    /// A Markdown plan. It becomes one task, which a worker splits; the same plan is added only once
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,

    /// How many agents work at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub workers: u8,

    /// How many agents review at once, and how many checks run at once
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub reviewers: u8,

    /// Land on this branch of yours [default: a branch of the run's own, tackboard/NAME]
    #[arg(long, value_name = "BRANCH")]
    pub base: Option<String>,

    /// A shell command that prepares each new copy; $TACKBOARD_RUN_CHECKOUT is your own checkout
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    pub setup: Option<String>,

    /// A shell command that must succeed on each task's work, before it is reviewed and before it lands
    #[arg(long, value_name = "COMMAND", value_parser = NonEmptyStringValueParser::new())]
    pub check: Option<String>,

    /// What may land [default: passed, but approved with --base]
    #[arg(long, value_name = "WHAT")]
    pub land: Option<MayLand>,

    /// Exit when only a person could make progress
    #[arg(long)]
    pub until_idle: bool,

    /// The first delay before a task that did not move is tried again; it doubles
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub retry_after: Duration,

    /// Stop an agent, a set-up or a check that runs for longer
    #[arg(long, value_name = "SECONDS", default_value = "3600", value_parser = seconds)]
    pub task_timeout: Duration,

    /// Stop a --client agent that has written nothing for this long
    #[arg(long, value_name = "SECONDS", default_value = "1200", value_parser = seconds)]
    pub silence_timeout: Duration,

    /// Start at most this many agents, and then exit
    #[arg(long, value_name = "N")]
    pub max_runs: Option<NonZeroUsize>,

    #[command(flatten)]
    pub allowed: Allowed,

    /// Run agents, set-ups and checks with all your own rights
    #[arg(long, help_heading = SANDBOX)]
    pub no_sandbox: bool,

    /// More arguments for --client. Without it, the agent's command, which reads its prompt on stdin
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

// What the sandbox opens besides the usual. A doc comment here would replace the help of `run`.
#[derive(clap::Args, Clone)]
pub struct Allowed {
    /// Let agents, set-ups and checks read and write this, with all below it; can be repeated
    #[arg(long, value_name = "PATH", value_parser = local_path, help_heading = SANDBOX)]
    pub allow_path: Vec<PathBuf>,

    /// Let them read this, such as the key for a private dependency; can be repeated
    #[arg(long, value_name = "PATH", value_parser = local_path, help_heading = SANDBOX)]
    pub allow_read: Vec<PathBuf>,

    /// Give them this variable, such as SSH_AUTH_SOCK or GITHUB_TOKEN; can be repeated
    #[arg(long, value_name = "NAME", help_heading = SANDBOX)]
    pub allow_env: Vec<String>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum MayLand {
    /// What a person approved
    Approved,
    /// Also what a reviewer passed, unless it has the label needs-person
    Passed,
}
