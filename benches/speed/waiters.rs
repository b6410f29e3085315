//! What a change to the board costs, with one idle waiter and with 200.

use serde_json::json;

use crate::{
    medians, millis, pause,
    stdio::{bare, call},
    support::*,
};

pub fn measure() {
    for count in [1, 200] {
        let board = Board::with_tasks(100);
        let mut client = Client::start(
            &mut board.server_of_copy(COUNT_RUNS, &["--toolsets=wait", "--max-wait=600"]),
        );
        let wait = |client: &mut Client| {
            client.begin("next_wait", json!({"label": "new", "timeout_s": 600}))
        };
        let mut waits: Vec<_> = (0..count).map(|_| wait(&mut client)).collect();
        eventually("all wait", || board.lines("runs").len() >= count);
        let show = json!({"task_id": "T-000050"});
        let [runs, quiet, busy, woken] = medians(9, || {
            let quiet = call(&mut client, "show", &show);
            let before = board.lines("runs").len();
            bare(&board, &["note", "T-000001", "Nothing to claim"]);
            let busy = millis(|| client.call("show", show.clone()).ok());
            pause();
            let runs = board.lines("runs").len() - before - 1;
            bare(&board, &["create", "New", "--label=new", "--status=ready"]);
            let woken = millis(|| assert!(client.finish(waits.remove(0)).ok()["task"].is_object()));
            waits.push(wait(&mut client));
            [runs as f64, quiet, busy, woken]
        });
        println!(
            "{count:3} waiting: a note costs {runs} runs of tack; a show right after it takes {busy:.1} ms, \
             against {quiet:.1}; the longest waiter has a new task in {woken:.0} ms"
        );
    }
}
