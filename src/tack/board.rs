//! A board that the server serves, and what the server keeps in memory about it.

use std::sync::{Arc, Mutex, Weak};

use super::{Cached, Launcher, Watcher, locate};
use crate::{
    lock,
    settings::{NamedBoard, Settings},
};

pub struct Board {
    /// Its name in `--board`, if the server has that flag.
    pub name: Option<String>,
    /// Its path as the user wrote it. With `None`, tack reads the nearest `.tackboard.toml`.
    pub db: Option<String>,
    pub source: Source,
    /// Set once `--init` has created or found it.
    pub created: Cached<()>,
    /// Weak, so that a board for which nobody waits is not watched.
    watcher: Mutex<Weak<Watcher>>,
}

/// What chose a board.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Settings,
    /// A call, while the server ran.
    Attached,
}

impl Board {
    pub fn new(name: Option<String>, db: Option<String>, source: Source) -> Self {
        Self { name, db, source, created: Cached::default(), watcher: Mutex::default() }
    }

    /// The boards of `--board`, or else the one board of `--db`.
    pub fn all_of(settings: &Settings) -> Result<Vec<Arc<Self>>, String> {
        let board = |name, db| Arc::new(Self::new(name, db, Source::Settings));
        if settings.boards.is_empty() {
            return Ok(vec![board(None, settings.db.clone())]);
        }
        let mut boards: Vec<Arc<Self>> = Vec::new();
        for NamedBoard { name, db } in &settings.boards {
            if boards.iter().any(|earlier| earlier.name.as_ref() == Some(name)) {
                return Err(format!("--board names `{name}` twice"));
            }
            boards.push(board(Some(name.clone()), Some(db.clone())));
        }
        Ok(boards)
    }

    /// The board's one watcher. It runs for as long as anyone holds it.
    pub async fn watcher(&self, launcher: &Launcher) -> Arc<Watcher> {
        let file = locate(launcher, self).await;
        let mut current = lock(&self.watcher);
        let watcher = current.upgrade().unwrap_or_else(|| Watcher::start(file));
        *current = Arc::downgrade(&watcher);
        watcher
    }
}
