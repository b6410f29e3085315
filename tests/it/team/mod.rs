//! The `team` toolset.

mod advice;
mod crashes;
mod day;
mod hand_offs;
mod landings;
mod notify;
mod person;
mod plans;
mod property;
mod refs;
mod runs;
mod size;
mod steering;
mod terminal;
mod truth;
mod unattended;
mod untidy;

use serde_json::{Value, json};

use crate::support::*;

/// A board with so many ready tasks, and a client for each name.
pub fn team<const N: usize>(tasks: usize, names: [&str; N]) -> (Team, [Client; N]) {
    let team = Team::on(Board::with_tasks(tasks), None);
    let agents = names.map(|name| team.join(name, &[]));
    (team, agents)
}

pub fn take(client: &mut Client) -> Value {
    client.call("take", json!({})).ok()["task"].take()
}

/// Calls a tool on the task with this number.
pub fn on(task: usize, client: &mut Client, tool: &str, mut arguments: Value) -> Reply {
    arguments["task_id"] = format!("#{task}").into();
    client.call(tool, arguments)
}

/// A command of plain tack, which must succeed.
pub fn tack(team: &Team, words: &str) {
    let reply = team.board.tack(&Vec::from_iter(words.split(' ')));
    assert!(reply["error"].is_null(), "{reply}");
}

pub fn hand_in(worker: &mut Client, report: &str) -> Value {
    let id = take(worker)["id"].take();
    assert_eq!(
        worker.call("hand_in", json!({"task_id": id, "report": report})).ok()["changed"],
        true
    );
    id
}

pub fn judge(reviewer: &mut Client, verdict: &str, reason: &str) -> Value {
    let id = take(reviewer)["id"].take();
    reviewer.call("verdict", json!({"task_id": id, "verdict": verdict, "reason": reason})).ok()
}

/// The ids in each section of the inbox, as numbers.
pub fn sections(client: &mut Client) -> [Vec<u32>; 4] {
    let inbox = client.call("inbox", json!({})).ok();
    ["questions", "passed", "unreviewed", "stale"]
        .map(|name| each(&inbox[name], "id").iter().map(|id| id[2..].parse().unwrap()).collect())
}

#[test]
fn a_day_with_killed_agents_and_dropped_replies_ends_with_every_task_done_once() {
    day::assert_sound(&day::run(&Team::on(Board::new(), None), 1, true).0);
}

/// Runs the tack commands of a stored sample on a new board.
fn replay(sample: &str) -> Team {
    play(std::fs::read_to_string(in_repo(sample)).unwrap().lines().skip(1))
}

/// Each line is an actor and a tack command.
fn play<'a>(lines: impl Iterator<Item = &'a str>) -> Team {
    let team = Team::on(Board::new(), None);
    for line in lines {
        let words = shell_words::split(&line.replace("\\n", "\n")).unwrap();
        let mut command = team.board.command(crate::support::tack());
        let printed = forked(command.args(&words[1..]).env("TACKBOARD_AGENT", &words[0]));
        assert_eq!(printed.code, 0, "{line}: {}", printed.stderr);
    }
    team
}

#[test]
fn a_board_with_refs_amendments_splits_and_landings_is_understood() {
    let team = replay("fixtures/team-board-2.txt");
    let mut worker = team.join("worker", &[]);
    let tasks = worker.call("task_states", json!({})).ok()["tasks"].take();
    assert_eq!(
        each(&tasks, "state"),
        ["approved", "approved", "passed", "waiting", "held", "held"]
    );
    assert_eq!([&tasks[0]["land"], &tasks[2]["land"]], [&json!("approved"), &Value::Null]);
    let row = worker.call("inbox", json!({})).ok()["landing"][0].take();
    assert_eq!([&row["why"], &row["refs"][0]], ["main cannot be moved", "commit:ab12"]);

    assert_eq!(take(&mut worker)["answers"][0]["question"], "Tabs?");
    let parts = json!({"tasks": [{"title": "Too deep"}]});
    on(5, &mut worker, "split", parts).error("adapter_conflict");
    let report = json!({"report": "Built"});
    assert!(on(5, &mut worker, "hand_in", report.clone()).text().contains("Use commas"));
    let mut told = team.board.client(&["--toolsets=team", "--agent=w"]);
    assert_eq!(on(6, &mut told, "hand_in", report).ok()["changed"], true);
}

#[test]
fn a_board_in_the_released_format_is_understood() {
    let team = replay("fixtures/team-board.txt");
    let mut worker = team.join("worker", &[]);
    let inbox = worker.call("inbox", json!({})).ok();
    assert_eq!(
        [&inbox["questions"][0]["question"], &inbox["passed"][0]["verdict"]],
        ["Tabs?", "Fine"]
    );
    let task = take(&mut worker);
    assert_eq!(
        [&task["report"], &task["answers"][0]["answer"], &task["feedback"][0]["text"]],
        ["Built", "Yes", "No tests"]
    );
}
