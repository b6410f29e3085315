//! The command line.

mod serve;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::{error::Fatal, settings::Settings};

/// An MCP server that gives AI assistants one tack project board, over stdio.
#[derive(clap::Parser)]
#[command(version)]
pub struct Cli {
    #[command(flatten)]
    settings: Settings,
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
        serve::run(self.settings.without_blanks()).await
    }
}
