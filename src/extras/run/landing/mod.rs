//! Landing one task: make sure of its one commit, move the base to that, and complete the task.
//!
//! The commit is recorded in a ref before the base moves. So after a crash, a task whose recorded
//! commit is on the base is only completed.

pub mod check;
mod failure;
pub mod scripts;
pub mod tidy;

use std::sync::Arc;

use self::check::{Checked, description_of, merge_and_check};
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
        let outcome = land_on_base(run, &mut git, &state).await?;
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

async fn land_on_base(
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
            Checked::Landed { merge } => {
                let text = landed_text(git.base(), &merge);
                return complete(run, state, &text, Some(&merge)).await;
            }
            Checked::NothingToMerge { commit } => {
                git.mark_needless(&commit).await?;
                let base = git.base();
                let text =
                    format!("There was nothing to land, since {base} has all of {commit:.12}.");
                return complete(run, state, &text, None).await;
            }
        };
        // Not before now, so that a key which is locked holds up no check and no review.
        let merge = git.signed(&run.scripts.id, &commit, merge, &description_of(state)).await?;
        // A check can take long, and the decision to land must still stand.
        let now = run.lander.certain_state(id).await?;
        if !may_land(&now) || run.must_not_start() {
            return Ok(Outcome::Other);
        }
        if git.move_base_to(&merge, &format!("tackboard-mcp: land {id}")).await? == BaseMove::Moved
        {
            return record_after_move(run, state, &may_land, git.base(), &merge).await;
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
    base: &str,
    merge: &str,
) -> Result<Outcome, Obstacle> {
    let id = &state.task.id;
    let text = landed_text(base, merge);
    let mut now = run.lander.certain_state(id).await?;
    if may_land(&now) {
        let Err(refusal) = complete(run, &now, &text, Some(merge)).await else {
            return Ok(Outcome::Landed);
        };
        now = run.lander.certain_state(id).await?;
        if may_land(&now) {
            return Err(refusal);
        }
    }
    let text = format!(
        "It landed just as it was changed, held or cancelled. {text} If it is not wanted, run \
         `git revert {merge:.12}` there."
    );
    run.lander.record(&now, Landing::Mismatch(&text)).await?;
    run.terminal.line(id, &text);
    Ok(Outcome::Other)
}

/// `commit` is the task's one commit on the base, if it changed anything.
async fn complete(
    run: &Run,
    state: &Arc<State>,
    text: &str,
    commit: Option<&str>,
) -> Result<Outcome, Obstacle> {
    let landing = commit.map_or(Landing::Landed(text), |commit| Landing::LandedAs { commit, text });
    run.lander.record(state, landing).await?;
    run.terminal.line(&state.task.id, &format!("is done. {text}"));
    Ok(Outcome::Landed)
}

fn landed_text(base: &str, merge: &str) -> String {
    format!("It is commit {merge:.12} on {base}.")
}
