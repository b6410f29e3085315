//! The run's own branch, from one night to the next.

use std::fs;

use super::*;

const OWN: &str = "tackboard/run";
/// Only starts, and so only looks at the branch.
const NO_AGENTS: [&str; 2] = ["--workers=0", "--reviewers=0"];

#[test]
fn the_runs_own_branch_has_one_commit_for_each_task_and_the_checkout_is_as_it_was() {
    let project = Project::new(0);
    fs::write(project.repository.join("README"), "A private draft\n").unwrap();
    project.add("One commit", &[]);
    project.add("Two rounds", &["--depends-on", A]);
    project.add("No change in the end", &[]);
    project.script("T-000002.worker", "[ $try = 1 ] && commit .env || git rm .env");
    project.script("T-000002.reviewer", "[ $try = 2 ] || { verdict changes; exit; }");
    project.script("T-000003.worker", "commit a; git revert --no-edit HEAD; hand_in; exit");
    let main = project.git(&["rev-parse", "main"]);
    assert_mentions(&project.run(&[]), &["to land on tackboard/run", "Tasks done: 3."]);

    let log = project.git(&["log", "--format=%B", "--name-status", &format!("main..{OWN}")]);
    let lines: Vec<_> = log.lines().filter(|line| !line.is_empty()).collect();
    let second = ["Two rounds", "Try 2.", "Tackboard-Task: T-000002", "A\tT-000002.txt"];
    let first = ["Write T-000001.txt", "Try 1.", "Tackboard-Task: T-000001", "A\tT-000001.txt"];
    assert_eq!(lines, [second, first].concat());
    assert_eq!(project.git(&["branch"]), "* main\n  tackboard/run");
    assert_eq!(project.git(&["rev-parse", "main"]), main);
    assert_eq!(project.git(&["status", "--porcelain"]), " M README");
}

#[test]
fn the_next_night_starts_again_only_once_the_person_has_all_of_the_branch() {
    let project = Project::new(2);
    project.run(&[]);
    let tip = |name: &str| project.git(&["rev-parse", name]);
    let night = tip(OWN);
    project.commit("mine", "");
    let mine = tip("main");
    let edit = "echo Mine >T-000001.txt; git commit --all --message=Edit";
    let squash = "git merge --squash tackboard/run; git commit --message=All";
    for (script, starts_again) in [
        ("git merge --no-edit tackboard/run", true),
        (&format!("git cherry-pick main..tackboard/run; {edit}"), true),
        (squash, true),
        (&format!("{squash}; {edit}"), true),
        (&format!("{squash}; git switch tackboard/run"), false),
        ("git cherry-pick tackboard/run~", false),
        ("git commit --allow-empty --message='Tackboard-Task: T-000002'", false),
    ] {
        project.git(&["switch", "--force-create", "main", &mine]);
        project.git(&["branch", "--force", OWN, &night]);
        passes(project.isolated(Command::new("sh")).args(["-ec", script]));
        let printed = project.run(&NO_AGENTS);
        assert_eq!(tip(OWN), if starts_again { tip("main") } else { night.clone() }, "{script}");
        assert_mentions(&printed, &[if starts_again { "starts from main" } else { "goes on" }]);
    }
    follow_advice(&project, &project.run(&NO_AGENTS), "It is 2 commits behind");
    assert_eq!(project.files_on(OWN), ["README", "T-000001.txt", "T-000002.txt", "mine"]);
    assert_eq!(project.git(&["branch", "--show-current"]), "main");
}

#[test]
fn after_a_squash_open_tasks_rebase_and_a_reopened_one_adds_a_commit() {
    let project = Project::new(1);
    project.add("Delicate", &["--label=needs-person", "--depends-on", A]);
    // Its late commit keeps the task's branch, which the reopened task must not go on from.
    project.script("T-000001.worker", "commit try-$try; hand_in; commit late; exit");
    assert_mentions(&project.run(&[]), &["Tasks done: 1.", "1 passed"]);
    project.git(&["merge", "--squash", OWN]);
    project.git(&["commit", "--message=The night"]);

    project.approve(B);
    let seen = project.state(A)["seen"].take();
    let changes = json!({"task_id": A, "verdict": "changes", "reason": "More", "seen": seen});
    project.person().call("verdict", changes).ok();
    project.script("T-000002.worker", FOLLOWS_ADVICE);
    assert_mentions(&project.run(&[]), &["was removed from tackboard/run", "Tasks done: 1."]);
    assert_eq!(project.git(&["log", "--format=%s", &format!("main..{OWN}")]), "Write try-2");
    project.approve(B);
    project.run(&[]);
    assert_eq!(project.files_on(OWN), ["README", "T-000002.txt", "try-1", "try-2"]);
}

#[test]
fn with_no_repository_or_no_commit_the_advice_makes_one() {
    let project = Project::new(0);
    for (init, words) in [(false, "needs a git repository"), (true, "needs a commit")] {
        fs::remove_dir_all(project.repository.join(".git")).unwrap();
        if init {
            project.git(&["init"]);
        }
        let refused = project.command(&["--until-idle"]).output().unwrap();
        assert!(!refused.status.success());
        let identity = "git() { command git -c user.name=A -c user.email=a@example.com \"$@\"; }; ";
        let said =
            String::from_utf8_lossy(&refused.stderr).replace("run `", &format!("`{identity}"));
        follow_advice(&project, &said, words);
        assert_eq!(project.files_on("HEAD"), ["README"]);
    }
}

#[test]
fn a_night_that_the_person_has_only_looked_at_is_kept_and_what_needs_it_waits_elsewhere() {
    let project = Project::new(1);
    project.run(&[]);
    project.git(&["switch", "--detach", OWN]);
    project.run(&NO_AGENTS);
    project.git(&["switch", "main"]);
    assert_mentions(&project.run(&NO_AGENTS), &["goes on"]);
    assert_eq!(project.files_on(OWN), ["README", "T-000001.txt"]);

    project.add("Second", &["--depends-on", A]);
    assert_mentions(&project.night(&[]), &["Merge tackboard/run into main", "Agents started: 0."]);
    project.git(&["merge", "--squash", OWN]);
    project.git(&["commit", "--message=All"]);
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
}

#[test]
fn a_restored_task_does_not_bring_back_a_night_that_was_thrown_away() {
    let project = Project::new(1);
    project.add("Second", &["--depends-on", A]);
    let script = format!(
        r#"[ $try = 1 ] && commit half && call ask '"question":"More?"' && exit; {FOLLOWS_ADVICE}"#
    );
    project.script("T-000002.worker", &script);
    project.run(&[]);
    project.board.tack(&["cancel", B]);
    project.run(&[]);
    project.git(&["branch", "-D", OWN]);
    project.board.tack(&["restore", B]);
    project.board.tack(&["update", B, "--clear-blocked-reason"]);
    project.board.tack(&["status", B, "ready"]);
    assert_mentions(&project.night(&[]), &["needs a run with --agent run and no --base"]);
    assert_mentions(&project.run(&[]), &["was removed from", "Tasks done: 1."]);
    assert_eq!(project.files_on(OWN), ["README", "T-000002.txt", "half"]);
}

#[test]
fn a_branch_that_is_merged_and_deleted_during_a_run_is_made_again() {
    let project = Project::new(1);
    let run = project.start(&[]);
    run.prints("is done");
    let offers_it = || project.inbox()["runs"][0]["branch"].is_object();
    eventually("the inbox offers the branch", offers_it);
    project.git(&["merge", OWN]);
    eventually("the inbox no longer offers the branch", || !offers_it());
    project.git(&["branch", "--delete", OWN]);
    project.add("Second", &[]);
    run.prints("T-000002  is done");
    assert_eq!(project.git(&["diff", "--name-only", "main", OWN]), "T-000002.txt");
}

#[test]
fn a_landing_that_was_cut_short_and_then_squashed_does_not_land_again() {
    let project = Project::new(1);
    let kill = r#"git "$@"; [ -e "$records/killed" ] || { touch "$records/killed"; kill -9 $PPID; }; exit"#;
    project.before_git(r#"*"tackboard-mcp: land"*"#, kill);
    assert!(!project.start(&["--until-idle"]).process.exit().success());
    project.git(&["merge", "--squash", OWN]);
    project.git(&["commit", "--message=All"]);
    project.git(&["mv", "T-000001.txt", "moved"]);
    project.git(&["commit", "--message=Move"]);
    assert_mentions(&project.run(&[]), &["cut short", "Agents started: 0. Tasks done: 1."]);
    project.run(&NO_AGENTS);
    assert_eq!(project.files_on(OWN), ["README", "moved"]);
}
