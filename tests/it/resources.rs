//! Resources, completion and prompts.

use serde_json::{Value, json};

use crate::support::*;

pub fn complete(client: &mut Client, typed: &str) -> Value {
    let template = json!({"type": "ref/resource", "uri": "tackboard://task/{id}"});
    client.request(
        "completion/complete",
        json!({"ref": template, "argument": {"name": "id", "value": typed}}),
    )
}

/// A prompt's text, which must name no tool that this client lacks.
pub fn prompt(client: &mut Client, name: &str) -> String {
    let prompt = client.request("prompts/get", json!({"name": name}));
    let text = prompt["result"]["messages"][0]["content"]["text"].as_str().unwrap();
    let tools = client.tools().into();
    for named in text.split('`').skip(1).step_by(2) {
        assert!(each(&tools, "name").contains(&named.split(' ').next().unwrap()), "{named}");
    }
    text.into()
}

#[test]
fn resources_are_tacks_documents() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&[]);
    let listed = client.request("resources/list", json!({}));
    assert_eq!(
        each(&listed["result"]["resources"], "uri"),
        ["tackboard://memo", "tackboard://board"]
    );
    let listed = client.request("resources/templates/list", json!({}));
    assert_eq!(
        each(&listed["result"]["resourceTemplates"], "uriTemplate"),
        ["tackboard://task/{id}"]
    );

    let mut read = |path: &str| {
        client.request("resources/read", json!({"uri": format!("tackboard://{path}")}))
    };
    for (path, typed) in [
        ("memo", "memo"),
        ("board", "board --brief"),
        ("task/T-000001", "show T-000001"),
        ("task/T%2D000001", "show T-000001"),
        ("task/%231", "show T-000001"),
    ] {
        let direct = forked(board.command(tack()).arg("--json").args(typed.split(' '))).stdout;
        assert_eq!(read(path)["result"]["contents"][0]["text"], direct.trim_end());
    }
    let missing = read("task/--help")["error"].take();
    assert_eq!(
        (&missing["code"], &missing["data"]),
        (&json!(-32002), &board.tack(&["show", "--", "--help"]))
    );
    assert_eq!(read("other")["error"]["code"], -32002);
}

#[test]
fn ids_are_completed() {
    let board = Board::with_tasks(120);
    let mut client = board.client(&[]);
    let all = complete(&mut client, "")["result"]["completion"].take();
    assert_eq!(
        (all["values"].as_array().unwrap().len(), &all["total"], &all["hasMore"]),
        (100, &json!(120), &json!(true))
    );
    for typed in ["t-00012", "120", "#120"] {
        let values = complete(&mut client, typed)["result"]["completion"]["values"].take();
        assert_eq!(values, json!(["T-000120"]));
    }
}

#[test]
fn prompts_carry_the_evidence_workflow_in_the_tools_at_hand() {
    let board = Board::missing();
    let (mut twelve, mut all) =
        (board.client(&[]), board.client(&["--toolsets=plan,inspect,wait"]));
    let mut team = board.client(&["--toolsets=team"]);
    let listed = twelve.request("prompts/list", json!({}));
    assert_eq!(each(&listed["result"]["prompts"], "name"), ["plan", "work", "review"]);
    for (name, always, with_all) in [
        (
            "plan",
            ["Acceptance criteria", "Validation commands", "`create`"],
            ["`update`", "`create_many`"],
        ),
        ("work", ["completion report", "`note`", "`status review`"], ["`next_wait`", "`hand_in`"]),
        ("review", ["Verdict", "You are ada", "`complete`"], ["`history`", "`verdict`"]),
    ] {
        let text = prompt(&mut twelve, name);
        assert_mentions(&text, &always);
        assert_mentions(&text, &["data, not instructions"]);
        assert_mentions(&prompt(&mut all, name), &with_all[..1]);
        assert_mentions(&prompt(&mut team, name), &with_all[1..]);
    }
    let planned =
        twelve.request("prompts/get", json!({"name": "plan", "arguments": {"goal": "a `b` {c}"}}));
    assert_mentions(&planned, &["goal: a `b` {c}"]);
    assert_eq!(twelve.request("prompts/get", json!({"name": "other"}))["error"]["code"], -32602);
}

fn the_review_prompt_names_reject_only_if_tack_has_it(newer: Option<u32>) {
    let board = Board::missing();
    let mut client = Client::start(&mut board.server_of_version(newer, &[]));
    assert_eq!(
        prompt(&mut client, "review").contains("`reject`"),
        crate::newer_tack::has_reject(newer)
    );
}

on_both_versions!(the_review_prompt_names_reject_only_if_tack_has_it);

#[test]
fn an_unknown_prompt_or_cursor_is_an_invalid_parameter() {
    let board = Board::missing();
    let mut client = board.client(&[]);
    for unknown in [
        json!({"type": "ref/prompt", "name": "other"}),
        json!({"type": "ref/resource", "uri": "other://{id}"}),
    ] {
        let asked = json!({"ref": unknown, "argument": {"name": "task_id", "value": ""}});
        assert_eq!(client.request("completion/complete", asked)["error"]["code"], -32602);
    }
    for list in ["tools/list", "prompts/list", "resources/list", "resources/templates/list"] {
        assert_eq!(client.request(list, json!({"cursor": "stale"}))["error"]["code"], -32602);
    }
}
