//! Harmless commands that show how tack is run, and what a wrapper does to its input.

use serde_json::Value;

use super::{
    Board, Command, Document, Installation, Launcher, command::CommandLine, process::Output,
};
use crate::error::Failure;

/// Any shell would change this text, and it makes no shell do harm.
const AWKWARD: &str = "-two  spaces 'a\nb' \"c\" \\d $HOME $(echo e) {f,g} é日本🦀";
const NEEDS_STDIN: &str = "can reach tack only on stdin (it is very long, is exactly `--`, or holds \
    NUL), and TACK_CMD drops stdin. Change the text, or add `-i` to `docker exec`";

/// For `doctor`: whether calls are forked from a warm parent, and why.
pub async fn prestart_status(launcher: &Launcher, tack: &Installation) -> Result<String, Failure> {
    let forks = launcher.fork(tack, &launcher.directory(None)?).await?.is_some();
    Ok(match tack.python.as_ref().filter(|_| cfg!(unix)) {
        _ if launcher.no_prestart => "off: --no-prestart is set".into(),
        None => {
            "off: this is not tackboard's own Python script, as pip, pipx and uv write it".into()
        }
        Some(_) if !forks => "off: this tack cannot be imported ahead of a call".into(),
        Some(python) => {
            format!("on: this is tackboard's own script, run by {}", python.path.display())
        }
    })
}

/// What became of awkward text that tack was asked to print.
pub enum Echo {
    Intact,
    Altered,
    /// tack refused the test for another reason, with this error.
    Untried(Value),
}

pub async fn echo(launcher: &Launcher, tack: &Installation, board: &Board) -> Echo {
    let echo = Command::new("memo --dry-run").option("append", [AWKWARD]);
    // A shell that chokes on the text prints its own error, and no document.
    let Ok(document) = run(launcher, tack, board, echo).await.and_then(Document::read) else {
        return Echo::Altered;
    };
    if document.failed() && document.error_code() != Some("usage") {
        return Echo::Untried(document.error);
    }
    let echoed: Value = document.parse().unwrap_or_default();
    match echoed["memo"]["text"].as_str() {
        Some(memo) if memo.ends_with(AWKWARD) => Echo::Intact,
        _ => Echo::Altered,
    }
}

/// Whether a command that may need stdin can go on.
pub enum StdinTrial {
    /// It needs none, or stdin reaches tack.
    Clear,
    /// tack refused the trial for a reason that the command would meet too, such as a missing board.
    Refused(Document),
}

/// Fails if the wrapper drops stdin.
pub(super) async fn try_out_stdin(
    launcher: &Launcher,
    tack: &Installation,
    board: &Board,
) -> Result<StdinTrial, Failure> {
    let dry_run = || Command::new("memo --dry-run --force --reason=probe");
    let by_stdin = run(launcher, tack, board, dry_run().words("--file=-").stdin("x")).await?;
    if by_stdin.exit_code() == Some(0) {
        return Ok(StdinTrial::Clear);
    }
    let by_argument = run(launcher, tack, board, dry_run().operand("text", "x")).await?;
    match Document::read(by_argument)? {
        refusal if refusal.failed() => Ok(StdinTrial::Refused(refusal)),
        _ => Err(Failure::argument("description", NEEDS_STDIN)),
    }
}

async fn run(
    launcher: &Launcher,
    tack: &Installation,
    board: &Board,
    command: Command,
) -> Result<Output, Failure> {
    let line = CommandLine::of(&command, board.db.as_deref(), tack.program.quoted)?;
    launcher.prepare(tack, line, Some(board), false).await?.send()?.output().await
}
