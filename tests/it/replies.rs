//! What a client gets for each thing that a child can print.

use serde_json::{Value, json};

use crate::support::*;

fn reply_to(stdout: &[u8], exit: u8, tool: &str, arguments: Value) -> Reply {
    let board = Board::missing();
    std::fs::write(board.file("stdout"), stdout).unwrap();
    std::fs::write(board.file("exit"), exit.to_string()).unwrap();
    board.client_of_stand_in("print", &[]).call(tool, arguments)
}

#[test]
fn the_document_is_untouched_and_the_exit_code_decides_is_error() {
    let text = r#"{"z":  1.50, "a": {"y": "\u00e9 é", "b": []}, "ok": false}"#;
    for exit in [0, 6] {
        let reply = reply_to(format!("{text}\n").as_bytes(), exit, "list", json!({}));
        assert_eq!((reply.text(), reply.failed(), reply.advice()), (text, exit != 0, None));
        let structured = reply.0["structuredContent"].to_string();
        assert_eq!(structured, r#"{"z":1.5,"a":{"y":"é é","b":[]},"ok":false}"#);
    }
}

#[test]
fn anything_but_one_object_is_bad_output_even_with_exit_0() {
    for stdout in
        [&b""[..], b"Welcome!\n{}\n", b"{}\n{}\n", b"[null]\n", b"{\"a\": \"\xff\"}\n", b"{"]
    {
        let error = reply_to(stdout, 0, "list", json!({})).error("adapter_bad_output");
        assert_eq!(error["exit_code"], 0);
        assert_eq!(error["details"]["stdout"], *String::from_utf8_lossy(stdout));
        assert_mentions(&error["message"], &["words on stderr", "TACK_CMD"]);
        assert!(error["details"]["outcome"].is_null());
    }
    let write = reply_to(b"", 1, "create", json!({"title": "t"})).error("adapter_bad_output");
    assert_mentions(&write["message"], &["outcome is unknown", "`show`"]);
    assert_eq!(write["retryable"], false);
}

#[test]
fn a_refusal_is_read_although_stdin_was_not() {
    let refusal = br#"{"error": {"code": "usage"}}"#;
    let task = json!({"title": "t", "description": "d".repeat(1 << 20)});
    reply_to(refusal, 2, "create", task).error("usage");
}

#[test]
fn the_size_limit_counts_the_reply_as_it_is_on_the_wire() {
    let document = |text: String| format!("{{\"a\": \"{text}\"}}").into_bytes();
    let fits = reply_to(&document("x".repeat((4 << 20) - 1_000)), 0, "list", json!({}));
    assert!(!fits.failed() && fits.0.to_string().len() < 8 << 20);
    // Under 3 MiB from tack, but every quote is escaped once more in the text block.
    let quotes = reply_to(&document("\\\"".repeat(1_450_000)), 0, "list", json!({}));
    assert_mentions(&quotes.error("adapter_output_too_large")["message"], &["8 MiB", "`limit`"]);
}

#[test]
fn endless_output_leaves_memory_bounded() {
    let board = Board::missing();
    for (mode, failed) in [("flood", true), ("flood-stderr", false)] {
        let mut client = board.client_of_stand_in(mode, &["--timeout=600"]);
        let reply = client.call("list", json!({}));
        assert_eq!(reply.text().contains("adapter_output_too_large"), failed, "{}", reply.text());
        #[cfg(target_os = "linux")]
        assert!(peak_kib(client.child.id()) < 64 * 1024, "{mode}");
    }
}

#[test]
fn a_needless_reason_on_release_is_explained() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&[]);
    client.call("next_claim", json!({})).ok();
    let reply = client.call("release", json!({"task_id": "T-000001", "reason": "stuck"}));
    assert_mentions(reply.advice().unwrap(), &["`reason` means force"]);
    reply.error("validation");
}

#[test]
fn advice_comes_first_and_alone_with_the_text_for_clients_that_would_hide_it() {
    let board = Board::with_tasks(150);
    let printed = board.command(tack()).args(["--json", "list"]).output().unwrap().stdout;
    let printed = str::from_utf8(&printed).unwrap().trim_end();
    let mut client = Client::spawn(&mut board.server(&[]));
    let mut list = |name: &str, arguments: Value| {
        let mut call = stateless(json!({"name": "list", "arguments": arguments}));
        call["_meta"]["io.modelcontextprotocol/clientInfo"]["name"] = name.into();
        Reply::of(client.request("tools/call", call))
    };
    let other = list("other", json!({}));
    assert_mentions(other.advice().unwrap(), &["may have cut", "`limit`", "`board_brief`"]);
    assert!(other.text() == printed && other.0["structuredContent"].is_object());
    for name in ["claude-code", "codex-mcp-client"] {
        let long = list(name, json!({})).0;
        assert_eq!(each(&long["content"], "text"), [other.advice().unwrap(), printed]);
        assert_eq!(long.get("structuredContent"), None);
        let short = list(name, json!({"limit": 10}));
        assert_eq!(short.advice(), None);
        assert_eq!(short.ok()["counts"]["tasks"], 10);
    }
}

fn the_advice_names_a_limit_that_fits(newer: Option<u32>) {
    let board = Board::with_tasks(100);
    let mut client = Client::start(&mut board.server_of_version(newer, &["--toolsets=inspect"]));
    for (tool, mut arguments) in
        [("list", json!({})), ("list", json!({"full": true})), ("history", json!({}))]
    {
        let long = client.call(tool, arguments.clone());
        arguments["limit"] = advised_limit(long.advice().unwrap()).into();
        let short = client.call(tool, arguments);
        assert_eq!(short.advice(), None);
        assert!(short.text().len() > 7_000, "{tool}: {}", short.text().len());
    }
    let huge = json!({"title": "t", "description": "d".repeat(20_000), "priority": "urgent"});
    client.call("create", huge).ok();
    let one = client.call("list", json!({"full": true, "priority": "urgent", "status": "backlog"}));
    assert_mentions(one.advice().unwrap(), &["without `full`"]);
}

on_both_versions!(the_advice_names_a_limit_that_fits);

pub fn advised_limit(advice: &str) -> usize {
    let (_, rest) = advice.split_once("`limit` ").expect(advice);
    rest.split_once(';').unwrap().0.parse().unwrap()
}
