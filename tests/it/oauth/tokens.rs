//! How a client finds the provider, and which tokens get in.

use ring::hmac;
use serde_json::{Value, json};

use super::issuer::*;
use crate::{doctor::assert_problem, support::*};

#[test]
fn a_set_up_that_is_more_open_than_it_looks_does_not_start() {
    let (board, issuer) = (Board::new(), Issuer::start());
    for (flag, cause) in [
        ("--no-auth", "contradicts"),
        ("--role=reader", "--role"),
        ("--access-list=none", "cannot be read"),
    ] {
        assert_stops(&mut issuer.server(&board, OWNER, &[flag]), &[cause]);
        assert_problem(&mut issuer.server(&board, OWNER, &[flag]), &[cause]);
    }
    for flag in ["--oauth-issuer=http://id.example.com", "--public-url=http://board.example.com"] {
        assert_stops(&mut issuer.server(&board, OWNER, &[flag]), &["only on loopback"]);
    }
    for (blank, cause) in [
        ("ACCESS_LIST", "needs --access-list"),
        ("PUBLIC_URL", "needs --public-url"),
        ("OAUTH_ISSUER", "only with --oauth-issuer"),
        ("HTTP", "only with --http"),
    ] {
        assert_stops(
            issuer.server(&board, OWNER, &[]).env(format!("TACKBOARD_MCP_{blank}"), ""),
            &[cause],
        );
    }
}

#[test]
fn a_401_leads_to_the_metadata_and_that_to_the_issuer() {
    let (board, issuer) = (Board::missing(), Issuer::start());
    let pasted = format!("--oauth-issuer={}/.well-known/openid-configuration ", issuer.url);
    let remote = issuer.remote(
        &board,
        OWNER,
        &[&pasted, "--public-url=https://Board.example.com:443/shop/mcp/"],
    );
    let path = "/.well-known/oauth-protected-resource/shop/mcp";
    let expected = format!(
        r#"Bearer realm="tackboard", scope="tackboard:read tackboard:write", resource_metadata="https://board.example.com{path}""#
    );
    assert_eq!(challenge(&list_tools(&remote, "")), expected);

    let get = |path: &str| -> Value {
        let get = remote.caller("").http.get(format!("http://{}{path}", remote.address));
        let mut response = get.header("Host", "board.example.com").call().unwrap();
        response.body_mut().read_to_string().unwrap().parse().unwrap()
    };
    for metadata in [path, "/.well-known/oauth-protected-resource"].map(get) {
        assert_eq!(metadata["resource"], PUBLIC_URL);
        assert_eq!(metadata["scopes_supported"], json!(["tackboard:read", "tackboard:write"]));
        assert_eq!(metadata["authorization_servers"], json!([issuer.url]));
    }
    let elsewhere = get("/register").to_string();
    assert!(elsewhere.contains("through the browser") && !elsewhere.contains("token new"));
}

#[test]
fn only_a_current_token_from_the_issuer_for_this_server_gets_in() {
    let (board, issuer) = (Board::missing(), Issuer::start());
    let remote = issuer.remote(&board, OWNER, &["--tack-cmd", &board.stand_in("real")]);
    let good = issuer.claims(json!({}));
    let shared_secret = hmac::Key::new(hmac::HMAC_SHA256, b"shared");
    let signature = issuer.token(json!({"sub": "other"})).rsplit('.').next().unwrap().to_owned();
    let altered = format!("{}.{signature}", signed(1, &good).rsplit_once('.').unwrap().0);
    for (token, cause) in [
        (issuer.token(json!({"exp": now() - 1})), "has expired"),
        (issuer.token(json!({"exp": null})), "`exp`"),
        (issuer.token(json!({"nbf": now() + 300})), "not valid yet"),
        (issuer.token(json!({"iss": "https://other.example.com"})), "issuer other than"),
        (issuer.token(json!({"iss": null})), "`iss`"),
        (issuer.token(json!({"aud": "https://board.example.com/blog/mcp"})), "audience other than"),
        (issuer.token(json!({"aud": "https://board.example.com/SHOP/mcp"})), "audience other than"),
        (issuer.token(json!({"aud": format!("{PUBLIC_URL}?x")})), "audience other than"),
        (issuer.token(json!({"aud": []})), "audience other than"),
        (issuer.token(json!({"aud": null})), "`aud`"),
        (issuer.token(json!({"sub": null})), "`sub`"),
        (issuer.token(json!({"cnf": {"jkt": "x"}})), "bound to a client's key"),
        (unsigned(&good), "not a JWT signed with"),
        (
            jwt(json!({"alg": "HS256", "kid": "1"}), &good, |text| {
                hmac::sign(&shared_secret, text)
            }),
            "not a JWT signed with",
        ),
        ("tbm_guess".into(), "not a JWT signed with"),
        (signed(2, &good), "not signed by"),
        (jwt(json!({"alg": "RS256", "kid": "1"}), &good, |_| "signature"), "not signed by"),
        (altered, "not signed by"),
    ] {
        let response = remote.caller(&token).post(&tool_call(1, "list", json!({}), true));
        assert_refused(&response, 401, &[cause, r#"error="invalid_token""#, "resource_metadata="]);
    }
    assert!(board.lines("started").is_empty());
    for changes in [
        json!({}),
        json!({"aud": ["account", PUBLIC_URL], "nbf": now() + 20}),
        json!({"aud": "HTTPS://BOARD.Example.com:443/shop/mcp/"}),
    ] {
        assert_eq!(list_tools(&remote, &issuer.token(changes)).status(), 200);
    }
}

#[test]
fn our_own_tokens_work_beside_the_providers() {
    let (board, issuer) = (Board::new(), Issuer::start());
    let own = board.token("bob", "worker");
    let remote = issuer.remote(&board, OWNER, &["--tokens=tokens.json"]);
    for token in [own, issuer.token(json!({}))] {
        remote.caller(&token).call("create", json!({"title": "t"})).ok();
    }
    assert_eq!(each(&board.history().into(), "actor"), ["me", "bob"]);
    assert_refused(&list_tools(&remote, ""), 401, &["through the browser", "token new"]);
    assert_refused(&list_tools(&remote, "tbm_guess"), 401, &["revoked", "resource_metadata="]);
}
