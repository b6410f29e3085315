//! What follows when the set-up or the check fails on a task's merge.

use std::sync::Arc;

use super::scripts::{Fault, ScriptRunner, Step, Trial};
use crate::extras::{
    run::{
        Obstacle,
        git::TaskGit,
        schedule::{
            blame::{Blame, Circumstances, Failure, blame},
            outcome::{Outcome, Trouble},
        },
    },
    team::State,
};

/// Finds out whose fault it is that the merge has failed, and acts on that.
pub async fn failed(
    scripts: &ScriptRunner<'_>,
    git: &mut TaskGit<'_>,
    state: &Arc<State>,
    commit: &str,
    fault: Fault,
) -> Result<Outcome, Obstacle> {
    let run = scripts.run;
    let on_base = match scripts.try_base(git, fault.step).await? {
        Trial::Stopped => return Ok(Outcome::Other),
        Trial::Passed(_) => None,
        Trial::Failed(on_base) => Some(on_base),
    };
    let failure = if fault.step == Step::Check { Failure::Check } else { Failure::SetUp };
    let known = Circumstances { base_fails_too: on_base.is_some(), ..Default::default() };
    let Fault { what, quoted, cannot_start, .. } = fault;
    let base = git.base().to_owned();
    let has_passed_before = git.passed_merge(&run.scripts.id, commit).is_some();
    let may_be_the_authors = !has_passed_before && !cannot_start && !git.was_told_of_red_base();
    match (blame(failure, known), on_base) {
        (Blame::Machine, Some(on_base)) => {
            Ok(Outcome::MachineFails(Trouble::on_base(&base, on_base)))
        }
        // In a new project, it is for the first tasks to make the check pass.
        (Blame::Base, Some(_)) if may_be_the_authors => {
            let why = format!(
                "It fails on {base} alone too, so this is no round. If mending that is a part of this \
                 task, do so. Otherwise hand in again as it is, and it waits for {base}. After the \
                 merge, {what}. {quoted}"
            );
            let outcome = run.send_back(state, Blame::Base, &why).await?;
            git.mark_told_of_red_base().await?;
            Ok(outcome)
        }
        (Blame::Base, Some(on_base)) => {
            git.mark_failed_on_red_base(commit).await?;
            Ok(wait_for_base(git, on_base))
        }
        _ => run.send_back(state, Blame::Task, &format!("After the merge, {what}. {quoted}")).await,
    }
}

pub fn wait_for_base(git: &TaskGit, fault: Fault) -> Outcome {
    Outcome::WaitsForBase {
        tip: git.base_tip.clone(),
        trouble: Trouble::on_base(git.base(), fault),
    }
}
