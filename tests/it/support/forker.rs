//! The tests' own runs of tack. Starting Python and importing tack takes ten times as long as a
//! command, so each run is a fork of `fixtures/forker.py`, which shares no code with the server.

use std::{
    collections::HashMap,
    ffi::OsStr,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::Mutex,
};

use serde::Deserialize;
use serde_json::json;

use super::{in_repo, python};

/// The forkers that no test is using. Each exits when the tests do, since its stdin then closes.
static IDLE: Mutex<Vec<Child>> = Mutex::new(Vec::new());

#[derive(Deserialize)]
pub struct Printed {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Like `script.output()`, for a Python script such as `tack`, run with the installed package.
pub fn forked(script: &Command) -> Printed {
    let words: Vec<_> =
        [script.get_program()].into_iter().chain(script.get_args()).map(text).collect();
    let directory = script.get_current_dir().expect("the script has a directory");
    let request =
        json!({"directory": directory, "environment": environment(script), "words": words});

    let idle = IDLE.lock().unwrap().pop();
    let mut forker = idle.unwrap_or_else(start_forker);
    forker.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).unwrap();
    let mut answer = String::new();
    BufReader::new(forker.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
    IDLE.lock().unwrap().push(forker);
    serde_json::from_str(&answer).unwrap()
}

fn start_forker() -> Child {
    let mut forker = Command::new(python());
    forker.arg(in_repo("fixtures/forker.py")).env("PYTHONUTF8", "1");
    forker.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn environment(script: &Command) -> HashMap<String, String> {
    let mut variables: HashMap<_, _> = std::env::vars().collect();
    for (name, value) in script.get_envs() {
        match value {
            Some(value) => variables.insert(text(name), text(value)),
            None => variables.remove(&text(name)),
        };
    }
    variables
}

fn text(word: &OsStr) -> String {
    word.to_str().unwrap().into()
}
