//! A made-up project, and what its agents did before the person looked.

use serde_json::{Value, json};

use crate::client::Client;

const IMPORT_REPORT: &str = "\
The importer now streams the file, so memory stays flat on large exports.

## What changed

- `import::read` yields rows one at a time
- A bad row is reported with its line number, and the rest still load

| File | Before | After |
|---|---|---|
| 1,000 rows | 14 MB | 9 MB |
| 1,000,000 rows | 2.1 GB | 11 MB |

```sh
cargo test import::
```";

fn plan() -> Value {
    let task = |key: &str, title: &str, priority: &str, depends_on: &[&str], description: &str| {
        let status = if priority == "low" { "backlog" } else { "ready" };
        json!({"key": key, "title": title, "priority": priority, "status": status, "depends_on": depends_on, "description": description})
    };
    json!([
        task(
            "schema",
            "Design the bookmarks table",
            "urgent",
            &[],
            "One row a bookmark, with tags in a table of their own."
        ),
        task(
            "import",
            "Import bookmarks from CSV",
            "high",
            &["schema"],
            "Read the CSV that other bookmark tools export.\n\nDone when a file of **a million rows** loads, and a bad row does not stop the rest."
        ),
        task(
            "dupes",
            "Merge duplicate bookmarks",
            "high",
            &["schema"],
            "The same page is often saved twice, with different tags."
        ),
        task(
            "search",
            "Search by title and tag",
            "normal",
            &["schema"],
            "`GET /search?q=` answers within 50 ms on 100,000 bookmarks."
        ),
        task("icons", "Fetch and cache site icons", "normal", &[], "Keep each icon for a week."),
        task(
            "limit",
            "Rate-limit the public API",
            "normal",
            &[],
            "60 requests a minute for each key."
        ),
        task("export", "Export to HTML", "normal", &[], "In the format that browsers import."),
        task("dead", "Flag dead links", "normal", &[], "Check each link once a month."),
        task(
            "progress",
            "Show progress while importing",
            "normal",
            &["import"],
            "A bar, and the count of rows skipped."
        ),
        task(
            "guide",
            "Write the migration guide",
            "normal",
            &["import", "dupes"],
            "For people who come from another tool."
        ),
        task(
            "release",
            "Release 1.0",
            "low",
            &["guide", "search"],
            "Tag it, and publish the notes."
        ),
        task(
            "keys",
            "Add keyboard shortcuts",
            "low",
            &[],
            "`/` to search, `n` for a new bookmark."
        ),
    ])
}

pub fn do_initial_work(planner: &mut Client, [one, two]: &mut [Client; 2], reviewer: &mut Client) {
    planner.call("create_many", json!({"tasks": plan()})).ok();
    let take_and = |agent: &mut Client, stage: &str, tool: &str, mut arguments: Value| {
        arguments["task_id"] =
            agent.call("take", json!({"stage": stage})).ok()["task"]["id"].take();
        agent.call(tool, arguments).ok();
    };
    let mut pass = |reason: &str| {
        take_and(reviewer, "review", "verdict", json!({"verdict": "pass", "reason": reason}));
    };
    take_and(one, "work", "hand_in", json!({"report": "Added the migration and its rollback."}));
    pass("It applies and rolls back cleanly.");
    let passed = planner.call("inbox", json!({})).ok()["passed"][0].take();
    planner.call("approve", json!({"task_id": passed["id"], "seen": passed["seen"]})).ok();

    let refs = ["commit:4f1c9ab", "path:src/import.rs"];
    take_and(one, "work", "hand_in", json!({"report": IMPORT_REPORT, "refs": refs}));
    pass("Loaded a million rows. The three broken ones were reported, and the rest went in.");
    let question =
        "Two bookmarks differ only by `utm_source`. Should I **merge** them, or **keep both**?";
    take_and(two, "work", "ask", json!({"question": question}));
    let report = "Search uses an FTS5 index, and takes 12 ms on 100,000 bookmarks.\n\nAccents are ignored, so `cafe` finds *Café*.";
    take_and(two, "work", "hand_in", json!({"report": report}));
    let description = "Deleting a tag leaves its rows in `bookmark_tags`.";
    let bug = json!({"title": "Deleted tags stay in search", "description": description, "priority": "urgent"});
    two.call("create", bug).ok();
}
