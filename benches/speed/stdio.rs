//! The server over stdio, against tack by hand and against itself with `--no-prestart`.

use std::process::Command;

use serde_json::{Value, json};

use crate::{medians, millis, pause, report, support::*};

fn run_by_hand(board: &Board, args: &[&str]) {
    assert!(board.command(tack()).arg("--json").args(args).output().unwrap().status.success());
}

pub fn bare(board: &Board, args: &[&str]) -> f64 {
    pause();
    millis(|| run_by_hand(board, args))
}

pub fn call(client: &mut Client, tool: &str, arguments: &Value) -> f64 {
    pause();
    millis(|| client.call(tool, arguments.clone()).ok())
}

pub fn launch(server: &mut Command) -> f64 {
    pause();
    millis(|| {
        let mut client = Client::start(server);
        assert!(!client.tools().is_empty());
        client
    })
}

/// `rounds` times in a row, `at_once` calls.
fn burst(client: &mut Client, rounds: usize, at_once: usize, tool: &str, arguments: &Value) -> f64 {
    pause();
    millis(|| {
        for _ in 0..rounds {
            let calls: Vec<_> =
                (0..at_once).map(|_| client.begin(tool, arguments.clone())).collect();
            calls.into_iter().for_each(|id| _ = client.finish(id).ok());
        }
    })
}

pub fn calls() {
    let board = Board::with_tasks(100);
    let (mut fast, mut plain) = (board.client(&[]), board.client(&["--no-prestart"]));
    let show = (json!({"task_id": "T-000050"}), &["show", "T-000050"][..]);
    let note = (json!({"task_id": "T-000007", "text": "x"}), &["note", "T-000007", "x"][..]);
    for ((arguments, typed), in_a_row, alone) in [(&show, 0.047, Some(0.028)), (&note, 0.061, None)]
    {
        let tool = typed[0];
        let [served, by_hand] = medians(3, || {
            let by_hand = millis(|| (0..100).for_each(|_| run_by_hand(&board, typed)));
            [burst(&mut fast, 100, 1, tool, arguments), by_hand]
        });
        report(
            &format!("100 {tool}s with no pause / by hand, ms"),
            served,
            by_hand,
            Some(in_a_row),
        );
        let [fast, plain, bare] = medians(21, || {
            [
                call(&mut fast, tool, arguments),
                call(&mut plain, tool, arguments),
                bare(&board, typed),
            ]
        });
        report(&format!("one {tool} after a pause / by hand, ms"), fast, bare, alone);
        report("the same with --no-prestart / by hand, ms", plain, bare, None);
    }
    let [fast, plain] =
        medians(7, || [&mut fast, &mut plain].map(|client| burst(client, 1, 16, "show", &show.0)));
    report("16 at once / with --no-prestart, ms", fast, plain, Some(0.12));
    let [start, first, bare] = medians(15, || {
        [
            launch(&mut board.server(&[])),
            call(&mut board.client(&[]), "show", &show.0),
            bare(&board, show.1),
        ]
    });
    report("launch to tools/list / show by hand, ms", start, bare, Some(0.1));
    report("a server's first show / by hand, ms", first, bare, None);
}

/// tack's real output is replayed by a stand-in, whose own time is then taken off.
pub fn scaling() {
    let shares = [500, 1_000, 2_500, 5_000].map(|tasks| {
        let board = Board::with_tasks(tasks);
        let listed = board.command(tack()).args(["--json", "list"]).output().unwrap().stdout;
        std::fs::write(board.file("stdout"), listed).unwrap();
        std::fs::write(board.file("exit"), "0").unwrap();
        let mut client = board.client_of_stand_in("print", &[]);
        let replay = shell_words::split(&board.stand_in("print")).unwrap();
        let [served, replayed] = medians(15, || {
            let served = millis(|| {
                client.begin("list", json!({}));
                client.line()
            });
            [served, millis(|| Command::new(&replay[0]).args(&replay[1..]).output().unwrap())]
        });
        let share = served - replayed;
        println!("list of {tasks:4} tasks: {share:.1} ms in the adapter");
        share * 1e3 / tasks as f64
    });
    report("microseconds a task at 5,000 / at 500", shares[3], shares[0], Some(1.5));

    let board = Board::with_tasks(10_000);
    let mut client = board.client(&["--toolsets=all"]);
    for (tool, arguments) in
        [("inbox", json!({})), ("find", json!({"text": "task 77"})), ("changes", json!({}))]
    {
        let [served] = medians(9, || [call(&mut client, tool, &arguments)]);
        println!("{tool} on 10,000 tasks: {served:.0} ms");
    }
}
