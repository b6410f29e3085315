//! A board, and where tack will find it. The place is for reports and for watching only: tack is
//! given the path as the user wrote it, and the file is never opened here.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{Cached, Launcher};
use crate::paths::{expand_home, holds_variable};

pub struct Board {
    /// Set where the server has `--board`.
    pub name: Option<String>,
    /// `None` leaves it to the nearest `.tackboard.toml`.
    pub db: Option<String>,
    pub source: Source,
    /// Whether `--init` has seen to it.
    pub created: Cached<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Settings,
    Attached,
}

pub struct BoardFile {
    pub path: PathBuf,
    /// The `.tackboard.toml` that named it, unless a flag did.
    pub config: Option<PathBuf>,
    /// The path as it was written, and the directory from which it counts.
    pub(super) written: (String, PathBuf),
}

pub type Stamp = [Option<(u64, SystemTime)>; 2];

/// tack's own `.tackboard.toml`.
pub struct ConfigFile {
    pub path: PathBuf,
    table: toml::Table,
}

impl Board {
    pub fn new(name: Option<String>, db: Option<String>, source: Source) -> Self {
        Self { name, db, source, created: Cached::default() }
    }
}

impl Launcher {
    /// `None` if no board is configured, or if it may be on the far side of a wrapper.
    pub async fn locate(&self, board: &Board) -> Option<BoardFile> {
        let file = self.configured(board)?;
        let is_local = self.installation().await.ok().is_none_or(|tack| {
            !tack.program.is_remote() && (tack.python.is_some() || file.path.exists())
        });
        is_local.then_some(file)
    }

    /// False also where we cannot see it.
    pub async fn finds(&self, board: &Board) -> bool {
        self.locate(board).await.is_some_and(|file| file.path.exists())
    }

    /// Where it is if tack sees our file system.
    pub(super) fn configured(&self, board: &Board) -> Option<BoardFile> {
        let (db, base, config) = match &board.db {
            Some(db) if holds_variable(db) => return None,
            Some(db) => (db.clone(), self.directory(Some(board)).ok()?, None),
            None => {
                let config = self.config_file()?;
                (config.get("db")?.into(), config.path.parent()?.into(), Some(config.path))
            }
        };
        let path = std::path::absolute(base.join(expand_home(&db))).ok()?;
        Some(BoardFile { path, config, written: (db, base) })
    }

    /// The one that tack reads, with or without `--db`.
    pub fn config_file(&self) -> Option<ConfigFile> {
        let dir = self.directory(None).ok()?.canonicalize().ok()?;
        let mut files = dir.ancestors().map(|dir: &Path| dir.join(".tackboard.toml"));
        let path = files.find(|file| file.is_file())?;
        let table = std::fs::read_to_string(&path).ok()?.parse().unwrap_or_default();
        Some(ConfigFile { path, table })
    }
}

impl ConfigFile {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.table.get("tackboard")?.get(key)?.as_str()
    }
}

impl BoardFile {
    /// Differs after every write. A read makes and removes an empty write-ahead log, which must not
    /// count, or waiters would keep waking each other.
    pub fn stamp(&self) -> Option<Stamp> {
        let board = self.path.canonicalize().ok()?;
        let mut log = board.clone().into_os_string();
        log.push("-wal");
        Some([board, log.into()].map(|file| {
            let file = file.metadata().ok().filter(|file| file.len() > 0)?;
            Some((file.len(), file.modified().ok()?))
        }))
    }
}
