//! What `tackboard-mcp` is for an agent of `run`: a relay between its stdio and that run's server.
//!
//! The server fixes the agent's name, role and task, so no flag that is given here means anything.

use std::{
    env,
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
    process::ExitCode,
    thread,
};

use crate::error::Fatal;

/// Holds `HOST:PORT/PASSWORD`. Clients keep variables with a secret's kind of name from a server.
pub const ADDRESS_VARIABLE: &str = "TACKBOARD_RUN_ADDRESS";

pub struct Relay {
    address: String,
}

impl Relay {
    /// `None` unless an agent of `run` has started this process.
    pub fn of_this_process() -> Option<Self> {
        let address = env::var(ADDRESS_VARIABLE).ok().filter(|address| !address.is_empty())?;
        Some(Self { address })
    }

    pub fn run(self, has_subcommand: bool) -> Result<ExitCode, Fatal> {
        if has_subcommand {
            return Err(
                "an agent of `run` has no subcommands, and no other role. Use the board's \
                        tools on your own task. If only a person can decide, call `ask`"
                    .into(),
            );
        }
        let (place, password) = self.address.split_once('/').unwrap_or_default();
        let mut server = TcpStream::connect(place)
            .map_err(|error| format!("this agent's access to the board has ended ({error})"))?;
        server.set_nodelay(true)?;
        server.write_all(password.as_bytes())?;

        let mut requests = server.try_clone()?;
        thread::spawn(move || {
            let _ = copy(&mut io::stdin(), &mut requests);
            // The server still answers what it has read, and then closes the other direction.
            requests.shutdown(Shutdown::Write)
        });
        copy(&mut server, &mut io::stdout())?;
        Ok(ExitCode::SUCCESS)
    }
}

/// With the streams' own types, Linux would splice them, which locks a pipe while it waits for data.
fn copy(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<u64> {
    io::copy(from, to)
}
