//! Removing what a task no longer needs, and seeing that a closed task's code is where the board says.

use std::sync::Arc;

use crate::extras::run::{
    Obstacle, Run,
    agent::review::void_pass_if_reviewer_changed_it,
    board::unique_name,
    git::{Purpose, Remains, TaskGit},
    schedule::outcome::Outcome,
};
use crate::extras::{
    team::{Kind, Landing, State},
    toolsets::tasks::Status,
};

/// The job. `known` is the task as the scheduler has read it, if it is open.
pub async fn tidy(run: &Run, id: &str, known: Option<Arc<State>>) -> Result<Outcome, Obstacle> {
    let lock = match &known {
        Some(_) => run.lock_task(id, |state| state.holder().is_none()).await?,
        None => run.stop.run_until_cancelled(run.folder.lock_task(id)).await.transpose()?,
    };
    if lock.is_none() {
        return Ok(Outcome::Other);
    }
    let state = match known {
        Some(state) => state,
        None => match run.lander.whole_state(id).await {
            Err(error) if error.code() == Some("not_found") => return Ok(Outcome::Tidied(None)),
            state => state?,
        },
    };
    let mut git = run.repository.task(&unique_name(&state.task)).await?;
    if state.task.is_open() {
        void_pass_if_reviewer_changed_it(run, &mut git, &state).await?;
        // Left by a run that was killed.
        for copy in
            [Purpose::Check, Purpose::Base].map(|it| git.existing_copy(it)).into_iter().flatten()
        {
            copy.remove().await?;
        }
        git.remove_idle_copy().await?;
        tell_of_unsaved_copies(run, &git, id)?;
    } else {
        git.ensure_same_base()?;
        clean_up(run, git, &state).await?;
    }
    Ok(Outcome::Tidied(Some(state)))
}

pub async fn clean_up(run: &Run, mut git: TaskGit<'_>, state: &Arc<State>) -> Result<(), Obstacle> {
    let id = &state.task.id;
    let is_first_time = run.folder.copies_of(&unique_name(&state.task)).exists();
    let had_work = git.work().is_some();
    let remains = git.keep_remains().await?;
    // The board is told before the refs go, so that a crash cannot lose this.
    if let Some(text) = disagreement(git.base(), state, &remains).filter(|_| is_first_time) {
        run.lander.record(state, Landing::Mismatch(&text)).await?;
        run.terminal.line(id, &text);
    } else if state.mismatch().is_some()
        && state.task.status == Status::Done
        && had_work
        && remains.branches.is_empty()
    {
        let text = format!("{} has its work, which was merged by hand.", git.base());
        run.lander.record(state, Landing::Landed(&text)).await?;
        run.terminal.line(id, &text);
    }
    tell_of_unsaved_copies(run, &git, id)?;
    git.forget(&remains).await?;
    if is_first_time {
        for branch in remains.branches.iter().rev() {
            run.terminal.line(id, &format!("is closed, and what did not land is on {branch}"));
        }
    }
    Ok(())
}

pub fn tell_of_unsaved_copies(run: &Run, git: &TaskGit<'_>, id: &str) -> Result<(), Obstacle> {
    for copy in git.keep_unsaved_copies()? {
        let copy = copy.display();
        let text =
            format!("has work that could not be saved, and is only in {copy}, which is kept");
        run.terminal.line(id, &text);
    }
    Ok(())
}

/// How a closed task's status and the base disagree, unless the board already says so.
fn disagreement(base: &str, state: &State, remains: &Remains) -> Option<String> {
    let since_last_offer = || state.history.after(state.last_offer());
    if since_last_offer().any(|entry| entry.is(Kind::Landed)) || state.mismatch().is_some() {
        return None;
    }
    match (state.task.status, remains.branches.first(), &remains.landed_as) {
        (Status::Done, Some(branch), None) => Some(format!(
            "It was completed without landing, so {base} lacks its code, and what depends on it \
             waits. To land it by hand, run `git merge {branch}` on {base}."
        )),
        (Status::Cancelled, _, Some(merge))
            if !since_last_offer().any(|it| it.is(Kind::Mismatch)) =>
        {
            Some(format!(
                "It landed just as it was cancelled. If it is not wanted, run `git revert \
                 {merge:.12}` on {base}."
            ))
        }
        _ => None,
    }
}
