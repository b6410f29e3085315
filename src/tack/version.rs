//! tack's release number.

use std::fmt;

use super::{
    Installation, Launcher, command_line::CommandLine, errors, process::Output, program::quote,
};
use crate::error::Failure;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads `tack (tackboard) X.Y.Z`, which no other program prints.
    pub(super) fn parse(stdout: &[u8]) -> Option<Self> {
        let text = str::from_utf8(stdout).ok()?.strip_prefix("tack (tackboard) ")?;
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Asks each installation once, and caches the answer.
pub async fn version_of(launcher: &Launcher, tack: &Installation) -> Result<Version, Failure> {
    let read = || async {
        let output = ask(launcher, tack).await?;
        Version::parse(&output.stdout).ok_or_else(|| errors::no_document(&output))
    };
    tack.version.get_or_try_init(read).await.copied()
}

/// Runs `tack --version`.
pub(super) async fn ask(launcher: &Launcher, tack: &Installation) -> Result<Output, Failure> {
    // No shell changes this word, but the quotes let `doctor` notice a needless --quote-args.
    let word = if tack.program.quoted { quote("--version") } else { "--version".into() };
    let line = CommandLine::new(vec![word]);
    launcher.prepare(tack, line, None, false).await?.send()?.output().await
}
