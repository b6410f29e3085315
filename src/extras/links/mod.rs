//! `--link-base`: links to the person's page, in replies and refusals. They hold no secret.

use clap::Args;

use crate::{
    call::{Extra, ExtraFlags, Extras, Gateway},
    error::Failure,
    extras::urls::{self, UrlFlag},
    guard::Rule,
    settings::Flag,
    tack::{Board, Intent},
    tools::values::task_id,
};

const FLAG: &str = "--link-base";

pub const EXTRA: Extra = Extra { explain_denial: with_link, ..Extra::NONE };

#[derive(Args, Clone, Default)]
pub struct Links {
    /// Where the person's page is; replies then carry links to it
    #[arg(long, global = true, env = "TACKBOARD_MCP_LINK_BASE", value_name = "URL", value_parser = UrlFlag(link_base))]
    pub link_base: Option<String>,
}

impl ExtraFlags for Links {
    fn to_flags(&self) -> Vec<Flag> {
        Vec::from_iter(Flag::with(FLAG, self.link_base.as_ref()))
    }
}

impl Links {
    pub fn of(gateway: &Gateway) -> Self {
        Self::given(&gateway.extras)
    }

    pub fn given(extras: &Extras) -> Self {
        Self { link_base: extras.value(FLAG) }
    }

    /// `None` without `--link-base`, or if `id` is not a task's id.
    pub fn to_task(&self, board: &Board, id: &str) -> Option<String> {
        let board = board.name.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
        Some(format!("{}/#/task/{board}{}", self.link_base.as_ref()?, task_id(id)?))
    }
}

/// When a role may not act on a task, adds a link at which a person can do it.
fn with_link(gateway: &Gateway, board: &Board, intent: &Intent, denial: Failure) -> Failure {
    let is_by_role = [Rule::Tools, Rule::Statuses, Rule::Moves, Rule::Force]
        .iter()
        .any(|rule| denial.details.get("rule").is_some_and(|named| *named == rule.to_string()));
    let task = intent.task.as_ref().filter(|_| is_by_role);
    match task.and_then(|id| Links::of(gateway).to_task(board, id)) {
        Some(url) => denial
            .adding(&format!("Leave this decision to a person, and give them {url}"))
            .detail("url", url),
        None => denial,
    }
}

fn link_base(text: &str) -> Result<String, &'static str> {
    Ok(urls::trimmed(&urls::base(text)?).into())
}
