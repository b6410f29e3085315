//! When to try again after an agent left its task where it was.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

pub const MAX_TRIES: u32 = 3;
/// A usage limit that has ended is noticed within this time.
const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);

pub struct Retries {
    first_delay: Duration,
    tasks: HashMap<String, Failures>,
    /// The tasks that have failed for the first time since an agent last succeeded. A task that
    /// also failed before that success says nothing about the client.
    streak: Vec<String>,
    /// Set while the client is taken to be at fault: the current delay, and when it ends.
    backoff: Option<(Duration, Instant)>,
}

struct Failures {
    tries: u32,
    due: Instant,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Retry(Duration),
    Ask,
    BackOff(Duration),
}

impl Retries {
    pub fn new(first_delay: Duration) -> Self {
        Self { first_delay, tasks: HashMap::new(), streak: Vec::new(), backoff: None }
    }

    pub fn failed(&mut self, id: &str, now: Instant) -> Next {
        let earlier = self.tasks.remove(id).map(|failures| failures.tries);
        self.streak.extend(earlier.is_none().then(|| id.to_owned()));
        let tries = earlier.unwrap_or(0) + 1;
        if self.streak.len() > 1 {
            let doubled = self.backoff.map(|(delay, _)| (delay * 2).min(LONGEST_BACKOFF));
            let delay = doubled.unwrap_or_default().max(self.first_delay);
            self.backoff = Some((delay, now + delay));
            self.tasks.insert(id.into(), Failures { tries: tries - 1, due: now });
            // The failures that led here were the client's too.
            let blameless = self.tasks.iter_mut().filter(|(id, _)| self.streak.contains(id));
            blameless.for_each(|(_, failures)| failures.tries = 0);
            Next::BackOff(delay)
        } else if tries < MAX_TRIES {
            let delay = self.first_delay * (1 << (tries - 1));
            self.tasks.insert(id.into(), Failures { tries, due: now + delay });
            Next::Retry(delay)
        } else {
            self.streak.retain(|other| other != id);
            Next::Ask
        }
    }

    /// The client works, so any back-off ends.
    pub fn succeeded(&mut self, id: &str) {
        self.tasks.remove(id);
        self.streak.clear();
        self.backoff = None;
    }

    /// During a back-off, agents start one delay apart.
    pub fn started(&mut self, now: Instant) {
        self.backoff = self.backoff.map(|(delay, _)| (delay, now + delay));
    }

    pub fn is_due(&self, id: &str, now: Instant) -> bool {
        self.due(id).max(self.backoff.map(|(_, until)| until)) <= Some(now)
    }

    /// `None`, which sorts first, if the task has not failed.
    pub fn due(&self, id: &str) -> Option<Instant> {
        self.tasks.get(id).map(|failures| failures.due)
    }

    pub fn deadlines(&self) -> impl Iterator<Item = Instant> {
        self.tasks.values().map(|failures| failures.due).chain(self.backoff.map(|(_, until)| until))
    }
}

#[cfg(test)]
mod tests {
    use super::{Next::*, *};

    /// A letter is a failure of that task, and `+` a success of another.
    fn after(events: &str) -> Vec<Next> {
        let mut retries = Retries::new(Duration::from_secs(30));
        let outcome = |event: char| {
            if event == '+' {
                retries.succeeded("other");
                return None;
            }
            Some(retries.failed(&event.to_string(), Instant::now()))
        };
        events.chars().filter_map(outcome).collect()
    }

    #[test]
    fn a_failure_is_the_tasks_or_the_clients() {
        let retry = |seconds| Retry(Duration::from_secs(seconds));
        let back_off = |seconds| BackOff(Duration::from_secs(seconds));
        assert_eq!(after("aaaa"), [retry(30), retry(60), Ask, retry(30)]);
        assert_eq!(after("aaab"), [retry(30), retry(60), Ask, retry(30)]);
        assert_eq!(after("a+b+ab")[2..], [retry(60), retry(60)]);
        assert_eq!(after("abcabcab")[1..], [30, 60, 120, 240, 480, 900, 900].map(back_off));
        // Two bad tasks look like a bad client, until another task shows that it works.
        assert_eq!(
            after("aab+ababab")[3..],
            [retry(30), retry(30), retry(60), retry(60), Ask, Ask]
        );
    }
}
