//! The memory of the server's whole process tree.

use serde_json::json;

use crate::{pause, support::*, verdict};

fn resident_mib(processes: &[Process]) -> f64 {
    processes.iter().map(|process| process.resident_kib).sum::<u64>() as f64 / 1024.0
}

/// Proportional set size, which counts once a page that the processes share.
pub fn proportional_mib(processes: &[Process]) -> f64 {
    total_mib(processes, &["Pss"])
}

/// The pages that no other process uses.
fn private_mib(processes: &[Process]) -> f64 {
    total_mib(processes, &["Private_Clean", "Private_Dirty"])
}

/// Only Linux has these `fields`. Elsewhere this is the resident size.
fn total_mib(processes: &[Process], fields: &[&str]) -> f64 {
    if !cfg!(target_os = "linux") {
        return resident_mib(processes);
    }
    // `None` for a process that has ended since it was listed.
    let kib = |process: &Process| -> Option<u64> {
        let totals = std::fs::read_to_string(format!("/proc/{}/smaps_rollup", process.id)).ok()?;
        let field = |name: &&str| -> Option<u64> {
            totals.split_once(&format!("\n{name}:"))?.1.split_whitespace().next()?.parse().ok()
        };
        fields.iter().map(field).sum()
    };
    processes.iter().filter_map(kib).sum::<u64>() as f64 / 1024.0
}

pub fn measure() {
    let board = Board::with_tasks(100);
    let at_rest = |client: &Client| {
        pause();
        tree(client.child.id())
    };
    let say = |when: &str, used: f64, limit: f64| {
        println!("{when:48} {used:5.1} MiB  at most {limit}: {}", verdict(used <= limit))
    };
    let mut client = board.client(&[]);
    client.tools();
    say("before the first call, resident", resident_mib(&at_rest(&client)), 8.0);
    // Beside the first it shares the program's code, so its private pages are all that it costs.
    let mut window = Client::start(board.server(&[]).env_remove("TACKBOARD_AGENT"));
    window.tools();
    let private = private_mib(&at_rest(&window));
    println!("{:48} {private:5.1} MiB", "one more unused server, private");
    drop(window);
    for calls in [1_000, 2_000] {
        for _ in 0..500 {
            client.call("show", json!({"task_id": "T-000050"})).ok();
            client.call("list", json!({})).ok();
        }
        let tree = at_rest(&client);
        assert_eq!(tree.len(), 3, "the server, the warm parent and the spare");
        say(&format!("between calls, after {calls}, proportional"), proportional_mib(&tree), 34.0);
    }
    // Another server would share its code with the next two, and take a part of it off their size.
    drop(client);
    let [one, ten] = [1, 10].map(|count| {
        let boards = (0..count).map(|n| format!("--board=b{n}=b{n}.db"));
        let mut client = Client::start(board.server(&["--init"]).args(boards));
        client.tools();
        client.call("boards", json!({})).ok();
        proportional_mib(&at_rest(&client))
    });
    say("ten idle boards less one, proportional", ten - one, 2.0);
}
