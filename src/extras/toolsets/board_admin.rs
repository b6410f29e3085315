//! `board_create` and `board_attach`, as the Python package has them.

use std::{convert::Infallible, path::Path, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    call::{Call, ExtraFlags, Gateway, Recipe, StepError},
    error::{Code, Failure},
    paths::resolved,
    settings::Flag,
    tack::{Board, Command, Document, Source},
    tools::{Effect, ToolInfo},
};

pub const FLAG: &str = "--allow-board-admin";
const DISABLED: Code = Code::ExtraDenied("board_admin_disabled");
const PATH_INVALID: Code = Code::ExtraInvalid("board_path_invalid");

#[derive(clap::Args, Clone, Default)]
pub struct AdminFlags {
    /// Add board_info, board_create and board_attach, which take any path (stdio only)
    #[arg(long, global = true, env = "TACKBOARD_MCP_ALLOW_ADMIN", value_parser = yes)]
    allow_board_admin: bool,
}

/// As the Python package reads its variable: any other value is off.
fn yes(text: &str) -> Result<bool, Infallible> {
    Ok(["1", "true", "yes"].contains(&text.trim().to_lowercase().as_str()))
}

impl ExtraFlags for AdminFlags {
    fn to_flags(&self) -> Vec<Flag> {
        Vec::from_iter(Flag::switch(FLAG, self.allow_board_admin))
    }
}

pub fn is_on(gateway: &Gateway) -> bool {
    gateway.flags().iter().any(|flag| flag.name == FLAG)
}

/// Create a board at an absolute path, with its folders. It does not switch to it.
#[derive(Deserialize, JsonSchema)]
pub struct BoardCreate {
    path: String,
}

impl Recipe for BoardCreate {
    const INFO: ToolInfo = ToolInfo::write("board_create", "Create a board", Effect::Write)
        .local_only()
        .callable_when_off();

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        call.on(board_at(&call, &self.path)?).step(Command::anonymous_write("init")).await
    }
}

/// Switch every later call to the existing board at an absolute path. Claims on the old one stay.
#[derive(Deserialize, JsonSchema)]
pub struct BoardAttach {
    path: String,
}

impl Recipe for BoardAttach {
    const INFO: ToolInfo =
        ToolInfo::write("board_attach", "Switch boards", Effect::IdempotentWrite)
            .local_only()
            .callable_when_off();

    async fn run(self, call: Call<'_>) -> Result<Document, StepError> {
        let candidate = call.on(board_at(&call, &self.path)?);
        if !Path::new(&self.path).is_file() {
            return Err(
                invalid(&self.path, "is no existing file; `board_create` makes a board").into()
            );
        }
        let health: Value = candidate.step(Command::new("doctor")).await?.parse()?;
        // Marked as a write, so that the audit log records the switch before it happens.
        let brief: Value =
            candidate.step(Command::anonymous_write("board --brief")).await?.parse()?;
        let path = resolved(Path::new(&self.path));
        if call.board.db.as_ref().is_none_or(|db| resolved(Path::new(db)) != path) {
            call.gateway.attach(candidate.board);
        }
        Ok(Document::own(json!({
            "document": "board_attach",
            "schema_version": 1,
            "attached": true,
            "board": {"path": path.to_string_lossy(), "project": brief["project"]},
            "warnings": health["warnings"],
        })))
    }
}

fn board_at(call: &Call<'_>, path: &str) -> Result<Arc<Board>, Failure> {
    if !is_on(call.gateway) {
        let message = format!(
            "This tool is off. Start the server with {FLAG}, or TACKBOARD_MCP_ALLOW_ADMIN=1."
        );
        return Err(Failure::new(DISABLED, message).exited(Some(2)).detail("flag", FLAG));
    }
    if !Path::new(path).is_absolute() || path.contains('\0') {
        return Err(invalid(path, "must be absolute"));
    }
    Ok(Arc::new(Board::new(call.board.name.clone(), Some(path.into()), Source::Attached)))
}

fn invalid(path: &str, problem: &str) -> Failure {
    Failure::new(PATH_INVALID, format!("The path {problem}.")).exited(Some(2)).detail("path", path)
}
