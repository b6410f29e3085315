//! Takes the place of `src/cli.rs` in a build without `src/extras`: the twelve tools, and `doctor`.

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, error::ErrorKind};

use crate::{
    call::{Extras, Gateway},
    doctor,
    error::Fatal,
    serve,
    settings::{self, Settings},
};

#[derive(clap::Parser)]
pub struct Cli {
    #[command(flatten)]
    settings: Settings,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Doctor {
        #[arg(long)]
        json: bool,
    },
}

impl Cli {
    pub fn read() -> Self {
        let mut command = settings::ignoring_blank_variables(Self::command());
        let matches = command.get_matches_mut();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Err(conflict) = cli.settings.tidy(&matches) {
            command.error(ErrorKind::ArgumentConflict, conflict).exit();
        }
        cli
    }

    pub async fn run(self) -> Result<ExitCode, Fatal> {
        let extras = Extras::new(&[]);
        match self.command {
            None => serve::over_stdio(Gateway::new(&self.settings, &extras)?).await,
            Some(Command::Doctor { json }) => doctor::run(&self.settings, &extras, json).await,
        }
    }
}
