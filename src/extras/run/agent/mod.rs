//! One agent on one task, from the claim to what the board says it achieved.

pub mod client;
mod launch;
mod prompt;
pub mod relay;
pub mod review;
pub mod server;

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;

use self::{
    prompt::Prompt,
    review::{changes_since_last_review, void_pass_if_reviewer_changed_it},
};
use super::{
    Obstacle, Run,
    board::{Board, unique_name},
    git::{Copy, Judgement, Purpose, TaskGit},
    landing::{
        check::hand_in_of,
        scripts::{Fault, ScriptRunner, Trial},
    },
    names::Role,
    process::{
        Ending,
        log::{Recorded, excerpt::Excerpt},
    },
    report::terminal,
    schedule::{
        blame::{Blame, Circumstances, Failure, Stall, blame},
        outcome::{AgentResult, Outcome, Stalled},
    },
};
use crate::{
    call::StepError,
    extras::{
        team::{Action, EventId, Kind, Standing, State, Tasks},
        toolsets::tasks::Task,
    },
};

/// How long an agent that has moved its task on may take over its last message.
const TIME_TO_EXIT: Duration = Duration::from_secs(10);

pub struct Assignment<'a> {
    pub run: &'a Run,
    pub role: Role,
    pub name: &'a str,
    pub id: &'a str,
}

/// Where an agent is to work.
enum Place {
    Ready {
        copy: Copy,
        /// For the prompt.
        finding: Option<String>,
    },
    /// No agent can start.
    Ended(Outcome),
}

impl Assignment<'_> {
    /// The job. `offered` is the task as the scheduler has read it.
    pub async fn carry_out(&self, offered: &Arc<State>) -> Result<Outcome, Obstacle> {
        let Self { run, name, id, .. } = *self;
        let board = Board::new(&run.gateway, name);
        // Before the claim, so that a task which this run cannot take leaves no events behind.
        let has_folder = run.folder.copies_of(&unique_name(&offered.task)).exists();
        let prerequisites = &offered.task.depends_on;
        let can_start = async { run.git_of(offered).await?.ensure_base_has(prerequisites).await };
        if (has_folder || !prerequisites.is_empty())
            && let Err(obstacle) = can_start.await
        {
            if offered.task.is_held_by(name) {
                board.release(id).await?;
            }
            return Err(obstacle);
        }
        let Some(claimed) = self.claim(&board, offered).await? else { return Ok(Outcome::Other) };
        let outcome = self.work(&board, claimed).await;
        if outcome.is_err() && !run.stop.is_cancelled() {
            // So that its name is free for another task. The next try would also resume it.
            let _ = board.release(id).await;
        }
        outcome
    }

    /// Gives the task with its description, or `None` if it is not ours after all.
    async fn claim(&self, board: &Board, offered: &Arc<State>) -> Result<Option<Task>, Obstacle> {
        let claimed = if offered.holder().is_some() {
            // This also finishes a call that a killed agent had begun.
            board.act("take", &board.whole_state(self.id).await?, Action::Resume).await
        } else {
            board.act("claim", offered, Action::Take).await
        };
        match claimed {
            Ok(task) => Ok(task.is_held_by(self.name).then_some(task)),
            Err(error) if is_lost_race(&error) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    async fn work(&self, board: &Board, claimed: Task) -> Result<Outcome, Obstacle> {
        let Self { run, role, name, id } = *self;
        board.label_for_landing(&claimed).await?;
        // The scheduler's list may be older than the claim.
        let is_held = |now: &State| now.task.version < claimed.version || self.holds(now);
        let Some(_lock) = run.lock_task(id, is_held).await? else { return Ok(Outcome::Other) };
        let state = board.state(id).await?;
        if !self.holds(&state) || run.policy.is_unchecked(&state) {
            // A review that an earlier run began waits for its check like any other.
            if state.task.is_held_by(name) {
                board.release(id).await?;
            }
            return Ok(Outcome::Other);
        }

        let mut git = run.git_of(&state).await?;
        let (copy, finding) = match self.prepare(board, &mut git, &state, &is_held).await? {
            Place::Ready { copy, finding } => (copy, finding),
            Place::Ended(outcome) => return Ok(outcome),
        };
        let (mut briefing, memo) = board.briefing(&state).await?;
        if state.history.last_edit <= state.history.claim_of(name) {
            briefing["description"] = claimed.description.as_str().into();
        }
        let prompt = Prompt { role, name, id, run, finding, memo: &memo, briefing: &briefing };
        if run.must_not_start() {
            return Ok(Outcome::Other);
        }

        let progress = git.progress();
        let (ending, recorded) = self.run_agent(&state, &prompt.text(), &copy).await?;
        let usage = recorded.usage;
        // From here on an obstacle must not hide that an agent has run.
        let result = self.assess(board, &state, git, progress, ending, recorded).await;
        Ok(Outcome::AgentEnded { usage, result: result.unwrap_or_else(AgentResult::Obstacle) })
    }

    /// Makes the agent's copy, and sets it up.
    async fn prepare(
        &self,
        board: &Board,
        git: &mut TaskGit<'_>,
        state: &Arc<State>,
        is_wanted: &dyn Fn(&State) -> bool,
    ) -> Result<Place, Obstacle> {
        let Self { run, role, name, id } = *self;
        let mut finding = None;
        let made = match role {
            Role::Worker => git.copy_for_worker().await,
            Role::Reviewer => {
                let Judgement::Accepted(commit) = git.judge(&hand_in_of(state)?).await? else {
                    board.release(id).await?;
                    let why = "The commit that was checked is lost. Hand in again.";
                    return run.send_back(state, Blame::Base, why).await.map(Place::Ended);
                };
                finding = changes_since_last_review(git, state, &commit).await?;
                git.new_copy(Purpose::Review, &commit).await
            }
        };
        let scripts = ScriptRunner { run, id, writer: name, is_wanted };
        let (copy, mut trial) = match made {
            Ok(copy) => {
                let trial = scripts.set_up(&copy).await?;
                (Some(copy), trial)
            }
            Err(obstacle) => (None, Trial::Failed(Fault::of_copy(obstacle)?)),
        };

        if let Trial::Failed(fault) = &trial {
            let disk_is_full = run.is_disk_full();
            let on_base = match scripts.try_base(git, fault.step).await? {
                Trial::Stopped => return Ok(Place::Ended(Outcome::Other)),
                Trial::Passed(_) => None,
                Trial::Failed(on_base) => Some(on_base),
            };
            let known = Circumstances {
                disk_is_full,
                base_fails_too: on_base.is_some(),
                ..Default::default()
            };
            if let Blame::Outside(cause) = blame(Failure::SetUp, known) {
                let trouble = on_base.ok_or(Obstacle::FullDisk)?.on_base(git.base(), cause);
                board.release(id).await?;
                return Ok(Place::Ended(Outcome::BaseFails { tip: git.base_tip.clone(), trouble }));
            }
            // It works on the base, so it may have failed by chance.
            if let Some(copy) = &copy {
                trial = scripts.set_up(copy).await?;
            }
        }
        match (trial, role) {
            (Trial::Stopped, _) => return Ok(Place::Ended(Outcome::Other)),
            (Trial::Passed(()), _) => {}
            (Trial::Failed(Fault { what, quoted, .. }), _) if copy.is_none() => {
                run.ask(board, state, &format!("For this task's code alone, {what}. {quoted}"))
                    .await?;
                return Ok(Place::Ended(Outcome::Other));
            }
            // Only a worker can mend this, so it starts all the same.
            (Trial::Failed(Fault { what, quoted, .. }), Role::Worker) => {
                finding = Some(format!("With this task's code, {what}. Mend that first. {quoted}"));
            }
            (Trial::Failed(fault), Role::Reviewer) => {
                board.release(id).await?;
                let why =
                    format!("In a new copy of this work, {}\n{}", fault.summary(), fault.quoted);
                return run.send_back(state, Blame::Task, &why).await.map(Place::Ended);
            }
        }
        Ok(Place::Ready { copy: copy.ok_or("there is no copy")?, finding })
    }

    /// What an agent has achieved is read from the board: clients exit 0 when they were refused.
    async fn assess(
        &self,
        board: &Board,
        before: &State,
        mut git: TaskGit<'_>,
        progress_before: String,
        ending: Ending,
        recorded: Recorded,
    ) -> Result<AgentResult, Obstacle> {
        let Self { run, role, name, id } = *self;
        let after = board.certain_state(id).await?;
        let mut news = after.history.after(before.history.seen());
        let came_back = after.history.last_send_back > before.history.last_send_back
            || news.clone().any(|entry| entry.is(Kind::Answer));
        let let_go =
            news.any(|entry| entry.by == name && entry.is_any(&[Kind::Released, Kind::Moved]));
        let has_moved = self.has_moved(&after) || came_back;
        // A pause refuses the agent's calls, so then its failure says nothing.
        let has_failed = !has_moved && (self.holds(&after) || let_go) && !run.must_not_start();

        let usage = if recorded.usage.is_empty() {
            String::new()
        } else {
            format!(" ({})", recorded.usage)
        };
        let refused = recorded.usage.refused;
        let stalled = match refused {
            0 => format!("{name} {ending}, and the task has not moved"),
            _ => format!(
                "{name} {ending} after its client refused {refused} of its commands or edits, and \
                 the task has not moved"
            ),
        };
        if has_failed {
            let log = recorded.log.display();
            run.terminal.line(id, &format!("{stalled}{usage}. See {log}"));
        } else {
            run.terminal.line(
                id,
                &format!("{name} {ending}; the task is {}{usage}", terminal::label(&after)),
            );
        }
        match role {
            Role::Worker => {
                git.read().await?;
                git.save().await?;
            }
            Role::Reviewer => drop(void_pass_if_reviewer_changed_it(run, &mut git, &after).await?),
        }
        if !has_failed {
            return Ok(if has_moved { AgentResult::Moved } else { AgentResult::Interrupted });
        }

        let has_changed_files = git.progress() != progress_before;
        let stall = match (recorded.complaint, ending) {
            (Some(complaint), _) => Stall::Reported(complaint),
            _ if refused > 0 => Stall::RefusedCommands,
            (_, Ending::Exited(_)) if !ending.is_success() && !has_changed_files => {
                Stall::IdleError
            }
            _ => Stall::Other,
        };
        let Excerpt { line, lines } = Excerpt::of_end(&recorded.output);
        let how = format!("{stalled}. {}", recorded.quote(&lines));
        Ok(AgentResult::Stalled(Stalled { stall, how, last_line: line }))
    }

    fn holds(&self, state: &State) -> bool {
        state.holder() == Some(self.name) && Role::needed_by(state) == Some(self.role)
    }

    /// Whether the task has gone forward from this role's stage.
    fn has_moved(&self, state: &State) -> bool {
        Role::needed_by(state) != Some(self.role)
            && !matches!(state.standing(), Standing::Cancelled | Standing::Backlog)
    }

    /// Ends when the agent has no more business running. It held its task at the event `seen`.
    async fn until_unwanted(&self, seen: EventId) {
        self.run.until_not(self.id, |now| now.history.seen() < seen || self.holds(now)).await;
        let is_finishing = |tasks: &Tasks| {
            let (own, others): (Vec<_>, Vec<_>) =
                tasks.open.iter().partition(|it| it.task.id == self.id);
            // A verdict of changes has moved the task too, to where a worker is needed.
            own.iter().any(|it| self.has_moved(it)) && !others.iter().any(|it| self.holds(it))
        };
        let mut updates = self.run.tasks.subscribe();
        let _ = timeout(TIME_TO_EXIT, updates.wait_for(|tasks| !is_finishing(tasks))).await;
    }
}

/// Another run, or a person, was quicker.
fn is_lost_race(error: &StepError) -> bool {
    matches!(error.code(), Some("stale_version" | "claim_conflict"))
}
