//! The child that is forked ahead of a call.

use std::{collections::HashSet, fs, process::Command};

use serde_json::json;

use crate::{prestart::parent, support::*};

/// Each process records the databases that it opens in `opened`. As tack's `main` begins, it
/// records in `runs` its id and what it has opened so far.
const RECORD: &str = r#"
def record(file, *words):
    with open(os.environ["RECORDS"] + "/" + file, "a") as records:
        records.write(" ".join([str(os.getpid()), *words]) + "\n")
opened = []
def watch(event, args):
    if event == "sqlite3.connect":
        opened.append(str(args[0]))
        record("opened", opened[-1])
sys.addaudithook(watch)
real = main
def main():
    record("runs", *opened)
    return real()"#;

fn note(client: &mut Client) -> u64 {
    client.begin("note", json!({"task_id": "T-000001", "text": "t"}))
}

/// Waits until a living child has warmed up and has run no command.
fn spare(client: &Client, board: &Board) -> u32 {
    wait_for("a spare child warms up", || {
        let (opened, runs) = (board.lines("opened"), board.lines("runs"));
        descendants(client.child.id()).into_iter().find(|id| {
            let record = format!("{id} :memory:");
            opened.contains(&record) && !runs.contains(&record)
        })
    })
}

#[test]
fn each_call_has_a_process_of_its_own_that_has_never_opened_a_board() {
    let board = Board::with_tasks(1);
    let mut client = Client::start(&mut board.server_of_copy(RECORD, &[]));
    let parent = parent(&mut client);
    for _ in 0..3 {
        let spare = spare(&client, &board);
        let call = note(&mut client);
        client.finish(call).ok();
        assert_eq!(board.lines("runs").pop(), Some(format!("{spare} :memory:")));
    }
    for _ in 0..20 {
        client.call("list", json!({})).ok();
    }
    [(); 20].map(|()| note(&mut client)).into_iter().for_each(|call| _ = client.finish(call).ok());

    let runs = board.lines("runs");
    let ids: HashSet<u32> =
        runs.iter().map(|run| run.trim_end_matches(" :memory:").parse().expect(run)).collect();
    assert_eq!((runs.len(), ids.len(), board.history().len()), (44, 44, 24));
    assert!(!board.lines("opened").iter().any(|line| line.starts_with(&format!("{parent} "))));
    eventually("one spare is left", || descendants(client.child.id()).len() == 2);
}

#[test]
fn a_spare_is_never_used_after_tack_or_its_settings_change() {
    let board = Board::new();
    let mut client = Client::start(&mut board.server_of_copy(RECORD, &[]));
    for file in ["copy/tackboard/service.py", ".tackboard.toml"] {
        let old = [parent(&mut client), spare(&client, &board)];
        let text = fs::read_to_string(board.file(file)).unwrap_or_default();
        fs::write(board.file(file), text + "# changed\n").unwrap();
        client.call("list", json!({})).ok();
        eventually(file, || all_dead(&old));
        assert!(!board.lines("runs").contains(&format!("{} :memory:", old[1])));
    }
}

#[test]
fn a_spare_ends_with_its_parent_or_its_server() {
    for (victim, ending) in
        [("parent", "KILL"), ("server", "KILL"), ("server", "TERM"), ("server", "EOF")]
    {
        let board = Board::new();
        let mut client = Client::start(&mut board.server_of_copy(RECORD, &[]));
        let both = [parent(&mut client), spare(&client, &board)];
        match (victim, ending) {
            ("parent", _) => signal(both[0], ending),
            (_, "EOF") => client.close_stdin(),
            _ => signal(client.child.id(), ending),
        }
        eventually(&format!("{ending} of the {victim} ends both"), || all_dead(&both));
    }
}

#[test]
fn the_parent_and_its_spare_end_when_idle_and_return_with_the_next_call() {
    let board = Board::new();
    // On a busy machine the idle time can pass before there is a spare to see.
    for idle_ms in (0..).map(|doublings| 250 << doublings) {
        let mut server = board.server_of_copy(RECORD, &[]);
        let mut client =
            Client::start(server.env("TACKBOARD_MCP_TEST_IDLE_MS", idle_ms.to_string()));
        client.call("list", json!({})).ok();
        eventually("the parent ends", || descendants(client.child.id()).is_empty());
        let (opened, runs) = (board.lines("opened"), board.lines("runs"));
        let mut unused = opened.iter().filter(|line| !runs.contains(line));
        if let Some(spare) = unused.find_map(|line| line.strip_suffix(" :memory:")) {
            eventually("the spare ends", || all_dead(&[spare.parse().unwrap()]));
            client.call("list", json!({})).ok();
            break;
        }
        assert!(idle_ms < PATIENCE.as_millis(), "there never was a spare");
    }
}

#[test]
fn a_spare_that_has_died_costs_no_call() {
    let board = Board::with_tasks(1);
    let mut client = Client::start(&mut board.server_of_copy(RECORD, &[]));
    let (first, spare) = (parent(&mut client), spare(&client, &board));
    signal(spare, "KILL");
    eventually("it dies", || all_dead(&[spare]));
    let call = note(&mut client);
    client.finish(call).ok();
    assert_eq!((parent(&mut client), board.history().len()), (first, 2));
}

#[test]
fn a_spare_that_is_stopped_is_replaced_before_the_call_is_sent() {
    let board = Board::with_tasks(1);
    let mut client = Client::start(&mut board.server_of_copy(RECORD, &[]));
    let (first, spare) = (parent(&mut client), spare(&client, &board));
    stop(spare);
    // The parent has told the server once it sleeps again.
    eventually("the parent sleeps", || state(first).starts_with('S'));
    let call = note(&mut client);
    client.finish(call).ok();
    assert!(!board.lines("runs").contains(&format!("{spare} :memory:")));
    eventually("it is killed", || all_dead(&[spare]));
    assert_eq!((parent(&mut client), board.history().len()), (first, 2));
}

#[test]
fn a_spare_that_is_stopped_along_with_its_parent_costs_no_call() {
    let board = Board::with_tasks(1);
    let mut client = Client::start(&mut board.server_of_copy(RECORD, &[]));
    for id in [parent(&mut client), spare(&client, &board)] {
        stop(id);
    }
    let call = note(&mut client);
    client.finish(call).ok();
    assert_eq!(board.history().len(), 2);
}

#[test]
fn a_child_that_is_stopped_during_its_command_answers_once_it_is_continued() {
    let board = Board::with_tasks(1);
    let stops = "real = main\ndef main():\n os.kill(os.getpid(), __import__('signal').SIGSTOP)\n return real()";
    let mut client = Client::start(&mut board.server_of_copy(stops, &[]));
    let call = note(&mut client);
    let stopped = wait_for("it stops", || {
        descendants(client.child.id()).into_iter().find(|id| state(*id).starts_with('T'))
    });
    signal(stopped, "CONT");
    client.finish(call).ok();
}

fn state(id: u32) -> String {
    let ps = Command::new("ps").args(["-o", "stat=", "-p", &id.to_string()]).output().unwrap();
    String::from_utf8(ps.stdout).unwrap().trim().into()
}

fn stop(id: u32) {
    signal(id, "STOP");
    eventually("it stops", || state(id).starts_with('T'));
}
