//! `--notify-cmd` under stress.

use serde_json::json;

use super::on;
use crate::support::*;

fn team_with_script(tasks: usize, script: &str) -> (Team, Client) {
    let team = Team::on(Board::with_tasks(tasks), None);
    write_program(team.board.file("notify").as_ref(), &format!("#!/bin/sh\n{script}\n"));
    let planner = team.join("planner", &[&format!("--notify-cmd={}", team.board.file("notify"))]);
    (team, planner)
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
        team_with_script(20, "until [ -e go ]; do sleep 0.2; done; cat >>told");
    (1..=20).for_each(|task| ask(&mut planner, task));
    std::fs::write(team.board.file("go"), "").unwrap();
    eventually("all are told", || team.board.lines("told").len() == 20);
}

#[test]
fn a_command_and_its_children_end_with_the_server() {
    let (team, mut planner) =
        team_with_script(1, "sleep 300 & echo $! >>pids; echo $$ >>pids; wait");
    ask(&mut planner, 1);
    let started = children(&team, 2);
    planner.close_stdin();
    assert!(planner.exit().success());
    eventually("they are stopped", || all_dead(&started));
}

#[test]
fn children_are_stopped_at_the_time_limit_whether_or_not_the_command_waits_for_them() {
    let script = "sleep 300 & echo $! >>pids; if grep -q T-000001; then wait; fi";
    let (team, mut planner) = team_with_script(2, script);
    (1..=2).for_each(|task| ask(&mut planner, task));
    let started = children(&team, 2);
    eventually("they are stopped", || all_dead(&started));
}
