//! The processor time of the team's tools, on a board with ten times the finished tasks and events.

use std::fs;

use serde_json::{Value, json};

use crate::{medians, pause, report, support::*};

const FINISHED: [&str; 2] = ["500", "5000"];
/// Linux counts processor time in ticks of 10 ms, so each sample is of several calls.
const TICK_MS: f64 = 10.0;
const CALLS: usize = 10;

/// Of the server's whole process tree, with the children that have ended.
fn processor_millis(client: &Client) -> f64 {
    pause();
    let ticks = |process: &Process| -> f64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", process.id)).unwrap();
        let times = stat.rsplit_once(") ").unwrap().1.split(' ').skip(11).take(4);
        times.map(|ticks| ticks.parse::<f64>().unwrap()).sum()
    };
    tree(client.child.id()).iter().map(ticks).sum::<f64>() * TICK_MS
}

fn cost(client: &mut Client, calls: usize, mut call: impl FnMut(&mut Client) -> Value) -> f64 {
    let before = processor_millis(client);
    (0..calls).for_each(|_| _ = call(client));
    (processor_millis(client) - before) / calls as f64
}

pub fn measure() {
    let boards = FINISHED.map(|finished| {
        let board = Board::new();
        board.seed(&["--done", finished]);
        board.seed(&["--own", "worker", "20"]);
        board.seed(&["100"]);
        board
    });
    let serve = |board: &Board| {
        let mut client = board.client(&["--toolsets=team"]);
        client.call("memo_read", json!({})).ok();
        client
    };
    let inbox = |client: &mut Client| client.call("inbox", json!({})).ok();
    let compare = |measure: &str, [small, large]: [f64; 2]| {
        report(&format!("{measure}, 5,000 / 500 finished, ms"), large, small, Some(2.0));
    };

    let first = || boards.each_ref().map(|board| cost(&mut serve(board), 1, inbox));
    compare("a server's first inbox", medians(9, first));

    let mut clients = boards.each_ref().map(serve);
    clients.iter_mut().for_each(|client| _ = inbox(client));
    let later = || clients.each_mut().map(|client| cost(client, CALLS, inbox));
    compare("a later inbox", medians(5, later));

    let mut plans = 0;
    let mut create_many = |client: &mut Client| {
        plans += 1;
        let tasks = (0..3).map(|step| json!({"title": format!("Plan {plans}, step {step}")}));
        client.call("create_many", json!({"tasks": Value::from_iter(tasks)})).ok()
    };
    let created = || clients.each_mut().map(|client| cost(client, CALLS, &mut create_many));
    compare("create_many of 3", medians(3, created));
}
