//! Where tack's own answer leaves no way on, the advice or `doctor` names one.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::{doctor::assert_problem, support::*};

const A: &str = "T-000001";
const B: &str = "T-000002";

#[test]
fn a_restarted_agent_is_told_how_to_find_its_own_task() {
    let board = Board::with_tasks(1);
    assert_eq!(board.client(&[]).call("next_claim", json!({})).advice(), None);

    for flags in [&["--toolsets=wait"][..], &["--toolsets=wait", "--role=worker"]] {
        let mut agent = Client::spawn(&mut board.server(flags));
        let way = "`list` with status=in_progress";
        assert_mentions(
            &agent.request("initialize", handshake())["result"]["instructions"],
            &[way],
        );
        for (tool, arguments) in [("next_claim", json!({})), ("next_wait", json!({"timeout_s": 0}))]
        {
            let reply = agent.call(tool, arguments);
            assert_mentions(reply.advice().unwrap(), &[way, "claimed_by"]);
            assert_eq!(reply.ok(), json!({"schema_version": 1, "task": null}));
        }
        let held = agent.call("list", json!({"status": "in_progress"})).ok();
        assert_eq!(each(&held["tasks"], "claimed_by"), ["ada"]);
        let review = agent.call("next_claim", json!({"stage": "review"}));
        assert_mentions(review.advice().unwrap(), &["`list` with status=review"]);
    }
    let mut without_list = board.client(&["--tools=next_claim"]);
    assert_eq!(without_list.call("next_claim", json!({})).advice(), None);
}

#[test]
fn a_task_in_the_backlog_has_a_way_out() {
    let board = Board::new();
    let mut agent = board.client(&["--role=worker"]);
    agent.call("create", json!({"title": "t"})).ok();
    let to = |status| json!({"task_id": A, "status": status});
    for (tool, arguments) in [("claim", json!({"task_id": A})), ("status", to("in_progress"))] {
        let reply = agent.call(tool, arguments);
        assert_mentions(reply.advice().unwrap(), &["make it `ready` with `status`"]);
        reply.error("invalid_transition");
    }
    let without_status = board.client(&["--tools=claim"]).call("claim", json!({"task_id": A}));
    assert_mentions(without_status.advice().unwrap(), &["Ask the user to make it `ready`"]);
    agent.call("status", to("ready")).ok();
    agent.call("claim", json!({"task_id": A})).ok();
}

#[test]
fn a_task_that_needs_a_cancelled_one_has_a_way_out() {
    let board = Board::with_tasks(1);
    board.tack(&["create", "B", "--status=ready", "--depends-on", A]);
    board.tack(&["cancel", A]);
    let mut agent = board.client(&[]);
    let by_hand = "tack depend remove TASK --on PREREQUISITE";
    for (tool, arguments, fails) in [
        ("claim", json!({"task_id": B}), true),
        ("status", json!({"task_id": B, "status": "in_progress"}), true),
        ("claim", json!({"task_id": B, "force": true, "reason": "Try"}), false),
        ("status", json!({"task_id": B, "status": "review"}), true),
        ("complete", json!({"task_id": B}), true),
    ] {
        let reply = agent.call(tool, arguments);
        assert_eq!(reply.failed(), fails);
        assert_mentions(reply.advice().unwrap(), &["`show`", "blockers", "cancelled", by_hand]);
    }
    let shown = agent.call("show", json!({"task_id": B})).ok();
    assert_eq!(each(&shown["task"]["blockers"], "task_id"), [A]);

    let complete = |flags: &[&str]| board.client(flags).call("complete", json!({"task_id": B}));
    assert_mentions(complete(&["--toolsets=plan"]).advice().unwrap(), &["`depend_remove`"]);
    board.tack(
        &by_hand.replace("TASK", B).replace("PREREQUISITE", A).split(' ').collect::<Vec<_>>()[1..],
    );
    assert_eq!(complete(&[]).ok()["task"]["status"], "done");
}

/// Overwrites the first page of a table or an index.
const DAMAGE: &str = r#"
import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
[(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", sys.argv[2:])
[(size,)] = db.execute("PRAGMA page_size")
db.close()
with open(sys.argv[1], "r+b") as file:
    file.seek((page - 1) * size)
    file.write(b"\xff" * size)"#;

#[test]
fn doctor_finds_damage_that_tacks_own_doctor_misses() {
    for part in ["events", "sqlite_autoindex_task_labels_1"] {
        let board = Board::with_tasks(1);
        passes(Command::new(python()).args(["-c", DAMAGE]).arg(&board.db).arg(part));
        assert_eq!(board.tack(&["doctor"])["ok"], true);
        let error = board.tack(&["show", A])["error"].take();
        assert_problem(&mut board.server(&[]), &[error["message"].as_str().unwrap(), "backup"]);
    }
}

#[test]
fn a_read_only_folder_or_file_is_named() {
    let board = Board::with_tasks(1);
    let (folder, file) = (board.file("locked"), board.file("locked/board.db"));
    fs::create_dir(&folder).unwrap();
    fs::copy(&board.db, &file).unwrap();
    let set_mode =
        |path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    let server = || board.server_bound_by_permissions(&["--db", &file]);
    for (path, tool) in [(&folder, "show"), (&file, "claim")] {
        set_mode(path, 0o555);
        let cause = format!("{path} is read-only");
        let reply = Client::start(&mut server()).call(tool, json!({"task_id": A}));
        assert_mentions(reply.advice().unwrap(), &[&cause, &file, "writable"]);
        reply.error("internal");
        assert_problem(&mut server(), &[&cause]);
        set_mode(path, 0o755);
    }
}
