//! Replacing a file in one step, so that a reader sees either the old text or the new.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

/// Who may read the file afterwards.
#[derive(PartialEq)]
pub enum Readers {
    /// The same as before, or for a new file whoever the umask allows.
    Unchanged,
    #[allow(dead_code, reason = "not every build has an extra that uses it")]
    OwnerOnly,
}

/// Symbolic links and the file's owner stay as they are.
pub fn write(path: &Path, text: &str, readers: Readers) -> io::Result<()> {
    let path = link_target(path);
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut new = match readers {
        Readers::Unchanged => tempfile::Builder::new().make_in(folder, |new| File::create_new(new)),
        Readers::OwnerOnly => tempfile::NamedTempFile::new_in(folder),
    }?;
    if let Ok(old) = path.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // After `sudo`, the owner could otherwise no longer use the file. For any other user
            // this may fail, and need not succeed.
            let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        }
        if readers == Readers::Unchanged {
            new.as_file().set_permissions(old.permissions())?;
        }
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}

/// Unlike `canonicalize`, this follows a link to a file that does not exist yet. It stops where the
/// system would, in case the links form a loop.
pub fn link_target(path: &Path) -> PathBuf {
    let follow = |path: &PathBuf| Some(path.with_file_name("").join(path.read_link().ok()?));
    std::iter::successors(Some(path.into()), follow).take(40).last().unwrap_or_default()
}
