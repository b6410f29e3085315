//! A board that the server serves.

use super::Cached;

pub struct Board {
    /// Its name in `--board`, if the server has that flag.
    pub name: Option<String>,
    /// Its path as the user wrote it. With `None`, tack reads the nearest `.tackboard.toml`.
    pub db: Option<String>,
    pub source: Source,
    /// Set once `--init` has created or found it.
    pub created: Cached<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Settings,
    Attached,
}

impl Board {
    pub fn new(name: Option<String>, db: Option<String>, source: Source) -> Self {
        Self { name, db, source, created: Cached::default() }
    }
}
