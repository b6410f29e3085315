//! The command line.

pub mod doctor;
pub mod serve;

use crate::extras::{config, team::inbox::command as inbox};
#[cfg(feature = "http")]
use crate::extras::{http::token_command as token, page::ui};
use std::{io::Write, process::ExitCode, sync::Arc};

use clap::{CommandFactory, FromArgMatches, error::ErrorKind, parser::ValueSource};

use crate::{
    call::Gateway,
    error::Fatal,
    settings::{GUARDS, Settings},
};

/// An MCP server that gives AI assistants one tack project board. With no command, it serves.
#[derive(clap::Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Subcommand>,
    #[command(flatten)]
    pub settings: Settings,
    #[cfg(feature = "http")]
    #[command(flatten)]
    pub http: crate::extras::http::Options,
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Check these settings, and say how to fix each problem; changes nothing
    Doctor(doctor::Doctor),
    /// Print these settings as a client's registration, or with --write add it to the client's file
    Config(config::Config),
    /// Manage the tokens of HTTP callers
    #[cfg(feature = "http")]
    #[command(subcommand, help_template = token::BRIEF_HELP)]
    Token(token::TokenCommand),
    /// List what waits for a person: questions, passed and unreviewed work, stale claims
    Inbox(inbox::Inbox),
    /// Serve the person's page on loopback, and print its link
    #[cfg(feature = "http")]
    Ui,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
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
        let matches = command.get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if !cli.settings.boards.is_empty() {
            // TACKBOARD_DB is often set for tack's own sake, but a flag is meant for us.
            if matches.value_source("db") == Some(ValueSource::CommandLine) {
                Self::command()
                    .error(ErrorKind::ArgumentConflict, "give --db, or --board, but not both")
                    .exit();
            }
            cli.settings.db = None;
        }
        Self { settings: cli.settings.without_blanks(), ..cli }
    }

    pub async fn run(mut self) -> Result<ExitCode, Fatal> {
        match self.command.take() {
            None => serve::run(&self).await,
            Some(Subcommand::Doctor(doctor)) => doctor.run(&self).await,
            #[cfg(feature = "http")]
            Some(Subcommand::Config(config))
                if self.http.http.is_some() && config.is_for_stdio() =>
            {
                Err("a server started with --http is registered with --url URL".into())
            }
            Some(Subcommand::Config(config)) => config.run(&self).await,
            #[cfg(feature = "http")]
            Some(Subcommand::Token(token)) => token.run(&self.settings, self.http.tokens),
            Some(Subcommand::Inbox(inbox)) => inbox.run(&self.settings).await,
            #[cfg(feature = "http")]
            Some(Subcommand::Ui) => ui::run(&self).await,
            Some(Subcommand::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut Self::command(),
                    env!("CARGO_PKG_NAME"),
                    &mut script,
                );
                std::io::stdout().write_all(&script)?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }

    /// What would be served, or why it would not start.
    fn gateway(&self) -> Result<Arc<Gateway>, Fatal> {
        #[cfg(feature = "http")]
        return self.http.gateway(&self.settings);
        #[cfg(not(feature = "http"))]
        crate::toolsets::gateway(&self.settings, false)
    }
}

/// Unlike `println!`, this does not panic on a closed pipe.
pub fn print(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
}
