//! Harmless questions that show how tack is run, and what a wrapper does to its input.

use serde_json::Value;

use super::{Board, Command, Document, Installation, Launcher, line::Line, process::Output};
use crate::error::Failure;

/// Any shell changes this, and none is harmed by it.
const AWKWARD: &str = "-two  spaces 'a\nb' \"c\" \\d $HOME $(echo e) {f,g} é日本🦀";
const NEEDS_STDIN: &str = "can reach tack only on stdin (it is very long, is exactly `--`, or holds \
    NUL), and TACK_CMD drops stdin. Change the text, or add `-i` to `docker exec`";

impl Launcher {
    pub async fn can_fork(&self, tack: &Installation) -> Result<bool, Failure> {
        Ok(self.fork(tack, &self.directory(None)?).await?.is_some())
    }

    /// Has tack echo awkward text. The inner error is tack's own, where it could not.
    pub async fn keeps_text(
        &self,
        tack: &Installation,
        board: &Board,
    ) -> Result<Result<bool, Value>, Failure> {
        let echo = Command::new("memo --dry-run").option("append", [AWKWARD]);
        let document = Document::read(self.probe(tack, board, echo).await?)?;
        if document.failed() && document.error_code() != Some("usage") {
            return Ok(Err(document.error));
        }
        let echoed = document.parse::<Value>()?;
        Ok(Ok(echoed["memo"]["text"].as_str().is_some_and(|memo| memo.ends_with(AWKWARD))))
    }

    /// Behind a wrapper that drops stdin, tack would store an empty description and report success.
    pub(super) async fn ensure_stdin_arrives(
        &self,
        tack: &Installation,
        board: &Board,
    ) -> Result<Result<(), Document>, Failure> {
        let dry_run = || Command::new("memo --dry-run --force --reason=probe");
        let piped = self.probe(tack, board, dry_run().words("--file=-").stdin("x")).await?;
        if piped.exit_code() == Some(0) {
            return Ok(Ok(()));
        }
        let without =
            Document::read(self.probe(tack, board, dry_run().operand("text", "x")).await?)?;
        if without.failed() {
            Ok(Err(without))
        } else {
            Err(Failure::argument("description", NEEDS_STDIN))
        }
    }

    async fn probe(
        &self,
        tack: &Installation,
        board: &Board,
        command: Command,
    ) -> Result<Output, Failure> {
        let line = Line::of(&command, board.db.as_deref(), tack.program.quoted)?;
        self.prepare(tack, line, self.directory(Some(board))?, false).await?.send()?.output().await
    }
}
