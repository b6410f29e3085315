//! The person's repository: where it is, and what `run` needs of it.

use std::path::{Path, PathBuf};

use super::{command::Git, settings::GitSettings};
use crate::extras::run::{Obstacle, folder::Folder};

/// The first part of the name of each branch that `run` makes.
pub const BRANCHES: &str = "tackboard";
/// Where `run` keeps its records.
pub const OUR_REFS: &str = "refs/tackboard/";
pub const HOW_TO_COMMIT: &str = "git add --all && git commit --allow-empty --message Start";
/// The first with `git merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];
/// Large folders that hold other people's files.
const INSTALLED: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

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
    pub(super) git_version: [u32; 2],
    /// The `.git` folder that all of the person's worktrees share.
    pub(super) common_dir: PathBuf,
    pub(super) object_format: String,
    pub(super) settings: GitSettings,
    pub(super) folder: Folder,
    /// Where in the checkout `run` was started. Agents and checks run in the same place in theirs.
    pub subfolder: String,
    /// The branch that work starts from and lands on.
    pub base: String,
    /// Set if the base is the run's own branch.
    pub(super) destination: Option<Destination>,
    /// What became of the run's own branch at the start, for the person to read.
    pub branch_news: Option<String>,
}

/// What the run's own branch is to be merged into.
#[derive(Clone)]
pub struct Destination {
    /// `None` if the person was on no branch.
    pub branch: Option<String>,
    pub commit: String,
}

impl Repository {
    /// `git` is anywhere in the repository. Nothing is changed.
    pub(super) async fn find(git: Git, base: &Base, folder: Folder) -> Result<Self, Obstacle> {
        let git_version = recent_version(&git.run(&["version"]).await?)?;
        let common_dir =
            git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
        let common_dir = common_dir.map_err(|error| {
            format!(
                "`run` needs a git repository with a commit ({error}). To make one here, list your \
                 private files in .gitignore, and run `git init && {HOW_TO_COMMIT}`"
            )
        })?;
        let subfolder = git.run(&["rev-parse", "--show-prefix"]).await?;
        // A bare repository has no top.
        let top = git.run(&["rev-parse", "--show-toplevel"]).await.unwrap_or(common_dir.clone());
        let git = git.at(top.as_ref());

        if git.commit(&format!("refs/heads/{BRANCHES}")).await?.is_some() {
            return Err(format!(
                "`run` makes branches named {BRANCHES}/…, which git refuses while you have a \
                 branch `{BRANCHES}`. Rename it with `git branch --move {BRANCHES} NAME`"
            )
            .into());
        }
        let identity = git.run(&["var", "GIT_COMMITTER_IDENT"]).await;
        identity
            .map_err(|error| format!("`run` needs git's user.name and user.email ({error})"))?;

        Ok(Self {
            git_version,
            common_dir: common_dir.into(),
            object_format: git.run(&["rev-parse", "--show-object-format"]).await?,
            settings: GitSettings::read(&git).await?,
            git,
            folder,
            subfolder,
            base: match base {
                Base::Own(run) => format!("{BRANCHES}/{run}"),
                Base::Persons(branch) => branch.clone(),
            },
            destination: None,
            branch_news: None,
        })
    }

    /// The top of the person's checkout.
    pub fn checkout(&self) -> &Path {
        &self.git.dir
    }

    /// The main checkout, of which the person's may be a linked worktree.
    pub fn main_checkout(&self) -> &Path {
        self.common_dir.parent().unwrap_or(&self.common_dir)
    }

    /// Where Git LFS keeps its files, if it is used. Copies write there too.
    pub fn lfs_storage(&self) -> Option<PathBuf> {
        Some(self.settings.lfs_storage(&self.common_dir)).filter(|folder| folder.is_dir())
    }

    pub fn git_dir(&self) -> &Path {
        &self.common_dir
    }

    pub(super) fn is_bare(&self) -> bool {
        self.checkout() == self.common_dir
    }

    /// The checkout's files with a name such as `.env` that git does not track, ignored or not.
    pub async fn untracked_env_files(&self) -> Result<Vec<PathBuf>, Obstacle> {
        if self.is_bare() {
            return Ok(Vec::new());
        }
        let skipped = INSTALLED.map(|folder| format!("--exclude={folder}/"));
        let mut list = vec!["ls-files", "--others", "-z"];
        list.extend(skipped.iter().map(String::as_str));
        list.extend(["--", ":(glob)**/*.env", ":(glob)**/.env.*"]);
        let listed = self.git.run(&list).await?;
        let files = listed.split_terminator('\0').map(|file| self.checkout().join(file));
        // git also lists each nested repository.
        Ok(files.filter(|file| file.is_file()).collect())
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
fn recent_version(printed: &str) -> Result<[u32; 2], Obstacle> {
    let mut numbers = printed.trim_start_matches("git version ").split('.');
    let version = [(); 2].map(|()| numbers.next().and_then(|it| it.parse().ok()).unwrap_or(0));
    if version < OLDEST_GIT {
        let [major, minor] = OLDEST_GIT;
        return Err(
            format!("`run` needs git {major}.{minor} or later, and this is {printed}").into()
        );
    }
    Ok(version)
}
