//! Harmless questions that show what a wrapper does to tack's input.

use serde_json::Value;

use super::{Command, Document, Program, Tack, Version, command::Line, document::bad_output};
use crate::error::Failure;

/// Any shell changes this, and none is harmed by it.
const AWKWARD: &str = "-two  spaces 'a\nb' \"c\" \\d $HOME $(echo e) {f,g} é日本🦀";

impl Tack {
    pub async fn version(&self, program: &Program) -> Result<Version, Failure> {
        let _slot = self.slots.take().await?;
        let output = self.execute(program, Line::plain("--version", program.quoted)).await?;
        Version::announced(&output.stdout).ok_or_else(|| bad_output(&output))
    }

    /// Has tack echo awkward text. The inner error is tack's own, where it could not.
    pub async fn keeps_text(&self, program: &Program) -> Result<Result<bool, Value>, Failure> {
        let _slot = self.slots.take().await?;
        let echo = Command::new("memo --dry-run").option("text", "--append", AWKWARD);
        let document = Document::read(self.probe(program, echo).await?)?;
        if document.failed() && document.error["code"] != "usage" {
            return Ok(Err(document.error));
        }
        let echoed = document.parse::<Value>()?;
        Ok(Ok(echoed["memo"]["text"].as_str().is_some_and(|memo| memo.ends_with(AWKWARD))))
    }

    /// Behind a wrapper that drops stdin, tack would store an empty description and report success.
    /// The inner error is tack's own, where it could not be asked.
    pub(super) async fn passes_stdin(
        &self,
        program: &Program,
    ) -> Result<Result<bool, Document>, Failure> {
        let dry_run = || Command::new("memo --dry-run --force --reason=probe");
        if self.probe(program, dry_run().words("--file=-").stdin("x")).await?.status.success() {
            return Ok(Ok(true));
        }
        let without_stdin =
            Document::read(self.probe(program, dry_run().operand("text", "x")).await?)?;
        Ok(if without_stdin.failed() { Err(without_stdin) } else { Ok(false) })
    }

    async fn probe(&self, program: &Program, command: Command) -> Result<super::Output, Failure> {
        self.execute(program, command.line(self.settings.db.as_deref(), program.quoted)?).await
    }
}
