//! What a tool may do once it is admitted: run tack commands as its caller.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Gateway, Request, Tool, parse::Addressing};
use crate::{
    error::Failure,
    guard::Rule,
    tack::{Board, Command, Document, Intent},
    tools::{ToolInfo, schema, typed},
};

type Answer<'a> = BoxFuture<'a, Result<Document, Failure>>;

/// A parsed call.
pub struct Plan {
    pub intent: Intent,
    work: Box<dyn for<'a> FnOnce(Call<'a>) -> Answer<'a> + Send + Sync>,
}

impl Plan {
    pub(super) fn carry_out(self, call: Call<'_>) -> Answer<'_> {
        (self.work)(call)
    }
}

impl From<Command> for Plan {
    fn from(command: Command) -> Self {
        let intent = command.intent.clone();
        Self { intent, work: Box::new(|call| async move { call.attempt(command).await }.boxed()) }
    }
}

/// A tool of several commands. It keeps no state outside the board.
pub trait Recipe: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const INFO: ToolInfo;

    /// The task that it is about, for the audit log and for links.
    fn task(&self) -> Option<&str> {
        None
    }

    fn run(self, call: Call<'_>) -> impl Future<Output = Result<Document, StepError>> + Send;
}

/// Why a recipe ended early.
#[derive(Debug, thiserror::Error)]
pub enum StepError {
    #[error("{}", .0.error["message"].as_str().unwrap_or("tack failed."))]
    Tack(Box<Document>),
    #[error(transparent)]
    Failure(#[from] Failure),
}

impl StepError {
    /// The `error` of its document.
    pub fn error(&self) -> Value {
        match self {
            Self::Tack(document) => document.error.clone(),
            Self::Failure(failure) => failure.envelope()["error"].take(),
        }
    }

    /// tack's own error code, if it was tack that refused.
    pub fn code(&self) -> Option<&str> {
        if let Self::Tack(document) = self { document.error_code() } else { None }
    }
}

impl Tool {
    pub fn recipe<R: Recipe>() -> Self {
        let plan = |arguments: &Value| {
            let recipe: R = typed(arguments)?;
            let (task, to) = (recipe.task().map(Into::into), R::INFO.asks_for.map(Into::into));
            let intent = Intent { writes: R::INFO.writes(), task, to, ..Intent::default() };
            let answer = |outcome| match outcome {
                Ok(document) => Ok(document),
                Err(StepError::Tack(document)) => Ok(*document),
                Err(StepError::Failure(failure)) => Err(failure),
            };
            Ok(Plan { intent, work: Box::new(move |call| recipe.run(call).map(answer).boxed()) })
        };
        Self { info: R::INFO, schema: schema::of::<R>, plan }
    }
}

/// The part of a call's path that each command takes. As a trait, it can be lent for any time.
pub(super) trait Path: Sync {
    fn run(&self, board: Arc<Board>, command: Command) -> Answer<'_>;
}

pub(super) type PathFn<'a> = &'a (dyn Fn(Arc<Board>, Command) -> Answer<'a> + Sync);

impl Path for PathFn<'_> {
    fn run(&self, board: Arc<Board>, command: Command) -> Answer<'_> {
        self(board, command)
    }
}

#[derive(Clone)]
pub struct Call<'a> {
    pub gateway: &'a Arc<Gateway>,
    pub request: &'a Request,
    pub info: &'a ToolInfo,
    pub board: Arc<Board>,
    pub addressing: &'a Addressing,
    pub actor: Option<&'a str>,
    pub(super) path: &'a dyn Path,
}

impl Call<'_> {
    /// Runs one command through the guards, and gives tack's document, be it an error or not.
    pub async fn attempt(&self, mut command: Command) -> Result<Document, Failure> {
        let caller = &self.request.caller;
        let judges_moves = caller.role.as_ref().is_some_and(|role| role.moves.is_some());
        if let Intent { task: Some(id), to: Some(_), from: None, if_version, .. } = &command.intent
            && judges_moves
        {
            // The move is judged as of one version, and tack refuses it at any other.
            let shown = self.path.run(self.board.clone(), Command::new("show").task(id)).await?;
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
        self.path.run(self.board.clone(), command).await
    }

    /// One step of a recipe. An error of tack's ends the recipe, unchanged and with its step named.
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
        self.gateway.guard.admits(&self.request.caller, self.info, &self.board, intent)
    }

    pub fn on(&self, board: Arc<Board>) -> Self {
        Self { board, ..self.clone() }
    }

    /// The board that the call named, or else all that its caller may see.
    pub fn on_each_board(&self) -> Vec<Self> {
        match self.addressing.board {
            Some(_) => vec![self.clone()],
            None => self
                .gateway
                .boards_of(&self.request.caller)
                .into_iter()
                .map(|board| self.on(board))
                .collect(),
        }
    }
}
