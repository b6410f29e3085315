//! `what_starts` as a table. Each task is a script such as `w claim; w move review`.

use std::time::Duration;

use super::*;
use crate::extras::{
    run::schedule::waits::{Cause, Trouble},
    team::tests::state,
};

const W: &str = "run-worker-1";

/// The steps of the team's own tables, under this run's names.
fn task(number: usize, script: &str) -> Arc<State> {
    let checked = r#"run-lander note Checked: commit ab, merged into "main". The check passed."#;
    let script = script
        .replace("PASSED", "CHECKED; R claim; R note Verdict: pass. ok; R block passed; R release")
        .replace("CHECKED", &format!("OFFERED; {checked}\nadded +1 -0 \"log\""))
        .replace("OFFERED", "W claim; W note Report: built; W move review")
        .replace("W ", &format!("{W} "))
        .replace("R ", "run-reviewer-1 ");
    let mut state = state(&script);
    state.task.id = format!("T-{number}");
    Arc::new(state)
}

/// Changes what a case starts from.
type Given = fn(&mut Policy, &mut Memory, Timestamp);

fn starts(scripts: &[&str], given: Given) -> String {
    let open = scripts.iter().zip(1..).map(|(script, number)| task(number, script)).collect();
    let tasks = Tasks { open, closed_to_check: Arc::default() };
    let sight = Sight { tasks: &tasks, folders: &[], stale: &[], runs: &["run".into()] };
    let mut policy = Policy {
        run: "run".into(),
        workers: 2,
        reviewers: 1,
        may_land: MayLand::Passed,
        max_runs: None,
        max_rounds: 2,
    };
    let mut memory = Memory::new(Waits::new(Duration::from_secs(30)));
    let now = Timestamp::now();
    given(&mut policy, &mut memory, now);

    let schedule = what_starts(&policy, &sight, &memory, now);
    let line = |(id, job): &(String, Job)| match job {
        Job::Agent { name, .. } => format!("{name} {id}"),
        Job::Ask(_) => format!("Ask {id}"),
        Job::Explain(why) => format!("{id}: {why}"),
        job => format!("{job:?} {id}"),
    };
    let mut lines: Vec<_> = schedule.starts.iter().map(line).collect();
    lines.extend(schedule.expects_more.then(|| "more later".into()));
    lines.join(", ")
}

fn fail(memory: &mut Memory, cause: Cause, times: u32, now: Timestamp) {
    for _ in 0..times {
        memory.waits.try_begins(|_| true, now);
        memory.waits.failed("T-1", Trouble::of(cause), now);
    }
}

fn in_repair(memory: &mut Memory, ids: &[&str]) {
    let repair = |id: &&str| Repair { id: id.to_string(), files: vec!["log".into()] };
    memory.repairs = ids.iter().map(repair).collect();
}

#[test]
fn what_starts_next() {
    let plain: Given = |_, _, _| {};
    let back = "OFFERED; R move ready";
    let table: &[(&[&str], Given, &str)] = &[
        (&["", "", ""], plain, "run-worker-1 T-1, run-worker-2 T-2"),
        (&["", ""], |policy, _, _| policy.max_runs = Some(1), "run-worker-1 T-1"),
        // What an earlier run held comes first, under the same name.
        (&["", "W claim"], plain, "run-worker-1 T-2, run-worker-2 T-1"),
        (&["p assign bob", "p move backlog", "p block Why?"], plain, ""),
        (&["bob claim"], plain, "more later"),
        // A hand-in is checked before it is read.
        (&["OFFERED", "OFFERED"], plain, "Check T-1"),
        (&["CHECKED", "CHECKED"], plain, "run-reviewer-1 T-1"),
        (&["PASSED", "PASSED"], plain, "Land T-1"),
        (&["PASSED"], |policy, _, _| policy.may_land = MayLand::Approved, ""),
        (&["PASSED; bob note DO NOT MERGE"], plain, ""),
        (&["PASSED"], |_, memory, _| _ = memory.jobs.insert("T-1".into(), Job::Tidy), ""),
        // Delays.
        (&[""], |_, memory, now| fail(memory, Cause::Stall, 1, now), "more later"),
        (&["PASSED"], |_, memory, now| fail(memory, Cause::Obstacle, 2, now), "more later"),
        (&["PASSED"], |_, memory, now| fail(memory, Cause::Obstacle, 3, now), ""),
        (
            &["OFFERED", "OFFERED"],
            |_, memory, now| fail(memory, Cause::RedBase, 1, now),
            "Check T-2",
        ),
        (
            &["", "OFFERED"],
            |_, memory, now| fail(memory, Cause::UsageLimit, 9, now),
            "Check T-2, more later",
        ),
        (&["", "OFFERED"], |_, memory, now| fail(memory, Cause::FullDisk, 2, now), "more later"),
        (&["", "OFFERED"], |_, memory, now| fail(memory, Cause::SetUp, 3, now), ""),
        (&[""], |_, memory, now| fail(memory, Cause::LostLogin, 3, now), ""),
        (
            &["PASSED"],
            |_, memory, now| fail(memory, Cause::FullDisk, 1, now),
            "T-1: All work is held back, since the disk is full, more later",
        ),
        // A back-off is tried with one job.
        (
            &["", "", ""],
            |_, memory, now| fail(memory, Cause::UsageLimit, 1, now - Duration::from_secs(30)),
            "run-worker-1 T-1, more later",
        ),
        // Another task goes first, which shows whether the client is at fault.
        (
            &["", ""],
            |_, memory, now| fail(memory, Cause::Stall, 1, now - Duration::from_secs(30)),
            "run-worker-1 T-2, run-worker-2 T-1",
        ),
        // Repairs of one file go one at a time, and nothing overtakes them.
        (&[back, back], |_, memory, _| in_repair(memory, &["T-2", "T-1"]), "run-worker-1 T-2"),
        (
            &["PASSED", back],
            |_, memory, _| in_repair(memory, &["T-2"]),
            "run-worker-1 T-2, T-1: T-2 is mending a conflict in the same files, and lands first.",
        ),
        (
            &["PASSED; run-lander note Landing waits: So", back],
            |_, memory, _| in_repair(memory, &["T-2"]),
            "run-worker-1 T-2",
        ),
        (&["PASSED", "p block Why?"], |_, memory, _| in_repair(memory, &["T-2"]), "Land T-1"),
        // Bounds.
        (&[&format!("{back}; {back}")], plain, "Ask T-1"),
        (&[&format!("{back}; OFFERED; p move ready")], plain, "run-worker-1 T-1"),
        (
            &[back],
            |_, memory, _| _ = memory.starts.insert("T-1".into(), vec![EventId(1); 10]),
            "Ask T-1",
        ),
    ];
    for (scripts, given, expected) in table {
        assert_eq!(starts(scripts, *given), *expected, "{scripts:?}");
    }
}
