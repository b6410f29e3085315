//! Landing one task: make sure of its merge, move the base to it, and complete the task.
//!
//! Nothing is remembered across a crash. Work that the base already has is only completed.

pub mod check;
mod failure;
pub mod scripts;
pub mod tidy;

use std::sync::Arc;

use self::check::{Checked, merge_and_check};
use super::{
    Obstacle, Run,
    agent::review::void_pass_if_reviewer_changed_it,
    git::{BaseMove, TaskGit},
    schedule::outcome::Outcome,
};
use crate::extras::team::{Landing, State};

/// After so many checks of a base that had moved by their end, the person is told.
const OVERTAKEN_TOO_OFTEN: usize = 3;

/// The job.
pub async fn land(run: &Run, id: &str) -> Result<Outcome, Obstacle> {
    let may_land = |state: &State| run.policy.may_land(state);
    let Some(_lock) = run.lock_task(id, may_land).await? else { return Ok(Outcome::Other) };
    // One at a time, also among runs: each landing changes the base for the next.
    let turn = tokio::select! {
        turn = run.folder.lock("landing") => turn?,
        () = run.until_not(id, may_land) => return Ok(Outcome::Other),
    };
    let state = run.lander.state(id).await?;
    if !may_land(&state) {
        return Ok(Outcome::Other);
    }
    let landed = async {
        let mut git = run.git_of(&state).await?;
        let outcome = merge_into_base(run, &mut git, &state).await?;
        drop(turn);
        if matches!(outcome, Outcome::Landed) && git.read().await.is_ok() {
            // This saves reading the closed task again. If it fails, the `tidy` job does it.
            let _ = tidy::clean_up(run, git, &state).await;
        }
        Ok(outcome)
    };
    match landed.await {
        Err(obstacle) => Err(run.wait_on_the_board(&state, obstacle).await),
        outcome => outcome,
    }
}

async fn merge_into_base(
    run: &Run,
    git: &mut TaskGit<'_>,
    state: &Arc<State>,
) -> Result<Outcome, Obstacle> {
    // A run that was killed may not have looked at its reviewer's copy.
    if void_pass_if_reviewer_changed_it(run, git, state).await? {
        return Ok(Outcome::SentBack);
    }
    let id = &state.task.id;
    let may_land = |now: &State| run.policy.may_land(now) && now.last_offer() == state.last_offer();
    let mut times_overtaken = 0;
    loop {
        let (commit, merge) = match merge_and_check(run, git, state, &may_land).await? {
            Checked::Passed { commit, merge } => (commit, merge),
            Checked::Ended(outcome) => return Ok(outcome),
            Checked::NothingToMerge { commit } => {
                let merge = git.landed_merge().await?;
                return complete(run, state, &landed_text(git.base(), &commit, merge.as_deref()))
                    .await;
            }
        };
        // A check can take long, and the decision to land must still stand.
        let now = run.lander.certain_state(id).await?;
        if !may_land(&now) || run.must_not_start() {
            return Ok(Outcome::Other);
        }
        if git.move_base_to(&merge, &format!("tackboard-mcp: land {id}")).await? == BaseMove::Moved
        {
            let text = landed_text(git.base(), &commit, Some(&merge));
            return record_after_move(run, state, &may_land, &text).await;
        }

        times_overtaken += 1;
        if times_overtaken == OVERTAKEN_TOO_OFTEN {
            let why = format!(
                "{} moves more often than the check takes: it has moved during each of \
                 {times_overtaken} checks. This lands as soon as it rests for one.",
                git.base()
            );
            run.lander.record(&now, Landing::Waiting(&why)).await?;
            run.terminal.line(id, &format!("waits: {why}"));
        }
        git.read().await?;
    }
}

/// The base has the work now, whatever has become of the task in the last moment.
async fn record_after_move(
    run: &Run,
    state: &State,
    may_land: &dyn Fn(&State) -> bool,
    text: &str,
) -> Result<Outcome, Obstacle> {
    let id = &state.task.id;
    let mut now = run.lander.certain_state(id).await?;
    if may_land(&now) {
        let Err(refusal) = complete(run, &now, text).await else { return Ok(Outcome::Landed) };
        now = run.lander.certain_state(id).await?;
        if may_land(&now) {
            return Err(refusal);
        }
    }
    let text = format!(
        "It landed just as it was changed, held or cancelled. {text} Revert that, if it is not wanted."
    );
    run.lander.record(&now, Landing::Mismatch(&text)).await?;
    run.terminal.line(id, &text);
    Ok(Outcome::Other)
}

async fn complete(run: &Run, state: &Arc<State>, text: &str) -> Result<Outcome, Obstacle> {
    run.lander.record(state, Landing::Landed(text)).await?;
    run.terminal.line(&state.task.id, &format!("is done. {text}"));
    Ok(Outcome::Landed)
}

/// The merge is what a person reverts to undo the task.
fn landed_text(base: &str, commit: &str, merge: Option<&str>) -> String {
    match merge {
        Some(merge) => format!("{base} has commit {commit:.12}, by the merge {merge:.12}."),
        None => format!("There was nothing to merge, since {base} has commit {commit:.12}."),
    }
}
