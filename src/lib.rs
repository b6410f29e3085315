//! An MCP server over the `tack` command line. It is a program, and [`main`] is all that is public.
//!
//! `docs/development.md` has a picture of the layers. Start reading at `call/mod.rs`.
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
        let line = format!("tackboard-mcp: {}\n", format_args!($($words)*));
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}

mod call;
mod child;
mod cli;
mod doctor;
mod error;
mod extras;
mod guard;
mod mcp;
mod paths;
mod serve;
mod settings;
mod tack;
mod tools;

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let cli = cli::Cli::read();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(cli.run());
        // An ordinary shutdown would wait for whatever still blocks a thread.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        say!("{error}");
        ExitCode::FAILURE
    })
}

/// One line on stdout, for subcommands: while serving, stdout carries only the protocol. Unlike
/// `println!`, it does not panic on a closed pipe.
fn print(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// The `usual` limit, unless a test that cannot wait so long has put milliseconds in `variable`.
fn time_limit(usual: Duration, variable: &str) -> Duration {
    let millis = std::env::var(variable).ok().and_then(|millis| millis.parse().ok());
    millis.map_or(usual, Duration::from_millis)
}

/// Ignores poisoning, so that a call that panicked does not fail every later one.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
