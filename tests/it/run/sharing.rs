//! What `run` shares with the page that it serves, and keeps from the programs that it starts.

use super::*;

#[cfg(feature = "http")]
#[test]
fn the_page_beside_a_named_run_records_a_person_and_shares_its_warm_parent() {
    let project = Project::new(0);
    let run = project.start(&["--agent=night", "--ui", "--workers=0", "--reviewers=0"]);
    run.prints("#token=");
    let printed = run.printed();
    let link = printed.lines().find_map(|line| line.strip_prefix("http://")).unwrap();
    let (address, token) = link.split_once("/#token=").unwrap();

    let create = tool_call(1, "create", json!({"title": "From the page"}), false);
    let post = ureq::post(format!("http://{address}/mcp"));
    post.header("Authorization", format!("Bearer {token}")).send(create.to_string()).unwrap();
    assert_eq!(project.board.history().last().unwrap()["actor"], "person");
    assert_eq!(children(run.process.id()).len(), 1);
    assert_mentions(&run.interrupt(), &["Open: 1 backlog"]);
}

#[test]
fn no_agent_check_or_git_hook_inherits_the_token() {
    let project = Project::new(1);
    let record = |who: &str| {
        format!("echo {who}=${{TACKBOARD_TOKEN:-none}} >>'{}'", project.board.file("tokens"))
    };
    let hook = project.repository.join(".git/hooks/post-checkout");
    write_program(&hook, &format!("#!/bin/sh\n{}\n", record("git")));
    let mut run = project.isolated(project.board.server(&["run", "--until-idle"]));
    run.arg(format!("--allow-path={}", project.board.dir().display()));
    run.args(NIGHT).args(["--check", &record("check"), "--", "sh", "-c"]);
    run.arg(format!("{}; exec sh \"$@\"", record("agent"))).arg("sh");
    run.arg(in_repo("fixtures/agent.sh")).arg(project.board.dir());
    project.spawn(run.env("TACKBOARD_TOKEN", "tbm_secret")).finish();

    let mut seen = project.board.lines("tokens");
    seen.sort();
    seen.dedup();
    assert_eq!(seen, ["agent=none", "check=none", "git=none"]);
}
