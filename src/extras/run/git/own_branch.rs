//! The run's own branch: where it starts each night, and what it holds in the morning.
//!
//! `refs/tackboard/runs/NAME/from/BRANCH` is the person's commit from which it last started, on
//! that branch of theirs. BRANCH is `HEAD` if they were on none.

use super::{
    Repository, TaskGit,
    changes::tree_changes,
    merge::{MergedTree, PASSED, TRAILER},
    persons_refs::HEADS,
    repository::{BRANCHES, Destination, OUR_REFS, needs_a_commit},
};
use crate::extras::{run::Obstacle, team::run_folder::RunBranch};

/// How many of the person's commits are tried as the one that took in the branch.
const MAX_CANDIDATES: usize = 200;

impl Repository {
    /// Starts the branch from the person's HEAD, unless that would drop work or move their files.
    pub(super) async fn prepare_own_branch(&mut self) -> Result<(), Obstacle> {
        let base = self.base.clone();
        if self.git.ask(&["check-ref-format", &self.base_ref()]).await?.is_none() {
            return Err(format!("git allows no branch `{base}`; choose another --agent").into());
        }
        let records = self.records_of_starts();
        let last_start = self.last_start(&records).await?;
        let head = self.persons_head().await?;
        let tip = self.git.commit(&self.base_ref()).await?;

        let is_on_it = head.branch.as_ref() == Some(&base);
        let destination = match last_start.clone() {
            Some(start) if is_on_it => self.as_it_is_now(start).await?,
            _ => head,
        };
        let news = match &tip {
            Some(tip) if *tip == destination.commit => None,
            Some(tip) => self.reason_to_go_on(tip, &destination, last_start.as_ref()).await?,
            None => None,
        };
        if news.is_none() && !is_on_it {
            self.start_from(&destination, tip.as_deref(), &records, last_start).await?;
        }
        self.branch_news = news.or(Some(format!("{base} starts from {}", destination.name())));
        self.destination = Some(destination);
        Ok(())
    }

    async fn persons_head(&self) -> Result<Destination, Obstacle> {
        let commit = self.git.commit("HEAD").await?.ok_or_else(needs_a_commit)?;
        let branch = self.git.run(&["branch", "--show-current"]).await?;
        Ok(Destination { branch: Some(branch).filter(|name| !name.is_empty()), commit })
    }

    async fn last_start(&self, records: &str) -> Result<Option<Destination>, Obstacle> {
        let listed =
            self.git.run(&["for-each-ref", "--format=%(objectname) %(refname)", records]).await?;
        Ok(listed.lines().find_map(|line| {
            let (commit, name) = line.split_once(' ')?;
            let branch = name.strip_prefix(records).filter(|branch| *branch != "HEAD");
            Some(Destination { branch: branch.map(Into::into), commit: commit.into() })
        }))
    }

    /// With its branch's present tip. A branch that is gone leaves only the commit.
    async fn as_it_is_now(&self, then: Destination) -> Result<Destination, Obstacle> {
        let Some(branch) = &then.branch else { return Ok(then) };
        Ok(match self.git.commit(&format!("refs/heads/{branch}")).await? {
            Some(commit) => Destination { commit, ..then },
            None => Destination { branch: None, ..then },
        })
    }

    /// What the person is told if the branch stays at `tip`. `None` if it can start again.
    async fn reason_to_go_on(
        &self,
        tip: &str,
        destination: &Destination,
        last_start: Option<&Destination>,
    ) -> Result<Option<String>, Obstacle> {
        let base = &self.base;
        let into = destination.name();
        // It may have started from an earlier night, which the person had only checked out.
        let has_no_work = last_start.is_some_and(|start| start.commit == tip)
            && self.tasks_between(&destination.commit, tip).await?.is_empty();
        if has_no_work || self.has_taken_in(&destination.commit, tip).await? {
            if self.has_unrecorded_landing(tip, &destination.commit).await? {
                return Ok(Some(format!(
                    "{base} adds nothing to {into}, but goes on as it is, since a landing on it was \
                     cut short. The next `run` starts it from {into}"
                )));
            }
            let is_in_use =
                self.checkout_of_base().await?.is_some() || self.is_base_being_rewritten();
            return Ok(is_in_use.then(|| {
                format!(
                    "{base} adds nothing to {into}, but goes on as it is, since it is checked out. \
                     To start it from {into}, switch to that, and start `run` again"
                )
            }));
        }
        let mut news = format!("{base} goes on, since it has work that {into} lacks");
        let behind = self.git.commits(&[], &[&destination.commit], &[tip]).await?.len();
        if behind > 0 {
            let commits = if behind == 1 { "commit" } else { "commits" };
            let quoted = shell_words::quote(&into);
            let detach = if destination.branch.is_some() { "" } else { "--detach " };
            news += &format!(
                ". It is {behind} {commits} behind. To catch up, run `git switch {base} && git \
                 merge --no-edit {quoted} && git switch {detach}{quoted}`"
            );
        }
        Ok(Some(news))
    }

    /// Whether `tip` has the commit of a task that is not completed yet, and `head` lacks it. If the
    /// branch lost that commit, the task would land a second time.
    async fn has_unrecorded_landing(&self, tip: &str, head: &str) -> Result<bool, Obstacle> {
        let passed = format!("{OUR_REFS}*/{PASSED}*/*");
        let list = ["for-each-ref", "--count=1", "--merged", tip, "--no-merged", head, &passed];
        Ok(!self.git.run(&list).await?.is_empty())
    }

    /// The tasks that the trailers name, of the commits that `newer` has and `older` lacks. Anyone can
    /// write a trailer, so this may only ever be a reason to wait or to keep something.
    async fn tasks_between(&self, older: &str, newer: &str) -> Result<Vec<String>, Obstacle> {
        let format = format!("--format=%(trailers:key={TRAILER},valueonly)");
        let list = ["rev-list", "--no-commit-header", &format, newer, "--not", older];
        Ok(self.git.run(&list).await?.split_whitespace().map(Into::into).collect())
    }

    /// For a person who has deleted the run's own branch while it runs, as after merging it.
    pub(super) async fn restore_base(&self) -> Result<String, Obstacle> {
        let gone = || format!("the branch {} is gone", self.base);
        let destination = self.as_it_is_now(self.destination.clone().ok_or_else(gone)?).await?;
        let records = self.records_of_starts();
        // Another job may be quicker.
        let _ = self.start_from(&destination, None, &records, None).await;
        Ok(self.git.commit(&self.base_ref()).await?.ok_or_else(gone)?)
    }

    fn records_of_starts(&self) -> String {
        let run = self.base.split_once('/').map_or("", |(_, run)| run);
        format!("{OUR_REFS}runs/{run}/from/")
    }

    /// Whether the history of `head` has all that `tip` changes, by a merge, a rebase or a squash.
    async fn has_taken_in(&self, head: &str, tip: &str) -> Result<bool, Obstacle> {
        let Some(fork) = self.git.ask(&["merge-base", head, tip]).await? else { return Ok(false) };
        if fork == tip {
            return Ok(true);
        }
        // The person may have changed the same lines since, so earlier commits are tried too.
        let mut wanted = format!("{head}\n^{tip}\n--\n");
        for change in tree_changes(&self.git, &fork, tip).await? {
            wanted += &format!("{}\n", change.path);
        }
        let list = ["--literal-pathspecs", "rev-list", "--reverse", "--stdin"];
        let in_same_files = self.git.run_with(&list, &wanted).await?;
        for commit in [head].into_iter().chain(in_same_files.lines().take(MAX_CANDIDATES)) {
            if let MergedTree::Clean(tree) = self.merge_trees(commit, tip, commit).await?
                && tree == self.git.run(&["rev-parse", &format!("{commit}^{{tree}}")]).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn start_from(
        &self,
        start: &Destination,
        tip: Option<&str>,
        records: &str,
        last_start: Option<Destination>,
    ) -> Result<(), Obstacle> {
        let record_of =
            |start: &Destination| format!("{records}{}", start.branch.as_deref().unwrap_or("HEAD"));
        if let Some(last) = last_start.filter(|last| last.branch != start.branch) {
            self.git.run(&["update-ref", "-d", &record_of(&last)]).await?;
        }
        let (branch, commit) = (self.base_ref(), &start.commit);
        let moved = match tip {
            Some(tip) => format!("update {branch} {commit} {tip}"),
            None => format!("create {branch} {commit}"),
        };
        let updates = format!("{moved}\nupdate {} {commit}\n", record_of(start));
        let reason = format!("tackboard-mcp: start from {}", start.name());
        self.git.run_with(&["update-ref", "-m", &reason, "--stdin"], &updates).await.map(drop)
    }

    /// What the run's own branch holds now. `None` if it is gone, or if work lands on the person's.
    pub async fn branch_facts(&self) -> Result<Option<RunBranch>, Obstacle> {
        let Some(destination) = self.destination.clone() else { return Ok(None) };
        let Some(branch) = self.git.commit(&self.base_ref()).await? else { return Ok(None) };
        let destination = self.as_it_is_now(destination).await?;
        let commits = self.git.commits(&[], &[&branch], &[&destination.commit]).await?.len();
        let mut deleted = String::new();
        if commits > 0 {
            let list = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=D", "--merge-base"];
            let renames = ["--find-renames", "--no-rename-empty"];
            let command = [&list[..], &renames, &[&destination.commit, &branch]].concat();
            // Histories with nothing in common delete nothing of each other's.
            deleted = self.git.run(&command).await.unwrap_or_default();
        }
        Ok(Some(RunBranch {
            name: self.base.clone(),
            into: destination.name(),
            checkout: self.checkout().into(),
            commits,
            deleted_files: deleted.split_terminator('\0').map(Into::into).collect(),
            has_check: false,
        }))
    }
}

impl TaskGit<'_> {
    /// Refuses a task if one that it needs has landed on a run's branch which the base has not taken in.
    pub async fn ensure_base_has(&self, prerequisites: &[String]) -> Result<(), Obstacle> {
        let Self { repository, base_tip, .. } = self;
        let of_runs = format!("{HEADS}{BRANCHES}/");
        for (branch, tip) in self.persons_refs.of_kinds(&[&of_runs]) {
            if prerequisites.is_empty() || tip == base_tip {
                continue;
            }
            let there = repository.tasks_between(base_tip, tip).await?;
            let picked = repository.tasks_between(tip, base_tip).await?;
            let missing =
                prerequisites.iter().find(|id| there.contains(id) && !picked.contains(id));
            if let Some(id) = missing
                && !repository.has_taken_in(base_tip, tip).await?
            {
                let (branch, base) = (branch.trim_start_matches(HEADS), self.base());
                return Err(format!(
                    "it needs {id}, which has landed on {branch} and not on {base}. Merge {branch} \
                     into {base}"
                )
                .into());
            }
        }
        Ok(())
    }
}

impl Destination {
    fn name(&self) -> String {
        self.branch.clone().unwrap_or_else(|| format!("{:.12}", self.commit))
    }
}
