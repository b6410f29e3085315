//! 32 agents drain 200 tasks over HTTP, and with tack by hand.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread::{scope, sleep},
    time::Duration,
};

use serde_json::{Value, json};

use crate::{medians, memory::proportional_mib, millis, support::*, verdict};

const AGENTS: usize = 32;
const TASKS: usize = 200;

fn board() -> Board {
    let board = Board::new();
    board.seed(&[&TASKS.to_string(), "50"]);
    board
}

/// Tasks a second. Each agent claims and completes, and rests briefly when nothing is eligible.
fn drain(
    claim: impl Fn(usize) -> Value + Sync,
    complete: impl Fn(usize, &str) -> Value + Sync,
) -> f64 {
    let claimed = AtomicUsize::new(0);
    let work = |agent| {
        while claimed.load(Relaxed) < TASKS {
            match claim(agent)["task"]["id"].as_str() {
                Some(id) => {
                    claimed.fetch_add(1, Relaxed);
                    assert_eq!(complete(agent, id)["task"]["status"], "done");
                }
                None => sleep(Duration::from_millis(200)),
            }
        }
    };
    let elapsed = millis(|| {
        scope(|scope| (0..AGENTS).for_each(|agent| _ = scope.spawn(move || work(agent))))
    });
    TASKS as f64 * 1e3 / elapsed
}

/// Tasks a second, and the peak MiB of the server alone and with its children.
fn over_http() -> [f64; 3] {
    let board = board();
    let tokens: Vec<_> =
        (0..AGENTS).map(|agent| board.token(&format!("a{agent}"), "owner")).collect();
    let remote = board.remote(&[]);
    let callers: Vec<_> = tokens.iter().map(|token| remote.caller(token)).collect();
    scope(|scope| {
        let rate = scope.spawn(|| {
            drain(
                |agent| callers[agent].call("next_claim", json!({})).ok(),
                |agent, id| callers[agent].call("complete", json!({"task_id": id})).ok(),
            )
        });
        let (mut own, mut all) = (0.0, 0.0);
        while !rate.is_finished() {
            let tree = tree(remote.child.id());
            (own, all) = (proportional_mib(&tree[..1]).max(own), proportional_mib(&tree).max(all));
            sleep(Duration::from_secs(1));
        }
        [rate.join().unwrap(), own, all]
    })
}

fn by_hand() -> f64 {
    let board = board();
    // `Board::tack` skips Python's start, which is what a user of plain tack pays for.
    let spawn_tack = |args: &[&str]| -> Value {
        let output = board.command(tack()).arg("--json").args(args).output().unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    drain(
        |agent| spawn_tack(&["next", "--claim", &format!("--agent=a{agent}")]),
        |agent, id| spawn_tack(&["complete", id, &format!("--agent=a{agent}")]),
    )
}

pub fn compare() {
    let [served, own, all, direct] = medians(3, || {
        let [served, own, all] = over_http();
        [served, own, all, by_hand()]
    });
    let ratio = served / direct;
    println!(
        "tasks a second, over HTTP / by hand: {served:.1} / {direct:.1} = {ratio:.2}  at least 6.0: {}",
        verdict(ratio >= 6.0)
    );
    println!("peak memory: {own:.1} MiB in the server, {all:.1} MiB with its children");
}
