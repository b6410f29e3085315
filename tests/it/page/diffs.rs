//! A diff's way from git to `task_diff`, and the stored samples of its record.

use std::fs;

use serde_json::{Value, json};

use crate::{run::project::*, support::*};

fn diff(person: &mut Client, mut arguments: Value) -> Reply {
    arguments["task_id"] = A.into();
    person.call("task_diff", arguments)
}

/// Every page of one file's diff.
fn pages(person: &mut Client, path: &str) -> Vec<String> {
    let mut pages = Vec::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let mut reply = diff(person, json!({"path": path, "offset": offset})).ok();
        pages.push(reply["text"].as_str().unwrap().into());
        offset = reply["next"].take();
    }
    pages
}

#[test]
fn every_file_of_a_large_change_can_be_read() {
    let project = Project::new(1);
    let lines: String = (1..=300).map(|number| format!("line {number}\n")).collect();
    for (file, text) in [("before", &*lines), ("link", "x\n"), ("z empty", ""), ("z test", "t\n")] {
        project.commit(file, text);
    }
    project.script(
        "worker",
        r#"git mv before after; echo 'diff --git a/x b/x' >>after
        rm 'z empty' 'z test' link; touch 'other empty'; ln -s README link
        head -c 70000000 /dev/zero | tr '\0' x >huge
        seq -f 'a line of a long file, and its number is %g' 3000 >long
        printf '\0' >logo
        for number in $(seq 200); do echo $number >"small $number"; done"#,
    );
    project.run(&["--base=main"]);

    let mut person = project.person();
    let first = diff(&mut person, json!({})).ok();
    let second = diff(&mut person, json!({"offset": first["next"]})).ok();
    assert_eq!(each(&first["files"], "path")[..4], ["z test", "z empty", "long", "link"]);
    assert_eq!((each(&second["files"], "path").len(), second.get("next")), (9, None));
    let files = [&first, &second].map(|reply| reply["files"].as_array().unwrap().clone()).concat();
    let file = |path: &str| files.iter().find(|file| file["path"] == path).unwrap();
    assert_eq!([&file("after")["change"], &file("after")["from"]], ["renamed", "before"]);
    assert_eq!([&file("huge")["cut"], &file("logo")["binary"]], [true, true]);
    assert_eq!(files.iter().filter(|file| file["cut"] == true).count(), 1);

    let renamed = "@@ -298,3 +298,4 @@ line 297\n line 298\n line 299\n line 300\n";
    assert_eq!(pages(&mut person, "after"), [format!("{renamed}+diff --git a/x b/x\n")]);
    assert_mentions(&pages(&mut person, "link")[0], &["-x\n", "mode 120000", "+README"]);
    assert_eq!(pages(&mut person, "z test"), ["@@ -1 +0,0 @@\n-t\n"]);
    let long = pages(&mut person, "long");
    assert_eq!((long.len(), long.concat().lines().count()), (3, 3_001));
    diff(&mut person, json!({"path": "z test", "offset": 99})).error("adapter_invalid_arguments");

    let row = project.inbox()["passed"][0]["checked"].take();
    assert_eq!(each(&row["files"], "path"), ["z test", "z empty", "long", "link"]);
    assert_eq!(row["more_files"], 205);
}

#[test]
fn both_versions_of_the_record_are_read_and_only_by_who_approves() {
    let team = Team::on(Board::with_tasks(1), None);
    let mut owner = team.join("owner", &[]);
    let note = |text: &str, by: &str| team.board.tack(&["note", A, text, "--agent", by]);
    assert_eq!(diff(&mut owner, json!({})).ok(), json!({"document": "task_diff"}));

    let diffs = team.board.dir().join(".tackboard-run/board.db/diffs");
    fs::create_dir_all(&diffs).unwrap();
    fs::copy(in_repo("fixtures/run-diff-v1.json"), diffs.join("T-000001-ab12.json")).unwrap();
    team.board.tack(&["claim", A]);
    note("Report: Fixed a typo\nRef: commit:ab12\nRef: commit:$(reboot)", "ada");
    team.board.tack(&["status", A, "review"]);
    assert_eq!(
        diff(&mut owner, json!({})).ok(),
        json!({"document": "task_diff", "commit": "ab12", "command": "git diff HEAD...ab12"})
    );

    let checked = r#"Checked: commit ab12, merged into "a;b". The check passed."#;
    note(&format!("{checked}\nadded +90000 -0 \"long.txt\"\nFiles left out: 1"), "run-lander");
    let reply = diff(&mut owner, json!({})).ok();
    assert_eq!(reply["command"], "git diff 'a;b...ab12'");
    let files = json!([
        {"path": "long.txt", "change": "added", "added": 90_000, "removed": 0, "bytes": 25, "cut": true},
        {"path": "a b.py", "change": "modified", "added": 1, "removed": 1, "bytes": 22},
    ]);
    assert_eq!(reply["files"], files);
    assert_eq!(pages(&mut owner, "a b.py"), ["@@ -1 +1 @@\n-old\n+new\n"]);

    fs::copy(in_repo("fixtures/run-diff-v2.jsonl"), diffs.join("T-000001-ab12.jsonl")).unwrap();
    let files = diff(&mut owner, json!({})).ok()["files"].take();
    assert_eq!(each(&files, "path"), ["test.py", "long.txt", "a b.py", "new.py", "x.png"]);
    assert_eq!(pages(&mut owner, "test.py"), ["@@ -1 +0,0 @@\n-one\n"]);
    assert_eq!(diff(&mut owner, json!({"path": "long.txt"})).ok()["cut"], true);
    diff(&mut owner, json!({"path": "../runs/night.json"})).error("adapter_invalid_arguments");
    diff(&mut team.join("reviewer", &[]), json!({})).error("adapter_denied");

    fs::remove_dir_all(diffs).unwrap();
    let without = diff(&mut owner, json!({})).ok();
    assert!(without.get("files").is_none() && without["command"].is_string(), "{without}");
    assert_mentions(diff(&mut owner, json!({"path": "a b.py"})).text(), &["no diff"]);

    team.board.tack(&["complete", A, "--agent=run-lander"]);
    note("Landed: It is on a;b.\nRef: commit:cd34", "run-lander");
    assert_eq!(diff(&mut owner, json!({})).ok()["command"], "git show cd34");
}
