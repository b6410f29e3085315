//! `next_wait`. The stand-in `real` is the real tack, with each start counted.

use serde_json::json;

use crate::{processes::started, support::*};

const WAIT: &[&str] = &["--toolsets=wait"];

fn add_task(board: &Board) {
    assert_eq!(board.tack(&["create", "New", "--status=ready"])["changed"], true);
}

fn await_runs(board: &Board, count: usize) {
    eventually("tack has run", || board.lines("runs").len() >= count);
}

#[test]
fn of_eight_servers_one_gets_the_new_task() {
    let board = Board::new();
    let server =
        |n| board.server_of_copy(COUNT_RUNS, &["--toolsets=wait", &format!("--agent=w{n}")]);
    let mut servers: Vec<_> = (0..8).map(|n| Client::start(&mut server(n))).collect();
    let waits: Vec<_> = servers
        .iter_mut()
        .map(|server| server.begin("next_wait", json!({"timeout_s": 50})))
        .collect();
    await_runs(&board, 8);
    add_task(&board);
    eventually("one claims it", || board.history().len() == 2);
    servers.iter_mut().for_each(Client::close_stdin);
    let replies = servers.iter_mut().zip(waits).map(|(server, id)| server.finish(id).ok());
    let (won, lost): (Vec<_>, Vec<_>) = replies.partition(|reply| reply["task"]["title"] == "New");
    assert_eq!(won.len(), 1);
    assert_eq!(lost, vec![board.tack(&["next", "--claim"]); 7]);
}

#[test]
fn one_look_serves_all_waiters_and_the_longest_that_can_take_a_task_gets_it() {
    let board = Board::new();
    board.tack(&["create", "Parked"]);
    let mut client = Client::start(
        &mut board
            .server_of_copy(COUNT_RUNS, &["--toolsets=wait", "--sub-agents", "--max-wait=600"]),
    );
    let attempts = || board.lines("runs").iter().filter(|run| run.starts_with("next")).count();
    let wait = |client: &mut Client, name: usize, label: &str| {
        let before = attempts();
        let id = client.begin(
            "next_wait",
            json!({"sub_agent": format!("w{name}"), "label": label, "timeout_s": 600}),
        );
        eventually("it has tried once", || attempts() > before);
        id
    };
    wait(&mut client, 0, "elsewhere");
    let waits: Vec<_> = (1..20).map(|name| wait(&mut client, name, "")).collect();

    let runs = board.lines("runs").len();
    board.tack(&["note", "T-000001", "Nothing to claim"]);
    await_runs(&board, runs + 1);
    for (name, id) in (1..).zip(waits).take(5) {
        add_task(&board);
        assert_eq!(client.finish(id).ok()["task"]["claimed_by"], format!("ada:w{name}"));
        // The winner waits again, behind all the others.
        wait(&mut client, name, "");
    }
    assert_eq!(attempts(), 20 + 5 + 5, "nobody tried in vain");
    assert!(board.lines("runs").len() - attempts() < 50, "{:?}", board.lines("runs"));
}

#[test]
fn waiters_do_not_wake_each_other_and_reads_do_not_wake_them() {
    let board = Board::new();
    let mut servers = [(); 4].map(|()| board.client_of_stand_in("real", WAIT));
    let waits = servers.each_mut().map(|server| server.begin("next_wait", json!({"timeout_s": 7})));
    (0..10).for_each(|_| _ = board.tack(&["list"]));
    for (server, id) in servers.iter_mut().zip(waits) {
        assert!(server.finish(id).ok()["task"].is_null());
    }
    assert_eq!(board.lines("started").len(), 4);
}

#[test]
fn a_board_that_cannot_be_watched_is_polled() {
    let board = Board::new();
    let mut client = board.client_of_stand_in("reparsing", &["--toolsets=wait", "--quote-args"]);
    let id = client.begin("next_wait", json!({"timeout_s": 50, "full": true}));
    let first = started(&board, 1);
    eventually("the first attempt ends", || all_dead(&first));
    add_task(&board);
    assert_eq!(client.finish(id).ok()["task"]["description"], "");
}

#[test]
fn idle_waits_hold_no_slot_and_end_at_cancellation_or_eof() {
    let board = Board::new();
    let mut client = board.client_of_stand_in("real", WAIT);
    let waits = [(); 20].map(|()| client.begin("next_wait", json!({"timeout_s": 50})));
    let attempts = started(&board, 20);
    eventually("the attempts end", || all_dead(&attempts));
    waits.into_iter().for_each(|id| client.cancel(id));
    client.call("create", json!({"title": "t", "status": "ready"})).ok();
    assert_eq!(
        client.call("next_wait", json!({})).ok()["task"]["title"],
        "t",
        "no earlier wait is left"
    );

    let last = client.begin("next_wait", json!({"label": "late", "timeout_s": 50}));
    client.close_stdin();
    assert!(client.finish(last).ok()["task"].is_null());
    assert!(client.exit().success());
}

#[test]
fn progress_is_sent_only_when_asked_for() {
    let board = Board::new();
    let mut client = board.client(WAIT);
    client.call("next_wait", json!({"timeout_s": 0})).ok();
    assert!(client.notifications.is_empty());
    let call = json!({"name": "next_wait", "arguments": {"timeout_s": 3}, "_meta": {"progressToken": "p"}});
    Reply::of(client.request("tools/call", call)).ok();
    let progress: Vec<_> = client.notifications.iter().map(|sent| &sent["params"]).collect();
    assert!(progress.len() >= 2 && progress.iter().all(|params| params["progressToken"] == "p"));
    assert!(progress[0]["progress"].as_f64() < progress[1]["progress"].as_f64());
}

#[test]
fn errors_end_the_wait() {
    let board = Board::missing();
    let mut client = board.client(WAIT);
    client.call("next_wait", json!({})).error("not_found");
    let refused =
        client.call("next_wait", json!({"timeout_s": 51})).error("adapter_invalid_arguments");
    assert_mentions(&refused, &["`timeout_s` must be at most 50"]);
}
