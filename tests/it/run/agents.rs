//! What agents are given, how many run, and when they are stopped.

use std::fs;

use super::*;

/// Leaves a child, an orphan in a session of its own that ignores SIGTERM, and a file. Then hangs.
pub const HANGS: &str = r#"if [ "$try" = 1 ]; then
    echo half >half.txt
    sleep 600 & child=$!
    daemon=$(perl -MPOSIX -e 'if ($id = fork) { print $id; exit } close STDOUT; setsid; $SIG{TERM} = "IGNORE"; sleep 600')
    echo $$ $child $daemon >"$records/hanging"
    wait
fi"#;

#[test]
fn a_chain_goes_from_plan_to_main_with_two_agents_for_each_task() {
    let project = Project::new(1);
    project.add("Second", &["--depends-on", A]);
    project.script(&format!("{B}.worker"), "[ -e T-000001.txt ] || exit");
    let printed = project.night(&["--check=test -e T-000001.txt"]);

    let starts = [(A, "worker"), (A, "reviewer"), (B, "worker"), (B, "reviewer")];
    assert_eq!(project.starts(), starts.map(|(id, role)| format!("{id} {role}")));
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "T-000002.txt"]);
    assert_eq!([project.status(A), project.status(B)], ["done", "done"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(project.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
    assert_eq!(project.copies().len(), 0);
    assert_mentions(&printed, &["run-worker-1 starts: Second", "T-000002  is done"]);
    assert!(printed.ends_with("Agents started: 4. Tasks done: 2. Open: none.\n"));
    let log = project.board.lines(".tackboard-run/board.db/logs/T-000001-run-worker-1.log");
    assert_mentions(&log.concat(), &["hand_in"]);
    assert_eq!(project.log("run"), printed);
}

#[test]
fn an_agent_gets_its_task_on_stdin_and_no_settings() {
    let project = Project::new(0);
    let title = "$(touch hacked) `id`; \u{1b}[31m\"é\" --help";
    project.add(title, &["--description=Mind the gap"]);
    let script = r#"env >"$records/env"; ps -o args= -p $$ >"$records/args"; task=T-000009 call note '"text":"Hi"'; task=$TACKBOARD_TASK"#;
    project.script("worker", script);
    let audit = project.board.file("audit.jsonl");
    let printed = project.night(&["--agent=night", "--audit-log", &audit]);

    assert_mentions(
        &project.prompt("T-000001.worker"),
        &["$(touch hacked)", "Mind the gap", "stop"],
    );
    let variables = project.board.lines("env");
    for variable in
        ["TACKBOARD_TASK=T-000001", "TACKBOARD_AGENT=night-worker-1", "TACKBOARD_MCP_ROLE=worker"]
    {
        assert!(variables.iter().any(|line| line == variable), "{variable}");
    }
    for setting in ["TACKBOARD_DB=", "TACK_CMD=", "TACKBOARD_MCP_AUDIT_LOG="] {
        assert!(!variables.iter().any(|line| line.starts_with(setting)), "{setting}");
    }
    assert!(!(variables.concat() + &project.board.lines("args").concat()).contains("hacked"));
    assert!(!printed.contains('\u{1b}'));
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt"]);
    let audit = project.board.lines("audit.jsonl");
    for words in [["night-lander", "record_landing"], ["night-worker-1", "denied"]] {
        assert!(audit.iter().any(|line| words.iter().all(|word| line.contains(word))), "{words:?}");
    }
}

#[test]
fn as_many_work_at_once_as_were_asked_for() {
    let project = Project::new(5);
    project.script("worker", "await go");
    let run = project.start(&[&NIGHT[..], &["--workers=3", "--until-idle"]].concat());
    eventually("three start", || project.starts().len() == 3);
    let held = project.board.tack(&["claims"]);
    let mut names = each(&held["items"], "agent_id");
    names.sort();
    assert_eq!(names, ["run-worker-1", "run-worker-2", "run-worker-3"]);
    project.record("go", "");
    assert_mentions(&run.finish(), &["Agents started: 10. Tasks done: 5."]);
}

#[test]
fn two_runs_share_a_board_and_one_name_cannot_run_twice() {
    let project = Project::new(0);
    let runs =
        ["--agent=x", "--agent=y"].map(|name| project.start(&[&NIGHT[..], &[name]].concat()));
    runs.iter().for_each(|run| run.prints("watching"));
    assert_stops(&mut project.command(&["--agent=x"]), &["a run named `x`"]);
    project.script("worker", "await go");
    project.board.seed(&["4"]);
    eventually("each has a task", || project.starts().len() == 2);
    project.record("go", "");
    eventually("all land", || project.files_on("main").len() == 5);
    drop(runs);
    assert_eq!(project.starts().len(), 8);
    assert_eq!(project.git(&["rev-list", "--count", "main"]), "5");
}

#[test]
fn work_that_is_not_ready_or_is_anothers_starts_nothing() {
    let project = Project::new(0);
    project.add("Theirs", &["--assignee=bob"]);
    project.add("Behind it", &["--depends-on", A]);
    project.board.tack(&["create", "Some day"]);
    assert_mentions(&project.night(&[]), &["Agents started: 0.", "1 backlog, 1 ready, 1 waiting"]);
}

#[test]
fn a_cancelled_tasks_agent_is_stopped_with_its_children_and_its_work_is_kept() {
    let project = Project::new(1);
    project.script("worker", HANGS);
    let run = project.start(&[&NIGHT[..], &["--until-idle"]].concat());
    let processes = project.processes("hanging");
    project.person().call("amend", json!({"task_id": A, "status": "cancelled"})).ok();
    assert_mentions(&run.finish(), &["was stopped; the task is cancelled"]);
    assert!(all_dead(&processes));
    assert_eq!(project.copies().len(), 0);
    let branch = project.git(&["branch", "--list", "tackboard/*", "--format=%(refname)"]);
    assert_eq!(project.files_on(&branch), ["README", "half.txt"]);
    assert_eq!(project.files_on("main"), ["README"]);
}

#[test]
fn a_freed_tasks_agent_is_stopped_before_the_next_one_starts() {
    let project = Project::new(1);
    project.script("worker", HANGS);
    let run = project.start(&[&NIGHT[..], &["--workers=2", "--until-idle"]].concat());
    let processes = project.processes("hanging");
    project.person().call("free", json!({"task_id": A})).ok();
    assert!(!run.finish().contains("has not moved"));
    assert!(all_dead(&processes));
    assert_eq!(project.starts().len(), 3);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "half.txt"]);
}

#[test]
fn an_amended_task_keeps_its_agent() {
    let project = Project::new(1);
    project.script("worker", "await go; hand_in");
    let run = project.start(&[&NIGHT[..], &["--until-idle"]].concat());
    eventually("it starts", || project.starts().len() == 1);
    let mut person = project.person();
    for title in ["One", "Two", "Three"] {
        person.call("amend", json!({"task_id": A, "title": title})).ok();
    }
    project.record("go", "");
    assert_mentions(&run.finish(), &["Agents started: 2. Tasks done: 1."]);
}

#[test]
fn a_task_that_is_split_comes_back_with_its_parts_code() {
    let project = Project::new(1);
    let split = r#"[ "$try" = 1 ] && commit start && call split '"tasks":[{"title":"Part"}]' && exit
        [ -e T-000002.txt ] || exit"#;
    project.script("T-000001.worker", split);
    assert_mentions(&project.night(&[]), &["Agents started: 5. Tasks done: 2."]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "T-000002.txt", "start"]);
}

#[test]
fn a_pause_starts_nothing_new() {
    let project = Project::new(1);
    project.record("pause", "");
    let run =
        project.start(&[&NIGHT[..], &["--pause-file", &project.board.file("pause")]].concat());
    run.prints("paused");
    assert_eq!((project.status(A), project.starts().len()), ("ready".into(), 0));
    fs::remove_file(project.board.file("pause")).unwrap();
    run.prints("is done");
}

#[cfg(feature = "http")]
#[test]
fn the_page_is_served_beside_the_agents() {
    let project = Project::new(1);
    let run = project.start(&[&NIGHT[..], &["--ui"]].concat());
    run.prints("is done");
    run.prints("http://127.0.0.1:");
    let link = run.printed().lines().find(|line| line.starts_with("http://")).unwrap().to_owned();
    let page = ureq::get(link.split('#').next().unwrap()).call().unwrap();
    assert_mentions(page.headers()["content-type"].to_str().unwrap(), &["text/html"]);
    run.interrupt();
}

#[test]
fn both_prompts_have_the_check_and_the_memo_and_a_later_reviewer_what_changed() {
    let project = Project::new(1);
    project.board.tack(&["memo", &format!("--append=Use tabs. {} The end.", "x".repeat(9_000))]);
    project.script("worker", "commit try-$try; hand_in; exit");
    project.script("reviewer", r#"[ "$try" = 2 ] || { verdict changes; exit; }"#);
    project.night(&["--check=test -e README"]);
    for role in ["worker", "reviewer"] {
        let prompt = project.prompt(&format!("{A}.{role}"));
        assert_mentions(&prompt, &["test -e README", "Use tabs.", "`memo_read` gives the rest"]);
        assert!(!prompt.contains("The end."));
    }
    let prompt = project.prompt("T-000001.reviewer");
    assert_mentions(&prompt, &["The last review was of", "+++ b/try-2", r#""path": "try-1""#]);
    assert!(!prompt.contains("+++ b/try-1"));
}

#[test]
fn a_pass_that_an_edit_has_voided_is_reviewed_again() {
    let project = Project::new(1);
    project.run(&["--base=main"]);
    project.person().call("amend", json!({"task_id": A, "description": "Something else"})).ok();
    assert_mentions(&project.night(&[]), &["Agents started: 1. Tasks done: 1."]);
    assert_mentions(&project.prompt("T-000001.reviewer"), &["Something else"]);
}

#[test]
fn a_hand_in_is_found_behind_any_number_of_notes() {
    let project = Project::new(1);
    project.board.tack(&["claim", A]);
    project.board.tack(&["status", A, "review"]);
    for _ in 0..14 {
        project.board.tack(&["note", A, &"x".repeat(2_000)]);
    }
    assert_mentions(&project.night(&[]), &["Agents started: 1. Tasks done: 1."]);
}

#[test]
fn a_run_whose_output_goes_to_a_file_outlasts_its_terminal() {
    let project = Project::new(0);
    let run = project.start(&NIGHT);
    run.prints("watching");
    signal(run.process.id(), "HUP");
    project.add("Late", &[]);
    run.prints("is done");
}
