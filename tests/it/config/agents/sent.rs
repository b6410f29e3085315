//! What reaches the model, in each client, of what the server tells it.

use serde_json::json;

use super::{Agent, TASK, in_each_agent, session::Session};
use crate::support::*;

const WORKER: [&str; 4] = ["--permissions", "--unattended", "--role=worker", "--toolsets=team"];

fn assert_hands_work_in(board: &Board, session: &Session, actor: &str) {
    let sent = session.run(&[
        ("take", json!({})),
        ("hand_in", json!({"task_id": "#1", "report": "x".repeat(3000)})),
        ("note", json!({"task_id": TASK, "text": "Half way", "refs": ["commit:abc"]})),
        ("hand_in", json!({"task_id": "T-1", "report": "Tests pass."})),
    ]);
    assert_mentions(&sent.opening, &[&format!("You are {actor} (worker)"), "`take`"]);
    assert_mentions(&sent.results[0], &[TASK, "Task 1", actor]);
    assert_mentions(&sent.results[1], &["validation", "2048 bytes", "Nothing has changed"]);
    if tack_version() == "0.4.2" {
        assert_mentions(&sent.results[2], &[r#""usage""#, "needs tack 0.7"]);
    }
    let shown = board.tack(&["show", TASK]);
    assert_eq!(shown["task"]["status"], "review");
    assert_mentions(&shown, &["Report: Tests pass."]);
}

in_each_agent!(a_team_round_and_its_advice_over_stdio);
fn a_team_round_and_its_advice_over_stdio(agent: Agent) {
    let board = Board::with_tasks(1);
    assert_hands_work_in(&board, &agent.registered(&board, &WORKER), "ada");
}

#[cfg(feature = "http")]
in_each_agent!(a_team_round_and_its_advice_over_http);
#[cfg(feature = "http")]
fn a_team_round_and_its_advice_over_http(agent: Agent) {
    let board = Board::with_tasks(1);
    let token = board.token("bob", "worker");
    let remote = board.remote(&["--toolsets=team"]);
    let mut session = agent.registered(&board, &[&["--url", &*remote.url()], &WORKER[..]].concat());
    session.env.push(("TACKBOARD_TOKEN", token));
    assert_hands_work_in(&board, &session, "bob");
}

in_each_agent!(a_list_that_is_cut_says_what_to_call_instead);
fn a_list_that_is_cut_says_what_to_call_instead(agent: Agent) {
    let board = Board::with_tasks(150);
    let sent = agent.run(&board, &[], &[("list", json!({})), ("list", json!({"limit": 15}))]);
    let tasks_in = |step: usize| sent.results[step].matches(r#""title""#).count();
    // At this size, Gemini CLI cuts only a result of one block, and the advice makes two.
    assert_eq!(tasks_in(0) == 150, matches!(agent, Agent::Gemini));
    assert_mentions(&sent.results[0], &["may have cut it"]);
    assert!(crate::replies::advised_limit(&sent.results[0]) >= 15);
    assert_eq!(tasks_in(1), 15, "{}", sent.results[1]);
    assert!(!sent.results[1].contains("may have cut it"));
}
