//! A call from top to bottom.

use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use serde_json::{Map, Value};

use super::{Call, Gateway, Request, advice, parse::Parsed, runner::PathFn};
use crate::{
    error::{Code, Failure},
    guard::{Caller, Entry, Rule},
    lock,
    tack::{Board, Command, Document},
};

/// How far a call has got with changing the board.
#[derive(Clone, PartialEq)]
enum Progress {
    Unannounced,
    /// The audit log knows of it, and no write is under way.
    Announced,
    /// tack has a write's arguments, and has not answered.
    Writing,
    /// A write to this task has landed, and a recipe may have more steps.
    Written(String),
}

impl Gateway {
    /// `None` if there is no such tool. `shape` makes the reply, which can be too large.
    pub async fn call<T>(
        self: &Arc<Self>,
        request: &Request,
        name: &str,
        arguments: &Map<String, Value>,
        shape: impl FnOnce(Document) -> Result<T, Failure>,
    ) -> Option<Result<T, Failure>> {
        let _running = self.running.token();
        let caller = &request.caller;
        let mut entry = Entry::new(Some(caller));
        let progress = Mutex::new(Progress::Unannounced);

        let answer = async {
            // Look up.
            let Some(tool) = self.catalogue.callable(name, caller) else { return Ok(None) };
            let info = &tool.info;
            entry.tool = Some(info.name);

            // Parse.
            let Parsed { plan, board, addressing, needs } =
                self.parse(caller, tool, arguments, &mut entry)?;

            // Authorise.
            self.guard.admits(caller, info, &board, &plan.intent)?;

            // The rest is once for each tack command. The twelve tools have one each.
            let (entry, progress) = (&entry, &progress);
            let run = move |board: Arc<Board>, command: Command| async move {
                let writes = command.intent.writes;
                let admitted = || self.guard.admits(caller, info, &board, &command.intent);

                // Get a process ready. A token's calls queue behind each other first.
                self.ensure_board(&board, info).await;
                let _share = caller.take_share(writes).await?;
                let actor = entry.actor.as_ref().filter(|_| command.names_actor);
                let ready = match self
                    .launcher
                    .ready(&board, &command.clone().option("agent", actor))
                    .await?
                {
                    Ok(ready) => ready,
                    Err(refusal) => return Ok(refusal),
                };
                if let Some(mut is_behind) = request.is_behind.clone() {
                    let _ = is_behind.wait_for(|is_behind| !is_behind).await;
                }

                // Check again: all of that may have taken long.
                admitted()?;

                // Audit, and check once more, since the log's lock can be long in coming too.
                if writes
                    && *lock(progress) == Progress::Unannounced
                    && self.announce(caller, entry).await?
                {
                    admitted()?;
                }

                // Send.
                let running = ready.send()?;
                if writes {
                    *lock(progress) = Progress::Writing;
                }
                let mut document = running.document().await?;
                if writes {
                    let task = document.task["id"].as_str();
                    *lock(progress) =
                        task.map_or(Progress::Announced, |id| Progress::Written(id.into()));
                }
                document.advice = command.advice.and_then(|advice| advice(&document));
                Ok(document)
            };
            let path: PathFn = &|board, command| run(board, command).boxed();
            let actor = entry.actor.as_deref();
            let call = Call {
                gateway: self,
                request,
                info,
                board,
                addressing: &addressing,
                actor,
                path: &path,
            };
            let mut document = plan.carry_out(call.clone()).await?;
            advice::add(&call, needs, &mut document).await;
            Ok(Some(document))
        };
        // Stopping drops the future, and with it the process.
        let stopped =
            || Failure::new(Code::Cancelled, "The call was cancelled, or the server is stopping.");
        let answer =
            request.stop.run_until_cancelled(answer).await.unwrap_or_else(|| Err(stopped()));

        // Reply.
        let progress = lock(&progress).clone();
        let reply = answer.transpose().map(|answer| {
            let document = answer.map_err(|failure| match progress {
                Progress::Writing => failure.outcome_unknown(),
                Progress::Written(task)
                    if [Code::Cancelled, Code::Timeout].contains(&failure.code) =>
                {
                    entry.task_id = Some(task);
                    failure.outcome_unknown()
                }
                _ => failure,
            })?;
            entry.answered(&document);
            shape(document)
        });

        // Record. What has happened cannot be refused any more, so a failure only goes to stderr.
        match &reply {
            Some(Ok(_)) => {}
            Some(Err(failure)) => entry.failed(failure),
            None => entry.failed(&Failure::new(Code::InvalidArguments, "There is no such tool.")),
        }
        if let Some(audit) = &self.guard.audit {
            let _ = audit.append(&entry, false).await;
        }
        reply
    }

    /// Puts a write on record before it runs. False if there is no log.
    async fn announce(&self, caller: &Caller, entry: &Entry) -> Result<bool, Failure> {
        let Some(audit) = &self.guard.audit else { return Ok(false) };
        audit.append(entry, true).await.map(|()| true).map_err(|error| {
            let cause = format!("No write runs while the audit log cannot be written: {error}");
            Failure::shortage("The audit log cannot be opened", &error)
                .unwrap_or_else(|| caller.denied(Rule::Audit, &cause))
        })
    }
}
