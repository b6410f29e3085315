//! How one task is printed: all that a decision on it rests on.

use serde::Deserialize;
use serde_json::json;

use super::{
    person::{Person, TaskName},
    screen::{Screen, escaped, one_line, round, time, words},
};
use crate::extras::{
    team::{
        check_record::{CheckRecord, LineCounts},
        notes::{Kind, NEEDS_LANDING},
        state::Phase,
        tools::task_state::{EntryRow, Reply},
    },
    toolsets::tasks::Status,
};

pub async fn show(screen: &mut Screen, person: &Person, task: &TaskName, state: &Reply) {
    let summary = &state.summary;
    let facts = [
        Some(words(summary.state)),
        Some(summary.priority.clone()).filter(|priority| priority != "normal"),
        summary.holder.as_ref().map(|name| format!("held by {name}")),
        round(summary.round),
    ];
    screen.task(&task.with_id(&summary.id).to_string(), &summary.title, &facts);
    screen.quote(&state.task.description);
    for id in &summary.waits_for {
        screen.line(&format!("It waits for {}.", one_line(id)));
    }

    if let Some(count) = state.older_notes {
        screen.heading(&format!("{count} older notes are left out."));
    }
    // In the order in which they were written, so that a late warning stands after the pass.
    let counting = [&state.question, &state.report, &state.verdict, &state.approval];
    let mut entries: Vec<_> = counting.into_iter().flatten().chain(&state.notes).collect();
    entries.sort_by_key(|entry| entry.id);
    for entry in entries {
        show_entry(screen, entry);
    }
    if summary.state == Phase::Passed && state.approval.is_some() {
        screen.heading("A note came after the approval, so nothing lands until you approve again.");
    }
    if summary.state == Phase::InReview {
        screen.heading("No reviewer has passed this work as it is now.");
    }
    if let Some(why) = &summary.landing_waits {
        screen.heading("Its landing waits:");
        screen.quote(why);
    }

    if let Some(checked) = &state.checked {
        screen.line("");
        show_checked(screen, "", checked);
    } else if has_label(state, NEEDS_LANDING) && summary.status == Status::Review {
        screen.heading("`run` has not checked it yet, so its changes are not known.");
    }
    if let Some(usage) = state.usage {
        screen.heading(&format!("Used: {usage}"));
    }
    if let Some(command) = diff_command(person, task, state).await {
        screen.advise("Read its changes", &command);
    }
}

pub fn has_label(state: &Reply, label: &str) -> bool {
    state.summary.labels.iter().any(|own| own.eq_ignore_ascii_case(label))
}

fn show_entry(screen: &mut Screen, entry: &EntryRow) {
    let kind = match entry.kind {
        Kind::Report => "Report",
        Kind::Question => "Question",
        Kind::Answer => "Answer",
        Kind::AnsweredQuestion => "The question, as recorded",
        Kind::Pass => "Passed",
        Kind::Changes | Kind::Conflict => "Sent back",
        Kind::Approval => "Approved",
        Kind::Amendment => "Message",
        Kind::Split => "Split",
        Kind::Landed => "Landed",
        Kind::Mismatch => "Trouble with its landing, found",
        _ => "Note",
    };
    let outdated = if entry.outdated { ", and no longer counts" } else { "" };
    screen.heading(&format!("{kind} by {}, {}{outdated}", one_line(&entry.by), time(entry.at)));
    screen.quote_each(entry.text.iter().chain(&entry.refs));
}

/// What `run` found.
pub fn show_checked(screen: &mut Screen, indent: &str, checked: &CheckRecord) {
    let (lead, end) = if checked.file_count() == 0 {
        ("It changes nothing in", ".")
    } else {
        ("Its changes to", ":")
    };
    let result = checked.check.sentence();
    screen.line_around(&format!("{indent}{result} {lead} "), &escaped(&checked.base), end);
    for file in &checked.files {
        let size = match file.lines {
            Some(LineCounts { added, removed }) => format!("+{added} -{removed}"),
            None => "binary".into(),
        };
        let names = match &file.from {
            Some(from) => format!("{} -> {}", escaped(from), escaped(&file.path)),
            None => escaped(&file.path),
        };
        screen.line_around(&format!("{indent}  {:8}  {size:9}  ", file.change.word()), &names, "");
    }
    if checked.more_files > 0 {
        screen.line(&format!("{indent}  and {} more", checked.more_files));
    }
}

async fn diff_command(person: &Person, task: &TaskName, state: &Reply) -> Option<String> {
    #[derive(Deserialize)]
    struct Overview {
        command: Option<String>,
    }
    // Once work is merged by hand, its diff against the base is empty.
    let has_landed = state.notes.iter().any(|note| note.kind == Kind::Landed);
    let would_show_nothing = (state.summary.status == Status::Done && !has_landed)
        || state.checked.as_ref().is_some_and(|checked| checked.file_count() == 0);
    if would_show_nothing || !person.may_call("task_diff") {
        return None;
    }
    let diff: Overview = person.call_about(task, "task_diff", json!({})).await.ok()?;
    let command = diff.command?;
    let Some(dir) = &person.settings().dir else { return Some(command) };
    let in_dir = shell_words::join(["git", "-C", &dir.to_string_lossy()]);
    Some(command.replacen("git", &in_dir, 1))
}
