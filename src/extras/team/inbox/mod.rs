//! `inbox`: what waits for a person, on every board that the caller may see.

mod activity;
mod fit;
pub mod reply;
mod row;

use std::{cmp::Reverse, num::NonZeroUsize};

use futures_util::future::join_all;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use self::reply::{About, BrokenBoard, Reply};
use super::{
    cache,
    replies::compact,
    runs::Runs,
    state::State,
    summary::{Section, Viewer},
};
use crate::{
    call::{Call, Recipe, StepError},
    tack::Document,
    tools::ToolInfo,
};

const DEFAULT_LIMIT: usize = 5;
pub const MAX_LIMIT: usize = 50;
const DEFAULT_ACTIVITY_LINES: usize = 100;
const ACTIVITY_LINES_PER_ROW: usize = 10;

/// List what waits for a person: questions, passed work, work that is stuck or does not land,
/// unreviewed work, stale tasks, and tasks that agents filed. Show the person each row's notes too.
#[derive(Deserialize, JsonSchema)]
pub struct Inbox {
    /// Rows of each kind, with whole texts; at most 50. Default: 5, shortened
    #[schemars(range(max = MAX_LIMIT))]
    limit: Option<NonZeroUsize>,
    /// Such as 8h, or a time. Adds a line for each task that changed, and who is working
    since: Option<String>,
}

/// What is asked of each board.
#[derive(Clone, Copy)]
struct Query {
    /// At most so many in each section.
    rows: usize,
    since: Option<Timestamp>,
    /// At most so many in each of the lists that `since` adds.
    activity_lines: usize,
}

impl Recipe for Inbox {
    const INFO: ToolInfo = ToolInfo::read("inbox", "List what waits for a person");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let limit = self.limit.map(usize::from);
        let query = Query {
            rows: limit.unwrap_or(DEFAULT_LIMIT),
            since: self.since.as_deref().map(activity::parse_since).transpose()?,
            activity_lines: limit.map_or(DEFAULT_ACTIVITY_LINES, |n| n * ACTIVITY_LINES_PER_ROW),
        };

        let mut inbox = Reply {
            document: "inbox".into(),
            actor: call.actor.map(Into::into),
            since: query.since,
            ..Reply::default()
        };
        let boards = call.on_each_board();
        let results = join_all(boards.iter().map(|call| of_board(call, query))).await;
        for (result, call) in results.into_iter().zip(&boards) {
            let own = match result {
                Ok(own) => own,
                Err(error) if boards.len() == 1 => return Err(error),
                Err(error) => {
                    let board = call.board.name.clone();
                    inbox.errors.push(BrokenBoard { board, error: error.error() });
                    Reply::default()
                }
            };
            merge(&mut inbox, own, query);
        }

        let was_shortened = limit.is_none() && fit::shorten(&mut inbox);
        let rows = inbox.rows_left_out();
        if rows > 0 || was_shortened {
            let texts = if was_shortened { ", and the ends of texts marked …" } else { "" };
            inbox.left_out = Some(format!("{rows} rows{texts}. A `limit` gives more."));
        }
        Ok(Document::own(compact(&inbox)))
    }
}

async fn of_board(call: &Call<'_>, query: Query) -> Result<Reply, StepError> {
    let tasks = cache::read_tasks(call).await?;
    let viewer = Viewer::of(call);
    let runs = Runs::of(call).await;
    let mut inbox = Reply::default();

    let mut waiting = Vec::new();
    for state in tasks.open.iter().chain(tasks.closed_to_check.iter()) {
        if let Some(section) = viewer.section(state, &runs) {
            waiting.push((section, state));
        }
    }
    waiting.sort_by_cached_key(|(section, state)| {
        (row::rank(*section, state), section.beginning(state).map(|entry| entry.id))
    });
    for (section, state) in waiting {
        *inbox.totals.sections.entry(section).or_default() += 1;
        let rows = inbox.sections.entry(section).or_default();
        if rows.len() < query.rows {
            rows.push(row::row(call, &viewer, &runs, section, state));
        }
    }

    inbox.runs = runs.rows(call, &tasks, query.since);
    inbox.totals.runs = inbox.runs.iter().filter(|run| run.waits_for_person).count();

    if let Some(since) = query.since {
        let (total, changed) =
            activity::changed(call, &tasks.open, &runs, since, query.activity_lines).await?;
        inbox.totals.changed = Some(total);
        inbox.changed = Some(changed);
        inbox.working = Some(activity::working(call, &tasks.open, &runs));
    }
    Ok(inbox)
}

/// Adds one board's lists, and keeps the first rows of each. Every section is there afterwards.
fn merge(all: &mut Reply, mut board: Reply, query: Query) {
    for section in Section::ALL {
        let total = board.totals.sections.remove(&section).unwrap_or(0);
        *all.totals.sections.entry(section).or_default() += total;
        let more = board.sections.remove(&section).unwrap_or_default();
        let rows = all.sections.entry(section).or_default();
        keep_first(rows, more, query.rows, |row| (row.rank, row.since));
    }
    all.totals.runs += board.totals.runs;
    keep_first(&mut all.runs, board.runs, query.rows, |run| {
        Reverse((run.waits_for_person, run.since))
    });
    if query.since.is_some() {
        *all.totals.changed.get_or_insert(0) += board.totals.changed.unwrap_or(0);
        let lines = query.activity_lines;
        let changed = board.changed.unwrap_or_default();
        keep_first(all.changed.get_or_insert_default(), changed, lines, |line| Reverse(line.at));
        let working = board.working.unwrap_or_default();
        keep_first(all.working.get_or_insert_default(), working, lines, |line| line.since);
    }
}

fn keep_first<T, K: Ord>(list: &mut Vec<T>, more: Vec<T>, count: usize, order: fn(&T) -> K) {
    list.extend(more);
    list.sort_by_key(order);
    list.truncate(count);
}

fn about(call: &Call<'_>, State { task, .. }: &State) -> About {
    About { board: call.board.name.clone(), id: task.id.clone(), title: task.title.clone() }
}
