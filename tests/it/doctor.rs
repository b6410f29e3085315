use std::process::Command;

use serde_json::Value;

use crate::{newer_tack::has_reject, support::*};

pub fn report(server: &mut Command) -> Value {
    let output = server.args(["doctor", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(if report["ok"] == true { 0 } else { 1 }));
    report
}

/// Asserts that the set-up is unusable, and that some error has these words in its cause or fix.
#[track_caller]
pub fn assert_problem(server: &mut Command, words: &[&str]) {
    let report = report(server);
    assert_eq!(report["ok"], false, "{report}");
    let errors =
        report["checks"].as_array().unwrap().iter().filter(|check| check["level"] == "error");
    let errors: Value = errors.cloned().collect();
    assert!(each(&errors, "fix").iter().all(|fix| !fix.is_empty()));
    assert_mentions(&errors, words);
}

#[test]
fn a_good_set_up_is_described_and_left_unchanged() {
    let board = Board::with_tasks(1);
    let before = std::fs::read(&board.db).unwrap();
    let text = passes(&mut board.server(&["doctor"]));
    let facts =
        [tack().to_str().unwrap(), &tack_version(), &board.file("board.db"), "TACKBOARD_DB"];
    assert_mentions(&text, &facts);
    assert_mentions(&text, &["ada", "no errors", "intact"]);
    assert_eq!(text.contains("reject (needs 0.7.0), note's refs"), !has_reject());
    assert_eq!(text.contains("--upgrade tackboard"), !has_reject());
    let report = report(&mut board.server(&[]));
    assert_eq!(report["verdict"], board.tack(&["doctor"]));
    assert!(before == std::fs::read(&board.db).unwrap());
}

#[test]
fn it_says_how_the_board_was_chosen() {
    let board = Board::new();
    assert_mentions(&passes(&mut board.server(&["doctor", "--db=board.db"])), &["chosen by --db"]);
    std::fs::write(board.file(".tackboard.toml"), "[tackboard]\r\ndb = 'board.db'\r\n").unwrap();
    let expected = format!("{}, chosen by {}", board.db.display(), board.file(".tackboard.toml"));
    assert_mentions(&passes(board.server(&["doctor"]).env_remove("TACKBOARD_DB")), &[&expected]);
}

#[test]
fn each_problem_comes_with_its_fix() {
    let board = Board::new();
    let server = |flag: &str| board.server(&[flag]);
    assert_problem(&mut server("--agent="), &["No actor", "TACKBOARD_AGENT"]);
    assert_problem(&mut server("--agent=two words"), &["Invalid agent", "TACKBOARD_AGENT"]);
    assert_problem(&mut server("--db=none.db"), &["does not exist", "tack init --db", "--init"]);
    assert_problem(&mut server("--db="), &["No project database", "--dir"]);
    assert_problem(&mut server("--db=${BOARD}"), &["unexpanded variable: ${BOARD}"]);
    assert_problem(&mut server("--dir=${workspaceFolder}"), &["--dir holds an unexpanded"]);
    assert_problem(&mut server("--tack-cmd=no-such-tack"), &["uv tool install tackboard"]);
    assert_problem(&mut server("--tack-cmd=true"), &["did not answer as tack does"]);
    assert_problem(&mut server("--quote-args"), &["Leave out --quote-args"]);

    let age = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA user_version=1')";
    passes(Command::new(python()).args(["-c", age]).arg(&board.db));
    assert_problem(&mut board.server(&[]), &["schema version 1", "tack migrate --db"]);
}

#[test]
fn with_init_a_missing_board_is_a_warning_and_stays_missing() {
    let board = Board::missing();
    assert_eq!(report(&mut board.server(&["--init"]))["ok"], true);
    assert!(!board.db.exists());
}

#[test]
fn the_findings_of_a_newer_tack_get_their_own_fixes() {
    let board = Board::new();
    let warn = r#"
real = schema.doctor
def doctor(*a, **k):
    found = [{"code": code, "message": code, "task_id": "T-000007"} for code in ("stale_claim", "network_filesystem")]
    return real(*a, **k) | {"warnings": found}
schema.doctor = doctor"#;
    let report = report(&mut board.server_of_copy(warn, &[]));
    assert_mentions(&report["checks"], &["tack release T-000007 --force", "local disk"]);
    assert!(!report.to_string().contains("the right file"));
}
