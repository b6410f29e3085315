//! What all calls share: the settings, the tools, the guards, the boards and tack's launcher.

use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Call, Catalogue, Tool, toolset};
use crate::{
    error::{Failure, Fatal},
    guard::{self, Caller, Guard},
    lock,
    settings::Settings,
    tack::{Board, Document, Intent, Launcher},
    tools::ToolInfo,
};

pub struct Gateway {
    pub settings: Settings,
    pub launcher: Launcher,
    pub catalogue: Catalogue,
    pub guard: Guard,
    boards: Mutex<Vec<Arc<Board>>>,
    /// The calls in flight, and other work that may briefly delay the exit.
    pub running: TaskTracker,
}

/// Who is calling, and the signals that can delay the call or end it early.
#[derive(Clone)]
pub struct Request {
    pub caller: Caller,
    /// Stops the call, and its process.
    pub stop: CancellationToken,
    /// Ends only a wait for work, because the client has finished or the server is stopping.
    pub stop_waiting: CancellationToken,
    /// True while the client has many unread replies. No tack runs for it until it reads them.
    pub is_behind: Option<watch::Receiver<bool>>,
}

impl Request {
    pub fn new(caller: Caller, stop: CancellationToken) -> Self {
        Self { caller, stop_waiting: stop.child_token(), stop, is_behind: None }
    }
}

impl Gateway {
    /// An error says why a server with these settings cannot start.
    pub fn new(settings: &Settings) -> Result<Arc<Self>, Fatal> {
        let catalogue = toolset::catalogue(settings)?;
        Ok(Arc::new(Self {
            boards: Mutex::new(settings.served_boards()?),
            guard: guard::load(settings, &catalogue.all())?,
            launcher: Launcher::new(settings),
            running: TaskTracker::new(),
            settings: settings.clone(),
            catalogue,
        }))
    }

    /// Calls a tool. `None` if there is no such tool. `to_reply` may refuse a document that is too
    /// large, so it runs before the outcome goes into the audit log.
    pub async fn call<T>(
        self: &Arc<Self>,
        request: &Request,
        name: &str,
        arguments: &Map<String, Value>,
        to_reply: impl FnOnce(Document) -> Result<T, Failure>,
    ) -> Option<Result<T, Failure>> {
        self.running.track_future(Call::tool(self, request, name, arguments, to_reply)).await
    }

    /// The guards' decision, with whatever the extras add to a refusal.
    pub fn admits(
        &self,
        caller: &Caller,
        tool: &ToolInfo,
        board: &Board,
        intent: &Intent,
    ) -> Result<(), Failure> {
        let (settings, extras) = (&self.settings, self.settings.extras.iter());
        self.guard.admits(caller, tool, intent).map_err(|denial| {
            extras.fold(denial, |denial, extra| {
                (extra.explain_denial)(settings, board, intent, denial)
            })
        })
    }

    pub fn tools_of(&self, caller: &Caller) -> impl Iterator<Item = &Tool> {
        self.catalogue.tools().filter(|tool| self.guard.offers(caller, &tool.info, None))
    }

    /// Whether `tool` is served to `caller`, who may ask it for `status`.
    pub fn offers(&self, caller: &Caller, tool: &str, status: Option<&str>) -> bool {
        self.catalogue.tool(tool).is_some_and(|tool| self.guard.offers(caller, &tool.info, status))
    }

    /// The first is the caller's default.
    pub fn boards_of(&self, caller: &Caller) -> Vec<Arc<Board>> {
        lock(&self.boards).iter().filter(|board| caller.sees(board)).cloned().collect()
    }

    pub fn board_names(&self, caller: &Caller) -> Vec<String> {
        self.boards_of(caller).iter().filter_map(|board| board.name.clone()).collect()
    }

    /// Replaces the board of the same name. Running calls keep the old one.
    pub fn attach(&self, board: Arc<Board>) {
        let mut boards = lock(&self.boards);
        boards.iter_mut().filter(|old| old.name == board.name).for_each(|old| *old = board.clone());
    }

    /// Waits until every call has ended, and is recorded.
    pub async fn drain(&self) {
        self.running.close();
        self.running.wait().await;
    }
}
