//! `run --client`: from a plan to main, with the client's own tools and the flags of docs/run.md.

use std::fs;

use serde_json::{Value, json};

use super::{
    Agent::{self, *},
    in_each_agent,
    model::{Model, ToolCall, results},
};
use crate::{run::project::*, support::*};

/// What follows `--` in the client's row of docs/run.md, with this project's test command.
fn documented_flags(agent: Agent, project: &Project) -> Vec<String> {
    let docs = fs::read_to_string(in_repo("docs/run.md")).unwrap();
    let row = docs.lines().find(|row| row.starts_with(&format!("| `{}` |", agent.name())));
    let flags = row.unwrap().split('`').nth(3).unwrap().replace("cargo test", "sh test.sh");
    shell_words::split(&flags.replace("$PWD", project.repository.to_str().unwrap())).unwrap()
}

fn shell(agent: Agent, command: &str) -> ToolCall {
    let (tool, arguments) = match agent {
        ClaudeCode => ("Bash", json!({"command": command})),
        Codex => ("exec_command", json!({"cmd": command, "yield_time_ms": 30_000})),
        Gemini => ("run_shell_command", json!({"command": command})),
    };
    ToolCall { server: None, tool: tool.into(), arguments }
}

fn write(agent: Agent, file: &str) -> ToolCall {
    let tool = match agent {
        ClaudeCode => "Write",
        Gemini => "write_file",
        Codex => {
            let patch = format!("*** Begin Patch\n*** Add File: {file}\n+Written\n*** End Patch");
            return shell(agent, &format!("apply_patch <<'EOF'\n{patch}\nEOF"));
        }
    };
    let arguments = json!({"file_path": file, "content": "Written\n"});
    ToolCall { server: None, tool: tool.into(), arguments }
}

fn board(tool: &str, arguments: Value) -> ToolCall {
    ToolCall { server: Some("tackboard-run"), tool: tool.into(), arguments }
}

/// A worker writes, tests, commits and hands in. A reviewer passes what it has seen in the diff.
fn next_call(agent: Agent, request: &Value, results: &[String]) -> Option<ToolCall> {
    let request = request.to_string();
    let (role, rest) = request.split_once(", and you hold task ")?;
    let (id, last) = (&rest[..8], results.last().map_or("", String::as_str));
    let file = format!("{id}.txt");
    Some(match (role.ends_with("worker"), results.len()) {
        (true, 0) => write(agent, &file),
        (true, 1) | (false, 0) => shell(agent, "sh test.sh"),
        (true, 2) => shell(agent, &format!("git add {file} && git commit -m Write")),
        (true, 3) => shell(agent, "git rev-parse HEAD"),
        (true, 4) => {
            let hash =
                last.split(|c: char| !c.is_ascii_hexdigit()).find(|word| word.len() == 40)?;
            let refs = [format!("commit:{hash}")];
            board("hand_in", json!({"task_id": id, "report": "Written", "refs": refs}))
        }
        (false, 1) => shell(agent, "git diff main...HEAD"),
        (false, 2) if last.contains(&file) && results[0].contains(&format!("Tested {file}")) => {
            board("verdict", json!({"task_id": id, "verdict": "pass", "reason": "Tested"}))
        }
        _ => return None,
    })
}

/// Runs in a home where the user has registered the server under their own name, and gives the
/// results that the model was sent.
fn run(agent: Agent, project: &Project, flags: &[&str], client_flags: &[String]) -> String {
    project.commit("test.sh", "for file in *.txt; do echo Tested \"$file\"; done\n");
    let home = agent.registered(&project.board, &[]).home;
    let settings = ["~/.codex/config.toml", "~/.gemini/settings.json", "~/.claude/settings.json"];
    let read_settings = || settings.map(|file| fs::read(home.path(file)).ok());
    let before = read_settings();

    let model = Model::deciding(agent, move |request, results| next_call(agent, request, results));
    let (arguments, variables) = agent.connection(&model.url);
    let mut run = home.real_client(SERVER);
    run.current_dir(&project.repository).envs(variables);
    run.env("TACK_CMD", tack()).env("TACKBOARD_DB", &project.board.db);
    run.args(["run", "--until-idle", "--client", agent.name()]).args(NIGHT).args(flags);
    project.spawn(run.arg("--").args(client_flags).args(arguments)).finish();

    assert_eq!(read_settings(), before);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    let requests = model.requests();
    assert!(!requests.is_empty());
    assert!(requests.iter().all(|request| !request["tools"].to_string().contains("next_claim")));
    requests
        .iter()
        .filter_map(|request| results(agent, request).pop())
        .collect::<Vec<_>>()
        .join("\n")
}

in_each_agent!(a_chain_goes_from_plan_to_main);
fn a_chain_goes_from_plan_to_main(agent: Agent) {
    let project = Project::new(1);
    project.add("Second", &["--depends-on", A]);
    let flags = ["--check=sh test.sh", "--max-runs=4"];
    let results = run(agent, &project, &flags, &documented_flags(agent, &project));
    let files = ["README", "T-000001.txt", "T-000002.txt", "test.sh"];
    assert_eq!(project.files_on("main"), files, "{results}");
    assert_eq!([project.status(A), project.status(B)], ["done", "done"]);
    assert_mentions(&project.state(B)["verdict"], &["run-reviewer-1"]);
}

in_each_agent!(by_itself_a_client_gets_the_board_and_nothing_more);
fn by_itself_a_client_gets_the_board_and_nothing_more(agent: Agent) {
    let project = Project::new(1);
    let results = run(agent, &project, &["--max-runs=1"], &[]);
    let worktrees = project.git(&["worktree", "list", "--porcelain"]);
    let worktree = worktrees.lines().find(|line| line.ends_with("/work")).unwrap();
    let written = format!("{}/{A}.txt", worktree.trim_start_matches("worktree "));
    assert!(!fs::exists(written).unwrap(), "{results}");
}
