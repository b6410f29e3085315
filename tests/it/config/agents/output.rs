//! What `run` reads from the real clients' output: their tokens, and why they cannot go on.

use serde_json::{Value, json};

use super::{
    Agent::{self, *},
    in_each_agent,
    model::{Model, ToolCall, results, turn},
};
use crate::{run::project::*, support::*};

const OK: &str = "200 OK";

/// Has one agent start on the project's task, and gives what `run` printed.
fn one_start(agent: Agent, project: &Project, model: &Model) -> String {
    let home = agent.registered(&project.board, &[]).home;
    let (arguments, variables) = agent.connection(&model.url);
    let mut run = home.real_client(SERVER);
    run.current_dir(&project.repository).envs(variables);
    // Only with a subscription's login does Claude Code tell of its limits.
    run.env_remove("ANTHROPIC_API_KEY").env("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    run.env("TACK_CMD", tack()).env("TACKBOARD_DB", &project.board.db);
    run.args(["run", "--max-runs=1", "--client", agent.name(), "--"]).args(arguments);
    if matches!(agent, Codex) {
        run.arg("--config=model_providers.mock.stream_max_retries=0");
    }
    project.spawn(&mut run).finish()
}

fn always(status: &str, body: String) -> Model {
    let answer = (status.to_owned(), body);
    Model::answering(move |_| answer.clone())
}

fn failed_response(code: &str, message: &str) -> Model {
    let response = json!({"id": "1", "error": {"code": code, "message": message}});
    let event = json!({"type": "response.failed", "response": response});
    always(OK, format!("event: response.failed\ndata: {event}\n\n"))
}

in_each_agent!(a_refusal_by_the_model_is_the_tasks_question);
fn a_refusal_by_the_model_is_the_tasks_question(agent: Agent) {
    let last_word = turn(agent, 0, None);
    let model = match agent {
        ClaudeCode => always(OK, last_word.replace("end_turn", "refusal")),
        Codex => failed_response("invalid_prompt", "Invalid prompt: your prompt was flagged."),
        Gemini => {
            always(OK, last_word.replace("STOP", "SAFETY").replace(r#"{"text":"Done."}"#, ""))
        }
    };
    let project = Project::new(1);
    one_start(agent, &project, &model);
    assert_mentions(&project.state(A)["question"], &["The model refuses this task"]);
}

in_each_agent!(a_lost_login_is_why_the_run_stopped);
fn a_lost_login_is_why_the_run_stopped(agent: Agent) {
    let error = json!({"error": {"type": "authentication_error", "message": "API key not valid."}});
    let model = always("401 Unauthorized\r\nx-should-retry: false", error.to_string());
    let project = Project::new(1);
    let why = "the client is not logged in";
    assert_mentions(&one_start(agent, &project, &model), &[why]);
    assert_mentions(&project.inbox()["runs"], &["--max-runs", why, "Error: "]);
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn codex_at_capacity_or_out_of_credits_is_a_back_off() {
    let no_credits = "429 No\r\nx-codex-rate-limit-reached-type: workspace_member_credits_depleted";
    let error = json!({"error": {"type": "usage_limit_reached", "plan_type": "team"}});
    for (model, words) in [
        (failed_response("server_is_overloaded", ""), "Selected model is at capacity"),
        (always(no_credits, error.to_string()), "Your workspace is out of credits"),
    ] {
        let printed = one_start(Codex, &Project::new(1), &model);
        assert_mentions(
            &printed,
            &["backing off for 30s: the client reports a usage limit", words],
        );
    }
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn claude_codes_limit_is_waited_for_until_it_resets() {
    let second = jiff::Timestamp::now().as_second() + 7200;
    let resets = jiff::Timestamp::from_second(second).unwrap().to_string();
    let header = "\r\nanthropic-ratelimit-unified";
    let status = format!(
        "429 No\r\nx-should-retry: false{header}-status: rejected{header}-reset: {second}\
         {header}-representative-claim: five_hour"
    );
    let error = json!({"error": {"type": "rate_limit_error", "message": "No"}});
    let project = Project::new(1);
    let printed = one_start(ClaudeCode, &project, &always(&status, error.to_string()));
    assert_mentions(&printed, &[&format!("backing off until {resets}")]);
    assert_eq!(project.run_status()["problems"][0]["until"], resets);
    assert!(!project.log("T-000001-run-worker-1").contains("{\"type\""));
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn claude_codes_sub_agents_are_counted() {
    for is_in_background in [false, true] {
        let model = Model::answering(move |request: &Value| {
            let step = request["messages"].as_array().map_or(0, Vec::len);
            if request["messages"][0].to_string().contains("Read it all") {
                let large = turn(ClaudeCode, 999, None);
                return (
                    OK.into(),
                    large.replace(r#""input_tokens":1"#, r#""input_tokens":100000"#),
                );
            }
            let arguments = json!({
                "description": "Read", "prompt": "Read it all", "subagent_type": "general-purpose",
                "run_in_background": is_in_background,
            });
            let call = ToolCall { server: None, tool: "Agent".into(), arguments };
            let call = results(ClaudeCode, request).is_empty().then_some(call);
            (OK.into(), turn(ClaudeCode, step, call))
        });
        let printed = one_start(ClaudeCode, &Project::new(1), &model);
        // Each other request costs one token each way.
        let requests = model.requests().len();
        let used = format!("Used: {} tokens in, {requests} out", 100_000 + requests - 1);
        assert_mentions(&printed, &[&used]);
    }
}

#[test]
#[ignore = "needs the clients that .ci/clients.sh installs"]
fn geminis_thinking_is_counted() {
    let thinking = r#""thoughtsTokenCount":5000,"totalTokenCount":5002"#;
    let model = always(OK, turn(Gemini, 0, None).replace(r#""totalTokenCount":2"#, thinking));
    assert_mentions(&one_start(Gemini, &Project::new(1), &model), &["Used: 1 tokens in, 5001 out"]);
}
