//! `--init`: creates a missing board before a call needs it. It is a write like any other for the
//! pause and the audit log, though it is the server's own, and so has no actor and no role.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{Call, Gateway, Request, StepError};
use crate::{
    error::{Code, Failure},
    guard::Caller,
    paths::holds_variable,
    tack::{self, Board, Command},
    tools::{Effect, ToolInfo},
};

const INIT: ToolInfo = ToolInfo::write("init", "Create the board", Effect::IdempotentWrite);

pub async fn at_start_up(gateway: &Arc<Gateway>) {
    for board in gateway.boards_of(&gateway.guard.local) {
        create_if_missing(gateway, &board).await;
    }
}

/// Also tried before each command until it has worked, because tack may be installed after we
/// start. The command goes on either way, and tack then tells its caller what is wrong.
pub(super) async fn create_if_missing(gateway: &Arc<Gateway>, board: &Arc<Board>) {
    let is_forbidden = || gateway.settings.read_only || gateway.guard.is_paused();
    if !gateway.settings.init || board.db.as_deref().is_some_and(holds_variable) || is_forbidden() {
        return;
    }
    // Boxed, so that every call does not carry room for this rare work.
    if let Err(cause) = board.created.get(|()| true, Box::pin(create(gateway, board))).await {
        say!("--init could not create the board: {cause}");
    }
}

async fn create(gateway: &Arc<Gateway>, board: &Arc<Board>) -> Result<(), Failure> {
    let launcher = &gateway.launcher;
    if tack::board_exists(launcher, board).await {
        return Ok(());
    }
    if let Some(misplaced) = tack::misplaced(launcher, board).await {
        return Err(Failure::of_set_up(Code::BadOutput, misplaced));
    }
    if let Some(unwritable) = tack::unwritable(launcher, board).await {
        return Err(Failure::of_set_up(Code::BadOutput, unwritable));
    }
    // In a task of its own, so that it is still recorded if our caller is stopped.
    let stop = CancellationToken::new();
    let _stop_with_us = stop.clone().drop_guard();
    match tokio::spawn(run_init(gateway.clone(), board.clone(), stop)).await {
        Ok(Err(StepError::Failure(failure))) => Err(failure),
        // Of several servers that start together, one makes the board and another may fail on it.
        Ok(Err(refusal)) if !tack::board_exists(launcher, board).await => {
            Err(Failure::new(Code::BadOutput, refusal.to_string()))
        }
        _ => Ok(()),
    }
}

async fn run_init(
    gateway: Arc<Gateway>,
    board: Arc<Board>,
    stop: CancellationToken,
) -> Result<(), StepError> {
    let server = Caller { agent: None, role: None, ..gateway.guard.local.clone() };
    let init = async |call: Call<'_>| match call.send(Command::anonymous_write("init")).await? {
        refusal if refusal.failed() => Err(StepError::Tack(refusal.into())),
        _ => Ok(()),
    };
    gateway.run_steps(&Request::new(server, stop), &INIT, board, None, init).await
}
