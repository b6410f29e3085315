//! An MCP server over the `tack` command line. A module imports only from those listed after it:
//! `commands`, `http`, `server`, `calls`, `guard`, `tools`, `tack`, `settings`, `paths`, `error`.
#![deny(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::print_stderr,
    clippy::print_stdout
)]
// A few items of the lower modules exist for `http` alone.
#![cfg_attr(not(feature = "http"), allow(dead_code, unused_imports))]

/// One line on stderr. Unlike `eprintln!`, it survives a client that has closed the pipe.
macro_rules! say {
    ($($words:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), "tackboard-mcp: {}", format_args!($($words)*));
    }};
}

mod calls;
mod commands;
mod error;
mod guard;
#[cfg(feature = "http")]
mod http;
mod paths;
mod server;
mod settings;
mod tack;
mod tools;

use std::process::ExitCode;

fn main() -> ExitCode {
    let cli = commands::Cli::read();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(cli.run());
        // An ordinary shutdown would wait for the pending read of stdin.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        say!("{error}");
        ExitCode::FAILURE
    })
}
