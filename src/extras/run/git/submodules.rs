//! Repositories inside a copy. No fetch from the copy brings their commits along.

use std::fs;

use super::{
    Copy, Repository,
    changes::{SUBMODULE_MODE, TreeChange},
    command::Git,
};
use crate::extras::run::Obstacle;

impl Git {
    /// The paths of the submodules and the nested repositories that the index has.
    pub async fn submodules(&self) -> Result<Vec<String>, Obstacle> {
        let listed = self.run(&["ls-files", "--stage", "-z"]).await?;
        let entries = listed.split('\0').filter(|entry| entry.starts_with(SUBMODULE_MODE));
        Ok(entries.filter_map(|entry| Some(entry.split_once('\t')?.1.into())).collect())
    }

    /// git in the submodule at `path`, if that is checked out.
    fn in_submodule(&self, path: &str) -> Option<Self> {
        let folder = self.dir.join(path);
        folder.join(".git").exists().then(|| self.at(&folder))
    }

    /// Whether it has changes that are not committed, also in its own submodules.
    async fn is_dirty(&self) -> Result<bool, Obstacle> {
        let mut to_look_at = vec![self.clone()];
        while let Some(git) = to_look_at.pop() {
            if !git.status(&["--untracked-files=normal"]).await?.is_empty() {
                return Ok(true);
            }
            to_look_at.extend(git.submodules().await?.iter().flat_map(|it| git.in_submodule(it)));
        }
        Ok(false)
    }

    /// The newest commit of `tips` that no remote and no tag has.
    async fn unpublished(&self, tips: &[&str]) -> Result<Option<String>, Obstacle> {
        let list = [&["rev-list", "--max-count=1"], tips, &["--not", "--remotes", "--tags"]];
        Ok(Some(self.run(&list.concat()).await?).filter(|commit| !commit.is_empty()))
    }
}

impl Copy {
    pub(super) async fn dirty_submodules(&self) -> Result<Vec<String>, Obstacle> {
        let mut dirty = Vec::new();
        for path in self.git.submodules().await? {
            if let Some(git) = self.git.in_submodule(&path)
                && git.is_dirty().await?
            {
                dirty.push(path);
            }
        }
        Ok(dirty)
    }

    /// Whether a submodule or a nested repository holds work that exists nowhere else: not on its
    /// remote, and not in the person's checkout.
    pub(super) async fn has_lone_submodule_work(
        &self,
        repository: &Repository,
    ) -> Result<bool, Obstacle> {
        for path in self.git.submodules().await? {
            let is_lone = match self.git.in_submodule(&path) {
                Some(git) => match git.unpublished(&["HEAD", "--branches"]).await? {
                    Some(newest) if !repository.has_submodule_commit(&path, &newest).await? => true,
                    _ => git.is_dirty().await?,
                },
                // git takes no notice of files in there. A set-up may have copied the person's.
                None => {
                    fs::read_dir(self.path().join(&path)).is_ok_and(|mut it| it.next().is_some())
                        && repository.git.in_submodule(&path).is_none()
                }
            };
            if is_lone {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether only this copy has the commit to which a submodule is moved.
    pub(super) async fn alone_has(
        &self,
        pointer: &TreeChange,
        repository: &Repository,
    ) -> Result<bool, Obstacle> {
        let TreeChange { path, new_object: target, .. } = pointer;
        let Some(git) = self.git.in_submodule(path) else { return Ok(false) };
        Ok(!repository.has_submodule_commit(path, target).await?
            && git.unpublished(&[target]).await?.is_some())
    }
}

impl Repository {
    async fn has_submodule_commit(&self, path: &str, commit: &str) -> Result<bool, Obstacle> {
        let Some(git) = self.git.in_submodule(path) else { return Ok(false) };
        Ok(git.commit(commit).await?.is_some())
    }
}
