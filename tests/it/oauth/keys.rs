//! Finding, following and doing without the provider's keys.

use std::time::Instant;

use serde_json::json;

use super::issuer::*;
use crate::support::*;

#[test]
fn each_place_of_discovery_is_tried_and_the_issuers_own_spelling_counts() {
    for place in
        ["/.well-known/oauth-authorization-server/realm", "/.well-known/openid-configuration/realm"]
    {
        let (board, issuer) = (Board::missing(), Issuer::start());
        let mut metadata = issuer.metadata();
        metadata["issuer"] = format!("{}/", issuer.url).into();
        issuer.publish(place, &metadata);
        let remote = issuer.remote(&board, OWNER, &[]);
        assert_eq!(
            list_tools(&remote, &issuer.token(json!({"iss": metadata["issuer"]}))).status(),
            200
        );
        assert_refused(&list_tools(&remote, &issuer.token(json!({}))), 401, &["issuer other than"]);
    }
}

#[test]
fn rotation_is_followed_and_unknown_keys_cannot_hurry_it() {
    let (board, issuer, began) = (Board::missing(), Issuer::start(), Instant::now());
    let remote = issuer.remote(&board, OWNER, &[]);
    let status = |key| list_tools(&remote, &signed(key, &issuer.claims(json!({})))).status();
    assert_eq!(status(1), 200);
    issuer.publish_keys(&[2]);
    (3..100).for_each(|key| assert_eq!(status(key), 401));
    eventually("the new key is taken", || status(2) == 200);
    assert_eq!(status(1), 401);
    assert!(issuer.key_fetches() as u64 <= 1 + began.elapsed().as_secs() / 5);
}

#[test]
fn without_keys_only_our_own_tokens_get_in() {
    let huge = http("200 OK", &json!({"keys": [], "more": "x".repeat(300_000)}).to_string());
    for (response, cause) in [
        (&*http("500 Internal Server Error", ""), "500"),
        (&http("200 OK", r#"{"keys": []}"#), "no public signing key"),
        (&http("302 Found\r\nLocation: /realm/moved", ""), "302"),
        (&huge, "256 KiB"),
        (SILENCE, "timeout"),
    ] {
        let (board, issuer) = (Board::missing(), Issuer::start());
        issuer.answer("/realm/keys", response);
        let own = board.token("bob", "reader");
        let remote = issuer.remote(&board, OWNER, &["--tokens=tokens.json"]);
        let token = issuer.token(json!({}));
        assert_refused(&list_tools(&remote, &token), 503, &["no keys", "adapter_busy"]);
        assert_eq!(list_tools(&remote, &own).status(), 200);
        assert_mentions(&board.lines("stderr").concat(), &[cause]);
        if cause == "500" {
            issuer.publish_keys(&[1]);
            eventually("it recovers", || list_tools(&remote, &token).status() == 200);
        }
    }
}

#[test]
fn keys_in_hand_outlast_an_outage() {
    let (board, issuer) = (Board::missing(), Issuer::start());
    let remote = issuer.remote(&board, OWNER, &[]);
    let (known, unknown) = (issuer.token(json!({})), signed(2, &issuer.claims(json!({}))));
    assert_eq!(list_tools(&remote, &known).status(), 200);
    issuer.answer("/realm/keys", &http("502 Bad Gateway", ""));
    eventually("a fetch fails", || {
        assert_eq!(list_tools(&remote, &unknown).status(), 401);
        board.lines("stderr").concat().contains("Bad Gateway")
    });
    assert_eq!(list_tools(&remote, &known).status(), 200);
}
