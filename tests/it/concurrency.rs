use serde_json::json;

use crate::{
    processes::{hold_lock, started},
    support::*,
};

#[test]
fn four_servers_hand_out_each_task_once() {
    let board = Board::with_tasks(40);
    let mut servers = ["a", "b", "c", "d"].map(|agent| board.client(&["--agent", agent]));
    let calls: Vec<_> =
        (0..48).map(|n| (n % 4, servers[n % 4].begin("next_claim", json!({})))).collect();
    let tasks =
        calls.into_iter().map(|(server, id)| servers[server].finish(id).ok()["task"].take());
    let mut claimed: Vec<_> =
        tasks.filter_map(|task| task["id"].as_str().map(String::from)).collect();
    claimed.sort();
    assert_eq!(claimed, (1..=40).map(|n| format!("T-{n:06}")).collect::<Vec<_>>());
}

#[test]
fn sixty_four_calls_at_once_are_all_served() {
    let board = Board::with_tasks(64);
    let mut client = board.client(&[]);
    let show = |n| client.begin("show", json!({"task_id": format!("T-{n:06}")}));
    for (n, id) in (1..).zip((1..=64).map(show).collect::<Vec<_>>()) {
        assert_eq!(client.finish(id).ok()["task"]["title"], format!("Task {n}"));
    }
}

#[test]
fn past_the_cap_calls_queue_and_past_the_queue_they_are_busy() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("hang", &["--timeout=600"]);
    for _ in 0..16 + 256 {
        client.begin("list", json!({}));
    }
    started(&board, 2 * 16);
    let busy = client.call("board_brief", json!({})).error("adapter_busy");
    assert!(busy["retryable"] == true && busy["details"]["outcome"].is_null());
    assert_eq!(board.lines("started").len(), 2 * 16);
    signal(client.child.id(), "TERM");
    assert!(client.exit().success());
}

#[test]
fn a_held_lock_is_tacks_locked_and_reads_go_on_meanwhile() {
    let board = Board::with_tasks(1);
    let mut holder = hold_lock(&board);
    // tack then gives up after 10 s, and not after 30.
    let one_retry = "from . import db\ndb.BUSY_RETRIES = 1";
    let mut client = Client::start(&mut board.server_of_copy(one_retry, &[]));
    let writes =
        [(); 20].map(|()| client.begin("note", json!({"task_id": "T-000001", "text": "t"})));
    eventually("16 writes wait beside the parent and its spare", || {
        descendants(client.child.id()).len() == 16 + 2
    });
    let read = client.begin("show", json!({"task_id": "T-000001"}));
    assert_eq!(
        client.line().parse::<serde_json::Value>().unwrap()["id"],
        read,
        "the read is answered first"
    );
    let error = client.finish(writes[0]).error("locked");
    assert!(error["retryable"] == true && error["exit_code"] == 5);
    holder.wait().unwrap();
}

#[test]
fn writes_that_wait_on_a_locked_board_hold_up_no_write_to_another() {
    let (locked, healthy) = (Board::new(), Board::new());
    let mut holder = hold_lock(&locked);
    let second = format!("--board=healthy={}", healthy.db.display());
    let mut client = locked.client(&["--board=locked=board.db", &second, "--timeout=600"]);
    let stuck = [(); 20].map(|()| client.begin("create", json!({"title": "t"})));
    eventually("16 writes wait", || descendants(client.child.id()).len() == 16 + 2);
    client.call("create", json!({"title": "t", "board": "healthy"})).ok();
    assert!(!stuck.iter().any(|call| client.is_answered(*call)));
    holder.wait().unwrap();
    stuck.into_iter().for_each(|call| _ = client.finish(call).ok());
    assert_eq!((locked.history().len(), healthy.history().len()), (20, 1));
}

#[test]
fn a_shortage_of_file_handles_is_busy_and_not_a_missing_tack() {
    let board = Board::new();
    let mut server = board.command("sh");
    server.args(["-c", r#"ulimit -n 32 && exec "$0" --no-prestart"#, SERVER]);
    let mut client = Client::start(&mut server);
    // The lock keeps the first calls' file handles in use until a later call is refused.
    let mut holder = hold_lock(&board);
    let calls = [(); 16].map(|()| client.begin("create", json!({"title": "t"})));
    eventually("one is refused", || calls.iter().any(|call| client.is_answered(*call)));
    holder.wait().unwrap();
    let (refused, served): (Vec<_>, Vec<_>) =
        calls.map(|call| client.finish(call)).into_iter().partition(|reply| reply.failed());
    assert!(!refused.is_empty());
    assert!(refused.into_iter().all(|reply| reply.error("adapter_busy")["retryable"] == true));
    assert_eq!(board.history().len(), served.len());
}
