//! Where tack will find a board, and whether that place looks like a mistake.
//!
//! This is only for messages and for watching the file. tack is given the path as the user wrote it,
//! and the server never opens the board.

use std::path::{Path, PathBuf};

use super::{Board, Launcher};
use crate::{
    error::Problem,
    paths::{common_git_dir, expand_home, holds_variable, read_text, resolved},
};

pub const CONFIG_FILE: &str = ".tackboard.toml";

pub struct BoardFile {
    pub path: PathBuf,
    /// The `.tackboard.toml` that named it, unless a flag did.
    pub config: Option<PathBuf>,
    /// The path as the user wrote it.
    written: String,
    /// The directory that `written` is relative to.
    base: PathBuf,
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
fn local_file(launcher: &Launcher, board: &Board) -> Option<BoardFile> {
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
    let mut files = dir.ancestors().map(|dir: &Path| dir.join(CONFIG_FILE));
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

    /// All that it sets besides the board.
    pub fn other_keys(&self) -> toml::Table {
        let keys = self.table.get("tackboard").and_then(toml::Value::as_table);
        keys.into_iter()
            .flatten()
            .filter(|(key, _)| *key != "db")
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }

    /// tack reads only UTF-8 with no byte order mark, which is not what Windows PowerShell writes.
    pub fn has_wrong_encoding(&self) -> bool {
        let bytes = std::fs::read(&self.path).unwrap_or_default();
        !str::from_utf8(&bytes).is_ok_and(|text| !text.starts_with('\u{feff}'))
    }
}

/// `Some` if this user cannot write where tack must. SQLite's own error names neither file nor cause.
pub async fn unwritable(launcher: &Launcher, board: &Board) -> Option<Problem> {
    let file = locate(launcher, board).await?.path;
    let file = file.canonicalize().unwrap_or(file);
    let folder = file.ancestors().skip(1).find(|folder| folder.exists())?;
    if is_read_only(folder) {
        let cause = format!(
            "The folder {} is read-only for this user, and even to read {}, tack makes files there",
            folder.display(),
            file.display()
        );
        return Some(Problem::new(cause, "Make that folder writable, or move the board."));
    }
    let mut files = ["", "-wal", "-shm"].into_iter().map(|suffix| with_suffix(&file, suffix));
    let file = files.find(|file| file.exists() && is_read_only(file))?;
    let cause = format!("{} is read-only for this user", file.display());
    Some(Problem::new(cause, "Make it writable, and any -wal and -shm file beside the board."))
}

/// SQLite names the files that it keeps beside a board in this way.
pub fn with_suffix(board: &Path, suffix: &str) -> PathBuf {
    let mut name = board.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn is_read_only(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err();
    // On Windows a folder's read-only mark forbids nothing.
    #[cfg(not(unix))]
    return path.metadata().is_ok_and(|file| file.is_file() && file.permissions().readonly());
}

/// `Some` if a new board at this path would be a mistake.
pub async fn misplaced(launcher: &Launcher, board: &Board) -> Option<Problem> {
    if launcher.installation().await.is_ok_and(|tack| tack.program.is_remote()) {
        return None;
    }
    let file = local_file(launcher, board)?;
    let db = &file.written;
    if let Some(kind) = foreign_kind(db) {
        return Some(Problem {
            cause: format!("`{db}` is {kind}, and here it means {}", file.path.display()),
            fix: "Write the board's path as this system does, with nothing around it.".into(),
        });
    }
    let shared = in_main_worktree(&file)?;
    let named_by = file.config.as_deref().unwrap_or(Path::new("--db")).display();
    Some(Problem {
        cause: format!(
            "{named_by} has the relative path `{db}`, so this git worktree gets a board of its \
             own, which agents in other worktrees never see"
        ),
        fix: format!("Give every worktree one absolute path, such as --db {}.", shared.display()),
    })
}

/// What `db` looks like, if it is no ordinary path of this system.
fn foreign_kind(db: &str) -> Option<&'static str> {
    let has_drive =
        matches!(db.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic());
    let is_windows_path =
        has_drive || [r"\\", r".\", r"..\", r"~\"].iter().any(|start| db.starts_with(start));
    Some(match db {
        _ if cfg!(not(windows)) && is_windows_path => "a Windows path",
        _ if cfg!(windows) && db.starts_with('/') && !db.starts_with("//") => "a Unix path",
        _ if db.contains("://") => "a URL",
        _ if db.starts_with(['"', '\'']) || db.trim() != db => "wrapped in quotes or spaces",
        _ => return None,
    })
}

/// In a linked git worktree: the other file that the same path names in the main worktree.
fn in_main_worktree(file: &BoardFile) -> Option<PathBuf> {
    let db = expand_home(&file.written);
    let base = &file.base;
    let root = base.ancestors().find(|dir| dir.join(".git").exists())?;
    // A submodule has such a link too, but to a folder under `modules`.
    let link = std::fs::read_to_string(root.join(".git")).ok()?;
    let common = common_git_dir(root).filter(|_| link.contains("/worktrees/"))?;
    let shared = common.parent()?.join(base.strip_prefix(root).ok()?).join(db);
    (resolved(&shared) != resolved(&file.path)).then_some(shared)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_the_start_of_a_path_makes_it_foreign() {
        for db in
            [r"C:\boards\a.db", "d:/a.db", r"\\host\a.db", "sqlite:///a.db", "\"/a.db\"", "a.db "]
        {
            assert!(foreign_kind(db).is_some(), "{db}");
        }
        for db in ["/boards/a.db", r"odd\name/a.db", "ab:/c.db", "~/it's.db"] {
            assert_eq!(foreign_kind(db), None, "{db}");
        }
    }
}
