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

fn a_good_set_up_is_described_and_left_unchanged(newer: Option<u32>) {
    let board = Board::with_tasks(1);
    let before = std::fs::read(&board.db).unwrap();
    let text = passes(&mut board.server_of_version(newer, &["doctor"]));
    let version = newer.map_or_else(tack_version, |minor| format!("0.{minor}.0"));
    let facts = [tack().to_str().unwrap(), &version, &board.file("board.db"), "TACKBOARD_DB"];
    assert_mentions(&text, &facts);
    assert_mentions(&text, &["ada", "no errors", "intact"]);
    assert_eq!(text.contains("reject (needs 0.7.0), note's refs"), !has_reject(newer));
    assert_eq!(text.contains("--upgrade tackboard"), !has_reject(newer));
    let report = report(&mut board.server_of_version(newer, &[]));
    assert_eq!(report["verdict"], board.tack(&["doctor"]));
    assert!(before == std::fs::read(&board.db).unwrap());
}

on_both_versions!(a_good_set_up_is_described_and_left_unchanged);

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
    assert_mentions(&passes(server("--agent=").arg("doctor")), &["each window gets a name"]);
    #[cfg(feature = "http")]
    assert_problem(server("--agent=").args(["--http=0", "--no-auth"]), &["No actor"]);
    assert_problem(&mut server("--agent=two words"), &["Invalid agent", "TACKBOARD_AGENT"]);
    assert_problem(&mut server("--db=none.db"), &["does not exist", "tack init --db", "--init"]);
    assert_problem(&mut server("--db="), &["No project database", "--dir"]);
    assert_problem(&mut server("--db=${BOARD}"), &["unexpanded variable: ${BOARD}"]);
    assert_problem(&mut server("--dir=${workspaceFolder}"), &["--dir holds an unexpanded"]);
    assert_problem(&mut server("--tack-cmd=no-such-tack"), &["uv tool install tackboard"]);
    assert_problem(&mut server("--tack-cmd=true"), &["did not answer as tack does"]);
}

#[test]
fn with_init_a_missing_board_is_a_warning_and_stays_missing() {
    let board = Board::missing();
    assert_eq!(report(&mut board.server(&["--init"]))["ok"], true);
    assert!(!board.db.exists());
}

/// The fix of the first check whose message has these words.
#[track_caller]
fn fix_for(report: &Value, words: &str) -> String {
    let mut checks = report["checks"].as_array().unwrap().iter();
    let check = checks.find(|check| check["message"].as_str().unwrap().contains(words));
    check.and_then(|check| check["fix"].as_str()).unwrap_or_else(|| panic!("{report}")).into()
}

/// Pastes the fix's command into a shell elsewhere, which has no tack and none of its variables.
#[track_caller]
fn run_fix(fix: &str) -> String {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", fix.split('`').nth(1).unwrap()]);
    passes(shell.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/"))
}

fn sql(board: &Board, script: &str) {
    let run = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    passes(Command::new(python()).args(["-c", run]).arg(&board.db).arg(script));
}

#[test]
fn the_fix_for_a_missing_board_works_through_any_wrapper() {
    let tack = tack().display();
    for (wrapper, script) in [
        ("my tools/tack", format!("exec '{tack}' \"$@\"")),
        ("/bin/sh in-project", format!("exec '{tack}' \"$@\"")),
        ("./ssh host", format!("shift; exec sh -c \"'{tack}' $*\"")),
    ] {
        let board = Board::missing();
        for name in ["my tools/tack", "in-project", "ssh"] {
            write_program(&board.dir().join(name), &format!("#!/bin/sh\n{script}\n"));
        }
        let flags = ["--dir=.", "--db=it's $new.db", "--tack-cmd", wrapper];
        run_fix(&fix_for(&report(&mut board.server(&flags)), "does not exist"));
        assert_eq!(report(&mut board.server(&flags))["ok"], true, "{wrapper}");
    }
}

#[test]
fn the_fixes_for_an_old_or_damaged_board_work() {
    let board = Board::with_tasks(1);
    let report = || report(&mut board.server(&[]));
    sql(&board, "DROP TABLE memo_revisions; PRAGMA user_version=1");
    run_fix(&fix_for(&report(), "schema version 1"));
    assert_eq!(report()["ok"], true);

    sql(&board, "UPDATE tasks SET status='in_progress'");
    assert_mentions(&run_fix(&fix_for(&report(), "without an active claim")), &["task.created"]);

    std::fs::write(&board.db, "not a database").unwrap();
    let fix = fix_for(&report(), "Cannot read");
    let shown = Command::new("/bin/sh").args(["-c", fix.split('`').nth(1).unwrap()]).output();
    let shown = shown.unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&[shown.stdout, shown.stderr].concat()),
        &["Cannot read"],
    );
}

#[test]
fn the_findings_of_a_newer_tack_get_their_own_fixes() {
    let board = Board::with_tasks(1);
    board.tack(&["claim", "T-000001"]);
    let warn = r#"
real = schema.doctor
def doctor(*a, **k):
    found = [{"code": code, "message": code, "task_id": "T-000001"} for code in ("stale_claim", "network_filesystem")]
    return real(*a, **k) | {"warnings": found}
schema.doctor = doctor"#;
    let report = report(&mut board.server_of_copy(warn, &[]));
    assert_mentions(&fix_for(&report, "network_filesystem"), &["local disk"]);
    run_fix(&fix_for(&report, "stale_claim"));
    assert_eq!(board.tack(&["show", "T-000001"])["task"]["status"], "ready");
}

#[test]
fn following_a_fix_that_is_no_command_ends_its_problem() {
    let board = Board::new();
    let reparsing = format!("--tack-cmd={}", board.stand_in("reparsing"));
    std::fs::write(board.file("pause"), "").unwrap();
    let put = |name: &str, text: &str| std::fs::write(board.file(name), text).unwrap();
    let folder = |name: &str| std::fs::create_dir(board.file(name)).unwrap();
    let follow = |flags: &[&str], fix: &str, change: &dyn Fn(), fixed: &[&str]| {
        let problems = |flags| {
            let checks = report(board.server(flags).arg("--tools=show,note"))["checks"].take();
            let checks = checks.as_array().unwrap().iter();
            checks.filter_map(|check| check["fix"].as_str()).collect::<String>()
        };
        assert_mentions(&problems(flags), &[fix]);
        change();
        assert_eq!(problems(fixed), "");
    };
    follow(&["--agent=a b"], "such as claude-1", &|| (), &["--agent=claude-1"]);
    follow(&["--quote-args"], "Leave out --quote-args", &|| (), &[]);
    follow(&[&reparsing], "dd --quote-args", &|| (), &[&reparsing, "--quote-args"]);
    let (pause, paused) = (["--pause-file=pause"], board.file("pause"));
    follow(&pause, &format!("Remove {paused}"), &|| std::fs::remove_file(&paused).unwrap(), &pause);
    let (pause, log) = (["--pause-file=a/pause"], ["--audit-log=b/log"]);
    follow(&pause, "Create it", &|| folder("a"), &pause);
    follow(&log, "Create its folder", &|| folder("b"), &log);
    let config = "[tackboard]\ndb = 'board.db'\n";
    follow(&["--db="], ".tackboard.toml", &|| put(".tackboard.toml", config), &["--db="]);
    put(".tackboard.toml", "[tackboard\n");
    let correct = format!("Correct {}", board.file(".tackboard.toml"));
    follow(&["--db="], &correct, &|| put(".tackboard.toml", config), &["--db="]);
}

#[test]
fn a_tackboard_toml_in_an_encoding_that_tack_refuses_is_named() {
    let board = Board::new();
    let (file, text) = (board.file(".tackboard.toml"), "[tackboard]\ndb = 'board.db'\n");
    let with_mark = format!("\u{feff}{text}");
    let utf16 = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, with_mark.into_bytes(), [b"# caf\xe9\n", text.as_bytes()].concat()] {
        std::fs::write(&file, bytes).unwrap();
        assert_problem(&mut board.server(&["--db="]), &[&format!("Save {file} as UTF-8")]);
    }
    std::fs::write(&file, text).unwrap();
    assert_eq!(report(&mut board.server(&["--db="]))["ok"], true);
}

/// As tack is described from 0.5 on: a bad duration in its file fails commands, and is not named.
const TACK_0_5: &str = r#"
import tomllib
__version__ = "0.5.0"
real = schema.doctor
def doctor(*a, **k):
    claims.parse_duration(str(tomllib.load(open(".tackboard.toml", "rb"))["tackboard"]["stale_claim_after"]))
    return real(*a, **k)
schema.doctor = doctor"#;

#[test]
fn a_stale_claim_after_that_tack_refuses_is_named_with_its_file() {
    let board = Board::new();
    let file = board.file(".tackboard.toml");
    let set = |line: &str| std::fs::write(&file, format!("[tackboard]\r\n{line}\r\n")).unwrap();
    let newer = || report(&mut board.server_of_copy(TACK_0_5, &[]));
    for (value, meant) in [
        ("'1h30m'", "90m"),
        ("'1.5H'", "90m"),
        ("'2 days'", "2d"),
        ("'45sec'", "45s"),
        ("7200", "2h"),
    ] {
        set(&format!("stale_claim_after = {value}"));
        let (today, upgraded) = (report(&mut board.server(&[])), newer());
        assert_eq!(upgraded["ok"], false);
        assert_eq!(today["ok"], tack_version() == "0.4.2");
        assert!(!upgraded.to_string().contains("the right file"));
        let fix = fix_for(&upgraded, &format!("{file} has stale_claim_after"));
        assert_eq!(fix_for(&today, "stale_claim_after"), fix);
        assert_mentions(&fix, &[&format!("{meant:?}")]);
        set(fix.split('`').nth(1).unwrap());
        assert_eq!(newer()["ok"], true);
    }
    set("stale_claim_after = ' 2 d '");
    assert!(!newer().to_string().contains("stale_claim_after"));
}

fn an_old_tack_is_warned_of_only_where_a_needed_tool_lacks_it(newer: Option<u32>) {
    let board = Board::new();
    for (flags, needs_reject) in [
        (&[][..], true),
        (&["--role=reviewer"], true),
        (&["--role=worker"], false),
        (&["--toolsets=team"], false),
        (&["--toolsets=team", "--role=reviewer"], false),
        (&["--toolsets=team", "--role=worker"], false),
        (&["--toolsets=all"], false),
    ] {
        let printed = passes(board.server_of_version(newer, flags).arg("doctor"));
        assert_eq!(printed.contains("needs 0.7"), needs_reject && !has_reject(newer), "{printed}");
    }
}

on_both_versions!(an_old_tack_is_warned_of_only_where_a_needed_tool_lacks_it);
