//! What an earlier `run` left behind: linked worktrees, refs, and the label of a plan.

use std::process::Command;

use super::*;

fn patterns_of(sample: &str) -> Vec<String> {
    let text = std::fs::read_to_string(in_repo("fixtures").join(sample)).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(Into::into).collect()
}

#[test]
fn tasks_begun_in_linked_worktrees_resume_with_their_files() {
    let project = Project::new(3);
    let mut sample = project.isolated(project.board.command("sh"));
    passes(sample.arg(in_repo("fixtures/run-worktrees.sh")));
    project.script("T-000001.worker", r#"git status --porcelain >"$records/found""#);
    assert_mentions(&project.night(&[]), &["--base release", "Agents started: 3. Tasks done: 2."]);

    assert_eq!(project.board.lines("found"), ["A  staged", "?? untracked"]);
    let files = ["README", "T-000001.txt", "committed", "handed-in", "staged", "untracked"];
    assert_eq!(project.files_on("main"), files);
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!project.git(&["config", "--list"]).contains("tackboard/"));
    assert_mentions(&project.run(&["--base=release", "--land=passed"]), &["Tasks done: 1."]);
    passes(project.isolated(Command::new("git")).arg("fsck"));
}

#[test]
fn tasks_begun_in_copies_that_borrowed_from_the_person_resume_and_land_as_one_commit_each() {
    let mut project = Project::new(3);
    let mut sample = project.isolated(project.board.command("sh"));
    passes(sample.arg(in_repo("fixtures/run-worktrees-v2.sh")));
    for pattern in patterns_of("run-refs.txt") {
        assert_ne!(project.git(&["for-each-ref", &pattern.replace(A, B)]), "", "{pattern}");
    }
    // This alone would have broken those copies.
    let renamed = project.board.dir().join("renamed");
    std::fs::rename(&project.repository, &renamed).unwrap();
    project.repository = renamed;
    let look = r#"{ git status --porcelain; git config lfs.storage; } >"$records/found""#;
    project.script("T-000001.worker", look);
    assert_mentions(&project.run(&[]), &["Agents started: 2. Tasks done: 3."]);

    assert_eq!(project.board.lines("found"), ["A  staged", "?? untracked", "lfs"]);
    let files = ["README", "T-000001.txt", "committed", "landed", "passed", "staged", "untracked"];
    assert_eq!(project.files_on("tackboard/run"), files);
    assert_eq!(project.git(&["rev-list", "--count", "main..tackboard/run"]), "2");
    assert_eq!(project.git(&["for-each-ref", "refs/tackboard/T-*/**", "refs/heads/*/T-*"]), "");
}

#[test]
fn the_refs_of_a_task_that_waits_are_as_in_the_sample() {
    let project = Project::new(1);
    project.run(&["--land=approved", "--check=true"]);
    let patterns = patterns_of("run-refs-v2.txt");
    let patterns: Vec<_> = patterns.iter().map(String::as_str).collect();
    let listed = |patterns: &[&str]| project.git(&[&["for-each-ref"], patterns].concat());
    assert_eq!(listed(&patterns), listed(&[]));
    assert!(patterns.iter().all(|pattern| !listed(&[pattern]).is_empty()));
}

#[test]
fn a_plan_that_an_earlier_run_added_is_known_by_its_label() {
    let project = Project::new(0);
    project.add("Retitled since", &["--label=plan:0c3f580fa903"]);
    let plan = format!("--plan={}", in_repo("fixtures/run-plan.md").display());
    assert_mentions(&project.run(&[&plan, "--workers=0"]), &[A, "holds this plan already"]);
    assert_eq!(each(&project.board.tack(&["list"])["tasks"], "id"), [A]);
}
