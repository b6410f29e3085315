//! What a tool is. Its declaration gives its schema, its hints, its parser and its tack command.

mod arg;
mod args;
mod audit;
mod catalogue;
mod inspect;
mod lenient;
mod plan;
mod shared;
mod twelve;
mod wait;

pub use self::{
    arg::Arg,
    args::Args,
    catalogue::{Catalogue, all},
    lenient::is_name,
    shared::STATUSES,
};
use crate::tack::Version;

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    IdempotentWrite,
    /// An idempotent write that replaces or removes something.
    Overwrite,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// One tack command, whose document is the answer.
    Tack,
    Find,
    Wait,
    CheckUp,
    RecentAudit,
}

#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub effect: Effect,
    pub action: Action,
    pub args: &'static [Arg],
    /// The first tack that has the command.
    pub since: Option<Version>,
    /// The status that the tool itself asks a task to take.
    pub asks_for: Option<&'static str>,
    command: &'static str,
}

impl Tool {
    const fn new(name: &'static str, title: &'static str, effect: Effect) -> Self {
        Self {
            name,
            title,
            about: "",
            effect,
            action: Action::Tack,
            args: &[],
            since: None,
            asks_for: None,
            command: name,
        }
    }

    const fn runs(self, command: &'static str) -> Self {
        Self { command, ..self }
    }

    const fn action(self, action: Action) -> Self {
        Self { action, ..self }
    }

    const fn asks_for(self, status: &'static str) -> Self {
        Self { asks_for: Some(status), ..self }
    }

    const fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    const fn args(self, args: &'static [Arg]) -> Self {
        Self { args, ..self }
    }

    const fn since(self, version: Version) -> Self {
        Self { since: Some(version), ..self }
    }

    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }
}
