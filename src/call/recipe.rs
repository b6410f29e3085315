//! Tools of several tack commands. Only extras define such tools.

use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Call, Plan, Tool};
use crate::{
    error::Failure,
    tack::{Document, Intent},
    tools::{ToolInfo, schema, typed},
};

/// A recipe with its arguments, ready to run.
pub type Steps =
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
            Ok(Plan::Recipe(intent, Box::new(move |call| recipe.run(call).map(answer).boxed())))
        };
        Self { info: R::INFO, schema: schema::of::<R>, plan }
    }
}
