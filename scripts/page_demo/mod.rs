//! `--ui`: the person's page on a scratch board, with scripted agents that keep working.

mod project;

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use serde_json::{Value, json};

use crate::{client::Client, daemon::Daemon, install::python};

const TURN_INTERVAL: Duration = Duration::from_secs(8);

/// `server` gives the command that serves the board as an agent.
pub fn run(board: &Path, server: impl Fn(&str) -> Command) -> io::Result<()> {
    let join = |agent: &str| Client::start(server(agent).arg("--toolsets=team"));
    let mut builders = ["builder-1", "builder-2"].map(join);
    let mut reviewer = join("reviewer-1");
    project::do_initial_work(&mut join("planner"), &mut builders, &mut reviewer);
    join("builder-3").call("take", json!({})).ok();
    age_the_board(board)?;
    builders[0].call("take", json!({})).ok();

    let _page = Daemon(server("you").arg("ui").stdin(Stdio::null()).spawn()?);
    eprintln!("The agents go on as you answer and approve. Press Enter to stop.");
    let (stop, stopped) = mpsc::channel();
    std::thread::spawn(move || stop.send(io::stdin().lines().next()));
    for turn in [0, 1, 2].into_iter().cycle() {
        if !matches!(stopped.recv_timeout(TURN_INTERVAL), Err(RecvTimeoutError::Timeout)) {
            break;
        }
        match builders.get_mut(turn) {
            Some(builder) => build(builder),
            None => review(&mut reviewer),
        }
    }
    Ok(())
}

/// The person may change the task meanwhile, so a refusal is ignored.
fn build(builder: &mut Client) {
    if let Some(task) = resumed_task(builder, "work") {
        let title = task["title"].as_str().unwrap_or_default();
        let report = format!("Finished **{title}**.\n\n- Added tests\n- `cargo test` passes");
        builder.call("hand_in", json!({"task_id": task["id"], "report": report}));
    }
}

fn review(reviewer: &mut Client) {
    if let Some(task) = resumed_task(reviewer, "review") {
        let reason = "Read the diff and ran the tests.";
        reviewer
            .call("verdict", json!({"task_id": task["id"], "verdict": "pass", "reason": reason}));
    }
}

/// An agent takes a task on one turn and finishes it on the next, so the page shows it at work.
fn resumed_task(agent: &mut Client, stage: &str) -> Option<Value> {
    let taken = &mut agent.call("take", json!({"stage": stage})).0["structuredContent"];
    (taken["resumed"] == true).then(|| taken["task"].take())
}

/// Edits the scratch database, because tack has no command that makes a claim stale.
fn age_the_board(board: &Path) -> io::Result<()> {
    let script = crate::install::in_repo("tests/page/age-board.py");
    assert!(Command::new(python()).arg(script).arg(board).status()?.success());
    Ok(())
}
