//! The command line.

mod clients;
mod config;
mod doctor;
mod serve;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, FromArgMatches};

use crate::{error::Fatal, settings::Settings};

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
        // Clients pass a variable that was left blank as an empty string.
        let command = Self::command().mut_args(|arg| {
            let value = arg.get_env().and_then(std::env::var_os);
            if value.is_some_and(|value| value.is_empty()) { arg.env(None) } else { arg }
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
