//! Parses incoming JSON-RPC, and repairs what rmcp would reject. Every transport uses it.

use rmcp::ErrorData;
use serde_json::{Value, json};

use super::unreadable;

/// Bounds memory, since a batch's replies are all kept until the last one is ready.
const MAX_BATCH: usize = 32;

pub enum Incoming {
    One(Value),
    /// Protocol 2025-03-26 requires these.
    Batch(Vec<Value>),
    /// Unreadable, and this is the reply.
    Refused(Value),
    /// Unreadable, but a notification or a response, to which JSON-RPC forbids a reply.
    Ignored,
}

pub fn read(bytes: &[u8]) -> Incoming {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    match serde_json::from_slice(bytes) {
        Ok(Value::Array(batch)) if (1..=MAX_BATCH).contains(&batch.len()) => {
            Incoming::Batch(batch.into_iter().map(normalise).collect())
        }
        Ok(Value::Array(_)) => Incoming::Refused(invalid(
            &Value::Null,
            &format!("a batch holds 1 to {MAX_BATCH} messages"),
        )),
        Ok(message) => Incoming::One(normalise(message)),
        // JavaScript clients send invalid Unicode when they cut a string inside an emoji.
        Err(error) => {
            let cause = format!("Nothing ran: the request is not valid Unicode JSON ({error}).");
            unreadable::refuse(bytes, ErrorData::parse_error(cause, None))
        }
    }
}

pub fn invalid(id: &Value, cause: &str) -> Value {
    let error = ErrorData::invalid_request(format!("Nothing ran: {cause}."), None);
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

/// Clients write "nothing" as null, `""` or `[]`, and some send their arguments as JSON text.
fn normalise(mut message: Value) -> Value {
    if let Some(Value::Object(params)) = message.get_mut("params") {
        if let Some(arguments) = params.get_mut("arguments") {
            match arguments.as_str().map(serde_json::from_str) {
                Some(Ok(parsed @ Value::Object(_))) => *arguments = parsed,
                _ if *arguments == "" || *arguments == json!([]) => *arguments = Value::Null,
                _ => {}
            }
        }
        params.retain(|_, value| !value.is_null());
    } else if let Some(message) = message.as_object_mut() {
        message.retain(|key, value| key != "params" || !value.is_null());
    }
    message
}
