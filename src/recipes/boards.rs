//! The tool that comes with `--board`.

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    calls::{Halt, Recipe, Runner},
    tack::{Command, Document},
    tools::About,
};

/// List the boards that you may use, with their counts. The first is the default.
#[derive(Deserialize, JsonSchema)]
pub struct Boards {}

impl Recipe for Boards {
    const ABOUT: About = About::read("boards", "List boards");

    async fn run(self, runner: Runner<'_>) -> Result<Document, Halt> {
        let rows = runner.on_each_board().into_iter().map(|runner| async move {
            let brief = async { Ok(runner.step(Command::new("board --brief")).await?.parse::<Value>()?) };
            match brief.await {
                Ok(brief) => json!({"name": runner.board.name, "project": brief["project"], "counts": brief["counts"]}),
                Err(halt) => json!({"name": runner.board.name, "error": Halt::error(&halt)}),
            }
        });
        Ok(Document::own(json!({"document": "boards", "boards": join_all(rows).await})))
    }
}
