//! `--init`: creates a missing board before a call needs it. The server does so by calling a hidden
//! tool, so that the guards and the audit log treat it like any other write.

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{Call, Gateway, Request, StepError, Tool};
use crate::{
    error::{Code, Failure},
    guard::{Caller, Role},
    paths::holds_variable,
    tack::{self, Board, Command},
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

/// Whether this is the server itself. No policy can name this tool, so only the role below has it.
pub fn is_server(caller: &Caller) -> bool {
    caller.role.as_ref().is_some_and(|role| role.tools.contains(&Init::INFO.name))
}

fn server(board: &Board) -> Caller {
    let tools = vec![Init::INFO.name];
    let role = Role { name: "--init".into(), tools, statuses: None, moves: None, force: false };
    let boards = board.name.clone().map(|name| vec![name]);
    Caller { agent: None, role: Some(Arc::new(role)), boards, task: None, credential: None }
}

pub async fn at_start_up(gateway: &Arc<Gateway>) {
    for board in gateway.boards_of(&gateway.guard.local) {
        create_if_missing(gateway, &board).await;
    }
}

/// Tried before each command until it has worked, because tack may be installed after we start.
/// The command goes on either way, and tack then tells its caller what is wrong.
pub(super) fn before_command<'a>(call: &'a Call<'_>) -> BoxFuture<'a, ()> {
    // A tool that takes a path is not about the board that is served.
    if call.info.name == Init::INFO.name || call.info.local_only {
        return async {}.boxed();
    }
    // Boxed, because making the board is a call inside a call.
    create_if_missing(call.gateway, &call.board).boxed()
}

async fn create_if_missing(gateway: &Arc<Gateway>, board: &Board) {
    let is_forbidden = || gateway.settings.read_only || gateway.guard.is_paused();
    if !gateway.settings.init || board.db.as_deref().is_some_and(holds_variable) || is_forbidden() {
        return;
    }
    if let Err(cause) = board.created.get(|()| true, create(gateway, board)).await {
        say!("--init could not create the board: {cause}");
    }
}

async fn create(gateway: &Arc<Gateway>, board: &Board) -> Result<(), Failure> {
    if tack::board_exists(&gateway.launcher, board).await {
        return Ok(());
    }
    if let Some(misplaced) = tack::misplaced(&gateway.launcher, board).await {
        return Err(Failure::of_set_up(Code::BadOutput, misplaced));
    }
    if let Some(unwritable) = tack::unwritable(&gateway.launcher, board).await {
        return Err(Failure::of_set_up(Code::BadOutput, unwritable));
    }
    // In a task of its own, so that it is still recorded if our caller is stopped.
    let request = Request::new(server(board), CancellationToken::new());
    let _stop = request.stop.clone().drop_guard();
    let owned = gateway.clone();
    let made = tokio::spawn(async move {
        let init = async |call: Call<'_>| call.step(Command::write("init")).await;
        owned.call_typed(&request, Init::INFO.name, None, init).await
    });
    match made.await {
        Ok(Err(StepError::Failure(failure))) => Err(failure),
        // Of several servers that start together, one makes the board and another may fail on it.
        Ok(Err(StepError::Tack(refusal)))
            if !tack::board_exists(&gateway.launcher, board).await =>
        {
            Err(Failure::new(Code::BadOutput, refusal.error["message"].to_string()))
        }
        _ => Ok(()),
    }
}
