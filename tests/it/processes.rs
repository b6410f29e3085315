//! However a call ends, nothing of it is left running.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use serde_json::json;

use crate::support::*;

/// The board stays locked until this is dropped.
pub fn hold_lock(board: &Board) -> Child {
    let mut holder = Command::new(python());
    holder.arg(in_repo("fixtures/hold-lock.py")).arg(&board.db);
    let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(holder.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    holder
}

/// The ids that the stand-ins have recorded, once there are `count`.
pub fn started(board: &Board, count: usize) -> Vec<u32> {
    eventually("the stand-ins start", || board.lines("started").len() >= count);
    board.lines("started").iter().map(|id| id.parse().unwrap()).collect()
}

const ENDINGS: [&str; 4] = ["time-out", "cancellation", "TERM", "INT"];

fn end_call(client: &mut Client, id: u64, ending: &str) {
    match ending {
        "time-out" => {
            let error = client.finish(id).error("adapter_timeout");
            assert_mentions(&error["message"], &["--timeout", "outcome is unknown"]);
            assert!(error["retryable"] == false && error["exit_code"].is_null());
        }
        "cancellation" => client.cancel(id),
        name => {
            signal(client.child.id(), name);
            assert_eq!(
                client.finish(id).error("adapter_cancelled")["details"]["outcome"],
                "unknown"
            );
            assert_eq!(client.exit().code(), Some(0));
        }
    }
}

fn timeout_for(ending: &str) -> &'static str {
    if ending == "time-out" { "--timeout=5" } else { "--timeout=600" }
}

#[test]
fn every_ending_kills_the_whole_tree() {
    for ending in ENDINGS {
        let board = Board::missing();
        let mut client = board.client_of_stand_in("hang", &[timeout_for(ending)]);
        let id = client.begin("create", json!({"title": "t"}));
        let tree = started(&board, 2);
        end_call(&mut client, id, ending);
        eventually(ending, || all_dead(&tree));
        client.close_stdin();
        assert_eq!(client.exit().code(), Some(0));
    }
}

/// The descendants of the server that have the board open.
#[cfg(target_os = "linux")]
pub fn at_work(client: &Client, board: &Board) -> Vec<u32> {
    let has_it_open = |id: &u32| {
        let files = std::fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        files.filter_map(|file| file.path().read_link().ok()).any(|path| path == board.db)
    };
    descendants(client.child.id()).into_iter().filter(has_it_open).collect()
}

#[cfg(target_os = "linux")]
fn every_ending_kills_the_real_tack(flags: &[&str]) {
    let board = Board::new();
    let mut holder = hold_lock(&board);
    for ending in ENDINGS {
        let mut client = board.client(&[flags, &[timeout_for(ending)]].concat());
        let id = client.begin("create", json!({"title": "t"}));
        eventually("tack waits for the lock", || !at_work(&client, &board).is_empty());
        let tack = at_work(&client, &board)[0];
        end_call(&mut client, id, ending);
        eventually(ending, || all_dead(&[tack]));
    }
    holder.wait().unwrap();
    assert!(board.history().is_empty());
}

#[cfg(target_os = "linux")]
in_both_modes!(every_ending_kills_the_real_tack);

#[test]
fn a_read_that_timed_out_may_be_retried() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("hang", &["--timeout=0.2"]);
    let error = client.call("list", json!({})).error("adapter_timeout");
    assert!(error["retryable"] == true && error["details"]["outcome"].is_null());
}

#[test]
fn what_a_wrapper_leaves_holding_the_pipes_is_ended_and_not_awaited() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("leave-child", &[]);
    assert_eq!(client.call("list", json!({})).ok(), json!({}));
    eventually("the orphan dies", || all_dead(&started(&board, 2)));
}

#[test]
fn a_child_never_sees_the_protocols_stdin() {
    let board = Board::missing();
    let mut client = board.client_of_stand_in("record", &[]);
    let calls = [client.begin("list", json!({})), client.begin("list", json!({}))];
    calls.into_iter().for_each(|id| _ = client.finish(id).ok());
    assert_eq!(std::fs::read(board.file("stdin")).unwrap(), b"");
}

#[test]
fn tack_cmd_is_never_run_by_a_shell() {
    let board = Board::missing();
    board.client_of_stand_in("record '$HOME' ; touch hit", &[]).call("list", json!({})).ok();
    assert_eq!(board.lines("arguments")[..4], ["$HOME", ";", "touch", "hit"]);
}
