//! Branches that the person or an agent changes while a task is open.

mod own;

use std::process::Command;

use super::*;

/// A worker's script that runs the last `git rebase` that its prompt advises.
const FOLLOWS_ADVICE: &str =
    r#"$(grep -o 'git rebase [^`]*' "$records/$task.$role.prompt" | tail -1)"#;

/// Runs the first command that `text` quotes after `words`, as the person would.
pub fn follow_advice(project: &Project, text: &str, words: &str) {
    let command = text.split_once(words).unwrap().1.split('`').nth(1).unwrap();
    passes(project.isolated(Command::new("sh")).args(["-c", command]));
}

#[test]
fn a_task_lands_only_on_the_base_that_it_began_on() {
    let project = Project::new(1);
    project.git(&["switch", "--create", "experiment"]);
    project.commit("unfinished", "");
    assert_mentions(
        &project.run(&["--base=experiment", "--reviewers=0"]),
        &["to land on experiment"],
    );
    project.git(&["switch", "main"]);
    assert_mentions(&project.night(&[]), &["--base experiment", "Agents started: 0."]);
    project.approve(A);
    project.night(&[]);
    assert_mentions(&project.person().call("inbox", json!({})).ok()["landing"], &["experiment"]);
    assert_mentions(&project.run(&["--base=experiment"]), &["Tasks done: 1."]);
    assert_eq!(project.files_on("main"), ["README"]);
    assert!(!project.git(&["config", "--list"]).contains("tackboard/"));
}

#[test]
fn a_commit_that_the_person_removed_from_the_base_does_not_come_back() {
    let project = Project::new(1);
    project.commit(".env", "A secret\n");
    project.run(&["--base=main"]);
    project.git(&["reset", "--hard", "HEAD~"]);
    project.commit("mine", "");
    project.script("worker", FOLLOWS_ADVICE);
    assert_mentions(&project.night(&[]), &["was removed from main", "Tasks done: 1."]);
    assert_eq!(project.git(&["log", "main", "--", ".env"]), "");
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "mine"]);
}

#[test]
fn work_that_the_person_tried_on_the_base_and_undid_still_lands() {
    let project = Project::new(1);
    project.run(&["--base=main"]);
    let branch = project.git(&["branch", "--list", "--format=%(refname)", "tackboard/*"]);
    project.git(&["merge", "--ff-only", &branch]);
    project.git(&["reset", "--hard", "HEAD~"]);
    assert_mentions(&project.night(&[]), &["Agents started: 0. Tasks done: 1."]);
}

#[test]
fn a_closed_tasks_work_is_saved_wherever_its_agent_left_it() {
    let rows = [
        ("git switch main; echo a >a", ["README", "a"]),
        ("git switch --detach; commit b", ["README", "b"]),
        ("commit c; git switch main; echo d >d", ["README", "d"]),
        ("touch e; git add e; git stash; touch f; git add f; git stash", ["README", "e"]),
    ];
    let project = Project::new(0);
    project.git(&["switch", "--create", "mine"]);
    project.commit("mine", "");
    let ids = rows.map(|(script, _)| {
        let id = project.add(script, &[]);
        let asks = format!(r#"{script}; call ask '"question":"And now?"'; exit"#);
        project.script(&format!("{id}.worker"), &asks);
        id
    });
    project.night(&[]);
    for id in ids {
        project.board.tack(&["cancel", &id]);
    }
    let printed = project.night(&[]);
    let kept = printed.lines().filter_map(|line| line.split("what did not land is on ").nth(1));
    let kept: Vec<_> = kept.map(|branch| project.files_on(branch)).collect();
    for (script, files) in rows {
        assert!(kept.iter().any(|kept| *kept == files), "{script}: {kept:?}");
    }
    assert_eq!(kept.len(), 6, "the person's own branch is no agent's work: {kept:?}");
    assert_eq!(project.files_on("main"), ["README"]);
}

#[test]
fn the_usual_hooks_stop_nothing() {
    let project = Project::new(1);
    let hooks = project.repository.join(".git/hooks");
    write_program(&hooks.join("post-checkout"), "#!/bin/sh\nnode_modules/.bin/lint");
    write_program(&hooks.join("commit-msg"), "#!/bin/sh\ngrep -Eq '^(Write|Merge branch) ' \"$1\"");
    assert_mentions(&project.night(&[]), &["Agents started: 2. Tasks done: 1."]);
}

#[test]
fn a_second_commit_that_the_person_removes_does_not_come_back_either() {
    let project = Project::new(1);
    project.commit("first-mistake", "");
    project.run(&["--base=main"]);
    project.git(&["reset", "--hard", "HEAD~"]);
    project.commit("second-mistake", "");
    let removes_it = r#"[ $try = 2 ] && git -C "$records/my project" reset --hard HEAD~"#;
    project.script("worker", &format!("{FOLLOWS_ADVICE}; {removes_it}"));
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt"]);
}
