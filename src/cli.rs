//! The command line: every flag and subcommand, and what each one starts.
//!
//! This is the only place that knows every part. It parses once, and hands each part its own flags.

use std::{io::Write, process::ExitCode};

use clap::{Arg, CommandFactory, FromArgMatches, error::ErrorKind};

#[cfg(feature = "http")]
use crate::extras::{http, page::web::WebFlags};
use crate::{
    call::{Extra, Extras, Gateway, toolset_names},
    doctor,
    error::Fatal,
    extras::{config, links, page, run, team, toolsets},
    serve,
    settings::{self, Settings},
};

/// If two of these have a wording for the same step, or a variant of the same prompt, the later wins.
const EXTRAS: &[Extra] = &[links::EXTRA, toolsets::EXTRA, team::EXTRA, page::EXTRA];

/// An MCP server that gives AI assistants one tack project board. With no command, it serves.
#[derive(clap::Parser)]
#[command(version)]
pub struct Cli {
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    links: links::Links,
    #[command(flatten)]
    admin: toolsets::AdminFlags,
    #[command(flatten)]
    team: team::TeamFlags,
    #[cfg(feature = "http")]
    #[command(flatten)]
    web: WebFlags,
    #[command(subcommand)]
    command: Option<Command>,
}

// A subcommand with no comment here has its help on the struct of its flags.
#[derive(clap::Subcommand)]
enum Command {
    /// Check these settings, and say how to fix each problem; changes nothing
    Doctor {
        /// Print the report as one JSON document
        #[arg(long)]
        json: bool,
        #[cfg(feature = "oauth")]
        #[command(flatten)]
        remote: http::oauth::RemoteDoctor,
    },
    Config(config::Config),
    Inbox(team::InboxCommand),
    #[command(flatten)]
    Decision(team::DecisionCommand),
    #[cfg(feature = "http")]
    #[command(subcommand)]
    Token(http::TokenCommand),
    /// Serve the person's page on loopback, and print its link
    #[cfg(feature = "http")]
    Ui,
    Run(run::RunFlags),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Cli {
    /// Parses this process's arguments and variables. A mistake in them ends the process.
    pub fn read() -> Self {
        let mut command = settings::ignoring_blank_variables(definition());
        let matches = match command.try_get_matches_from_mut(std::env::args_os()) {
            Ok(matches) => matches,
            // Arranging the help takes time, which a server's start-up should not spend.
            Err(error) if error.kind() == ErrorKind::DisplayHelp => {
                with_focused_help(definition()).get_matches()
            }
            Err(error) => error.exit(),
        };
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Err(conflict) = cli.settings.tidy(&matches) {
            command.error(ErrorKind::ArgumentConflict, conflict).exit();
        }
        cli
    }

    pub async fn run(self) -> Result<ExitCode, Fatal> {
        // When an agent of `run` starts this program, it only passes messages on to that run.
        if let Some(relay) = run::Relay::of_this_process() {
            return relay.run(self.command.is_some());
        }
        let settings = &self.settings;
        let extras = &Extras::new(EXTRAS).with(self.links).with(self.admin).with(self.team);
        match self.command {
            #[cfg(feature = "http")]
            None if self.web.any() => self.web.serve(settings, extras).await,
            None => serve::over_stdio(Gateway::new(settings, extras)?).await,

            #[cfg(feature = "oauth")]
            Some(Command::Doctor { json, ref remote }) if let Some(report) = remote.check_up() => {
                report.print(json, "Ready to connect.")
            }
            #[cfg(feature = "http")]
            Some(Command::Doctor { json, .. }) if self.web.any() => {
                self.web.check_up(settings, extras).await?.print(json, doctor::READY)
            }
            Some(Command::Doctor { json, .. }) => doctor::run(settings, extras, json).await,

            #[cfg(feature = "http")]
            Some(Command::Config(config))
                if self.web.http.address.is_some() && config.registers_stdio() =>
            {
                Err("a server started with --http is registered with --url URL".into())
            }
            Some(Command::Config(config)) => config.run(settings, extras).await,
            Some(Command::Inbox(inbox)) => inbox.run(settings, extras).await,
            Some(Command::Decision(decision)) => decision.run(settings, extras).await,
            #[cfg(feature = "http")]
            Some(Command::Token(token)) => token.run(&self.web.http, settings, extras),
            #[cfg(feature = "http")]
            Some(Command::Ui) => self.web.serve_one_person(settings, extras).await,
            Some(Command::Run(flags)) => {
                #[cfg(feature = "http")]
                let page = async |run: &Gateway, stop| self.web.beside(run, settings, stop).await;
                #[cfg(not(feature = "http"))]
                let page = async |_: &Gateway, _| Ok(());
                run::start(flags, settings, extras, page).await
            }
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut definition(),
                    env!("CARGO_PKG_NAME"),
                    &mut script,
                );
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// Every flag and subcommand. The names that `--toolsets` takes come from the extras.
fn definition() -> clap::Command {
    let names = toolset_names(EXTRAS);
    let help = format!(
        "More tools, added to the twelve: {} (with commas between), or all",
        names.join(", ")
    );
    Cli::command().mut_arg("toolsets", |arg| {
        arg.help(help).value_parser(move |name: &str| settings::toolset(name, &names))
    })
}

/// Every subcommand accepts every serving flag, so that `doctor` can be added to any command line.
/// Its help lists its own flags first, and then only those serving flags that matter to it.
fn with_focused_help(command: clap::Command) -> clap::Command {
    let serving: Vec<Arg> = command.get_arguments().cloned().collect();
    command.mut_subcommands(|subcommand| {
        let name = subcommand.get_name().to_owned();
        subcommand.args(serving.iter().cloned().map(|flag| {
            let is_shown = matters_to(&name, &flag);
            let is_rare = name == "run" && is_rare_for_run(&flag);
            let mut flag = flag.hide(!is_shown).hide_short_help(is_rare);
            if name == "run" && flag.get_id() == "agent" {
                flag = flag.help("The name of this run, its branch and its agents [default: run]");
            }
            if flag.get_help_heading().is_some() { flag } else { flag.help_heading("Settings") }
        }))
    })
}

fn matters_to(subcommand: &str, flag: &Arg) -> bool {
    let is_among = |names: &[&str]| flag.get_long().is_some_and(|long| names.contains(&long));
    let finds_the_board =
        is_among(&["db", "board", "dir", "tack-cmd", "quote-args", "no-prestart", "timeout"]);
    let signs_callers_in =
        is_among(&["tokens", "no-auth", "oauth-issuer", "public-url", "access-list"]);
    match subcommand {
        "doctor" => true,
        "config" => flag.get_help_heading() != Some("HTTP"),
        "inbox" => {
            finds_the_board || is_among(&["agent", "link-base", "role", "policy", "audit-log"])
        }
        "approve" | "answer" | "send-back" | "free" => {
            finds_the_board || is_among(&["agent", "role", "policy", "pause-file", "audit-log"])
        }
        "ui" => !signs_callers_in && !is_among(&["ui", "allow-board-admin"]),
        "run" => {
            !signs_callers_in
                && !is_among(&["board", "read-only", "allow-board-admin", "tools", "toolsets"])
        }
        _ => false,
    }
}

/// The settings of HTTP, ssh and the warm parent, which `run -h` leaves to `run --help`.
fn is_rare_for_run(flag: &Arg) -> bool {
    match flag.get_long() {
        Some("ui") => false,
        Some("tack-cmd" | "quote-args" | "no-prestart") => true,
        _ => flag.get_help_heading() == Some("HTTP"),
    }
}
