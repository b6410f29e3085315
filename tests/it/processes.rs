//! However a call ends, nothing of it is left running.

use std::{
    fs,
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

/// Begins a write on the server that `start` makes from a `--timeout` flag, and waits until
/// `running` gives the write's processes. Where the write is to time out, a busy machine may not
/// get that far in time, so it is tried again with twice the time.
pub fn running_write(
    ending: &str,
    start: impl Fn(&str) -> Client,
    running: impl Fn(&Client) -> Option<Vec<u32>>,
) -> (Client, u64, Vec<u32>) {
    let timeouts = if ending == "time-out" { &[1, 2, 4, 8, 16, 30][..] } else { &[600] };
    let attempt = |seconds| {
        let mut client = start(&format!("--timeout={seconds}"));
        let id = client.begin("next_claim", json!({}));
        let processes = wait_for("the write runs or ends", || match running(&client) {
            None => client.is_answered(id).then_some(None),
            found => Some(found),
        });
        Some((client, id, processes?))
    };
    timeouts.iter().find_map(attempt).expect("the write never ran")
}

/// [`running_write`] with the stand-in that hangs.
pub fn hanging_write(board: &Board, ending: &str, flags: &[&str]) -> (Client, u64, Vec<u32>) {
    let start = |timeout: &str| {
        // Left by an earlier attempt.
        ["started", "audit"].into_iter().for_each(|name| _ = fs::remove_file(board.file(name)));
        board.client_of_stand_in("hang", &[flags, &[timeout]].concat())
    };
    running_write(ending, start, |_| (board.lines("started").len() == 2).then(|| started(board, 2)))
}

#[test]
fn every_ending_kills_the_whole_tree() {
    for ending in ENDINGS {
        let board = Board::missing();
        let (mut client, id, tree) = hanging_write(&board, ending, &[]);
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
        let files = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        files.filter_map(|file| file.path().read_link().ok()).any(|path| path == board.db)
    };
    descendants(client.child.id()).into_iter().filter(has_it_open).collect()
}

#[cfg(target_os = "linux")]
fn every_ending_kills_the_real_tack(flags: &[&str]) {
    let board = Board::with_tasks(1);
    let mut holder = hold_lock(&board);
    for ending in ENDINGS {
        let (mut client, id, tack) = running_write(
            ending,
            |timeout| board.client(&[flags, &[timeout]].concat()),
            |client| Some(at_work(client, &board)).filter(|found| !found.is_empty()),
        );
        end_call(&mut client, id, ending);
        eventually(ending, || all_dead(&tack));
    }
    holder.wait().unwrap();
    assert_eq!(board.history().len(), 1, "nothing was claimed");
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
    assert_eq!(fs::read(board.file("stdin")).unwrap(), b"");
}

#[test]
fn tack_cmd_is_never_run_by_a_shell() {
    let board = Board::missing();
    board.client_of_stand_in("record '$HOME' ; touch hit", &[]).call("list", json!({})).ok();
    assert_eq!(board.lines("arguments")[..4], ["$HOME", ";", "touch", "hit"]);
}
