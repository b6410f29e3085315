//! The person's repository: where it is, and what `run` needs of it before it starts.

use std::{path::PathBuf, time::Duration};

use super::{command::Git, settings::GitSettings, upgrade};
use crate::extras::run::{Obstacle, folder::Folder, process::Tags};

/// The first part of the name of each task's branch.
pub const BRANCHES: &str = "tackboard";
/// The first with `git merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];

/// Where work starts from and lands.
pub enum Base {
    /// The branch of the run with this name.
    Own(String),
    /// A branch of the person's.
    Persons(String),
}

pub struct Repository {
    /// At the top of the person's checkout, or in a bare repository.
    pub(super) git: Git,
    /// The `.git` folder that all of the person's worktrees share.
    pub(super) common_dir: PathBuf,
    pub(super) object_format: String,
    pub(super) settings: GitSettings,
    pub(super) folder: Folder,
    /// Where in the checkout `run` was started. Agents and checks run in the same place in theirs.
    pub subfolder: String,
    /// The branch that work starts from and lands on.
    pub base: String,
}

impl Repository {
    /// `deadline` is for each git command.
    pub async fn open(
        start: PathBuf,
        base: Base,
        folder: Folder,
        tags: Tags,
        deadline: Duration,
    ) -> Result<Self, Obstacle> {
        let needs = |what: &str, error| format!("`run` needs {what} ({error})");
        let git = Git::new(start, tags, deadline);
        ensure_is_recent(&git.run(&["version"]).await?)?;
        let common_dir =
            git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
        let common_dir = common_dir.map_err(|error| needs("a git repository", error))?;
        let subfolder = git.run(&["rev-parse", "--show-prefix"]).await?;
        // A bare repository has no top.
        let top = git.run(&["rev-parse", "--show-toplevel"]).await.unwrap_or(common_dir.clone());
        let git = git.at(top.as_ref());
        let base = match base {
            Base::Persons(branch) => branch,
            Base::Own(run) => format!("{BRANCHES}/{run}"),
        };

        if git.commit(&format!("refs/heads/{base}")).await?.is_none() {
            return Err(format!(
                "`run` needs a local branch with a commit, and `{base}` is none: check one \
                 out, or name it with --base"
            )
            .into());
        }
        if git.commit(&format!("refs/heads/{BRANCHES}")).await?.is_some() {
            return Err(format!(
                "`run` makes branches named {BRANCHES}/…, which git refuses while you have a \
                 branch `{BRANCHES}`. Rename it with `git branch --move {BRANCHES} NAME`"
            )
            .into());
        }
        let identity = git.run(&["var", "GIT_COMMITTER_IDENT"]).await;
        identity.map_err(|error| needs("git's user.name and user.email", error))?;

        let repository = Self {
            common_dir: common_dir.into(),
            object_format: git.run(&["rev-parse", "--show-object-format"]).await?,
            settings: GitSettings::read(&git).await?,
            git,
            folder,
            subfolder,
            base,
        };
        upgrade::linked_worktrees(&repository).await?;
        if repository.folder.files_in_motion().exists() {
            // A run was killed as it landed a task, unless another is doing so now.
            let _turn = repository.folder.lock("landing").await?;
            repository.undo_unfinished_move().await?;
        }
        Ok(repository)
    }

    /// The top of the person's checkout.
    pub fn checkout(&self) -> &std::path::Path {
        &self.git.dir
    }

    /// The main checkout, of which the person's may be a linked worktree.
    pub fn main_checkout(&self) -> &std::path::Path {
        self.common_dir.parent().unwrap_or(&self.common_dir)
    }

    /// Where Git LFS keeps its files, if it is used. Copies write there too.
    pub fn lfs_storage(&self) -> Option<PathBuf> {
        Some(self.settings.lfs_storage(&self.common_dir)).filter(|folder| folder.is_dir())
    }

    pub fn git_dir(&self) -> &std::path::Path {
        &self.common_dir
    }

    pub async fn base_tip(&self) -> Result<String, Obstacle> {
        self.git.commit(&self.base_ref()).await?.ok_or_else(|| self.base_is_gone())
    }

    pub(super) fn base_is_gone(&self) -> Obstacle {
        format!("the branch {} is gone", self.base).into()
    }

    pub(super) fn base_ref(&self) -> String {
        format!("refs/heads/{}", self.base)
    }
}

/// `printed` is such as `git version 2.39.5 (Apple Git-154)`.
fn ensure_is_recent(printed: &str) -> Result<(), Obstacle> {
    let numbers = printed.trim_start_matches("git version ").split('.');
    let version: Vec<u32> = numbers.map_while(|number| number.parse().ok()).collect();
    if version.as_slice() < OLDEST_GIT.as_slice() {
        let [major, minor] = OLDEST_GIT;
        return Err(
            format!("`run` needs git {major}.{minor} or later, and this is {printed}").into()
        );
    }
    Ok(())
}
