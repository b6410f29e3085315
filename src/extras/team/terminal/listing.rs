//! How `inbox` prints the tool's reply: the runs, what waits, and what became of each task.

use jiff::Timestamp;

use super::{
    person::{Fault, Person, TaskName},
    runs,
    screen::{Screen, one_line, round, time, words},
    task,
};
use crate::extras::team::{
    inbox::{
        MAX_LIMIT,
        reply::{About, Outcome, Quote, Reply, Row, Why, Working},
    },
    summary::{Section, StaleCause},
};

const OUTCOMES: [(Outcome, &str); 4] = [
    (Outcome::Landed, "Landed or done"),
    (Outcome::WaitsForPerson, "Waiting for you"),
    (Outcome::Failed, "Failed, sent back or cancelled"),
    (Outcome::InProgress, "In progress or not begun"),
];

fn heading(section: Section) -> &'static str {
    match section {
        Section::Questions => "Questions",
        Section::Passed => "Passed, and waiting for your approval",
        Section::Stuck => "Sent back three times or more",
        Section::Landing => "Trouble with landing",
        Section::Unreviewed => "Not yet reviewed",
        Section::Stale => "Stale",
        Section::Filed => "Filed by agents",
    }
}

/// `limit` is the one that `inbox` was read with.
pub fn show(screen: &mut Screen, person: &Person, inbox: &Reply, limit: usize) {
    let (pressing, quiet): (Vec<_>, Vec<_>) =
        inbox.runs.iter().partition(|run| run.waits_for_person || run.branch.is_some());
    for run in pressing {
        runs::show(screen, person, run);
    }
    let mut is_cut = false;
    for (section, rows) in inbox.sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        let total = inbox.totals.sections.get(section).copied().unwrap_or_default();
        is_cut |= total > rows.len();
        screen.heading(&format!("{} ({} of {total})", heading(*section), rows.len()));
        for row in rows {
            show_row(screen, person, row);
        }
    }
    if is_cut && limit < MAX_LIMIT {
        screen
            .advise("List more", &person.command(&["inbox"], &["--limit", &MAX_LIMIT.to_string()]));
    }
    for broken in &inbox.errors {
        let board = broken.board.as_deref().unwrap_or_default();
        screen.heading(&format!("{board} cannot be read: {}", Fault::of(&broken.error).message()));
    }
    if screen.is_empty() {
        screen.line("Nothing waits for you.");
    }
    for run in quiet {
        runs::show(screen, person, run);
    }
    if let Some(since) = inbox.since {
        show_changed(screen, inbox, since);
        show_working(screen, inbox.working.as_deref().unwrap_or_default());
    }
}

fn show_row(screen: &mut Screen, person: &Person, row: &Row) {
    let facts = [
        row.by.clone(),
        row.priority.clone(),
        row.status.map(|status| status.to_string()),
        Some(format!("since {}", time(row.since))),
        round(row.round),
    ];
    task_line(screen, &row.task, &facts);
    for needed in &row.needs {
        screen.line(&format!("    It needs {}, which is cancelled.", one_line(needed)));
    }
    let Quote { question, verdict, report, description, why } = &row.quote;
    screen.quote_each([question, verdict, report, description].into_iter().flatten());
    match why {
        None | Some(Why::Stale(StaleCause::NeedsCancelled)) => {}
        Some(Why::Stale(_)) => screen.line("    Its agent seems to be gone."),
        Some(Why::Overdue) => screen.line("    It is approved, and nothing has landed it yet."),
        Some(Why::Written(why)) => screen.quote(why),
    }
    screen.quote_each(&row.refs);
    if let Some(notes) = &row.notes {
        screen.line("    Notes, newest first:");
        screen.quote(notes);
    }
    if let Some(checked) = &row.checked {
        task::show_checked(screen, "    ", checked);
    }
    if let Some(url) = &row.url {
        screen.line(&format!("    {}", one_line(url)));
    }
    if person.may_call("task_state") {
        screen.line(&format!("    Read it: {}", person.command_to_read(&name_of(&row.task))));
    }
}

fn show_changed(screen: &mut Screen, inbox: &Reply, since: Timestamp) {
    let changed = inbox.changed.as_deref().unwrap_or_default();
    let total = inbox.totals.changed.unwrap_or_default();
    screen.heading(&format!("Changed since {} ({} of {total})", time(since), changed.len()));
    for (outcome, heading) in OUTCOMES {
        let rows: Vec<_> = changed.iter().filter(|row| row.outcome == outcome).collect();
        if !rows.is_empty() {
            screen.heading(&format!("{heading} ({})", rows.len()));
        }
        for row in rows {
            let author = row.author.as_ref().filter(|author| **author != row.by);
            let facts = [
                Some(words(row.state)),
                Some(format!("last by {} at {}", row.by, time(row.at))),
                author.map(|author| format!("work by {author}")),
                round(row.round),
            ];
            task_line(screen, &row.task, &facts);
            if let Some(usage) = row.usage {
                screen.line(&format!("    Used: {usage}"));
            }
        }
    }
}

fn show_working(screen: &mut Screen, rows: &[Working]) {
    if !rows.is_empty() {
        screen.heading("Working now");
    }
    for Working { task, by, since, .. } in rows {
        task_line(screen, task, &[Some(by.clone()), Some(format!("since {}", time(*since)))]);
    }
}

fn task_line(screen: &mut Screen, task: &About, facts: &[Option<String>]) {
    screen.task(&format!("  {}", name_of(task)), &task.title, facts);
}

fn name_of(task: &About) -> TaskName {
    TaskName::new(task.board.as_ref(), &task.id)
}
