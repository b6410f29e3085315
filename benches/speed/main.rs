//! `cargo bench [-- SECTION…]`: every figure in docs/performance.md, as ratios within one run.

mod backlog;
#[allow(dead_code)]
#[path = "../../tests/it/team/day.rs"]
mod day;
mod fleet;
#[cfg(target_os = "linux")]
mod growth;
mod memory;
#[cfg(unix)]
mod night;
#[cfg(target_os = "linux")]
mod parts;
#[cfg(unix)]
#[allow(dead_code)]
#[path = "../../tests/it/run/project.rs"]
mod project;
#[cfg(target_os = "linux")]
mod sandbox;
mod stdio;
mod team;
mod waiters;
// The benchmark uses only part of what the tests do.
#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let sections: [(&str, fn()); _] = [
        ("calls", stdio::calls),
        #[cfg(target_os = "linux")]
        ("parts", parts::measure),
        ("memory", memory::measure),
        ("scaling", stdio::scaling),
        #[cfg(target_os = "linux")]
        ("growth", growth::measure),
        ("waiters", waiters::measure),
        ("team", team::compare),
        #[cfg(unix)]
        ("night", night::measure),
        #[cfg(target_os = "linux")]
        ("sandbox", sandbox::measure),
        ("fleet", fleet::compare),
        ("backlog", backlog::compare),
    ];
    for (name, section) in sections {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}");
            section();
        }
    }
}

/// As an agent spaces its calls.
fn pause() {
    std::thread::sleep(Duration::from_millis(350));
}

fn millis<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let kept = work();
    let elapsed = start.elapsed();
    drop(kept);
    elapsed.as_secs_f64() * 1e3
}

/// The median of each column. Rivals take turns within a round, so that drift hits them alike.
fn medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let mut rows: Vec<_> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|column| {
        rows.sort_by(|a, b| a[column].total_cmp(&b[column]));
        rows[rounds / 2][column]
    })
}

fn report(measure: &str, ours: f64, theirs: f64, at_most: Option<f64>) {
    let ratio = ours / theirs;
    let target = at_most.map(|limit| format!("at most {limit}: {}", verdict(ratio <= limit)));
    println!(
        "{measure:48} {ours:8.1} / {theirs:8.1} = {ratio:5.3}  {}",
        target.unwrap_or_default()
    );
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
