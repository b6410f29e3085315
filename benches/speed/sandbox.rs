//! What the sandbox adds to the start of an agent.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use crate::{medians, millis, project::Project, support::*, verdict};

const LIMIT_MS: f64 = 20.0;

/// From `run`'s line that the agent starts, until that agent has written to a pipe.
fn start(flags: &[&str]) -> f64 {
    let project = Project::new(1);
    // Hiding the keys takes a rule for each of their siblings.
    for number in 0..200 {
        fs::create_dir_all(project.board.dir().join(format!("home/.config/{number}"))).unwrap();
        fs::create_dir_all(project.board.dir().join(format!("home/{number}"))).unwrap();
    }
    let pipe = project.board.file("pipe");
    passes(Command::new("mkfifo").arg(&pipe));
    let mut run = project.isolated(project.board.server(&["run", "--max-runs=1"]));
    run.args(flags).args(["--allow-path", &pipe, "--", "sh", "-c", r#"echo >"$0""#, &pipe]);
    let mut run = Daemon(run.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines();
    lines.find(|line| line.as_ref().unwrap().contains(" starts: ")).unwrap().unwrap();
    let taken = millis(|| fs::read(&pipe).unwrap());
    run.exit();
    taken
}

pub fn measure() {
    let [inside, outside] = medians(15, || [start(&[]), start(&["--no-sandbox"])]);
    let added = inside - outside;
    println!(
        "an agent's start: {inside:.1} ms in the sandbox, {outside:.1} without. It adds {added:.1}, \
         under {LIMIT_MS}: {}",
        verdict(added < LIMIT_MS)
    );
}
