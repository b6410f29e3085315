//! What a row says of its task.

use serde_json::{Value, json};

use super::{Section, since};
use crate::{
    call::Call,
    extras::{
        links::Links,
        team::{
            desk::without_nulls,
            remark::Kind,
            story::{Story, question},
        },
        toolsets::tasks::Task,
    },
};

const NOTES: usize = 5;

/// `needs` are its cancelled prerequisites.
pub(super) fn row(
    call: &Call<'_>,
    section: Section,
    task: &Task,
    story: &Story,
    needs: Vec<String>,
) -> Value {
    let (verdict, report) = (story.verdict(), story.latest(Kind::Report));
    let holder = task.claimed_by.as_ref();
    let (by, key, text, at) = match section {
        Section::Questions => {
            let by = story.blocked_by.as_ref().map(|(by, _)| by);
            (by, "question", question(task), Some(story.blocked_at))
        }
        // A warning counts whether it came before the pass or after it.
        Section::Passed => (
            verdict.map(|pass| &pass.by),
            "verdict",
            verdict.map(|pass| &*pass.text),
            report.map(|report| report.id),
        ),
        Section::Unreviewed => (
            story.author.as_ref(),
            "report",
            report.map(|report| &*report.text),
            report.map(|report| report.id),
        ),
        Section::Stale if !needs.is_empty() => {
            (None, "why", Some("needs_cancelled"), Some(story.seen()))
        }
        Section::Stale if holder.is_some() => {
            (holder, "why", Some("claimed"), holder.and_then(|by| story.claims.get(by).copied()))
        }
        Section::Stale => (task.assignee.as_ref(), "why", Some("assigned"), Some(story.seen())),
    };
    without_nulls(json!({
        "board": call.board.name,
        "id": task.id,
        "title": task.title,
        "seen": story.seen(),
        "by": by,
        "since": since(section, task),
        key: text,
        "needs": (section == Section::Stale).then_some(needs),
        "notes": notes_after(story, at.unwrap_or(0)),
        "reviewer": holder.filter(|_| section == Section::Unreviewed),
        "url": Links::of(&call.gateway.settings).to_task(&call.board, &task.id),
    }))
}

/// What else was said, which the row's `seen` covers too. Newest first, since ends may be cut.
fn notes_after(story: &Story, event: u64) -> Option<String> {
    let later =
        story.remarks.iter().rev().filter(|remark| remark.id > event && remark.kind != Kind::Pass);
    let mut lines: Vec<_> = later
        .map(|remark| format!("{}: {}{}", remark.by, remark.kind.prefix(), remark.text))
        .collect();
    if lines.len() > NOTES {
        let earlier = format!("… and {} earlier", lines.len() - NOTES);
        lines.splice(NOTES.., [earlier]);
    }
    (!lines.is_empty()).then(|| lines.join("\n\n"))
}
