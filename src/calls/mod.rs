//! The one path that every call takes, whether for a tool, a resource or a completion: parse, build
//! the command, run tack, shape the answer.

mod advice;
mod checkup;
mod find;
mod init;
mod wait;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{checkup::Level, find::Listing};
use crate::{
    error::{Code, Failure},
    settings::Settings,
    tack::{Command, Document, Tack},
    tools::{Action, Args, Catalogue, Tool},
};

pub struct Gateway {
    pub tack: Tack,
    pub catalogue: Catalogue,
    running: TaskTracker,
    board_exists: OnceCell<()>,
}

pub struct Call {
    pub tool: &'static Tool,
    pub arguments: Map<String, Value>,
    /// Ends the call, and its process.
    pub cancel: CancellationToken,
    /// Ends only a wait: the client or the server is about to go.
    pub leaving: CancellationToken,
}

pub struct Answer {
    pub document: Document,
    pub advice: Option<String>,
}

/// A call on its way.
struct Run<'a> {
    gateway: &'a Gateway,
    call: &'a Call,
    args: Args,
    actor: Option<String>,
    /// Whether tack may have changed the board.
    writing: AtomicBool,
}

impl Gateway {
    pub fn new(settings: Settings) -> Self {
        Self {
            catalogue: Catalogue::new(&settings),
            tack: Tack::new(settings),
            running: TaskTracker::new(),
            board_exists: OnceCell::new(),
        }
    }

    /// `shape` makes the reply, and is part of the call because it too can fail after a write.
    pub async fn call<T>(
        &self,
        call: &Call,
        shape: impl FnOnce(Answer) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let _running = self.running.token();
        let (args, valid) =
            Args::parse(call.tool, &self.catalogue.args(call.tool), &call.arguments);
        let actor = self.tack.settings.agent.as_ref().map(|agent| match args.text("sub_agent") {
            Some(sub_agent) => format!("{agent}:{sub_agent}"),
            None => agent.clone(),
        });
        let run = Run { gateway: self, call, args, actor, writing: AtomicBool::new(false) };
        // Cancelling drops the future, and with it the process.
        let answer =
            call.cancel.run_until_cancelled(run.answer(valid)).await.unwrap_or_else(|| {
                Err(Failure::new(
                    Code::Cancelled,
                    "The call was cancelled, or the server is stopping.",
                ))
            });
        answer.and_then(shape).map_err(|failure| {
            let started = run.writing.load(Relaxed) && failure.code != Code::TackNotFound;
            if started { failure.outcome_unknown() } else { failure }
        })
    }

    /// Waits until every call has ended.
    pub async fn settled(&self) {
        self.running.close();
        self.running.wait().await;
    }
}

impl Run<'_> {
    async fn answer(&self, valid: Result<(), Failure>) -> Result<Answer, Failure> {
        let Self { gateway, args, .. } = self;
        valid?;
        if self.actor.is_none() && args.text("sub_agent").is_some() {
            return Err(Failure::argument("sub_agent", "needs an agent: set TACKBOARD_AGENT"));
        }
        gateway.ensure_board().await;
        let document = match args.tool.action {
            Action::Tack => self.tack(args.command()).await?,
            Action::Find => find::view(args, self.tack(find::command(args)).await?)?,
            Action::Wait => self.wait().await?,
            Action::CheckUp => {
                Document::own(json!(gateway.check_up("board_info", self.actor.as_deref()).await))
            }
        };
        let advice = advice::on(&gateway.tack, args, &document).await;
        Ok(Answer { document, advice })
    }

    async fn tack(&self, command: Command) -> Result<Document, Failure> {
        let writes = self.args.tool.writes();
        let go_ahead = async {
            self.writing.store(writes, Relaxed);
            Ok(())
        };
        let command = command.acting_as(self.actor.as_deref().filter(|_| writes));
        self.gateway.tack.run(&command, go_ahead).await
    }
}
