use rmcp::model::ErrorCode;
use schemars::JsonSchema;
use serde_json::{Value, json};

use super::{
    call::always_answered,
    listing::published,
    wire::{self, Incoming},
};
use crate::tools::{schema, values::StageName};

#[tokio::test]
#[allow(clippy::panic)]
async fn a_panic_becomes_an_error_reply() {
    let outcome = always_answered::<()>(async { panic!("a bug") }).await;
    assert_eq!(outcome.map_err(|error| error.code), Err(ErrorCode::INTERNAL_ERROR));
}

#[test]
fn only_a_broken_request_is_answered() {
    let answered_as = |line: &str| match wire::read(line.as_bytes()) {
        Incoming::Refused(reply) => Some(reply["id"].clone()),
        _ => None,
    };
    assert_eq!(answered_as(r#"{"id": 7, "method": "ping", "#), Some(json!(7)));
    assert_eq!(answered_as(r#"{"params": "\ud83e", "id": "a"}"#), Some(json!("a")));
    assert_eq!(answered_as("not json"), Some(Value::Null));
    assert_eq!(answered_as(r#"{"id": 7, "result": "\ud83e"}"#), None);
    assert_eq!(answered_as(r#"{"method": "notifications/x", "params": "\ud83e"}"#), None);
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
