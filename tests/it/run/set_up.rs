//! `--setup`, and what happens when no copy can be made ready.

use std::fs;

use super::*;

#[test]
fn the_set_up_runs_in_each_new_copy_before_its_agent_or_check() {
    let project = Project::new(1);
    project.commit(".gitignore", ".env\n");
    fs::write(project.repository.join(".env"), "KEY=1").unwrap();
    for role in ["worker", "reviewer"] {
        project.script(role, "[ -e .env ] || exit");
    }
    let setup = format!(
        r#"--setup=cp "$TACKBOARD_RUN_CHECKOUT/.env" . && basename "$PWD" >>{}"#,
        project.board.file("places")
    );
    assert_mentions(
        &project.night(&[&setup, "--check=test -e .env"]),
        &["Agents started: 2. Tasks done: 1."],
    );
    assert_eq!(project.board.lines("places"), ["work", "check", "review"]);
}

#[test]
fn a_set_up_that_fails_on_the_base_is_one_back_off_and_no_question() {
    let project = Project::new(3);
    let setup = format!("--setup=echo No network; test -e {}", project.board.file("mended"));
    let run = project.start(&[&NIGHT[..], &["--workers=3", &setup]].concat());
    run.prints("on main alone, the set-up failed");
    let problems = wait_for("the inbox", || {
        project.inbox()["runs"][0]["problems"].as_array().filter(|it| !it.is_empty()).cloned()
    });
    assert_eq!((problems.len(), &problems[0]["last_line"]), (1, &json!("No network")));
    project.record("mended", "");
    eventually("all land", || run.printed().matches("is done").count() == 3);
    assert_mentions(&run.interrupt(), &["Agents started: 6."]);
}

#[test]
fn a_run_that_gives_up_on_its_set_up_says_why_and_names_the_sandboxs_flags() {
    let project = Project::new(1);
    let setup = "--setup=echo No key; false";
    let why = ["on main alone, the set-up failed", "No key"];
    let flags = ["--allow-path", "--allow-read", "--allow-env", "sudo needs --no-sandbox"];
    let printed = project.night(&[setup]);
    let summary = printed.split_once("\n\n").unwrap().1;
    assert_mentions(&summary, &[&why[..], &flags].concat());
    assert_mentions(&project.inbox()["runs"], &why);
    assert!(!project.night(&[setup, "--no-sandbox"]).contains("--allow-path"));
}

#[test]
fn a_task_that_breaks_the_set_up_hears_of_it_and_mends_it() {
    let project = Project::new(1);
    project.script("worker", "[ $try = 1 ] && touch broken || rm broken");
    let printed = project.night(&["--setup=! ls broken"]);
    assert_mentions(
        &printed,
        &["In a new copy of this work, the set-up failed", "Agents started: 3. Tasks done: 1."],
    );
    assert_mentions(&project.prompt("T-000001.worker"), &["Mend that first"]);
}

#[test]
fn a_base_that_git_cannot_check_out_is_no_tasks_fault() {
    let project = Project::new(2);
    project.commit(".gitattributes", "README filter=missing\n");
    project.git(&["config", "filter.missing.required", "true"]);
    project.git(&["config", "filter.missing.smudge", "false"]);
    project.git(&["config", "filter.missing.clean", "cat"]);
    let printed = project.night(&[]);
    assert_mentions(&printed, &["backing off", "cannot be made", "missing", "Agents started: 0."]);
    assert!(!printed.contains("question"));
}

#[test]
fn a_full_disk_is_a_back_off_that_ends_by_itself() {
    let project = Project::new(2);
    let fails = r#"[ ! -e "$records/full" ] || { echo 'No space left on device' >&2; exit 128; }"#;
    project.before_git("*read-tree*", fails);
    project.record("full", "");
    let run = project.start(&NIGHT);
    run.prints("the disk is full");
    fs::remove_file(project.board.file("full")).unwrap();
    eventually("both land", || run.printed().matches("is done").count() == 2);
    assert_mentions(&run.interrupt(), &["Agents started: 4."]);
}

#[test]
fn a_tracked_file_that_the_set_up_rewrites_is_no_change_of_the_reviewers() {
    let project = Project::new(1);
    project.commit("lock", "");
    project.script("reviewer", "[ $try = 1 ] && echo Mine >>lock");
    let printed = project.night(&["--setup=echo Installed >>lock"]);
    assert_mentions(&printed, &["does not count", "Agents started: 4. Tasks done: 1."]);
}

#[test]
fn a_disk_with_room_for_a_copy_and_no_more_is_a_back_off_that_grows() {
    let project = Project::new(1);
    let fails = "echo 'No space left on device' >&2; exit 128";
    project.before_git("*--numstat*", fails);
    assert_mentions(&project.night(&["--check=true"]), &["for 200ms: the disk is full"]);
}
