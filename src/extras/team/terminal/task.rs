//! How one task is printed: all that a decision on it rests on. `state` is a reply of `task_state`.

use serde_json::{Value, json};

use super::{
    person::{Person, TaskName},
    screen::{Screen, items, text, time, usage, words},
};
use crate::extras::team::notes::{CHECK_LANDING, NEEDS_LANDING};

pub async fn show(screen: &mut Screen, person: &Person, task: &TaskName, state: &Value) {
    let priority = if state["priority"] == "normal" { &Value::Null } else { &state["priority"] };
    let holder = state.get("holder").map(|name| format!("held by {}", text(name)));
    let facts = [words(&state["state"]), text(priority), holder.unwrap_or_default()];
    screen.task(&task.with_id(&state["id"]).to_string(), state, &facts);
    screen.quote(&state["task"]["description"]);
    for id in items(&state["waits_for"]) {
        screen.line(&format!("It waits for {}.", text(id)));
    }

    if let Some(count) = state.get("older_notes") {
        screen.heading(&format!("{count} older notes are left out."));
    }
    // In the order in which they were written, so that a late warning stands after the pass.
    let counting = ["question", "report", "verdict", "approval"].map(|key| state.get(key));
    let mut entries: Vec<_> =
        counting.into_iter().flatten().chain(items(&state["notes"])).collect();
    entries.sort_by_key(|entry| entry["id"].as_u64());
    for entry in entries {
        show_entry(screen, entry);
    }
    if state["state"] == "passed" && state.get("approval").is_some() {
        screen.heading("A note came after the approval, so nothing lands until you approve again.");
    }
    if state["state"] == "in_review" {
        screen.heading("No reviewer has passed this work as it is now.");
    }
    if let Some(why) = state.get("landing_waits") {
        screen.heading("Its landing waits:");
        screen.quote(why);
    }
    if has_label(state, CHECK_LANDING) {
        screen
            .heading(&format!("It stays in the inbox until you remove its label {CHECK_LANDING}."));
    }

    if let Some(checked) = state.get("checked") {
        screen.line("");
        show_checked(screen, "", checked);
    } else if has_label(state, NEEDS_LANDING) && state["status"] == "review" {
        screen.heading("`run` has not checked it yet, so its changes are not known.");
    }
    if let Some(usage) = usage(&state["usage"]) {
        screen.heading(&format!("Used: {usage}"));
    }
    if let Some(command) = diff_command(person, task, state).await {
        screen.heading("Read its changes:");
        screen.command(&command);
    }
}

/// What approving it would do, to be ended by a `?` or a `:`.
pub fn offer_to_approve(state: &Value) -> &'static str {
    if state.get("checked").is_some_and(changes_nothing) {
        "Approve it, with nothing to merge"
    } else if has_label(state, NEEDS_LANDING) {
        "Approve it, for `run` to merge"
    } else {
        "Approve it"
    }
}

pub fn is_asked(state: &Value) -> bool {
    state["state"] == "asked"
}

pub fn is_handed_in(state: &Value) -> bool {
    matches!(state["state"].as_str(), Some("in_review" | "passed" | "approved"))
}

fn changes_nothing(checked: &Value) -> bool {
    items(&checked["files"]).is_empty() && checked["more_files"].as_u64().unwrap_or(0) == 0
}

fn has_label(state: &Value, label: &str) -> bool {
    items(&state["labels"]).iter().any(|own| own == label)
}

fn show_entry(screen: &mut Screen, entry: &Value) {
    let kind = match text(&entry["kind"]).as_str() {
        "report" => "Report",
        "question" => "Question",
        "answer" => "Answer",
        "pass" => "Passed",
        "changes" | "conflict" => "Sent back",
        "approved" => "Approved",
        "amendment" => "Message",
        "split" => "Split",
        "landed" => "Landed",
        _ => "Note",
    };
    let outdated = if entry["outdated"] == true { ", and no longer counts" } else { "" };
    screen.heading(&format!("{kind} by {}, {}{outdated}", text(&entry["by"]), time(&entry["at"])));
    screen.quote(&entry["text"]);
    for one in items(&entry["refs"]) {
        screen.quote(one);
    }
}

/// What `run` found. Names are escaped, since cleaning them could make one file look like another.
pub fn show_checked(screen: &mut Screen, indent: &str, checked: &Value) {
    let escaped = |name: &Value| name.as_str().unwrap_or_default().escape_debug().to_string();
    let result = match text(&checked["check"]).as_str() {
        "passed" => "The check passed.",
        "flaky" => "The check passed at the second try.",
        "failed" => "The check failed.",
        _ => "No check was run.",
    };
    let (lead, end) = if changes_nothing(checked) {
        ("It changes nothing in", ".")
    } else {
        ("Its changes to", ":")
    };
    screen.line_around(&format!("{indent}{result} {lead} "), &escaped(&checked["base"]), end);
    for file in items(&checked["files"]) {
        let size = if file["binary"] == true {
            "binary".into()
        } else {
            format!("+{} -{}", file["added"], file["removed"])
        };
        let facts = format!("{indent}  {:8}  {size:9}  ", text(&file["change"]));
        screen.line_around(&facts, &escaped(&file["path"]), "");
    }
    if let Some(more_files @ 1..) = checked["more_files"].as_u64() {
        screen.line(&format!("{indent}  and {more_files} more"));
    }
}

async fn diff_command(person: &Person, task: &TaskName, state: &Value) -> Option<String> {
    let would_show_nothing =
        state["status"] == "done" || state.get("checked").is_some_and(changes_nothing);
    if would_show_nothing || !person.may_call("task_diff") {
        return None;
    }
    let diff = person.call_about(task, "task_diff", json!({})).await.ok()?;
    let command = text(diff.get("command")?);
    let Some(dir) = &person.settings().dir else { return Some(command) };
    let in_dir = shell_words::join(["git", "-C", &dir.to_string_lossy()]);
    Some(command.replacen("git", &in_dir, 1))
}

/// The decisions that fit the task's state and the person's role.
pub fn next_commands(screen: &mut Screen, person: &Person, task: &TaskName, state: &Value) {
    let task = task.with_id(&state["id"]);
    let seen = state["seen"].to_string();
    if is_asked(state) && person.may_call("answer") {
        screen.heading("Answer it:");
        screen.command(&person.command("answer", &task, &["--seen", &seen, "Your answer"]));
    }
    if is_handed_in(state) && state["state"] != "approved" && person.may_call("approve") {
        screen.heading(&format!("{}:", offer_to_approve(state)));
        screen.command(&person.command("approve", &task, &["--seen", &seen]));
    }
    if is_handed_in(state) && person.may_call("verdict") {
        screen.heading("Send it back:");
        screen.command(&person.command("send-back", &task, &["--seen", &seen, "What must change"]));
    }
}
