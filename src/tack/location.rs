//! Where tack will find a board. This is only for reports and for watching the file: tack is given
//! the path as the user wrote it, and the server never opens the board.

use std::path::{Path, PathBuf};

use super::{Board, Launcher};
use crate::paths::{expand_home, holds_variable, read_text};

pub struct BoardFile {
    pub path: PathBuf,
    /// The `.tackboard.toml` that named it, unless a flag did.
    pub config: Option<PathBuf>,
    /// The path as the user wrote it.
    pub(super) written: String,
    /// The directory that `written` is relative to.
    pub(super) base: PathBuf,
}

/// tack's own `.tackboard.toml`.
pub struct ConfigFile {
    pub path: PathBuf,
    table: toml::Table,
}

/// `None` if no board is configured, or if a wrapper may run tack on another file system.
pub async fn locate(launcher: &Launcher, board: &Board) -> Option<BoardFile> {
    let file = local_file(launcher, board)?;
    let is_local = launcher.installation().await.ok().is_none_or(|tack| {
        !tack.program.is_remote() && (tack.python.is_some() || file.path.exists())
    });
    is_local.then_some(file)
}

/// Also false if the board is on a file system that the server cannot see.
pub async fn board_exists(launcher: &Launcher, board: &Board) -> bool {
    locate(launcher, board).await.is_some_and(|file| file.path.exists())
}

/// Where the board is, assuming that tack and the server share a file system.
pub(super) fn local_file(launcher: &Launcher, board: &Board) -> Option<BoardFile> {
    let (written, base, config) = match &board.db {
        Some(db) if holds_variable(db) => return None,
        Some(db) => (db.clone(), launcher.directory(Some(board)).ok()?, None),
        None => {
            let config = config_file(launcher)?;
            (config.get("db")?.into(), config.path.parent()?.into(), Some(config.path))
        }
    };
    let path = std::path::absolute(base.join(expand_home(&written))).ok()?;
    Some(BoardFile { path, config, written, base })
}

/// The `.tackboard.toml` that tack reads, which it does even when it is given `--db`.
pub fn config_file(launcher: &Launcher) -> Option<ConfigFile> {
    let dir = launcher.directory(None).ok()?.canonicalize().ok()?;
    let mut files = dir.ancestors().map(|dir: &Path| dir.join(".tackboard.toml"));
    let path = files.find(|file| file.is_file())?;
    let table = read_text(&path).unwrap_or_default().parse().unwrap_or_default();
    Some(ConfigFile { path, table })
}

impl ConfigFile {
    pub fn value(&self, key: &str) -> Option<&toml::Value> {
        self.table.get("tackboard")?.get(key)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.value(key)?.as_str()
    }

    /// tack reads only UTF-8 with no byte order mark, which is not what Windows PowerShell writes.
    pub fn has_wrong_encoding(&self) -> bool {
        let bytes = std::fs::read(&self.path).unwrap_or_default();
        !str::from_utf8(&bytes).is_ok_and(|text| !text.starts_with('\u{feff}'))
    }
}
