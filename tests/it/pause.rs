use std::{
    fs,
    os::unix::fs::{MetadataExt, PermissionsExt},
};

use serde_json::json;

use crate::{processes::started, support::*};

#[test]
fn writes_stop_while_the_file_exists_and_so_does_a_wait() {
    let board = Board::new();
    let mut client = board
        .client_of_stand_in("real", &["--pause-file=pause", "--toolsets=wait", "--max-wait=600"]);
    let wait = client.begin("next_wait", json!({"timeout_s": 600}));
    let attempt = started(&board, 1);
    eventually("the wait is idle", || all_dead(&attempt));
    fs::write(board.file("pause"), "").unwrap();
    let ended_wait = client.finish(wait);
    let runs = board.lines("started").len();
    for refused in [ended_wait, client.call("create", json!({"title": "t"}))] {
        let error = refused.error("adapter_denied");
        assert_mentions(&error["message"], &["paused"]);
        assert!(error["details"]["outcome"].is_null());
    }
    assert_eq!(board.lines("started").len(), runs);
    client.call("list", json!({})).ok();
    fs::remove_file(board.file("pause")).unwrap();
    client.call("create", json!({"title": "t"})).ok();
}

#[test]
fn a_write_that_was_queued_before_the_pause_is_refused() {
    let board = Board::new();
    let mut client = board.client_of_stand_in("gated", &["--pause-file=pause", "--timeout=600"]);
    let running = [(); 16].map(|()| client.begin("next_claim", json!({})));
    started(&board, 16);
    let queued = client.begin("create", json!({"title": "t"}));
    // Once this is answered, the write has passed its first check.
    client.call("show", json!({})).error("adapter_invalid_arguments");
    ["pause", "go"].into_iter().for_each(|name| fs::write(board.file(name), "").unwrap());
    client.finish(queued).error("adapter_denied");
    running.into_iter().for_each(|id| _ = client.finish(id).ok());
    assert!(board.history().is_empty());
}

#[test]
fn doctor_warns_of_a_pause_file_in_a_missing_folder() {
    let report = crate::doctor::report(&mut Board::new().server(&["--pause-file=typo/pause"]));
    assert_mentions(&report["checks"], &["typo/pause does not exist", "correct --pause-file"]);
}

#[test]
fn a_write_that_was_waiting_for_the_audit_log_is_refused() {
    let board = Board::new();
    let log = fs::File::create(board.file("audit")).unwrap();
    log.set_permissions(fs::Permissions::from_mode(0o644)).unwrap();
    log.lock().unwrap();
    let mut client = board.client(&["--pause-file=pause", "--audit-log=audit"]);
    let write = client.begin("create", json!({"title": "t"}));
    // The server makes the file private just before it asks for the lock.
    eventually("the write reaches the log", || log.metadata().unwrap().mode() & 0o077 == 0);
    fs::write(board.file("pause"), "").unwrap();
    log.unlock().unwrap();
    client.finish(write).error("adapter_denied");
    assert!(board.history().is_empty());
}

#[test]
fn a_write_whose_process_was_starting_is_refused() {
    let board = Board::new();
    let mut client = Client::start(
        &mut board.server_of_copy(crate::prestart::SLOW_IMPORT, &["--pause-file=pause"]),
    );
    let write = client.begin("create", json!({"title": "t"}));
    started(&board, 1);
    ["pause", "go"].into_iter().for_each(|name| fs::write(board.file(name), "").unwrap());
    client.finish(write).error("adapter_denied");
    assert!(board.history().is_empty());
}
