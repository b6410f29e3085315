//! tack behind each kind of `TACK_CMD`.

use std::{net::TcpStream, process::Command};

use serde_json::json;

use crate::{
    awkward_text::{all_pieces, assert_round_trip},
    doctor::{assert_problem, report},
    support::*,
};

/// A task's life, with text that would leave a file called `hit` if any shell ran it.
fn assert_life_is_unaltered(board: &Board, server: impl Fn() -> Command) {
    let report = report(&mut server());
    assert_eq!(report["ok"], true, "{report}");
    let mut client = Client::start(&mut server());
    let hit = board.file("hit");
    let hostile = format!("$(touch {hit}) `touch {hit}` '; touch {hit}; \\'\ntouch {hit} #");
    for text in [hostile, "{a,b}".into()].into_iter().chain(all_pieces()) {
        assert_round_trip(&mut client, board, &text);
    }
    client.call("status", json!({"task_id": "T-000001", "status": "ready"})).ok();
    assert_eq!(client.call("next_claim", json!({})).ok()["task"]["claimed_by"], "ada");
    assert_eq!(
        client.call("complete", json!({"task_id": "T-000001"})).ok()["task"]["status"],
        "done"
    );
    assert!(!board.dir().join("hit").exists());
}

#[test]
fn python_dash_m() {
    let board = Board::new();
    let tack_cmd = shell_words::join([python().to_str().unwrap(), "-m", "tackboard"]);
    assert_life_is_unaltered(&board, || board.server(&["--tack-cmd", &tack_cmd]));
}

#[test]
fn a_wrapper_that_drops_the_environment_and_stdin() {
    let board = Board::new();
    assert_life_is_unaltered(&board, || board.server(&["--tack-cmd", &board.stand_in("isolated")]));
}

#[test]
fn a_wrapper_with_a_shell_needs_quote_args_and_doctor_says_so() {
    let board = Board::new();
    let tack_cmd = board.stand_in("reparsing");
    assert_problem(&mut board.server(&["--tack-cmd", &tack_cmd]), &["Add --quote-args"]);
    assert_life_is_unaltered(&board, || board.server(&["--tack-cmd", &tack_cmd, "--quote-args"]));
}

#[test]
#[ignore = "needs uv, which .ci/run installs"]
fn uv_run_and_uvx() {
    for words in ["uv run --active --no-project tack", "uvx --from tackboard tack"] {
        let board = Board::new();
        let server = || {
            let mut server = board.server(&["--tack-cmd", words]);
            let path = format!("{}:/usr/bin:/bin", in_repo("target/peers/python/bin").display());
            server.env("PATH", path).env("UV_PYTHON", python());
            server.env("VIRTUAL_ENV", tack().ancestors().nth(2).unwrap());
            server
        };
        assert_life_is_unaltered(&board, server);
    }
}

#[test]
#[ignore = "needs sshd, which .ci/run installs"]
fn a_real_sshd() {
    let board = Board::new();
    let [host_key, key] = ["host", "key"].map(|name| board.file(name));
    for key in [&host_key, &key] {
        passes(Command::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f", key]));
    }
    let port = free_port();
    let config = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {host_key}\nAuthorizedKeysFile {key}.pub\n\
         StrictModes no\nPidFile none\nPasswordAuthentication no\nUsePAM yes\nLogLevel ERROR\n\
         SetEnv HOME={}\n",
        board.dir().display()
    );
    std::fs::write(board.file("sshd_config"), config).unwrap();
    let sshd =
        Command::new("/usr/sbin/sshd").args(["-D", "-e", "-f", &board.file("sshd_config")]).spawn();
    let _sshd = Daemon(sshd.unwrap());
    eventually("sshd listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());

    let ssh = format!(
        "ssh -F none -p {port} -i {key} -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null 127.0.0.1 {}",
        tack().display()
    );
    assert_life_is_unaltered(&board, || board.server(&["--tack-cmd", &ssh]));
    // Quoted, this is too long for the remote command line, so it goes by stdin.
    let quotes = "'".repeat(60_000);
    let task = board
        .client(&["--tack-cmd", &ssh])
        .call("create", json!({"title": "t", "description": quotes}));
    assert_eq!(task.ok()["task"]["description"], quotes);
}
