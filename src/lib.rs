//! An MCP server over the `tack` command line. It is a program, and [`main`] is all that is public.
#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::print_stderr,
    clippy::print_stdout
)]

/// One line on stderr. Unlike `eprintln!`, it survives a client that has closed the pipe.
macro_rules! say {
    ($($words:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "tackboard-mcp: {}", format_args!($($words)*));
    }};
}

mod call;
mod cli;
mod doctor;
mod error;
mod extra;
mod extras;
mod guard;
mod mcp;
mod paths;
mod settings;
mod sync;
mod tack;
mod tools;

use std::process::ExitCode;

use self::sync::*;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let settings = cli::read(extras::ALL);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(cli::run(&settings));
        // An ordinary shutdown would wait for whatever still blocks a thread.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        say!("{error}");
        ExitCode::FAILURE
    })
}
