//! `inbox`: what waits for a person, on every board that the caller may see.

pub mod command;
mod fit;
mod row;

use std::{
    collections::{HashMap, HashSet},
    num::NonZeroUsize,
};

use futures_util::future::{join_all, try_join_all};
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    fit::{rows, shorten},
    row::row,
};
use super::story::{Story, is_parked_as_passed, question};
use crate::{
    call::{Call, Recipe, StepError},
    extras::toolsets::tasks::{self, Task},
    tack::{Command, Document},
    tools::ToolInfo,
};

const DEFAULT_LIMIT: usize = 5;
/// tack's own default for `stale_claim_after`.
const STALE_AFTER: SignedDuration = SignedDuration::from_hours(2);

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Questions,
    Passed,
    Unreviewed,
    Stale,
}

const SECTIONS: [(Section, &str); 4] = [
    (Section::Questions, "questions"),
    (Section::Passed, "passed"),
    (Section::Unreviewed, "unreviewed"),
    (Section::Stale, "stale"),
];

/// List what waits for a person, oldest first: questions, passed work, unreviewed work, and stale
/// tasks, whose agent seems gone or that need a cancelled one. Show the person each row's notes too.
#[derive(Deserialize, JsonSchema)]
pub struct Inbox {
    /// Rows of each kind, with whole texts; at most 50. Default: 5, shortened
    #[schemars(range(max = 50))]
    limit: Option<NonZeroUsize>,
}

/// A board's share: each section's total, and its oldest rows.
type Share = [(usize, Vec<Value>); 4];

impl Recipe for Inbox {
    const INFO: ToolInfo = ToolInfo::read("inbox", "List what waits for a person");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let limit = self.limit.map_or(DEFAULT_LIMIT, Into::into);
        let boards = call.on_each_board();
        let (mut all, mut errors) = (Share::default(), Vec::new());
        for (share, call) in
            join_all(boards.iter().map(|call| share(call, limit))).await.into_iter().zip(&boards)
        {
            match share {
                Ok(share) => all
                    .iter_mut()
                    .zip(share)
                    .for_each(|(all, own)| *all = (all.0 + own.0, [&all.1[..], &own.1].concat())),
                Err(error) if boards.len() == 1 => return Err(error),
                Err(error) => {
                    errors.push(json!({"board": call.board.name, "error": error.error()}))
                }
            }
        }
        let mut inbox = json!({"document": "inbox", "actor": call.actor, "totals": {}});
        for ((_, name), (total, mut rows)) in SECTIONS.into_iter().zip(all) {
            rows.sort_by(|a, b| a["since"].as_str().cmp(&b["since"].as_str()));
            rows.truncate(limit);
            (inbox["totals"][name], inbox[name]) = (total.into(), rows.into());
        }
        if !errors.is_empty() {
            inbox["errors"] = errors.into();
        }
        let was_shortened = self.limit.is_none() && shorten(&mut inbox);
        let left_out: u64 = SECTIONS
            .iter()
            .map(|(_, name)| {
                inbox["totals"][name].as_u64().unwrap_or(0) - rows(&inbox, name) as u64
            })
            .sum();
        if left_out > 0 || was_shortened {
            let texts = if was_shortened { ", and the ends of texts marked …" } else { "" };
            inbox["left_out"] = format!("{left_out} rows{texts}. A `limit` gives more.").into();
        }
        Ok(Document::own(inbox))
    }
}

async fn share(call: &Call<'_>, limit: usize) -> Result<Share, StepError> {
    // Before the list, so that `seen` is never newer than what a row shows.
    let mut stories = Story::recent(call).await?;
    let mut tasks = tasks::list(call, Command::new("list")).await?;
    let cancelled: HashSet<_> = tasks
        .iter()
        .filter(|task| task.status == "cancelled")
        .map(|task| task.id.clone())
        .collect();
    let needs = |task: &Task| -> Vec<String> {
        let unmet = task.depends_on.iter().filter(|_| !task.dependency_ready);
        unmet.filter(|id| cancelled.contains(*id)).cloned().collect()
    };
    tasks.retain(Task::is_open);
    let stale_after = stale_after(call);

    let sorted = |stories: &HashMap<String, Story>| {
        SECTIONS.map(|(section, _)| {
            let belongs = |task: &&Task| {
                belongs(section, task, stories.get(&task.id), stale_after)
                    || (section == Section::Stale && !needs(task).is_empty())
            };
            let mut tasks: Vec<_> = tasks.iter().filter(belongs).collect();
            tasks.sort_by_key(|task| (since(section, task), &task.id));
            tasks
        })
    };
    // A story can move its task to another section, and so bring one more row into view.
    let mut read = HashSet::new();
    for _ in 0..2 {
        let shown = sorted(&stories)
            .into_iter()
            .flat_map(|tasks| tasks.into_iter().take(limit))
            .map(|task| &task.id);
        let is_untold = |id: &&String| stories.get(*id).is_none_or(|story| story.author.is_none());
        let untold: Vec<_> = shown.filter(is_untold).filter(|id| read.insert(*id)).collect();
        let told = try_join_all(untold.iter().map(|id| Story::of(call, id))).await?;
        stories.extend(untold.into_iter().cloned().zip(told));
    }
    let sections = sorted(&stories);
    Ok(std::array::from_fn(|at| {
        let told =
            sections[at].iter().take(limit).filter_map(|task| Some((task, stories.get(&task.id)?)));
        (
            sections[at].len(),
            told.map(|(task, story)| row(call, SECTIONS[at].0, task, story, needs(task))).collect(),
        )
    }))
}

fn since(section: Section, task: &Task) -> &String {
    task.claimed_at.as_ref().filter(|_| section == Section::Stale).unwrap_or(&task.updated_at)
}

fn belongs(
    section: Section,
    task: &Task,
    story: Option<&Story>,
    stale_after: SignedDuration,
) -> bool {
    let is_in_review = task.status == "review" && question(task).is_none();
    let has_passed = || {
        story
            .filter(|story| story.author.is_some())
            .map_or(is_parked_as_passed(task), Story::has_passed)
    };
    let is_old = |time: &str| {
        time.parse().is_ok_and(|time| Timestamp::now().duration_since(time) >= stale_after)
    };
    match section {
        Section::Questions => question(task).is_some(),
        Section::Passed => is_in_review && has_passed(),
        Section::Unreviewed => is_in_review && !has_passed(),
        Section::Stale => match &task.claimed_at {
            Some(claimed) => task.claim_stale.unwrap_or_else(|| is_old(claimed)),
            None => {
                (task.eligible || task.reviewable)
                    && task.assignee.is_some()
                    && is_old(&task.updated_at)
            }
        },
    }
}

fn stale_after(call: &Call<'_>) -> SignedDuration {
    let configured = crate::tack::config_file(&call.gateway.launcher)
        .and_then(|file| file.get("stale_claim_after")?.trim().parse::<Span>().ok());
    configured
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
        .unwrap_or(STALE_AFTER)
}
