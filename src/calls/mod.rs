//! The one path that every call takes: parse, build the command, run tack, shape the answer.

mod advice;
mod checkup;
mod init;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Map, Value};
use tokio::sync::OnceCell;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::checkup::Level;
use crate::{
    error::{Code, Failure},
    settings::Settings,
    tack::{Document, Tack},
    tools::{Args, Tool},
};

pub struct Gateway {
    pub tack: Tack,
    running: TaskTracker,
    board_exists: OnceCell<()>,
}

pub struct Call {
    pub tool: &'static Tool,
    pub arguments: Map<String, Value>,
    pub cancel: CancellationToken,
}

pub struct Answer {
    pub document: Document,
    pub advice: Option<String>,
}

impl Gateway {
    pub fn new(settings: Settings) -> Self {
        Self {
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
        let writing = AtomicBool::new(false);
        // Cancelling drops the future, and with it the process.
        let answer = call.cancel.run_until_cancelled(self.answer(call, &writing)).await;
        let answer = answer.unwrap_or_else(|| {
            Err(Failure::new(Code::Cancelled, "The call was cancelled, or the server is stopping."))
        });
        answer.and_then(shape).map_err(|failure| {
            let started = writing.load(Relaxed) && failure.code != Code::TackNotFound;
            if started { failure.outcome_unknown() } else { failure }
        })
    }

    async fn answer(&self, call: &Call, writing: &AtomicBool) -> Result<Answer, Failure> {
        let args = Args::parse(call.tool, &call.arguments)?;
        self.ensure_board().await;
        let actor = self.tack.settings.agent.as_deref().filter(|_| call.tool.writes());
        let go_ahead = async {
            writing.store(call.tool.writes(), Relaxed);
            Ok(())
        };
        let document = self.tack.run(&args.command().acting_as(actor), go_ahead).await?;
        let advice = advice::on(&self.tack, call.tool, &args, &document).await;
        Ok(Answer { document, advice })
    }

    /// Waits until every call has ended.
    pub async fn settled(&self) {
        self.running.close();
        self.running.wait().await;
    }
}
