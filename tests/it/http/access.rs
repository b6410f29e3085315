use std::fs;

use serde_json::{Value, json};

use crate::{audit::records, doctor::assert_problem, processes::started, support::*};

#[test]
fn a_set_up_that_is_more_open_than_it_looks_does_not_start() {
    let board = Board::new();
    board.token("bob", "worker");
    for (flags, cause) in [
        (&["--http=0"][..], "--tokens"),
        (&["--http=0.0.0.0:0", "--no-auth"], "loopback"),
        (&["--http=0", "--no-auth", "--tokens=tokens.json"], "contradicts"),
        (&["--http=0", "--tokens=tokens.json", "--role=reader"], "--role"),
        (&["--http=0", "--tokens=none.json"], "token new"),
        (&["--tokens=tokens.json"], "--http"),
    ] {
        assert_stops(&mut board.server(flags), &[cause]);
        assert_problem(&mut board.server(flags), &[cause]);
    }
    passes(&mut board.server(&["doctor", "--agent=", "--http=0", "--tokens=tokens.json"]));
}

#[test]
fn without_a_good_token_there_is_only_healthz() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let remote = board.remote(&["--tack-cmd", &board.stand_in("real")]);
    let stored: Value = board.lines("tokens.json").concat().parse().unwrap();
    for bad in ["", "tbm_guess", &token[..67], stored["tokens"][0]["sha256"].as_str().unwrap()] {
        let response = remote.caller(bad).post(&tool_call(1, "list", json!({}), true));
        assert_eq!(response.status(), 401);
        let challenge = response.headers()["www-authenticate"].to_str().unwrap();
        assert!(challenge.starts_with("Bearer"));
        assert_eq!(challenge.contains(r#"error="invalid_token""#), !bad.is_empty());
        assert_mentions(response.body(), &["adapter_auth_required", "token new"]);
    }
    let health = remote.caller("").http.get(remote.url().replace("mcp", "healthz")).call();
    assert_eq!(health.unwrap().body_mut().read_to_string().unwrap(), "ok\n");
    assert!(board.lines("started").is_empty());
}

#[test]
fn the_token_decides_actor_role_tools_and_audit_entry() {
    let board = Board::new();
    let policy = format!("--policy={}", in_repo("fixtures/policy.toml").display());
    let scribe =
        passes(&mut board.token_command(&["new", "--agent=sam", "--role=scribe", &policy]));
    let worker = board.token("bob", "worker");
    let remote = board.remote(&["--audit-log=audit", "--sub-agents", &policy]);
    let (sam, bob) = (remote.caller(scribe.trim()), remote.caller(&worker));

    let opened = bob.post(&request(1, "initialize", handshake()));
    assert!(opened.status() == 200 && !opened.headers().contains_key("mcp-session-id"));
    assert_eq!(
        each(&sam.request("tools/list", json!({}))["result"]["tools"], "name"),
        ["show", "note"]
    );
    let listed = bob.request("tools/list", stateless(json!({})))["result"].take();
    assert_eq!(
        (listed["tools"].as_array().unwrap().len(), &listed["cacheScope"]),
        (10, &json!("private"))
    );

    bob.call("create", json!({"title": "t", "sub_agent": "sam"})).ok();
    sam.call("note", json!({"task_id": "T-000001", "text": "n"})).ok();
    sam.call("create", json!({"title": "t"})).error("adapter_denied");
    assert_eq!(each(&board.history().into(), "actor"), ["sam", "bob:sam"]);
    assert_eq!(
        each(&records(&board).into(), "role"),
        ["worker", "worker", "scribe", "scribe", "scribe"]
    );
    assert!(![board.lines("audit"), board.lines("stderr")].concat().concat().contains("tbm_"));

    let without_policy = board.remote(&[]);
    assert_eq!(without_policy.caller(scribe.trim()).post(&json!({})).status(), 403);
}

#[test]
fn no_token_reaches_a_childs_environment() {
    let board = Board::missing();
    let token = board.token("bob", "reader");
    let mut server = board.server(&[
        "--http=0",
        "--tokens=tokens.json",
        "--tack-cmd",
        &board.stand_in("record"),
    ]);
    let remote = Remote::start(&board, server.env("TACKBOARD_TOKEN", &token));
    remote.caller(&token).call("list", json!({})).ok();
    let environment = board.lines("environment").join("\n");
    assert!(environment.contains("PYTHONUTF8=1") && !environment.contains(&token));
}

#[test]
fn revocation_expiry_and_a_broken_file_end_even_a_wait() {
    for (ending, code, status) in [
        ("revoked", "adapter_auth_required", 401),
        ("expired", "adapter_auth_required", 401),
        ("broken", "adapter_busy", 503),
    ] {
        let board = Board::new();
        let token = board.token("bob", "worker");
        let remote =
            board.remote(&[&LONG_WAITS[..], &["--tack-cmd", &board.stand_in("real")]].concat());
        let bob = remote.caller(&token);
        let wait = bob.begin(&endless_wait(true));
        started(&board, 1);
        let replace_file = |text: String| {
            fs::write(board.file("new.json"), text).unwrap();
            fs::rename(board.file("new.json"), board.file("tokens.json")).unwrap();
        };
        match ending {
            "revoked" => _ = passes(&mut board.token_command(&["revoke", "--agent=bob"])),
            "expired" => {
                let mut stored: Value = board.lines("tokens.json").concat().parse().unwrap();
                let soon = jiff::Timestamp::now() + std::time::Duration::from_secs(1);
                stored["tokens"][0]["expires"] = json!(soon);
                replace_file(stored.to_string());
            }
            _ => replace_file(format!("{token:?}")),
        }
        assert_mentions(&response_on(wait), &["200 OK", code]);
        assert_eq!(bob.post(&json!({})).status(), status);
        assert!(!board.lines("stderr").concat().contains("tbm_"));
    }
}

#[test]
fn while_the_token_file_is_being_replaced_a_token_is_told_to_retry() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let remote = board.remote(&[]);
    let (bob, file) = (remote.caller(&token), board.file("tokens.json"));
    let whole = fs::read_to_string(&file).unwrap();
    for text in [None, Some(""), Some(&whole[..40])] {
        text.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
        let response = bob.post(&tool_call(1, "create", json!({"title": "t"}), true));
        assert_eq!(response.status(), 503);
        assert!(response.headers().contains_key("retry-after"));
        assert_mentions(response.body(), &["adapter_busy", "token file", r#""retryable":true"#]);
        assert_eq!(remote.caller("").post(&json!({})).status(), 401);
    }
    assert!(board.history().is_empty());
    fs::write(&file, whole).unwrap();
    bob.call("list", json!({})).ok();
}

#[test]
fn host_and_origin_are_both_checked() {
    let board = Board::missing();
    let token = board.token("bob", "reader");
    let origins = "--allow-origin=https://App.example:443/,tauri://localhost";
    let remote = board.remote(&["--allow-host=board.example", origins]);
    let own = format!("http://{}", remote.address);
    for (header, status) in [
        (("Host", "evil.example"), 403),
        (("Host", "board.example:8443"), 200),
        (("Origin", "https://evil.example"), 403),
        (("Origin", "https://app.example:8443"), 403),
        (("Origin", "http://localhost:1"), 403),
        (("Origin", "null"), 403),
        (("Origin", "https://app.example"), 200),
        (("Origin", "tauri://localhost"), 200),
        (("Origin", "tauri://other"), 403),
        (("Origin", &own), 200),
    ] {
        let list = |token| {
            remote
                .caller(token)
                .try_post(&request(1, "tools/list", json!({})), &[header])
                .unwrap()
                .status()
        };
        assert_eq!(list(&token), status, "{header:?}");
        assert_eq!(list(""), if status == 200 { 401 } else { 403 });
    }
}

#[test]
fn a_write_does_not_run_if_its_token_is_revoked_while_its_process_starts() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let mut server =
        board.server_of_copy(crate::prestart::SLOW_IMPORT, &["--http=0", "--tokens=tokens.json"]);
    let remote = Remote::start(&board, &mut server);
    let write = remote.caller(&token).begin(&tool_call(1, "create", json!({"title": "t"}), true));
    started(&board, 1);
    passes(&mut board.token_command(&["revoke", "--agent=bob"]));
    fs::write(board.file("go"), "").unwrap();
    assert_mentions(&response_on(write), &["adapter_auth_required"]);
    assert!(board.history().is_empty());
}
