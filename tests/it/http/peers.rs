//! Other people's programs, over HTTP.

use std::{fs, net::TcpStream, process::Command};

use serde_json::json;

use crate::{
    peers::{assert_opencode_connects, npm_program, sdk_clients_work},
    support::*,
};

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn sdk_clients_and_opencode() {
    let board = Board::new();
    let token = board.token("bob", "owner");
    let remote = board.remote(&[]);
    sdk_clients_work(&board, &remote.url(), &token);
    assert!(each(&board.history().into(), "actor").iter().all(|actor| *actor == "bob"));
    assert_opencode_connects(&board, &["config", "opencode", "--url", &remote.url()], &token);
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn conformance_scenarios() {
    let board = Board::new();
    let remote = board.remote(&["--no-auth", "--toolsets=all"]);
    let scenarios = "tools-list http-header-validation dns-rebinding-protection resources-list prompts-list caching server-stateless";
    for scenario in scenarios.split(' ') {
        let mut suite = npm_program(&board, "conformance");
        suite.args(["server", "--url", &remote.url(), "--scenario", scenario]);
        // It fails both on any other failure, and on an expected one that passes.
        suite.arg("--expected-failures").arg(in_repo("fixtures/conformance.yaml"));
        println!("{}", passes(&mut suite));
    }
}

#[test]
#[ignore = "needs nginx, which .ci/run installs"]
fn the_proxy_in_the_docs_works() {
    let board = Board::new();
    let token = board.token("bob", "worker");
    let remote = board.remote(&["--allow-host=board.example.com"]);
    let mut openssl = board.command("openssl");
    let make = "req -x509 -newkey rsa:2048 -nodes -subj /CN=board.example.com -keyout board.key -out board.crt";
    passes(openssl.args(make.split(' ')));

    let address = format!("127.0.0.1:{}", free_port());
    let docs = fs::read_to_string(in_repo("docs/http.md")).unwrap();
    let example = docs.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let example = example
        .replace("listen 443", &format!("listen {address}"))
        .replace("127.0.0.1:8700", &remote.address);
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {} }}",
        example.replace("/etc/ssl/", &board.file(""))
    );
    fs::write(board.file("nginx.conf"), config).unwrap();
    let nginx = Command::new("/usr/sbin/nginx")
        .args(["-e", "stderr", "-p", &board.file(""), "-c", "nginx.conf"])
        .spawn();
    let _nginx = Daemon(nginx.unwrap());
    eventually("nginx listens", || TcpStream::connect(&address).is_ok());

    let mut curl = board.command("curl");
    curl.args([
        "-sS",
        "--noproxy",
        "*",
        "--cacert",
        "board.crt",
        "--connect-to",
        &format!("::{address}"),
    ]);
    curl.args(["--oauth2-bearer", &token, "--json"]);
    curl.arg(tool_call(1, "create", json!({"title": "Over TLS"}), false).to_string());
    assert_mentions(&passes(curl.arg("https://board.example.com/mcp")), &["T-000001"]);
}
