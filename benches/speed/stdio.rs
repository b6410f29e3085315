//! The server over stdio, against tack by hand and against itself with `--no-prestart`.

use std::process::Command;

use serde_json::{Value, json};

use crate::{medians, mib, millis, pause, report, support::*, verdict};

fn bare(board: &Board, args: &[&str]) -> f64 {
    pause();
    let mut tack = board.command(tack());
    millis(|| assert!(tack.arg("--json").args(args).output().unwrap().status.success()))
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
fn burst(client: &mut Client, rounds: usize, at_once: usize) -> f64 {
    (0..3).for_each(|_| pause());
    millis(|| {
        for _ in 0..rounds {
            let show = |_| client.begin("show", json!({"task_id": "T-000050"}));
            let calls: Vec<_> = (0..at_once).map(show).collect();
            calls.into_iter().for_each(|id| _ = client.finish(id).ok());
        }
    })
}

pub fn calls() {
    let board = Board::with_tasks(100);
    let (mut fast, mut plain) = (board.client(&[]), board.client(&["--no-prestart"]));
    let show = (json!({"task_id": "T-000050"}), &["show", "T-000050"][..], 0.15);
    let note = (json!({"task_id": "T-000007", "text": "x"}), &["note", "T-000007", "x"][..], 0.25);
    for (arguments, typed, target) in [show, note] {
        let tool = typed[0];
        let [fast, plain, bare, again] = medians(121, || {
            [
                call(&mut fast, tool, &arguments),
                call(&mut plain, tool, &arguments),
                bare(&board, typed),
                bare(&board, typed),
            ]
        });
        report(&format!("{tool} / bare, ms"), fast, bare, Some(target));
        report(&format!("{tool} with --no-prestart / bare, ms"), plain, bare, Some(1.05));
        report(&format!("noise: bare {tool} again / bare, ms"), again, bare, None);
    }
    for (name, rounds, at_once) in [
        ("20 back to back", 20, 1),
        ("3 at once", 1, 3),
        ("5 at once", 1, 5),
        ("16 at once", 1, 16),
    ] {
        let [fast, plain] =
            medians(7, || [burst(&mut fast, rounds, at_once), burst(&mut plain, rounds, at_once)]);
        report(&format!("{name} / with --no-prestart, ms"), fast, plain, Some(1.0));
    }
    let [start, bare] =
        medians(15, || [launch(&mut board.server(&[])), bare(&board, &["show", "T-000050"])]);
    report("launch to tools/list / bare show, ms", start, bare, Some(0.1));
}

pub fn memory() {
    let board = Board::with_tasks(100);
    let mut client = board.client(&[]);
    let mut made = 0;
    for calls in [200, 1_000, 2_000] {
        while made < calls {
            for (tool, arguments) in [("show", json!({"task_id": "T-000050"})), ("list", json!({}))]
            {
                client.call(tool, arguments).ok();
                made += 1;
            }
        }
        pause();
        let tree = tree(client.child.id());
        let (own, waiting) = (mib(&tree[..1]), mib(&tree[1..]));
        println!(
            "after {calls:4} calls: {own:.1} MiB (at most 12: {}), and {waiting:.1} MiB in {} waiting",
            verdict(own <= 12.0),
            tree.len() - 1
        );
    }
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
}

pub fn wake() {
    let board = Board::with_tasks(100);
    let mut client = board.client(&["--toolsets=wait"]);
    let [woken, bare] = medians(15, || {
        let wait = client.begin("next_wait", json!({"label": "new"}));
        let bare = bare(&board, &["create", "New", "--label=new", "--status=ready"]);
        [millis(|| assert!(client.finish(wait).ok()["task"].is_object())), bare]
    });
    report("new task to next_wait's reply / bare create, ms", woken, bare, None);
}
