//! The tack that was found, and whether it has changed since.

use std::time::{Duration, Instant, SystemTime};

use tokio::sync::OnceCell;

use super::{
    Program, Version,
    console_script::{self, Python},
};

/// An upgrade behind a wrapper changes no file that the server can see.
const WRAPPER_RECHECK_INTERVAL: Duration = Duration::from_secs(60);

pub struct Installation {
    pub program: Program,
    /// Set if the program is tackboard's own script, and not a wrapper.
    pub python: Option<Python>,
    pub(super) version: OnceCell<Version>,
    modified: Option<SystemTime>,
    found: Instant,
}

impl Installation {
    pub fn of(program: Program) -> Self {
        let (modified, python) = (modified(&program), console_script::interpreter(&program));
        Self { program, python, version: OnceCell::new(), modified, found: Instant::now() }
    }

    pub(super) fn is_current(&self) -> bool {
        modified(&self.program) == self.modified
            && match &self.python {
                Some(python) => python.path.exists(),
                None => self.found.elapsed() < WRAPPER_RECHECK_INTERVAL,
            }
    }
}

fn modified(program: &Program) -> Option<SystemTime> {
    program.path.metadata().ok()?.modified().ok()
}
