//! The morning after a run, from a terminal.

use serde_json::json;

use super::project::*;
use crate::support::*;

const FLAGS: [&str; 2] = ["--base=main", "--check=test -e README"];

#[test]
fn the_person_sees_what_a_report_hides_and_decides_with_the_printed_commands() {
    let project = Project::new(3);
    project.commit("test_a.py", "one\ntwo\n");
    project.script(&format!("{A}.worker"), "git rm --quiet test_a.py; echo KEY=1 >.env");
    project.script("T-000003.worker", r#"call ask '"question":"CSV or JSON?"'; exit"#);
    project.run(&FLAGS);

    let shell = |line: &str| {
        let mut shell = project.isolated(project.board.command("sh"));
        passes(shell.args(["-c", line]))
    };
    let paste = |id: &str, heading: &str| {
        let shown = shell(&format!("tackboard-mcp inbox {id}"));
        shell(shown.lines().skip_while(|line| !line.starts_with(heading)).nth(1).expect(&shown))
    };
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
    project.run(&FLAGS);
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt", "test_a.py"]);

    assert_mentions(&paste(A, "Send it back"), &["is sent back"]);
    assert_mentions(&paste("T-3", "Answer it"), &["has your answer"]);
    assert_mentions(
        &shell("tackboard-mcp inbox --since 1h"),
        &[
            &format!("work left: {A}, T-000003."),
            &format!("Landed or done (1)\n  {B}"),
            &format!("Failed, sent back or cancelled (1)\n  {A}"),
        ],
    );
}
