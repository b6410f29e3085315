//! The person's git, as it is really set up.

use std::{
    fs::{self, File},
    time::{Duration, SystemTime},
};

use super::*;

const LANDED: [&str; 2] = ["README", "T-000001.txt"];

/// Replaces the project's repository with a clone of it.
pub fn clone(project: &mut Project, options: &[&str]) {
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    // git borrows only from a path, and leaves out objects only for a URL.
    let scheme = if options == ["--shared"] { "" } else { "file://" };
    let source = format!("{scheme}{}", project.repository.display());
    let place = project.board.file("clone");
    let identity = ["--config=user.name=Tests", "--config=user.email=tests@example.com"];
    project.git(&[&["clone"], options, &identity, &[&source, &place]].concat());
    project.repository = place.into();
}

#[test]
fn no_setting_bends_a_landing_or_hides_a_conflict() {
    let project = Project::new(1);
    fs::create_dir(project.repository.join("app")).unwrap();
    project.commit("app/main", "");
    for (key, value) in [
        ("branch.main.mergeOptions", "--squash"),
        ("core.logAllRefUpdates", "false"),
        ("rerere.enabled", "true"),
        ("rerere.autoUpdate", "true"),
        ("diff.relative", "true"),
        ("merge.ff", "only"),
        ("status.showUntrackedFiles", "no"),
        ("fetch.prune", "true"),
        ("protocol.file.allow", "never"),
        ("color.ui", "always"),
    ] {
        project.git(&["config", key, value]);
    }
    let no_ref = r#"call hand_in "\"report\":\"Try $try\""; exit"#;
    project.script("worker", &format!("git merge --no-ff main; commit ../README Theirs; {no_ref}"));
    let from_subfolder = |land: &str| {
        let mut run = project.command(&["--base=main", "--until-idle", land]);
        project.spawn(run.current_dir(project.repository.join("app"))).finish()
    };
    from_subfolder("--land=approved");
    project.commit("README", "Mine\n");
    assert_mentions(
        &from_subfolder("--land=passed"),
        &["resolve these files", "README", "Tasks done: 1."],
    );
    assert_eq!(project.git(&["show", "main:README"]), "Theirs");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn work_lands_in_shallow_borrowing_and_bare_clones() {
    for option in ["--depth=1", "--shared", "--bare"] {
        let mut project = Project::new(1);
        project.commit("README", "A second commit\n");
        clone(&mut project, &[option]);
        assert_mentions(&project.night(&["--check=test -e README"]), &["Tasks done: 1."]);
        assert_eq!(project.files_on("main"), LANDED, "{option}");
    }
}

#[test]
fn only_what_lands_is_signed_and_a_failure_to_sign_is_waited_for() {
    let project = Project::new(1);
    let signer = project.board.dir().join("signer");
    let sign = r#"#!/bin/sh
cat >/dev/null; cd "$(dirname "$0")"; [ -e unlocked ] || { echo The key is locked >&2; exit 2; }
echo >>signatures; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo A signature"#;
    write_program(&signer, sign);
    project.git(&["config", "gpg.program", signer.to_str().unwrap()]);
    project.git(&["config", "commit.gpgSign", "true"]);
    assert_mentions(&project.run(&[]), &["cannot sign", "Agents started: 2. Tasks done: 0."]);
    assert_mentions(&project.inbox(), &["cannot sign"]);
    project.record("unlocked", "");
    assert_mentions(&project.run(&[]), &["Agents started: 0. Tasks done: 1."]);
    assert_mentions(
        &project.git(&["cat-file", "commit", "tackboard/run"]),
        &["gpgsig A signature"],
    );
    assert_eq!(project.board.lines("signatures").len(), 1);
}

#[test]
fn git_2_42_gets_no_source_of_attributes_and_a_crash_names_its_signal() {
    let project = Project::new(1);
    let script = r#"case "$*" in *version) echo git version 2.42.1; exit ;; esac
        [ -z "$GIT_ATTR_SOURCE" ] && ! mkdir "$records/once" 2>/dev/null || kill -SEGV $$"#;
    project.before_git("*version | *merge-tree*", script);
    assert_mentions(&project.run(&[]), &["git merge-tree ended with signal: 11", "Tasks done: 1."]);
}

#[test]
fn work_lands_from_a_linked_worktree_of_a_bare_repository_whose_base_is_not_checked_out() {
    let mut project = Project::new(1);
    clone(&mut project, &["--bare"]);
    project.git(&["worktree", "add", "-b", "mine", &project.board.file("linked")]);
    project.repository = project.board.file("linked").into();
    project.night(&[]);
    assert_eq!(project.files_on("main"), LANDED);
    assert_eq!(project.files_on("mine"), ["README"]);
}

#[test]
fn work_lands_in_a_repository_of_sha_256() {
    let project = Project::new(1);
    fs::remove_dir_all(project.repository.join(".git")).unwrap();
    project.git(&["init", "--initial-branch=main", "--object-format=sha256"]);
    project.git(&["config", "user.name", "Tests"]);
    project.git(&["config", "user.email", "tests@example.com"]);
    project.commit("README", "");
    project.night(&[]);
    assert_eq!(project.files_on("main"), LANDED);
}

#[test]
fn a_branch_that_the_person_makes_just_as_the_base_moves_stays_where_it_was() {
    for moment in ["*'update-ref -m'*", "*'read-tree -m -u'*"] {
        let project = Project::new(1);
        let switch =
            r#"mkdir "$records/once" && git -C "$records/my project" checkout -b mine >&2"#;
        project.before_git(moment, switch);
        assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
        assert_eq!(project.files_on("main"), LANDED, "{moment}");
        assert_eq!(project.files_on("mine"), ["README"], "{moment}");
        assert_eq!(project.git(&["status", "--porcelain"]), "", "{moment}");
    }
}

#[test]
fn an_ignored_file_of_the_persons_and_a_rebase_are_waited_for() {
    let project = Project::new(1);
    project.commit(".gitignore", ".env\n");
    let secret = project.repository.join(".env");
    fs::write(&secret, "Mine").unwrap();
    project.script("worker", "echo Theirs >.env; git add --force .env");
    assert_mentions(&project.night(&[]), &["Your own .env would be overwritten"]);
    assert_eq!(fs::read_to_string(&secret).unwrap(), "Mine");
    fs::remove_file(secret).unwrap();
    project.git(&["-c", "sequence.editor=echo break >>", "rebase", "--interactive", "HEAD~"]);
    assert_mentions(&project.night(&[]), &["middle of a rebase", "Tasks done: 0."]);
    project.git(&["rebase", "--continue"]);
    assert_mentions(&project.night(&[]), &["Agents started: 0. Tasks done: 1."]);
}

#[test]
fn a_file_that_a_full_disk_cut_short_is_put_back_and_not_blamed_on_the_person() {
    let project = Project::new(1);
    project.script("worker", "commit README 'A longer text'");
    let cut_short = r#"if [ -e "$records/full" ]; then
        printf 'A lon' >"$2/README"; : >"$2/T-000001.txt"
        echo 'fatal: No space left on device' >&2; exit 128; fi"#;
    project.before_git("*'read-tree -m -u --no-recurse-submodules '[0-9a-f]*", cut_short);
    project.record("full", "");
    let run = project.start(&NIGHT);
    run.prints("the disk is full");
    fs::remove_file(project.board.file("full")).unwrap();
    run.prints("is done");
    assert!(!run.interrupt().contains("Your"));
    assert_eq!(fs::read_to_string(project.repository.join("README")).unwrap(), "A longer text\n");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_tasks_branch_is_not_moved_under_the_person() {
    let project = Project::new(1);
    project.run(&["--base=main"]);
    let branch = project.git(&["branch", "--list", "--format=%(refname:short)", "tackboard/*"]);
    project.git(&["switch", &branch]);
    let seen = project.state(A)["seen"].take();
    let changes = json!({"task_id": A, "verdict": "changes", "reason": "More", "seen": seen});
    project.person().call("verdict", changes).ok();
    project.script("worker", "commit more");
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    assert_eq!(project.files_on("HEAD"), LANDED);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_folder_that_becomes_a_file_or_a_link_takes_none_of_the_persons_files_along() {
    for replace in ["echo a >data", "ln -s README data"] {
        let project = Project::new(1);
        fs::create_dir_all(project.repository.join("data/own")).unwrap();
        project.commit(".gitignore", "*.db\n");
        project.commit("data/schema", "");
        let own = project.repository.join("data/own/mine.db");
        fs::write(&own, "Mine").unwrap();
        project.script("worker", &format!("git rm -r data; {replace}"));
        assert_mentions(&project.night(&[]), &["Your own data/own/mine.db would be overwritten"]);
        fs::remove_file(own).unwrap();
        assert_mentions(&project.night(&[]), &["Agents started: 0. Tasks done: 1."]);
    }
}

#[test]
fn a_lock_on_the_index_is_named_and_ends_no_night_if_it_is_brief() {
    let project = Project::new(1);
    let lock_once = r#"lock=$2/.git/index.lock; touch "$2/README"
        if mkdir "$records/once"; then : >"$lock"; git "$@"; code=$?; rm "$lock"; exit $code; fi"#;
    project.script("worker", "commit README Theirs");
    project.before_git("*update-index*--refresh*", lock_once);
    let printed = project.run(&["--base=main", "--land=passed"]);
    assert_mentions(&printed, &["index.lock", "Tasks done: 1."]);
}

#[test]
fn what_the_person_edits_after_a_landing_was_killed_stays() {
    let project = Project::new(1);
    for file in ["shortened", "staged"] {
        project.commit(file, "1\n2\n");
    }
    project.script("worker", "echo 3 | tee -a README shortened staged");
    let killed = r#"git "$@"; kill -9 $PPID; exit"#;
    project.before_git("*'read-tree -m -u --no-recurse-submodules '[0-9a-f]*", killed);
    assert!(!project.start(&NIGHT).process.exit().success());
    project.before_git("nothing", ":");

    let path = |file: &str| project.repository.join(file);
    fs::write(path("staged"), "Mine\n").unwrap();
    project.git(&["add", "staged"]);
    fs::write(path("shortened"), "1\n").unwrap();
    let later = SystemTime::now() + Duration::from_hours(1);
    File::options().append(true).open(path("shortened")).unwrap().set_modified(later).unwrap();
    assert_mentions(&project.night(&[]), &["Your uncommitted changes are in the way"]);
    assert_eq!(project.git(&["status", "--porcelain"]), " M shortened\nM  staged");
    assert_eq!(fs::read_to_string(path("shortened")).unwrap(), "1\n");
}
