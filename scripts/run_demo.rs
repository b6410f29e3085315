//! `--run`: scripted agents take a plan to a branch in a scratch repository.

use std::{env, fs, io, path::Path, process::Command};

use serde_json::json;

use crate::{client::Client, install::in_repo};

/// What `fixtures/agent.sh` does first, for the tasks on which something goes wrong.
const SCRIPTS: [(&str, &str); 4] = [
    (
        "T-000002.worker",
        "await T-000003.worker.prompt; [ $try = 1 ] || git merge tackboard/demo; commit menu",
    ),
    (
        "T-000003.worker",
        "await T-000002.worker.prompt; [ $try = 1 ] || git merge tackboard/demo; commit menu",
    ),
    ("T-000004.worker", "[ $try = 1 ] && touch broken || rm broken"),
    ("T-000001.reviewer", "[ $try = 2 ] || { verdict changes 'Quote the commas.'; exit; }"),
];
const CHECK: &str = "if [ -e broken ]; then echo '1 test failed'; exit 1; fi";

/// `server` gives the command that serves the board as an agent.
pub fn run(board: &Path, server: impl Fn(&str) -> Command) -> io::Result<()> {
    let (records, repository) = (board.with_file_name(""), board.with_file_name("shop"));
    fs::create_dir(&repository)?;
    // The agents' bare `tackboard-mcp` is to be this build, and the user's git settings stay out.
    let build = env::current_exe()?.with_file_name("..");
    let path = format!("{}:{}", build.display(), env::var("PATH").unwrap_or_default());
    let variables = [("PATH", &*path), ("GIT_CONFIG_GLOBAL", "/dev/null")];
    let git = |args: &[&str]| {
        let status =
            Command::new("git").args(args).envs(variables).current_dir(&repository).status();
        assert!(status.expect("git is not installed").success());
    };
    git(&["init", "--quiet", "--initial-branch=main"]);
    git(&["config", "user.name", "Demo"]);
    git(&["config", "user.email", "demo@example.com"]);
    git(&["commit", "--quiet", "--allow-empty", "--message=Start"]);
    for (name, script) in SCRIPTS {
        fs::write(records.join(format!("{name}.sh")), script)?;
    }
    let tasks = json!([
        {"key": "csv", "title": "Write CSV"},
        {"key": "export", "title": "Add Export to the menu", "depends_on": ["csv"]},
        {"key": "import", "title": "Add Import to the menu", "depends_on": ["csv"]},
        {"title": "Test a round trip", "depends_on": ["export", "import"]},
    ]);
    let mut planner = Client::start(server("planner").arg("--toolsets=team"));
    planner.call("create_many", json!({"tasks": tasks})).ok();

    println!("Four tasks, with a send-back, a conflict and a failed check on the way.\n");
    let mut run = server("demo");
    run.args(["run", "--workers=2", "--until-idle"]);
    // The scripted agents keep their records outside their copies.
    run.arg("--allow-path").arg(&records);
    run.args((!cfg!(target_os = "linux")).then_some("--no-sandbox"));
    run.args(["--check", CHECK, "--dir"]).arg(&repository).envs(variables);
    run.args(["--", "sh"]).arg(in_repo("fixtures/agent.sh")).arg(&records);
    assert!(run.status()?.success());
    println!("\n$ git log --oneline main..tackboard/demo");
    git(&["--no-pager", "log", "--oneline", "main..tackboard/demo"]);
    git(&["cat-file", "-e", "tackboard/demo:T-000004.txt"]);
    Ok(())
}
