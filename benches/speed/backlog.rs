//! Beside Backlog.md's MCP server, on a board of the same size.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::{medians, memory::proportional_mib, millis, pause, report, stdio::launch, support::*};

/// Backlog.md answers in prose, and leaves `isError` out of a success.
fn call(client: &mut Client, (tool, arguments): &(&str, Value)) -> f64 {
    pause();
    millis(|| assert_ne!(client.call(tool, arguments.clone()).0["isError"], true, "{tool}"))
}

fn twenty(client: &mut Client, (tool, arguments): &(&str, Value)) -> f64 {
    pause();
    millis(|| (0..20).for_each(|_| _ = client.call(tool, arguments.clone())))
}

pub fn compare() {
    let prefix = in_repo("target/backlog");
    fs::create_dir_all(&prefix).unwrap();
    passes(Command::new("npm").args(["install", "backlog.md@1.52.0", "--prefix"]).arg(&prefix));
    let project = tempfile::tempdir().unwrap();
    let backlog = |args: &[&str]| {
        let mut backlog = Command::new(prefix.join("node_modules/.bin/backlog"));
        backlog.args(args).current_dir(&project);
        backlog
    };
    passes(Command::new("git").arg("init").arg(project.path()));
    passes(&mut backlog(&["init", "bench", "--defaults", "--integration-mode", "none"]));
    for option in ["remoteOperations", "checkActiveBranches"] {
        passes(&mut backlog(&["config", "set", option, "false"]));
    }
    let task = json!({"title": "Task", "description": "x".repeat(500)});
    let mut theirs = Client::start(&mut backlog(&["mcp", "start"]));
    for _ in 0..100 {
        assert_ne!(theirs.call("task_create", task.clone()).0["isError"], true);
    }
    theirs.close_stdin();
    theirs.exit();

    let board = Board::with_tasks(100);
    let [ours, theirs] =
        medians(7, || [launch(&mut board.server(&[])), launch(&mut backlog(&["mcp", "start"]))]);
    report("launch to tools/list, ours / Backlog.md, ms", ours, theirs, Some(1.0));

    let mut clients = [board.client(&[]), Client::start(&mut backlog(&["mcp", "start"]))];
    for (calls, target) in [
        ([("show", json!({"task_id": "T-000050"})), ("task_view", json!({"id": "TASK-50"}))], 1.0),
        ([("list", json!({})), ("task_list", json!({"limit": 100}))], 0.8),
        ([("create", task.clone()), ("task_create", task.clone())], 1.0),
    ] {
        let [ours, theirs] =
            medians(15, || [0, 1].map(|side| call(&mut clients[side], &calls[side])));
        report(&format!("{}, ours / Backlog.md, ms", calls[0].0), ours, theirs, Some(target));
        if calls[0].0 == "show" {
            let [ours, theirs] =
                medians(7, || [0, 1].map(|side| twenty(&mut clients[side], &calls[side])));
            report("20 shows back to back, ours / Backlog.md, ms", ours, theirs, Some(0.5));
        }
    }
    pause();
    let [ours, theirs] =
        clients.each_ref().map(|client| proportional_mib(&tree(client.child.id())));
    report("whole process tree, ours / Backlog.md, MiB", ours, theirs, Some(1.0));
    clients.iter_mut().for_each(Client::close_stdin);
}
