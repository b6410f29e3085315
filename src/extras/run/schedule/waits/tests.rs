//! The waits as tables, with `--retry-after` at its default of 30 seconds.

use super::{Cause::*, Event::*, *};
use crate::extras::run::schedule::blame::Stall;

const RETRY_AFTER: Duration = Duration::from_secs(30);
const DOUBLING: &str = "30 60 120 240 480 900 900";

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn limit(resets_at: Option<i64>) -> Stall {
    Stall::Reported(Complaint::Limit { resets_at: resets_at.map(at) })
}

/// The seconds that are left, and `!` once it needs a person.
fn shown(wait: &Wait, now: Timestamp) -> String {
    let left = wait.until.duration_since(now).as_secs_f64();
    format!("{left}{}", if wait.needs_person() { "!" } else { "" })
}

#[test]
fn each_cause_has_its_delays_and_its_bound() {
    let short = "0.5 1 2! 4! 8! 16! 30!";
    let bounded = "30 60 120! 240! 480! 900! 900!";
    for (cause, expected) in [
        (Obstacle, short),
        (CannotSign, short),
        (RedBase, "30! 60! 120! 240! 480! 900! 900!"),
        (AddressInUse, "30 60 120 240 480 900! 900!"),
        (UsageLimit, DOUBLING),
        (FailingAgents, DOUBLING),
        (LostLogin, bounded),
        (RefusedCommands, bounded),
        (FullDisk, bounded),
        (SetUp, bounded),
    ] {
        let mut waits = Waits::new(RETRY_AFTER);
        let fail = |_| {
            waits.try_begins(|_| true, at(0));
            shown(waits.failed("a", Trouble::of(cause), at(0)), at(0))
        };
        assert_eq!((0..7).map(fail).collect::<Vec<_>>().join(" "), expected, "{cause:?}");
    }
    assert_eq!(UsageLimit.delay(u32::MAX, Duration::MAX), Duration::MAX);
}

#[test]
fn another_cause_starts_a_tasks_count_again_but_not_the_runs() {
    for (first, second, expected) in [(Obstacle, RedBase, "30!"), (FailingAgents, LostLogin, "60")]
    {
        let mut waits = Waits::new(RETRY_AFTER);
        waits.failed("a", Trouble::of(first), at(0));
        waits.try_begins(|_| true, at(0));
        assert_eq!(shown(waits.failed("a", Trouble::of(second), at(0)), at(0)), expected);
    }
}

#[test]
fn what_ends_a_wait_early() {
    // What is left of the wait of task `a` after the event, and the delay after another failure.
    for (cause, event, task, expected) in [
        (Stall, AgentSucceeded, Some("a"), "over, then 30"),
        (Stall, AgentSucceeded, Some("b"), "30, then 60"),
        (Stall, WorkEnded, Some("a"), "30, then 60"),
        (Obstacle, ChoreEnded, Some("a"), "over, then 0.5"),
        (Obstacle, WorkEnded, Some("b"), "0.5, then 1"),
        (CannotSign, ChoreEnded, Some("a"), "0.5, then 1"),
        (CannotSign, WorkEnded, Some("a"), "over, then 0.5"),
        (RedBase, BaseMoved, None, "0!, then 60!"),
        (RedBase, CopyWorks, None, "30!, then 60!"),
        (UsageLimit, AgentSucceeded, Some("b"), "over, then 30"),
        (UsageLimit, Landed, Some("b"), "30, then 60"),
        (LostLogin, BaseMoved, None, "30, then 60"),
        (SetUp, BaseMoved, None, "0, then 60"),
        (FullDisk, CopyWorks, None, "over, then 60"),
        (FullDisk, Landed, Some("b"), "over, then 30"),
    ] {
        let (mut waits, now) = (Waits::new(RETRY_AFTER), at(0));
        waits.failed("a", Trouble::of(cause), now);
        waits.happened(event, task, now);
        let left = waits.all().next().map_or("over".into(), |wait| shown(wait, now));
        waits.try_begins(|_| true, now);
        let next = shown(waits.failed("a", Trouble::of(cause), now), now);
        assert_eq!(format!("{left}, then {next}"), expected, "{cause:?} after {event:?}");
    }
}

/// In `events`, a letter is a stall of that task's agent, and `+` a success of another's. In what
/// follows, `own` marks a wait of the task alone.
fn after(stall: Stall, events: &str) -> String {
    let mut waits = Waits::new(RETRY_AFTER);
    let mut outcomes = Vec::new();
    for (id, now) in events.chars().map(String::from).zip((0..).map(at)) {
        waits.try_begins(|_| true, now);
        if id == "+" {
            waits.happened(AgentSucceeded, Some("other"), now);
            continue;
        }
        outcomes.push(match waits.stalled(&id, stall, None, Circumstances::default(), now) {
            AfterStall::Asks(_) => "ask".into(),
            AfterStall::Waits(wait) if wait.task.is_some() => format!("own{}", shown(wait, now)),
            AfterStall::Waits(wait) => shown(wait, now),
        });
    }
    outcomes.join(" ")
}

#[test]
fn a_task_gets_three_tries_and_a_client_any_number() {
    let after_one_try = format!("own30 {DOUBLING}");
    for (stall, events, expected) in [
        (Stall::Other, "aaaa", "own30 own60 ask own30"),
        (Stall::Other, "aaab", "own30 own60 ask own30"),
        (Stall::Other, "a+b+ab", "own30 own30 own60 own60"),
        (Stall::Other, "abcabcab", &after_one_try),
        // Two bad tasks look like a bad client, until another task shows that it works.
        (Stall::Other, "aab+ababab", "own30 own60 30 own30 own30 own60 own60 ask ask"),
        (Stall::IdleError, "aaaaaaaa", &after_one_try),
        (Stall::IdleError, "a+a+a", "own30 own60 ask"),
        (Stall::RefusedCommands, "aaa", "own30 own60 ask"),
        (Stall::RefusedCommands, "abab", "own30 30 60 120!"),
        (limit(None), "aaaaaaa", DOUBLING),
        (limit(None), "aa+a", "30 60 30"),
        // The time that the client names holds, unless it has passed.
        (limit(Some(7200)), "ab", "7200 7199"),
        (limit(Some(1)), "aa", "1 60"),
        (Stall::Reported(Complaint::NoLogin), "aaa", "30 60 120!"),
        (Stall::Reported(Complaint::ModelRefuses), "abc", "ask ask ask"),
    ] {
        assert_eq!(after(stall, events), expected, "{stall:?} in {events}");
    }
}

#[test]
fn agents_that_meet_one_limit_together_neither_lengthen_nor_shorten_the_wait() {
    for (first, expected) in [(limit(None), "30"), (limit(Some(7200)), "7200")] {
        let mut waits = Waits::new(RETRY_AFTER);
        for (id, stall) in [("a", first), ("b", limit(None)), ("c", limit(None))] {
            match waits.stalled(id, stall, None, Circumstances::default(), at(0)) {
                AfterStall::Waits(wait) => assert_eq!(shown(wait, at(0)), expected),
                AfterStall::Asks(_) => panic!("{id} became a question"),
            }
        }
    }
}
