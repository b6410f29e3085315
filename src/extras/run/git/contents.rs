//! What an agent has left in a copy, as opposed to what the copy was given.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::Path,
};

use super::{
    Copy, Purpose, Repository,
    command::Git,
    persons_refs::{GIVEN_REFS, HEADS, REMOTES},
    set_up::MadeBySetUp,
    untrusted,
};
use crate::extras::run::Obstacle;

const STASH: &str = "refs/stash";
/// What git leaves in `.git` in the middle of an operation.
const UNFINISHED: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
];
/// git's code for a tracked file that differs from the index.
const MODIFIED: &str = " M";
const UNTRACKED: &str = "??";

pub struct Contents {
    pub head: String,
    /// The object of every ref, by its full name.
    pub refs: BTreeMap<String, String>,
    /// The tips of the branches that were made or moved in the copy.
    pub own_branches: Vec<String>,
    pub stashes: Vec<String>,
    /// What the copy was given, and what it has fetched from a remote since.
    pub others_tips: Vec<String>,
    /// The agent's changes that are not committed.
    pub uncommitted: Vec<FileStatus>,
    /// The files that git lists as changed, although no agent has changed them.
    untouched: Vec<FileStatus>,
    /// The operation, such as a rebase, that was begun and not ended.
    pub unfinished: Option<&'static str>,
}

/// A line of `git status --porcelain`.
pub struct FileStatus {
    pub code: String,
    pub path: String,
}

/// Which files go into a snapshot.
#[derive(PartialEq)]
pub enum Files {
    All,
    Tracked,
}

impl Git {
    /// It does not look into submodules, where git would obey their own settings.
    pub async fn status(&self, options: &[&str]) -> Result<Vec<FileStatus>, Obstacle> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
        let listed = self.run(&[&status[..], options].concat()).await?;
        let read = |entry: &str| {
            Some(FileStatus { code: entry.get(..2)?.into(), path: entry.get(3..)?.into() })
        };
        Ok(listed.split('\0').filter_map(read).collect())
    }
}

impl Copy {
    /// Nothing may still run in the copy.
    pub(super) async fn contents(&self, repository: &Repository) -> Result<Contents, Obstacle> {
        self.reopen(repository).await?;
        let listed = self.git.run(&["show-ref", "--head"]).await?;
        let given = untrusted::read(&self.git_dir().join(GIVEN_REFS)).unwrap_or_default();
        let given: HashSet<_> = given.lines().filter_map(|line| line.split_once(' ')).collect();
        let mut others_tips: Vec<_> = given.iter().map(|(object, _)| object.to_string()).collect();
        let mut own_branches = Vec::new();
        let mut refs = BTreeMap::new();
        for (object, name) in listed.lines().filter_map(|line| line.split_once(' ')) {
            refs.insert(name.to_owned(), object.to_owned());
            if name.starts_with(REMOTES) {
                others_tips.push(object.into());
            } else if name.starts_with(HEADS) && !given.contains(&(object, name)) {
                own_branches.push(object.into());
            }
        }
        let mut stashes = String::new();
        if refs.contains_key(STASH) {
            stashes = self.git.run(&["rev-list", "--walk-reflogs", STASH]).await?;
        }
        let (untouched, uncommitted) = self.changed_files().await?;
        let unfinished = UNFINISHED.iter().find(|(file, _)| self.git_dir().join(file).exists());
        Ok(Contents {
            head: refs.remove("HEAD").ok_or("the copy has no HEAD")?,
            refs,
            own_branches,
            stashes: stashes.lines().map(Into::into).collect(),
            others_tips,
            uncommitted,
            untouched,
            unfinished: unfinished.map(|(_, operation)| *operation),
        })
    }

    /// What git lists as changed: first what no agent has touched, and then the rest.
    async fn changed_files(&self) -> Result<(Vec<FileStatus>, Vec<FileStatus>), Obstacle> {
        let mut made = Some(self.path())
            .filter(|_| self.purpose == Purpose::Work)
            .map(MadeBySetUp::read)
            .filter(|made| !made.is_empty());
        if let Some(made) = &mut made {
            made.forget_rewritten()?;
        }
        // An agent's file can be in a new folder of the set-up's.
        let depth =
            if made.is_some() { "--untracked-files=all" } else { "--untracked-files=normal" };
        let mut changed = self.git.status(&[depth]).await?;
        let as_checked_out = self.as_checked_out(&changed).await?;
        if self.path().join(".gitmodules").exists() {
            let dirty = self.dirty_submodules().await?.into_iter();
            changed.extend(dirty.map(|path| FileStatus { code: MODIFIED.into(), path }));
        }
        let is_of_set_up = |path: &str| made.as_ref().is_some_and(|it| it.find(path).is_some());
        Ok(changed.into_iter().partition(|FileStatus { code, path }| {
            as_checked_out.contains(path) || (code == UNTRACKED && is_of_set_up(path))
        }))
    }

    /// The modified files that are just what a checkout writes. git lists those that were committed
    /// before their attributes, as with CRLF, since it would now store them otherwise.
    async fn as_checked_out(&self, changed: &[FileStatus]) -> Result<HashSet<String>, Obstacle> {
        let modified = changed.iter().filter(|it| it.code == MODIFIED).map(|it| &it.path);
        let input: String = modified.clone().map(|path| format!("{path}\0")).collect();
        if input.is_empty() {
            return Ok(HashSet::new());
        }
        let fresh = tempfile::tempdir_in(self.git_dir())?;
        let prefix = format!("--prefix={}/", fresh.path().display());
        // A file that cannot be checked out counts as changed.
        let _ = self.git.run_with(&["checkout-index", &prefix, "-z", "--stdin"], &input).await;
        let is_same =
            |path: &&String| is_same_file(&self.path().join(path), &fresh.path().join(path));
        Ok(modified.filter(is_same).cloned().collect())
    }

    /// A commit of the agent's files as they are now, on top of HEAD. No branch moves.
    pub(super) async fn snapshot(
        &self,
        contents: &Contents,
        files: Files,
        message: &str,
    ) -> Result<String, Obstacle> {
        // git would look into each submodule, and obey its settings.
        let submodules = self.git.submodules().await?;
        let mut paths = ".\0".to_owned();
        for path in contents.untouched.iter().map(|it| &it.path).chain(&submodules) {
            paths += &format!(":(exclude,literal){path}\0");
        }
        let which = if files == Files::All { "--all" } else { "--update" };
        let add = ["add", which, "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
        self.git.run_with(&add, &paths).await?;
        let tree = self.git.run(&["write-tree"]).await?;
        self.git.run_with(&["commit-tree", "-p", &contents.head, &tree], message).await
    }
}

impl Contents {
    pub fn commit_of(&self, name: &str) -> Option<&str> {
        self.refs.get(name).map(String::as_str)
    }

    pub fn has_changed_tracked_files(&self) -> bool {
        self.uncommitted.iter().any(|file| file.code != UNTRACKED)
    }

    /// A line for each file with changes that are not committed.
    pub fn uncommitted_lines(&self) -> String {
        let line = |FileStatus { code, path }: &FileStatus| format!("{code} {path}");
        self.uncommitted.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let facts = |path: &Path| {
        let found = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        Some((found.len(), found.permissions()))
    };
    facts(one).is_some_and(|same| facts(other) == Some(same))
        && fs::read(one).is_ok_and(|same| fs::read(other).is_ok_and(|bytes| bytes == same))
}
