//! Running the `git` command, so that it survives a crash of `run`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
};

use tokio::process::Command;

use super::{folder::Folder, process::spawn_detached};
use crate::error::Fatal;

/// git in one checkout.
pub struct Git {
    pub dir: PathBuf,
    pub folder: Folder,
}

impl Git {
    pub fn at(&self, dir: &Path) -> Self {
        Self { dir: dir.into(), folder: self.folder.clone() }
    }

    /// Gives the command's stdout.
    pub async fn run(&self, args: &[&str]) -> Result<String, Fatal> {
        let mut git = Command::new("git");
        git.args(["-c", "core.quotePath=false", "-C"]).arg(&self.dir).args(args);
        // Our folder may be inside the person's checkout, which a broken worktree must not reach.
        git.env("GIT_CEILING_DIRECTORIES", self.folder.path());
        // git holds the lock itself, as its stdin. If `run` is killed, git still finishes its
        // command, and the next run waits for that.
        git.stdin(self.folder.lock("git").await?);
        // A file, because git would die of a pipe that a killed `run` had closed.
        let errors = tempfile::NamedTempFile::new()?;
        git.stdout(Stdio::piped()).stderr(errors.reopen()?);
        let mut git = spawn_detached(git)?;
        git.let_live();
        let output = git.output().await?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim_end().into());
        }
        let errors = fs::read(errors.path())?;
        Err(format!("git {}: {}", args[0], String::from_utf8_lossy(&errors).trim()).into())
    }

    /// The hash of the commit that `name` stands for.
    pub async fn commit(&self, name: &str) -> Result<String, Fatal> {
        self.run(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]).await
    }

    pub async fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.run(&["merge-base", "--is-ancestor", older, newer]).await.is_ok()
    }

    /// A line for each file with changes that are not committed.
    pub async fn uncommitted(&self) -> Result<String, Fatal> {
        self.run(&["status", "--porcelain", "--untracked-files=normal"]).await
    }

    pub async fn add_worktree(&self, path: &Path, args: &[&str]) -> Result<(), Fatal> {
        // With --force, git accepts a path that it still lists after someone deleted it.
        let add = ["worktree", "add", "--quiet", "--force", &path.to_string_lossy()];
        let added = self.run(&[&add, args].concat()).await;
        // git also fails after a whole checkout, if a hook needs files that are not committed.
        if path.join(".git").exists() { Ok(()) } else { added.map(drop) }
    }

    pub async fn remove_worktree(&self, path: &Path) -> Result<(), Fatal> {
        if path.exists() {
            self.run(&["worktree", "remove", "--force", "--force", &path.to_string_lossy()])
                .await?;
        }
        Ok(())
    }
}
