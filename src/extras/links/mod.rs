//! Links to the person's page. They hold no secret.

use crate::{settings::Settings, tack::Board, tools::values::task_id};

pub struct Links(Option<String>);

impl Links {
    pub fn of(settings: &Settings) -> Self {
        Self(settings.link_base.clone())
    }

    /// `None` without `--link-base`, and for what is no task's id.
    pub fn to_task(&self, board: &Board, id: &str) -> Option<String> {
        let board = board.name.as_ref().map(|name| format!("{name}/")).unwrap_or_default();
        Some(format!("{}/#/task/{board}{}", self.0.as_ref()?, task_id(id)?))
    }
}
