//! `inbox`: what waits for a person, on every board that the caller may see.

mod activity;
pub mod command;
mod fit;
mod row;

use std::num::NonZeroUsize;

use futures_util::future::join_all;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    cache,
    summary::{Section, Viewer},
};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::ToolInfo,
};

const DEFAULT_LIMIT: usize = 5;
const DEFAULT_ACTIVITY_LINES: usize = 100;
const ACTIVITY_LINES_PER_ROW: usize = 10;

/// Each with its key in the reply, and whether the reply has that key when the section is empty.
const SECTIONS: [(Section, &str, bool); 7] = [
    (Section::Questions, "questions", true),
    (Section::Passed, "passed", true),
    (Section::Stuck, "stuck", false),
    (Section::Landing, "landing", false),
    (Section::Unreviewed, "unreviewed", true),
    (Section::Stale, "stale", true),
    (Section::Filed, "filed", false),
];

/// List what waits for a person: questions, passed work, work that is stuck or does not land,
/// unreviewed work, stale tasks, and tasks that agents filed. Show the person each row's notes too.
#[derive(Deserialize, JsonSchema)]
pub struct Inbox {
    /// Rows of each kind, with whole texts; at most 50. Default: 5, shortened
    #[schemars(range(max = 50))]
    limit: Option<NonZeroUsize>,
    /// Such as 8h, or a time. Adds a line for each task that changed, and who is working
    since: Option<String>,
}

/// One list of the reply. Rows are sorted by their keys.
#[derive(Default)]
struct List {
    total: usize,
    rows: Vec<((usize, i64), Value)>,
}

/// The sections, and then `changed` and `working`.
type Lists = [List; SECTIONS.len() + 2];

impl Recipe for Inbox {
    const INFO: ToolInfo = ToolInfo::read("inbox", "List what waits for a person");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let limit = self.limit.map_or(DEFAULT_LIMIT, Into::into);
        let lines = self.limit.map_or(DEFAULT_ACTIVITY_LINES, |_| limit * ACTIVITY_LINES_PER_ROW);
        let since = self.since.as_deref().map(activity::parse_since).transpose()?;
        let boards = call.on_each_board();
        let of_boards =
            join_all(boards.iter().map(|call| of_board(call, limit, since, lines))).await;
        let (mut all, mut errors) = (Lists::default(), Vec::new());
        for (lists, call) in of_boards.into_iter().zip(&boards) {
            match lists {
                Ok(lists) => all.iter_mut().zip(lists).for_each(|(all, own)| {
                    all.total += own.total;
                    all.rows.extend(own.rows);
                }),
                Err(error) if boards.len() == 1 => return Err(error),
                Err(error) => {
                    errors.push(json!({"board": call.board.name, "error": error.error()}))
                }
            }
        }

        let mut inbox = json!({"document": "inbox", "actor": call.actor, "totals": {}});
        let [sections @ .., changed, working] = all;
        for ((_, name, is_always_there), list) in SECTIONS.into_iter().zip(sections) {
            if is_always_there || list.total > 0 {
                (inbox["totals"][name], inbox[name]) = (list.total.into(), list.first(limit));
            }
        }
        if !errors.is_empty() {
            inbox["errors"] = errors.into();
        }
        let was_shortened = self.limit.is_none() && fit::shorten(&mut inbox);
        if let Some(since) = since {
            (inbox["totals"]["changed"], inbox["since"]) = (changed.total.into(), json!(since));
            (inbox["changed"], inbox["working"]) = (changed.first(lines), working.first(lines));
        }
        let totals = inbox["totals"].as_object().into_iter().flatten();
        let left_out: u64 = totals
            .map(|(name, all)| all.as_u64().unwrap_or(0) - fit::rows(&inbox, name) as u64)
            .sum();
        if left_out > 0 || was_shortened {
            let texts = if was_shortened { ", and the ends of texts marked …" } else { "" };
            inbox["left_out"] = format!("{left_out} rows{texts}. A `limit` gives more.").into();
        }
        Ok(Document::own(inbox))
    }
}

impl List {
    fn first(mut self, count: usize) -> Value {
        self.rows.sort_by_key(|(key, _)| *key);
        self.rows.into_iter().take(count).map(|(_, row)| row).collect()
    }
}

async fn of_board(
    call: &Call<'_>,
    limit: usize,
    since: Option<Timestamp>,
    lines: usize,
) -> Result<Lists, StepError> {
    let cache::Tasks { open, closed_to_check } = cache::read_tasks(call).await?;
    let viewer = Viewer::of(call);
    let all = open.iter().chain(closed_to_check.iter());
    let placed: Vec<_> = all.filter_map(|s| Some((viewer.section(s)?, s))).collect();
    let mut lists = Lists::default();
    let [sections @ .., changed, working] = &mut lists;
    for ((section, ..), list) in SECTIONS.into_iter().zip(sections) {
        let states = placed.iter().filter(|(own, _)| *own == section).map(|(_, state)| {
            // Filed tasks are most urgent first, and all the others oldest first.
            let urgency = if section == Section::Filed { state.task.rank().0 } else { 0 };
            ((urgency, row::since(section, state).as_second()), state)
        });
        let mut states = Vec::from_iter(states);
        states.sort_by_key(|(key, state)| (*key, &state.task.id));
        list.total = states.len();
        let first = states.into_iter().take(limit);
        list.rows =
            first.map(|(key, state)| (key, row::row(call, &viewer, section, state))).collect();
    }
    if let Some(since) = since {
        *changed = activity::changed(call, &open, since, lines).await?;
        *working = activity::working(call, &open);
    }
    Ok(lists)
}
