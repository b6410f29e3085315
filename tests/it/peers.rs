//! Other people's clients. `.ci/run` installs them under `target/peers` and runs these tests.

use std::process::Command;

use crate::support::*;

#[track_caller]
pub fn passes(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

/// Each SDK client takes one task through its life at `target`: a program, or a URL.
fn sdk_clients_work(board: &Board, target: &str, token: &str) {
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
