//! The failures that running tack can end in.

use std::{io, time::Duration};

use super::{process::Output, program};
use crate::error::{Code, Failure, Problem};

const EXCERPT_BYTES: usize = 600;
/// What Python prints when tack's script, or `python -m tackboard`, cannot import tack.
const IMPORT_FAILURES: [&str; 3] =
    [program::IMPORT, "No module named 'tackboard'", "No module named tackboard"];

pub fn not_found(cause: &str) -> Failure {
    let fix = "Install tack with `uv tool install tackboard --python 3.12`, or set TACK_CMD to the \
               command that runs it.";
    Failure::of_set_up(Code::TackNotFound, Problem::new(cause, fix))
}

/// The process ended without printing a JSON document.
pub fn no_document(output: &Output) -> Failure {
    let [stdout, stderr] = excerpts(output);
    let failure = if import_failed(output) {
        let cause = stderr.lines().last().unwrap_or_default();
        not_found(&format!(
            "Nothing ran, because Python cannot import tack ({cause}). If tack is being \
             reinstalled, send the call again shortly"
        ))
    } else {
        let status = output.status.map_or("no exit status".into(), |status| status.to_string());
        let cause = format!(
            "The command did not answer as tack does ({status}; stdout {stdout:?}; stderr {stderr:?})"
        );
        let fix = "Check that TACK_CMD runs tackboard's tack and that nothing else prints to its \
                   stdout; `tackboard-mcp doctor` tries it.";
        Failure::of_set_up(Code::BadOutput, Problem::new(cause, fix))
    };
    failure.exited(output.exit_code()).detail("stdout", stdout).detail("stderr", stderr)
}

/// If so, tack never reached its `main`, and no write can have happened.
fn import_failed(output: &Output) -> bool {
    let stderr = String::from_utf8_lossy(&output.stderr);
    output.exit_code() == Some(1)
        && output.stdout.is_empty()
        && IMPORT_FAILURES.iter().any(|words| stderr.contains(words))
}

/// The start of stdout, where a banner would be, and the end of stderr, where a traceback names
/// its cause.
pub fn excerpts(Output { stdout, stderr, .. }: &Output) -> [String; 2] {
    let stdout = &stdout[..stdout.len().min(EXCERPT_BYTES)];
    let stderr = &stderr[stderr.len().saturating_sub(EXCERPT_BYTES)..];
    [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

pub fn broken_pipe(error: io::Error) -> Failure {
    Failure::new(Code::BadOutput, format!("tack's output could not be read: {error}."))
}

/// `verb` is what tack did not do in time: "start" or "finish".
pub fn timed_out(verb: &str, timeout: Duration) -> Failure {
    let cause = format!("tack did not {verb} in {} s and was stopped", timeout.as_secs_f64());
    let fix = "Look for a process that holds the board's lock or a TACK_CMD that hangs, or raise \
               --timeout.";
    Failure::of_set_up(Code::Timeout, Problem::new(cause, fix))
}

/// `Busy` if the system is short of processes, memory or file handles, and otherwise no failure.
#[cfg(unix)]
pub fn fail_on_shortage(error: &io::Error) -> Result<(), Failure> {
    Failure::shortage("tack cannot start", error).map_or(Ok(()), Err)
}
