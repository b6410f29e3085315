//! What all calls share: the settings, the tools, the guards, the boards and tack's launcher.
//!
//! A tool is *served* if the settings turn it on, and *offered* to a caller whose role has it. A call
//! is *admitted* if it may also run at this moment, with these arguments.

use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Extras, Tool, Wording, catalogue::Catalogue};
use crate::{
    error::{Code, Failure, Fatal},
    guard::{Caller, Guard, Rule},
    lock,
    settings::{Flag, Settings},
    tack::{Board, Intent, Launcher},
    tools::ToolInfo,
};

pub struct Gateway {
    pub settings: Settings,
    pub extras: Extras,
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

    /// A stop drops `work`, which kills its process.
    pub(super) async fn unless_stopped<T, E: From<Failure>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let stopped = "The call was cancelled, or the server is stopping.";
        match self.stop.run_until_cancelled(work).await {
            Some(outcome) => outcome,
            None => Err(Failure::new(Code::Cancelled, stopped).into()),
        }
    }

    pub(super) async fn client_caught_up(&self) {
        if let Some(mut is_behind) = self.is_behind.clone() {
            let _ = is_behind.wait_for(|is_behind| !is_behind).await;
        }
    }
}

impl Gateway {
    /// An error says why a server with these settings cannot start.
    pub fn new(settings: &Settings, extras: &Extras) -> Result<Arc<Self>, Fatal> {
        Self::build(settings, extras, Vec::new(), Launcher::new(settings), Board::all_of(settings)?)
    }

    /// A second gateway in this process, for callers who need other tools or guards. It has those of
    /// `settings`, and shares our boards and our warm parent.
    /// Each of `own_tools` is served in place of the usual tool of its name.
    pub fn sibling(&self, settings: &Settings, own_tools: Vec<Tool>) -> Result<Arc<Self>, Fatal> {
        let boards = lock(&self.boards).clone();
        Self::build(settings, &self.extras, own_tools, self.launcher.sibling(), boards)
    }

    fn build(
        settings: &Settings,
        extras: &Extras,
        own_tools: Vec<Tool>,
        launcher: Launcher,
        boards: Vec<Arc<Board>>,
    ) -> Result<Arc<Self>, Fatal> {
        let catalogue = Catalogue::new(settings, extras, own_tools)?;
        Ok(Arc::new(Self {
            settings: settings.clone(),
            extras: extras.clone(),
            launcher,
            guard: Guard::new(settings, &catalogue.all())?,
            catalogue,
            boards: Mutex::new(boards),
            running: TaskTracker::new(),
        }))
    }

    /// The flags that would start another server like this one.
    pub fn flags(&self) -> Vec<Flag> {
        self.extras.flags_with(&self.settings)
    }

    /// The guards' decision, with whatever the extras add to a refusal.
    pub fn admits(
        &self,
        caller: &Caller,
        tool: &ToolInfo,
        board: &Board,
        intent: &Intent,
    ) -> Result<(), Failure> {
        let Err(mut denial) = self.guard.admits(caller, tool, intent) else { return Ok(()) };
        for extra in self.extras.all {
            denial = (extra.explain_denial)(self, board, intent, denial);
        }
        Err(denial)
    }

    /// The tools that `caller` is offered.
    pub fn tools_of(&self, caller: &Caller) -> impl Iterator<Item = &Tool> {
        self.catalogue.tools().filter(|tool| self.guard.offers(caller, &tool.info, None))
    }

    /// Whether `tool` is served to `caller`, who may ask it for `status`.
    pub fn offers(&self, caller: &Caller, tool: &str, status: Option<&str>) -> bool {
        self.catalogue.tool(tool).is_some_and(|tool| self.guard.offers(caller, &tool.info, status))
    }

    /// The text for one `step` of a prompt or of advice, in a [`Wording`] that names only what
    /// `caller` is offered. `core` has the wordings to use if no extra has one.
    pub fn wording(
        &self,
        caller: &Caller,
        step: &str,
        core: &'static [Wording],
    ) -> Option<&'static str> {
        self.extras.wording(step, core, |tool, status| self.offers(caller, tool, status))
    }

    /// The boards that `caller` may see. The first is its default.
    pub fn boards_of(&self, caller: &Caller) -> Vec<Arc<Board>> {
        lock(&self.boards).iter().filter(|board| caller.sees(board)).cloned().collect()
    }

    pub fn default_board(&self, caller: &Caller) -> Result<Arc<Board>, Failure> {
        let first = self.boards_of(caller).into_iter().next();
        first.ok_or_else(|| caller.denied(Rule::Boards, "You have no board here"))
    }

    pub fn board_names(&self, caller: &Caller) -> Vec<String> {
        self.boards_of(caller).iter().filter_map(|board| board.name.clone()).collect()
    }

    /// Replaces the board of the same name. Running calls keep the old one.
    pub fn attach(&self, board: Arc<Board>) {
        if let Some(old) = lock(&self.boards).iter_mut().find(|old| old.name == board.name) {
            *old = board;
        }
    }

    /// Waits until every call has ended, and is recorded.
    pub async fn drain(&self) {
        self.running.close();
        self.running.wait().await;
    }
}
