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
        let rows = call.on_each_board().into_iter().map(|call| async move {
            let brief = async { Ok(call.step(Command::new("board --brief")).await?.parse::<Value>()?) };
            match brief.await {
                Ok(brief) => json!({"name": call.board.name, "project": brief["project"], "counts": brief["counts"]}),
                Err(error) => json!({"name": call.board.name, "error": StepError::error(&error)}),
            }
        });
        Ok(Document::own(json!({"document": "boards", "boards": join_all(rows).await})))
    }
}
