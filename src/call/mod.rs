//! The one path that every call takes, whether it is for a tool, a resource or a completion, and
//! whether it comes from a client or from inside this program. With one path, nothing can slip round
//! a role, the pause or the audit log.
//!
//! ```text
//! once for the call:      look up → parse → authorise → run → reply → record
//! for each tack command:  get a process ready → check again → audit → send
//! ```
//!
//! The first line is [`Gateway::call`], and the second is `Call::send`, in `send.rs`. Each of the
//! twelve tools is one command, and a recipe is several. Where a role limits moves, the guard reads
//! the task with a `show` before a command that changes its status.
//!
//! A command reaches `send` through [`Call::attempt`], which adds that `show` and `--init`. A recipe
//! calls [`Call::step`], which is `attempt` with tack's errors turned into the recipe's end.
//!
//! tack's own error is a [`Document`] like any other, and so comes back as `Ok`. A [`Failure`] is
//! always ours.

mod advice;
mod catalogue;
mod extra;
mod gateway;
pub mod init;
mod parse;
mod send;
mod tool;
mod trail;

use std::sync::Arc;

use serde_json::{Map, Value};

pub use self::{
    advice::{Requirement, on_no_task, requirements},
    catalogue::how_to_serve,
    extra::{
        Context, Extra, ExtraFlags, Extras, PromptVariant, Switch, Toolset, Wording, toolset_names,
    },
    gateway::{Gateway, Request},
    parse::schema_for,
    tool::{Recipe, StepError, Tool},
};
use self::{
    parse::{Addressing, Parsed},
    tool::Plan,
    trail::Trail,
};
use crate::{
    error::{Code, Failure},
    guard::Rule,
    tack::{Board, Command, Document, Intent},
    tools::ToolInfo,
};

/// A tool call that the guards have allowed. A tool runs tack through it, in its caller's name.
#[derive(Clone)]
pub struct Call<'a> {
    pub gateway: &'a Arc<Gateway>,
    pub request: &'a Request,
    pub info: &'a ToolInfo,
    pub board: Arc<Board>,
    /// The `board` and `sub_agent` arguments, as they were sent.
    pub addressing: &'a Addressing,
    /// The name under which tack records its writes: the caller's, or a sub-agent's.
    pub actor: Option<&'a str>,
    /// What the call has done so far.
    trail: &'a Trail<'a>,
}

/// Why a call gave no document.
pub enum CallError {
    /// There is no such tool, or it is not served.
    UnknownTool,
    Failed(Failure),
}

impl Gateway {
    /// Calls a tool. `to_reply` may refuse a document that is too large, so it runs before the
    /// outcome goes into the audit log.
    pub async fn call<T>(
        self: &Arc<Self>,
        request: &Request,
        name: &str,
        arguments: &Map<String, Value>,
        to_reply: impl FnOnce(Document) -> Result<T, Failure>,
    ) -> Result<T, CallError> {
        let _running = self.running.token();
        let trail = Trail::new(self.guard.audit.as_ref(), &request.caller);
        let Some(tool) = self.catalogue.callable(name) else {
            trail.add(|record| record.set_failure(&no_such_tool(name)));
            trail.record_end().await;
            return Err(CallError::UnknownTool);
        };
        trail.add(|record| record.tool = Some(tool.info.name));

        let answer = self.answer(request, tool, arguments, &trail);
        let reply = match request.unless_stopped(answer).await {
            Ok(document) => {
                trail.add(|record| record.set_document(&document));
                to_reply(document)
            }
            Err(failure) => Err(trail.explain(failure)),
        };
        if let Err(failure) = &reply {
            trail.add(|record| record.set_failure(failure));
        }
        trail.record_end().await;
        reply.map_err(CallError::Failed)
    }

    /// Parses a call, authorises it and runs it.
    async fn answer(
        self: &Arc<Self>,
        request: &Request,
        tool: &Tool,
        arguments: &Map<String, Value>,
        trail: &Trail<'_>,
    ) -> Result<Document, Failure> {
        let default_board = self.default_board(&request.caller)?;
        let Parsed { plan, board, addressing, actor, arguments } =
            match parse::parse(self, &request.caller, tool, arguments, trail) {
                Ok(parsed) => parsed,
                Err(mistake) => {
                    // A refusal comes first, since the mistake would reveal the tool's arguments.
                    self.authorise(request, &tool.info, &default_board, &Intent::default())?;
                    return Err(mistake);
                }
            };
        let intent = plan.intent().clone();
        self.authorise(request, &tool.info, &board, &intent)?;

        let call = Call {
            gateway: self,
            request,
            info: &tool.info,
            board,
            addressing: &addressing,
            actor: actor.as_deref(),
            trail,
        };
        let mut document = match plan {
            Plan::Command(command) => call.attempt(*command).await?,
            Plan::Recipe(_, steps) => steps(call.clone()).await?,
        };
        advice::add(&call, tool, &arguments, &intent, &mut document).await;
        Ok(document)
    }

    /// A call from inside this program, on the caller's default board. It is guarded and recorded as
    /// a call of the tool `name` about `task`. But `steps` run in place of that tool, so there are no
    /// arguments to parse, and the result is a Rust value.
    pub async fn call_typed<T>(
        self: &Arc<Self>,
        request: &Request,
        name: &str,
        task: Option<&str>,
        steps: impl AsyncFnOnce(Call<'_>) -> Result<T, StepError>,
    ) -> Result<T, StepError> {
        let tool = self.catalogue.callable(name).ok_or_else(|| no_such_tool(name))?;
        let board = self.default_board(&request.caller)?;
        self.run_steps(request, &tool.info, board, task, steps).await
    }

    /// Guards, runs and records `steps` as one call of what `info` describes. It is [`Self::call`]
    /// without the look-up, the parsing and the advice.
    async fn run_steps<T>(
        self: &Arc<Self>,
        request: &Request,
        info: &ToolInfo,
        board: Arc<Board>,
        task: Option<&str>,
        steps: impl AsyncFnOnce(Call<'_>) -> Result<T, StepError>,
    ) -> Result<T, StepError> {
        let _running = self.running.token();
        let caller = &request.caller;
        let intent = info.intent(task);
        let trail = Trail::new(self.guard.audit.as_ref(), caller);
        trail.add(|record| {
            record.tool = Some(info.name);
            record.board.clone_from(&board.name);
            record.set_intent(&intent);
        });

        let call = Call {
            gateway: self,
            request,
            info,
            board,
            addressing: &Addressing::default(),
            actor: caller.agent.as_deref(),
            trail: &trail,
        };
        let run = async {
            self.authorise(request, info, &call.board, &intent)?;
            steps(call).await
        };
        let outcome = match request.unless_stopped(run).await {
            // If tack answered with an error, the outcome is known. After our own failure it may not be.
            Err(StepError::Failure(failure)) => Err(trail.explain(failure).into()),
            answer => answer,
        };
        trail.add(|record| match &outcome {
            Ok(_) => record.set_success(),
            Err(StepError::Tack(document)) => record.set_document(document),
            Err(StepError::Failure(failure)) => record.set_failure(failure),
        });
        trail.record_end().await;
        outcome
    }

    /// The guards' first decision on a call, before any of it has run. `send` asks them again for
    /// each command, by [`Call::admitted`].
    fn authorise(
        &self,
        Request { caller, .. }: &Request,
        tool: &ToolInfo,
        board: &Board,
        intent: &Intent,
    ) -> Result<(), Failure> {
        let decision = self
            .admits(caller, tool, board, intent)
            .and_then(|()| caller.keeps_to_its_task(intent));
        if decision.is_err()
            && let Some(credential) = &caller.credential
        {
            credential.refused(tool, intent);
        }
        decision
    }
}

fn no_such_tool(name: &str) -> Failure {
    Failure::new(Code::InvalidArguments, format!("There is no tool `{name:.100}`."))
}

impl Call<'_> {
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

    /// Runs one command through the guards, and returns tack's document even if it is an error.
    pub async fn attempt(&self, mut command: Command) -> Result<Document, Failure> {
        // A `local_only` tool names a board by its path, so it does not need the served one.
        if !self.info.local_only {
            init::create_if_missing(self.gateway, &self.board).await;
        }
        let role = &self.request.caller.role;
        if role.as_ref().is_some_and(|role| role.moves.is_some())
            && let Intent { task: Some(id), to: Some(_), from: None, .. } = &command.intent
        {
            let shown = self.send(Command::new("show").task(id)).await?;
            if shown.failed() {
                return Ok(shown);
            }
            command = self.starting_from(&shown.task, command)?;
        }
        self.send(command).await
    }

    /// Tells the guard which status a move starts from. The command is pinned to the version that
    /// was read, so that tack refuses the move if the task changes in between.
    fn starting_from(&self, task: &Value, mut command: Command) -> Result<Command, Failure> {
        let version = task["version"].as_i64();
        if command.intent.if_version.is_none() {
            command = command.if_version(version);
        } else if command.intent.if_version > version {
            let cause = "`if_version` is ahead of the task";
            return Err(self.request.caller.denied(Rule::Moves, cause));
        }
        command.intent.from = Some(task["status"].as_str().unwrap_or_default().into());
        Ok(command)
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
