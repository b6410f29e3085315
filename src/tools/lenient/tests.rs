use serde_json::{Value, json};

use crate::{
    error::Failure,
    tools::{
        OneCommand, schema,
        twelve::{Claim, Complete, Create, List, MemoRead, NextClaim, Note, Release, Show, Status},
        typed,
    },
};

/// The arguments as the tool gets them, if it accepts them.
fn read<T: OneCommand>(sent: &Value) -> Result<Value, Failure> {
    let fields = sent.as_object().cloned().unwrap_or_default();
    let clean = super::object(&schema::of::<T>(), &fields, "", &["trace".into()])?;
    typed::<T>(&clean)?.command()?;
    Ok(clean)
}

type Tool = fn(&Value) -> Result<Value, Failure>;
const CLAIM: Tool = read::<Claim>;
const COMPLETE: Tool = read::<Complete>;
const CREATE: Tool = read::<Create>;
const LIST: Tool = read::<List>;
const MEMO_READ: Tool = read::<MemoRead>;
const NEXT_CLAIM: Tool = read::<NextClaim>;
const NOTE: Tool = read::<Note>;
const RELEASE: Tool = read::<Release>;
const SHOW: Tool = read::<Show>;
const STATUS: Tool = read::<Status>;

/// Sends one argument, beside those that the tool requires.
fn with(tool: Tool, argument: &str, value: Value) -> Result<Value, Failure> {
    let mut sent = json!({argument: value});
    loop {
        match tool(&sent) {
            Err(failure) if failure.message.ends_with("is required.") => {
                sent[failure.details["argument"].as_str().unwrap_or_default()] = "x".into();
            }
            outcome => return outcome,
        }
    }
}

fn refused(outcome: Result<Value, Failure>) -> Option<Value> {
    outcome.err().map(|failure| failure.details["argument"].clone())
}

#[test]
fn a_loose_value_means_the_same_as_the_clean_one() {
    let absent = || Value::Null;
    for (tool, argument, sent, meant) in [
        (LIST, "limit", json!("5"), json!(5)),
        (LIST, "limit", json!(5.0), json!(5)),
        (LIST, "limit", json!(" 5.0"), json!(5)),
        (LIST, "limit", json!(0), absent()),
        (MEMO_READ, "rev", json!("0"), absent()),
        (RELEASE, "if_version", json!(0), absent()),
        (LIST, "full", json!("True"), json!(true)),
        (LIST, "full", json!(1), json!(true)),
        (LIST, "full", json!("false"), json!(false)),
        (LIST, "full", json!(0), json!(false)),
        (LIST, "full", json!(""), json!(false)),
        (LIST, "label", json!(""), absent()),
        (LIST, "assignee", json!(null), absent()),
        (CLAIM, "reason", json!(""), absent()),
        (CREATE, "labels", json!(r#"["a", "b"]"#), json!(["a", "b"])),
        (CREATE, "labels", json!(["a", "", "b"]), json!(["a", "b"])),
        (CREATE, "labels", json!("a"), json!(["a"])),
        (CREATE, "depends_on", json!(""), json!([])),
        (CREATE, "depends_on", json!(["#1", "t-3"]), json!(["T-000001", "T-000003"])),
        (SHOW, "task_id", json!(" t2 "), json!("T-000002")),
        (STATUS, "status", json!("In Progress"), json!("in_progress")),
        (CREATE, "status", json!("Ready"), json!("ready")),
        (LIST, "status", json!("Canceled"), json!("cancelled")),
        (LIST, "priority", json!("HIGH"), json!("high")),
        (LIST, "sort", json!("Created At"), json!("created_at")),
        (NEXT_CLAIM, "stage", json!("Review"), json!("review")),
        // What is no known value is left for tack to judge, and text stays text.
        (SHOW, "task_id", json!("TASK two"), json!("TASK two")),
        (LIST, "status", json!("Doing"), json!("Doing")),
        (LIST, "label", json!("#2"), json!("#2")),
        (NOTE, "text", json!("T-2"), json!("T-2")),
        // A client has added these for itself.
        (SHOW, "wait_for_previous", json!(true), absent()),
        (SHOW, "task_progress", json!("- [x] a"), absent()),
        (SHOW, "toolCallId", json!("c1"), absent()),
        (SHOW, "trace", json!({"id": 1}), absent()),
    ] {
        let clean = with(tool, argument, sent.clone()).map(|clean| clean[argument].clone());
        assert_eq!(clean.ok(), Some(meant), "{argument}: {sent}");
    }
}

#[test]
fn a_bad_argument_is_refused_by_name() {
    for (tool, argument, sent, named) in [
        (SHOW, "task_id", json!(1), "task_id"),
        (SHOW, "id", json!("T-000001"), "id"),
        (LIST, "staus", json!("ready"), "staus"),
        (LIST, "limit", json!(1.5), "limit"),
        (LIST, "limit", json!("NaN"), "limit"),
        (LIST, "limit", json!(1e30), "limit"),
        (LIST, "full", json!("perhaps"), "full"),
        (CREATE, "labels", json!("a, b"), "labels"),
        (CREATE, "labels", json!("['a']"), "labels"),
        (CREATE, "labels", json!([1]), "labels"),
        (CREATE, "labels", json!([" "]), "labels"),
        (CLAIM, "force", json!(true), "reason"),
        (STATUS, "reason", json!("why"), "reason"),
        (RELEASE, "reason", json!("\n"), "reason"),
        (COMPLETE, "force", json!(true), "force"),
        (NEXT_CLAIM, "force", json!(true), "force"),
    ] {
        assert_eq!(refused(with(tool, argument, sent.clone())), Some(named.into()), "{sent}");
    }
    assert_eq!(refused(SHOW(&json!({}))), Some("task_id".into()));
    let blank = json!({"task_id": "T", "force": true, "reason": " "});
    assert_eq!(refused(CLAIM(&blank)), Some("reason".into()));
}

#[test]
fn only_markup_that_has_swallowed_an_argument_is_refused() {
    let priority = r#"<parameter name="priority">urgent"#;
    for (description, swallowed) in [
        (format!("Do it.</description>\n{priority}"), Some("priority")),
        (format!("Do it.</parameter>\r\n  {priority}</parameter>"), Some("priority")),
        (format!("x</description><parameter name=\"title\">t{priority}"), Some("priority")),
        (format!("Use <b>bold</b>.</description>{priority}"), Some("priority")),
        // It does not close its own argument.
        (format!("The parser drops {priority}"), None),
        (format!("x</title>\n{priority}"), None),
        (format!("<description>x</description>\n{priority}"), None),
        (format!("<parameter name=\"a\">x</parameter>\n{priority}"), None),
        // It opens no argument of this tool that is absent.
        ("x</description>\n<parameter name=\"colour\">red".into(), None),
        ("x</description>\n<parameter name=\"title\">t".into(), None),
        ("It ends in </description>".into(), None),
    ] {
        let sent = json!({"title": "t", "description": description});
        assert_eq!(refused(CREATE(&sent)), swallowed.map(Into::into), "{description}");
    }
    let text = format!("x</description>\n{priority}");
    assert!(CREATE(&json!({"title": "t", "description": text, "priority": "low"})).is_ok());
    let required = NOTE(&json!({"text": "x</text>\n<parameter name=\"task_id\">T-1"}));
    assert!(required.is_err_and(|failure| failure.message.contains("swallowed by `text`")));
}
