//! tack is removed, put back and upgraded while the server runs.

use std::{fs, path::Path, process::Command};

use serde_json::json;

use crate::{prestart::parent, support::*};

/// A server whose tack is made of three parts that a test can take away: the script `bin/tack`,
/// its `bin/python`, and the package in `copy`.
fn server(board: &Board, flags: &[&str]) -> Client {
    // With `-S`, Python does not find the real package.
    let python = format!("#!/bin/sh\nexec '{}' -S \"$@\"\n", python().display());
    write_program(&board.dir().join("bin/python"), &python);
    let script = format!(
        "#!/bin/sh\n'''exec' \"{}\" \"$0\" \"$@\"\n' '''\nimport sys\n\
         from tackboard.cli import main\nsys.exit(main())\n",
        board.file("bin/python")
    );
    write_program(&board.dir().join("bin/tack"), &script);
    Client::start(board.server_of_copy("", flags).env("TACK_CMD", board.file("bin/tack")))
}

/// Writes are refused as not run while `part` is away, and work as soon as it is back.
fn assert_survives_without(part: &str, client: &mut Client, board: &Board) {
    let events = board.history().len();
    fs::rename(board.file(part), board.file("away")).unwrap();
    for call in [(); 3].map(|()| client.begin("create", json!({"title": "t"}))) {
        let error = client.finish(call).error("adapter_tack_not_found");
        assert!(error["details"]["outcome"].is_null(), "{part}: {error}");
    }
    fs::rename(board.file("away"), board.file(part)).unwrap();
    client.call("create", json!({"title": "t"})).ok();
    assert_eq!(board.history().len(), events + 1);
}

fn a_write_to_a_missing_tack_has_no_unknown_outcome(flags: &[&str]) {
    let board = Board::new();
    let mut client = server(&board, flags);
    for part in
        ["bin/python", "copy/tackboard", "copy/tackboard/service.py", "bin/tack", "bin/python"]
    {
        assert_survives_without(part, &mut client, &board);
        if flags.is_empty() {
            // Calls are forked again at once, or there would be no parent.
            assert!(!descendants(client.child.id()).is_empty(), "{part}");
            parent(&mut client);
        }
    }
}

in_both_modes!(a_write_to_a_missing_tack_has_no_unknown_outcome);

#[test]
fn nor_has_it_through_python_dash_m() {
    let board = Board::new();
    let mut client = server(&board, &["--tack-cmd=bin/python -m tackboard"]);
    assert_survives_without("copy/tackboard", &mut client, &board);
}

/// `tack` is 0.4.0. Runs the command that a call and `doctor` advise, and gives it.
fn follow_advice(board: &Board, tack: &Path, shell: &mut Command) -> String {
    let flag = format!("--tack-cmd={}", tack.display());
    let mut client = board.client(&[&flag]);
    let new_in_0_4_1 = json!({"assignee": "ada"});
    let refused = client.call("next_claim", new_in_0_4_1.clone());
    assert_mentions(refused.advice().unwrap(), &["0.4.0"]);
    let command = refused.advice().unwrap().rsplit('`').nth(1).unwrap();
    assert_mentions(&passes(&mut board.server(&[&flag, "doctor"])), &[command]);
    passes(shell.args(["-c", command]));
    client.call("next_claim", new_in_0_4_1).ok();
    command.into()
}

#[test]
fn the_advised_upgrade_works_and_takes_effect_at_once() {
    let board = Board::new();
    let venv = board.dir().join("an env");
    install(&venv, "0.4.0");
    follow_advice(&board, &program(&venv, "tack"), &mut Command::new("sh"));
}

/// Like the server's wheel, this has its name and depends on tack. It holds no server.
const MAKE_WHEEL: &str = r#"
import zipfile
with zipfile.ZipFile("tackboard_mcp-1-py3-none-any.whl", "w") as wheel:
    for name, text in {
        "METADATA": "Metadata-Version: 2.1\nName: tackboard-mcp\nVersion: 1\nRequires-Dist: tackboard",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "entry_points.txt": "[console_scripts]\ntackboard-mcp = os:getcwd",
        "RECORD": "",
    }.items():
        wheel.writestr("tackboard_mcp-1.dist-info/" + name, text)"#;

#[test]
#[ignore = "needs uv, which .ci/run installs"]
fn the_advice_fits_uv_and_pipx_with_and_without_the_wheel() {
    let wheel = "./tackboard_mcp-1-py3-none-any.whl";
    for (installer, package, environment, advice) in [
        ("uv tool", "tackboard", "uv/tackboard", "uv tool upgrade tackboard"),
        ("uv tool", wheel, "uv/tackboard-mcp", "uv pip install"),
        ("pipx", "tackboard", "pipx/venvs/tackboard", "pipx upgrade tackboard"),
        ("pipx", wheel, "pipx/venvs/tackboard-mcp", "pipx runpip tackboard-mcp"),
    ] {
        let board = Board::new();
        let shell = || {
            let mut shell = board.command("sh");
            let uv = in_repo("target/peers/python/bin");
            shell.env("PATH", format!("{}:{}:/usr/bin:/bin", board.file("path"), uv.display()));
            shell.env("UV_TOOL_DIR", board.file("uv")).env("UV_TOOL_BIN_DIR", board.file("bin"));
            shell.env("PIPX_HOME", board.file("pipx")).env("PIPX_BIN_DIR", board.file("bin"));
            shell.env("UV_PYTHON", python());
            shell
        };
        write_program(&board.dir().join("path/pipx"), "#!/bin/sh\nexec uvx pipx \"$@\"\n");
        passes(board.command(python()).args(["-c", MAKE_WHEEL]));
        let install = format!(
            "{installer} install --python \"$UV_PYTHON\" {package} && rm {wheel} && \
             uv pip install --python {environment} tackboard==0.4.0"
        );
        passes(shell().args(["-c", &install]));
        let tack = program(&board.dir().join(environment), "tack");
        assert_mentions(&follow_advice(&board, &tack, &mut shell()), &[advice]);
    }
}
