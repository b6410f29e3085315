use std::fs;

use serde_json::json;

use crate::{audit::assert_private, config::snippet, support::*};

#[test]
fn a_token_is_printed_alone_once_and_stored_as_a_hash() {
    let board = Board::missing();
    let new = ["new", "--agent=bob", "--role=worker", "--expires=30d"];
    let output = board.token_command(&new).output().unwrap();
    let token = str::from_utf8(&output.stdout).unwrap().strip_suffix('\n').unwrap();
    assert!(token.len() == 68 && output.stderr.is_empty() && token != board.token("eve", "owner"));
    assert_private(&board.file("tokens.json"));

    let listed = passes(&mut board.token_command(&["list"]));
    assert_mentions(&listed, &["bob\tworker", "\texpires 20", "eve\towner", "never expires"]);
    assert!(!(listed + &board.lines("tokens.json").concat()).contains(&token[4..]));
    passes(&mut board.token_command(&["revoke", "--agent=bob"]));
    assert!(!passes(&mut board.token_command(&["list"])).contains("bob"));
}

#[test]
fn mistakes_are_refused_and_change_nothing() {
    let board = Board::missing();
    board.token("ada", "worker");
    let before = board.lines("tokens.json");
    for (words, cause) in [
        (&["new", "--agent=bob", "--role=wroker"][..], "unknown role"),
        (&["new", "--agent=b b", "--role=worker"], "--agent"),
        (&["new", "--agent=ada:x", "--role=worker"], "sub-agent"),
        (&["new", "--agent=bob", "--role=worker", "--expires=0s"], "duration"),
        (&["new", "--agent=bob", "--role=worker", "--expires=30"], "duration"),
        (&["revoke", "--agent=bob"], "no token"),
        // TACKBOARD_AGENT is ada, and must not stand in.
        (&["revoke"], "--agent"),
    ] {
        assert_stops(&mut board.token_command(words), &[cause]);
    }
    assert_eq!(board.lines("tokens.json"), before);
    for (text, cause) in [(r#"{"version": 3, "tokens": []}"#, "newer"), ("{", "line 1")] {
        fs::write(board.file("tokens.json"), text).unwrap();
        assert_stops(&mut board.token_command(&["new", "--agent=bob", "--role=worker"]), &[cause]);
        assert_eq!(board.lines("tokens.json"), [text]);
    }
}

#[test]
fn updates_at_once_lose_nothing() {
    let board = &Board::missing();
    std::thread::scope(|scope| {
        (0..24).for_each(|n| _ = scope.spawn(move || board.token(&format!("a{n}"), "reader")))
    });
    assert_eq!(passes(&mut board.token_command(&["list"])).lines().count(), 24);
}

#[test]
fn a_version_1_file_opens() {
    let board = Board::new();
    fs::copy(in_repo("fixtures/tokens-v1.json"), board.file("tokens.json")).unwrap();
    board.token("new", "reader");
    let remote = board.remote(&[]);
    remote.caller("tbm_current").call("create", json!({"title": "t"})).ok();
    assert_eq!(board.history()[0]["actor"], "current");
    assert_eq!(remote.caller("tbm_lapsed").post(&json!({})).status(), 401);
}

#[test]
fn a_remote_registration_names_no_secret() {
    let board = Board::missing();
    let config = |client| board.server(&["config", client, "--url=https://board.example.com/"]);
    for (client, words) in [
        (
            "claude-code",
            r#""type":"http","url":"https://board.example.com/mcp","headers":{"Authorization":"Bearer ${TACKBOARD_TOKEN}"}"#,
        ),
        ("cursor", "Bearer ${env:TACKBOARD_TOKEN}"),
        ("vscode", r#""inputs":[{"type":"promptString","id":"TACKBOARD_TOKEN""#),
        ("codex", r#""bearer_token_env_var":"TACKBOARD_TOKEN""#),
        ("gemini", r#""httpUrl":"https://board.example.com/mcp""#),
        ("opencode", "Bearer {env:TACKBOARD_TOKEN}"),
    ] {
        let printed = snippet(config(client).env("TACKBOARD_TOKEN", "tbm_secret")).to_string();
        assert!(printed.contains(words) && !printed.contains("tbm_"), "{printed}");
    }
    assert_stops(&mut config("claude-desktop"), &["ssh"]);
}

#[test]
fn config_never_drops_a_setting_in_silence() {
    let board = Board::missing();
    let remote = ["config", "codex", "--url=https://board.example.com", "--role=worker"];
    assert_mentions(
        &passes(&mut board.server(&remote)),
        &["left out", "TACKBOARD_AGENT", "--role"],
    );
    assert_stops(&mut board.server(&["config", "codex", "--http=0", "--no-auth"]), &["--url"]);
}
