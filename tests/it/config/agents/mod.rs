//! Claude Code, Codex and Gemini CLI, which `.ci/clients.sh` installs, as `config` sets them up.

mod model;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod run;
mod sent;
mod session;

use std::sync::{Arc, OnceLock};

use serde_json::json;

pub use self::session::Agent;
use self::{
    model::{Model, ToolCall},
    session::Session,
};
use crate::support::*;

/// Makes a test for each client of a function that takes the client.
macro_rules! in_each_agent {
    ($test:ident) => {
        mod $test {
            $crate::config::agents::in_each_agent!($test, claude_code, ClaudeCode);
            $crate::config::agents::in_each_agent!($test, codex, Codex);
            $crate::config::agents::in_each_agent!($test, gemini, Gemini);
        }
    };
    ($test:ident, $name:ident, $agent:ident) => {
        #[test]
        #[ignore = "needs the clients that .ci/clients.sh installs"]
        fn $name() {
            super::$test($crate::config::agents::Agent::$agent);
        }
    };
}
pub(crate) use in_each_agent;

const TASK: &str = "T-000001";

fn assert_works_a_round(board: &Board, session: &Session, actor: &str) {
    let sent = session.run(&[
        ("next_claim", json!({})),
        ("show", json!({"task_id": "T-999999"})),
        ("note", json!({"task_id": TASK, "text": "Tested: \"é\" 🦀"})),
        ("status", json!({"task_id": TASK, "status": "review"})),
    ]);
    assert_mentions(&sent.opening["tools"], &["next_claim", "board_brief"]);
    assert_mentions(&sent.results[0], &[TASK, "Task 1", actor]);
    assert_mentions(&sent.results[1], &["not_found", "T-999999"]);
    assert_mentions(&sent.results[2], &["🦀"]);
    assert_mentions(&sent.results[3], &[r#""review""#]);
    assert_eq!(board.tack(&["show", TASK])["task"]["status"], "review");
    assert_eq!(board.history()[0]["actor"], actor);
}

in_each_agent!(a_round_over_stdio);
fn a_round_over_stdio(agent: Agent) {
    let board = Board::with_tasks(1);
    let session = agent.registered(&board, &["--permissions", "--unattended", "--role=worker"]);
    assert_works_a_round(&board, &session, "ada");
}

in_each_agent!(two_windows_of_the_shortest_set_up_never_share_a_task);
fn two_windows_of_the_shortest_set_up_never_share_a_task(agent: Agent) {
    let board = Board::missing();
    let session = agent.session(&board);
    let home = &session.home;
    home.git("init -q");
    let config = ["config", agent.name(), "--write", "--permissions", "--unattended"];
    passes(&mut home.bare(SERVER, &config));
    let tack = |words: &[&str]| passes(&mut home.bare(tack(), words));
    for title in ["One", "Two"] {
        tack(&["create", title, "--status=ready", "--agent=me"]);
    }

    // The first window claims a task, and its model then thinks until the second has finished.
    let finished = Arc::new(OnceLock::new());
    let until = finished.clone();
    let first = Model::deciding(agent, move |_, results| {
        if !results.is_empty() {
            until.wait();
            return None;
        }
        let arguments = json!({"task_id": TASK});
        Some(ToolCall { server: Some("tackboard"), tool: "claim".into(), arguments })
    });
    let mut window = session.open(&first, &home.path("~/first"));
    let name = if matches!(agent, Agent::Gemini) { "gemini-cli" } else { agent.name() };
    eventually("the first window claims", || tack(&["claims"]).contains(&format!("{name}-1")));

    let task = json!({"task_id": TASK});
    let second =
        session.run(&[("claim", task.clone()), ("release", task), ("next_claim", json!({}))]);
    finished.set(()).unwrap();
    window.exit();
    assert_mentions(&second.opening, &[&format!("You are {name}-2")]);
    assert_mentions(&second.results[0], &["claim_conflict"]);
    assert_mentions(&second.results[1], &["claim_conflict"]);
    assert_mentions(&second.results[2], &["T-000002", &format!("{name}-2")]);
}

#[cfg(feature = "http")]
in_each_agent!(a_round_over_http);
#[cfg(feature = "http")]
fn a_round_over_http(agent: Agent) {
    let board = Board::with_tasks(1);
    let token = board.token("bob", "worker");
    let remote = board.remote(&[]);
    let flags = ["--url", &remote.url(), "--permissions", "--unattended", "--role=worker"];
    let mut session = agent.registered(&board, &flags);
    session.env.push(("TACKBOARD_TOKEN", token));
    assert_works_a_round(&board, &session, "bob");
}

in_each_agent!(attended_rules_let_only_reads_run);
fn attended_rules_let_only_reads_run(agent: Agent) {
    let board = Board::with_tasks(1);
    let calls = [("show", json!({"task_id": TASK})), ("next_claim", json!({}))];
    let sent = agent.registered(&board, &["--permissions"]).run(&calls);
    assert_mentions(&sent.results[0], &["Task 1"]);
    let refusal = match agent {
        Agent::ClaudeCode => "permission",
        Agent::Codex => "approval",
        // With nobody to ask, it does not offer the model a tool for which it would.
        Agent::Gemini => "not found",
    };
    assert_mentions(&sent.results[1], &[refusal]);
    assert_eq!(board.tack(&["show", TASK])["task"]["status"], "ready");
}

in_each_agent!(a_wrapper_gets_the_clients_ssh_agent);
fn a_wrapper_gets_the_clients_ssh_agent(agent: Agent) {
    let board = Board::with_tasks(1);
    // Like ssh, it drops the host and hands the rest to a shell.
    let ssh = "#!/bin/sh\nprintenv SSH_AUTH_SOCK >\"$0.saw\"\nshift\nexec sh -c \"$*\"\n";
    write_program(&board.dir().join("ssh"), ssh);
    let tack_cmd = shell_words::join([&board.file("ssh"), "host", tack().to_str().unwrap()]);
    let mut session = agent.registered(&board, &["--permissions", "--tack-cmd", &tack_cmd]);
    session.env.push(("SSH_AUTH_SOCK", board.file("agent.sock")));
    assert_mentions(&session.run(&[("show", json!({"task_id": TASK}))]).results[0], &["Task 1"]);
    assert_eq!(board.lines("ssh.saw"), [board.file("agent.sock")]);
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn gemini_warns_only_about_short_tool_names() {
    let board = Board::new();
    let warning = "Unrecognized tool name";
    let printed = Agent::Gemini.run(&board, &[], &[]).printed;
    assert!(!printed.contains(warning), "{printed}");
    let session = Agent::Gemini.registered(&board, &[]);
    session.home.copy("gemini-policy.toml", "~/.gemini/policies/tackboard.toml");
    assert_mentions(&session.run(&[]).printed, &[warning]);
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn an_untrusted_folder_stops_claude_code_and_gemini() {
    let board = Board::with_tasks(1);
    let untrusted = |agent: Agent| {
        let mut session = agent.registered(&board, &["--permissions", "--unattended"]);
        session.is_trusted = false;
        session
    };
    let claim = [("next_claim", json!({}))];
    assert_mentions(&untrusted(Agent::ClaudeCode).run(&claim).results[0], &["permission"]);
    let (requests, printed) = untrusted(Agent::Gemini).try_run(&claim);
    assert!(requests.is_empty() && printed.contains("trusted"), "{printed}");
    assert_eq!(board.tack(&["show", TASK])["task"]["status"], "ready");
}
