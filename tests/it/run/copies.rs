//! An agent's slips stay in its own copy, and nothing that the person does can break a copy.

mod furniture;
mod untrusted;

use std::{fs, path::Path};

use super::{persons_git::clone, *};

const LANDED: [&str; 2] = ["README", "T-000001.txt"];
/// Ends a worker's first try with a question, so that its task waits with its copy.
pub const ASKS_FIRST: &str = r#"[ "$try" = 1 ] && { call ask '"question":"And now?"'; exit; }"#;

pub fn answer(project: &Project) {
    project.person().call("answer", json!({"task_id": A, "text": "Go on"})).ok();
}

#[test]
fn the_persons_stash_settings_hooks_and_tags_are_out_of_reach() {
    let project = Project::new(1);
    fs::write(project.repository.join("README"), "A private draft\n").unwrap();
    project.git(&["stash"]);
    project.git(&["tag", "v1"]);
    let hook = project.repository.join(".git/hooks/pre-push");
    write_program(&hook, "#!/bin/sh\n");
    let slips = "git stash; git stash pop; git tag -d v1; git tag v2; git config user.name Agent
        echo exit 1 >.git/hooks/pre-push";
    project.script("worker", slips);
    let settings = project.git(&["config", "--list"]);
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_eq!(project.git(&["show", "main:README"]), "A project");
    assert_eq!(project.git(&["stash", "list"]).lines().count(), 1);
    assert_eq!(project.git(&["tag"]), "v1");
    assert_eq!(project.git(&["config", "--list"]), settings);
    assert_eq!(fs::read_to_string(hook).unwrap(), "#!/bin/sh\n");
}

#[test]
fn a_commit_on_main_in_a_copy_lands_only_once_it_has_passed() {
    let project = Project::new(1);
    project.git(&["switch", "--create", "mine"]);
    project.script("worker", "git checkout main; [ $try = 1 ] && commit a");
    project.script("reviewer", "[ $try = 2 ] || { verdict changes; exit; }");
    project.night(&["--max-rounds=1"]);
    assert_eq!(project.files_on("main"), ["README"]);
    answer(&project);
    project.script("worker", "");
    project.night(&[]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "a"]);
}

#[test]
fn a_worker_that_dies_on_another_branch_moves_none_of_the_persons() {
    let project = Project::new(1);
    project.git(&["branch", "release"]);
    project.commit("newer", "");
    let release = project.git(&["rev-parse", "release"]);
    project.git(&["switch", "--create", "mine"]);
    project.commit("unfinished", "");
    project.script(
        "worker",
        "[ $try = 1 ] && git switch release && exit; [ $try = 2 ] && git switch mine && exit",
    );
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_eq!(project.git(&["rev-parse", "release"]), release);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "newer"]);
}

#[test]
fn a_copy_stays_whole_when_the_person_prunes_what_it_uses_and_renames_their_folder() {
    let mut project = Project::new(1);
    project.git(&["switch", "--create", "theirs"]);
    project.commit("theirs", "");
    project.git(&["switch", "main"]);
    clone(&mut project, &[]);
    // The agent's fetch downloads nothing, since the person has that branch. It is killed with `run`.
    let first = r#"git fetch && git merge origin/theirs && commit a && touch b
        echo $$ >"$records/hanging"; sleep 600"#;
    project.script("worker", &format!("[ $try = 2 ] || {{ {first}; }}"));
    let mut run = project.start(&NIGHT);
    project.processes("hanging");
    run.process.kill().unwrap();
    run.process.exit();

    project.git(&["branch", "--remotes", "--delete", "origin/theirs"]);
    project.git(&["reflog", "expire", "--expire=now", "--all"]);
    project.git(&["gc", "--prune=now"]);
    let renamed = project.board.dir().join("renamed");
    fs::rename(&project.repository, &renamed).unwrap();
    project.repository = renamed;
    assert_mentions(&project.night(&[]), &["Agents started: 2. Tasks done: 1."]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "a", "b", "theirs"]);
    project.git(&["fsck", "--full"]);
}

#[test]
#[ignore = "needs git-lfs, which .ci/run installs"]
fn large_files_come_back_from_a_copy_and_its_prune_deletes_none_of_the_persons() {
    let project = Project::new(1);
    project.git(&["lfs", "install", "--local"]);
    project.commit(".gitattributes", "*.bin filter=lfs -text\n");
    project.commit("kept.bin", "Committed");
    fs::write(project.repository.join("kept.bin"), "Stashed").unwrap();
    project.git(&["stash"]);
    project
        .script("worker", "grep Committed kept.bin && git lfs prune --force && commit new.bin New");
    assert_mentions(&project.run(&["--check=grep New new.bin"]), &["Tasks done: 1."]);

    fs::remove_dir_all(project.in_run_folder("store")).unwrap();
    project.git(&["merge", "tackboard/run"]);
    project.git(&["stash", "pop"]);
    let read = |file: &str| fs::read_to_string(project.repository.join(file)).unwrap();
    assert_eq!([read("new.bin"), read("kept.bin")], ["New\n", "Stashed"]);
    assert_mentions(&project.git(&["show", "HEAD:new.bin"]), &["oid sha256:"]);
}

#[test]
fn a_damaged_copy_is_kept_and_its_task_goes_on_from_what_was_fetched() {
    let damages = ["", ".git", ".git/HEAD", ".git/objects"];
    let project = Project::new(damages.len());
    let first = "[ $try = 1 ] && commit $task.first && touch unsaved";
    project.script("worker", &format!("{first}; {ASKS_FIRST}"));
    project.night(&[]);
    for (copy, damage) in project.copies().iter().zip(damages) {
        let path = copy.join(damage);
        fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
    }
    let mut person = project.person();
    for number in 1..=damages.len() {
        person.call("answer", json!({"task_id": format!("T-00000{number}"), "text": "Go on"})).ok();
    }
    let printed = project.night(&[]);
    assert_mentions(&printed, &["Agents started: 8. Tasks done: 4."]);
    assert_eq!(project.files_on("main").len(), 1 + 2 * damages.len());
    let kept = kept_copies(&printed);
    assert_eq!(kept.iter().filter(|copy| copy.join("unsaved").exists()).count(), 3, "{printed}");
}

/// The copies of which `run` has said that it keeps them.
pub fn kept_copies(printed: &str) -> Vec<&Path> {
    let place = |line| str::split_once(line, "is only in ")?.1.strip_suffix(", which is kept");
    printed.lines().filter_map(place).map(Path::new).collect()
}

#[test]
fn tasks_that_wait_keep_no_copy_unless_it_holds_something_unsaved() {
    let project = Project::new(4);
    project.script("T-000001.worker", &format!("commit a; echo b >a; git stash; {ASKS_FIRST}"));
    assert_mentions(&project.run(&["--base=main"]), &["1 asked, 3 passed"]);
    let copies = project.copies();
    assert_eq!(copies.len(), 1);
    assert_mentions(&copies[0].display(), &[A]);
}

#[test]
fn copies_are_made_outside_the_folders_in_which_claude_code_edits_nothing() {
    for folder in [".claude", ".git"] {
        let project = Project::new(1);
        let db = project.repository.join(folder).join("board.db");
        fs::create_dir_all(db.parent().unwrap()).unwrap();
        fs::rename(&project.board.db, &db).unwrap();
        project.commit(".gitignore", ".claude\n");
        project.script("worker", r#"pwd >"$records/place""#);
        let mut run = project.command(&[&NIGHT[..], &["--until-idle"]].concat());
        assert_mentions(&project.spawn(run.env("TACKBOARD_DB", db)).finish(), &["Tasks done: 1."]);
        assert!(!project.board.lines("place")[0].split('/').any(|part| part == folder));
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_damaged_index_loses_no_commit_and_no_file() {
    let project = Project::new(1);
    project.script("worker", "[ $try = 1 ] && { commit a; touch b; echo Torn >.git/index; exit; }");
    assert_mentions(&project.night(&[]), &["Agents started: 3. Tasks done: 1."]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "a", "b"]);
}

#[test]
fn a_read_only_folder_is_removed_with_its_copy() {
    let project = Project::new(1);
    project.commit(".gitignore", "cache\n");
    let setup = "--setup=mkdir -p cache/a && touch cache/a/b && chmod -R a-w cache";
    let flags = [&NIGHT[..], &["--until-idle", setup, "--check=true"]].concat();
    let mut run = project.with_agent(project.board.server_bound_by_permissions(&[]), &flags);
    assert_mentions(&project.spawn(&mut run).finish(), &["Agents started: 2. Tasks done: 1."]);
    assert_eq!(project.copies().len(), 0);
    assert_eq!(fs::read_dir(project.in_run_folder("trash")).unwrap().count(), 0);
}
