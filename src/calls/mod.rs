//! The one path that every call takes, whether for a tool, a resource or a completion:
//! look up, parse, authorise, build the command, run tack, shape the reply, record.

mod advice;
mod checkup;
mod find;
mod init;
mod run;
mod wait;

use serde_json::{Map, Value};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::run::Run;
pub use self::{
    checkup::{Level, Reader},
    find::Listing,
};
use crate::{
    error::{Code, Failure},
    guard::{Caller, Entry, Guard},
    settings::Settings,
    tack::{Document, Retried, Tack},
    tools::{Args, Catalogue, Tool},
};

pub struct Gateway {
    pub tack: Tack,
    pub catalogue: Catalogue,
    pub guard: Guard,
    running: TaskTracker,
    board_exists: Retried<()>,
}

/// Who is calling, and what can end the call early.
#[derive(Clone)]
pub struct Origin {
    pub caller: Caller,
    /// Ends the call, and its process.
    pub cancel: CancellationToken,
    /// Ends only a wait: the client or the server is about to go.
    pub leaving: CancellationToken,
}

pub struct Answer {
    pub document: Document,
    pub advice: Option<String>,
}

impl Gateway {
    pub fn new(settings: Settings, guard: Guard) -> Self {
        Self {
            catalogue: Catalogue::new(&settings),
            tack: Tack::new(settings),
            guard,
            running: TaskTracker::new(),
            board_exists: Retried::new(),
        }
    }

    pub fn tools_of(&self, caller: &Caller) -> impl Iterator<Item = &'static Tool> {
        self.catalogue
            .tools
            .iter()
            .copied()
            .filter(|tool| self.guard.grants(caller, tool, None).is_ok())
    }

    /// `None` if there is no such tool. `shape` makes the reply, and is part of the call because it
    /// too can fail after a write.
    pub async fn call<T>(
        &self,
        origin: &Origin,
        name: &str,
        arguments: &Map<String, Value>,
        shape: fn(Answer) -> Result<T, Failure>,
    ) -> Option<Result<T, Failure>> {
        let _running = self.running.token();
        let Some(tool) = self.catalogue.tool(name) else {
            let mut entry = Entry::new(&origin.caller, origin.caller.agent.as_deref(), None);
            entry.failed(Code::InvalidArguments);
            self.record(&entry).await;
            return None;
        };
        let (args, valid) = Args::parse(tool, &self.catalogue.args(tool), arguments);
        let run = Run::new(self, origin, args);
        // Cancelling drops the future, and with it the process.
        let answer =
            origin.cancel.run_until_cancelled(run.answer(valid)).await.unwrap_or_else(|| {
                Err(Failure::new(
                    Code::Cancelled,
                    "The call was cancelled, or the server is stopping.",
                ))
            });
        let mut entry = run.entry.clone();
        let reply = answer
            .inspect(|answer| entry.answered(&answer.document))
            .and_then(shape)
            .inspect_err(|failure| entry.failed(failure.code));
        self.record(&entry).await;
        Some(reply.map_err(|failure| run.qualified(failure)))
    }

    /// What has happened cannot be refused any more, so a failure here only goes to stderr.
    async fn record(&self, entry: &Entry) {
        if let Some(audit) = &self.guard.audit {
            let _ = audit.append(entry, false).await;
        }
    }

    /// Waits until every call has ended, and is recorded.
    pub async fn settled(&self) {
        self.running.close();
        self.running.wait().await;
    }
}
