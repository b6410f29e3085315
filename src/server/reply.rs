//! A tool's result on the wire.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::Value;

use crate::{calls::Answer, error::Failure, tack::MAX_REPLY_BYTES};

/// Room for the JSON-RPC frame around a result.
const FRAME_BYTES: usize = 256;

pub fn answered(Answer { document, advice }: Answer) -> Result<CallToolResult, Failure> {
    let (failed, exit_code, structured) =
        (document.failed(), document.exit_code, document.parse()?);
    let mut result = result(document.text, structured, failed);
    result.content.extend(advice.map(ContentBlock::text));
    if serde_json::to_vec(&result).is_ok_and(|wire| wire.len() + FRAME_BYTES > MAX_REPLY_BYTES) {
        return Err(Failure::too_large(MAX_REPLY_BYTES).exited(exit_code));
    }
    Ok(result)
}

pub fn refused(failure: Failure) -> CallToolResult {
    let envelope = failure.envelope();
    result(envelope.to_string(), envelope, true)
}

/// Some clients show the model the text and others the structure, so both are sent.
/// `CallToolResult::structured` would write the text anew.
fn result(text: String, structured: Value, is_error: bool) -> CallToolResult {
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured);
    result.is_error = Some(is_error);
    result
}
