//! Whose fault a failure is: a pure function of the failure and of what else is known.
//!
//! Only a task's own failures count as rounds or become its question. For the others the task, or
//! the whole run, waits and then goes on with no person.

use super::waits::Cause;
use crate::extras::run::process::log::transcript::Complaint;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// An agent ended, and its task is where it was.
    Agent(Stall),
    /// The work does not merge.
    Conflict,
    /// The check failed at each try on the merge.
    Check,
    /// A copy could not be made, or `--setup` failed in it.
    SetUp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    /// Its client has said why.
    Reported(Complaint),
    /// Its client refused some of its commands or edits.
    RefusedCommands,
    /// It exited with an error, having changed nothing.
    IdleError,
    Other,
}

/// What else is known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Circumstances {
    pub disk_is_full: bool,
    /// The same step fails on the base alone.
    pub base_fails_too: bool,
    /// Other work has landed since this task's worker started.
    pub base_has_moved: bool,
    /// The check lacks a program or a free address, and no change of the code would give it one.
    pub lacks_something: bool,
    /// This very commit has passed the check before.
    pub has_passed: bool,
    /// The task has already gone back once because the base fails.
    pub author_was_told: bool,
    /// Different tasks' agents have failed in a row.
    pub others_fail_too: bool,
    /// This task's agent failed before, and no agent has succeeded since.
    pub fails_again: bool,
    /// `--until-idle` with a command of the user's own, which may never succeed.
    pub must_come_to_an_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blame {
    /// It costs the task a round, or one of its agents' tries.
    Task,
    /// The work goes back to its author all the same, but that does not count as a round.
    Base,
    /// It will not do the task, so only a person can help.
    Model,
    /// No agent could mend it, so the task or the whole run waits.
    Outside(Cause),
}

pub fn blame(failure: Failure, known: Circumstances) -> Blame {
    match failure {
        _ if known.disk_is_full => Blame::Outside(Cause::FullDisk),
        Failure::Conflict if known.base_has_moved => Blame::Base,
        Failure::Check if known.base_fails_too => of_red_base(known),
        // No agent can start then, so none could mend the base.
        Failure::SetUp if known.base_fails_too => Blame::Outside(Cause::SetUp),
        Failure::Agent(stall) => of_stall(stall, known),
        _ => Blame::Task,
    }
}

/// In a new project it is for the first tasks to make the check pass, so an author hears of it once.
fn of_red_base(known: Circumstances) -> Blame {
    if known.lacks_something || known.has_passed || known.author_was_told {
        return Blame::Outside(Cause::RedBase);
    }
    Blame::Base
}

fn of_stall(stall: Stall, known: Circumstances) -> Blame {
    match stall {
        Stall::Reported(Complaint::ModelRefuses) => Blame::Model,
        Stall::Reported(Complaint::Limit { .. }) => Blame::Outside(Cause::UsageLimit),
        Stall::Reported(Complaint::NoLogin) => Blame::Outside(Cause::LostLogin),
        Stall::RefusedCommands if known.others_fail_too => Blame::Outside(Cause::RefusedCommands),
        _ if known.others_fail_too => Blame::Outside(Cause::FailingAgents),
        Stall::IdleError if known.fails_again && !known.must_come_to_an_end => {
            Blame::Outside(Cause::FailingAgents)
        }
        _ => Blame::Task,
    }
}

#[cfg(test)]
#[test]
fn only_its_own_failures_are_a_tasks() {
    use self::{Blame::*, Complaint::*, Failure::*, Stall::*};

    let nothing = Circumstances::default();
    let red_base = Circumstances { base_fails_too: true, ..nothing };
    let again = Circumstances { fails_again: true, ..nothing };
    let others = Circumstances { others_fail_too: true, ..again };
    let full = Circumstances { disk_is_full: true, ..red_base };
    let must_end = Circumstances { must_come_to_an_end: true, ..again };
    let limit = Agent(Reported(Limit { resets_at: None }));
    for (failure, known, expected) in [
        (Conflict, Circumstances { base_has_moved: true, ..nothing }, Base),
        // Its worker had this very base, and did not merge it.
        (Conflict, nothing, Task),
        (Check, nothing, Task),
        (Check, Circumstances { lacks_something: true, has_passed: true, ..nothing }, Task),
        (Check, red_base, Base),
        (Check, Circumstances { author_was_told: true, ..red_base }, Outside(Cause::RedBase)),
        (Check, Circumstances { has_passed: true, ..red_base }, Outside(Cause::RedBase)),
        (Check, Circumstances { lacks_something: true, ..red_base }, Outside(Cause::RedBase)),
        (Check, full, Outside(Cause::FullDisk)),
        (SetUp, nothing, Task),
        (SetUp, red_base, Outside(Cause::SetUp)),
        (limit, nothing, Outside(Cause::UsageLimit)),
        (limit, must_end, Outside(Cause::UsageLimit)),
        (Agent(Reported(NoLogin)), nothing, Outside(Cause::LostLogin)),
        (Agent(Reported(ModelRefuses)), nothing, Model),
        (Agent(Reported(ModelRefuses)), others, Model),
        (Agent(RefusedCommands), again, Task),
        (Agent(RefusedCommands), others, Outside(Cause::RefusedCommands)),
        (Agent(IdleError), nothing, Task),
        (Agent(IdleError), again, Outside(Cause::FailingAgents)),
        (Agent(IdleError), must_end, Task),
        (Agent(Other), again, Task),
        (Agent(Other), others, Outside(Cause::FailingAgents)),
        (Agent(Other), full, Outside(Cause::FullDisk)),
    ] {
        assert_eq!(blame(failure, known), expected, "{failure:?} with {known:?}");
    }
}
