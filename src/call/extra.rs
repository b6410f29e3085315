//! What an extra adds to a server. The command line hands the core a list of these, so the core
//! knows no extra by name.

use futures_util::{FutureExt, future::BoxFuture};
use rmcp::{
    RoleServer,
    model::{MetaObject, Resource, ResourceContents},
    service::RequestContext,
};

use super::{Call, Gateway, Request, Tool};
use crate::{
    error::Failure,
    guard::Caller,
    settings::{Flag, Settings},
    tack::{Board, Document, Intent},
    tools::ToolInfo,
};

/// What the client has said about itself and about one request.
pub type Context = RequestContext<RoleServer>;
type Advice<'a> = BoxFuture<'a, Option<String>>;

/// An extra sets the fields that it needs, and takes the rest from [`Extra::NONE`].
pub struct Extra {
    pub toolsets: &'static [Toolset],
    /// Adds a sentence beside the reply of any tool that writes.
    pub advise: for<'a> fn(&'a Call<'a>, &'a Intent, &'a Document) -> Advice<'a>,
    /// Adds advice to a guard's refusal.
    pub explain_denial: fn(&Gateway, &Board, &Intent, Failure) -> Failure,

    /// More ways to word a step of the prompts, the instructions or advice.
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

/// Tools that are turned on together. A tool may be in several toolsets.
pub struct Toolset {
    pub switch: Switch,
    pub tools: fn() -> Vec<Tool>,
}

pub enum Switch {
    /// Its name in `--toolsets`.
    Name(&'static str),
    /// Another flag, whose presence turns it on.
    Flag(&'static str),
}

/// What `--toolsets` accepts, besides `all`.
pub fn toolset_names(extras: &[Extra]) -> Vec<&'static str> {
    let name = |toolset: &Toolset| match toolset.switch {
        Switch::Name(name) => Some(name),
        Switch::Flag(_) => None,
    };
    extras.iter().flat_map(|extra| extra.toolsets).filter_map(name).collect()
}

/// One way to word a step of a prompt, of the instructions or of advice.
pub struct Wording {
    step: &'static str,
    needs: &'static [&'static str],
    status: Option<&'static str>,
    text: &'static str,
}

impl Wording {
    /// `text` is the wording of `step` for a caller who has every tool in `needs`.
    pub const fn new(
        step: &'static str,
        needs: &'static [&'static str],
        text: &'static str,
    ) -> Self {
        Self { step, needs, status: None, text }
    }

    /// The caller must also be allowed to set this status with the `status` tool.
    pub const fn setting(self, status: &'static str) -> Self {
        Self { status: Some(status), ..self }
    }
}

/// Steps that replace those of the named prompt, for a caller who has every tool in `needs`.
pub struct PromptVariant {
    pub prompt: &'static str,
    pub needs: &'static [&'static str],
    pub steps: &'static [&'static str],
}

/// The parsed flags of an extra whose tools need them during a call.
pub trait ExtraFlags {
    /// The flags that would start another server with the same values.
    fn to_flags(&self) -> Vec<Flag>;
}

/// The extras of one server, and those of their flags that are set.
#[derive(Clone)]
pub struct Extras {
    pub all: &'static [Extra],
    flags: Vec<Flag>,
}

impl Extras {
    pub fn new(all: &'static [Extra]) -> Self {
        Self { all, flags: Vec::new() }
    }

    /// Each of `flags` replaces any earlier one of its name.
    pub fn with(mut self, flags: impl ExtraFlags) -> Self {
        for flag in flags.to_flags() {
            self.flags.retain(|earlier| earlier.name != flag.name);
            self.flags.push(flag);
        }
        self
    }

    /// The value of one of the extras' flags. This is how an extra reads its own flags during a call.
    pub fn value(&self, name: &str) -> Option<String> {
        self.flags.iter().find(|flag| flag.name == name)?.value.clone()
    }

    /// The first wording of `step` for which `may(tool, status)` allows all that it needs. The extras'
    /// wordings are tried before those in `core`, since the extras' tools do more.
    pub fn wording(
        &self,
        step: &str,
        core: &'static [Wording],
        may: impl Fn(&str, Option<&str>) -> bool,
    ) -> Option<&'static str> {
        let is_usable = |wording: &Wording| {
            wording.needs.iter().all(|tool| may(tool, None))
                && wording.status.is_none_or(|status| may("status", Some(status)))
        };
        let mut all = self.all.iter().rev().flat_map(|extra| extra.wordings).chain(core);
        all.find(|wording| wording.step == step && is_usable(wording)).map(|wording| wording.text)
    }

    /// Every flag that would start a server with these extras and `settings`.
    pub fn flags_with(&self, settings: &Settings) -> Vec<Flag> {
        let mut all = settings.to_flags();
        all.extend(self.flags.iter().cloned());
        all.sort_by_key(Flag::is_switch);
        all
    }
}
