//! The merge and the check come before anyone reads, and only a task's own failures are its rounds.

use std::fs;

use super::*;

#[test]
fn the_task_shows_what_git_and_the_check_found() {
    let project = Project::new(1);
    project.commit("test_old", "1\n2\n");
    project.script("worker", r"git rm test_old; printf '\0' >logo; echo More >>README");
    project.run(&["--base=main", "--check=true"]);
    let checked = project.state(A)["checked"].take();
    assert_eq!([&checked["base"], &checked["check"]], ["main", "passed"]);
    let files = json!([
        {"path": "test_old", "change": "deleted", "added": 0, "removed": 2},
        {"path": "README", "change": "modified", "added": 1, "removed": 0},
        {"path": "T-000001.txt", "change": "added", "added": 1, "removed": 0},
        {"path": "logo", "change": "added", "binary": true},
    ]);
    assert_eq!(checked["files"], files);
    assert_eq!(project.inbox()["passed"][0]["checked"], checked);
    let diff = project.person().call("task_diff", json!({"task_id": A, "path": "test_old"})).ok();
    assert_eq!(diff["text"], "@@ -1,2 +0,0 @@\n-1\n-2\n");
}

#[test]
fn a_failed_check_costs_one_agent_and_a_pass_is_not_checked_twice() {
    let project = Project::new(1);
    project.script("worker", "[ $try = 1 ] && touch broken || rm broken");
    let check = format!(
        "--check=test ! -e broken && ls T-* >>{0} || ! ls broken",
        project.board.file("passes")
    );
    project.night(&[&check]);
    assert_eq!(
        project.starts(),
        ["worker", "worker", "reviewer"].map(|role| format!("{A} {role}"))
    );
    assert_eq!(project.board.lines("passes").len(), 1);
    assert_eq!(project.state(A)["round"], 2);
}

#[test]
fn a_check_that_fails_once_by_chance_is_run_again_and_recorded() {
    let project = Project::new(1);
    let check = format!("--check=! mkdir {}", project.board.file("once"));
    assert_mentions(&project.night(&[&check]), &["by chance", "Agents started: 2. Tasks done: 1."]);
    assert_eq!(project.state(A)["checked"]["check"], "flaky");
}

#[test]
fn checks_run_side_by_side_but_a_second_try_runs_alone() {
    let project = Project::new(2);
    // The first to start keeps the lock until the other has failed on it, and then a while longer.
    let [lock, clashes] = ["lock", "clashes"].map(|name| project.board.file(name));
    let check = format!(
        "--check=mkdir {lock} || {{ echo >>{clashes}; exit 1; }}
        until [ -e {clashes} ]; do sleep 0.05; done; sleep 0.3; rmdir {lock}"
    );
    let printed = project.night(&["--workers=2", "--reviewers=2", &check]);
    assert_mentions(&printed, &["by chance", "Agents started: 4. Tasks done: 2."]);
}

#[test]
fn an_address_in_use_is_waited_for_and_is_nobodys_fault() {
    let project = Project::new(1);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let python = tack().with_file_name("python");
    let bind = format!("import socket; socket.socket().bind((\"127.0.0.1\", {port}))");
    let check = format!("--check='{}' -c '{bind}'", python.display());
    let run = project.start(&[&NIGHT[..], &[&check]].concat());
    run.prints("waits for 50ms, since an address that it needs is in use");
    // Past the bound it fails on the base too, and so the work still does not go back.
    run.prints("waits for the base");
    drop(taken);
    run.prints("is done");
    assert_mentions(&run.interrupt(), &["Agents started: 2."]);
    assert_eq!(project.state(A)["checked"]["check"], "passed");
}

#[test]
fn the_line_about_a_failed_check_shows_the_failure() {
    let project = Project::new(1);
    let output = in_repo("fixtures/failed-checks/go.txt");
    let check = format!("--check=[ ! -e {A}.txt ] || ! cat '{}'", output.display());
    let printed = project.night(&[&check, "--max-rounds=1"]);
    let failure = "the check failed with exit code 1: --- FAIL: TestTotal";
    assert_mentions(&printed, &[failure]);
    assert_mentions(&project.inbox()["questions"], &[failure]);
    assert!(!project.state(A).to_string().contains("PASS"));
}

#[test]
fn the_summary_names_the_branch_and_its_commands_work() {
    let project = Project::new(1);
    project.commit("test_old", "");
    project.script("worker", "git rm test_old");
    let printed = project.run(&[]);
    let facts =
        ["tackboard/run has 1 commit that main lacks", r#"1 file: "test_old""#, "No --check"];
    assert_mentions(&printed, &facts);
    assert_mentions(&project.run(&["--check=true"]), &facts);
    let follow = |advice: &str| {
        let command = printed.lines().find_map(|line| line.strip_prefix(advice)).unwrap();
        let mut shell = project.isolated(std::process::Command::new("sh"));
        passes(shell.args(["-c", command]).current_dir("/"))
    };
    assert_mentions(&follow("To read it:"), &["test_old", "T-000001.txt"]);
    follow("To merge it:");
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt"]);
}

#[test]
fn a_failure_to_sign_is_in_the_inbox_and_on_its_task() {
    let project = Project::new(1);
    project.git(&["config", "commit.gpgsign", "true"]);
    project.git(&["config", "gpg.program", "false"]);
    project.night(&[]);
    assert_mentions(&project.inbox()["runs"], &["cannot sign", "gpg failed"]);
    assert_mentions(&project.state(A)["landing_waits"], &["cannot be signed"]);
}

#[test]
fn six_tasks_in_one_changelog_all_land_with_no_round() {
    let project = Project::new(6);
    project.commit("CHANGES", "");
    let add_a_line = "git merge main || git checkout main CHANGES; echo $task >>CHANGES";
    project.script("worker", add_a_line);
    let printed = project.night(&["--workers=4", "--reviewers=3", "--max-rounds=1"]);
    assert_mentions(&printed, &["conflicts with main", "Tasks done: 6."]);
    assert!(project.starts().len() <= 22, "{printed}");
    assert_eq!(project.git(&["show", "main:CHANGES"]).lines().count(), 6);
}

#[test]
fn with_merge_union_a_changelog_never_conflicts() {
    let project = Project::new(2);
    project.commit("CHANGES", "");
    project.commit(".gitattributes", "CHANGES merge=union\n");
    project.script("worker", "await T-000002.worker.prompt; echo $task >>CHANGES");
    assert_mentions(&project.night(&["--workers=2"]), &["Agents started: 4. Tasks done: 2."]);
}

#[test]
fn a_conflict_that_its_worker_leaves_unresolved_is_its_own_round() {
    let project = Project::new(1);
    project.run(&["--base=main"]);
    project.commit("T-000001.txt", "Mine\n");
    assert_mentions(&project.night(&["--max-rounds=1"]), &["Agents started: 1.", "1 asked"]);
}

#[test]
fn a_red_base_is_told_to_each_author_once_and_then_waited_for() {
    let project = Project::new(3);
    project.commit("broken", "");
    let notify = format!("--notify-cmd=sh -c 'cat >>{}'", project.board.file("notified"));
    let run = project.start(&[&NIGHT[..], &["--check=! ls broken", &notify]].concat());
    eventually("all wait", || run.printed().matches("waits for the base").count() == 3);
    assert_eq!(project.starts().len(), 6);
    assert_mentions(&project.prompt("T-000001.worker"), &["fails on main alone too"]);
    let inbox = project.inbox();
    assert_eq!(each(&inbox["runs"][0]["problems"], "kind"), ["red_base"]);
    assert_eq!(inbox["questions"], json!([]));
    assert_mentions(&inbox["runs"][0]["problems"], &["--allow-path", "--no-sandbox"]);
    let state = project.state(A);
    assert_eq!(state["checked"]["check"], "base_fails");
    assert_mentions(&state["landing_waits"], &["On main alone, the check failed"]);

    project.git(&["rm", "broken"]);
    project.git(&["commit", "--message=Mend"]);
    eventually("all land", || run.printed().matches("is done").count() == 3);
    assert_mentions(&run.interrupt(), &["Agents started: 9."]);
    assert_eq!(project.state(A)["round"], 1);
    assert_eq!(project.board.lines("notified").concat().matches("red_base").count(), 1);
}

#[test]
fn in_a_new_project_the_author_mends_the_red_base() {
    let project = Project::new(1);
    project.script("worker", "[ $try = 1 ] || touch tests");
    assert_mentions(&project.night(&["--check=ls tests"]), &["Agents started: 3. Tasks done: 1."]);
}

#[test]
fn a_base_that_moves_more_often_than_the_check_takes_is_named_in_the_inbox() {
    let project = Project::new(1);
    project.record("busy", "");
    let commit = r#"git -C "$TACKBOARD_RUN_CHECKOUT" commit --allow-empty --message=More"#;
    let check = format!("--check=[ ! -e {} ] || {commit}", project.board.file("busy"));
    let run = project.start(&[&NIGHT[..], &[&check]].concat());
    run.prints("moves more often");
    assert_mentions(&project.inbox()["landing"], &["moves more often than the check takes"]);
    fs::remove_file(project.board.file("busy")).unwrap();
    run.prints("is done");
}

#[test]
fn with_one_reviewer_no_two_checks_run_at_once() {
    let project = Project::new(4);
    let [port, clashes] = ["port", "clashes"].map(|name| project.board.file(name));
    let check = format!("--check=mkdir {port} || echo >>{clashes}; sleep 1; rmdir {port}; true");
    assert_mentions(&project.night(&["--workers=2", &check]), &["Tasks done: 4."]);
    assert_eq!(project.board.lines("clashes").len(), 0);
}

#[test]
fn approved_work_keeps_its_approval_while_it_waits_for_a_red_base() {
    let project = Project::new(1);
    let flags = ["--base=main", "--check=! ls broken"];
    project.run(&flags);
    project.approve(A);
    project.commit("broken", "");
    let run = project.start(&flags);
    run.prints("waits for the base");
    project.git(&["revert", "--no-edit", "HEAD"]);
    run.prints("is done");
    assert_mentions(&run.interrupt(), &["Agents started: 0."]);
}
