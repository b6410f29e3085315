//! What `config --write` says of a file that git shares, or that had another agent.

use serde_json::json;

use super::{CLIENTS, home::Home, launch, snippet};
use crate::support::*;

/// A project in which git tracks `file`.
fn tracking<'a>(board: &'a Board, file: &str) -> Home<'a> {
    let home = Home::new(board);
    home.put(file, "{}\n");
    home.git("init");
    home.git(&format!("add {file}"));
    home
}

#[test]
fn a_tracked_file_is_named_with_a_way_that_is_not_shared() {
    let board = Board::new();
    for (client, file, flags, way) in [
        ("claude-code", ".mcp.json", &[][..], "claude mcp add-json --scope local"),
        (
            "claude-code",
            ".claude/settings.json",
            &["--permissions", "--unattended"],
            "settings.local.json",
        ),
        ("cursor", ".cursor/mcp.json", &[], "/.cursor/mcp.json"),
        ("vscode", ".vscode/mcp.json", &[], "Code/User/mcp.json"),
        ("opencode", "opencode.json", &[], "opencode/opencode.json"),
    ] {
        let home = tracking(&board, file);
        assert!(!home.write(client, &["--url=https://board.example.com"]).contains("git"));
        assert_mentions(&home.write(client, flags), &[&format!("git tracks {file}"), way]);
    }
}

#[test]
fn an_untracked_file_that_was_there_is_mentioned_until_git_ignores_it() {
    let board = Board::new();
    let home = Home::new(&board);
    assert!(!home.write("claude-code", &[]).contains("git"));
    home.git("init");
    assert_mentions(&home.write("claude-code", &[]), &[".git/info/exclude"]);
    home.put(".git/info/exclude", ".mcp.json\n");
    assert!(!home.write("claude-code", &[]).contains("git"));
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn the_way_that_is_not_shared_works_in_claude_code_and_opencode() {
    let board = Board::new();
    let advice = |home: &Home, client, before: &str| {
        let said = home.write(client, &[]);
        home.git("restore .");
        said.lines().find_map(|line| Some(line.split_once(before)?.1.to_owned())).expect(&said)
    };
    let home = tracking(&board, ".mcp.json");
    passes(home.real_client("sh").args(["-c", &advice(&home, "claude-code", "run: ")]));
    let described = passes(home.real_client("claude").args(["mcp", "get", "tackboard"]));
    assert_mentions(&described, &["Local config", "Connected", "TACKBOARD_AGENT"]);
    assert_eq!(home.git("diff"), "");

    let home = tracking(&board, "opencode.json");
    let file = advice(&home, "opencode", "--write into ");
    let file = file.replace(home.path("~").to_str().unwrap(), "~");
    home.put(&file, snippet(&mut home.config("opencode", &[])).to_string());
    assert_mentions(&passes(home.real_client("opencode").args(["mcp", "list"])), &["mconnected"]);
}

#[test]
fn a_replaced_agent_is_named_in_every_client() {
    let board = Board::new();
    let home = Home::new(&board);
    for folder in ["~/.config", "~/Library/Application Support"] {
        home.put(&format!("{folder}/Claude/claude_desktop_config.json"), "");
    }
    for (client, _) in CLIENTS {
        assert!(!home.write(client, &["--agent=one", "--role=worker"]).contains("replaced"));
        let said = home.write(client, &["--agent=two", "--role=reviewer"]);
        assert_mentions(&said, &[r#"replaced agent "one" (role "worker""#, "To have both"]);
    }
    let same = ["--agent=two", "--role=reviewer", "--timeout=50"];
    assert!(!home.write("codex", &same).contains("replaced"));
    let other_board = home.write("codex", &[&same[..], &["--db=other.db", "--init"]].concat());
    assert_mentions(&other_board, &["replaced", &board.file("board.db")]);
}

#[test]
fn with_a_folder_each_two_codex_agents_both_work() {
    let board = Board::new();
    let home = Home::new(&board);
    home.write("codex", &["--agent=one"]);
    assert_mentions(&home.write("codex", &["--agent=two"]), &["CODEX_HOME"]);
    let mut first = home.config("codex", &["--agent=one", "--write"]);
    assert!(!passes(first.env("CODEX_HOME", home.path("~/one"))).contains("replaced"));
    for file in ["~/one/config.toml", "~/.codex/config.toml"] {
        let server = &home.settings(file)["mcp_servers"]["tackboard"];
        launch(server).call("create", json!({"title": "t"})).ok();
    }
    assert_eq!(each(&board.history().into(), "actor"), ["two", "one"]);
}
