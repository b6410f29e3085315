//! Whose fault a failure is, and when to try again.
//!
//! Only a task's own failures count as rounds or become its question. For the others the task, or
//! the whole run, waits and then goes on with no person.

use std::{
    collections::{HashMap, HashSet},
    time::{Duration, Instant},
};

pub const MAX_TRIES: u32 = 3;
/// A usage limit that has ended is noticed within this time.
pub const LONGEST_DELAY: Duration = Duration::from_mins(15);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    /// An agent ended, and its task is where it was.
    Agent(Stall),
    /// The work does not merge.
    Conflict,
    /// The check failed twice on the merge.
    Check,
    /// A copy could not be made, or `--setup` failed in it.
    SetUp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    /// Its client reported a usage limit.
    Limit,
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
    /// Different tasks' agents have failed in a row.
    pub others_fail_too: bool,
    /// This task's agent failed before, and no agent has succeeded since.
    pub fails_again: bool,
    /// `--until-idle` with a command of the user's own, which may never succeed.
    pub must_come_to_an_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blame {
    Task,
    Base,
    Client,
    Machine,
}

pub fn blame(failure: Failure, known: Circumstances) -> Blame {
    match failure {
        _ if known.disk_is_full => Blame::Machine,
        Failure::Conflict if known.base_has_moved => Blame::Base,
        Failure::Check if known.base_fails_too => Blame::Base,
        // No agent can start then, so none could mend the base.
        Failure::SetUp if known.base_fails_too => Blame::Machine,
        Failure::Agent(Stall::Limit) => Blame::Client,
        Failure::Agent(_) if known.others_fail_too => Blame::Client,
        Failure::Agent(Stall::IdleError) if known.fails_again && !known.must_come_to_an_end => {
            Blame::Client
        }
        _ => Blame::Task,
    }
}

pub struct Retries {
    first_delay: Duration,
    tasks: HashMap<String, Tries>,
    /// The tasks whose agents have failed since an agent last succeeded.
    failing: HashSet<String>,
    /// Those of them that had not failed before. The others say nothing about the client.
    newly_failing: HashSet<String>,
    pub back_off: Option<BackOff>,
    /// The machine's last back-off, until work has really succeeded. A disk may have room for a
    /// copy and none for its check, and then the delay must go on growing.
    lifted: Option<BackOff>,
}

struct Tries {
    /// Those that were the task's own fault.
    failed: u32,
    next: Instant,
}

/// While the client or the machine is at fault, jobs start one delay apart.
#[derive(Clone, Copy)]
pub struct BackOff {
    pub blame: Blame,
    pub delay: Duration,
    pub until: Instant,
    pub failures: u32,
    /// Whether a job has started since the last failure. Those that were under way by then meet the
    /// same fault, and do not lengthen the delay.
    is_being_tried: bool,
}

impl BackOff {
    pub fn try_begins(&mut self, now: Instant) {
        self.until = now + self.delay;
        self.is_being_tried = true;
    }
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Retry(Duration),
    Ask,
    BackOff(Duration),
}

impl Retries {
    pub fn new(first_delay: Duration) -> Self {
        Self {
            first_delay,
            tasks: HashMap::new(),
            failing: HashSet::new(),
            newly_failing: HashSet::new(),
            back_off: None,
            lifted: None,
        }
    }

    /// Notes that a task's agent has failed, and gives what earlier failures say about that.
    pub fn agent_failed(&mut self, id: &str) -> Circumstances {
        if !self.tasks.contains_key(id) {
            self.newly_failing.insert(id.into());
        }
        Circumstances {
            fails_again: !self.failing.insert(id.into()),
            others_fail_too: self.newly_failing.len() > 1,
            ..Circumstances::default()
        }
    }

    pub fn next(&mut self, id: &str, blame: Blame, now: Instant) -> Next {
        let tries = self.tasks.entry(id.into()).or_insert(Tries { failed: 0, next: now });
        tries.next = now;
        if blame != Blame::Task {
            return Next::BackOff(self.back_off_further(blame, now));
        }
        tries.failed += 1;
        if tries.failed < MAX_TRIES {
            let delay = self.first_delay * (1 << (tries.failed - 1));
            tries.next += delay;
            return Next::Retry(delay);
        }
        self.tasks.remove(id);
        self.failing.remove(id);
        self.newly_failing.remove(id);
        Next::Ask
    }

    fn back_off_further(&mut self, blame: Blame, now: Instant) -> Duration {
        // The failures that led here were not their tasks' either.
        for id in &self.newly_failing {
            if let Some(tries) = self.tasks.get_mut(id) {
                tries.failed = 0;
            }
        }
        if let Some(same) =
            self.back_off.as_mut().filter(|it| it.blame == blame && !it.is_being_tried)
        {
            same.until = now + same.delay;
            return same.delay;
        }
        let earlier = self.back_off.or(self.lifted.filter(|lifted| lifted.blame == blame));
        let doubled = earlier.map(|earlier| (earlier.delay * 2).min(LONGEST_DELAY));
        let delay = doubled.unwrap_or_default().max(self.first_delay);
        let failures = earlier.map_or(0, |earlier| earlier.failures) + 1;
        self.back_off =
            Some(BackOff { blame, delay, until: now + delay, failures, is_being_tried: false });
        delay
    }

    /// The client works, so any back-off ends.
    pub fn agent_succeeded(&mut self, id: &str) {
        self.tasks.remove(id);
        self.failing.clear();
        self.newly_failing.clear();
        self.back_off = None;
        self.lifted = None;
    }

    /// A copy has been made and set up, so all jobs may start again.
    pub fn machine_works(&mut self) {
        if let Some(back_off) = self.back_off.take_if(|it| it.blame == Blame::Machine) {
            self.lifted = Some(back_off);
        }
    }

    pub fn task_landed(&mut self) {
        self.machine_works();
        self.lifted = None;
    }

    /// The next try of a task whose agent has failed.
    pub fn next_try(&self, id: &str) -> Option<Instant> {
        self.tasks.get(id).map(|tries| tries.next)
    }

    pub fn deadlines(&self) -> impl Iterator<Item = Instant> {
        self.tasks.values().map(|tries| tries.next).chain(self.back_off.map(|it| it.until))
    }
}

#[cfg(test)]
mod tests {
    use super::{Blame::*, Failure::*, Next::*, Stall::*, *};

    #[test]
    fn only_its_own_failures_are_a_tasks() {
        let nothing = Circumstances::default();
        let red_base = Circumstances { base_fails_too: true, ..nothing };
        let again = Circumstances { fails_again: true, ..nothing };
        let full = Circumstances { disk_is_full: true, ..red_base };
        for (failure, known, expected) in [
            (Conflict, Circumstances { base_has_moved: true, ..nothing }, Base),
            // Its worker had this very base, and did not merge it.
            (Conflict, nothing, Task),
            (Check, nothing, Task),
            (Check, red_base, Base),
            (Check, full, Machine),
            (SetUp, nothing, Task),
            (SetUp, red_base, Machine),
            (Agent(Limit), nothing, Client),
            (Agent(Limit), Circumstances { must_come_to_an_end: true, ..nothing }, Client),
            (Agent(IdleError), nothing, Task),
            (Agent(IdleError), again, Client),
            (Agent(IdleError), Circumstances { must_come_to_an_end: true, ..again }, Task),
            (Agent(Other), again, Task),
            (Agent(Other), Circumstances { others_fail_too: true, ..nothing }, Client),
            (Agent(Other), full, Machine),
        ] {
            assert_eq!(blame(failure, known), expected, "{failure:?} with {known:?}");
        }
    }

    /// A letter is a failure of that task's agent, and `+` a success of another's.
    fn after(stall: Stall, events: &str) -> Vec<Next> {
        let mut retries = Retries::new(Duration::from_secs(30));
        let mut outcomes = Vec::new();
        for id in events.chars().map(String::from) {
            if id == "+" {
                retries.agent_succeeded("other");
            } else {
                if let Some(back_off) = &mut retries.back_off {
                    back_off.try_begins(Instant::now());
                }
                let blame = blame(Agent(stall), retries.agent_failed(&id));
                outcomes.push(retries.next(&id, blame, Instant::now()));
            }
        }
        outcomes
    }

    #[test]
    fn agents_that_meet_one_limit_together_do_not_lengthen_the_delay() {
        let delay = Duration::from_secs(30);
        let mut retries = Retries::new(delay);
        for id in ["a", "b", "c"] {
            assert_eq!(retries.next(id, Client, Instant::now()), Next::BackOff(delay));
        }
    }

    #[test]
    fn a_task_gets_three_tries_and_a_client_any_number() {
        let retry = |seconds| Retry(Duration::from_secs(seconds));
        let back_off = |seconds| Next::BackOff(Duration::from_secs(seconds));
        assert_eq!(after(Other, "aaaa"), [retry(30), retry(60), Ask, retry(30)]);
        assert_eq!(after(Other, "aaab"), [retry(30), retry(60), Ask, retry(30)]);
        assert_eq!(after(Other, "a+b+ab")[2..], [retry(60), retry(60)]);
        let doubling = [30, 60, 120, 240, 480, 900, 900].map(back_off);
        assert_eq!(after(Other, "abcabcab")[1..], doubling);
        assert_eq!(after(IdleError, "aaaaaaaa")[1..], doubling);
        assert_eq!(after(Limit, "aaaaaaa"), doubling);
        assert_eq!(after(IdleError, "a+a+a"), [retry(30), retry(60), Ask]);
        // Two bad tasks look like a bad client, until another task shows that it works.
        assert_eq!(
            after(Other, "aab+ababab")[3..],
            [retry(30), retry(30), retry(60), retry(60), Ask, Ask]
        );
    }
}
