//! Parses incoming JSON-RPC, and repairs what rmcp would reject. Every transport uses it.
//!
//! A client waits for ever for a request that gets no reply. So even one that is not JSON gets an
//! error, under its id if that can be found.

use std::fmt;

use rmcp::ErrorData;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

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
            unreadable(bytes, ErrorData::parse_error(cause, None))
        }
    }
}

pub fn invalid(id: &Value, cause: &str) -> Value {
    let error = ErrorData::invalid_request(format!("Nothing ran: {cause}."), None);
    error_reply(id, error)
}

/// JSON-RPC would send an unknown id as null, but MCP allows only a string, an integer or none.
fn error_reply(id: &Value, error: ErrorData) -> Value {
    if id.is_string() || id.is_i64() || id.is_u64() {
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    } else {
        json!({"jsonrpc": "2.0", "error": error})
    }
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

/// `start` is as much of the message as was read.
pub fn unreadable(start: &[u8], error: ErrorData) -> Incoming {
    let mut head = Head::default();
    let is_whole = serde_json::Deserializer::from_slice(start).deserialize_map(&mut head).is_ok();
    let is_notification = is_whole && head.id.is_null();
    if head.is_response || is_notification {
        return Incoming::Ignored;
    }
    Incoming::Refused(error_reply(&head.id, error))
}

/// The top-level keys that were seen before parsing failed.
#[derive(Default)]
struct Head {
    id: Value,
    is_response: bool,
}

impl<'de> Visitor<'de> for &mut Head {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.is_response |= key == "result" || key == "error";
            if key == "id" {
                self.id = map.next_value()?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_broken_request_is_answered() {
        let answered_as = |line: &str| match read(line.as_bytes()) {
            Incoming::Refused(reply) => Some(reply["id"].clone()),
            _ => None,
        };
        assert_eq!(answered_as(r#"{"id": 7, "method": "ping", "#), Some(json!(7)));
        assert_eq!(answered_as(r#"{"params": "\ud83e", "id": "a"}"#), Some(json!("a")));
        assert_eq!(answered_as(r#"{"id": 7, "result": "\ud83e"}"#), None);
        assert_eq!(answered_as(r#"{"method": "notifications/x", "params": "\ud83e"}"#), None);
    }

    #[test]
    fn an_id_that_is_unknown_or_not_allowed_is_left_out() {
        for line in ["not json", "[]", r#"{"id": null, "#, r#"{"id": 1.5, "#, r#"{"id": {}, "#] {
            let Incoming::Refused(reply) = read(line.as_bytes()) else { unreachable!("{line}") };
            assert_eq!(reply.get("id"), None, "{line}");
        }
    }
}
