//! The morning after a run, from a terminal.

use serde_json::json;

use super::project::*;
use crate::support::*;

const FLAGS: [&str; 2] = ["--base=main", "--check=test -e README"];

fn in_shell(project: &Project, line: &str) -> String {
    passes(project.isolated(project.board.command("sh")).args(["-c", line]))
}

/// Runs our command, and then the command that it prints under `heading`.
fn follow(project: &Project, arguments: &str, heading: &str) -> String {
    let shown = in_shell(project, &format!("tackboard-mcp {arguments}"));
    let command = shown.lines().skip_while(|line| !line.starts_with(heading)).nth(1);
    in_shell(project, command.expect(&shown))
}

#[test]
fn the_person_sees_what_a_report_hides_and_decides_with_the_printed_commands() {
    let project = Project::new(3);
    project.commit("test_a.py", "one\ntwo\n");
    project.script(&format!("{A}.worker"), "git rm --quiet test_a.py; echo KEY=1 >.env");
    project.script("T-000003.worker", r#"call ask '"question":"CSV or JSON?"'; exit"#);
    project.run(&FLAGS);

    let shell = |line: &str| in_shell(&project, line);
    let paste = |id: &str, heading: &str| follow(&project, &format!("inbox {id}"), heading);
    assert_mentions(
        &shell("tackboard-mcp inbox --since 1h"),
        &[
            "| CSV or JSON?",
            "The check passed. Its changes to main:",
            "added     +1 -0      .env",
            "deleted   +0 -2      test_a.py",
            "Run `run` stopped at",
            "Waiting for you (3)",
        ],
    );
    assert_mentions(&paste(A, "Read its changes"), &["+KEY=1", "-two"]);
    let stored = project.person().call("task_diff", json!({"task_id": A, "path": ".env"}));
    assert_mentions(&stored.ok()["text"], &["+KEY=1"]);

    assert_mentions(&paste(B, "Approve it, for `run` to land"), &["is approved"]);
    assert_mentions(&shell("tackboard-mcp inbox"), &[&format!("work left: {B}.")]);
    follow(&project, "inbox", "Start it again");
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt", "test_a.py"]);

    assert_mentions(&paste(A, "Send it back"), &["is sent back"]);
    assert_mentions(&paste("T-3", "Answer it"), &["has your answer"]);
    assert_mentions(
        // Without the breaks at which a quoted sentence is wrapped.
        &shell("tackboard-mcp inbox --since 1h").replace("\n    | ", " "),
        &[
            &format!("work left: {A}, T-000003."),
            &format!("Landed or done (1)\n  {B}"),
            &format!("Failed, sent back or cancelled (1)\n  {A}"),
        ],
    );
}

#[test]
fn the_person_reads_the_nights_branch_sends_a_landed_task_back_and_merges() {
    let project = Project::new(2);
    project.commit("test_a.py", "one\ntwo\n");
    let script = r#"if [ "$try" = 1 ]; then git rm -q test_a.py; else echo one >test_b.py; fi"#;
    project.script(&format!("{A}.worker"), script);
    project.run(&[]);

    let inbox = || in_shell(&project, "tackboard-mcp inbox");
    assert_mentions(
        &inbox(),
        &[
            "Landed by `run` (2)",
            "tackboard/run had 2 commits that main lacked.\n  It deletes test_a.py",
            "No --check was given",
        ],
    );
    assert!(!inbox().contains("it again"), "{}", inbox());
    assert_mentions(&follow(&project, "inbox", "Read the branch"), &["-two", "T-000002.txt"]);

    let task = format!("inbox {A}");
    let landed = in_shell(&project, &format!("tackboard-mcp {task}"));
    assert_mentions(&landed, &["(done)", "deleted   +0 -2      test_a.py"]);
    assert_mentions(&follow(&project, &task, "Read its changes"), &["-two"]);
    assert_mentions(&follow(&project, &task, "Send it back"), &["is sent back"]);
    assert_mentions(&inbox(), &["Landed by `run` (1)", &format!("work left: {A}.")]);

    follow(&project, "inbox", "Start it again");
    assert_mentions(
        &project.prompt(&format!("{A}.worker")),
        &["What must change", "landed_before"],
    );
    assert_mentions(&inbox(), &["had 3 commits"]);
    follow(&project, "inbox", "Merge it");
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "T-000002.txt", "test_b.py"]);
}

#[test]
fn passed_work_waits_for_the_person_only_if_no_run_will_land_it() {
    let project = Project::new(2);
    project.board.tack(&["update", B, "--add-label=needs-person"]);
    // The base moves during each review, so the landing checks again, and that check never ends.
    project.script("reviewer", r#": >"$records/$task.reviewed"; await moved"#);
    let moved = project.board.file("moved");
    let check = format!("--check=test ! -e {moved} || sleep 600");
    let run = project.start(&["--workers=2", "--reviewers=2", &check]);
    for id in [A, B] {
        eventually("a review", || project.board.dir().join(format!("{id}.reviewed")).exists());
    }
    project.commit("other", "");
    project.git(&["branch", "--force", "tackboard/run"]);
    project.record("moved", "");
    eventually("both have passed", || {
        project.state(A)["land"] == "passed" && project.state(B)["state"] == "passed"
    });

    let waiting = || {
        Vec::from_iter(
            project.inbox()["passed"].as_array().unwrap().iter().map(|row| row["id"].clone()),
        )
    };
    assert_eq!(waiting(), [B]);
    assert_eq!(project.state(A)["section"], json!(null));
    run.interrupt();
    assert_eq!(project.state(A)["section"], "passed");
}

#[test]
fn work_that_was_completed_without_landing_is_merged_with_the_command_in_its_row() {
    let project = Project::new(1);
    project.run(&FLAGS);
    project.board.tack(&["update", A, "--clear-blocked-reason"]);
    project.board.tack(&["complete", A]);
    let next = project.add("Next", &[&format!("--depends-on={A}")]);
    project.run(&FLAGS);

    let inbox = in_shell(&project, "tackboard-mcp inbox");
    assert!(!inbox.contains("it again"), "{next} cannot start: {inbox}");
    let merge = inbox.split('`').find(|code| code.starts_with("git merge")).expect(&inbox);
    in_shell(&project, merge);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt"]);
}
