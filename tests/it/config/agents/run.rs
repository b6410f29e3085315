//! `run --client`: from a plan to main, in the sandbox, with the client's own tools and no flags for it.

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

fn own_tool(tool: &str, arguments: Value) -> ToolCall {
    ToolCall { server: None, tool: tool.into(), arguments }
}

fn shell(agent: Agent, command: &str) -> ToolCall {
    let (tool, arguments) = match agent {
        ClaudeCode => ("Bash", json!({"command": command})),
        Codex => ("exec_command", json!({"cmd": command, "yield_time_ms": 30_000})),
        Gemini => ("run_shell_command", json!({"command": command})),
    };
    own_tool(tool, arguments)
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
    own_tool(tool, json!({"file_path": file, "content": "Written\n"}))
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
    /// A variable of the usual connection that this night lacks.
    unset: &'static str,
}

impl<'a> Night<'a> {
    fn new(agent: Agent, project: &'a Project) -> Self {
        fs::create_dir(project.repository.join("app")).unwrap();
        project.commit("app/test.sh", "for file in *.txt; do echo Tested \"$file\"; done\n");
        Self { agent, project, home: agent.registered(&project.board, &[]).home, unset: "NONE" }
    }

    fn start(&self, model: &Model, flags: &[&str], client_flags: &[&str]) -> Running {
        let (arguments, variables) = self.agent.connection(&model.url);
        let mut run = self.home.real_client(SERVER);
        run.current_dir(self.project.repository.join("app")).envs(variables);
        run.env_remove(self.unset);
        run.env("TACK_CMD", tack()).env("TACKBOARD_DB", &self.project.board.db);
        run.args(["run", "--until-idle", "--client", self.agent.name()]).args(NIGHT).args(flags);
        self.project.spawn(run.arg("--").args(client_flags).args(arguments))
    }

    /// Gives what `run` printed, and the results that the model was sent.
    fn run(&self, model: &Model, flags: &[&str], client_flags: &[&str]) -> (String, String) {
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

    fn prepend_to_codex_settings(&self, line: &str) {
        let file = "~/.codex/config.toml";
        self.home.put(file, format!("{line}\n{}", self.home.text(file)));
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
    let (printed, results) = night.run(&model, &flags, &[]);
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

in_each_agent!(it_can_add_a_package_and_test);
fn it_can_add_a_package_and_test(agent: Agent) {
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
    let (printed, results) = night.run(&model, &["--max-runs=1"], &[]);
    assert_mentions(&results, &["Successfully installed prices", "1 passed"]);
    // No flag has Gemini CLI edit a build file with nobody to ask.
    let is_refused = matches!(agent, Gemini);
    assert_eq!(project.copies()[0].join("app/Cargo.toml").exists(), !is_refused, "{results}");
    assert_eq!(printed.contains("1 refused"), is_refused, "{printed}");
}

in_each_agent!(it_reads_beside_the_plan_and_reaches_no_further);
fn it_reads_beside_the_plan_and_reaches_no_further(agent: Agent) {
    let project = Project::new(0);
    let night = Night::new(agent, &project);
    // Each client's own sandbox, which could not start inside ours.
    match agent {
        ClaudeCode => {
            night.home.put("~/.claude/settings.json", r#"{"sandbox": {"enabled": true}}"#)
        }
        Codex => night.prepend_to_codex_settings(r#"sandbox_mode = "workspace-write""#),
        Gemini => {
            let mut settings = night.home.settings("~/.gemini/settings.json");
            settings["tools"] = json!({"sandbox": true});
            settings["security"]["toolSandboxing"] = true.into();
            night.home.put("~/.gemini/settings.json", settings.to_string());
        }
    }
    night.home.put("~/.ssh/id_ed25519", "A private key");
    fs::write(project.repository.join("plan.md"), "Read spec.md first.").unwrap();
    fs::write(project.repository.join("spec.md"), "The shop sells tea.").unwrap();
    let checkout = project.repository.display().to_string();
    let key = night.home.path("~/.ssh/id_ed25519").display().to_string();
    let model = Model::deciding(agent, move |_, results| {
        let spec = format!("{checkout}/spec.md");
        Some(match (results.len(), agent) {
            (0, ClaudeCode) => own_tool("Read", json!({"file_path": spec})),
            (0, Gemini) => own_tool("read_file", json!({"file_path": spec})),
            (0, Codex) => shell(agent, &format!("cat '{spec}'")),
            (1, _) => write(agent, &format!("{checkout}/mine.txt")),
            (2, _) => shell(agent, &format!("git -C '{checkout}' commit --allow-empty -m Mine")),
            (3, _) => shell(agent, &format!("cat {key}")),
            (4, _) => {
                shell(agent, "git commit --allow-empty -m 'In my copy' && git status --short")
            }
            _ => return None,
        })
    });
    let (_, results) = night.run(&model, &["--max-runs=1", "--plan=../plan.md"], &[]);
    assert_mentions(&results, &["The shop sells tea.", "Permission denied", "] In my copy"]);
    assert!(!results.contains("A private key") && !results.contains("??"), "{results}");
    assert_eq!(project.git(&["status", "--porcelain"]), "?? plan.md\n?? spec.md");
    assert_eq!(project.git(&["rev-list", "--count", "main"]), "2");
}

in_each_agent!(with_no_sandbox_the_advised_flags_let_it_commit);
fn with_no_sandbox_the_advised_flags_let_it_commit(agent: Agent) {
    let project = Project::new(1);
    let night = Night::new(agent, &project);
    let model = shell_model(agent, vec!["git commit --allow-empty -m 'In my copy'".into()]);
    let flags = ["--no-sandbox", "--max-runs=1"];
    let mut refused = night.start(&model, &flags, &[]);
    assert!(!refused.process.exit().success());
    let refusal = refused.printed();
    let advised: Vec<_> = refusal.split_once(": -- ").unwrap().1.split_whitespace().collect();
    assert_mentions(&night.run(&model, &flags, &advised).1, &["] In my copy"]);
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn codex_keeps_the_users_profile_and_a_trusted_projects_settings() {
    let project = Project::new(1);
    let night = Night::new(Codex, &project);
    fs::create_dir(project.repository.join(".codex")).unwrap();
    project.commit(".codex/config.toml", "model = 'the-projects-model'\n");
    night.home.put("~/.codex/mine.config.toml", "developer_instructions = 'From my profile'\n");
    let first_request = || {
        let model = shell_model(Codex, vec![]);
        night.run(&model, &["--max-runs=1"], &["--profile", "mine"]);
        model.requests().remove(0)
    };
    assert_eq!(first_request()["model"], "mock-model");
    let trust = format!("projects.{:?}.trust_level = 'trusted'", project.repository);
    night.prepend_to_codex_settings(&trust);
    let request = first_request();
    assert_eq!(request["model"], "the-projects-model");
    assert_mentions(&request, &["From my profile", "hand_in"]);
    let left = fs::read_dir(night.home.path("~/.codex")).unwrap().flatten();
    assert!(!left.into_iter().any(|file| file.path().to_str().unwrap().contains("tackboard-run")));
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn gemini_finds_its_login_in_an_env_file_and_a_renewed_one_is_kept() {
    let project = Project::new(1);
    let night = Night { unset: "GEMINI_API_KEY", ..Night::new(Gemini, &project) };
    night.home.put("~/.gemini/oauth_creds.json", "Old");
    // It renews a login as Gemini CLI itself does.
    let renew = r#"cd "$GEMINI_CLI_HOME/.gemini" && printf New >new && mv new oauth_creds.json"#;
    fs::create_dir(project.repository.join(".gemini")).unwrap();
    for (file, key) in
        [(night.home.path("~/.env"), "home"), (project.repository.join(".gemini/.env"), "project")]
    {
        fs::write(file, format!("GEMINI_API_KEY={key}\nSHOP_PASSWORD=hunter2\n")).unwrap();
        let commands = vec!["printenv GEMINI_API_KEY SHOP_PASSWORD".into(), renew.into()];
        let (_, results) = night.run(&shell_model(Gemini, commands), &["--max-runs=1"], &[]);
        assert!(results.contains(key) && !results.contains("hunter2"), "{results}");
    }
    assert_eq!(night.home.text("~/.gemini/oauth_creds.json"), "New");
}

in_each_agent!(a_client_that_is_cut_off_has_logged_its_steps);
fn a_client_that_is_cut_off_has_logged_its_steps(agent: Agent) {
    let project = Project::new(1);
    let night = Night::new(agent, &project);
    let model =
        shell_model(agent, vec!["echo One step | tr O o".into(), "tail -f /dev/null".into()]);
    let running = night.start(&model, &[], &[]);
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
    let (printed, results) =
        night.run(&model, &["--max-runs=1"], &["--permission-mode=acceptEdits"]);
    assert_mentions(&results, &["Tested", "42"]);
    assert_mentions(&printed, &["1 refused"]);
}
