//! The operator's list.

use std::fs;

use serde_json::{Value, json};

use super::issuer::*;
use crate::{audit::records, processes::started, support::*};

fn sample() -> String {
    fs::read_to_string(in_repo("fixtures/access-v1.toml")).unwrap()
}

#[test]
fn the_sample_decides_agent_role_and_boards() {
    let (board, shop, issuer) = (Board::new(), Board::new(), Issuer::start());
    let boards = format!("--board=blog={};shop={}", board.db.display(), shop.db.display());
    let remote = issuer.remote(&board, &sample(), &[&boards, "--audit-log=audit"]);
    let builder = |verified: Value| json!({"sub": "user-2", "email": "Builder@example.com", "email_verified": verified});
    for (claims, expected) in [
        (json!({}), ["me-chat", "planner", "blog"]),
        (json!({"client_id": "my-terminal"}), ["me", "owner", "blog"]),
        (json!({"client_id": null, "azp": "my-terminal"}), ["me", "owner", "blog"]),
        (builder(true.into()), ["builder", "worker", "shop"]),
    ] {
        remote.caller(&issuer.token(claims)).call("create", json!({"title": "t"})).ok();
        let record = records(&board).pop().unwrap();
        assert_eq!(["actor", "role", "board"].map(|key| record[key].clone()), expected);
    }
    assert_eq!(each(&shop.history().into(), "actor"), ["builder"]);

    for claims in [
        builder(false.into()),
        builder(Value::Null),
        json!({"sub": "USER-1"}),
        json!({"client_id": null}),
    ] {
        let sub = issuer.claims(claims.clone())["sub"].take();
        assert_refused(
            &list_tools(&remote, &issuer.token(claims)),
            403,
            &["access_list", sub.as_str().unwrap()],
        );
    }
    assert!(!board.lines("audit").concat().contains("user-2"));

    let without_shop = issuer.remote(&board, &sample(), &[]);
    assert_refused(
        &list_tools(&without_shop, &issuer.token(builder(true.into()))),
        403,
        &["None of your boards"],
    );
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let (board, issuer) = (Board::missing(), Issuer::start());
    for (right, wrong, words) in [
        ("boards", "board", ["line 20", "unknown field `board`"]),
        ("\"worker\"", "\"wroker\"", ["line 19", "unknown role"]),
        ("\"builder\"", "\"a b\"", ["line 18", "letters"]),
        ("\"builder\"", "\"me:chat\"", ["line 18", "sub-agent"]),
        ("builder@", "*@", ["line 17", "one whole address"]),
        ("email =", "sub = 'x'\nemail =", ["line 16", "not both"]),
        ("client = \"my-terminal\"", "", ["line 10", "listed already"]),
        ("my-terminal", "my\u{200b}-terminal", ["line 12", r"\u{200b}"]),
        ("version = 1", "", ["line 1", "version = 1"]),
        ("version = 1", "version = 2\nnew = 1", ["line 1", "only version 1"]),
    ] {
        assert_stops(&mut issuer.server(&board, &sample().replace(right, wrong), &[]), &words);
    }
}

#[test]
fn an_edit_counts_at_once_however_it_was_saved() {
    let (board, issuer) = (Board::missing(), Issuer::start());
    let remote = issuer.remote(&board, "version = 1", &[]);
    let token = issuer.token(json!({}));
    assert_eq!(list_tools(&remote, &token).status(), 403);
    let typed =
        format!("\u{feff}{}", OWNER.replace('\n', "\r\n").replace("user-1", " user-1\u{a0}"));
    let utf_16 = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [typed.into_bytes(), utf_16] {
        fs::write(board.file("access.toml"), saved).unwrap();
        assert_eq!(list_tools(&remote, &token).status(), 200);
    }
}

#[test]
fn any_change_to_the_entry_ends_a_wait() {
    for (list, cause, status) in [
        ("version = 1", "not on this server's access list", 403),
        (&OWNER.replace("owner", "reader"), "entry has changed", 200),
        ("broken", "cannot read its access list", 503),
    ] {
        let (board, issuer) = (Board::new(), Issuer::start());
        let tack_cmd = ["--tack-cmd", &board.stand_in("real")];
        let remote = issuer.remote(&board, OWNER, &[LONG_WAITS, tack_cmd].concat());
        let token = issuer.token(json!({}));
        let wait = remote.caller(&token).begin(&endless_wait(true));
        started(&board, 1);
        fs::write(board.file("new.toml"), list).unwrap();
        fs::rename(board.file("new.toml"), board.file("access.toml")).unwrap();
        assert_mentions(&response_on(wait), &["200 OK", cause]);
        assert_eq!(list_tools(&remote, &token).status(), status);
    }
}

#[test]
fn expiry_ends_a_wait() {
    let (board, issuer) = (Board::new(), Issuer::start());
    let remote = issuer.remote(&board, OWNER, &LONG_WAITS);
    // On a busy machine a token may expire before its wait begins. Then the next one lives longer.
    let ended = [2, 8, 32, 100].into_iter().find_map(|seconds| {
        let token = issuer.token(json!({"exp": now() + seconds}));
        let response = remote.caller(&token).post(&endless_wait(true));
        assert_mentions(response.body(), &["has expired"]);
        (response.status() == 200).then_some(token)
    });
    assert_eq!(list_tools(&remote, &ended.expect("no wait began")).status(), 401);
}

#[test]
fn a_persons_tokens_share_their_limits() {
    let (board, issuer) = (Board::new(), Issuer::start());
    let list = format!("{OWNER}[[people]]\nsub = 'user-2'\nagent = 'other'\nrole = 'reader'");
    let remote = issuer.remote(&board, &list, &["--tack-cmd", &board.stand_in("gated")]);
    let token = |id: u64| issuer.token(json!({"client_id": id.to_string()}));
    let call = |id| remote.caller(&token(id)).begin(&tool_call(id, "list", json!({}), true));
    let mut calls: Vec<_> = (0..33).map(call).collect();
    // Only now are 32 in flight. An earlier probe could itself have taken the place of one.
    assert_mentions(&first_response(&mut calls), &["429"]);
    started(&board, 4);
    assert_eq!(list_tools(&remote, &token(99)).status(), 429);
    assert_eq!(list_tools(&remote, &issuer.token(json!({"sub": "user-2"}))).status(), 200);
    fs::write(board.file("go"), "").unwrap();
    calls.into_iter().for_each(|call| drop(response_on(call)));
}
