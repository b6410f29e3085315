//! What `--setup` has done to a copy, which is no agent's work.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    Copy, Purpose,
    copy::{CHECKOUT_MARK, SET_UP_MARK},
    untrusted,
};
use crate::extras::run::Obstacle;

/// In a task's folder: the paths that the set-up has made in its workers' copies, each before a NUL.
const MADE_BY_SET_UP: &str = "made-by-set-up";
/// In `.git`, once a copy goes to a second worker.
const USED_MARK: &str = "tackboard-used";

/// The files that the set-up has made for a task's workers, and the ignored folders.
pub struct MadeBySetUp {
    paths: BTreeSet<PathBuf>,
    record: PathBuf,
    /// The workers' copy, which may be gone.
    top: PathBuf,
    /// When that copy was ready for its first agent.
    ended: Option<SystemTime>,
}

impl Copy {
    pub fn is_set_up(&self) -> bool {
        self.git_dir().join(SET_UP_MARK).exists()
    }

    /// A reviewer's mark holds what the set-up did to tracked files, as a patch.
    pub async fn mark_set_up(&self) -> Result<(), Obstacle> {
        let mut patch = String::new();
        match self.purpose {
            // In a used copy, a new file may as well be an earlier worker's.
            Purpose::Work if !self.git_dir().join(USED_MARK).exists() => {
                let mut made = MadeBySetUp::read(self.path());
                made.paths.extend(self.untracked_and_ignored().await?);
                made.write()?;
            }
            Purpose::Review => patch = self.uncommitted_patch().await?,
            _ => {}
        }
        Ok(self.files.write(&self.git_dir().join(SET_UP_MARK), patch.as_bytes())?)
    }

    pub(super) fn mark_used(&self) -> io::Result<()> {
        self.files.write(&self.git_dir().join(USED_MARK), b"")
    }

    /// A set-up often rewrites a tracked file, such as a lock file.
    pub(super) async fn is_as_set_up(&self) -> Result<bool, Obstacle> {
        let by_set_up = untrusted::read(&self.git_dir().join(SET_UP_MARK)).unwrap_or_default();
        Ok(self.uncommitted_patch().await? == by_set_up)
    }

    async fn uncommitted_patch(&self) -> Result<String, Obstacle> {
        let diff = ["diff-index", "--patch", "--full-index", "--ignore-submodules=dirty"];
        self.git.run(&[&diff[..], &["HEAD", "--"]].concat()).await
    }

    async fn untracked_and_ignored(&self) -> Result<Vec<PathBuf>, Obstacle> {
        let status = self.git.status(&["--untracked-files=all", "--ignored=matching"]).await?;
        let new = status.into_iter().filter(|it| ["??", "!!"].contains(&it.code.as_str()));
        Ok(new.map(|entry| entry.path.into()).collect())
    }
}

impl MadeBySetUp {
    /// `top` is the place of the workers' copy.
    pub fn read(top: &Path) -> Self {
        let record = top.with_file_name(MADE_BY_SET_UP);
        let listed = fs::read_to_string(&record).unwrap_or_default();
        let paths = listed.split_terminator('\0').map(Into::into).collect();
        // A set-up can fail just because the task has committed what it makes.
        let marks = [SET_UP_MARK, CHECKOUT_MARK].map(|mark| top.join(".git").join(mark));
        let ended = marks.iter().find_map(|mark| modified(mark));
        Self { paths, record, top: top.into(), ended }
    }

    fn write(&self) -> io::Result<()> {
        let listed: String =
            self.paths.iter().map(|path| format!("{}\0", path.display())).collect();
        fs::write(&self.record, listed)
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// `file`, or the folder that it is in, if the set-up made it and no agent has written it since.
    pub fn find<'a>(&self, file: &'a str) -> Option<&'a Path> {
        let made = Path::new(file).ancestors().find(|path| self.paths.contains(*path))?;
        (!self.is_rewritten(Path::new(file))).then_some(made)
    }

    /// A file that an agent has rewritten, such as a new lock file, stays its own in later copies.
    pub fn forget_rewritten(&mut self) -> io::Result<()> {
        let is_agents = |path: &&PathBuf| self.top.join(path).is_file() && self.is_rewritten(path);
        let rewritten: BTreeSet<_> = self.paths.iter().filter(is_agents).cloned().collect();
        if rewritten.is_empty() {
            return Ok(());
        }
        self.paths = &self.paths - &rewritten;
        self.write()
    }

    /// A link or a `.env` file is never the agent's, although a stash or an edit makes it look so.
    fn is_rewritten(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_env_file = name.ends_with(".env") || name.starts_with(".env.");
        let file = self.top.join(path);
        !is_env_file && !file.is_symlink() && modified(&file) > self.ended
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|found| found.modified()).ok()
}
