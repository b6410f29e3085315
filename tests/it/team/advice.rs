//! Every command that the terminal advises is run as it is printed, for each kind of row.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
};

use super::{
    play, tack,
    terminal::{as_person, paste},
};
use crate::support::*;

const HANDED_IN: &str = "w claim ID; w status ID review";
const PASSED: &str = "w claim ID; w status ID review; r note ID 'Verdict: pass. Fine'";
const APPROVED: &str = "w update ID --add-label=needs-landing; w claim ID; w status ID review; \
                        person note ID 'Approved. '; person update ID '--blocked-reason=Approved;_waiting to land'";
const DONE: &str = "w claim ID; w complete ID";
const SENT_BACK: &str = "w claim ID; w status ID review; r status ID ready";
const MISMATCH: &str =
    "a-lander note ID 'Check the landing: so'; a-lander update ID --add-label=check-landing";

/// A board whose first task went through these steps. `_` stands for a space that splits none.
fn board_after(steps: &[&str]) -> Team {
    let script = format!("w create Task --status=ready; {}", steps.join("; "));
    let lines =
        Vec::from_iter(script.split("; ").map(|it| it.replace("ID", "T-000001").replace('_', " ")));
    play(lines.iter().map(String::as_str))
}

/// What follows the name of our program, on each line that has it.
fn commands_in(printed: &str) -> Vec<&str> {
    printed.lines().filter_map(|line| Some(&line[line.find(SERVER)?..])).collect()
}

/// Follows the advice from the list to the task, and gives what each command there prints.
fn follow(team: &Team, heading: &str) -> Vec<String> {
    let listed = passes(&mut as_person(team, &["inbox"]));
    assert!(listed.starts_with(heading), "{listed}");
    let [read] = commands_in(&listed)[..] else { panic!("{listed}") };
    let shown = paste(team, read);
    let before = fs::read(&team.board.db).unwrap();
    let run = |command: &str| {
        fs::write(&team.board.db, &before).unwrap();
        if command.contains(" ui ") {
            return open_page(team, command);
        }
        let printed = paste(team, command);
        printed.trim_start_matches("T-000001 ").split([',', '.']).next().unwrap().into()
    };
    commands_in(&shown).into_iter().map(run).collect()
}

fn open_page(team: &Team, command: &str) -> String {
    let mut shell = team.board.command("sh");
    shell.env_remove("TACKBOARD_DB").env_remove("TACKBOARD_AGENT").stdout(Stdio::piped());
    let mut server = shell.args(["-c", &format!("exec {command}")]).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let has_link = lines.any(|line| line.unwrap().contains("http://127.0.0.1:"));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(has_link, "{command}");
    "the page".into()
}

#[test]
fn for_questions_and_work_in_review() {
    for (steps, heading, outcomes) in [
        (&["w update ID --blocked-reason=Tabs?"][..], "Questions", &["has your answer"][..]),
        (&[PASSED], "Passed", &["is done", "is sent back"]),
        (&[APPROVED, "r note ID Wait"], "Passed", &["is approved", "is sent back"]),
        (&[HANDED_IN], "Not yet reviewed", &["is done", "is sent back"]),
        (&[HANDED_IN, "r claim ID"], "Not yet reviewed", &["is sent back"]),
        (&["person claim ID; person status ID review"], "Not yet reviewed", &[]),
    ] {
        assert_eq!(follow(&board_after(steps), heading), outcomes, "{steps:?}");
    }
}

#[test]
fn for_trouble_with_landing() {
    for (steps, outcomes) in [
        (&[APPROVED, "a-lander note ID 'Landing waits: so'"][..], &["is sent back"][..]),
        (&[DONE, MISMATCH], &["is sent back", "is freed"]),
        (&["me cancel ID", MISMATCH], &["is freed"]),
    ] {
        let team = board_after(steps);
        assert_eq!(follow(&team, "Trouble with landing"), outcomes, "{steps:?}");
        assert_eq!(passes(&mut as_person(&team, &["inbox"])), "Nothing waits for you.\n");
    }
}

#[test]
fn for_stale_tasks() {
    for steps in [
        "w claim ID",
        "p update ID --assignee=w",
        "p create Other; p depend add ID --on=T-000002; p cancel T-000002",
    ] {
        let team = board_after(&[steps]);
        team.board.seed(&["--age", "3 hours"]);
        assert_eq!(follow(&team, "Stale"), ["is freed"], "{steps}");
        assert_eq!(team.board.tack(&["next", "--claim"])["task"]["id"], "T-000001");
    }
}

#[test]
fn for_filed_and_stuck_tasks() {
    let outcomes = Vec::from_iter(cfg!(feature = "http").then_some("the page"));
    assert_eq!(follow(&board_after(&["w status ID backlog"]), "Filed"), outcomes);
    assert_eq!(follow(&board_after(&[SENT_BACK; 3]), "Sent back three times"), outcomes);
}

#[test]
fn for_a_list_that_is_cut() {
    let team = board_after(&["w status ID backlog"]);
    tack(&team, "create Second");
    let listed = passes(&mut as_person(&team, &["inbox", "--limit=1"]));
    assert_mentions(&paste(&team, commands_in(&listed)[1]), &["(2 of 2)", "Second"]);
}
