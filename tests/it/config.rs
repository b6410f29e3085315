use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const CLIENTS: [(&str, &str); 7] = [
    ("claude-code", "mcpServers"),
    ("claude-desktop", "mcpServers"),
    ("cursor", "mcpServers"),
    ("vscode", "servers"),
    ("codex", "mcp_servers"),
    ("gemini", "mcpServers"),
    ("opencode", "mcp"),
];

pub fn snippet(config: &mut Command) -> Value {
    let output = config.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(output.stdout), String::from_utf8(output.stderr));
    let (stdout, stderr) = (stdout.unwrap(), stderr.unwrap());
    assert!(output.status.success() && stderr.contains("merge this into"), "{stderr}");
    if stderr.contains(".toml") {
        toml::from_str(&stdout).unwrap()
    } else {
        stdout.parse().unwrap()
    }
}

/// Starts a registration as a desktop client does: in `/`, with a bare PATH.
pub fn launch(server: &Value) -> Client {
    let strings = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).unwrap();
    let (words, env) = match server["command"].as_str() {
        Some(program) => {
            ([vec![program.into()], strings(&server["args"])].concat(), &server["env"])
        }
        None => (strings(&server["command"]), &server["environment"]),
    };
    let env = env.as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap()));
    let mut command = Command::new(&words[0]);
    Client::start(
        command
            .args(&words[1..])
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .envs(env)
            .current_dir("/"),
    )
}

#[test]
fn every_clients_snippet_works_from_the_root_with_a_bare_path() {
    let board = Board::missing();
    let db = r#"a "b"\c é/board.db"#;
    for (client, key) in CLIENTS {
        let mut config = board.server(&["--db", db, "config", client, "--init", "--timeout=50"]);
        config.env_remove("TACK_CMD").env("PATH", tack().parent().unwrap());
        let snippet = snippet(config.env_remove("TACKBOARD_AGENT"));
        assert_mentions(&snippet, &[r#""--timeout","50""#]);
        launch(&snippet[key]["tackboard"]).call("create", json!({"title": client})).ok();
    }
    let mut actors = CLIENTS.map(|(client, _)| client);
    actors.reverse();
    assert_eq!(each(&board.tack(&["--db", db, "history"])["items"], "actor"), actors);
}

#[test]
fn a_wrapper_and_a_config_file_keep_their_directory() {
    let board = Board::new();
    std::fs::write(board.file(".tackboard.toml"), "[tackboard]\ndb = 'board.db'\n").unwrap();
    let mut config = board.server(&["config", "cursor", "--tack-cmd=python -m tackboard"]);
    let snippet = snippet(config.env_remove("TACKBOARD_DB").env("PATH", tack().parent().unwrap()));
    launch(&snippet["mcpServers"]["tackboard"]).call("create", json!({"title": "t"})).ok();
    assert_eq!(board.history()[0]["actor"], "ada");
    assert_eq!(std::fs::read_dir(board.dir()).unwrap().count(), 2, "config writes no file");
}

#[test]
fn a_remote_boards_path_is_left_alone() {
    let board = Board::new();
    write_program(&board.dir().join("docker"), "#!/bin/sh\n");
    let flags = ["config", "vscode", "--db=board.db", "--tack-cmd=./docker exec -i box tack"];
    let env = snippet(&mut board.server(&flags))["servers"]["tackboard"]["env"].take();
    assert_eq!(env["TACKBOARD_DB"], "board.db");
    assert_eq!(env["TACK_CMD"], board.file("docker exec -i box tack"));
}

#[test]
fn permissions_allow_reads_and_ask_for_writes() {
    let board = Board::missing();
    let config = |client| board.server(&["config", client, "--permissions"]);
    let reads = ["memo_read", "list", "show", "board_brief"];
    let prefixed = |prefix: &str| json!(reads.map(|tool| format!("{prefix}{tool}")));

    let claude = snippet(&mut config("claude-code"))["permissions"].take();
    assert_eq!(claude["allow"], prefixed("mcp__tackboard__"));
    assert_eq!(claude["ask"].as_array().unwrap().len(), 8);
    assert_eq!(snippet(&mut config("cursor")), json!({"mcpAllowlist": prefixed("tackboard:")}));
    let gemini = snippet(&mut config("gemini"))["rule"].take();
    assert_eq!(
        (&gemini[0]["toolName"], each(&gemini, "decision")),
        (&json!(reads), vec!["allow", "ask_user"])
    );
    let codex = snippet(&mut config("codex"))["mcp_servers"]["tackboard"]["tools"].take();
    assert_eq!(
        [&codex["show"]["approval_mode"], &codex["note"]["approval_mode"]],
        ["approve", "prompt"]
    );
    let opencode = snippet(&mut config("opencode"))["permission"].take();
    assert_eq!([&opencode["tackboard_show"], &opencode["tackboard_note"]], ["allow", "ask"]);

    for client in ["claude-desktop", "vscode"] {
        assert_stops(&mut config(client), &["no file of permission rules"]);
    }
}
