//! Replacing a file's text in one step, and nothing else about the file.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = target(path);
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only root would otherwise lock its owner out.
            let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}

/// Unlike `canonicalize`, this follows a link to a file that is not there yet. Reading the file has
/// already ruled out a loop.
fn target(path: &Path) -> PathBuf {
    path.read_link().map_or(path.into(), |link| target(&path.with_file_name("").join(link)))
}
