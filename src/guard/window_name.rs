//! A name for a server that was given none: its client's, and a number, as in `claude-code-2`.
//!
//! tack lets one name claim a task twice, so two windows must never share one. A server holds its
//! name by file locks, which the system frees however the process ends.
//!
//! The lock is beside the board, where every server of that board finds it. A server that cannot
//! tell which board it will write to holds its name on all boards instead, by an exclusive lock in
//! the user's state folder. The others take a shared lock there, and so give way to it.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{paths::state_folder, tack::with_suffix};

/// Leaves room for the number and for a sub-agent's name, in the 64 characters that tack allows.
const MAX_STEM_BYTES: usize = 24;

/// Another server can have this name once it is dropped.
pub struct WindowName {
    pub name: String,
    _locks: Vec<File>,
}

impl WindowName {
    /// `boards` has the files of the boards that are served, if all of them are known.
    pub fn take(client: &str, boards: Option<&[PathBuf]>) -> Self {
        let stem = stem(client);
        let for_all_boards = state_folder().map(|folder| folder.join("names"));
        let on_these_boards = || {
            let folders = boards?.iter().map(|board| folder_beside(board).ok());
            first_free(&stem, &folders.collect::<Option<Vec<_>>>()?, for_all_boards.as_deref()).ok()
        };
        let on_all_boards = || first_free(&stem, &[for_all_boards.clone()?], None).ok();
        on_these_boards().or_else(on_all_boards).unwrap_or_else(|| {
            let name = format!("{stem}-p{}", std::process::id());
            say!(
                "no lock file can be made, so this server is {name} only until it ends; for a \
                 lasting name, give --agent"
            );
            Self { name, _locks: Vec::new() }
        })
    }
}

/// A client may call itself anything, and tack takes only a few characters.
fn stem(client: &str) -> String {
    let client = client.to_ascii_lowercase();
    let words = client.trim_end_matches("-mcp-client").split(|c: char| !c.is_ascii_alphanumeric());
    let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    stem.truncate(MAX_STEM_BYTES);
    if stem.is_empty() { "agent".into() } else { stem.trim_end_matches('-').into() }
}

fn folder_beside(board: &Path) -> io::Result<PathBuf> {
    let folder = with_suffix(board, "-names");
    if fs::create_dir(&folder).is_ok() {
        // Whoever else may write to the board needs a name too.
        fs::set_permissions(&folder, board.with_file_name("").metadata()?.permissions())?;
        fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

/// Takes the first name that gets an exclusive lock in each folder of `alone`, and a shared lock in
/// the folder `shared`.
fn first_free(stem: &str, alone: &[PathBuf], shared: Option<&Path>) -> io::Result<WindowName> {
    let parent = parent_id().to_string();
    // A window that reconnects gets its old name back, and with it its claims.
    let earlier = alone.first().map(|folder| held_before(&parent, stem, folder));
    let numbered = (1..u32::MAX).map(|number| format!("{stem}-{number}"));
    for name in earlier.into_iter().flatten().chain(numbered) {
        let locks = alone.iter().map(|folder| lock(folder, &name, File::try_lock));
        let Some(mut locks) = locks.collect::<io::Result<Option<Vec<_>>>>()? else { continue };
        let with_others = shared.map(|folder| lock(folder, &name, File::try_lock_shared));
        if let Some(Ok(None)) = with_others {
            continue;
        }
        for file in &mut locks {
            // Another user's file can be locked, but not written.
            let _ = file.set_len(0).and_then(|()| file.write_all(parent.as_bytes()));
        }
        locks.extend(with_others.and_then(Result::ok).flatten());
        return Ok(WindowName { name, _locks: locks });
    }
    Err(io::ErrorKind::ResourceBusy.into())
}

/// The names whose last holder was started by `parent`, newest first.
fn held_before(parent: &str, stem: &str, folder: &Path) -> Vec<String> {
    let held = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        name.strip_prefix(stem)?.strip_prefix('-')?.parse::<u32>().ok()?;
        let written = file.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        (fs::read_to_string(file.path()).ok()? == parent).then_some((written, name))
    };
    let mut held: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().filter_map(held).collect();
    held.sort();
    held.into_iter().rev().map(|(_, name)| name).collect()
}

/// `None` if another server has the name.
fn lock(
    folder: &Path,
    name: &str,
    try_lock: fn(&File) -> Result<(), TryLockError>,
) -> io::Result<Option<File>> {
    fs::create_dir_all(folder)?;
    let path = folder.join(name);
    // The file is written to, so a link must not lead that elsewhere.
    if path.is_symlink() {
        return Ok(None);
    }
    let writable = File::options().write(true).create(true).truncate(false).open(&path);
    let file = writable.or_else(|_| File::open(&path))?;
    match try_lock(&file) {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

#[cfg(unix)]
use std::os::unix::process::parent_id;

/// 0 if it cannot be found.
#[cfg(not(unix))]
fn parent_id() -> u32 {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

    let me = Pid::from_u32(std::process::id());
    let Ok(mut system) = System::new() else { return 0 };
    let only_me = ProcessesToUpdate::Some(&[me]);
    system.refresh_processes_specifics(only_me, false, ProcessRefreshKind::nothing());
    system.process(me).and_then(|me| me.parent()).map_or(0, Pid::as_u32)
}

#[cfg(test)]
#[test]
fn any_clients_name_gives_a_valid_actor() {
    for (client, expected) in [
        ("claude-code", "claude-code"),
        ("codex-mcp-client", "codex"),
        ("gemini-cli-mcp-client", "gemini-cli"),
        ("Visual Studio Code - Insiders", "visual-studio-code-insid"),
        ("abcdefghijklmnopqrstuvw xyz", "abcdefghijklmnopqrstuvw"),
        ("../@scope/a:b\0\n", "scope-a-b"),
        ("--", "agent"),
        ("通义灵码", "agent"),
        ("", "agent"),
    ] {
        assert_eq!(stem(client), expected);
        assert!(crate::settings::agent_name(&format!("{expected}-1")).is_ok());
    }
}
