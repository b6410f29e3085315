//! The `team` toolset: a day's hand-offs, kept in tack's own fields.
//!
//! No run is atomic. So each tool first writes its note, which records what is meant, and the steps
//! that follow are derived from the board. Whoever comes next can finish them, and none is doubled.

mod answer;
mod approve;
mod ask;
mod changes;
mod create_many;
mod desk;
mod free;
mod hand_in;
pub mod inbox;
mod notify;
mod prompts;
mod remark;
mod story;
mod take;
mod verdict;

use clap::Args;
use futures_util::FutureExt;

use self::inbox::command::Inbox;
use crate::{
    call::{Switch, Tool, Toolset},
    cli::subcommand,
    error::Code,
    extra::Extra,
    guard::Rule,
};

pub const EXTRA: Extra = Extra {
    command_line: |command| {
        TeamFlags::augment_args(command).subcommand(subcommand::<Inbox>("inbox"))
    },
    spelled: |settings| {
        let TeamFlags { notify_cmd } = settings.flags();
        notify_cmd.into_iter().flat_map(|command| ["--notify-cmd".into(), command]).collect()
    },
    run: |settings| Some(settings.subcommand::<Inbox>("inbox")?.run(settings).boxed_local()),
    toolsets: &[Toolset { switch: Switch::Name("team"), tools }],
    wordings: prompts::WORDINGS,
    scripts: prompts::SCRIPTS,
    ..Extra::NONE
};

#[derive(Args)]
struct TeamFlags {
    /// Run this when something waits for a person, with one JSON line on stdin (no shell runs it)
    #[arg(long, global = true, env = "TACKBOARD_MCP_NOTIFY_CMD", value_name = "COMMAND", value_parser = notify::command)]
    notify_cmd: Option<String>,
}

const CONFLICT: Code = Code::ExtraError("adapter_conflict");
const OWN_WORK: Rule = Rule::Extra("own_work");

/// What `inbox` and `changes` stay under, unless a `limit` asks for more.
const DEFAULT_REPLY_BYTES: usize = 3_900;

fn tools() -> Vec<Tool> {
    vec![
        Tool::recipe::<take::Take>(),
        Tool::recipe::<hand_in::HandIn>(),
        Tool::recipe::<ask::Ask>(),
        Tool::recipe::<verdict::Verdict>(),
        Tool::recipe::<inbox::Inbox>(),
        Tool::recipe::<answer::Answer>(),
        Tool::recipe::<approve::Approve>(),
        Tool::recipe::<free::Free>(),
        Tool::recipe::<create_many::CreateMany>(),
        Tool::recipe::<changes::Changes>(),
    ]
}

/// Ends in `…` if it was cut.
fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}
