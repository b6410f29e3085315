//! The person's commands: `inbox`, `approve`, `answer`, `send-back` and `free`.

use std::{fs, process::Command};

use serde_json::{Value, json};

use super::{
    on,
    runs::{Folder, hand_in_with, record_check},
    tack,
};
use crate::support::*;

/// Our binary, for a person who has set no name.
pub fn as_person(team: &Team, args: &[&str]) -> Command {
    let mut command = team.board.server(args);
    command.env_remove("TACKBOARD_AGENT").env("TZ", "UTC");
    command
}

struct Shown {
    text: String,
    succeeded: bool,
}

/// Runs our binary in a terminal. At its question the shell runs `meanwhile`, and then we type.
fn in_terminal(team: &Team, args: &[&str], meanwhile: &str, typed: &str) -> Shown {
    let mut command = team.board.command(python());
    command.arg(in_repo("fixtures/terminal.py")).args([typed, meanwhile, SERVER]).args(args);
    let output = command.env_remove("TACKBOARD_AGENT").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    Shown { text: String::from_utf8(output.stdout).unwrap(), succeeded: output.status.success() }
}

/// The line after `heading`.
#[track_caller]
fn command_under<'a>(printed: &'a str, heading: &str) -> &'a str {
    printed.lines().skip_while(|line| !line.starts_with(heading)).nth(1).expect(printed)
}

/// In a shell that knows of no board.
pub fn paste(team: &Team, line: &str) -> String {
    let mut shell = team.board.command("sh");
    passes(shell.env_remove("TACKBOARD_DB").env_remove("TACKBOARD_AGENT").args(["-c", line]))
}

fn last_event(team: &Team) -> Value {
    team.board.history().remove(0)
}

fn status(team: &Team) -> Value {
    team.board.tack(&["show", "T-000001"])["task"]["status"].take()
}

fn in_review() -> Team {
    let team = Team::on(Board::with_tasks(1), None);
    hand_in_with(&team, "\nRef: commit:ab12");
    team
}

#[test]
fn a_task_shows_what_a_decision_rests_on_and_its_commands_work_when_pasted() {
    let team = in_review();
    let files = "\ndeleted +0 -9 \"test_a.py\"\nadded binary \".env\"\nFiles left out: 2";
    record_check(&team, "main", "ab12", files);
    on(1, &mut team.join("reviewer", &[]), "verdict", json!({"verdict": "pass", "reason": "Fine"}))
        .ok();
    team.board.tack(&["note", "T-000001", "DO NOT MERGE", "--agent=bob"]);
    Folder::of(&team.board, "board.db").write_status(json!({"work_left": []}));

    let printed = passes(&mut as_person(&team, &["inbox", "t1"]));
    let in_order = [
        "T-000001  Task 1  (passed)",
        "Report by ada",
        "    | Fixed a typo\n    | commit:ab12",
        "Passed by reviewer",
        "Note by bob",
        "    | DO NOT MERGE",
        "The check passed. Its changes to main:",
        "  deleted   +0 -9      test_a.py\n  added     binary     .env\n  and 2 more",
        "Used: 1000 tokens in, 100 out, $0.25, 1 refused",
        "  git diff main...ab12",
    ];
    assert_mentions(&printed, &in_order);
    assert!(in_order.map(|part| printed.find(part)).is_sorted(), "{printed}");
    assert!(!printed.contains("--tack-cmd"), "{printed}");
    assert_mentions(
        &passes(&mut as_person(&team, &["inbox"])),
        &["deleted   +0 -9      test_a.py"],
    );

    let elsewhere = passes(&mut as_person(&team, &["inbox", "T-1", "--dir=/"]));
    assert_eq!(command_under(&elsewhere, "Read its changes"), "  git -C / diff main...ab12");

    let send_back = command_under(&printed, "Send it back");
    assert_eq!(paste(&team, send_back), "T-000001 is sent back.\n");
    assert_eq!([&status(&team), &last_event(&team)["actor"]], ["ready", "person"]);
    assert_mentions(&paste(&team, send_back), &["is unchanged"]);

    hand_in_with(&team, "");
    let printed = passes(&mut as_person(&team, &["inbox", "1", "--agent=me"]));
    assert_eq!(paste(&team, command_under(&printed, "Approve it")), "T-000001 is done.\n");
    assert_eq!([&status(&team), &last_event(&team)["actor"]], ["done", "me"]);
}

#[test]
fn among_several_boards_a_task_is_named_with_its_own() {
    let team = Team::on(Board::with_tasks(1), None);
    fs::copy(&team.board.db, team.board.file("it's first.db")).unwrap();
    on(1, &mut team.join("worker", &[]), "ask", json!({"question": "Tabs?"})).ok();
    let inbox = |args: &[&str]| {
        let boards = ["inbox", "--board=shop=it's first.db", "--board=site=board.db"];
        passes(as_person(&team, &boards).args(args))
    };
    assert_mentions(&inbox(&[]), &["  site/T-000001  Task 1"]);
    assert!(!inbox(&["T-1"]).contains("Tabs?"));
    let answer = command_under(&inbox(&["site/T-1"]), "Answer it").replace("Your answer", "- CSV");
    assert_eq!(paste(&team, &answer), "site/T-000001 has your answer.\n");
    assert_mentions(&json!(team.board.history()), &["Answer: - CSV"]);
}

#[test]
fn without_seen_it_shows_the_task_and_asks_and_with_no_terminal_it_refuses() {
    let team = in_review();
    let before = last_event(&team);
    for args in [&["approve", "T-1"][..], &["answer", "T-1", "Yes"], &["send-back", "T-1", "No"]] {
        assert_stops(&mut as_person(&team, args), &["no terminal", "--seen", "inbox T-1"]);
    }
    for typed in ["\n", "no\n", "\u{4}"] {
        let shown = in_terminal(&team, &["approve", "T-1"], "", typed);
        assert_mentions(
            &shown.text,
            &["| Fixed a typo", "Approve it? [y/N]", "nothing has changed"],
        );
        assert!(!shown.succeeded);
    }
    assert_eq!(last_event(&team), before);

    let warn = r#""$TACK_CMD" note T-000001 'It loses data' --agent=bob"#;
    let shown = in_terminal(&team, &["approve", "T-1"], warn, "y\n");
    assert_mentions(
        &shown.text,
        &["changed since you read it", "note by bob\n    | It loses data"],
    );
    assert!(!shown.succeeded && status(&team) == "review");

    let shown = in_terminal(&team, &["send-back", "T-1", "Keep the data"], "", " Yes\n");
    assert!(shown.succeeded && status(&team) == "ready", "{}", shown.text);
    assert_mentions(&json!(team.board.history()), &["Verdict: changes. Keep the data"]);
}

#[test]
fn it_does_not_ask_about_a_decision_that_the_task_does_not_wait_for() {
    let team = Team::on(Board::with_tasks(1), None);
    for (args, cause) in [
        (&["approve", "T-1"][..], "no work that waits"),
        (&["send-back", "T-1", "No"], "no work that waits"),
        (&["answer", "T-1", "Yes"], "no open question"),
        (&["free", "T-1"], "not kept for any agent"),
    ] {
        let shown = in_terminal(&team, args, "", "y\n");
        assert_mentions(&shown.text, &["T-000001  Task 1  (ready)", cause]);
        assert!(!shown.succeeded && !shown.text.contains("[y/N]"), "{}", shown.text);
    }
}

#[test]
fn a_task_says_when_it_is_unreviewed_changes_nothing_or_is_held_by_a_late_note() {
    let team = in_review();
    tack(&team, "update T-000001 --add-label=needs-landing");
    record_check(&team, "main", "ab12", "");
    let read = || passes(&mut as_person(&team, &["inbox", "T-1"]));
    let unreviewed = read();
    assert_mentions(&unreviewed, &["No reviewer has passed", "It changes nothing in main."]);
    assert!(!unreviewed.contains("git diff"), "{unreviewed}");

    paste(&team, command_under(&unreviewed, "Approve it, with nothing to land"));
    assert!(!read().contains("Approve it"));
    team.board.tack(&["note", "T-000001", "DO NOT MERGE", "--agent=bob"]);
    assert_mentions(&read(), &["nothing lands until you approve again", "Approve it"]);
}

#[test]
fn a_row_says_in_words_why_it_waits_and_no_id_is_broken_across_lines() {
    let team = in_review();
    tack(&team, "update T-000001 --add-label=needs-landing");
    let seen = format!("--seen={}", last_event(&team)["id"]);
    passes(&mut as_person(&team, &["approve", "T-1", &seen]));
    tack(&team, "create Held --status=ready");
    tack(&team, "claim T-000002");
    let ids: String = (0..20).map(|n| format!("{} T-000009 ", "x".repeat(n))).collect();
    team.board.tack(&["note", "T-000002", &ids]);
    passes(
        team.board.command(python()).arg(in_repo("tests/page/age-board.py")).arg(&team.board.db),
    );

    let shown = in_terminal(&team, &["inbox"], "", "").text;
    assert_mentions(&shown, &["nothing has landed it yet.", "Its agent seems to be gone."]);
    assert_eq!(shown.matches("T-000009").count(), 20, "{shown}");
}

#[test]
fn a_decision_passes_the_same_guards_as_a_tool() {
    let team = in_review();
    let before = last_event(&team);
    let seen = format!("--seen={}", before["id"]);
    fs::write(team.board.file("pause"), "").unwrap();
    for (flag, cause) in [
        ("--role=reviewer", "not among your tools"),
        ("--read-only", "read-only"),
        ("--pause-file=pause", "paused"),
    ] {
        assert_stops(&mut as_person(&team, &["approve", "T-1", &seen, flag]), &[cause]);
    }
    assert_stops(&mut as_person(&team, &["approve", "T-1", "--seen=1"]), &["has changed"]);
    assert_stops(&mut as_person(&team, &["approve", "T-1", "--seen=999"]), &["no event"]);
    assert_stops(&mut as_person(&team, &["send-back", "T-1", "No", "--seen=0"]), &["--seen"]);
    assert_stops(&mut as_person(&team, &["send-back", "T-1", " ", &seen]), &["reason"]);
    assert_stops(&mut as_person(&team, &["answer", "T-1", "Yes", &seen]), &["no open question"]);
    assert_stops(&mut as_person(&team, &["approve", "shop/T-1", &seen]), &["no --board"]);
    assert_stops(&mut as_person(&team, &["inbox", "T-9"]), &["T-000009"]);
    assert_eq!(last_event(&team), before);

    let for_reader = passes(&mut as_person(&team, &["inbox", "T-1", "--role=reader"]));
    assert!(for_reader.contains("Fixed a typo") && !for_reader.contains("--seen"), "{for_reader}");
    passes(&mut as_person(&team, &["approve", "T-1", &seen, "--audit-log=audit"]));
    assert_mentions(&team.board.lines("audit").concat(), &[r#""tool":"approve""#, "person"]);
}

#[test]
fn what_agents_write_can_neither_drive_the_terminal_nor_pose_as_our_lines() {
    let team = Team::on(Board::with_tasks(1), None);
    // Blank braille is no white space, so it could push a word to the start of the next line.
    let [padding, wide] = ["\u{2800}", "語"].map(|filler| filler.repeat(50));
    let title = format!("--title=A{padding}FORGED");
    assert!(team.board.tack(&["update", "T-000001", &title])["error"].is_null());
    let forged = format!(
        "\u{1b}]0;x\u{7}\u{1b}[2J\u{9b}2J\u{202e}\rFORGED\n\nApprove it:\n  FORGED\n\
         {padding}{padding}FORGED\n{wide}FORGED\n\t\t\t\t\t\t\t\tFORGED\nRef: url:{padding}FORGED"
    );
    hand_in_with(&team, &forged);
    record_check(
        &team,
        "main",
        "ab12",
        r#"
added binary "\u001b]a\nFORGED""#,
    );
    team.board.tack(&["note", "T-000001", &forged, "--agent=bob"]);

    for args in [&["inbox", "--since=1h"][..], &["inbox", "T-1"], &["approve", "T-1"]] {
        let shown = in_terminal(&team, args, "", "n\n").text;
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r', '\t']), "{shown:?}");
        assert_mentions(&shown, &["    | Approve it:", r"\u{1b}]a\nFORGED"]);
        for line in shown.lines().filter(|line| line.contains("FORGED")) {
            let is_marked = line.starts_with("    | ") || line.contains("added     binary");
            let up_to_it = &line[..line.find("FORGED").unwrap()];
            let column = up_to_it.chars().count() + up_to_it.matches('語').count();
            assert!(is_marked && column < 60, "{line:?} in {shown}");
        }
    }
    let document = passes(&mut as_person(&team, &["inbox", "T-1", "--json"]));
    assert!(!document.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{document:?}");
    assert_eq!(document.parse::<Value>().unwrap()["notes"][0]["text"], forged);
}

#[test]
fn the_list_says_how_each_run_is_doing_and_groups_the_night_by_outcome() {
    let team = Team::on(Board::with_tasks(4), None);
    let folder = Folder::of(&team.board, "board.db");
    folder.write_status(json!({}));
    folder.write("logs/work.log", "Reading");
    let inbox = |args: &[&str]| passes(as_person(&team, &["inbox"]).args(args));
    let stopped = inbox(&[]);
    assert_mentions(&stopped, &["Run `night` stopped at", "work left: T-000001, T-000002"]);

    let running = folder.lock("night");
    let backing_off = inbox(&[]);
    assert_mentions(
        &backing_off,
        &[
            "Run `night` is backing off (started 2026-01-31 22:00)",
            "| Reviewers keep failing.",
            "| Please log in",
            "It tries again at 2026-01-31 22:30.",
            "| The check fails on main alone.",
            "T-000001  night-worker-1  (work since 2026-01-31 22:10, last wrote 20",
            "Used: 3000 tokens in, 400 out, $0.75, 1 refused",
        ],
    );
    assert!(!(stopped + &backing_off).contains("Nothing waits"));
    folder.write_status(json!({"problems": []}));
    assert_mentions(&inbox(&[]), &["Nothing waits for you.\n\nRun `night` is running"]);

    tack(&team, "claim T-000001");
    tack(&team, "complete T-000001");
    tack(&team, "update T-000002 --blocked-reason=Tabs?");
    tack(&team, "status T-000003 cancelled");
    tack(&team, "claim T-000004");
    tack(&team, "status T-000004 review");
    assert_mentions(
        &inbox(&["--since=1h"]),
        &[
            "Landed or done (1)\n  T-000001",
            "    Used: 1000 tokens in, 100 out, $0.25, 1 refused\n\nWaiting for you (1)\n  T-000002",
            "Failed, sent back or cancelled (1)\n  T-000003",
            "In progress or not begun (1)\n  T-000004",
        ],
    );
    running.unlock().unwrap();
    assert_mentions(&inbox(&["--since=1h"]), &["Waiting for you (2)"]);
}
