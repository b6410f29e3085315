//! Where `run` keeps worktrees, logs and locks. Runs that share a board share this folder.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use super::{board::Task, process::Tags};

#[derive(Clone)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn create(path: &Path) -> io::Result<Self> {
        for part in ["logs", "locks", "worktrees"] {
            fs::create_dir_all(path.join(part))?;
        }
        // The board, and so this folder, may be inside the repository.
        fs::write(path.join(".gitignore"), "*\n")?;
        Ok(Self(path.into()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn lock_file(&self, name: &str) -> io::Result<File> {
        File::options().read(true).append(true).create(true).open(self.0.join("locks").join(name))
    }

    /// A lock that other runs respect too. It ends when the file is closed, also by a crash.
    pub async fn lock(&self, name: &str) -> io::Result<File> {
        let file = self.lock_file(name)?;
        tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
    }

    pub fn log(&self, task: &Task, writer: &str) -> PathBuf {
        self.0.join("logs").join(format!("{}-{writer}.log", task.id))
    }

    pub fn worktrees(&self, task: &Task) -> PathBuf {
        self.0.join("worktrees").join(task.unique_name())
    }

    /// The id of each task that has worktrees, and their folder.
    pub fn tasks_with_worktrees(&self) -> io::Result<impl Iterator<Item = (String, PathBuf)>> {
        let folders = fs::read_dir(self.0.join("worktrees"))?.flatten();
        let id = |dir: &fs::DirEntry| Some(dir.file_name().to_str()?.rsplit_once('-')?.0.into());
        Ok(folders.filter_map(move |dir| Some((id(&dir)?, dir.path()))))
    }

    /// Finds the processes of this board that have all of `variables`.
    pub fn tags(&self, variables: &[(&'static str, &str)]) -> Tags {
        let variables = variables.iter().map(|(name, value)| (*name, value.into()));
        Tags(variables.chain([("TACKBOARD_RUN_DIR", self.0.clone().into())]).collect())
    }
}
