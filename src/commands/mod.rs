//! The command line.

mod config;
mod doctor;
mod serve;
mod served;
#[cfg(feature = "http")]
mod token;

use std::{io::Write, process::ExitCode};

use clap::{CommandFactory, FromArgMatches};

use crate::{
    error::Fatal,
    guard::Guard,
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
    #[cfg(feature = "http")]
    #[command(flatten)]
    http: crate::http::Options,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Check these settings, and say how to fix each problem; changes nothing
    Doctor {
        /// Print the report as one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Print these settings as a client's registration, or with --write add it to the client's file
    Config(config::Config),
    /// Manage the tokens of HTTP callers
    #[cfg(feature = "http")]
    #[command(subcommand, help_template = token::BRIEF_HELP)]
    Token(token::TokenCommand),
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
        let cli =
            Self::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit());
        Self { settings: cli.settings.without_blanks(), ..cli }
    }

    pub async fn run(mut self) -> Result<ExitCode, Fatal> {
        match self.command.take() {
            None => serve::run(&self).await,
            Some(Subcommand::Doctor { json }) => doctor::run(&self, json).await,
            #[cfg(feature = "http")]
            Some(Subcommand::Config(config))
                if self.http.http.is_some() && config.is_for_stdio() =>
            {
                Err("a server started with --http is registered with --url URL".into())
            }
            Some(Subcommand::Config(config)) => config.run(&self).await,
            #[cfg(feature = "http")]
            Some(Subcommand::Token(token)) => token.run(&self.settings, self.http.tokens),
        }
    }

    /// The guards with which serving would start, or why it would not.
    fn guard(&self) -> Result<Guard, String> {
        #[cfg(feature = "http")]
        {
            self.http.check(&self.settings)?;
            if let Some(path) = &self.http.tokens {
                let tokens = crate::http::TokenFile(path.clone()).read();
                tokens.map_err(|cause| format!("{cause}; see `tackboard-mcp token new`"))?;
                return Guard::load(&self.settings, true);
            }
        }
        Guard::load(&self.settings, false)
    }
}

/// Unlike `println!`, this does not panic on a closed pipe.
fn print(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
}
