//! The one path that every call takes, whether for a tool, a resource or a completion.
//!
//! [`Call::tool`] runs once for each tool call. [`Call::send`] runs once for each tack command, and
//! each of the twelve tools has one command.

mod advice;
mod catalogue;
mod gateway;
pub mod init;
pub mod parse;
mod recipe;
mod toolset;

use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

use self::parse::{Addressing, Parsed};
pub use self::{
    advice::newer_parts,
    catalogue::Catalogue,
    gateway::{Gateway, Request},
    parse::Plan,
    recipe::{Recipe, StepError},
    toolset::{Switch, Toolset, how_to_serve},
};
use crate::{
    error::{Code, Failure},
    guard::{Entry, Rule},
    lock,
    tack::{Board, Command, Document, Intent},
    tools::ToolInfo,
};

pub type Tool = crate::tools::Tool<Plan>;

/// A tool call that the guards have allowed. A tool runs tack through it, in its caller's name.
#[derive(Clone)]
pub struct Call<'a> {
    pub gateway: &'a Arc<Gateway>,
    pub request: &'a Request,
    pub info: &'a ToolInfo,
    pub board: Arc<Board>,
    pub addressing: &'a Addressing,
    pub actor: Option<&'a str>,
    /// `None` if there is no audit log.
    entry: Option<&'a Entry>,
    progress: &'a Mutex<Progress>,
}

/// Whether a call may have changed the board. A failure needs this to say if a retry is safe.
#[derive(Clone, PartialEq)]
enum Progress {
    NoWriteYet,
    /// tack was sent a write, and has not answered.
    Writing,
    /// tack has answered a write to this task, and a recipe may have more steps.
    Written(Option<String>),
}

impl Call<'_> {
    /// One tool call. `None` if there is no such tool. `to_reply` makes the reply.
    async fn tool<T>(
        gateway: &Arc<Gateway>,
        request: &Request,
        name: &str,
        arguments: &Map<String, Value>,
        to_reply: impl FnOnce(Document) -> Result<T, Failure>,
    ) -> Option<Result<T, Failure>> {
        let caller = &request.caller;
        let mut entry = gateway.guard.audit.as_ref().map(|_| Entry::new(Some(caller)));
        let progress = Mutex::new(Progress::NoWriteYet);

        let answer = async {
            // Look up, and parse.
            let Some(tool) = gateway.catalogue.callable(name, caller) else { return Ok(None) };
            let info = &tool.info;
            entry.iter_mut().for_each(|entry| entry.tool = Some(info.name));
            let default_board = gateway.boards_of(caller).into_iter().next();
            let default_board = default_board
                .ok_or_else(|| caller.denied(Rule::Boards, "You have no board here"))?;
            let parsed = parse::parse(gateway, caller, tool, arguments, entry.as_mut());

            // Authorise. A refusal comes before an error in the arguments, which would reveal them.
            let (board, intent) = match &parsed {
                Ok(parsed) => (parsed.board.clone(), parsed.plan.intent().clone()),
                Err(_) => (default_board, Intent::default()),
            };
            gateway.admits(caller, info, &board, &intent).inspect_err(|_| {
                caller.credential.iter().for_each(|credential| credential.refused(info, &intent));
            })?;
            let Parsed { plan, addressing, actor, arguments, .. } = parsed?;

            // Run.
            let (addressing, actor, entry) = (&addressing, actor.as_deref(), entry.as_ref());
            let progress = &progress;
            let call = Call { gateway, request, info, board, addressing, actor, entry, progress };
            let mut document = match plan {
                Plan::Command(command) => call.attempt(*command).await?,
                Plan::Recipe(_, steps) => steps(call.clone()).await?,
            };
            if document.failed() {
                advice::add(&call, tool, &arguments, &mut document).await;
            }
            for extra in gateway.settings.extras.iter().filter(|_| intent.writes) {
                let advice = (extra.advise)(&call, &intent, &document).await;
                advice.inspect(|advice| document.advise(advice));
            }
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
                // tack can also fail to start after it was sent the command.
                Progress::Writing if failure.code != Code::TackNotFound => {
                    failure.outcome_unknown()
                }
                Progress::Written(Some(task))
                    if [Code::Cancelled, Code::Timeout].contains(&failure.code) =>
                {
                    entry.iter_mut().for_each(|entry| entry.task_id = Some(task.clone()));
                    failure.outcome_unknown()
                }
                _ => failure,
            })?;
            entry.iter_mut().for_each(|entry| entry.set_document(&document));
            to_reply(document)
        });

        // Record. The call can no longer be refused, so a failure to record only goes to stderr.
        if let Some((audit, mut entry)) = gateway.guard.audit.as_ref().zip(entry) {
            match &reply {
                Some(Ok(_)) => {}
                Some(Err(failure)) => entry.failed(failure),
                None => entry.failed(&Failure::new(Code::InvalidArguments, "No such tool.")),
            }
            let _ = audit.append(&entry, false).await;
        }
        reply
    }

    /// One tack command.
    async fn send(&self, command: Command) -> Result<Document, Failure> {
        let (Self { gateway, request, board, .. }, writes) = (self, command.intent.writes);
        if gateway.settings.init {
            init::before_command(self).await;
        }

        // Get a process ready. A remote caller may have its own limit on processes.
        let _share = request.caller.take_share(writes.then_some(&*self.board)).await?;
        let with_actor =
            command.clone().option("agent", self.actor.filter(|_| command.takes_agent));
        let ready = match gateway.launcher.ready(board, &with_actor).await? {
            Ok(ready) => ready,
            Err(refusal) => return Ok(refusal),
        };
        if let Some(mut is_behind) = request.is_behind.clone() {
            let _ = is_behind.wait_for(|is_behind| !is_behind).await;
        }

        // Check again: a pause may have begun during those waits.
        self.admitted(&command.intent)?;

        // Audit the call's first write, and check once more, since locking the log can take time.
        if let Some((audit, entry)) = gateway.guard.audit.as_ref().zip(self.entry)
            && writes
            && *lock(self.progress) == Progress::NoWriteYet
        {
            audit.record_start(&request.caller, entry).await?;
            self.admitted(&command.intent)?;
        }

        // Send.
        let running = ready.send()?;
        if writes {
            *lock(self.progress) = Progress::Writing;
        }
        let mut document = running.document().await?;
        if writes {
            *lock(self.progress) = Progress::Written(document.task["id"].as_str().map(Into::into));
        }
        document.advice = command.advice.and_then(|advice| advice(&document));
        Ok(document)
    }

    /// Runs one command through the guards, and returns tack's document even if it is an error.
    pub async fn attempt(&self, mut command: Command) -> Result<Document, Failure> {
        let caller = &self.request.caller;
        let limits_moves = caller.role.as_ref().is_some_and(|role| role.moves.is_some());
        if let Intent { task: Some(id), to: Some(_), from: None, if_version, .. } = &command.intent
            && limits_moves
        {
            // The guard needs the task's present status. We read it, and pin the command to that
            // version, so that tack refuses the move if the task changes in between.
            let shown = self.send(Command::new("show").task(id)).await?;
            let version = shown.task["version"].as_i64();
            command = match if_version {
                _ if shown.failed() => return Ok(shown),
                Some(_) if *if_version > version => {
                    return Err(caller.denied(Rule::Moves, "`if_version` is ahead of the task"));
                }
                Some(_) => command,
                None => command.if_version(version),
            };
            command.intent.from = Some(shown.task["status"].as_str().unwrap_or_default().into());
        }
        self.send(command).await
    }

    /// One step of a recipe. If tack fails, its document ends the recipe, and advice names the step.
    pub async fn step(&self, command: Command) -> Result<Document, StepError> {
        let name = command.name().to_owned();
        let mut document =
            self.attempt(command).await.map_err(|failure| failure.detail("step", &*name))?;
        if !document.failed() {
            return Ok(document);
        }
        document.advise(&format!("`{}` stopped at its step `tack {name}`.", self.info.name));
        Err(StepError::Tack(document.into()))
    }

    /// Whether the guards would let this through now.
    pub fn admitted(&self, intent: &Intent) -> Result<(), Failure> {
        self.gateway.admits(&self.request.caller, self.info, &self.board, intent)
    }

    /// The same call, on another board.
    pub fn on(&self, board: Arc<Board>) -> Self {
        Self { board, ..self.clone() }
    }

    /// This call on the board that it named, or else on each board that its caller may see.
    pub fn on_each_board(&self) -> Vec<Self> {
        if self.addressing.board.is_some() {
            return vec![self.clone()];
        }
        let boards = self.gateway.boards_of(&self.request.caller);
        boards.into_iter().map(|board| self.on(board)).collect()
    }
}
