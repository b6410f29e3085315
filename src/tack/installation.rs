//! The tack that is installed: its program, its kind and its version, each found once.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tokio::sync::OnceCell;

use super::{
    Launcher, Program, Version,
    console_script::{self, Python},
    document::bad_output,
    line::Line,
    process::Output,
    program::{self, not_found},
};
use crate::error::Failure;

/// An upgrade behind a wrapper changes no file that we can see.
const WRAPPER_TRUSTED_FOR: Duration = Duration::from_secs(60);

pub struct Installation {
    pub program: Program,
    /// Set if the program is tackboard's own script, and not somebody's wrapper.
    pub python: Option<Python>,
    version: OnceCell<Version>,
    modified: Option<SystemTime>,
    found: Instant,
}

impl Installation {
    pub fn of(program: Program) -> Self {
        Self {
            modified: modified(&program.path),
            python: console_script::interpreter(&program),
            version: OnceCell::new(),
            found: Instant::now(),
            program,
        }
    }

    fn is_current(&self) -> bool {
        modified(&self.program.path) == self.modified
            && (self.python.is_some() || self.found.elapsed() < WRAPPER_TRUSTED_FOR)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

impl Launcher {
    /// A failure is not remembered, so that tack may be installed while we serve.
    pub async fn installation(&self) -> Result<Arc<Installation>, Failure> {
        let find = async {
            Ok(Arc::new(match &self.tack_cmd {
                Some(tack_cmd) => Installation::of(Program::named(tack_cmd, self.quote_args)?),
                None => self.discover().await?,
            }))
        };
        self.installed.get(|tack| tack.is_current(), find).await
    }

    async fn discover(&self) -> Result<Installation, Failure> {
        let mut causes = Vec::new();
        for path in program::candidates() {
            let mut tack = Installation::of(Program::at(path.clone(), false));
            if tack.python.is_some() {
                return Ok(tack);
            }
            // Debian has an unrelated `tack`, so a name is not enough.
            tack.program.quoted = self.quote_args;
            let words = match self.announcement(&tack).await {
                Ok(output) if Version::announced(&output.stdout).is_some() => return Ok(tack),
                Ok(output) => output.excerpts().concat(),
                Err(failure) => failure.message,
            };
            let (path, words) = (path.display(), words.trim());
            let cause = format!("{path} does not answer as tackboard's tack, but says {words:?}");
            if !causes.contains(&cause) {
                causes.push(cause);
            }
        }
        if causes.is_empty() {
            causes.push("tack is not beside this program, on PATH or in ~/.local/bin".into());
        }
        Err(not_found(&causes.join("; ")))
    }

    pub async fn version(&self) -> Result<Version, Failure> {
        self.version_of(&*self.installation().await?).await
    }

    pub async fn version_of(&self, tack: &Installation) -> Result<Version, Failure> {
        let ask = || async {
            let output = self.announcement(tack).await?;
            Version::announced(&output.stdout).ok_or_else(|| bad_output(&output))
        };
        tack.version.get_or_try_init(ask).await.copied()
    }

    async fn announcement(&self, tack: &Installation) -> Result<Output, Failure> {
        let line = Line::plain("--version", tack.program.quoted);
        self.prepare(tack, line, self.directory(None)?, false).await?.send()?.output().await
    }
}
