//! Clients that go away, and a server that is told to stop.

use std::{fs, net::TcpStream};

use serde_json::json;

use crate::{audit::records, processes::started, support::*};

#[test]
fn hanging_up_cancels_only_in_the_stateless_style() {
    for is_stateless in [true, false] {
        let board = Board::new();
        let remote = board.remote(&[
            "--no-auth",
            "--audit-log=audit",
            "--tack-cmd",
            &board.stand_in("gated"),
        ]);
        let caller = remote.caller("");
        let connection = caller.begin(&tool_call(1, "create", json!({"title": "t"}), is_stateless));
        let child = started(&board, 1);
        drop(connection);
        if !is_stateless {
            caller.request("ping", json!({}));
            fs::write(board.file("go"), "").unwrap();
        }
        eventually("the call ends", || all_dead(&child) && board.lines("audit").len() == 2);
        assert_eq!(records(&board)[1]["outcome"], if is_stateless { "unknown" } else { "ok" });
        assert_eq!(board.history().len(), usize::from(!is_stateless));
    }
}

#[test]
fn hanging_up_ends_a_wait_in_either_style() {
    for is_stateless in [true, false] {
        let board = Board::new();
        let remote = board.remote(&[&LONG_WAITS[..], &["--no-auth", "--audit-log=audit"]].concat());
        let connection = remote.caller("").begin(&endless_wait(is_stateless));
        eventually("the wait begins", || board.lines("audit").len() == 1);
        drop(connection);
        eventually("the wait ends", || board.lines("audit").len() == 2);
        assert_eq!(records(&board)[1]["error_code"], "adapter_cancelled");
        board.tack(&["create", "t", "--status=ready"]);
        assert_eq!(board.tack(&["claims"])["items"], json!([]));
    }
}

#[test]
fn a_queued_wait_claims_nothing_for_a_client_that_has_gone() {
    let board = Board::with_tasks(1);
    let token = board.token("bob", "worker");
    let gated = board.stand_in("gated");
    let remote = board.remote(&["--audit-log=audit", "--toolsets=wait", "--tack-cmd", &gated]);
    let bob = remote.caller(&token);
    let call = |tool, arguments| bob.begin(&tool_call(1, tool, arguments, false));
    let writes = [(); 4].map(|()| call("next_claim", json!({"label": "other"})));
    started(&board, 4);
    let wait = call("next_wait", json!({}));
    bob.request("ping", json!({}));
    drop(wait);
    eventually("the wait ends", || board.lines("audit").len() == 5);
    fs::write(board.file("go"), "").unwrap();
    writes.into_iter().for_each(|write| _ = response_on(write));
    assert_eq!(records(&board)[4]["outcome"], "cancelled");
    assert_eq!(board.tack(&["claims"])["items"], json!([]));
}

#[test]
fn a_cancel_notification_reaches_only_its_own_tokens_call() {
    let board = Board::missing();
    let tokens = ["ada", "bob"].map(|agent| board.token(agent, "reader"));
    let remote = board.remote(&["--tack-cmd", &board.stand_in("hang")]);
    let [ada, bob] = tokens.map(|token| remote.caller(&token));
    let call = ada.begin(&tool_call(7, "list", json!({}), false));
    let tree = started(&board, 2);
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    assert_eq!(bob.post(&cancel).status(), 202);
    bob.request("ping", json!({}));
    assert!(!all_dead(&tree));
    assert_eq!(ada.post(&cancel).status(), 202);
    assert_mentions(&response_on(call), &["adapter_cancelled"]);
    eventually("the tree dies", || all_dead(&tree));
}

#[test]
fn progress_arrives_as_events() {
    let board = Board::new();
    let remote = board.remote(&["--no-auth", "--toolsets=wait"]);
    let mut wait = tool_call(1, "next_wait", json!({"timeout_s": 1}), true);
    wait["params"]["_meta"]["progressToken"] = 5.into();
    let response = remote.caller("").post(&wait);
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    assert_mentions(response.body(), &["notifications/progress", r#""task":null"#]);
}

#[test]
fn sigterm_lets_running_writes_finish_and_starts_no_more() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    // tack does its work first and only its answer is held, so that the 8 s after the signal are
    // enough on any machine.
    let held = format!(
        "#!/bin/sh\nanswer=$('{}' \"$@\")\necho $$ >>started\n\
         while [ ! -e go ] && [ -e started ]; do sleep 0.1; done\necho \"$answer\"\n",
        tack().display()
    );
    write_program(&board.dir().join("held"), &held);
    let mut remote = board.remote(&["--tack-cmd=./held"]);
    let bob = remote.caller(&token);
    let writes: Vec<_> =
        (0..5).map(|id| bob.begin(&tool_call(id, "create", json!({"title": "t"}), true))).collect();
    started(&board, 4);
    bob.request("ping", json!({}));
    signal(remote.child.id(), "TERM");
    eventually("it stops listening", || TcpStream::connect(&remote.address).is_err());
    fs::write(board.file("go"), "").unwrap();
    let refused =
        writes.into_iter().map(response_on).filter(|reply| !reply.contains(r#""isError":false"#));
    let [refused] = &refused.collect::<Vec<_>>()[..] else { panic!("one write was queued") };
    assert_mentions(refused, &["adapter_busy", "stopping"]);
    assert_eq!((remote.child.exit().code(), board.history().len()), (Some(0), 4));
}

#[test]
fn sigterm_does_not_wait_for_ever() {
    let board = Board::missing();
    let mut server =
        board.server(&["--no-auth", "--http=127.0.0.1:0", "--tack-cmd", &board.stand_in("hang")]);
    let mut remote = Remote::start(&board, server.env("TACKBOARD_MCP_TEST_FINISH_MS", "200"));
    let write = remote.caller("").begin(&tool_call(1, "next_claim", json!({}), false));
    let tree = started(&board, 2);
    signal(remote.child.id(), "TERM");
    assert_mentions(&response_on(write), &["adapter_cancelled", "outcome is unknown"]);
    assert_eq!(remote.child.exit().code(), Some(0));
    eventually("the tree dies", || all_dead(&tree));
}
