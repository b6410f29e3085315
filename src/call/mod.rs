//! The one path that every call takes, whether for a tool, a resource or a completion.

mod advice;
mod catalogue;
mod init;
mod parse;
mod path;
mod runner;

use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{
    catalogue::{Catalogue, Toolsets},
    runner::{Call, Plan, Recipe, StepError},
};
use crate::{
    guard::{Caller, Guard},
    lock,
    settings::Settings,
    tack::{Board, Launcher, Source},
};

pub type Tool = crate::tools::Tool<Plan>;

pub struct Gateway {
    pub settings: Settings,
    pub launcher: Launcher,
    pub catalogue: Catalogue,
    pub guard: Guard,
    boards: Mutex<Vec<Arc<Board>>>,
    running: TaskTracker,
}

/// Who is calling, and what can hold the call up or end it early.
#[derive(Clone)]
pub struct Request {
    pub caller: Caller,
    /// Stops the call, and its process.
    pub stop: CancellationToken,
    /// Stops only a wait: the client or the server is about to go.
    pub stop_waiting: CancellationToken,
    /// True while the client is behind with its replies. No tack runs for it until it catches up.
    pub is_behind: Option<watch::Receiver<bool>>,
}

impl Request {
    pub fn new(caller: Caller, stop: CancellationToken) -> Self {
        Self { caller, stop_waiting: stop.child_token(), stop, is_behind: None }
    }
}

impl Gateway {
    pub fn new(settings: Settings, guard: Guard, toolsets: &'static Toolsets) -> Arc<Self> {
        let board = |name, db| Arc::new(Board::new(name, db, Source::Settings));
        let named = settings
            .boards
            .iter()
            .map(|named| board(Some(named.name.clone()), Some(named.db.clone())));
        let unnamed = settings.boards.is_empty().then(|| board(None, settings.db.clone()));
        Arc::new(Self {
            boards: Mutex::new(named.chain(unnamed).collect()),
            catalogue: Catalogue::new(&settings, toolsets),
            launcher: Launcher::new(&settings),
            running: TaskTracker::new(),
            settings,
            guard,
        })
    }

    pub fn tools_of(&self, caller: &Caller) -> impl Iterator<Item = &'static Tool> {
        self.catalogue.tools().filter(|tool| self.guard.offers(caller, &tool.info, None))
    }

    pub fn offers(&self, caller: &Caller, tool: &str, status: Option<&str>) -> bool {
        self.catalogue.tool(tool).is_some_and(|tool| self.guard.offers(caller, &tool.info, status))
    }

    /// The first is the caller's default.
    pub fn boards_of(&self, caller: &Caller) -> Vec<Arc<Board>> {
        let boards = lock(&self.boards);
        boards.iter().filter(|board| caller.sees(board)).cloned().collect()
    }

    /// Takes the place of the board with that name. Calls in flight keep the old one.
    pub fn attach(&self, board: Arc<Board>) {
        let mut boards = lock(&self.boards);
        boards.iter_mut().filter(|old| old.name == board.name).for_each(|old| *old = board.clone());
    }

    /// Waits until every call has ended, and is recorded.
    pub async fn settled(&self) {
        self.running.close();
        self.running.wait().await;
    }
}
