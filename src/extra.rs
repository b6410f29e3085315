//! What an extra can add to the core. The core calls these hooks, and knows no extra by name.

use std::process::ExitCode;

use futures_util::{
    FutureExt,
    future::{BoxFuture, LocalBoxFuture},
};
use rmcp::model::{MetaObject, Resource, ResourceContents};

use crate::{
    call::{Call, Gateway, Request, Toolset},
    doctor::Report,
    error::{Failure, Fatal},
    guard::Caller,
    mcp::{Context, PromptVariant, Wording},
    settings::Settings,
    tack::{Board, Document, Intent},
    tools::ToolInfo,
};

/// What the program does instead of serving over stdio.
pub type Job<'a> = LocalBoxFuture<'a, Result<ExitCode, Fatal>>;
pub type Advice<'a> = BoxFuture<'a, Option<String>>;

/// An extra sets the fields that it needs, and takes the rest from [`Extra::NONE`].
pub struct Extra {
    /// Adds flags and subcommands. [`Settings::flags`] and [`Settings::subcommand`] read them back.
    pub command_line: fn(clap::Command) -> clap::Command,
    /// Turns its flags back into arguments, for a command line that starts the same server.
    pub to_arguments: fn(&Settings) -> Vec<String>,
    /// Changes the core's settings once they are parsed.
    pub adjust: fn(&mut Settings),
    /// `Some` if the extra handles this command line, as for its own subcommand.
    pub run: fn(&Settings) -> Option<Job<'_>>,
    /// An error stops the server from starting. `doctor` reports the same refusal.
    pub check: fn(&Gateway) -> Result<(), Fatal>,
    /// Adds to `doctor`'s report. There is no gateway if start-up would be refused.
    pub diagnose: fn(&Settings, Option<&Gateway>, &mut Report),

    pub toolsets: &'static [Toolset],
    /// Adds a sentence beside the reply of any tool that writes.
    pub advise: for<'a> fn(&'a Call<'a>, &'a Intent, &'a Document) -> Advice<'a>,
    /// Adds advice to a guard's refusal.
    pub explain_denial: fn(&Settings, &Board, &Intent, Failure) -> Failure,

    /// More ways to word a step of the prompts or the instructions.
    pub wordings: &'static [Wording],
    /// Other steps for a prompt, for callers who have the tools that they need.
    pub prompt_variants: &'static [PromptVariant],
    /// The `_meta` of a tool's listing.
    pub tool_meta: fn(&ToolInfo, &Request, &Context) -> Option<MetaObject>,
    pub resources: fn(&Gateway, &Caller, &Context) -> Vec<Resource>,
    /// `Some` if this URI is one of its resources, and the caller may read it.
    pub read_resource: fn(&Gateway, &Caller, &str) -> Option<ResourceContents>,
}

impl Extra {
    pub const NONE: Self = Self {
        command_line: |command| command,
        to_arguments: |_| Vec::new(),
        adjust: |_| (),
        run: |_| None,
        check: |_| Ok(()),
        diagnose: |_, _, _| (),
        toolsets: &[],
        advise: |_, _, _| async { None }.boxed(),
        explain_denial: |_, _, _, denial| denial,
        wordings: &[],
        prompt_variants: &[],
        tool_meta: |_, _, _| None,
        resources: |_, _, _| Vec::new(),
        read_resource: |_, _, _| None,
    };
}
