//! What the scheduler does when a job has ended.

use jiff::Timestamp;

use super::{
    Ended, Scheduler,
    blame::{Blame, Circumstances},
    outcome::{AgentResult, Outcome, Stalled},
    starts::{Job, Repair},
    waits::{AfterStall, Cause, Event, Holds, MAX_TRIES, Trouble},
};
use crate::extras::{
    run::{
        Obstacle,
        board::{Board, unique_name},
    },
    team::{EventId, State},
};

impl Scheduler {
    pub(super) async fn finish(&mut self, ended: Ended) {
        self.count(&ended);
        let Ended { id, job, outcome, .. } = ended;
        let acted = match outcome {
            Ok(outcome) => self.act_on(&id, &job, outcome).await,
            Err(obstacle) => Err(obstacle),
        };
        match acted {
            Ok(()) => {
                let event = if job.is_chore() { Event::ChoreEnded } else { Event::WorkEnded };
                self.happened(event, Some(&id));
            }
            Err(obstacle) => self.after_obstacle(&id, &job, obstacle),
        }
        if self.memory.waits.of_task(&id, Holds::ItsJobs).is_none() {
            self.run.terminal.end_condition(&id);
        }
    }

    /// Takes a job that has ended off the list, and adds it to the figures.
    pub(super) fn count(&mut self, Ended { id, job, before, outcome }: &Ended) {
        self.memory.jobs.remove(id);
        self.status.job_ended(id);
        match outcome {
            Ok(Outcome::AgentEnded { usage, .. }) => {
                self.memory.agents_ended += 1;
                self.status.add_usage(id, *usage);
            }
            Ok(Outcome::Landed) => {
                self.landed += 1;
                self.status.add_landed(
                    &self.run,
                    id,
                    before.as_ref().map_or("", |it| &it.task.title),
                );
            }
            _ if matches!(job, Job::Agent { .. }) => self.uncount_start(id),
            _ => {}
        }
    }

    fn uncount_start(&mut self, id: &str) {
        self.memory.starts.get_mut(id).and_then(Vec::pop);
    }

    async fn act_on(&mut self, id: &str, job: &Job, outcome: Outcome) -> Result<(), Obstacle> {
        match outcome {
            Outcome::AgentEnded { result, .. } => match (result, job) {
                (AgentResult::Moved, _) => self.happened(Event::AgentSucceeded, Some(id)),
                (AgentResult::Stalled(stalled), Job::Agent { name, .. }) => {
                    self.after_stall(id, name, stalled).await?;
                }
                (AgentResult::Obstacle(obstacle), _) => return Err(obstacle),
                _ => {}
            },
            Outcome::Conflict(files) => match self.memory.repairs.iter_mut().find(|it| it.id == id)
            {
                Some(repair) => repair.files.extend(files),
                None => self.memory.repairs.push(Repair { id: id.into(), files }),
            },
            Outcome::BaseFails { tip, trouble } => {
                // If the base has moved since that try, the next round then notices.
                self.watched_tip = Some(tip);
                self.wait(id, trouble);
            }
            Outcome::Landed => self.happened(Event::Landed, Some(id)),
            Outcome::Tidied(state) => self.after_tidying(id, state.as_deref())?,
            Outcome::SentBack | Outcome::Other => {}
        }
        Ok(())
    }

    fn after_obstacle(&mut self, id: &str, job: &Job, obstacle: Obstacle) {
        // A program that finds no room may complain in any words.
        let trouble = match if self.run.is_disk_full() { Obstacle::FullDisk } else { obstacle } {
            Obstacle::FullDisk => Trouble::of(Cause::FullDisk),
            Obstacle::CannotSign(complaint) => {
                let words = complaint.split_whitespace().collect::<Vec<_>>().join(" ");
                Trouble {
                    last_line: Some(format!("{words:.300}")),
                    ..Trouble::of(Cause::CannotSign)
                }
            }
            Obstacle::Other(why) => Trouble { why, ..Trouble::of(Cause::Obstacle) },
        };
        // The whole run's wait holds up no chore, which would then be tried again at once.
        if trouble.cause == Cause::FullDisk && job.is_chore() {
            self.wait(id, Trouble { cause: Cause::Obstacle, ..trouble.clone() });
        }
        self.wait(id, trouble);
    }

    fn wait(&mut self, id: &str, trouble: Trouble) {
        self.run.terminal.waits(self.memory.waits.failed(id, trouble, Timestamp::now()));
    }

    async fn after_stall(
        &mut self,
        id: &str,
        name: &str,
        stalled: Stalled,
    ) -> Result<(), Obstacle> {
        let run = self.run.clone();
        let Stalled { stall, how, last_line } = stalled;
        let known = Circumstances {
            disk_is_full: run.is_disk_full(),
            must_come_to_an_end: run.flags.until_idle && run.flags.client.is_none(),
            ..Circumstances::default()
        };
        let board = Board::new(&run.gateway, name);
        let question =
            match self.memory.waits.stalled(id, stall, last_line, known, Timestamp::now()) {
                AfterStall::Waits(wait) => {
                    run.terminal.waits(wait);
                    if wait.holds().is_whole_run() {
                        self.uncount_start(id);
                    }
                    return Ok(board.release(id).await?);
                }
                AfterStall::Asks(Blame::Model) => {
                    format!("The model refuses this task. Reword it, or cancel it. {how}")
                }
                AfterStall::Asks(_) => format!("{MAX_TRIES} tries have failed. At the last, {how}"),
            };
        run.ask(&board, &board.state(id).await?, &question).await
    }

    fn after_tidying(&mut self, id: &str, state: Option<&State>) -> Result<(), Obstacle> {
        let own_name = state.map(|state| unique_name(&state.task));
        for folder in self.run.folder.task_folders()? {
            if folder.id == id && Some(&folder.name) != own_name.as_ref() {
                let text =
                    format!("has a folder, {}, that is left from an earlier board", folder.name);
                self.run.terminal.line(id, &text);
                self.foreign_folders.insert(folder.name);
            }
        }
        self.memory.tidied.insert(id.into(), state.map_or(EventId::START, |it| it.history.seen()));
        Ok(())
    }
}
