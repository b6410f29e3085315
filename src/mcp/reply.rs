//! Turns tack's document, or a failure, into the result of `tools/call`.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

use super::Context;
use crate::{
    error::Failure,
    tack::{Document, MAX_REPLY_BYTES},
};

/// Room for the JSON-RPC frame around a result.
const FRAME_BYTES: usize = 256;

/// Claude Code and Codex show a model only `structuredContent`, which leaves out the advice.
pub fn hides_advice(context: &Context) -> bool {
    let is_one = |name: &str| ["claude-code", "codex-mcp-client"].contains(&name);
    // Over HTTP, Codex gives its name only in the handshake, so we recognise its metadata.
    context.client_info().is_some_and(|client| is_one(&client.name))
        || context.meta.contains_key("x-codex-turn-metadata")
}

pub fn from_document(document: Document, hides_advice: bool) -> Result<CallToolResult, Failure> {
    let (failed, exit_code, structured) =
        (document.failed(), document.exit_code, document.parse()?);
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

pub fn from_failure(failure: Failure) -> CallToolResult {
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
