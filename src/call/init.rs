//! `--init`: the board is there before any call needs it. Making it is a write like any other,
//! which the server calls for itself.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;
use tokio_util::sync::CancellationToken;

use super::{Gateway, Request, Tool};
use crate::{
    error::{Code, Failure},
    guard::{Caller, Role},
    paths::holds_variable,
    tack::{Board, Command},
    tools::{Effect, OneCommand, ToolInfo},
};

#[derive(Deserialize, JsonSchema)]
struct Init {}

impl OneCommand for Init {
    const INFO: ToolInfo = ToolInfo::write("init", "Create the board", Effect::IdempotentWrite);

    fn command(self) -> Result<Command, Failure> {
        Ok(Command::new("init"))
    }
}

pub fn tool() -> Tool {
    Tool::command::<Init>()
}

/// No policy can name this tool, so only the role below has it.
pub fn is_server(caller: &Caller) -> bool {
    caller.role.as_ref().is_some_and(|role| role.tools.contains(&Init::INFO.name))
}

fn server(board: &Board) -> Caller {
    let tools = vec![Init::INFO.name];
    let role = Role { name: "--init".into(), tools, statuses: None, moves: None, force: false };
    let boards = board.name.clone().map(|name| vec![name]);
    Caller { agent: None, role: Some(Arc::new(role)), boards, credential: None }
}

impl Gateway {
    pub async fn ensure_boards(self: &Arc<Self>) {
        for board in self.boards_of(&self.guard.local) {
            self.create_if_missing(&board).await;
        }
    }

    /// Tried before each command until it has worked, because tack may arrive later than we do.
    /// The command goes on either way, and tack then tells its caller what is wrong.
    pub(super) fn ensure_board<'a>(
        self: &'a Arc<Self>,
        board: &'a Board,
        tool: &ToolInfo,
    ) -> BoxFuture<'a, ()> {
        // A tool that takes a path is not about the board that is served.
        if tool.name == Init::INFO.name || tool.local_only {
            return async {}.boxed();
        }
        self.create_if_missing(board).boxed()
    }

    async fn create_if_missing(self: &Arc<Self>, board: &Board) {
        let is_forbidden = || self.settings.read_only || self.guard.is_paused();
        if !self.settings.init || board.db.as_deref().is_some_and(holds_variable) || is_forbidden()
        {
            return;
        }
        let refused = |cause: String| Failure::new(Code::BadOutput, cause);
        let create = async {
            if self.launcher.finds(board).await {
                return Ok(());
            }
            if let Some(misplaced) = self.launcher.misplaced(board).await {
                return Err(refused(misplaced.to_string()));
            }
            // In a task of its own, so that it is still recorded if our caller is stopped.
            let (gateway, request) =
                (self.clone(), Request::new(server(board), CancellationToken::new()));
            let _stop = request.stop.clone().drop_guard();
            let call =
                async move { gateway.call(&request, Init::INFO.name, &Map::new(), Ok).await };
            let made = tokio::spawn(call).await.ok().flatten().transpose()?;
            // Of several servers that start together, one makes the board and another may trip on it.
            match made.filter(|document| document.failed()) {
                Some(document) if !self.launcher.finds(board).await => {
                    Err(refused(document.error["message"].to_string()))
                }
                _ => Ok(()),
            }
        };
        if let Err(cause) = board.created.get(|()| true, create).await {
            say!("--init could not create the board: {cause}");
        }
    }
}
