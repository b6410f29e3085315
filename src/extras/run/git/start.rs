//! What `run` does in the person's repository before its first job.

use std::{path::PathBuf, time::Duration};

use super::{Base, Repository, command::Git, upgrade};
use crate::extras::run::{Obstacle, folder::Folder, process::Tags};

impl Repository {
    /// `deadline` is for each git command.
    pub async fn open(
        start: PathBuf,
        base: Base,
        folder: Folder,
        tags: Tags,
        deadline: Duration,
    ) -> Result<Self, Obstacle> {
        let mut repository = Self::find(Git::new(start, tags, deadline), &base, folder).await?;
        if repository.folder.files_in_motion().exists() {
            // A run was killed as it landed a task, unless another is doing so now.
            let _turn = repository.folder.lock("landing").await?;
            repository.undo_unfinished_move().await?;
        }
        match base {
            Base::Own(_) => repository.prepare_own_branch().await?,
            Base::Persons(branch) => {
                if repository.git.commit(&repository.base_ref()).await?.is_none() {
                    return Err(format!(
                        "--base needs a local branch with a commit, and `{branch}` is none"
                    )
                    .into());
                }
            }
        }
        repository.empty_store_if_unused().await?;
        upgrade::linked_worktrees(&repository).await?;
        Ok(repository)
    }
}
