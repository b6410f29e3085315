//! The warm parent, and the children that it forks.

use std::fs;

use serde_json::json;

use crate::{
    processes::{hold_lock, started},
    support::*,
};

/// Importing tack waits until the test makes the file `go`.
pub const SLOW_IMPORT: &str = r#"
import time
with open(os.environ["RECORDS"] + "/started", "a") as started:
    print(os.getpid(), file=started)
while not os.path.exists(os.environ["RECORDS"] + "/go"):
    time.sleep(0.02)"#;

/// Makes a call, and gives the server's only child.
pub fn parent(client: &mut Client) -> u32 {
    client.call("list", json!({})).ok();
    wait_for("one parent is left", || match children(client.child.id())[..] {
        [parent] => Some(parent),
        _ => None,
    })
}

fn note(client: &mut Client) -> u64 {
    client.begin("note", json!({"task_id": "T-000001", "text": "once"}))
}

/// Begins a note on a locked board, and gives its call and its process.
#[cfg(target_os = "linux")]
fn stuck_note(client: &mut Client, board: &Board) -> (u64, u32) {
    use crate::processes::at_work;
    let before = at_work(client, board);
    let call = note(client);
    let new = || at_work(client, board).into_iter().find(|id| !before.contains(id));
    (call, wait_for("tack waits for the lock", new))
}

#[cfg(target_os = "linux")]
#[test]
fn one_parent_starts_at_the_first_call_and_has_no_board_thread_or_openssl() {
    let board = Board::new();
    let mut client = board.client(&[]);
    client.tools();
    assert!(descendants(client.child.id()).is_empty());
    let first = parent(&mut client);
    assert_eq!(parent(&mut client), first);
    assert!(crate::processes::at_work(&client, &board).is_empty());
    assert_eq!(fs::read_dir(format!("/proc/{first}/task")).unwrap().count(), 1);
    assert!(!fs::read_to_string(format!("/proc/{first}/maps")).unwrap().contains("libcrypto"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_that_is_killed_or_cancelled_takes_no_other_with_it_and_never_runs_again() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&[]);
    let warm = parent(&mut client);
    let mut holder = hold_lock(&board);
    let [killed, cancelled, kept] = [(); 3].map(|()| stuck_note(&mut client, &board));
    signal(killed.1, "KILL");
    client.cancel(cancelled.0);
    let error = client.finish(killed.0).error("adapter_bad_output");
    assert!(error["details"]["outcome"] == "unknown" && error["exit_code"].is_null());
    eventually("the cancelled one dies", || all_dead(&[cancelled.1]));
    holder.wait().unwrap();
    client.finish(kept.0).ok();
    assert_eq!((board.history().len(), parent(&mut client)), (2, warm));
}

#[cfg(target_os = "linux")]
#[test]
fn a_parent_that_dies_or_hangs_is_replaced_and_its_running_call_still_answers() {
    for fate in ["KILL", "STOP"] {
        let board = Board::with_tasks(1);
        let mut client = board.client(&[]);
        let first = parent(&mut client);
        let mut holder = hold_lock(&board);
        let (running, _) = stuck_note(&mut client, &board);
        signal(first, fate);
        // The spare can still serve one call.
        (0..2).for_each(|_| _ = client.call("list", json!({})).ok());
        holder.wait().unwrap();
        client.finish(running).ok();
        assert_ne!(parent(&mut client), first);
        assert!(all_dead(&[first]) && board.history().len() == 2);
    }
}

#[test]
fn nothing_is_left_however_the_server_ends() {
    let board = Board::with_tasks(1);
    let stall = "real = main\ndef main():\n return subprocess.call(['sleep', '300']) if 'note' in sys.argv else real()";
    for ending in ["KILL", "TERM", "EOF"] {
        let mut client = Client::start(&mut board.server_of_copy(stall, &[]));
        let call = note(&mut client);
        eventually("a parent, a spare, a child and its own child", || {
            descendants(client.child.id()).len() == 4
        });
        // An outdated parent must still answer for its children.
        fs::write(board.file(".tackboard.toml"), format!("# {ending}")).unwrap();
        client.call("list", json!({})).ok();
        let all = descendants(client.child.id());
        if ending == "EOF" {
            client.cancel(call);
            client.close_stdin();
        } else {
            signal(client.child.id(), ending);
        }
        eventually(ending, || all_dead(&all));
    }
}

#[test]
fn a_time_out_before_tack_has_its_arguments_is_no_unknown_outcome() {
    let board = Board::new();
    let mut client = Client::start(&mut board.server_of_copy(SLOW_IMPORT, &["--timeout=1"]));
    let error = client.call("create", json!({"title": "t"})).error("adapter_timeout");
    assert!(error["retryable"] == true && error["details"]["outcome"].is_null(), "{error}");
    eventually("the parent is stopped", || descendants(client.child.id()).is_empty());
}

#[test]
fn a_tack_with_other_insides_answers_as_it_does_by_hand() {
    let wrap = |body: &str| format!("real = main\ndef main():\n {body}");
    for (code, is_forked) in [
        ("exec(open(__file__).read().split('\\nexec(')[0].replace('_build_parser', '_make')); del _build_parser".into(), true),
        ("build = _build_parser\ndef _build_parser():\n p = build(); p.set_defaults(json='--json' in sys.argv); return p".into(), true),
        ("build = _build_parser\ndef _build_parser(word=None):\n return build() if word else None\nreal = main\ndef main():\n globals()['_build_parser'] = (lambda p: lambda: p)(_build_parser(1)); return real()".into(), true),
        (wrap("sys.exit(real() or None)"), true),
        (wrap("code = real(); sys.stdout.flush(); os._exit(code)"), true),
        (wrap("os.execv(sys.executable, [sys.executable, '-I', '-m', 'tackboard', *sys.argv[1:]])"), true),
        (wrap("import atexit; atexit.register(real); return 0"), true),
        (wrap("import threading; threading.Timer(0.1, real).start(); return 0"), true),
        (format!("import hashlib, ssl\n{}", wrap("ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT); globals()['JSON_SCHEMA_VERSION'] = hashlib.sha256().hexdigest(); return real()")), true),
        ("from hashlib import sha256\nJSON_SCHEMA_VERSION = sha256().hexdigest()".into(), true),
        (format!("EARLY = sys.argv[1:]\n{}", wrap("return real(EARLY)")), false),
        ("KEPT = sqlite3.connect(':memory:')".into(), false),
        ("import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()".into(), false),
    ] {
        let board = Board::with_tasks(1);
        let mut client = Client::start(&mut board.server_of_copy(&code, &[]));
        for id in ["T-000001", "T-000009"] {
            let by_hand = board.command(tack()).env("PYTHONPATH", board.file("copy")).args(["--json", "show", id]).output().unwrap();
            let reply = client.call("show", json!({"task_id": id}));
            assert_eq!((reply.text(), reply.failed()), (str::from_utf8(&by_hand.stdout).unwrap().trim_end(), !by_hand.status.success()), "{code}");
        }
        eventually(&code, || children(client.child.id()).len() == usize::from(is_forked));
    }
}

#[test]
fn an_edit_of_tacks_sources_takes_effect_at_once() {
    let board = Board::new();
    let mut client = Client::start(&mut board.server_of_copy("", &[]));
    assert_eq!(client.call("list", json!({})).ok()["schema_version"], 1);
    let cli = board.file("copy/tackboard/cli.py");
    fs::write(&cli, fs::read_to_string(&cli).unwrap() + "JSON_SCHEMA_VERSION = 77\n").unwrap();
    assert_eq!(client.call("list", json!({})).ok()["schema_version"], 77);
}

#[test]
fn an_edit_while_the_parent_imports_tack_takes_effect_at_the_next_call() {
    let board = Board::new();
    let mut client = Client::start(&mut board.server_of_copy(SLOW_IMPORT, &[]));
    let first = client.begin("list", json!({}));
    started(&board, 1);
    let cli = board.file("copy/tackboard/cli.py");
    fs::write(&cli, fs::read_to_string(&cli).unwrap() + "JSON_SCHEMA_VERSION = 77\n").unwrap();
    fs::write(board.file("go"), "").unwrap();
    client.finish(first).ok();
    assert_eq!(client.call("list", json!({})).ok()["schema_version"], 77);
}

#[test]
fn nothing_is_imported_from_the_working_directory() {
    let board = Board::new();
    for module in ["json.py", "tackboard.py", "argparse.py"] {
        fs::write(board.file(module), "open('imported', 'w')\n").unwrap();
    }
    let mut client = board.client(&[]);
    parent(&mut client);
    assert!(!board.dir().join("imported").exists());
}

#[test]
fn each_installers_script_is_recognised_and_nothing_else() {
    let board = Board::new();
    let python = python().display().to_string();
    let body = "import sys\nfrom tackboard.cli import main\nif __name__ == '__main__':\n    sys.exit(main())\n";
    let through_sh =
        |python: &str| format!("#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n{body}");
    write_program(&board.dir().join("python"), &format!("#!/bin/sh\nexec '{python}' \"$@\"\n"));
    for (script, recognised) in [
        (format!("#!{python}\n{body}"), true),
        (format!("#!{python} -E\n{body}"), true),
        (through_sh(&format!("\"{python}\"")), true),
        (through_sh(r#""$(dirname -- "$(realpath -- "$0")")"/'python'"#), true),
        (format!("#!{python}\nimport os; os.nice(1)\n{body}"), false),
        (format!("#!/bin/sh\nexec '{}' \"$@\"\n", tack().display()), false),
    ] {
        write_program(&board.dir().join("tack"), &script);
        let flag = format!("--tack-cmd={}", board.file("tack"));
        let verdict = if recognised { "prestart  on" } else { "prestart  off: this is not" };
        assert_mentions(&passes(&mut board.server(&[&flag, "doctor"])), &[verdict]);
        let mut client = board.client(&[&flag]);
        client.call("list", json!({})).ok();
        if recognised {
            parent(&mut client);
        } else {
            assert!(descendants(client.child.id()).is_empty());
        }
    }
}

#[test]
fn no_prestart_leaves_nothing_waiting() {
    let board = Board::new();
    let mut client = board.client(&["--no-prestart"]);
    client.call("list", json!({})).ok();
    assert!(descendants(client.child.id()).is_empty());
    assert_mentions(
        &passes(&mut board.server(&["doctor", "--no-prestart"])),
        &["off: --no-prestart"],
    );
}
