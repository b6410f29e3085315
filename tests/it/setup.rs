//! Finding tack and the board as a desktop client would start us.

use std::{fs, os::unix::fs::symlink, path::PathBuf, process::Command};

use serde_json::json;

use crate::{doctor::report, support::*};

/// No TACK_CMD, and a PATH whose only `tack` behaves as Debian's terminfo checker does.
pub fn desktop(board: &Board, server: &str) -> Command {
    write_program(&board.dir().join("usr/tack"), "#!/bin/sh\necho 'usage: tack [-itV]' >&2\n");
    let mut command = board.command(server);
    command.env_clear().env("HOME", board.dir()).env("PATH", board.file("usr")).current_dir("/");
    command.arg("--db").arg(&board.db).arg("--agent=ada");
    command
}

pub fn place_tack(board: &Board, folder: &str) -> PathBuf {
    let link = board.dir().join(folder).join("tack");
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(tack(), &link).unwrap();
    link
}

#[test]
fn tack_is_sought_beside_us_then_on_path_then_where_uv_puts_it() {
    let board = Board::new();
    let server = board.file("ours/tackboard-mcp");
    fs::create_dir(board.file("ours")).unwrap();
    passes(Command::new("cp").args([SERVER, &server]));
    let path = format!("{}:{}", board.file("usr"), board.file("path"));
    for folder in [".local/bin", "uv", "path", "ours"] {
        let expected = place_tack(&board, folder);
        let mut command = desktop(&board, &server);
        command.env("PATH", &path).env("UV_TOOL_BIN_DIR", board.file("uv"));
        assert_eq!(report(&mut command)["tack"], expected.to_str().unwrap());
    }
}

#[test]
fn an_unrelated_tack_is_passed_over_and_a_shim_found_without_a_restart() {
    let board = Board::new();
    let mut client = Client::start(&mut desktop(&board, SERVER));
    let error = client.call("list", json!({})).error("adapter_tack_not_found");
    assert_mentions(
        &error["message"],
        &["usr/tack", "usage: tack [-itV]", "uv tool install tackboard"],
    );
    let shim = format!("#!/bin/sh\nexec '{}' \"$@\"\n", tack().display());
    write_program(&board.dir().join(".local/bin/tack"), &shim);
    client.call("list", json!({})).ok();
}

#[test]
#[ignore = "needs Debian's tack, which .ci/run installs"]
fn debians_own_tack_is_passed_over() {
    let board = Board::new();
    assert_mentions(&passes(Command::new("/usr/bin/tack").arg("--version")), &["[term]"]);
    place_tack(&board, ".local/bin");
    Client::start(desktop(&board, SERVER).env("PATH", "/usr/bin")).call("list", json!({})).ok();
}

#[test]
fn dir_is_where_the_config_file_is_sought_and_init_creates_its_board() {
    let board = Board::missing();
    fs::create_dir(board.file("src")).unwrap();
    fs::write(board.file(".tackboard.toml"), "[tackboard]\ndb = 'board.db'\n").unwrap();
    let mut server = board.server(&["--dir=~/src", "--init"]);
    server.env_remove("TACKBOARD_DB").env("HOME", board.dir()).current_dir("/");
    for id in ["T-000001", "T-000002"] {
        let created = Client::start(&mut server).call("create", json!({"title": "t"})).ok();
        assert_eq!(created["task"]["id"], id);
    }
    assert_eq!(board.history().len(), 2);
}

#[test]
fn calls_share_one_failing_attempt_to_find_tack_or_make_the_board() {
    let board = Board::missing();
    let gated = "#!/bin/sh\necho \"$*\" >>~/asked\n\
        while [ ! -e ~/go ] && [ -e ~/asked ]; do /bin/sleep 0.1; done\n";
    write_program(&board.dir().join(".local/bin/tack"), gated);
    for (word, flags) in
        [("--version", &[][..]), ("init", &["--init", "--tack-cmd=~/.local/bin/tack"])]
    {
        let mut client = Client::start(desktop(&board, SERVER).args(flags).arg("--timeout=600"));
        let calls = [(); 8].map(|()| client.begin("list", json!({})));
        // The answer shows that the server has read all eight.
        client.request("ping", json!({}));
        fs::write(board.file("go"), "").unwrap();
        assert!(calls.into_iter().all(|call| client.finish(call).failed()));
        let attempts = board.lines("asked").iter().filter(|line| line.ends_with(word)).count();
        assert!((1..=3).contains(&attempts), "{attempts} of {word}");
        fs::remove_file(board.file("go")).unwrap();
    }
}

#[test]
fn an_unexpanded_variable_is_named_and_never_becomes_a_folder() {
    let board = Board::missing();
    let reply = board.client(&["--init", "--db=${HOME}/b.db"]).call("list", json!({}));
    assert_mentions(reply.advice().unwrap(), &["variable", "TACKBOARD_DB"]);
    assert_eq!(fs::read_dir(board.dir()).unwrap().count(), 0);
}

#[test]
fn a_missing_dir_is_named() {
    let board = Board::new();
    let reply = board.client(&["--dir=nowhere"]).call("list", json!({}));
    assert_mentions(&reply.error("adapter_tack_not_found"), &["nowhere", "--dir"]);
}

#[test]
fn only_in_a_terminal_does_it_say_what_it_waits_for() {
    let board = Board::missing();
    assert_eq!(passes(&mut board.server(&[])), "");
    let on_a_terminal = "import os, pty, subprocess, sys\n\
        keyboard, terminal = pty.openpty()\n\
        os.write(keyboard, b'\\x04')\n\
        subprocess.run(sys.argv[1], stdin=terminal, check=True)";
    let output = board.command(python()).args(["-c", on_a_terminal, SERVER]).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty());
    assert_mentions(
        &String::from_utf8(output.stderr).unwrap(),
        &["waiting for an MCP client", "doctor"],
    );
}

#[test]
fn a_shim_that_fails_is_quoted_whatever_else_is_called_tack() {
    let board = Board::new();
    let mut server = desktop(&board, SERVER);
    write_program(
        &board.dir().join("shims/tack"),
        "#!/bin/sh\necho 'pyenv: tack exists in 3.12.1 only' >&2\nexit 127\n",
    );
    server.env("PATH", format!("{}:{}", board.file("shims"), board.file("usr")));
    let error = Client::start(&mut server).call("list", json!({})).error("adapter_tack_not_found");
    assert_mentions(&error["message"], &["shims/tack", "exists in 3.12.1 only"]);
}

#[test]
fn quote_args_also_holds_for_a_tack_that_was_found() {
    let board = Board::new();
    write_program(
        &board.dir().join(".local/bin/tack"),
        &format!("#!/bin/sh\nexec /bin/sh -c \"'{}' $*\"\n", tack().display()),
    );
    let mut client = Client::start(desktop(&board, SERVER).arg("--quote-args"));
    crate::awkward_text::assert_round_trip(&mut client, &board, "a  b $(echo c); d");
}
