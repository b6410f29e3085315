//! Making one commit of a task's work, on the base's tip: in the person's repository, but in no
//! checkout.
//!
//! The worker's own commits never reach the base. So a hand-in has landed when the commit that was
//! recorded for it is on the base. Its trailer proves nothing, since anyone can write one.

use super::{Repository, TaskGit, command::range, task::LANDED};
use crate::extras::{
    run::{Obstacle, process::secrets::mask},
    team::plain,
};

pub const PASSED: &str = "passed/";
pub const TRAILER: &str = "Tackboard-Task";

pub enum Merge {
    /// It would change nothing.
    NotNeeded,
    Made(String),
    Conflicts(Vec<String>),
    /// With `FILE:LINE` of each.
    AddsMarkers(Vec<String>),
    /// It was built on this commit, which the person has since removed from the base.
    BringsBack(String),
}

/// What has become of the commit that was made for a hand-in, and passed.
pub enum EarlierMerge {
    Landed(String),
    /// It passed this very check, on the base as it is now.
    StillGood(String),
    None,
}

/// What a task's commit says about it.
pub struct Description<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub report: &'a str,
}

pub struct Landed {
    pub handed_in: String,
    /// Its commit on the base.
    pub merge: String,
}

pub enum MergedTree {
    Clean(String),
    Conflicts(Vec<String>),
}

/// A commit that the base lacks.
struct NewCommit {
    hash: String,
    parents: Vec<String>,
    author: String,
    email: String,
    subject: String,
}

impl Repository {
    /// `merge=union` and the like are as in the commit `attributes`.
    pub(super) async fn merge_trees(
        &self,
        ours: &str,
        theirs: &str,
        attributes: &str,
    ) -> Result<MergedTree, Obstacle> {
        let merge_tree = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"];
        let mut command = self.git.command(&[&merge_tree[..], &[ours, theirs]].concat());
        self.use_attributes_of(attributes, &mut command);
        let output = self.git.output(command, "").await?;
        let listed = output.printed()?;
        if output.code == Some(1) && !listed.is_empty() {
            let files = listed.split_terminator('\0').skip(1).map(Into::into).collect();
            return Ok(MergedTree::Conflicts(files));
        }
        Ok(MergedTree::Clean(output.text()?.trim_end_matches('\0').into()))
    }
}

impl TaskGit<'_> {
    /// Makes the one commit that would land for `commit`. No branch moves.
    pub async fn squash(&self, commit: &str, task: &Description<'_>) -> Result<Merge, Obstacle> {
        let new = self.new_commits(commit).await?;
        if new.is_empty() || self.former_base_tips().contains(&commit) {
            return Ok(Merge::NotNeeded);
        }
        // What these commits stand on is on the base, or it would be one of them.
        let is_footing = |tip: &&str| {
            new.iter().all(|it| it.hash != *tip)
                && new.iter().any(|it| it.parents.iter().any(|parent| parent == tip))
        };
        if !self.former_base_tips().iter().all(is_footing)
            && let Some(removed) = self.removed_from_base(commit).await?
        {
            return Ok(Merge::BringsBack(removed));
        }
        let tip = &self.base_tip;
        let tree = match self.repository.merge_trees(tip, commit, tip).await? {
            MergedTree::Clean(tree) => tree,
            MergedTree::Conflicts(files) => return Ok(Merge::Conflicts(files)),
        };
        match self.repository.markers_added(tip, &tree).await? {
            None => Ok(Merge::NotNeeded),
            Some(places) if !places.is_empty() => Ok(Merge::AddsMarkers(places)),
            Some(_) => {
                self.commit_on_base(&tree, &new, task, "--no-gpg-sign").await.map(Merge::Made)
            }
        }
    }

    /// `merge`, or if the person signs their commits, the same with a signature. That one then counts
    /// as having passed `check`.
    pub async fn signed(
        &mut self,
        check: &str,
        commit: &str,
        merge: String,
        task: &Description<'_>,
    ) -> Result<String, Obstacle> {
        if !self.repository.settings.is_on("commit.gpgsign") {
            return Ok(merge);
        }
        let stored = self.git().run(&["cat-file", "commit", &merge]).await?;
        let mut headers = stored.lines().take_while(|line| !line.is_empty());
        if headers.any(|header| header.starts_with("gpgsig")) {
            return Ok(merge);
        }
        let new = self.new_commits(commit).await?;
        let tree = format!("{merge}^{{tree}}");
        let signed = match self.commit_on_base(&tree, &new, task, "--gpg-sign").await {
            Err(Obstacle::Other(complaint)) => return Err(Obstacle::CannotSign(complaint)),
            signed => signed?,
        };
        self.mark_passed(check, commit, &signed).await?;
        Ok(signed)
    }

    /// `new` are the commits that it stands for, and `signing` is git's option.
    async fn commit_on_base(
        &self,
        tree: &str,
        new: &[NewCommit],
        task: &Description<'_>,
        signing: &str,
    ) -> Result<String, Obstacle> {
        let own: Vec<_> = new.iter().filter(|commit| commit.parents.len() < 2).collect();
        let subject = match own[..] {
            [only] if !only.subject.trim().is_empty() => &only.subject,
            _ => task.title,
        };
        let commit_tree = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", signing];
        let mut command =
            self.git().command(&[&commit_tree[..], &["-p", &self.base_tip, tree]].concat());
        if let Some(first) = own.last().filter(|first| !first.author.is_empty()) {
            command.env("GIT_AUTHOR_NAME", &first.author).env("GIT_AUTHOR_EMAIL", &first.email);
        }
        self.git().output(command, &message(subject, task)).await?.text()
    }

    /// Newest first.
    async fn new_commits(&self, tip: &str) -> Result<Vec<NewCommit>, Obstacle> {
        let format = "--format=%H%x00%P%x00%an%x00%ae%x00%s";
        let list = ["rev-list", "--no-commit-header", "--encoding=UTF-8", format, "--stdin"];
        let listed = self.git().run_with(&list, &range(&[tip], &[&self.base_tip])).await?;
        let read = |line: &str| {
            let mut fields = line.split('\0').map(str::to_owned);
            Some(NewCommit {
                hash: fields.next()?,
                parents: fields.next()?.split_whitespace().map(Into::into).collect(),
                author: fields.next()?,
                email: fields.next()?,
                subject: fields.next()?,
            })
        };
        Ok(listed.lines().filter_map(read).collect())
    }

    /// The newest commit that `work` got from the base, if the person has since removed it from the
    /// base with a reset, an amend or a rebase.
    pub(super) async fn removed_from_base(&self, work: &str) -> Result<Option<String>, Obstacle> {
        let former_tips = self.former_base_tips();
        if work == self.base_tip || former_tips.iter().all(|tip| *tip == self.base_tip) {
            return Ok(None);
        }
        let shared =
            self.git().ask(&[&["merge-base", "--all", work], &*former_tips].concat()).await?;
        for commit in shared.unwrap_or_default().lines() {
            if !self.is_on_base(commit).await? {
                return Ok(Some(commit.into()));
            }
        }
        Ok(None)
    }

    /// `work` with the base merged in, or as it is if that conflicts.
    pub(super) async fn brought_up_to_date(&self, work: &str) -> Result<String, Obstacle> {
        let tip = &self.base_tip;
        if self.is_on_base(work).await? {
            return Ok(tip.clone());
        }
        if !self.git().is_ancestor(tip, work).await?
            && let MergedTree::Clean(tree) = self.repository.merge_trees(work, tip, tip).await?
        {
            let message = format!("Merge branch '{}' into {}\n", self.base(), self.branch_name());
            let commit = ["commit-tree", "-p", work, "-p", tip, &tree];
            return self.git().run_with(&commit, &message).await;
        }
        Ok(work.into())
    }
}

/// The records of what has passed, and so of what has landed.
impl TaskGit<'_> {
    /// The commit that stands for `commit`, and last passed the check with this id.
    pub fn passed_merge(&self, check: &str, commit: &str) -> Option<&str> {
        self.get(&format!("{PASSED}{check}/{commit}"))
    }

    pub async fn mark_passed(
        &mut self,
        check: &str,
        commit: &str,
        merge: &str,
    ) -> Result<(), Obstacle> {
        self.set(&[(format!("{PASSED}{check}/{commit}"), merge)]).await
    }

    /// Records that `commit` holds nothing that is still to land.
    pub async fn mark_needless(&mut self, commit: &str) -> Result<(), Obstacle> {
        self.set(&[(LANDED.into(), commit)]).await
    }

    /// Each handed-in commit that has passed any check, and the commit that stands for it.
    fn passed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.own_refs.iter().filter_map(|(key, merge)| {
            let (_check, commit) = key.strip_prefix(PASSED)?.split_once('/')?;
            Some((commit, merge.as_str()))
        })
    }

    pub async fn earlier_merge(&self, check: &str, commit: &str) -> Result<EarlierMerge, Obstacle> {
        let mut found = EarlierMerge::None;
        for (_, merge) in self.passed().filter(|(handed_in, _)| *handed_in == commit) {
            match &self.new_commits(merge).await?[..] {
                [] => return Ok(EarlierMerge::Landed(merge.into())),
                [only]
                    if only.parents == [self.base_tip.as_str()]
                        && self.passed_merge(check, commit) == Some(merge) =>
                {
                    found = EarlierMerge::StillGood(merge.into());
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// One of its hand-ins that has landed, if any has.
    pub(super) async fn landed(&self) -> Result<Option<Landed>, Obstacle> {
        for (handed_in, merge) in self.passed() {
            if self.is_on_base(merge).await? {
                return Ok(Some(Landed { handed_in: handed_in.into(), merge: merge.into() }));
            }
        }
        Ok(None)
    }
}

fn message(subject: &str, Description { id, report, .. }: &Description) -> String {
    let subject = mask(&plain(subject)).split_whitespace().collect::<Vec<_>>().join(" ");
    let report = plain(report);
    let trailer = format!("{TRAILER}: {id}");
    let parts = [subject.as_str(), report.trim(), &trailer];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

#[cfg(test)]
#[test]
fn a_message_has_one_line_of_subject_and_ends_in_its_trailer() {
    for (subject, report, expected) in [
        ("Add it", "", "Add it\n\nTackboard-Task: T-1\n"),
        (
            "Two\nlines",
            "Done.\r\n\r\n# Tests\n",
            "Two lines\n\nDone.\n\n# Tests\n\nTackboard-Task: T-1\n",
        ),
        ("A", "\u{1b}[31mred\0!", "A\n\nred !\n\nTackboard-Task: T-1\n"),
    ] {
        assert_eq!(message(subject, &Description { id: "T-1", title: "", report }), expected);
    }
}
