//! What keeps a night from being spent on agents that achieve nothing.

use super::{agents::HANGS, *};

#[test]
fn three_tries_that_exit_0_make_a_question_that_names_the_log() {
    let project = Project::new(1);
    project.script("worker", r#"[ "$try" = 4 ] || { echo Permission denied; exit 0; }"#);
    assert_mentions(&project.night(&[]), &["again in 50ms", "again in 100ms", "is now a question"]);
    assert_eq!(project.starts().len(), 3);
    let state = project.state(A);
    assert_mentions(&state["question"]["text"], &["Its last lines:\\nPermission denied"]);
    let log = state["question"]["text"].as_str().unwrap().split("See ").nth(1).unwrap();
    assert_eq!(std::fs::read_to_string(log).unwrap().matches("Permission denied").count(), 3);

    project.person().call("answer", json!({"task_id": A, "text": "It is allowed now"})).ok();
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_mentions(&project.prompt("T-000001.worker"), &["It is allowed now"]);
}

#[test]
fn an_agent_that_lets_its_task_go_or_gives_no_verdict_has_failed() {
    for (role, script, starts) in [("worker", "call release; exit", 3), ("reviewer", "exit", 4)] {
        let project = Project::new(1);
        project.script(role, script);
        project.night(&[]);
        assert_eq!(project.starts().len(), starts);
        assert_eq!(project.state(A)["state"], "asked");
    }
}

#[test]
fn an_exit_code_does_not_undo_progress() {
    let project = Project::new(1);
    project.script("worker", "commit a; hand_in; exit 1");
    assert_mentions(&project.night(&[]), &["Agents started: 2. Tasks done: 1."]);
}

#[test]
fn a_usage_limit_backs_the_run_off_and_makes_no_questions() {
    let project = Project::new(3);
    project.script("worker", r#"[ "$(wc -l <"$records/starts")" -gt 7 ] || exit 1"#);
    let printed = project.night(&[]);
    assert_mentions(&printed, &["backing off for 50ms", "backing off for 1.6s", "usage limit"]);
    assert_mentions(&printed, &["Agents started: 13. Tasks done: 3."]);
}

#[test]
fn one_bad_task_does_not_hold_up_the_others() {
    let project = Project::new(3);
    project.script("T-000001.worker", "exit 1");
    let printed = project.night(&[]);
    assert_mentions(&printed, &["Agents started: 7. Tasks done: 2. Open: 1 asked."]);
    assert!(!printed.contains("backing off"));
}

#[test]
fn an_agent_is_stopped_at_the_timeout() {
    let project = Project::new(1);
    project.script("worker", "sleep 600");
    let printed = project.night(&["--task-timeout=0.2"]);
    assert_mentions(&printed, &["was stopped after 200ms", "is now a question"]);
}

#[test]
fn max_runs_ends_the_run_and_claims_no_more() {
    let project = Project::new(3);
    let printed = project.start(&[&NIGHT[..], &["--workers=3", "--max-runs=2"]].concat()).finish();
    assert_mentions(
        &printed,
        &["--max-runs is reached", "Agents started: 2.", "2 in review, 1 ready"],
    );
}

#[test]
fn the_third_send_back_is_a_question() {
    for (reviewer, check, starts) in [
        ("verdict changes; exit", "--check=true", "Agents started: 6."),
        (r#"call status '"status":"ready"'; exit"#, "--check=true", "Agents started: 6."),
        ("", "--check=test ! -e T-000001.txt", "Agents started: 3."),
    ] {
        let project = Project::new(1);
        project.script("reviewer", reviewer);
        assert_mentions(&project.night(&[check]), &[starts, "1 asked"]);
        assert_eq!(project.files_on("main"), ["README"]);
    }
}

#[test]
fn what_an_agent_leaves_running_is_stopped() {
    let project = Project::new(1);
    project.script("worker", &HANGS.replace("    wait\n", ""));
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert!(all_dead(&project.processes("hanging")));
}

#[test]
fn one_task_that_keeps_exiting_with_an_error_backs_off_and_resumes_with_no_person() {
    let project = Project::new(1);
    project.script("worker", r#"[ -e "$records/mended" ] || { echo Please log in; exit 1; }"#);
    let notify = format!("--notify-cmd=sh -c 'cat >>{}'", project.board.file("notified"));
    let run = project.start(&[&NIGHT[..], &[&notify]].concat());
    run.prints("backing off for 400ms");
    let problem = &project.run_status()["problems"][0];
    assert_eq!([&problem["kind"], &problem["last_line"]], ["backing_off", "Please log in"]);
    project.record("mended", "");
    run.prints("is done");
    assert_eq!(project.run_status()["problems"], json!([]));
    assert!(!run.interrupt().contains("question"));
    assert_eq!(project.board.lines("notified").concat().matches("backing_off").count(), 1);
}

#[test]
fn a_task_that_comes_back_in_some_other_way_has_a_bound_too() {
    let project = Project::new(1);
    // Its worker asks, and answers itself.
    let answer = r#"call ask "\"question\":\"$try?\""
        TACKBOARD_MCP_ROLE=owner call answer '"text":"Yes"'; exit"#;
    project.script("worker", answer);
    assert_mentions(&project.night(&["--max-rounds=1"]), &["Agents started: 5.", "1 asked"]);
    assert_mentions(&project.state(A)["question"], &["keeps coming back"]);
}

#[test]
fn what_an_agent_files_waits_for_the_person() {
    let project = Project::new(1);
    let file = r#""$TACK_CMD" create "More $task" --status=ready
        "$TACK_CMD" create "Labelled $task" --status=ready --label=split-depth:1"#;
    project.script("T-000001.worker", file);
    assert_mentions(&project.night(&["--workers=2"]), &["Agents started: 2.", "Open: 2 backlog"]);
    project.add("While no run was there", &["--agent=run-reviewer-1"]);
    assert_mentions(&project.night(&[]), &["Agents started: 0.", "Open: 3 backlog"]);
    assert_eq!(each(&project.inbox()["filed"], "id"), [B, "T-000003", "T-000004"]);
    project.person().call("amend", json!({"task_id": B, "status": "ready"})).ok();
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
}
