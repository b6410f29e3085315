//! The `team` toolset: a team's hand-offs, kept in tack's own fields.
//!
//! `state` says where a task stands, `rules` decides which steps an action takes from there, and
//! `executor` runs them. The first two are pure functions.

mod advice;
mod briefing;
mod cache;
mod check_record;
pub mod diff;
mod events;
mod executor;
mod history;
mod inbox;
mod notes;
mod notify;
mod plain;
mod prompts;
mod replies;
mod rules;
pub mod run_folder;
mod runs;
mod state;
mod summary;
mod terminal;
#[cfg(test)]
pub mod tests;
mod tools;

use std::num::NonZeroU32;

use clap::Args;
use futures_util::FutureExt;
use serde_json::{Value, json};

pub use self::{
    briefing::briefing,
    cache::{Tasks, read_tasks, read_tasks_as_of},
    check_record::{Change, ChangedFile, CheckRecord, CheckResult, LineCounts},
    events::EventId,
    executor::{Executor, read_state},
    notes::{Kind, NEEDS_LANDING},
    notify::notify,
    plain::plain,
    rules::{Action, Landing},
    state::{Land, Standing, State},
    summary::Viewer,
    terminal::{Decision as DecisionCommand, Inbox as InboxCommand},
};
use crate::{
    call::{Extra, ExtraFlags, Extras, Switch, Toolset},
    error::Code,
    guard::Rule,
    settings::Flag,
};

pub const EXTRA: Extra = Extra {
    toolsets: &[Toolset { switch: Switch::Name("team"), tools: tools::all }],
    advise: |call, intent, document| advice::advise(call, intent, document).boxed(),
    wordings: prompts::WORDINGS,
    prompt_variants: prompts::VARIANTS,
    ..Extra::NONE
};

#[derive(Args, Clone, Default)]
pub struct TeamFlags {
    /// Run this when something waits for a person, with one JSON line on stdin (no shell runs it)
    #[arg(long, global = true, env = "TACKBOARD_MCP_NOTIFY_CMD", value_name = "COMMAND", value_parser = notify::command)]
    pub notify_cmd: Option<String>,

    /// Turn an agent's Nth send-back of a task into a question for a person [default for run: 3]
    #[arg(long, global = true, env = "TACKBOARD_MCP_MAX_ROUNDS", value_name = "N")]
    pub max_rounds: Option<NonZeroU32>,
}

impl TeamFlags {
    pub fn of(extras: &Extras) -> Self {
        let max_rounds = extras.value("--max-rounds").and_then(|rounds| rounds.parse().ok());
        Self { notify_cmd: extras.value("--notify-cmd"), max_rounds }
    }
}

impl ExtraFlags for TeamFlags {
    fn to_flags(&self) -> Vec<Flag> {
        let notify_cmd = Flag::with("--notify-cmd", self.notify_cmd.as_ref());
        notify_cmd.into_iter().chain(Flag::with("--max-rounds", self.max_rounds)).collect()
    }
}

const CONFLICT: Code = Code::ExtraError("adapter_conflict");
const OWN_WORK: Rule = Rule::Extra("own_work");

/// What `inbox` and `changes` stay under, unless a `limit` asks for more.
const DEFAULT_REPLY_BYTES: usize = 3_900;

/// Ends in `…` if it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

/// Also drops empty lists, since every byte of a reply goes into a model's context.
fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
    }
    object
}
