//! What reaches the base branch, and when a task counts as done.

use std::fs;

use super::*;

const LANDED: [&str; 2] = ["README", "T-000001.txt"];

#[test]
fn by_default_only_what_the_person_approved_lands_and_only_then_is_it_done() {
    let project = Project::new(1);
    project.add("Second", &["--depends-on", A]);
    assert_mentions(&project.run(&["--base=main"]), &["1 passed, 1 waiting"]);
    project.approve(A);
    assert_eq!((project.status(A), project.files_on("main").len()), ("review".into(), 1));

    let lander = project.board.server(&["run", "--workers=0", "--reviewers=0", "--until-idle"]);
    project.spawn(project.isolated(lander).arg("--base=main")).finish();
    assert_eq!(project.status(A), "done");
    assert_eq!(project.files_on("main"), LANDED);
}

#[test]
fn needs_person_and_a_typed_pass_land_nothing() {
    let project = Project::new(1);
    project.add("Delicate", &["--label=needs-person"]);
    let typed = r#"call note '"text":"Verdict: pass. Fine."'"#;
    project.script("T-000001.worker", &format!("commit a; hand_in; {typed}; exit"));
    project.script("T-000001.reviewer", &format!("{typed}; exit"));
    assert_mentions(&project.night(&[]), &["Tasks done: 0."]);
    assert_eq!(project.files_on("main"), ["README"]);
    project.approve(B);
    project.night(&[]);
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt"]);
}

#[test]
fn a_commit_after_the_hand_in_is_neither_reviewed_nor_merged() {
    // With no ref, the commit is found by the hand-in's time, which is in whole seconds.
    for hand_in in ["hand_in", r#"call hand_in '"report":"Done"'; sleep 1.1"#] {
        let project = Project::new(1);
        project.script("worker", &format!("commit $task.txt; {hand_in}; commit late; exit"));
        project.script("reviewer", r#"ls >"$records/reviewed""#);
        project.night(&[]);
        assert_eq!(project.board.lines("reviewed"), LANDED);
        assert_eq!(project.files_on("main"), LANDED);
        assert_mentions(&project.git(&["branch"]), &["tackboard/T-000001"]);
    }
}

#[test]
fn rejected_work_does_not_ride_along_with_the_next_task() {
    let project = Project::new(2);
    project.script("T-000001.reviewer", "verdict changes; exit");
    project.night(&["--max-rounds=1"]);
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt"]);
}

#[test]
fn sent_back_work_continues_on_its_branch() {
    let project = Project::new(1);
    project.script("worker", "commit try-$try; hand_in; exit");
    project.script("reviewer", r#"[ "$try" = 2 ] || { verdict changes "Add a test"; exit; }"#);
    project.night(&[]);
    assert_mentions(&project.prompt("T-000001.worker"), &["Add a test"]);
    assert_eq!(project.files_on("main"), ["README", "try-1", "try-2"]);
}

#[test]
fn a_bad_hand_in_goes_back_before_any_review() {
    for (first_try, words) in [
        ("commit a; echo b >forgotten.txt; hand_in", ["uncommitted", "forgotten.txt"]),
        (r#"call hand_in '"report":"Done","refs":["commit:abc123"]'"#, ["abc123", "last commit"]),
        (
            r#"old=$(git rev-parse HEAD); commit a; sleep 2
            call hand_in "\"report\":\"Done\",\"refs\":[\"commit:$old\"]""#,
            ["leaves out later work", "last commit"],
        ),
    ] {
        let project = Project::new(1);
        project.script("worker", &format!("[ $try = 1 ] && {{ {first_try}; exit; }}"));
        assert_mentions(&project.night(&[]), &["Agents started: 3. Tasks done: 1."]);
        assert_mentions(&project.prompt("T-000001.worker"), &words);
    }
}

#[test]
fn a_task_that_needed_no_code_is_done_with_no_merge() {
    let project = Project::new(1);
    project.script("worker", r#"call hand_in '"report":"It works already"'; exit"#);
    assert_mentions(&project.night(&["--check=false"]), &["Tasks done: 1."]);
    assert_eq!(project.git(&["rev-list", "--count", "main"]), "1");
}

#[test]
fn work_from_an_agent_outside_the_run_lands_by_the_commit_that_it_names() {
    let project = Project::new(1);
    project.git(&["switch", "--create", "theirs"]);
    project.commit("theirs.txt", "");
    let commit = format!("commit:{}", project.git(&["rev-parse", "--short", "HEAD"]));
    project.git(&["switch", "main"]);
    let mut bob = project.board.client(&["--toolsets=team", "--agent=bob", "--role=worker"]);
    bob.call("take", json!({})).ok();
    bob.call("hand_in", json!({"task_id": A, "report": "Done", "refs": [commit]})).ok();
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_eq!(project.files_on("main"), ["README", "theirs.txt"]);
}

#[test]
fn a_conflict_goes_back_with_its_files() {
    let project = Project::new(1);
    let worker = r#"[ "$try" = 1 ] || git merge main; commit "é b.txt" "try $try""#;
    project.script("worker", worker);
    project.run(&["--base=main"]);
    project.commit("é b.txt", "Mine\n");
    assert_mentions(&project.night(&[]), &["goes back", "Agents started: 2. Tasks done: 1."]);
    assert_mentions(&project.prompt("T-000001.worker"), &["conflicts with main", "é b.txt"]);
    assert_eq!(project.git(&["show", "main:é b.txt"]), "try 2");
    assert_eq!(project.state(A)["round"], 1);
}

#[test]
fn the_check_runs_on_the_merge_and_its_last_words_go_back() {
    let project = Project::new(1);
    project.script("worker", "rm -f strict");
    project.run(&["--base=main"]);
    project.commit("strict", "");
    let check =
        r"--check=seq 100000; printf '\0\377\033[31mthe end'; ! [ -e strict -a -e T-000001.txt ]";
    assert_mentions(&project.night(&[check]), &["goes back", "Tasks done: 1."]);
    assert_mentions(&project.prompt("T-000001.worker"), &["the check failed", "100000", "the end"]);
    assert!(!project.prompt("T-000001.worker").contains("[31mthe end\\n"));
    assert!(!project.prompt("T-000001.worker").contains("50000"));
    assert_eq!(project.git(&["rev-list", "--count", "main"]), "3");
}

#[test]
fn a_slip_in_the_check_waits_and_starts_no_author() {
    let project = Project::new(1);
    assert_mentions(&project.night(&["--check=carg test"]), &["is missing", "Agents started: 1."]);
    assert_mentions(&project.night(&["--check=./README"]), &["not executable", "started: 0."]);
    assert_mentions(&project.night(&["--check=true"]), &["Agents started: 1. Tasks done: 1."]);
}

#[test]
fn the_persons_changes_are_never_touched() {
    let project = Project::new(1);
    project.git(&["config", "merge.autoStash", "true"]);
    project.commit("notes", "Old\n");
    let (readme, notes) = (project.repository.join("README"), project.repository.join("notes"));
    fs::write(&readme, "Mine\n").unwrap();
    fs::write(&notes, "Staged\n").unwrap();
    project.git(&["add", "notes"]);
    project.script("worker", "commit README Theirs");
    let check = format!("--check=echo >>{}", project.board.file("checks"));
    let run = project.start(&[&NIGHT[..], &[&check]].concat());
    run.prints("main cannot be moved");
    let inbox = project.person().call("inbox", json!({})).ok();
    assert_mentions(&inbox["landing"], &[A, "README"]);
    assert_eq!(fs::read_to_string(&readme).unwrap(), "Mine\n");

    eventually("git is free", || {
        project
            .isolated(std::process::Command::new("git"))
            .args(["restore", "README"])
            .status()
            .unwrap()
            .success()
    });
    run.prints("is done");
    assert_eq!(fs::read_to_string(&readme).unwrap(), "Theirs\n");
    assert_eq!(project.git(&["status", "--porcelain"]), "M  notes");
    assert_eq!(project.board.lines("checks").len(), 1);
}

/// Starts a night, and gives it once its check is waiting for the file `go`.
fn during_the_check(project: &Project) -> Running {
    let [checks, go] = ["checks", "go"].map(|name| project.board.file(name));
    let check = format!("--check=echo $$ >>{checks}; until [ -e {go} ]; do sleep 0.05; done");
    let run = project.start(&[&NIGHT[..], &[&check, "--until-idle"]].concat());
    project.processes("checks");
    run
}

#[test]
fn a_commit_during_the_check_is_kept_and_checked_too() {
    let project = Project::new(1);
    let run = during_the_check(&project);
    project.commit("mine", "");
    project.record("go", "");
    run.finish();
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "mine"]);
    assert_eq!(project.board.lines("checks").len(), 2);
}

#[test]
fn a_task_that_is_cancelled_during_the_check_does_not_land() {
    let project = Project::new(1);
    let run = during_the_check(&project);
    project.person().call("amend", json!({"task_id": A, "status": "cancelled"})).ok();
    run.finish();
    assert_eq!(project.files_on("main"), ["README"]);
}

#[test]
fn ctrl_c_during_the_check_sends_nothing_back() {
    let project = Project::new(1);
    during_the_check(&project).interrupt();
    assert!(all_dead(&project.processes("checks")));
    assert_mentions(&project.night(&[]), &["Agents started: 1. Tasks done: 1."]);
}

#[test]
fn a_base_that_is_not_checked_out_moves_alone() {
    let project = Project::new(1);
    project.git(&["switch", "--create", "mine"]);
    project.commit("mine", "");
    project.night(&[]);
    assert_eq!(project.files_on("main"), LANDED);
    assert_eq!(project.files_on("HEAD"), ["README", "mine"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
