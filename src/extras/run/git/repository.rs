//! The person's repository: where it is, and what `run` needs of it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::process::Command;

use super::{command::Git, furniture::Furniture, settings::GitSettings};
use crate::extras::run::{Obstacle, folder::Folder, process::Tags};

/// The first part of the name of each branch that `run` makes.
pub const BRANCHES: &str = "tackboard";
/// Where `run` keeps its records.
pub const OUR_REFS: &str = "refs/tackboard/";
const HOW_TO_COMMIT: &str = "git add --all && git commit --allow-empty --message Start";
/// The first with `git merge-tree --write-tree`.
const OLDEST_GIT: [u32; 2] = [2, 38];
/// For the commands that only find the repository.
const TIME_TO_LOCATE: Duration = Duration::from_mins(1);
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
    git_version: [u32; 2],
    /// The `.git` folder that all of the person's worktrees share.
    pub(super) common_dir: PathBuf,
    pub(super) settings: GitSettings,
    pub(super) furniture: Furniture,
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
        let Location { git_version, common_dir, top } = locate(&git).await?;
        let subfolder = git.run(&["rev-parse", "--show-prefix"]).await?;
        let git = git.at(&top);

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

        let settings = GitSettings::read(&git).await?;
        Ok(Self {
            git_version,
            furniture: Furniture::find(&git, &common_dir, &settings, &folder).await?,
            common_dir,
            settings,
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

    /// Where Git LFS keeps the person's files.
    pub(super) fn large_files(&self) -> PathBuf {
        self.common_dir.join(self.settings.get("lfs.storage").unwrap_or("lfs")).join("objects")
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

    /// Has `command` take attributes such as `merge=union` from `tree`, whatever is checked out.
    pub(super) fn use_attributes_of(&self, tree: &str, command: &mut Command) {
        // git 2.41 and 2.42 know this variable, and crash on it.
        if self.git_version >= [2, 43] {
            command.env("GIT_ATTR_SOURCE", tree);
        }
    }

    pub async fn base_tip(&self) -> Result<String, Obstacle> {
        match self.git.commit(&self.base_ref()).await? {
            Some(tip) => Ok(tip),
            None => self.restore_base().await,
        }
    }

    pub(super) fn base_ref(&self) -> String {
        format!("refs/heads/{}", self.base)
    }
}

/// The checkout that holds `start`, if `run` can work there.
pub async fn location_of(start: &Path) -> Result<Location, Obstacle> {
    locate(&Git::new(start.into(), Tags::of_folder(start), TIME_TO_LOCATE)).await
}

pub struct Location {
    git_version: [u32; 2],
    pub common_dir: PathBuf,
    pub top: PathBuf,
}

async fn locate(git: &Git) -> Result<Location, Obstacle> {
    let git_version = recent_version(&git.run(&["version"]).await?)?;
    let common_dir = git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await;
    let common_dir = common_dir.map_err(|error| {
        format!(
            "`run` needs a git repository with a commit ({error}). To make one here, list your \
             private files in .gitignore, and run `git init && {HOW_TO_COMMIT}`"
        )
    })?;
    if git.run(&["for-each-ref", "--count=1"]).await?.is_empty()
        && git.commit("HEAD").await?.is_none()
    {
        return Err(needs_a_commit());
    }
    // A bare repository has no top.
    let top = git.run(&["rev-parse", "--show-toplevel"]).await.unwrap_or(common_dir.clone());
    Ok(Location { git_version, common_dir: common_dir.into(), top: top.into() })
}

pub fn needs_a_commit() -> Obstacle {
    format!(
        "`run` needs a commit to start from, and your branch has none. List your private files in \
         .gitignore, and run `{HOW_TO_COMMIT}`"
    )
    .into()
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
