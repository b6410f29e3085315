//! 32 agents drain 200 tasks, and the server is killed under them.

use std::{
    collections::HashMap,
    sync::Mutex,
    thread::{scope, sleep},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::*;

const TASKS: usize = 200;

/// The agent, the event, and the task of each write that the server acknowledged.
type Acknowledged = Mutex<Vec<(String, &'static str, Value)>>;

fn work(name: &str, caller: &Caller, acknowledged: &Acknowledged, finished: &dyn Fn() -> bool) {
    let acknowledge =
        |event, id: &Value| acknowledged.lock().unwrap().push((name.into(), event, id.clone()));
    let complete = |id: &Value| {
        caller.try_call("complete", json!({"task_id": id}))?.ok();
        acknowledge("task.completed", id);
        Some(())
    };
    let step = || {
        let id = caller.try_call("next_wait", json!({"timeout_s": 2}))?.ok()["task"]["id"].take();
        if id.is_null() {
            // A claim may have landed while its answer was lost.
            let held = caller.try_call("claims", json!({"agent": name}))?.ok();
            return held["items"]
                .as_array()
                .unwrap()
                .iter()
                .try_for_each(|claim| complete(&claim["task_id"]));
        }
        acknowledge("task.claimed", &id);
        complete(&id)
    };
    while !finished() {
        if step().is_none() {
            sleep(Duration::from_millis(200));
        }
    }
}

#[test]
fn each_task_is_done_once_by_the_right_agent_across_a_kill() {
    let board = Board::new();
    board.seed(&[&TASKS.to_string(), "50"]);
    let agents: Vec<_> = (0..32)
        .map(|n| format!("agent-{n}"))
        .map(|name| (board.token(&name, "owner"), name))
        .collect();
    let mut remote = board.remote(&["--toolsets=all"]);
    let (acknowledged, drained) = (Acknowledged::default(), Mutex::new(false));
    let give_up = Instant::now() + 5 * PATIENCE;
    let finished = || *drained.lock().unwrap() || Instant::now() > give_up;
    scope(|scope| {
        for (token, name) in &agents {
            let (caller, acknowledged) = (remote.caller(token), &acknowledged);
            scope.spawn(move || work(name, &caller, acknowledged, &finished));
        }
        eventually("the run is under way", || acknowledged.lock().unwrap().len() > 100);
        remote.child.kill().unwrap();
        remote.child.exit();
        remote = board.remote(&["--toolsets=all", "--http", &remote.address]);
        while !finished() {
            sleep(Duration::from_secs(1));
            let all_done = board.tack(&["board", "--brief"])["counts"]["done"] == TASKS;
            *drained.lock().unwrap() = all_done;
        }
    });

    let history = board.history();
    let mut actors = HashMap::new();
    for event in history.iter().filter(|event| event["actor"] != "seed") {
        let key = (event["event_type"].as_str().unwrap(), &event["task_id"]);
        assert_eq!(actors.insert(key, &event["actor"]), None, "twice: {event}");
    }
    assert_eq!(actors.len(), 2 * TASKS);
    assert!(actors.iter().all(|((_, id), actor)| actors[&("task.claimed", *id)] == *actor));
    for (name, event, id) in acknowledged.into_inner().unwrap() {
        assert_eq!(*actors[&(event, &id)], name);
    }
    assert_eq!(
        board.tack(&["doctor"]),
        json!({"schema_version": 1, "ok": true, "errors": [], "warnings": []})
    );
}
