//! A call as the protocol sees it: progress, cancellation, and always a reply.

use std::time::Duration;

use rmcp::{ErrorData, model};
use serde_json::{Map, Value};

use super::{Context, Handler, unknown};
use crate::{call::how_to_serve, error::Failure, tack::Document};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

impl Handler {
    /// The outer error is the protocol's, and the inner one the call's.
    pub(super) async fn call<T: Send + 'static>(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        context: &Context,
        shape: impl FnOnce(Document) -> Result<T, Failure> + Send + 'static,
    ) -> Result<Result<T, Failure>, ErrorData> {
        let mut request = self.request(context)?;
        request.stop = request.stop.child_token();
        let (stop, caller) = (request.stop.clone(), request.caller.clone());
        let waits = self.gateway.catalogue.tool(name).is_some_and(|tool| tool.info.waits);
        // rmcp fires its token when a connection drops, but before 2026-07-28 that does not mean
        // cancel. A wait still ends, since nobody could hear of its claim.
        let has_handshake =
            context.meta.protocol_version().is_none_or(|version| version.has_initialize());
        let outlives_connection = request.caller.is_remote() && has_handshake && !waits;

        let (gateway, tool) = (self.gateway.clone(), name.to_owned());
        let call =
            always_answered(async move { gateway.call(&request, &tool, &arguments, shape).await });
        let accompany = async {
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
            if let Some(how) = how_to_serve(&self.gateway, &caller, name) {
                error.message = format!("{} {how}", error.message).into();
            }
            error
        };
        tokio::select! {
            outcome = call => outcome?.ok_or_else(unknown_tool),
            never = accompany => never,
        }
    }
}

/// Goes on for as long as the client asked for it and listens.
async fn report_progress(context: &Context) -> Option<()> {
    let token = context.meta.get_progress_token()?;
    let mut waited = Duration::ZERO;
    loop {
        let progress = model::ProgressNotificationParam::new(token.clone(), waited.as_secs_f64());
        context.peer.notify_progress(progress.with_message("Waiting for a task")).await.ok()?;
        tokio::time::sleep(PROGRESS_EVERY).await;
        waited += PROGRESS_EVERY;
    }
}

/// rmcp sends no reply for a handler that panics, and the client would wait for ever.
async fn always_answered<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, ErrorData> {
    let message = "tackboard-mcp failed internally. The outcome of a write is unknown.";
    tokio::spawn(work).await.map_err(|_| ErrorData::internal_error(message, None))
}

#[cfg(test)]
#[tokio::test]
#[allow(clippy::panic)]
async fn a_panic_becomes_an_error_reply() {
    let outcome = always_answered::<()>(async { panic!("a bug") }).await;
    assert_eq!(outcome.map_err(|error| error.code), Err(model::ErrorCode::INTERNAL_ERROR));
}
