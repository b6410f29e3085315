//! The `team` toolset: a team's hand-offs, kept in tack's own fields.
//!
//! `state` says where a task stands, `rules` decides which steps an action takes from there, and
//! `executor` runs them. The first two are pure functions.

mod advice;
mod cache;
mod events;
mod executor;
mod history;
mod inbox;
mod notes;
mod notify;
mod prompts;
mod replies;
mod rules;
mod state;
mod summary;
#[cfg(test)]
mod tests;
mod tools;

use std::num::NonZeroU32;

use clap::Args;
use futures_util::FutureExt;
use serde_json::{Value, json};

use self::inbox::command::Inbox;
// For the extras that build on the team. They may have been deleted.
#[allow(unused_imports)]
pub use self::{
    inbox::command::plain,
    notes::NEEDS_LANDING,
    state::{Land, Phase},
    summary::Summary,
};
use crate::{
    call::{Switch, Toolset},
    cli::subcommand,
    error::Code,
    extra::Extra,
    guard::Rule,
};

pub const EXTRA: Extra = Extra {
    command_line: |command| {
        TeamFlags::augment_args(command).subcommand(subcommand::<Inbox>("inbox"))
    },
    to_arguments: |settings| {
        let TeamFlags { notify_cmd, max_rounds } = settings.flags();
        let flags =
            [("--notify-cmd", notify_cmd), ("--max-rounds", max_rounds.map(|n| n.to_string()))];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.into(), value?]))
            .flatten()
            .collect()
    },
    run: |settings| Some(settings.subcommand::<Inbox>("inbox")?.run(settings).boxed_local()),
    toolsets: &[Toolset { switch: Switch::Name("team"), tools: tools::all }],
    advise: |call, intent, document| advice::advise(call, intent, document).boxed(),
    wordings: prompts::WORDINGS,
    prompt_variants: prompts::VARIANTS,
    ..Extra::NONE
};

#[derive(Args)]
struct TeamFlags {
    /// Run this when something waits for a person, with one JSON line on stdin (no shell runs it)
    #[arg(long, global = true, env = "TACKBOARD_MCP_NOTIFY_CMD", value_name = "COMMAND", value_parser = notify::command)]
    notify_cmd: Option<String>,

    /// Turn an agent's Nth send-back of a task into a question for a person
    #[arg(long, global = true, env = "TACKBOARD_MCP_MAX_ROUNDS", value_name = "N")]
    max_rounds: Option<NonZeroU32>,
}

const CONFLICT: Code = Code::ExtraError("adapter_conflict");
const OWN_WORK: Rule = Rule::Extra("own_work");

/// What `inbox` and `changes` stay under, unless a `limit` asks for more.
const DEFAULT_REPLY_BYTES: usize = 3_900;

/// Ends in `…` if it was cut.
fn clip(text: &str, bytes: usize) -> String {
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
