//! The board that `config --write` gives a project, and the commands that then find it.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};

use super::{home::Home, launch};
use crate::support::*;

fn checkout(board: &Board) -> Home<'_> {
    let home = Home::new(board);
    home.git("init -q");
    home
}

fn config(home: &Home, client: &str, dir: &str) -> Command {
    let mut config = home.bare(SERVER, &["config", client, "--write"]);
    config.current_dir(home.path(dir));
    config
}

/// The board that a `doctor` with no flag finds in `dir`, and judges usable.
fn found_in(home: &Home, dir: &str) -> PathBuf {
    let report = passes(home.bare(SERVER, &["doctor", "--json"]).current_dir(home.path(dir)));
    report.parse::<Value>().unwrap()["board"].as_str().unwrap().into()
}

#[test]
fn with_or_without_db_every_bare_command_finds_the_board() {
    let board = Board::missing();
    for flags in [&[][..], &["--init", "--db", "../a \"b\" é\\/shop.db"]] {
        let home = checkout(&board);
        let said = passes(config(&home, "claude-code", "").args(flags));
        let server = &home.settings(".mcp.json")["mcpServers"]["tackboard"];
        launch(server).call("create", json!({"title": "First"})).ok();

        fs::create_dir(home.path("src")).unwrap();
        let file = found_in(&home, "src");
        assert_mentions(&said, &[file.file_name().unwrap().to_str().unwrap(), "Ready to serve"]);
        assert!(file.starts_with(home.path("~")) && !file.starts_with(home.path("")), "{file:?}");
        assert_mentions(&passes(&mut home.bare(tack(), &["list"])), &["First"]);
        assert_mentions(&passes(&mut home.bare(SERVER, &["inbox"])), &["First"]);
        assert_eq!(home.git("status --porcelain"), "");

        let again = passes(config(&home, "claude-code", "").args(flags));
        assert!(!again.contains("wrote") && !again.contains("another"), "{again}");
    }
}

#[test]
fn each_repository_has_its_own_board_which_its_worktrees_share() {
    let board = Board::missing();
    let home = checkout(&board);
    let configured = |dir| {
        passes(&mut config(&home, "cursor", dir));
        found_in(&home, dir)
    };
    let first = configured("");
    home.git("commit -q --allow-empty -m start");
    home.git("worktree add -q ../second");
    assert_eq!(configured("~/second"), first);
    assert_eq!(home.git("-C ../second status --porcelain"), "");
    home.git("clean -qxdf");
    assert_eq!(configured(""), first);
    assert_eq!(home.text(".git/info/exclude").matches(".tackboard.toml").count(), 1);

    home.git("init -q ../other/project");
    assert_ne!(configured("~/other/project"), first);
    home.git("init -q ../.claude");
    assert!(!configured("~/.claude").to_str().unwrap().contains(".claude"));
}

#[test]
fn only_the_top_of_a_projects_checkout_gets_a_default_board() {
    let board = Board::missing();
    let home = Home::new(&board);
    assert_stops(&mut config(&home, "cursor", ""), &["--db", "git init"]);
    home.git("init -q ..");
    assert_stops(&mut config(&home, "cursor", "~"), &["--db", "no project's"]);
    home.git("init -q");
    home.put("src/main.rs", "");
    assert_stops(&mut config(&home, "cursor", "src"), &["--db", "not the top"]);
    assert_stops(&mut config(&home, "claude-desktop", ""), &["--db", "no project"]);
    assert_mentions(&passes(&mut home.bare(SERVER, &["config", "cursor"])), &["--write makes"]);
    passes(config(&home, "cursor", "src").arg("--init").arg("--db").arg(&board.db));
    for file in ["~/.local", "~/.tackboard.toml", ".tackboard.toml", "src/.tackboard.toml"] {
        assert!(!home.path(file).exists(), "{file}");
    }
}

#[test]
fn a_file_that_names_another_board_is_mentioned_and_never_changed() {
    let [board, other] = [Board::new(), Board::new()];
    let home = checkout(&board);
    let text = format!("[tackboard]\r\ndb = {:?}\r\nstale_claim_after = '9h'\r\n", other.db);
    home.put(".tackboard.toml", &text);
    assert!(!passes(&mut config(&home, "cursor", "")).contains("created"));
    assert_mentions(&home.write("cursor", &[]), &["another board", &other.file("board.db")]);
    assert_eq!(home.text(".tackboard.toml"), text);

    // One in a folder above is for other projects too, so this project gets its own.
    fs::rename(home.path(".tackboard.toml"), home.path("~/.tackboard.toml")).unwrap();
    home.put(".git/info/exclude", b"# caf\xe9\r\nnotes.txt");
    assert_mentions(&home.write("cursor", &[]), &["takes the place of"]);
    assert_eq!(found_in(&home, ""), board.db);
    assert_eq!(home.settings(".tackboard.toml")["tackboard"]["stale_claim_after"], "9h");
    assert_eq!(home.text("~/.tackboard.toml"), text);
    home.git("check-ignore -q notes.txt");
    home.git("check-ignore -q .tackboard.toml");
}

#[test]
fn a_registration_for_every_project_pins_no_board() {
    let board = Board::missing();
    let home = checkout(&board);
    for (client, file) in [("codex", "~/.codex/config.toml"), ("gemini", "~/.gemini/settings.json")]
    {
        passes(&mut config(&home, client, ""));
        let registered = home.text(file);
        assert!(!registered.contains("--dir") && !registered.contains(".db"), "{registered}");
    }
    assert!(found_in(&home, "").ends_with("project.db"));
}
