//! Clearing up after a closed task, without deleting the only copy of anything.

use std::{fs, path::PathBuf};

use super::{
    Purpose, TaskGit,
    copy::Files,
    repository::OUR_REFS,
    task::{Branch, WORK},
};
use crate::extras::run::Obstacle;

/// What is left of a closed task.
#[derive(Default)]
pub struct Remains {
    /// The branches that keep work which did not land.
    pub branches: Vec<String>,
    /// A copy that stays, because a submodule in it has the only copy of some work.
    pub copy: Option<PathBuf>,
}

impl TaskGit<'_> {
    /// For a closed task: puts all that did not land on branches. [`Self::forget`] removes the rest.
    pub async fn keep_remains(&mut self) -> Result<Remains, Obstacle> {
        let mut remains = Remains::default();
        let mut strays = Vec::new();
        if let Some(mut saved) = self.save().await? {
            if !saved.contents.uncommitted.is_empty() {
                let message = "Save what was uncommitted when the task was closed\n";
                let snapshot =
                    saved.copy.snapshot(&saved.contents.head, Files::All, message).await?;
                if saved.contents.head == saved.work {
                    self.fetch(&saved.copy, &snapshot).await?;
                    self.show_on_branch(Some(&saved.work), &snapshot).await;
                    saved.work.clone_from(&snapshot);
                }
                saved.contents.head = snapshot;
            }
            strays = self.strays(&saved).await?;
            for tip in &strays {
                self.fetch(&saved.copy, tip).await?;
            }
            if saved.copy.has_lone_submodule_work(self.repository).await? {
                remains.copy = Some(saved.copy.path().into());
            }
            strays.insert(0, saved.work);
        } else {
            strays.extend(self.get(WORK).map(str::to_owned));
        }

        let former_tip = self.began_on().map(|(_, tip)| tip);
        let known: Vec<_> = former_tip.into_iter().chain([self.base_tip.as_str()]).collect();
        let is_unlanded = async |tip: &str| {
            let own = self.git().commits(&["--max-count=1"], &[tip], &known).await?;
            Ok::<_, Obstacle>(!own.is_empty())
        };
        match &self.branch {
            Some(branch) if is_unlanded(&branch.commit).await? => {
                remains.branches.push(self.branch_name());
            }
            Some(Branch { commit, is_checked_out: false }) => {
                self.git().run(&["update-ref", "-d", &self.branch_ref(), commit]).await?;
            }
            _ => {}
        }
        strays.retain(|tip| self.branch.as_ref().is_none_or(|branch| branch.commit != *tip));
        for tip in strays {
            if is_unlanded(&tip).await? {
                let name = format!("{}-saved-{tip:.7}", self.branch_name());
                self.git().run(&["update-ref", &format!("refs/heads/{name}"), &tip]).await?;
                remains.branches.push(name);
            }
        }
        Ok(remains)
    }

    /// Removes the task's copies and refs, but no branch.
    pub async fn forget(self, remains: &mut Remains) -> Result<(), Obstacle> {
        if let Some(copy) = &mut remains.copy {
            let kept = self.repository.folder.kept_copy(&self.name)?;
            fs::rename(&copy, &kept)?;
            *copy = kept;
        }
        // Copies first: while one is there, it needs its refs.
        for copy in Purpose::ALL.into_iter().filter_map(|purpose| self.existing_copy(purpose)) {
            copy.remove().await?;
        }
        let line = |key| format!("delete {OUR_REFS}{}/{key}\n", self.name);
        let input: String = self.own_refs.keys().map(line).collect();
        if !input.is_empty() {
            self.git().run_with(&["update-ref", "--stdin"], &input).await?;
        }
        Ok(self.repository.folder.discard(&self.folder()).await?)
    }
}
