//! `board_info`: `doctor`'s report for an agent, with the keys of the Python package's tool.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, Recipe, StepError},
    doctor,
    paths::resolved,
    tack::{self, Command, Document, Source},
    tools::ToolInfo,
};

/// Say which board, actor, tack version and toolsets this server has, and what is wrong.
#[derive(Deserialize, JsonSchema)]
pub struct BoardInfo {}

impl Recipe for BoardInfo {
    const INFO: ToolInfo = ToolInfo::read("board_info", "Describe this server");

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let Call { gateway, board, request, .. } = &call;
        let brief = match call.step(Command::new("board --brief")).await {
            // As in the Python package, a board that is there but broken is an error.
            Err(error @ StepError::Tack(_))
                if super::board_admin::is_on(gateway)
                    && !matches!(error.code(), Some("not_found" | "validation")) =>
            {
                return Err(error);
            }
            brief => brief.and_then(|brief| Ok(brief.parse::<Value>()?)),
        };
        let file = tack::locate(&gateway.launcher, board).await;
        let path = match (&brief, &board.db) {
            (Err(_), None) => None,
            (Ok(brief), _) if brief["database"].is_string() => {
                brief["database"].as_str().map(Into::into)
            }
            (_, db) => {
                file.as_ref().map(|file| resolved(&file.path).display().to_string()).or(db.clone())
            }
        };
        let source = match (&board.db, board.source) {
            (Some(_), Source::Attached) => "attach",
            (Some(_), Source::Settings) => "env",
            (None, _) if brief.is_ok() || file.is_some() => "discovery",
            (None, _) => "none",
        };
        let warning = match &brief {
            Err(error) => Some(error.to_string()),
            Ok(_) => board
                .db
                .is_none()
                .then(|| "A .tackboard.toml chose this board. Set TACKBOARD_DB to pin it.".into()),
        };
        let exists =
            path.as_ref().map(|_| brief.is_ok() || file.is_some_and(|file| file.path.exists()));

        let _share = request.caller.take_share(None).await?;
        let mut info = json!(doctor::for_agent(gateway, &request.caller, board).await);
        for (key, value) in [
            ("document", json!("board_info")),
            ("schema_version", json!(1)),
            ("attached", json!(brief.is_ok())),
            ("configured", json!(board.db.is_some())),
            ("path", json!(path)),
            ("exists", json!(exists)),
            ("source", json!(source)),
            ("project", brief.map_or(Value::Null, |mut brief| brief["project"].take())),
            ("warnings", json!(Vec::from_iter(warning))),
        ] {
            info[key] = value;
        }
        Ok(Document::own(info))
    }
}
