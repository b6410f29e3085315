//! `inbox`: what waits for a person, on every board that the caller may see.

mod activity;
mod fit;
mod row;

use std::{collections::HashMap, num::NonZeroUsize};

use futures_util::future::join_all;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    cache,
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
const DEFAULT_ACTIVITY_LINES: usize = 100;
const ACTIVITY_LINES_PER_ROW: usize = 10;

/// How the reply lists a section.
#[derive(Clone, Copy)]
struct Listing {
    section: Section,
    key: &'static str,
}

const SECTIONS: [Listing; 7] = [
    Listing { section: Section::Questions, key: "questions" },
    Listing { section: Section::Passed, key: "passed" },
    Listing { section: Section::Stuck, key: "stuck" },
    Listing { section: Section::Landing, key: "landing" },
    Listing { section: Section::Unreviewed, key: "unreviewed" },
    Listing { section: Section::Stale, key: "stale" },
    Listing { section: Section::Filed, key: "filed" },
];

/// The keys of the reply's other lists.
const RUNS: &str = "runs";
const CHANGED: &str = "changed";
const WORKING: &str = "working";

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

/// What is asked of each board.
#[derive(Clone, Copy)]
struct Query {
    /// At most so many in each section.
    rows: usize,
    since: Option<Timestamp>,
    /// At most so many in each of the lists that `since` adds.
    activity_lines: usize,
}

/// One list of the reply.
#[derive(Default)]
struct List {
    /// Its entry in `totals`.
    total: usize,
    rows: Vec<(Order, Value)>,
}

/// Where a row comes among those of all boards. Lower numbers come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Order {
    rank: usize,
    seconds: i64,
}

/// By their keys in the reply.
type Lists = HashMap<&'static str, List>;

impl Recipe for Inbox {
    const INFO: ToolInfo = ToolInfo::read("inbox", "List what waits for a person");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let limit = self.limit.map(usize::from);
        let query = Query {
            rows: limit.unwrap_or(DEFAULT_LIMIT),
            since: self.since.as_deref().map(activity::parse_since).transpose()?,
            activity_lines: limit.map_or(DEFAULT_ACTIVITY_LINES, |n| n * ACTIVITY_LINES_PER_ROW),
        };

        let boards = call.on_each_board();
        let results = join_all(boards.iter().map(|call| of_board(call, query))).await;
        let mut lists = Lists::new();
        let mut errors = Vec::new();
        for (result, call) in results.into_iter().zip(&boards) {
            match result {
                Ok(own) => merge(&mut lists, own),
                Err(error) if boards.len() == 1 => return Err(error),
                Err(error) => {
                    errors.push(json!({"board": call.board.name, "error": error.error()}));
                }
            }
        }

        let mut inbox = json!({"document": "inbox", "actor": call.actor, "totals": {}});
        let mut take = |key| lists.remove(key).unwrap_or_default();
        for key in SECTIONS.map(|listing| listing.key).into_iter().chain([RUNS]) {
            take(key).add_to(&mut inbox, key, query.rows);
        }
        if !errors.is_empty() {
            inbox["errors"] = errors.into();
        }
        let was_shortened = limit.is_none() && fit::shorten(&mut inbox);
        if let Some(since) = query.since {
            inbox["since"] = json!(since);
            take(CHANGED).add_to(&mut inbox, CHANGED, query.activity_lines);
            inbox[WORKING] = take(WORKING).first(query.activity_lines);
        }
        say_what_is_left_out(&mut inbox, was_shortened);
        Ok(Document::own(inbox))
    }
}

async fn of_board(call: &Call<'_>, query: Query) -> Result<Lists, StepError> {
    let cache::Tasks { open, closed_to_check } = cache::read_tasks(call).await?;
    let viewer = Viewer::of(call);
    let runs = Runs::of(call).await;
    let mut lists = Lists::new();

    let all = open.iter().chain(closed_to_check.iter());
    let placed: Vec<_> = all.map(|state| (viewer.section(state), &**state)).collect();
    for Listing { section, key, .. } in SECTIONS {
        let in_section = placed.iter().filter(|(own, _)| *own == Some(section));
        let mut states: Vec<&State> = in_section.map(|(_, state)| *state).collect();
        states.sort_by_key(|state| (Order::of_task(section, state), &state.task.id));
        let row = |state| {
            (Order::of_task(section, state), row::row(call, &viewer, &runs, section, state))
        };
        let total = states.len();
        let rows = states.into_iter().take(query.rows).map(row).collect();
        lists.insert(key, List { total, rows });
    }

    let mut run_list = List::default();
    for run in runs.rows(call.board.name.as_deref(), &open, query.since) {
        // Only those that wait for the person are counted, and they come first.
        run_list.total += usize::from(run.waits_for_person);
        let rank = if run.waits_for_person { 0 } else { 1 };
        run_list.rows.push((Order { rank, ..Order::newest_first(run.since) }, run.json));
    }
    lists.insert(RUNS, run_list);

    if let Some(since) = query.since {
        let changed = activity::changed(call, &open, &runs, since, query.activity_lines).await?;
        lists.insert(CHANGED, changed);
        lists.insert(WORKING, activity::working(call, &open, &runs));
    }
    Ok(lists)
}

fn merge(all: &mut Lists, of_one_board: Lists) {
    for (key, list) in of_one_board {
        let merged = all.entry(key).or_default();
        merged.total += list.total;
        merged.rows.extend(list.rows);
    }
}

fn say_what_is_left_out(inbox: &mut Value, was_shortened: bool) {
    let mut rows = 0;
    for (key, total) in inbox["totals"].as_object().into_iter().flatten() {
        rows += total.as_u64().unwrap_or(0).saturating_sub(row_count(inbox, key) as u64);
    }
    if rows > 0 || was_shortened {
        let texts = if was_shortened { ", and the ends of texts marked …" } else { "" };
        inbox["left_out"] = format!("{rows} rows{texts}. A `limit` gives more.").into();
    }
}

fn row_count(inbox: &Value, key: &str) -> usize {
    inbox[key].as_array().map_or(0, Vec::len)
}

impl List {
    fn add_to(self, inbox: &mut Value, key: &str, max_rows: usize) {
        inbox["totals"][key] = self.total.into();
        inbox[key] = self.first(max_rows);
    }

    fn first(mut self, count: usize) -> Value {
        self.rows.sort_by_key(|(order, _)| *order);
        self.rows.into_iter().take(count).map(|(_, row)| row).collect()
    }
}

impl Order {
    fn oldest_first(time: Timestamp) -> Self {
        Self { rank: 0, seconds: time.as_second() }
    }

    fn newest_first(time: Timestamp) -> Self {
        Self { rank: 0, seconds: -time.as_second() }
    }

    /// Filed tasks are most urgent first, and all the others oldest first.
    fn of_task(section: Section, state: &State) -> Self {
        let (urgency, ..) = state.task.rank();
        let rank = if section == Section::Filed { urgency } else { 0 };
        Self { rank, ..Self::oldest_first(row::since(section, state)) }
    }
}
