//! An agent's slips stay in its own copy, and a copy has what the person's checkout has.

use std::fs;

use super::*;

const LANDED: [&str; 2] = ["README", "T-000001.txt"];
/// Ends a worker's first try with a question, so that its task waits with its copy.
const ASKS_FIRST: &str = r#"[ "$try" = 1 ] && { call ask '"question":"And now?"'; exit; }"#;

fn answer(project: &Project) {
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
    project.night(&["--base=main", "--max-rounds=1"]);
    assert_eq!(project.files_on("main"), ["README"]);
    answer(&project);
    project.script("worker", "");
    project.night(&["--base=main"]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "a"]);
}

#[test]
fn a_worker_that_dies_on_another_branch_moves_none_of_the_persons() {
    let project = Project::new(1);
    project.git(&["branch", "release"]);
    project.commit("newer", "");
    let release = project.git(&["rev-parse", "release"]);
    let dies = "[ $try = 2 ] || { git checkout release || git checkout -b release HEAD~; exit; }";
    project.script("worker", dies);
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_eq!(project.git(&["rev-parse", "release"]), release);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "newer"]);
}

#[test]
fn a_copy_has_the_hooks_excludes_attributes_tags_identity_and_local_rules() {
    let project = Project::new(1);
    let put = |file: &str, text: &str| fs::write(project.repository.join(file), text).unwrap();
    put(".git/info/exclude", "scratch");
    put(".git/info/attributes", "README mood=fine\n");
    fs::create_dir(project.repository.join(".claude")).unwrap();
    put(".claude/settings.local.json", "{\"rules\": 1}\n");
    write_program(&project.repository.join(".git/hooks/commit-msg"), "#!/bin/sh\necho Hooked >>$1");
    project.git(&["tag", "--annotate", "--message=One", "v1"]);
    project.git(&["config", "--remove-section", "user"]);
    project
        .record("identity", "[user]\nname = \"At \\\"the\\\" office\"\nemail = work@example.com\n");
    let condition = format!("[includeIf \"gitdir:{}/\"]", project.repository.display());
    project.record("global", &format!("{condition}\npath = identity\n"));
    let look = r#"touch scratch
        { git check-attr mood README; git describe; cat .claude/*; } >"$records/seen""#;
    project.script("worker", look);

    let mut run = project.command(&[&NIGHT[..], &["--until-idle"]].concat());
    project.spawn(run.env("GIT_CONFIG_GLOBAL", project.board.file("global"))).finish();
    assert_eq!(project.board.lines("seen"), ["README: mood: fine", "v1", "{\"rules\": 1}"]);
    assert_eq!(project.files_on("main"), LANDED);
    let commit = project.git(&["log", "-1", "--format=%an <%ae> %B", "main^2"]);
    assert_mentions(&commit, &["At \"the\" office <work@example.com>", "Hooked"]);
}

#[test]
fn the_persons_gc_after_a_rewrite_breaks_no_copy() {
    let project = Project::new(1);
    project.commit("mistake", "");
    project.git(&["tag", "--annotate", "--message=One", "v1"]);
    project.script("worker", &format!("commit a; echo b >b; {ASKS_FIRST}"));
    project.night(&[]);
    project.git(&["reset", "--hard", "HEAD~"]);
    project.git(&["tag", "--delete", "v1"]);
    let branch = project.git(&["branch", "--list", "--format=%(refname:short)", "tackboard/*"]);
    project.git(&["branch", "--delete", "--force", &branch]);
    project.git(&["reflog", "expire", "--expire=now", "--all"]);
    project.git(&["gc", "--prune=now"]);
    project.git(&["-C", project.copies()[0].to_str().unwrap(), "fsck", "--full"]);
}

#[test]
fn a_damaged_or_deleted_copy_is_made_again_from_what_was_fetched() {
    for damage in ["", ".git", ".git/HEAD", ".git/objects"] {
        let project = Project::new(1);
        project.script("worker", &format!("[ $try = 1 ] && commit a && touch b; {ASKS_FIRST}"));
        project.night(&[]);
        let path = project.copies()[0].join(damage);
        fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
        answer(&project);
        assert_mentions(&project.night(&[]), &["Agents started: 2. Tasks done: 1."]);
        assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "a"], "{damage}");
    }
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
