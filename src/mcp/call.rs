//! The protocol's part in a call: progress, cancellation, and a reply even after a panic.

use std::time::Duration;

use rmcp::{ErrorData, model};
use serde_json::{Map, Value};

use super::{Context, Handler, unknown};
use crate::{call::how_to_serve, error::Failure, tack::Document};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// The outer error is a JSON-RPC error. The inner one is a failure of the tool.
pub async fn run<T: Send + 'static>(
    handler: &Handler,
    name: &str,
    arguments: Map<String, Value>,
    context: &Context,
    to_reply: impl FnOnce(Document) -> Result<T, Failure> + Send + 'static,
) -> Result<Result<T, Failure>, ErrorData> {
    let mut request = handler.request(context)?;
    request.stop = request.stop.child_token();
    let (stop, caller) = (request.stop.clone(), request.caller.clone());
    let waits = handler.gateway.catalogue.tool(name).is_some_and(|tool| tool.info.waits);
    // rmcp cancels `context.ct` when a connection drops. In protocols before 2026-07-28 a call must
    // go on then. A waiting call still ends, because its caller would never learn what it claimed.
    let has_handshake =
        context.meta.protocol_version().is_none_or(|version| version.has_initialize());
    let outlives_connection = request.caller.is_remote() && has_handshake && !waits;

    let (gateway, tool) = (handler.gateway.clone(), name.to_owned());
    let call =
        always_answered(async move { gateway.call(&request, &tool, &arguments, to_reply).await });
    let watch_client = async {
        if waits {
            context.ct.run_until_cancelled(report_progress(context)).await;
        }
        if !outlives_connection {
            context.ct.cancelled().await;
            stop.cancel();
        }
        std::future::pending().await
    };
    let unknown_tool = || {
        let mut error = unknown("tool", name);
        if let Some(how) = how_to_serve(&handler.gateway, &caller, name) {
            error.message = format!("{} {how}", error.message).into();
        }
        error
    };
    tokio::select! {
        outcome = call => outcome?.ok_or_else(unknown_tool),
        never = watch_client => never,
    }
}

/// Sends progress notifications if the client asked for them, until one cannot be sent.
async fn report_progress(context: &Context) -> Option<()> {
    let token = context.meta.get_progress_token()?;
    let mut waited = Duration::ZERO;
    loop {
        let progress = model::ProgressNotificationParam::new(token.clone(), waited.as_secs_f64());
        context.peer.notify_progress(progress.with_message("Waiting for a task")).await.ok()?;
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        waited += PROGRESS_INTERVAL;
    }
}

/// rmcp sends no reply for a handler that panics, and the client would wait for ever.
pub(super) async fn always_answered<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, ErrorData> {
    let message = "tackboard-mcp failed internally. The outcome of a write is unknown.";
    tokio::spawn(work).await.map_err(|_| ErrorData::internal_error(message, None))
}
