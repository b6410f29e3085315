//! `--init`.

use std::fs;

use serde_json::json;

use crate::{
    audit::records, doctor::assert_problem, processes::started, setup::place_tack, support::*,
};

#[test]
fn it_needs_no_call_is_audited_and_cannot_be_called() {
    let board = Board::missing();
    let mut client = board.client(&["--init", "--audit-log=audit", "--role=reader"]);
    eventually("the board is made", || records(&board).len() == 2);
    assert_eq!(each(&records(&board).into(), "tool"), ["init", "init"]);
    assert_eq!(each(&records(&board).into(), "outcome"), ["started", "ok"]);
    assert_eq!(board.tack(&["doctor"])["ok"], true);
    assert_eq!(client.request("tools/call", json!({"name": "init"}))["error"]["code"], -32602);
}

#[test]
fn it_waits_for_a_late_tack() {
    let board = Board::missing();
    let mut client = board.client(&["--init", "--tack-cmd", &board.file("late/tack")]);
    client.call("list", json!({})).error("adapter_tack_not_found");
    place_tack(&board, "late");
    client.call("list", json!({})).ok();
}

#[test]
fn it_is_a_write_that_guards_refuse() {
    let board = Board::missing();
    fs::write(board.file("pause"), "").unwrap();
    let mut clients = ["--read-only", "--audit-log=none/audit", "--pause-file=pause"]
        .map(|guard| board.client(&["--init", guard]));
    clients.iter_mut().for_each(|client| _ = client.call("list", json!({})).error("not_found"));
    assert!(!board.db.exists());
    fs::remove_file(board.file("pause")).unwrap();
    clients[2].call("list", json!({})).ok();
}

#[test]
fn it_does_not_hold_up_the_exit() {
    let board = Board::missing();
    let mut client =
        board.client_of_stand_in("hang", &["--init", "--timeout=600", "--audit-log=audit"]);
    let tree = started(&board, 2);
    client.close_stdin();
    assert!(client.exit().success());
    eventually("its tack is stopped", || all_dead(&tree));
    assert_eq!(each(&records(&board).into(), "outcome"), ["started", "unknown"]);
}

#[test]
fn a_path_from_another_system_makes_no_board() {
    let board = Board::missing();
    for (db, cause) in [(r"C:\boards\shop.db", "Windows path"), ("\"/boards/shop.db\"", "quotes")] {
        let flags = ["--init", "--db", db];
        assert_mentions(
            board.client(&flags).call("list", json!({})).advice().unwrap(),
            &[cause, "Write the"],
        );
        assert_problem(&mut board.server(&flags), &["Write the board's path"]);
    }
    assert_eq!(fs::read_dir(board.dir()).unwrap().count(), 0);
}

#[test]
fn a_second_worktree_gets_no_board_of_its_own() {
    let board = Board::missing();
    let git = |words: &str| {
        let mut git = board.command("git");
        passes(
            git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
                .args(words.split(' ')),
        )
    };
    git("init -q main");
    fs::write(board.file("main/.tackboard.toml"), "[tackboard]\ndb = 'boards/shop.db'\n").unwrap();
    for words in ["-C main add .", "-C main commit -qm config", "-C main worktree add -q ../second"]
    {
        git(words);
    }
    let server = |dir: &str| {
        let mut server = board.server(&["--init", "--dir", dir]);
        server.env_remove("TACKBOARD_DB");
        server
    };
    Client::start(&mut server("main")).call("list", json!({})).ok();
    let refused = Client::start(&mut server("second")).call("list", json!({}));
    let fix = format!("--db {}", board.file("main/boards/shop.db"));
    assert_mentions(refused.advice().unwrap(), &["git worktree", &fix]);
    assert!(!board.dir().join("second/boards").exists());

    // One that is already split still works, and `doctor` tells.
    board.tack(&["init", "--db=second/boards/shop.db"]);
    assert_mentions(&passes(server("second").arg("doctor")), &["warning", "git worktree", &fix]);
    fs::write(board.file("second/.tackboard.toml"), "[tackboard]\ndb = '../shared.db'\n").unwrap();
    Client::start(&mut server("second")).call("list", json!({})).ok();
}
