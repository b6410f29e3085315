//! Working in a copy without obeying what an agent has put there.
//!
//! git's settings can name a command in many ways, and each release adds more. So for the length of
//! each of our commands, the copy's settings are set aside and ours take their place. `run` itself
//! is in no sandbox, so it follows no link out of the copy.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

const SETTINGS: &str = "config";
const SETTINGS_SET_ASIDE: &str = "config.set-aside";

#[derive(Clone)]
pub struct Untrusted {
    pub top: PathBuf,
    /// The text of `.git/config` as we wrote it.
    pub our_settings: Arc<str>,
}

/// Puts the agent's settings back when it is dropped. After a crash, the next one does.
pub struct OurSettings {
    git_dir: PathBuf,
}

impl Untrusted {
    /// `repository` is the copy's top, or that of a submodule in it.
    pub fn use_our_settings(&self, repository: &Path) -> io::Result<OurSettings> {
        let in_use = OurSettings { git_dir: self.git_dir_of(repository)? };
        let settings = in_use.git_dir.join(SETTINGS);
        if read(&settings).as_deref() != Some(&self.our_settings) {
            if settings.symlink_metadata().is_ok() {
                fs::rename(&settings, in_use.git_dir.join(SETTINGS_SET_ASIDE))?;
            }
            self.write(&settings, self.our_settings.as_bytes())?;
        }
        Ok(in_use)
    }

    /// Refuses a repository that leads out of the copy, or takes its settings from another.
    pub fn git_dir_of(&self, repository: &Path) -> io::Result<PathBuf> {
        let mut git_dir = repository.join(".git");
        if let Some(link) = read(&git_dir).filter(|_| repository != self.top) {
            git_dir = repository.join(link.trim_start_matches("gitdir:").trim());
        }
        let git_dir = self.inside(&git_dir)?;
        if !git_dir.is_dir() || git_dir.join("commondir").symlink_metadata().is_ok() {
            let repository = repository.display();
            return Err(io::Error::other(format!("{repository} is no repository of its own")));
        }
        Ok(git_dir)
    }

    /// Replaces a file in one step. Only its owner can read it.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.inside(&path.with_file_name(""))?)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    }

    /// The path without its links, if that is in the copy.
    fn inside(&self, path: &Path) -> io::Result<PathBuf> {
        let real = path.canonicalize()?;
        if !real.starts_with(self.top.canonicalize()?) {
            return Err(io::Error::other(format!("{} leads out of its copy", path.display())));
        }
        Ok(real)
    }
}

impl Drop for OurSettings {
    fn drop(&mut self) {
        let _ = fs::rename(self.git_dir.join(SETTINGS_SET_ASIDE), self.git_dir.join(SETTINGS));
    }
}

/// The text of a plain file. A link could lead anywhere, and a pipe would never end.
pub fn read(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into())
}
