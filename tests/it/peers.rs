//! Other people's clients. `.ci/run` installs them under `target/peers` and runs these tests.

use std::process::Command;

use crate::support::*;

/// Each SDK client takes one task through its life at `target`: a program, or a URL.
pub fn sdk_clients_work(board: &Board, target: &str, token: &str) {
    let run = |program: &str, script: &str, style: &str| {
        let mut client = board.command(in_repo(program));
        client.arg(in_repo(script)).args([target, style]).env("TACKBOARD_TOKEN", token);
        passes(client.env("NODE_PATH", in_repo("target/peers/node_modules")))
    };
    run("target/peers/node/bin/node", "tests/peers/client.cjs", "");
    for style in ["auto", "legacy"] {
        let version = run("target/peers/python/bin/python", "tests/peers/client.py", style);
        assert_mentions(&version, &[if style == "auto" { "2026-07-28" } else { "2025-11-25" }]);
    }
    assert_eq!(board.tack(&["board", "--brief"])["counts"]["done"], 3);
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn sdk_clients_over_stdio() {
    sdk_clients_work(&Board::new(), SERVER, "");
}

/// A program from npm, on the peers' own Node.js and with the board's folder as its home.
pub fn npm_program(board: &Board, name: &str) -> Command {
    let mut program = board.command(in_repo("target/peers/node_modules/.bin").join(name));
    let path = format!("{}:/usr/bin:/bin", in_repo("target/peers/node/bin").display());
    program.env_clear().env("PATH", path).env("HOME", board.dir());
    program
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn inspector_finds_nothing_to_object_to() {
    let board = Board::new();
    let mut inspector = npm_program(&board, "mcp-inspector");
    inspector.args(["--cli", SERVER, "--method", "tools/list", "--strict"]);
    inspector.args(["-e", "TACKBOARD_MCP_TOOLSETS=all", "-e", "TACKBOARD_MCP_SUB_AGENTS=1"]);
    let output = inspector.output().unwrap();
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    let listed: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(listed["tools"].as_array().unwrap().len(), 43);
}

/// `opencode mcp list` exits 0 whatever happens, so its words are what counts.
pub fn assert_opencode_connects(board: &Board, config: &[&str], token: &str) {
    let print = |args: &[&str]| -> serde_json::Value {
        serde_json::from_slice(&board.server(args).output().unwrap().stdout).unwrap()
    };
    let mut snippet = print(config);
    snippet["permission"] = print(&["config", "opencode", "--permissions"])["permission"].take();
    std::fs::write(board.file("opencode.json"), snippet.to_string()).unwrap();
    let mut opencode = npm_program(board, "opencode");
    opencode.env("OPENCODE_DISABLE_MODELS_FETCH", "1").env("OPENCODE_DISABLE_AUTOUPDATE", "1");
    let listed = passes(opencode.env("TACKBOARD_TOKEN", token).args(["mcp", "list"]));
    assert!(
        listed.lines().any(|line| line.contains("tackboard") && line.contains("mconnected")),
        "{listed:?}"
    );
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn opencode_connects_with_the_printed_snippet() {
    assert_opencode_connects(&Board::new(), &["config", "opencode"], "");
}
