//! An agent reaches the board only through `run`, as itself and on its own task.

use super::*;

/// The text of what the agent saved in that file.
fn saved(project: &Project, file: &str) -> String {
    project.board.lines(file).concat().replace('\\', "")
}

#[test]
fn no_flag_or_subcommand_gives_an_agent_more_even_with_no_sandbox() {
    let project = Project::new(2);
    project.board.tack(&["cancel", B]);
    let script = r#"owner="--role=owner --agent=ada --toolsets=all --db=$records/board.db"
        send take '"wait_s":30' $owner >"$records/take"
        send note '"task_id":"T-2","text":"Mine now"' $owner >"$records/note"
        send show '"task_id":"T-2"' >"$records/show"
        send status '"task_id":"T-000002","status":"backlog"' $owner >"$records/status"
        send create '"title":"More work","status":"ready"' $owner >"$records/create"
        commit a; hand_in
        send take '"wait_s":30' >"$records/take-again"
        send verdict '"task_id":"T-000001","verdict":"pass","reason":"Mine"' $owner >"$records/verdict"
        tackboard-mcp approve $task $owner >"$records/approve" 2>&1
        echo "$TACKBOARD_RUN_ADDRESS" >"$records/address"
        exit"#;
    project.script("worker", script);
    let mut run =
        project.command(&["--base=main", "--no-sandbox", "--reviewers=0", "--until-idle"]);
    assert_mentions(&project.spawn(&mut run).finish(), &["Agents started: 1. Tasks done: 0."]);

    for (file, words) in [
        ("take", &[r#""actor":"run-worker-1""#, r#""id":"T-000001""#][..]),
        ("note", &["You may write only to your task, T-000001"]),
        ("show", &["Task 2"]),
        ("status", &["Unknown tool"]),
        ("create", &[r#""status":"backlog""#]),
        ("take-again", &[r#""task":null"#]),
        ("verdict", &["`verdict` is not among your tools"]),
        ("approve", &["an agent of `run` has no subcommands"]),
    ] {
        assert_mentions(&saved(&project, file), words);
    }
    assert_eq!([project.status(A), project.status(B)], ["review", "cancelled"]);
    assert_mentions(&project.inbox()["filed"], &["More work"]);
    assert_eq!(project.files_on("main"), ["README"]);
    let mut late = project.board.server(&[]);
    assert_stops(late.env("TACKBOARD_RUN_ADDRESS", saved(&project, "address")), &["has ended"]);
}

#[test]
fn the_pause_the_audit_log_and_notifications_hold_for_an_agent() {
    let project = Project::new(1);
    let script = r#"touch "$records/pause"; call note '"text":"Paused"' >"$records/paused"; rm "$records/pause"
        TACKBOARD_RUN_ADDRESS=${TACKBOARD_RUN_ADDRESS%/*}/00000000000000000000000000000000 \
            call note '"text":"A guess"'
        call ask '"question":"Which colour?"'; exit"#;
    project.script("worker", script);
    let [pause, audit, heard] = ["pause", "audit", "heard"].map(|name| project.board.file(name));
    let notify = format!("--notify-cmd=tee {heard}");
    project.night(&["--pause-file", &pause, "--audit-log", &audit, &notify]);

    assert_mentions(&saved(&project, "paused"), &["paused all writes"]);
    assert_mentions(&saved(&project, "heard"), &["Which colour?"]);
    let by_agent = |line: &String| line.contains("run-worker-1") && line.contains(r#""ask""#);
    assert!(project.board.lines("audit").iter().any(by_agent));
    assert!(!json!(project.board.history()).to_string().contains("A guess"));
}
