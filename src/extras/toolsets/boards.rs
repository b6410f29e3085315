//! The tool that comes with `--board`.

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    tack::{Command, Document},
    tools::ToolInfo,
};

/// List the boards that you may use, with their counts. The first is the default.
#[derive(Deserialize, JsonSchema)]
pub struct Boards {}

impl Recipe for Boards {
    const INFO: ToolInfo = ToolInfo::read("boards", "List boards");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let rows = join_all(call.on_each_board().into_iter().map(row)).await;
        Ok(Document::own(json!({"document": "boards", "boards": rows})))
    }
}

/// One board that is broken does not hide the others.
async fn row(call: Call<'_>) -> Value {
    let name = &call.board.name;
    match brief(&call).await {
        Ok(brief) => json!({"name": name, "project": brief["project"], "counts": brief["counts"]}),
        Err(error) => json!({"name": name, "error": error.error()}),
    }
}

async fn brief(call: &Call<'_>) -> Result<Value, StepError> {
    Ok(call.step(Command::new("board --brief")).await?.parse()?)
}
