//! The command line.

pub mod doctor;
pub mod serve;

use std::{io::Write, process::ExitCode};

use clap::{Args, CommandFactory, FromArgMatches, error::ErrorKind, parser::ValueSource};

use crate::{
    error::Fatal,
    extra::Extra,
    settings::{GUARDS, Settings, toolset_names, values},
};

/// An MCP server that gives AI assistants one tack project board. With no command, it serves.
#[derive(clap::Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    settings: Settings,
}

/// Print a shell's completion script
#[derive(Args)]
struct Completions {
    shell: clap_complete::Shell,
}

/// A subcommand whose help is the comment on `A`, and whose arguments are its fields.
pub fn subcommand<A: Args>(name: &'static str) -> clap::Command {
    A::augment_args(clap::Command::new(name))
}

/// Every flag and subcommand.
pub fn command(extras: &'static [Extra]) -> clap::Command {
    let names = toolset_names(extras);
    let help = format!(
        "More tools, added to the twelve: {} (with commas between), or all",
        names.join(", ")
    );
    let core = Cli::command()
        .mut_arg("toolsets", |arg| {
            arg.help(help).value_parser(move |name: &str| values::toolset(name, &names))
        })
        .subcommand(subcommand::<doctor::Doctor>("doctor"));
    extras
        .iter()
        .fold(core, |command, extra| (extra.command_line)(command.next_help_heading(None)))
        .subcommand(subcommand::<Completions>("completions"))
}

/// Parses this process's arguments and variables. A mistake in them ends the process.
pub fn read(extras: &'static [Extra]) -> Settings {
    // Clients pass a variable that was left blank as an empty string, and we treat it as unset.
    // An empty role or guard file stays an error, since ignoring it would turn that guard off.
    let mut command = command(extras).mut_args(|arg| {
        let is_blank =
            arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
        let names_a_guard =
            arg.get_help_heading() == Some(GUARDS) && arg.get_action().takes_values();
        if is_blank && !names_a_guard { arg.env(None) } else { arg }
    });
    let matches = command.get_matches_mut();
    let mut settings = Settings::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if !settings.boards.is_empty() {
        // TACKBOARD_DB is often set for tack itself, so only the flag conflicts with --board.
        if matches.value_source("db") == Some(ValueSource::CommandLine) {
            command
                .error(ErrorKind::ArgumentConflict, "give --db, or --board, but not both")
                .exit();
        }
        settings.db = None;
    }
    let mut settings = Settings { extras, matches, ..settings.without_blanks() };
    extras.iter().for_each(|extra| (extra.adjust)(&mut settings));
    settings
}

pub async fn run(settings: &Settings) -> Result<ExitCode, Fatal> {
    if let Some(job) = settings.extras.iter().rev().find_map(|extra| (extra.run)(settings)) {
        return job.await;
    }
    if let Some(doctor::Doctor { json }) = settings.subcommand("doctor") {
        return doctor::run(settings, json).await;
    }
    if let Some(Completions { shell }) = settings.subcommand("completions") {
        let (mut command, mut script) = (command(settings.extras), Vec::new());
        clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
        std::io::stdout().write_all(&script)?;
        return Ok(ExitCode::SUCCESS);
    }
    serve::over_stdio(settings).await
}

/// Unlike `println!`, this does not panic on a closed pipe.
pub fn print(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
}
