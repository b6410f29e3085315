use std::{fs, path::PathBuf};

use serde_json::json;

use crate::{processes::hold_lock, support::*};

/// The waiting processes, once all three are there.
fn waiting(client: &Client) -> Vec<u32> {
    eventually("three processes wait", || descendants(client.child.id()).len() == 3);
    descendants(client.child.id())
}

fn note(client: &mut Client) -> u64 {
    client.begin("note", json!({"task_id": "T-000001", "text": "once"}))
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_runs_in_a_process_older_than_itself_and_is_never_run_again() {
    use crate::processes::at_work;
    let board = Board::with_tasks(1);
    let mut holder = hold_lock(&board);
    let mut client = board.client(&[]);
    client.call("list", json!({})).ok();
    let before = waiting(&client);
    assert_eq!(at_work(&client, &board), None, "a waiting process has no board open");

    let call = note(&mut client);
    eventually("tack waits for the lock", || at_work(&client, &board).is_some());
    let worker = at_work(&client, &board).unwrap();
    assert!(before.contains(&worker));
    signal(worker, "KILL");
    holder.wait().unwrap();
    let error = client.finish(call).error("adapter_bad_output");
    assert!(error["details"]["outcome"] == "unknown" && error["exit_code"].is_null());
    assert_eq!(board.history().len(), 1);
}

#[test]
fn dead_ones_are_replaced_unseen() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&[]);
    waiting(&client).into_iter().for_each(|id| signal(id, "KILL"));
    let call = note(&mut client);
    client.finish(call).ok();
    assert_eq!(board.history().len(), 2);
    waiting(&client);
}

#[test]
fn they_end_with_the_server_however_it_ends() {
    let board = Board::new();
    for ending in ["KILL", "TERM", "EOF"] {
        let mut client = board.client(&[]);
        let waiting = waiting(&client);
        if ending == "EOF" {
            client.close_stdin()
        } else {
            signal(client.child.id(), ending)
        }
        eventually(ending, || all_dead(&waiting));
    }
}

#[test]
#[ignore = "takes three minutes; .ci/run runs it"]
fn they_are_let_go_when_idle_and_return_with_the_next_call() {
    let board = Board::new();
    let mut client = board.client(&[]);
    let idle = waiting(&client);
    std::thread::sleep(std::time::Duration::from_secs(170));
    assert_eq!(descendants(client.child.id()), idle);
    eventually("they are let go", || descendants(client.child.id()).is_empty());
    client.call("list", json!({})).ok();
    waiting(&client);
}

#[test]
fn an_upgrade_takes_effect_at_once() {
    let board = Board::new();
    let venv = PathBuf::from(board.file("an env"));
    install(&venv, "0.4.0");
    let mut client = board.client(&["--tack-cmd", program(&venv, "tack").to_str().unwrap()]);
    let new_in_0_4_1 = json!({"assignee": "ada"});
    assert_mentions(client.call("next_claim", new_in_0_4_1.clone()).advice().unwrap(), &["0.4.0"]);
    waiting(&client);
    install(&venv, "0.4.2");
    client.call("next_claim", new_in_0_4_1).ok();
}

#[test]
fn nothing_is_imported_from_the_working_directory() {
    let board = Board::new();
    for module in ["json.py", "tackboard.py", "argparse.py"] {
        fs::write(board.file(module), "open('imported', 'w')\n").unwrap();
    }
    let mut client = board.client(&[]);
    client.call("list", json!({})).ok();
    waiting(&client);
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
            waiting(&client);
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
