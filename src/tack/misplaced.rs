//! Paths at which a new board would be a mistake.

use std::path::{Path, PathBuf};

use super::{Board, BoardFile, Launcher, location::local_file};
use crate::paths::expand_home;

#[derive(Debug, thiserror::Error)]
#[error("{cause}. {fix}")]
pub struct Misplaced {
    pub cause: String,
    pub fix: String,
}

pub async fn misplaced(launcher: &Launcher, board: &Board) -> Option<Misplaced> {
    if launcher.installation().await.is_ok_and(|tack| tack.program.is_remote()) {
        return None;
    }
    let file = local_file(launcher, board)?;
    let db = &file.written;
    if let Some(kind) = foreign_kind(db) {
        return Some(Misplaced {
            cause: format!("`{db}` is {kind}, and here it means {}", file.path.display()),
            fix: "Write the board's path as this system does, with nothing around it.".into(),
        });
    }
    let shared = in_main_worktree(&file)?;
    let named_by = file.config.as_deref().unwrap_or(Path::new("--db")).display();
    Some(Misplaced {
        cause: format!(
            "{named_by} has the relative path `{db}`, so this git worktree gets a board of its \
                 own, which agents in other worktrees never see"
        ),
        fix: format!("Give every worktree one absolute path, such as --db {}.", shared.display()),
    })
}

/// What `db` looks like, if it is no ordinary path of this system.
pub(super) fn foreign_kind(db: &str) -> Option<&'static str> {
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
    let (db, base) = (expand_home(&file.written), &file.base);
    let root = base.ancestors().find(|dir| dir.join(".git").exists())?;
    let link = std::fs::read_to_string(root.join(".git")).ok()?;
    let git_dir = root.join(link.strip_prefix("gitdir:")?.trim());
    // A submodule has no such file.
    let common = std::fs::read_to_string(git_dir.join("commondir")).ok()?;
    let common = git_dir.join(common.trim()).canonicalize().ok()?;
    let shared = common.parent()?.join(base.strip_prefix(root).ok()?).join(db);
    let resolved = |path: &Path| {
        let existing = path.ancestors().find(|dir| dir.exists())?;
        Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?))
    };
    (resolved(&shared) != resolved(&file.path)).then_some(shared)
}
