//! `--notify-cmd` under stress.

use std::time::Duration;

use serde_json::json;

use super::on;
use crate::support::*;

/// Longer than any test, so that only the test of the time limit meets it.
const NO_LIMIT: Duration = Duration::from_secs(600);

fn team_with_script(tasks: usize, script: &str, limit: Duration) -> (Team, Client) {
    let team = Team::on(Board::with_tasks(tasks), None);
    write_program(team.board.file("notify").as_ref(), &format!("#!/bin/sh\n{script}\n"));
    let mut server = team.board.server(&["--toolsets=team", "--agent=planner", "--role=planner"]);
    server.arg(format!("--notify-cmd={}", team.board.file("notify")));
    server.env("TACKBOARD_MCP_TEST_NOTIFY_MS", limit.as_millis().to_string());
    (team, Client::start(&mut server))
}

fn ask(planner: &mut Client, task: usize) {
    on(task, planner, "ask", json!({"question": "Tabs?"})).ok();
}

fn children(team: &Team, count: usize) -> Vec<u32> {
    eventually("they have started", || team.board.lines("pids").len() == count);
    team.board.lines("pids").iter().map(|pid| pid.parse().unwrap()).collect()
}

#[test]
fn more_notifications_than_can_run_at_once_are_queued() {
    let (team, mut planner) =
        team_with_script(20, "until [ -e go ]; do sleep 0.2; done; cat >>told", NO_LIMIT);
    (1..=20).for_each(|task| ask(&mut planner, task));
    std::fs::write(team.board.file("go"), "").unwrap();
    eventually("all are told", || team.board.lines("told").len() == 20);
}

#[test]
fn a_command_and_its_children_end_with_the_server() {
    let (team, mut planner) =
        team_with_script(1, "sleep 300 & echo $! >>pids; echo $$ >>pids; wait", NO_LIMIT);
    ask(&mut planner, 1);
    let started = children(&team, 2);
    planner.close_stdin();
    assert!(planner.exit().success());
    eventually("they are stopped", || all_dead(&started));
}

#[test]
fn children_are_stopped_at_the_time_limit_whether_or_not_the_command_waits_for_them() {
    let script = "sleep 300 & echo $! >>pids; if grep -q T-000001; then wait; fi";
    let (team, mut planner) = team_with_script(2, script, Duration::from_secs(3));
    (1..=2).for_each(|task| ask(&mut planner, task));
    let started = children(&team, 2);
    eventually("they are stopped", || all_dead(&started));
}
