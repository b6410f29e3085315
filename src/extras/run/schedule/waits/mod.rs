//! The table of all that waits for another try. It is pure: the time is always given.
//!
//! Times are the clock's, so that a wait goes on while a laptop sleeps.

mod rules;
#[cfg(test)]
mod tests;

use std::time::Duration;

use jiff::Timestamp;

use self::rules::Effect;
pub use self::rules::{Cause, Event, Holds, MAX_TRIES};
use super::blame::{Blame, Circumstances, Failure, Stall, blame};
use crate::extras::run::process::log::transcript::Complaint;

/// It has at most one wait for each thing that can be held up.
pub struct Waits {
    rows: Vec<Wait>,
    retry_after: Duration,
    /// When an agent last moved its task on.
    last_success: Timestamp,
}

pub struct Wait {
    /// `None` if the whole run waits.
    pub task: Option<String>,
    pub trouble: Trouble,
    /// How many have failed.
    pub tries: u32,
    pub delay: Duration,
    pub until: Timestamp,
    first_failure: Timestamp,
    last_failure: Timestamp,
    stage: Stage,
}

/// A cause, with what the person is to read about it.
#[derive(Clone)]
pub struct Trouble {
    pub cause: Cause,
    pub why: String,
    pub last_line: Option<String>,
    /// When it will be over, if the client has said so.
    pub ends_at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Jobs that were already under way meet the same fault, and do not lengthen the delay.
    Waiting,
    BeingTried,
    Lifted,
}

/// What follows when an agent has left its task where it was.
pub enum AfterStall<'a> {
    Waits(&'a Wait),
    Asks(Blame),
}

impl Trouble {
    pub fn of(cause: Cause) -> Self {
        Self { cause, why: cause.words().into(), last_line: None, ends_at: None }
    }
}

impl Wait {
    pub fn holds(&self) -> Holds {
        self.trouble.cause.rule().holds
    }

    pub fn needs_person(&self) -> bool {
        self.trouble.cause.is_out_of_tries(self.tries)
    }
}

impl Waits {
    pub fn new(retry_after: Duration) -> Self {
        Self { rows: Vec::new(), retry_after, last_success: Timestamp::MIN }
    }

    /// Those that hold something up.
    pub fn all(&self) -> impl Iterator<Item = &Wait> {
        self.rows.iter().filter(|wait| wait.stage != Stage::Lifted)
    }

    pub fn of_task(&self, id: &str, holds: Holds) -> Option<&Wait> {
        self.all().find(|wait| wait.holds() == holds && wait.task.as_deref() == Some(id))
    }

    /// Counts a failure of a job on this task.
    pub fn failed(&mut self, id: &str, trouble: Trouble, now: Timestamp) -> &Wait {
        let retry_after = self.retry_after;
        let wait = self.row(id, trouble.cause, now);
        // For the whole run the count goes on, or two causes by turns would keep the delay short.
        if wait.task.is_some() && wait.trouble.cause != trouble.cause {
            wait.tries = 0;
        }
        let is_same_try = wait.task.is_none() && wait.stage == Stage::Waiting && wait.tries > 0;
        let known_end = wait.trouble.ends_at.filter(|_| is_same_try);
        let ends_at = trouble.ends_at.or(known_end).filter(|end| *end > now);
        wait.tries += u32::from(!is_same_try);
        wait.delay = trouble.cause.delay(wait.tries, retry_after);
        wait.until = ends_at.unwrap_or(later(now, wait.delay));
        wait.trouble = Trouble { ends_at, ..trouble };
        wait.stage = Stage::Waiting;
        wait
    }

    /// Finds whose fault a stall is, from `known` and from the failures before it.
    pub fn stalled(
        &mut self,
        id: &str,
        stall: Stall,
        last_line: Option<String>,
        known: Circumstances,
        now: Timestamp,
    ) -> AfterStall<'_> {
        let last_success = self.last_success;
        // A task that also failed while other agents succeeded says nothing about the client.
        let is_new =
            |wait: &Wait| wait.trouble.cause == Cause::Stall && wait.first_failure > last_success;
        let own = self.row(id, Cause::Stall, now);
        let fails_again = std::mem::replace(&mut own.last_failure, now) > last_success;
        let own_tries = own.tries + 1;
        let others_fail_too = self.rows.iter().filter(|wait| is_new(wait)).count() > 1;
        let known = Circumstances { fails_again, others_fail_too, ..known };

        let cause = match blame(Failure::Agent(stall), known) {
            Blame::Task if !Cause::Stall.is_out_of_tries(own_tries) => Cause::Stall,
            Blame::Outside(cause) => {
                // The failures that led here were not their tasks' either.
                self.rows.iter_mut().filter(|wait| is_new(wait)).for_each(|wait| wait.tries = 0);
                self.row(id, Cause::Stall, now).until = now;
                cause
            }
            blame => {
                self.keep_only(|task, cause| task != id || cause != Cause::Stall);
                return AfterStall::Asks(blame);
            }
        };
        let ends_at = match (stall, cause) {
            (Stall::Reported(Complaint::Limit { resets_at }), Cause::UsageLimit) => resets_at,
            _ => None,
        };
        AfterStall::Waits(self.failed(
            id,
            Trouble { last_line, ends_at, ..Trouble::of(cause) },
            now,
        ))
    }

    /// While the whole run waits, its jobs start one delay apart.
    pub fn try_begins(&mut self, is_held: impl Fn(Holds) -> bool, now: Timestamp) {
        for wait in &mut self.rows {
            if wait.task.is_none() && wait.stage != Stage::Lifted && is_held(wait.holds()) {
                wait.until = later(now, wait.delay);
                wait.stage = Stage::BeingTried;
            }
        }
    }

    /// An event on one task leaves the waits of other tasks alone.
    pub fn happened(&mut self, event: Event, task: Option<&str>, now: Timestamp) {
        if event == Event::AgentSucceeded {
            self.last_success = now;
        }
        self.rows.retain_mut(|wait| {
            let is_anothers = task.zip(wait.task.as_deref()).is_some_and(|(one, own)| one != own);
            let mut events = wait.trouble.cause.rule().events.iter();
            match events.find(|(listed, _)| *listed == event && !is_anothers) {
                Some((_, Effect::Ends)) => return false,
                Some((_, Effect::Lifts)) => wait.stage = Stage::Lifted,
                Some((_, Effect::TriesNow)) => wait.until = now,
                None => {}
            }
            true
        });
    }

    /// Drops the waits of tasks for which `still_matters` is false.
    pub fn keep_only(&mut self, still_matters: impl Fn(&str, Cause) -> bool) {
        self.rows.retain(|wait| {
            wait.task.as_ref().is_none_or(|id| still_matters(id, wait.trouble.cause))
        });
    }

    pub fn awaits(&self, event: Event) -> bool {
        let mut events = self.all().flat_map(|wait| wait.trouble.cause.rule().events);
        events.any(|(listed, _)| *listed == event)
    }

    /// The wait that holds up what `cause` does. A new one has yet to count a failure.
    fn row(&mut self, id: &str, cause: Cause, now: Timestamp) -> &mut Wait {
        let holds = cause.rule().holds;
        let task = (!holds.is_whole_run()).then(|| id.to_owned());
        let found = self.rows.iter().position(|wait| wait.holds() == holds && wait.task == task);
        let index = found.unwrap_or_else(|| {
            self.rows.push(Wait {
                task,
                trouble: Trouble::of(cause),
                tries: 0,
                delay: Duration::ZERO,
                until: now,
                first_failure: now,
                last_failure: Timestamp::MIN,
                stage: Stage::Waiting,
            });
            self.rows.len() - 1
        });
        &mut self.rows[index]
    }
}

fn later(now: Timestamp, delay: Duration) -> Timestamp {
    now.checked_add(delay).unwrap_or(Timestamp::MAX)
}
