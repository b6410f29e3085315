//! What a client leaves in our environment, and does to our directory.

use std::fs;

use serde_json::json;

use crate::{config::snippet, support::*};

fn an_app_images_python_is_not_tacks(flags: &[&str]) {
    let board = Board::new();
    let bundled = board.file(".mount_Editor/usr");
    fs::create_dir_all(&bundled).unwrap();
    for folder in [&bundled, &board.file("")] {
        fs::write(format!("{folder}/argparse.py"), "raise SystemExit('the wrong one')").unwrap();
    }
    let mut server = board.server(flags);
    server.env("PYTHONHOME", &bundled).env("PYTHONPATH", format!("{bundled}:"));
    Client::start(&mut server).call("create", json!({"title": "t"})).ok();
}

fn a_deleted_directory_matters_only_to_a_relative_path(flags: &[&str]) {
    let board = Board::new();
    for (db, works) in [(board.file("board.db"), true), ("../board.db".into(), false)] {
        fs::create_dir(board.file("worktree")).unwrap();
        let mut client = Client::start(
            board.server(flags).args(["--db", &db]).current_dir(board.file("worktree")),
        );
        client.call("list", json!({})).ok();
        fs::remove_dir(board.file("worktree")).unwrap();
        let reply = client.call("list", json!({}));
        assert_eq!((reply.failed(), reply.text().contains("was deleted")), (!works, !works));
    }
}

in_both_modes!(an_app_images_python_is_not_tacks);
in_both_modes!(a_deleted_directory_matters_only_to_a_relative_path);

#[test]
fn config_keeps_the_directory_from_which_tack_reads_its_settings() {
    let board = Board::new();
    let args = || {
        snippet(&mut board.server(&["config", "cursor"]))["mcpServers"]["tackboard"]["args"].take()
    };
    assert_eq!(args(), json!([]));
    fs::write(board.file(".tackboard.toml"), "[tackboard]\nstale_claim_after = '10m'\n").unwrap();
    assert_eq!(args(), json!(["--dir", board.dir()]));
}
