//! Merging a hand-in with the base and checking the result, before anyone reads it.
//!
//! A failure then costs one agent and not two, and nobody approves code that fails. `landing` comes
//! here again, and gets the same merge back unless the base has moved.

use std::sync::Arc;

use super::{
    failure::{charge_failure, wait_for_base},
    scripts::{ScriptRunner, Step, Trial},
    tidy::tell_of_unsaved_copies,
};
use crate::extras::run::{
    Obstacle, Run,
    git::{Description, EarlierMerge, HandIn, Judgement, Merge, Purpose, TaskGit},
    names::{AgentName, Role},
    schedule::{
        blame::{Blame, Circumstances, Failure, blame},
        outcome::Outcome,
    },
};
use crate::extras::team::{CheckRecord, CheckResult, Kind, Landing, State};

/// The writer in the name of the log of a task's checks.
pub const LOG_NAME: &str = "check";

pub enum Checked {
    /// This commit changes nothing in the base, as with a task that needed no code.
    NothingToMerge { commit: String },
    /// The base has it already, as this commit.
    Landed { merge: String },
    /// `merge` is the one commit on the base's tip that stands for `commit`, and it has passed.
    Passed { commit: String, merge: String },
    /// It went back, or waits, and that is recorded.
    Ended(Outcome),
}

/// The job.
pub async fn check(run: &Run, id: &str) -> Result<Outcome, Obstacle> {
    let is_wanted = |state: &State| run.policy.is_unchecked(state) && state.holder().is_none();
    let Some(_lock) = run.lock_task(id, is_wanted).await? else { return Ok(Outcome::Other) };
    let mut state = run.lander.state(id).await?;
    if !is_wanted(&state) {
        return Ok(Outcome::Other);
    }
    // An agent that a person started has handed this in.
    if run.lander.label_for_landing(&state.task).await? {
        state = run.lander.state(id).await?;
    }
    let checked = async {
        let mut git = run.git_of(&state).await?;
        tell_of_unsaved_copies(run, &git, id)?;
        merge_and_check(run, &mut git, &state, &State::is_in_review).await
    };
    match checked.await {
        Ok(Checked::Ended(outcome)) => Ok(outcome),
        Ok(_) => Ok(Outcome::Other),
        Err(obstacle) => Err(run.wait_on_the_board(&state, obstacle).await),
    }
}

/// It stops early if the task no longer satisfies `is_wanted`, or is handed in again.
pub async fn merge_and_check(
    run: &Run,
    git: &mut TaskGit<'_>,
    state: &Arc<State>,
    is_wanted: &dyn Fn(&State) -> bool,
) -> Result<Checked, Obstacle> {
    let commit = match git.judge(&hand_in_of(state)?).await? {
        Judgement::Accepted(commit) => commit,
        Judgement::GoesBack(why) => {
            return run.send_back(state, Blame::Task, &why).await.map(Checked::Ended);
        }
        Judgement::NeedsPerson(need) => {
            run.ask(&run.lander, state, &need).await?;
            return Ok(Checked::Ended(Outcome::Other));
        }
    };
    let is_recorded = !run.policy.is_unchecked(state);
    match git.earlier_merge(&run.scripts.id, &commit).await? {
        EarlierMerge::Landed(merge) => {
            if !is_recorded {
                record(run, git, state, &commit, &git.base_tip, CheckResult::NotRun).await?;
            }
            return Ok(Checked::Landed { merge });
        }
        EarlierMerge::StillGood(merge) if is_recorded => {
            return Ok(Checked::Passed { commit, merge });
        }
        _ => {}
    }

    let base = git.base().to_owned();
    let merge = match git.squash(&commit, &description_of(state)).await? {
        Merge::Made(merge) => merge,
        Merge::NotNeeded => {
            if !is_recorded {
                record(run, git, state, &commit, &git.base_tip, CheckResult::NotRun).await?;
            }
            return Ok(Checked::NothingToMerge { commit });
        }
        Merge::Conflicts(files) => {
            let why = format!(
                "This conflicts with {base}. Run `git merge {base}`, resolve these files, commit, \
                 and hand in again:\n{}",
                files.join("\n")
            );
            let base_has_moved = git.base_has_moved_since_work_began();
            let blame =
                blame(Failure::Conflict, Circumstances { base_has_moved, ..Default::default() });
            let outcome = run.send_back(state, blame, &why).await?;
            let is_back = matches!(outcome, Outcome::SentBack);
            return Ok(Checked::Ended(if is_back { Outcome::Conflict(files) } else { outcome }));
        }
        Merge::AddsMarkers(places) => {
            let why = format!(
                "This adds conflict markers. Remove them, commit, and hand in again. If a file is \
                 meant to have them, give it `conflict-marker-size=32` in .gitattributes. They are \
                 at:\n{}",
                places.join("\n")
            );
            return run.send_back(state, Blame::Task, &why).await.map(Checked::Ended);
        }
        Merge::BringsBack(removed) => {
            let why = format!(
                "This would bring back commit {removed:.12}, which was removed from {base}. Run \
                 `git rebase --onto {base} {removed:.12}`, and hand in again."
            );
            return run.send_back(state, Blame::Base, &why).await.map(Checked::Ended);
        }
    };

    let offer = state.last_offer();
    let is_wanted = |now: &State| is_wanted(now) && now.last_offer() <= offer;
    let scripts = ScriptRunner { run, id: &state.task.id, writer: LOG_NAME, is_wanted: &is_wanted };
    let mut result = CheckResult::NotRun;
    if run.flags.check.is_some() {
        // It failed before, and only the base is to blame. Until that passes, this cannot.
        let is_waiting = git.failed_on_red_base(&commit);
        if is_waiting && let Trial::Failed(fault) = scripts.try_base(git, Step::Check).await? {
            return Ok(Checked::Ended(wait_for_base(git, fault)));
        }
        run.terminal.line(&state.task.id, "the check starts");
        result = match scripts.try_commit(git, Purpose::Check, &merge, Step::Check).await? {
            Trial::Passed(result) => result,
            Trial::Stopped => return Ok(Checked::Ended(Outcome::Other)),
            Trial::Failed(fault) => {
                let outcome = charge_failure(&scripts, git, state, &commit, &merge, fault).await?;
                return Ok(Checked::Ended(outcome));
            }
        };
    }
    if result == CheckResult::Flaky {
        run.terminal.line(&state.task.id, "the check failed once by chance, and then passed");
    }
    git.mark_passed(&run.scripts.id, &commit, &merge).await?;
    if !is_recorded || result == CheckResult::Flaky {
        record(run, git, state, &commit, &merge, result).await?;
    }
    Ok(Checked::Passed { commit, merge })
}

/// Shows what landing `merge` would change: the list of files on the board, the diff in our folder.
pub(super) async fn record(
    run: &Run,
    git: &TaskGit<'_>,
    state: &Arc<State>,
    commit: &str,
    merge: &str,
    check: CheckResult,
) -> Result<(), Obstacle> {
    let files = git.record_diff(&state.task.id, commit, merge).await?;
    let record =
        CheckRecord { commit: commit.into(), base: git.base().into(), check, files, more_files: 0 };
    Ok(run.lander.record(state, Landing::Checked(&record)).await?)
}

pub fn description_of(state: &State) -> Description<'_> {
    let report = state.report().map_or("", |report| &report.text);
    Description { id: &state.task.id, title: &state.task.title, report }
}

pub fn hand_in_of(state: &State) -> Result<HandIn, Obstacle> {
    let entry = state.hand_in().ok_or("it has not been handed in")?;
    let named = entry.refs.iter().filter_map(|name| name.strip_prefix("commit:")).map(str::trim);
    let hashes =
        named.filter(|hash| !hash.is_empty() && hash.chars().all(|c| c.is_ascii_hexdigit()));
    let author = AgentName::read(entry.by.split(':').next().unwrap_or_default());
    Ok(HandIn {
        event: entry.id.0,
        at: entry.at,
        commits: hashes.map(Into::into).collect(),
        is_from_copy: author.is_some_and(|author| author.role == Role::Worker),
        is_answered: state.history.after(entry.id).any(|later| later.is(Kind::Answer)),
    })
}
