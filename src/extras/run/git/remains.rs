//! Clearing up after a closed task, without deleting the only copy of anything.

use std::{fs, io, path::PathBuf};

use jiff::Timestamp;

use super::{
    Copy, Purpose, TaskGit,
    contents::Files,
    repository::OUR_REFS,
    task::{BEGAN_ON, Branch, LANDED, REBASE_ONTO, WORK},
};
use crate::extras::run::Obstacle;

/// How the name of a copy begins that was set aside in its task's folder. The first is today's.
const SET_ASIDE: [&str; 2] = ["unsaved", "damaged"];

/// What is left of a closed task.
#[derive(Default)]
pub struct Remains {
    /// The branches that keep work which did not land.
    pub branches: Vec<String>,
    /// The task's commit on the base.
    pub landed_as: Option<String>,
    /// The tip of the task's branch, if that is to be deleted.
    spent_branch: Option<String>,
}

impl TaskGit<'_> {
    /// For a closed task: puts all that did not land on branches. [`Self::forget`] removes the rest.
    pub async fn keep_remains(&mut self) -> Result<Remains, Obstacle> {
        let mut tips = self.fetch_all_or_set_aside().await?;
        tips.splice(..0, self.get(WORK).map(str::to_owned));
        let landed = self.landed().await?;

        let mut known = [vec![self.base_tip.as_str()], self.former_base_tips()].concat();
        known.extend(self.get(LANDED));
        known.extend(landed.as_ref().map(|landed| landed.handed_in.as_str()));
        let is_unlanded = async |tip: &str| {
            let own = async || self.git().commits(&["--max-count=1"], &[tip], &known).await;
            Ok::<_, Obstacle>(!known.contains(&tip) && !own().await?.is_empty())
        };
        let mut remains = Remains::default();
        if let Some(Branch { commit, is_checked_out }) = &self.branch {
            tips.retain(|tip| tip != commit);
            if is_unlanded(commit).await? {
                remains.branches.push(self.branch_name());
            } else if !is_checked_out {
                remains.spent_branch = Some(commit.clone());
            }
        }
        for tip in tips {
            if is_unlanded(&tip).await? {
                let name = format!("{}-saved-{tip:.7}", self.branch_name());
                self.git().run(&["update-ref", &format!("refs/heads/{name}"), &tip]).await?;
                remains.branches.push(name);
            }
        }
        if let Some(landed) = landed {
            if self.branch_stays(&remains) {
                // Or the task would go on from that branch if it were reopened.
                self.mark_needless(&landed.handed_in).await?;
            }
            remains.landed_as = Some(landed.merge);
        }
        Ok(remains)
    }

    /// Gives the tips of what the workers' copy has besides the task's work.
    async fn fetch_all_or_set_aside(&mut self) -> Result<Vec<String>, Obstacle> {
        let (tips, is_whole) = match self.fetch_all().await {
            Err(Obstacle::FullDisk) => return Err(Obstacle::FullDisk),
            fetched => fetched.unwrap_or_default(),
        };
        if let Some(copy) = self.existing_copy(Purpose::Work).filter(|_| !is_whole) {
            self.set_aside(&copy)?;
        }
        Ok(tips)
    }

    /// Also tells whether the tips are all that the copy holds.
    async fn fetch_all(&mut self) -> Result<(Vec<String>, bool), Obstacle> {
        let Some(mut saved) = self.save().await? else { return Ok((Vec::new(), true)) };
        if !saved.contents.uncommitted.is_empty() {
            let message = "Save what was uncommitted when the task was closed\n";
            let snapshot = saved.copy.snapshot(&saved.contents, Files::All, message).await?;
            if saved.contents.head == saved.work {
                self.fetch(&saved.copy, &snapshot).await?;
                self.set(&[(WORK.into(), &snapshot)]).await?;
                saved.work.clone_from(&snapshot);
            }
            saved.contents.head = snapshot;
        }
        let strays = self.strays(&saved).await?;
        for tip in &strays {
            self.fetch(&saved.copy, tip).await?;
        }
        Ok((strays, !saved.copy.has_lone_submodule_work(self.repository).await?))
    }

    /// Takes a copy out of use, and leaves it for [`Self::keep_unsaved_copies`].
    pub(super) fn set_aside(&self, copy: &Copy) -> io::Result<()> {
        let name = format!("{}-{}", SET_ASIDE[0], Timestamp::now().as_millisecond());
        fs::rename(copy.path(), self.folder().join(name))
    }

    /// Moves the copies that were set aside to where nothing deletes them, and gives their places.
    pub fn keep_unsaved_copies(&self) -> io::Result<Vec<PathBuf>> {
        let kept = self.repository.folder.kept();
        let mut places = Vec::new();
        for entry in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if SET_ASIDE.iter().any(|start| name.starts_with(start)) {
                let place = kept.join(format!("{}-{name}", self.name));
                fs::create_dir_all(&kept)?;
                fs::rename(entry.path(), &place)?;
                places.push(place);
            }
        }
        Ok(places)
    }

    /// Removes all that `run` has of the task, once its unsaved copies are kept.
    pub async fn forget(self, remains: &Remains) -> Result<(), Obstacle> {
        self.remove_copies_and_refs(remains).await?;
        Ok(self.repository.folder.discard(&self.folder()).await?)
    }

    pub(super) async fn remove_copies_and_refs(&self, remains: &Remains) -> Result<(), Obstacle> {
        // Copies first: without its refs, all in one would look like new work.
        for copy in Purpose::ALL.into_iter().filter_map(|purpose| self.existing_copy(purpose)) {
            copy.remove().await?;
        }
        // If the task is restored, it goes on from its branch, and these say what that was built on.
        let has_work_left = remains.branches.contains(&self.branch_name());
        let stays = |key: &str| match key {
            LANDED => self.branch_stays(remains),
            _ => has_work_left && [BEGAN_ON, REBASE_ONTO].iter().any(|it| key.starts_with(it)),
        };
        let spent = self.own_refs.keys().filter(|key| !stays(key));
        let mut input: String =
            spent.map(|key| format!("delete {OUR_REFS}{}/{key}\n", self.name)).collect();
        if let Some(tip) = &remains.spent_branch {
            input += &format!("delete {} {tip}\n", self.branch_ref());
        }
        if !input.is_empty() {
            self.git().run_with(&["update-ref", "--stdin"], &input).await?;
        }
        Ok(())
    }

    fn branch_stays(&self, remains: &Remains) -> bool {
        self.branch.is_some() && remains.spent_branch.is_none()
    }
}
