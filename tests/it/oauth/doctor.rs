//! `doctor`, on the server's side and on the client's.

use std::process::Command;

use serde_json::json;

use super::issuer::*;
use crate::{
    doctor::{assert_problem, report},
    support::*,
};

/// Whatever it finds, it must not print the token.
#[track_caller]
pub fn assert_finds(doctor: &mut Command, url: &str, token: &str, is_ok: bool, words: &[&str]) {
    let output =
        doctor.args(["doctor", "--url", url]).env("TACKBOARD_TOKEN", token).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.success(), is_ok, "{printed}");
    assert_mentions(&printed, words);
    assert!(token.is_empty() || !printed.contains(token.trim()), "{printed}");
}

#[test]
fn the_issuer_and_the_list_are_checked() {
    let (board, issuer) = (Board::new(), Issuer::start());
    let confined = format!("{OWNER}boards = ['shop']");
    let report = report(&mut issuer.server(&board, &confined, &[]));
    assert_eq!(report["ok"], true);
    assert_mentions(
        &report,
        &["signing keys: 1", "PKCE", PUBLIC_URL, "user-1 is me, owner", "`shop` is not served"],
    );

    let no_realm = format!("--oauth-issuer={}", issuer.url.replace("/realm", ""));
    assert_problem(&mut issuer.server(&board, OWNER, &[&no_realm]), &["404", "realm or tenant"]);
    for (key, value, cause) in [
        ("issuer", "https://id.example.com", "calls itself"),
        ("jwks_uri", "http://id.example.com/keys", "without TLS"),
    ] {
        let mut metadata = issuer.metadata();
        metadata[key] = value.into();
        issuer.publish(DISCOVERY, &metadata);
        assert_problem(&mut issuer.server(&board, OWNER, &[]), &[cause, value]);
    }
}

#[test]
fn a_server_with_tokens_is_checked_from_outside() {
    let board = Board::missing();
    let token = board.token("bob", "worker");
    let remote = board.remote(&[]);
    let url = remote.url();
    for (url, token, is_ok, words) in [
        (&url, &*format!("{token}\r\n"), true, &["has 10 tools", "Ready to connect"][..]),
        (&url.replace("/mcp", ""), &token, true, &["has 10 tools"]),
        (&url, "", false, &["TACKBOARD_TOKEN is not set", "token new"]),
        (&url, "tbm_guess", false, &["401", "Get a new token"]),
        (&url, &format!("Bearer {token}"), false, &["the token alone"]),
        (&url.replace("/mcp", "/sse"), &token, false, &["404", "path"]),
        (&url.replace("http:", "https:"), &token, false, &["does not speak TLS"]),
        (&format!("{url}#token={token}"), &token, false, &["expected a URL"]),
    ] {
        assert_finds(&mut board.server(&[]), url, token, is_ok, words);
    }
    let output =
        board.server(&["doctor", "--json", "--url", &url]).env("TACKBOARD_TOKEN", &token).output();
    let report: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert_eq!(each(&report["checks"], "name"), ["reach", "host", "token"]);

    drop(remote);
    assert_finds(&mut board.server(&[]), &url, &token, false, &["refused", "that the server runs"]);
    let open = board.remote(&["--no-auth"]);
    assert_finds(&mut board.server(&[]), &open.url(), "", true, &["warning", "--no-auth"]);
}

#[test]
fn a_server_with_a_provider_is_checked_from_outside() {
    let (board, issuer) = (Board::missing(), Issuer::start());
    let address = format!("127.0.0.1:{}", free_port());
    let flags = [&*format!("--http={address}"), &format!("--public-url=http://{address}")];
    let remote = issuer.remote(&board, OWNER, &flags);
    let url = remote.url();
    for (token, is_ok, words) in [
        ("", true, ["clients are sent to", &issuer.url]),
        (&issuer.token(json!({"aud": url})), true, ["is accepted", "12 tools"]),
        (&issuer.token(json!({})), false, ["audience other than", &url]),
        (
            &issuer.token(json!({"aud": url, "sub": "user-2"})),
            false,
            ["sub = \"user-2\"", "operator"],
        ),
    ] {
        assert_finds(&mut board.server(&[]), &url, token, is_ok, &words);
    }

    // Started without the flag that made the checks above pass, it names that flag as the fix.
    drop(remote);
    let _by_name = issuer.remote(&board, OWNER, &flags[..1]);
    let fix = format!("--public-url {url}");
    assert_finds(&mut board.server(&[]), &url, "", false, &[PUBLIC_URL, &fix]);
}
