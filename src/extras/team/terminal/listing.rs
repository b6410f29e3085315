//! How `inbox` prints the tool's reply: the runs, what waits, and what became of each task.

use serde_json::Value;

use super::{
    person::TaskName,
    screen::{Screen, items, text, time, usage, words},
    task,
};

/// Each list's key in the reply, and its heading.
const SECTIONS: [(&str, &str); 7] = [
    ("questions", "Questions"),
    ("passed", "Passed, and waiting for your approval"),
    ("stuck", "Sent back three times or more"),
    ("landing", "Trouble with landing"),
    ("unreviewed", "Not yet reviewed"),
    ("stale", "Stale"),
    ("filed", "Filed by agents"),
];

/// Each `outcome` of a task that has changed, and its heading.
const OUTCOMES: [(&str, &str); 4] = [
    ("landed", "Landed or done"),
    ("waits_for_person", "Waiting for you"),
    ("failed", "Failed, sent back or cancelled"),
    ("in_progress", "In progress or not begun"),
];

pub fn show(screen: &mut Screen, inbox: &Value) {
    let runs = items(&inbox["runs"]);
    for run in runs.iter().filter(|run| run["waits_for_person"] == true) {
        show_run(screen, run);
    }
    for (key, heading) in SECTIONS {
        let rows = items(&inbox[key]);
        if !rows.is_empty() {
            screen.heading(&format!("{heading} ({} of {})", rows.len(), inbox["totals"][key]));
        }
        for row in rows {
            show_row(screen, key, row);
        }
    }
    if SECTIONS.iter().any(|(key, _)| !items(&inbox[key]).is_empty()) {
        screen.heading("Add a task's id to this command to read it, and to decide on it.");
    }
    for broken in items(&inbox["errors"]) {
        let cause = text(&broken["error"]["message"]);
        screen.heading(&format!("{} cannot be read: {cause}", text(&broken["board"])));
    }
    if screen.is_empty() {
        screen.line("Nothing waits for you.");
    }
    for run in runs.iter().filter(|run| run["waits_for_person"] != true) {
        show_run(screen, run);
    }
    if inbox.get("since").is_some() {
        show_changed(screen, inbox);
        show_working(screen, items(&inbox["working"]));
    }
}

fn show_run(screen: &mut Screen, run: &Value) {
    let board = run["board"].as_str().map(|name| format!(" on {name}")).unwrap_or_default();
    let since = time(&run["since"]);
    let state = match words(&run["state"]).as_str() {
        "stopped" => format!("stopped at {since}"),
        state => format!("is {state} (started {since})"),
    };
    screen.heading(&format!("Run `{}`{board} {state}", text(&run["name"])));
    for problem in items(&run["problems"]) {
        screen.quote(&problem["why"]);
        if problem.get("last_line").is_some() {
            screen.line("  The last line of its output:");
            screen.quote(&problem["last_line"]);
        }
        if let Some(until) = problem.get("until") {
            screen.line(&format!("  It tries again at {}.", time(until)));
        }
    }
    for agent in items(&run["agents"]) {
        let last_wrote = match agent.get("last_wrote") {
            Some(at) => format!(", last wrote {}", time(at)),
            None => String::new(),
        };
        screen.line(&format!(
            "  {}  {}  ({} since {}{last_wrote})",
            text(&agent["task_id"]),
            text(&agent["name"]),
            text(&agent["stage"]),
            time(&agent["since"]),
        ));
    }
    if let Some(usage) = usage(&run["usage"]) {
        screen.line(&format!("  Used: {usage}"));
    }
}

fn show_row(screen: &mut Screen, section: &str, row: &Value) {
    let since = format!("since {}", time(&row["since"]));
    task_line(
        screen,
        row,
        &[text(&row["by"]), text(&row["priority"]), text(&row["status"]), since],
    );
    for needed in items(&row["needs"]) {
        screen.line(&format!("    It needs {}, which is cancelled.", text(needed)));
    }
    for key in ["question", "verdict", "report", "description"] {
        screen.quote(&row[key]);
    }
    match (section, text(&row["why"]).as_str()) {
        ("stale", "needs_cancelled") => {}
        ("stale", _) => screen.line("    Its agent seems to be gone."),
        (_, "overdue") => screen.line("    It is approved, and nothing has landed it yet."),
        _ => screen.quote(&row["why"]),
    }
    for one in items(&row["refs"]) {
        screen.quote(one);
    }
    if let Some(notes) = row.get("notes") {
        screen.line("    Notes, newest first:");
        screen.quote(notes);
    }
    if let Some(checked) = row.get("checked") {
        task::show_checked(screen, "    ", checked);
    }
    if let Some(url) = row.get("url") {
        screen.line(&format!("    {}", text(url)));
    }
}

fn show_changed(screen: &mut Screen, inbox: &Value) {
    let changed = items(&inbox["changed"]);
    let since = time(&inbox["since"]);
    let total = &inbox["totals"]["changed"];
    screen.heading(&format!("Changed since {since} ({} of {total})", changed.len()));
    for (outcome, heading) in OUTCOMES {
        let rows: Vec<_> = changed.iter().filter(|row| row["outcome"] == outcome).collect();
        if !rows.is_empty() {
            screen.heading(&format!("{heading} ({})", rows.len()));
        }
        for row in rows {
            let last = format!("last by {} at {}", text(&row["by"]), time(&row["at"]));
            let author = match row.get("author") {
                Some(author) if *author != row["by"] => format!("work by {}", text(author)),
                _ => String::new(),
            };
            task_line(screen, row, &[words(&row["state"]), last, author]);
            if let Some(usage) = usage(&row["usage"]) {
                screen.line(&format!("    Used: {usage}"));
            }
        }
    }
}

fn show_working(screen: &mut Screen, rows: &[Value]) {
    if !rows.is_empty() {
        screen.heading("Working now");
    }
    for row in rows {
        task_line(screen, row, &[text(&row["by"]), format!("since {}", time(&row["since"]))]);
    }
}

fn task_line(screen: &mut Screen, row: &Value, facts: &[String]) {
    screen.task(&format!("  {}", TaskName::of_row(row)), row, facts);
}
