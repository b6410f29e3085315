//! The two kinds of tool: one tack command, or a recipe of several. Only extras define recipes.

use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Call;
use crate::{
    error::Failure,
    tack::{Command, Document, Intent},
    tools::{OneCommand, ToolInfo, schema, typed},
};

/// A tool without its struct's type, so that tools can share a list.
pub struct Tool {
    pub info: ToolInfo,
    pub(super) schema: fn() -> Value,
    /// Takes arguments that `lenient` has made to fit the schema.
    pub(super) plan: fn(&Value) -> Result<Plan, Failure>,
}

/// What a call will do.
pub(super) enum Plan {
    Command(Box<Command>),
    Recipe(Intent, Steps),
}

impl Plan {
    pub fn intent(&self) -> &Intent {
        match self {
            Self::Command(command) => &command.intent,
            Self::Recipe(intent, _) => intent,
        }
    }
}

/// A recipe with its arguments, ready to run.
type Steps =
    Box<dyn for<'a> FnOnce(Call<'a>) -> BoxFuture<'a, Result<Document, Failure>> + Send + Sync>;

/// A tool of several commands. It keeps no state outside the board.
pub trait Recipe: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const INFO: ToolInfo;

    /// The task that it is about, for the audit log and for refusals.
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
    pub fn command<T: OneCommand>() -> Self {
        let plan = |arguments: &Value| {
            let mut command = typed::<T>(arguments)?.command()?;
            if T::INFO.writes() {
                command = command.writing();
            }
            command.intent.to = command.intent.to.or(T::INFO.asks_for.map(Into::into));
            Ok(Plan::Command(command.into()))
        };
        Self { info: T::INFO, schema: schema::of::<T>, plan }
    }

    pub fn recipe<R: Recipe>() -> Self {
        let plan = |arguments: &Value| {
            let recipe: R = typed(arguments)?;
            let intent = R::INFO.intent(recipe.task());
            let answer = |outcome| match outcome {
                Ok(document) => Ok(document),
                Err(StepError::Tack(document)) => Ok(*document),
                Err(StepError::Failure(failure)) => Err(failure),
            };
            Ok(Plan::Recipe(intent, Box::new(move |call| recipe.run(call).map(answer).boxed())))
        };
        Self { info: R::INFO, schema: schema::of::<R>, plan }
    }
}
