//! What follows when the set-up or the check fails on a task's merge.

use std::sync::Arc;

use super::{
    check::record,
    scripts::{Fault, ScriptRunner, Step, Trial},
};
use crate::extras::{
    run::{
        Obstacle,
        git::TaskGit,
        schedule::{
            blame::{Blame, Circumstances, Failure, blame},
            outcome::Outcome,
            waits::Cause,
        },
    },
    team::{CheckResult, Landing, State},
};

/// Finds out whose fault it is that `merge` has failed, records that, and acts on it.
pub async fn charge_failure(
    scripts: &ScriptRunner<'_>,
    git: &mut TaskGit<'_>,
    state: &Arc<State>,
    commit: &str,
    merge: &str,
    fault: Fault,
) -> Result<Outcome, Obstacle> {
    let run = scripts.run;
    let on_base = match scripts.try_base(git, fault.step).await? {
        Trial::Stopped => return Ok(Outcome::Other),
        Trial::Passed(_) => None,
        Trial::Failed(on_base) => Some(on_base),
    };
    let known = Circumstances {
        base_fails_too: on_base.is_some(),
        lacks_something: fault.lack.is_some(),
        has_passed: git.passed_merge(&run.scripts.id, commit).is_some(),
        author_was_told: git.was_told_of_red_base(),
        ..Circumstances::default()
    };
    let blame =
        blame(if fault.step == Step::Check { Failure::Check } else { Failure::SetUp }, known);
    let result = if blame == Blame::Task { CheckResult::Failed } else { CheckResult::BaseFails };
    record(run, git, state, commit, merge, result).await?;

    let base = git.base().to_owned();
    let (summary, quoted) = (fault.summary(), &fault.quoted);
    match (blame, on_base) {
        (Blame::Outside(cause), Some(on_base)) => {
            if cause == Cause::RedBase {
                git.mark_failed_on_red_base(commit).await?;
            }
            let why = format!("On {base} alone, {}. This waits until that passes.", on_base.what);
            run.lander.record(&run.lander.state(scripts.id).await?, Landing::Waiting(&why)).await?;
            Ok(Outcome::BaseFails {
                tip: git.base_tip.clone(),
                trouble: on_base.on_base(&base, cause),
            })
        }
        (Blame::Base, _) => {
            let why = format!(
                "Together with {base}, {summary}\nIt fails on {base} alone too, so this does not count \
                 against the task. If mending that is a part of this task, do so. Otherwise hand in \
                 again as it is, and it waits for {base}. {quoted}"
            );
            let outcome = run.send_back(state, blame, &why).await?;
            git.mark_told_of_red_base().await?;
            Ok(outcome)
        }
        _ => {
            run.send_back(state, blame, &format!("Together with {base}, {summary}\n{quoted}")).await
        }
    }
}

/// `fault` is that of the base alone.
pub fn wait_for_base(git: &TaskGit, fault: Fault) -> Outcome {
    Outcome::BaseFails {
        tip: git.base_tip.clone(),
        trouble: fault.on_base(git.base(), Cause::RedBase),
    }
}
