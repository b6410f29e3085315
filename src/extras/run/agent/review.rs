//! What `run` adds to a review: what has changed since the last one, and whether its pass counts.

use crate::extras::run::{
    Obstacle, Run,
    board::Board,
    git::{Purpose, TaskGit},
    schedule::{blame::Blame, outcome::Outcome},
};
use crate::extras::team::{Kind, Standing, State, clip};

/// Of what has changed since a reviewer last saw the work.
const CHANGES_BYTES: usize = 6_000;

/// For the reviewer of a later round.
pub async fn changes_since_last_review(
    git: &TaskGit<'_>,
    state: &State,
    commit: &str,
) -> Result<Option<String>, Obstacle> {
    let history = &state.history;
    let earlier = history.entries.iter().take_while(|entry| entry.id < state.last_offer());
    let verdicts =
        earlier.filter(|it| it.is_any(&[Kind::Pass, Kind::Changes]) && !history.is_lander(&it.by));
    let Some(verdict) = verdicts.last() else { return Ok(None) };
    let hand_ins = git.hand_ins();
    let Some((_, reviewed)) = hand_ins.range(..verdict.id.0).next_back() else { return Ok(None) };
    if *reviewed == commit {
        return Ok(Some("The commit is the same as at the last review.".into()));
    }
    let patch = git.patch(reviewed, commit).await?;
    Ok(Some(format!(
        "The last review was of commit {reviewed:.12}. `git diff {reviewed:.12} HEAD` shows what has \
         changed since, with anything that was merged from {}:\n{}",
        git.base(),
        clip(&patch, CHANGES_BYTES)
    )))
}

/// A reviewer that has mended the work in its own copy has passed something that would not land.
/// Its change then goes to the author, and this is true. Either way its copy is removed.
pub async fn void_pass_if_reviewer_changed_it(
    run: &Run,
    git: &mut TaskGit<'_>,
    state: &State,
) -> Result<bool, Obstacle> {
    let Some(copy) = git.existing_copy(Purpose::Review) else { return Ok(false) };
    let has_passed =
        matches!(state.standing(), Standing::Passed { .. } | Standing::Approved { .. });
    let reviewed = state.checked().map(|record| record.commit.as_str()).filter(|_| has_passed);
    let mut is_void = false;
    if let Some(reviewed) = reviewed
        && let Some(change) = git.reviewers_change(&copy, reviewed).await?
    {
        let why = format!(
            "The reviewer changed the work before it passed it, so its pass does not count. If the \
             change is right, take it with `git merge {change:.12}`. Then hand in again. It is:\n{}",
            git.patch(reviewed, &change).await?
        );
        if let Some(reviewer) = state.holder() {
            Board::new(&run.gateway, reviewer).release(&state.task.id).await?;
        }
        is_void = true;
        if !matches!(run.send_back(state, Blame::Task, &why).await?, Outcome::SentBack) {
            // The copy stays, so that the next run finds the change too.
            return Ok(is_void);
        }
    }
    copy.remove().await?;
    Ok(is_void)
}
