//! Tools as the protocol has them: the listing, a call, and its reply.
//!
//! What a call does is in `call/`. This file adds what only clients need, and most of its oddities
//! are there because one of them would otherwise drop a tool, a reply or a piece of advice.

use std::time::Duration;

use rmcp::{
    ErrorData,
    model::{self, CallToolResult, ContentBlock},
};
use serde_json::{Map, Value};

use super::{Handler, Reply, unknown};
use crate::{
    call::{CallError, Context, Gateway, Request, Tool, how_to_serve, schema_for},
    error::Failure,
    tack::{Document, MAX_REPLY_BYTES},
    tools::{Effect, schema::properties},
};

pub fn listing(
    gateway: &Gateway,
    tool: &Tool,
    request: &Request,
    context: &Context,
) -> model::Tool {
    let info = &tool.info;
    let hints = model::ToolAnnotations::new()
        .read_only(!info.writes())
        .destructive(info.effect == Effect::Overwrite)
        .idempotent(info.effect != Effect::Write)
        .open_world(false);
    let mut schema = published(&schema_for(gateway, &request.caller, tool));
    let description = schema.shift_remove("description").unwrap_or_default();
    let description = description.as_str().unwrap_or_default().to_owned();
    let mut listing =
        model::Tool::new(info.name, description, schema).with_title(info.title).annotate(hints);
    let mut extras = gateway.extras.all.iter();
    listing.meta = extras.find_map(|extra| (extra.tool_meta)(info, request, context));
    listing
}

/// Keeps only the keywords that every client accepts. A client that rejects one schema may drop
/// all of the server's tools.
fn published(schema: &Value) -> Map<String, Value> {
    let mut kept = Map::new();
    for name in ["type", "properties", "required", "items", "enum", "description"] {
        let value = match (name, schema.get(name)) {
            (_, None) => continue,
            (_, Some(Value::Array(list))) if list.is_empty() => continue,
            ("items", Some(items)) => {
                let mut items = published(items);
                items.shift_remove("description");
                items.into()
            }
            ("properties", _) => {
                properties(schema).map(|(name, schema)| (name, published(schema))).collect()
            }
            (_, Some(value)) => value.clone(),
        };
        kept.insert(name.into(), value);
    }
    kept
}

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

/// Runs [`Gateway::call`] for a client: it reports progress, heeds a cancellation, and replies even
/// after a panic. The outer error is a JSON-RPC error. The inner one is a failure of the tool, which
/// the protocol sends as a result.
pub async fn call<T: Send + 'static>(
    handler: &Handler,
    name: &str,
    arguments: Map<String, Value>,
    context: &Context,
    to_reply: impl FnOnce(Document) -> Result<T, Failure> + Send + 'static,
) -> Reply<Result<T, Failure>> {
    let mut request = handler.request(context)?;
    request.stop = request.stop.child_token();
    let stop = request.stop.clone();
    let caller = request.caller.clone();
    let waits = handler.gateway.catalogue.tool(name).is_some_and(|tool| tool.info.waits);
    // rmcp cancels `context.ct` when a connection drops. In protocols before 2026-07-28 a call must
    // go on then. A waiting call still ends, because its caller would never learn what it claimed.
    let has_handshake =
        context.meta.protocol_version().is_none_or(|version| version.has_initialize());
    let outlives_connection = request.caller.is_remote() && has_handshake && !waits;

    let gateway = handler.gateway.clone();
    let tool = name.to_owned();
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
    let outcome = tokio::select! {
        outcome = call => outcome?,
        never = watch_client => never,
    };
    match outcome {
        Ok(reply) => Ok(Ok(reply)),
        Err(CallError::Failed(failure)) => Ok(Err(failure)),
        Err(CallError::UnknownTool) => Err(unknown_tool()),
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
async fn always_answered<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Reply<T> {
    let message = "tackboard-mcp failed internally. The outcome of a write is unknown.";
    tokio::spawn(work).await.map_err(|_| ErrorData::internal_error(message, None))
}

/// Room for the JSON-RPC frame around a result.
const FRAME_BYTES: usize = 256;

/// Claude Code and Codex show a model only `structuredContent`, which leaves out the advice.
pub fn hides_advice(context: &Context) -> bool {
    let is_one = |name: &str| ["claude-code", "codex-mcp-client"].contains(&name);
    // Over HTTP, Codex gives its name only in the handshake, so we recognise its metadata.
    context.client_info().is_some_and(|client| is_one(&client.name))
        || context.meta.contains_key("x-codex-turn-metadata")
}

pub fn reply(document: Document, hides_advice: bool) -> Result<CallToolResult, Failure> {
    let failed = document.failed();
    let exit_code = document.exit_code;
    let structured = document.parse()?;
    // A reply holds the document as JSON and again as text, which escaping can make six times as
    // long. Only a document that could pass the limit is worth serialising to measure.
    let may_be_too_large = 8 * document.text.len() > MAX_REPLY_BYTES;
    let mut result = result(document.text, structured, failed);
    if let Some(advice) = document.advice {
        result.content.push(ContentBlock::text(advice));
        if hides_advice {
            result.structured_content = None;
            // The advice goes first, because clients may cut what follows in a long reply.
            result.content.reverse();
        }
    }
    let wire_bytes = || serde_json::to_vec(&result).map_or(0, |wire| wire.len() + FRAME_BYTES);
    if may_be_too_large && wire_bytes() > MAX_REPLY_BYTES {
        return Err(Failure::too_large(MAX_REPLY_BYTES).exited(exit_code));
    }
    Ok(result)
}

pub fn failure_reply(failure: Failure) -> CallToolResult {
    let envelope = failure.envelope();
    result(envelope.to_string(), envelope, true)
}

/// Some clients show the model the text and others `structuredContent`, so both are sent.
/// `CallToolResult::structured` would serialise the text again, and change tack's bytes.
fn result(text: String, structured: Value, is_error: bool) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured);
    result.is_error = Some(is_error);
    result
}

#[cfg(test)]
mod tests {
    use rmcp::model::ErrorCode;
    use schemars::JsonSchema;
    use serde_json::json;

    use super::*;
    use crate::tools::{schema, values::StageName};

    #[tokio::test]
    #[allow(clippy::panic)]
    async fn a_panic_becomes_an_error_reply() {
        let outcome = always_answered::<()>(async { panic!("a bug") }).await;
        assert_eq!(outcome.map_err(|error| error.code), Err(ErrorCode::INTERNAL_ERROR));
    }

    #[test]
    fn keywords_that_clients_reject_are_not_published() {
        #[derive(JsonSchema)]
        #[allow(dead_code)]
        struct Sample {
            /// One
            /// line
            count: Option<u32>,
            stage: Option<StageName>,
            switch: bool,
            list: Vec<String>,
            text: String,
        }
        let expected = json!({"type": "object", "required": ["text"], "properties": {
            "count": {"type": "integer", "description": "One line"},
            "stage": {"type": "string", "enum": ["work", "review"]},
            "switch": {"type": "boolean"},
            "list": {"type": "array", "items": {"type": "string"}},
            "text": {"type": "string"},
        }});
        assert_eq!(Value::from(published(&schema::of::<Sample>())), expected);
    }
}
