//! A night of `run`: 40 tasks in four chains, with conflicts, crashes and failing checks.

use std::{collections::BTreeMap, fs, thread::sleep, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    millis,
    project::{NIGHT, Project},
    support::*,
    verdict,
};

const CHAINS: usize = 4;
const TASKS: usize = 40;
const IDLE: Duration = Duration::from_secs(10);
const TARGET_MS: f64 = 500.0;

fn id(index: usize) -> String {
    format!("T-{:06}", index + 1)
}

/// What goes wrong with a task, and the script that makes it so.
fn fault(index: usize) -> (&'static str, String) {
    let (step, chain) = (index / CHAINS, index % CHAINS);
    match (chain, step % 3) {
        // Each of a pair waits for the other to start, so the second to land has a conflict.
        (0 | 1, 2) => {
            let other = id(index ^ 1);
            let script = format!(
                "await {other}.started; [ $try = 1 ] || git merge main; commit shared-{step}"
            );
            ("one of a pair that conflicts", script)
        }
        (2, 0) => ("the agent crashes once", "[ $try = 2 ] || kill -9 $$".into()),
        (3, 1) => ("the check fails once", "[ $try = 1 ] && touch broken || rm broken".into()),
        _ => ("nothing fails", String::new()),
    }
}

pub fn measure() {
    let project = Project::new(0);
    for index in 0..TASKS {
        let after =
            index.checked_sub(CHAINS).map(|earlier| format!("--depends-on={}", id(earlier)));
        project.add(&format!("Task {index}"), after.as_deref().as_slice());
        let stamp = r#"[ $try != 1 ] || : >"$records/$task.started""#;
        project.script(&format!("{}.worker", id(index)), &format!("{stamp}\n{}", fault(index).1));
    }
    let audit = format!("--audit-log={}", project.board.file("audit.jsonl"));
    let flags = ["--workers=4", "--reviewers=2", "--check=test ! -e broken", &audit];
    let run = project.start(&[&NIGHT[..], &flags].concat());
    let took = millis(|| {
        for done in 1..=TASKS {
            eventually("a task lands", || run.printed().matches("is done").count() >= done);
        }
    });
    assert!((0..TASKS).all(|index| project.repository.join(id(index) + ".txt").exists()));
    let starts = project.starts();
    println!("{TASKS} tasks landed in {:.0} s, with {} agents", took / 1e3, starts.len());
    let mut by_fault = BTreeMap::<_, Vec<_>>::new();
    for index in 0..TASKS {
        let count = starts.iter().filter(|start| start.starts_with(&id(index))).count();
        by_fault.entry(fault(index).0).or_default().push(count);
    }
    for (fault, counts) in by_fault {
        let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
        println!("  {fault:32} {:2} tasks, {mean:.1} starts each", counts.len());
    }

    let calls: Vec<Value> =
        project.board.lines("audit.jsonl").iter().map(|line| line.parse().unwrap()).collect();
    let landed = |id: String| {
        let call =
            calls.iter().rfind(|call| call["tool"] == "record_landing" && call["task_id"] == *id);
        call.unwrap()["time"].as_str().unwrap().parse().unwrap()
    };
    let delays =
        (CHAINS..TASKS).map(|index| delay(&project, landed(id(index - CHAINS)), &id(index)));
    report("prerequisite landed to agent started", delays.collect());

    sleep(IDLE);
    println!("starts in {IDLE:?} of idling: {}", project.starts().len() - starts.len());

    project.script("worker", r#": >"$records/$task.started""#);
    let one_at_a_time = (0..9).map(|_| {
        let (id, ready) = (project.add("Late", &[]), Timestamp::now());
        run.prints(&format!("{id}  is done"));
        crate::pause();
        delay(&project, ready, &id)
    });
    report("task created to agent started, when idle", one_at_a_time.collect());
}

/// Milliseconds from `ready` until the task's first agent was running its script.
fn delay(project: &Project, ready: Timestamp, id: &str) -> f64 {
    let started = fs::metadata(project.board.file(&format!("{id}.started"))).unwrap().modified();
    Timestamp::try_from(started.unwrap()).unwrap().duration_since(ready).as_secs_f64() * 1e3
}

fn report(measure: &str, mut delays: Vec<f64>) {
    delays.sort_by(f64::total_cmp);
    let (count, median, longest) =
        (delays.len(), delays[delays.len() / 2], delays[delays.len() - 1]);
    let met = verdict(median < TARGET_MS);
    println!(
        "{measure}: median {median:.0} ms, longest {longest:.0} of {count}; under {TARGET_MS}: {met}"
    );
}
