//! Looking at the processes that a test started.

use std::{net::TcpListener, process::Command};

pub struct Process {
    pub id: u32,
    pub parent: u32,
    #[allow(dead_code, reason = "read by the benchmark")]
    pub resident_kib: u64,
}

/// Zombies are dead, and left out.
fn living() -> Vec<Process> {
    let ps = Command::new("ps").args(["-Ao", "pid=,ppid=,rss=,stat="]).output().unwrap();
    let read = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, resident, state] if !state.starts_with('Z') => Some(Process {
            id: id.parse().ok()?,
            parent: parent.parse().ok()?,
            resident_kib: resident.parse().ok()?,
        }),
        _ => None,
    };
    String::from_utf8(ps.stdout).unwrap().lines().filter_map(read).collect()
}

/// `root` first, then its descendants; empty if it is dead.
pub fn tree(root: u32) -> Vec<Process> {
    let (mut tree, mut rest): (Vec<_>, Vec<_>) = living().into_iter().partition(|p| p.id == root);
    while let Some(at) = rest.iter().position(|child| tree.iter().any(|p| p.id == child.parent)) {
        tree.push(rest.swap_remove(at));
    }
    tree
}

pub fn descendants(root: u32) -> Vec<u32> {
    tree(root).iter().skip(1).map(|process| process.id).collect()
}

pub fn children(parent: u32) -> Vec<u32> {
    living().iter().filter(|process| process.parent == parent).map(|process| process.id).collect()
}

#[cfg(target_os = "linux")]
pub fn peak_kib(id: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

pub fn all_dead(ids: &[u32]) -> bool {
    living().iter().all(|process| !ids.contains(&process.id))
}

pub fn signal(id: u32, name: &str) {
    assert!(Command::new("kill").args(["-s", name, &id.to_string()]).status().unwrap().success());
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
