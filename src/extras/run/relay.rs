//! What `tackboard-mcp` is for an agent of `run`: a relay between its stdio and that run's server.

use std::process::ExitCode;

use crate::error::Fatal;

pub fn if_started_by_an_agent() -> Option<Result<ExitCode, Fatal>> {
    None
}
