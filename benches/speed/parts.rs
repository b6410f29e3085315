//! Where the time of one call goes.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::json;

use crate::{medians, millis, pause, stdio::call, support::*};

/// tack with nothing around it: one Python that stays, and runs each line as a command.
const TACK_ALONE: &str = "
import sys
from tackboard import cli
parser = cli._build_parser()
cli._build_parser = lambda: parser
while line := sys.stdin.readline():
    cli.main(['--json', *line.split()])
    sys.stdout.flush()";

/// The processor time that a process's threads have used so far.
fn processor_millis(id: u32) -> f64 {
    let nanos = fs::read_dir(format!("/proc/{id}/task")).unwrap().map(|thread| {
        let times = fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
        times.split(' ').next().unwrap().parse::<f64>().unwrap()
    });
    nanos.sum::<f64>() / 1e6
}

pub fn measure() {
    let board = Board::with_tasks(100);
    let mut client = board.client(&[]);
    let mut alone = board.command(python());
    alone.args(["-c", TACK_ALONE]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut alone = Daemon(alone.spawn().unwrap());
    let mut commands = alone.stdin.take().unwrap();
    let mut documents = BufReader::new(alone.stdout.take().unwrap()).lines();
    for (tool, arguments, line) in
        [("show", json!({"task_id": "T-000050"}), "show T-000050\n"), ("list", json!({}), "list\n")]
    {
        let [whole, server, tack] = medians(21, || {
            let before = processor_millis(client.child.id());
            let whole = call(&mut client, tool, &arguments);
            let server = processor_millis(client.child.id()) - before;
            pause();
            let tack = millis(|| {
                commands.write_all(line.as_bytes()).unwrap();
                assert!(documents.next().unwrap().unwrap().contains("T-000050"));
            });
            [whole, server, tack]
        });
        let rest = whole - server - tack;
        println!("{tool}, ms: {whole:.1} = tack {tack:.1} + server {server:.1} + rest {rest:.1}");
    }
}
