//! What keeps a night from being spent on agents that achieve nothing.
//!
//! The rules are tested as tables in `schedule/`. These show that `run` acts on them.

use super::{agents::HANGS, *};

#[test]
fn three_tries_that_exit_0_make_a_question_that_names_the_log() {
    let project = Project::new(1);
    project.script("worker", r#"[ "$try" = 4 ] || { echo Permission denied; exit 0; }"#);
    assert_mentions(&project.night(&[]), &["again in 50ms", "again in 100ms", "is now a question"]);
    assert_eq!(project.starts().len(), 3);
    let state = project.state(A);
    assert_mentions(&state["question"]["text"], &["From its output:\\nPermission denied"]);
    let log = state["question"]["text"].as_str().unwrap().split("See ").nth(1).unwrap();
    assert_eq!(std::fs::read_to_string(log).unwrap().matches("Permission denied").count(), 3);

    project.person().call("answer", json!({"task_id": A, "text": "It is allowed now"})).ok();
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_mentions(&project.prompt("T-000001.worker"), &["It is allowed now"]);
}

#[test]
fn an_agent_that_lets_its_task_go_or_gives_no_verdict_has_failed() {
    let project = Project::new(1);
    let release = r#""$REAL_TACK" --db="$records/board.db" release $task; exit"#;
    // Its exit code does not undo its progress.
    project
        .script("worker", &format!("[ $try = 2 ] || {{ {release}; }}; commit a; hand_in; exit 1"));
    project.script("reviewer", "[ $try = 2 ] || exit");
    let printed = project.night(&[]);
    assert_eq!(printed.matches("will be tried again in 50ms").count(), 2);
    assert_mentions(&printed, &["Agents started: 4. Tasks done: 1."]);
}

#[test]
fn different_tasks_that_fail_in_a_row_back_the_run_off_and_make_no_questions() {
    let project = Project::new(2);
    project.script("worker", r#"[ "$(wc -l <"$records/starts")" -gt 6 ] || exit 1"#);
    let printed = project.night(&[]);
    assert_mentions(&printed, &["backing off for 800ms", "Agents started: 10. Tasks done: 2."]);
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
    assert_mentions(&project.inbox()["runs"], &["It reached --max-runs."]);
}

#[test]
fn the_last_send_back_is_a_question() {
    for (reviewer, check, starts) in [
        ("verdict changes; exit", "--check=true", "Agents started: 4."),
        ("", "--check=test ! -e T-000001.txt", "Agents started: 2."),
    ] {
        let project = Project::new(1);
        project.script("reviewer", reviewer);
        assert_mentions(&project.night(&[check, "--max-rounds=2"]), &[starts, "1 asked"]);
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
    // Each time, the person commits to the same file meanwhile, and that does not count as a round.
    let conflict = r#"commit shared "Mine $try"
        (cd "$records/my project" && commit shared "Theirs $try"); hand_in; exit"#;
    project.script("worker", conflict);
    assert_mentions(&project.night(&["--max-rounds=1"]), &["Agents started: 5.", "1 asked"]);
    assert_mentions(&project.state(A)["question"], &["keeps coming back"]);
}
