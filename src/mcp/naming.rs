//! Names the caller of a stdio server that was given no `--agent`, when its client connects.

use std::{path::PathBuf, sync::OnceLock};

use crate::{
    call::{Context, Gateway},
    guard::{Caller, WindowName},
    paths::resolved,
    tack,
};

pub struct Naming {
    boards: Option<Vec<PathBuf>>,
    taken: OnceLock<WindowName>,
}

impl Naming {
    /// `None` if the caller has a name, or cannot write and so needs none.
    pub async fn for_caller(gateway: &Gateway, caller: &Caller) -> Option<Self> {
        if caller.agent.is_some() || !gateway.tools_of(caller).any(|tool| tool.info.writes()) {
            return None;
        }
        Some(Self { boards: board_files(gateway, caller).await, taken: OnceLock::new() })
    }

    /// The first message decides, since the instructions in its reply tell the name.
    pub fn name(&self, context: &Context) -> String {
        let take = || {
            let client = context.client_info().map(|client| client.name).unwrap_or_default();
            WindowName::take(&client, self.boards.as_deref())
        };
        self.taken.get_or_init(take).name.clone()
    }
}

/// `None` unless it is certain now which files the caller will write to.
async fn board_files(gateway: &Gateway, caller: &Caller) -> Option<Vec<PathBuf>> {
    // A tool that takes a path can switch to any board.
    if gateway.tools_of(caller).any(|tool| tool.info.local_only) {
        return None;
    }
    let mut files = Vec::new();
    for board in gateway.boards_of(caller) {
        let file = tack::locate(&gateway.launcher, &board).await?.path;
        if !file.exists() && !gateway.settings.init {
            return None;
        }
        files.push(resolved(&file));
    }
    // Two names may lead to one file, which can be locked only once.
    files.sort();
    files.dedup();
    Some(files)
}
