//! `run --client`: from a plan to main, with the client's own tools and the flags of docs/run.md.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use super::{
    Agent::{self, *},
    in_each_agent,
    model::{Model, ToolCall, results},
};
use crate::{config::home::Home, run::project::*, support::*};

/// Gemini CLI would attach the file that each `@` names.
const AWKWARD: &str = "Mail a@test.sh  and @test.sh, @{test.sh} !{id} {{args}} <b>";

/// What follows `--` in the client's row of docs/run.md.
fn documented_flags(agent: Agent) -> Vec<String> {
    let docs = fs::read_to_string(in_repo("docs/run.md")).unwrap();
    let row = docs.lines().find(|row| row.starts_with(&format!("| `{}` |", agent.name())));
    shell_words::split(row.unwrap().split('`').nth(3).unwrap()).unwrap()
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
        // Claude Code writes more kinds of line about a slow command.
        (true, 1) => shell(agent, "sleep 3; sh test.sh"),
        (false, 0) => shell(agent, "sh test.sh"),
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

/// A project in whose subfolder `run` is started, by a user who has registered the server under
/// their own name.
struct Night<'a> {
    agent: Agent,
    project: &'a Project,
    home: Home<'a>,
}

impl<'a> Night<'a> {
    fn new(agent: Agent, project: &'a Project) -> Self {
        fs::create_dir(project.repository.join("app")).unwrap();
        project.commit("app/test.sh", "for file in *.txt; do echo Tested \"$file\"; done\n");
        Self { agent, project, home: agent.registered(&project.board, &[]).home }
    }

    fn start(&self, model: &Model, flags: &[&str], client_flags: &[String]) -> Running {
        let (arguments, variables) = self.agent.connection(&model.url);
        let mut run = self.home.real_client(SERVER);
        run.current_dir(self.project.repository.join("app")).envs(variables);
        run.env("TACK_CMD", tack()).env("TACKBOARD_DB", &self.project.board.db);
        run.args(["run", "--until-idle", "--client", self.agent.name()]).args(NIGHT).args(flags);
        self.project.spawn(run.arg("--").args(client_flags).args(arguments))
    }

    /// Gives what `run` printed, and the results that the model was sent.
    fn run(&self, model: &Model, flags: &[&str], client_flags: &[String]) -> (String, String) {
        let settings =
            ["~/.codex/config.toml", "~/.gemini/settings.json", "~/.claude/settings.json"];
        let read_settings = || settings.map(|file| fs::read(self.home.path(file)).ok());
        let before = read_settings();
        let mut running = self.start(model, flags, client_flags);
        // One wait for each agent, since a real client takes seconds to start.
        for agents in 1.. {
            let has_ended = |running: &mut Running| running.process.try_wait().unwrap().is_some();
            eventually("an agent ends", || {
                has_ended(&mut running) || running.printed().matches(" starts: ").count() > agents
            });
            if has_ended(&mut running) {
                break;
            }
        }
        let printed = running.finish();

        assert_eq!(read_settings(), before);
        let requests = model.requests();
        assert!(!requests.is_empty(), "{printed}");
        assert!(
            requests.iter().all(|request| !request["tools"].to_string().contains("next_claim"))
        );
        let last_results = requests.iter().filter_map(|request| results(self.agent, request).pop());
        (printed, last_results.collect::<Vec<_>>().join("\n"))
    }

    fn worker_log(&self) -> String {
        self.project.log("T-000001-run-worker-1")
    }
}

fn team_model(agent: Agent) -> Model {
    Model::deciding(agent, move |request, results| next_call(agent, request, results))
}

/// Runs these shell commands, and ends its turn.
fn shell_model(agent: Agent, commands: Vec<String>) -> Model {
    Model::deciding(agent, move |_, results| Some(shell(agent, commands.get(results.len())?)))
}

in_each_agent!(a_chain_goes_from_plan_to_main);
fn a_chain_goes_from_plan_to_main(agent: Agent) {
    let project = Project::new(1);
    project.add("Second", &["--depends-on", A, "--description", AWKWARD]);
    let (night, model) = (Night::new(agent, &project), team_model(agent));
    let flags = ["--check=sh test.sh", "--max-runs=4"];
    let (printed, results) = night.run(&model, &flags, &documented_flags(agent));
    let files = ["README", "app/T-000001.txt", "app/T-000002.txt", "app/test.sh"];
    assert_eq!(project.files_on("main"), files, "{printed}\n{results}");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!([project.status(A), project.status(B)], ["done", "done"]);
    assert_mentions(&project.state(B)["verdict"], &["run-reviewer-1"]);

    let requests = json!(model.requests()).to_string();
    assert!(requests.contains(AWKWARD));
    // Claude Code leaves the text alone, but also reads a file that it names.
    assert_eq!(requests.contains("for file in"), matches!(agent, ClaudeCode));
    let log = night.worker_log();
    assert_mentions(
        &log,
        &["git rev-parse HEAD", "  Tested T-000001.txt", "hand_in", "Done.", "tokens in"],
    );
    assert!(!log.contains("{\"type\""), "{log}");
    assert_mentions(&printed, &["Used: ", " tokens in"]);
    assert_eq!(printed.contains(", $"), matches!(agent, ClaudeCode), "{printed}");
}

in_each_agent!(the_documented_flags_let_it_add_a_package_and_test);
fn the_documented_flags_let_it_add_a_package_and_test(agent: Agent) {
    let project = Project::new(1);
    let night = Night::new(agent, &project);
    let python = in_repo("target/peers/python/bin/python").display().to_string();
    let mut index = Command::new(&python);
    index.arg(in_repo("fixtures/package_index.py")).stdout(Stdio::piped());
    let mut index = Daemon(index.spawn().unwrap());
    let wheel = BufReader::new(index.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.commit("app/test_price.py", "import prices\ndef test_it(): assert prices.TEA == 2\n");
    let commands = [
        format!(
            "{python} -m pip install --no-index --disable-pip-version-check --target . {wheel}"
        ),
        format!("{python} -m pytest"),
    ];
    let model = Model::deciding(agent, move |_, results| match results.len() {
        0 => Some(write(agent, "Cargo.toml")),
        step => Some(shell(agent, commands.get(step - 1)?)),
    });
    let (printed, results) = night.run(&model, &["--max-runs=1"], &documented_flags(agent));
    assert_mentions(&results, &["Successfully installed prices", "1 passed"]);
    // No flag has Gemini CLI edit a build file with nobody to ask.
    let is_refused = matches!(agent, Gemini);
    assert_eq!(project.copies()[0].join("app/Cargo.toml").exists(), !is_refused, "{results}");
    assert_eq!(printed.contains("1 refused"), is_refused, "{printed}");
}

in_each_agent!(by_itself_a_client_gets_the_board_and_nothing_more);
fn by_itself_a_client_gets_the_board_and_nothing_more(agent: Agent) {
    let project = Project::new(1);
    let night = Night::new(agent, &project);
    let (printed, results) = night.run(&team_model(agent), &["--max-runs=1"], &[]);
    let written = project.copies().into_iter().any(|copy| copy.join("app/T-000001.txt").exists());
    assert!(!written, "{results}");
    // Codex refuses nothing: its sandbox makes the command fail.
    assert_eq!(printed.contains(" refused)"), !matches!(agent, Codex), "{printed}");
}

in_each_agent!(a_client_that_is_cut_off_has_logged_its_steps);
fn a_client_that_is_cut_off_has_logged_its_steps(agent: Agent) {
    let project = Project::new(1);
    let night = Night::new(agent, &project);
    let model =
        shell_model(agent, vec!["echo One step | tr O o".into(), "tail -f /dev/null".into()]);
    let running = night.start(&model, &[], &documented_flags(agent));
    running.prints("starts");
    eventually("its second step is logged", || night.worker_log().contains("tail -f"));
    assert_mentions(&running.interrupt(), &["run-worker-1 was stopped"]);
    assert_mentions(&night.worker_log(), &["  one step"]);
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn claude_codes_local_rules_and_a_trusted_projects_own_hold_in_a_copy() {
    let project = Project::new(1);
    let night = Night::new(ClaudeCode, &project);
    let allow = |rule: &str| json!({"permissions": {"allow": [rule]}}).to_string();
    fs::create_dir(project.repository.join("app/.claude")).unwrap();
    project.commit("app/.claude/settings.json", &allow("Bash(perl *)"));
    fs::write(project.repository.join("app/.claude/settings.local.json"), allow("Bash(sh *)"))
        .unwrap();
    let trust = json!({project.repository.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    night.home.put("~/.claude.json", json!({"projects": trust}).to_string());
    let commands = ["sh test.sh", "perl -e 'print 6 * 7'", "awk 'BEGIN { system(\"id\") }'"];
    let model = shell_model(ClaudeCode, commands.map(String::from).into());
    let (printed, results) = night.run(&model, &["--max-runs=1"], &[]);
    assert_mentions(&results, &["Tested", "42"]);
    assert_mentions(&printed, &["1 refused"]);
}
