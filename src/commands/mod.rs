//! The command line.

mod clients;
mod config;
mod doctor;
mod serve;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, FromArgMatches};

use crate::{
    error::Fatal,
    settings::{GUARDS, Settings},
};

/// An MCP server that gives AI assistants one tack project board. With no command, it serves.
#[derive(clap::Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Subcommand>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Check these settings, and say how to fix each problem; changes nothing
    Doctor {
        /// Print the report as one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Print these settings as a client's registration; writes no file
    Config(config::Config),
}

impl Cli {
    pub fn read() -> Self {
        // Clients pass a variable that was left blank as an empty string. That means unset, except
        // for a guard's name or file, where it is more likely a slip that would leave the board open.
        let command = Self::command().mut_args(|arg| {
            let is_blank =
                arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
            let names_a_guard =
                arg.get_help_heading() == Some(GUARDS) && arg.get_action().takes_values();
            if is_blank && !names_a_guard { arg.env(None) } else { arg }
        });
        Self::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
    }

    pub async fn run(self) -> Result<ExitCode, Fatal> {
        let settings = self.settings.without_blanks();
        match self.command {
            None => serve::run(settings).await,
            Some(Subcommand::Doctor { json }) => doctor::run(settings, json).await,
            Some(Subcommand::Config(config)) => config.run(settings).await,
        }
    }
}

/// Unlike `println!`, this does not panic on a closed pipe.
fn print(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
}
