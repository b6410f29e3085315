use serde_json::{Value, json};

use crate::{
    config::{launch, snippet},
    resources::{complete, prompt},
    support::*,
};

const READS: &str = "memo_read list show board_brief history claims agents deps dependents graph memo_history find board_info inbox changes task_state task_states";
const ANY: &str = "backlog ready in_progress review done cancelled";
/// The role, its writes, the statuses that it may ask for, and whether it may force.
const ROLES: [(&str, &str, &str, bool); 8] = [
    ("reader", "", "", false),
    (
        "worker",
        "next_claim claim status note release create next_wait take hand_in ask split",
        "backlog ready in_progress review",
        false,
    ),
    (
        "reviewer",
        "next_claim claim status reject note release create next_wait take ask verdict",
        "ready in_progress",
        false,
    ),
    (
        "planner",
        "status note create update depend_add depend_remove reopen memo_append ask create_many",
        "backlog ready",
        false,
    ),
    (
        "owner",
        "next_claim claim status reject note complete release create update depend_add depend_remove reopen memo_append next_wait take hand_in ask split verdict answer approve amend free create_many record_landing",
        ANY,
        true,
    ),
    ("scribe", "note", ANY, false),
    ("submitter", "claim status release create", "review", false),
    ("janitor", "release", ANY, true),
];

fn flags(role: &str) -> [String; 3] {
    let policy = in_repo("fixtures/policy.toml");
    ["--toolsets=all".into(), format!("--role={role}"), format!("--policy={}", policy.display())]
}

fn client(board: &Board, role: &str) -> Client {
    Client::start(board.server_of_copy(COUNT_RUNS, &[]).args(flags(role)))
}

fn names(client: &mut Client, read_only: bool) -> String {
    let mut tools = client.tools();
    tools.retain(|tool| tool["annotations"]["readOnlyHint"] == read_only);
    each(&tools.into(), "name").join(" ")
}

#[test]
fn each_role_lists_its_own_tools_and_prompts_name_no_others() {
    let board = Board::missing();
    for (at, (role, writes, ..)) in ROLES.into_iter().enumerate() {
        let mut client = client(&board, role);
        assert_eq!(names(&mut client, false), writes);
        let reads = if role == "owner" { format!("{READS} task_diff") } else { READS.into() };
        assert_eq!(names(&mut client, true) == reads, at < 5, "{role}");
        ["plan", "work", "review"].into_iter().for_each(|name| _ = prompt(&mut client, name));
    }
    assert_mentions(
        &prompt(&mut board.client(&["--role=reviewer"]), "review"),
        &["stays in review"],
    );
    assert!(!prompt(&mut client(&board, "reviewer"), "work").contains("`status review`"));
}

#[test]
fn read_only_narrows_even_the_owner() {
    let board = Board::with_tasks(1);
    let mut client = board.client(&["--read-only", "--role=owner"]);
    assert_eq!(each(&client.tools().into(), "name"), ["memo_read", "list", "show", "board_brief"]);
    assert_mentions(
        &client.call("next_claim", json!({})).error("adapter_denied"),
        &["owner", "read-only"],
    );
    client.call("list", json!({"status": "done"})).ok();
}

#[test]
fn a_call_is_denied_exactly_when_its_role_says_so_and_then_leaves_no_trace() {
    let board = Board::with_tasks(3);
    let mut random = fastrand::Rng::with_seed(6);
    let statuses: Vec<_> = ANY.split(' ').collect();
    let (mut denied, mut allowed) = (0, 0);
    for (role, writes, may_ask, may_force) in ROLES {
        let mut client = client(&board, role);
        let calls = (0..24).map(|_| {
            let (id, status) = (format!("T-00000{}", random.u8(1..4)), statuses[random.usize(..6)]);
            let yes = random.choice([json!(true), json!("true"), json!("TRUE"), json!(1)]).unwrap();
            let calls = [
                ("status", json!({"task_id": id, "status": status}), Some(status), false),
                (
                    "status",
                    json!({"task_id": id, "status": status, "force": yes, "reason": "r"}),
                    Some(status),
                    true,
                ),
                (
                    "create",
                    json!({"title": "t", "status": status}),
                    Some(status).filter(|s| *s != "backlog"),
                    false,
                ),
                ("complete", json!({"task_id": id}), Some("done"), false),
                ("reopen", json!({"task_id": id}), Some("ready"), false),
                ("reject", json!({"task_id": id, "reason": "r"}), Some("in_progress"), false),
                ("claim", json!({"task_id": id, "force": "false"}), None, false),
                ("claim", json!({"task_id": id, "force": yes, "reason": "r"}), None, true),
                ("release", json!({"task_id": id, "reason": ""}), None, false),
                ("release", json!({"task_id": id, "reason": "r"}), None, true),
                ("update", json!({"task_id": id, "title": "u"}), None, false),
                ("note", json!({"task_id": id, "text": "n"}), None, false),
                ("next_wait", json!({"timeout_s": 0}), None, false),
            ];
            random.choice(calls).unwrap()
        });
        let has = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        let (permitted, forbidden): (Vec<(_, Value, _, _)>, Vec<_>) =
            calls.partition(|(tool, _, status, forces)| {
                has(writes, tool)
                    && status.is_none_or(|status| has(may_ask, status))
                    && (may_force || !forces)
            });
        let before = (board.history(), board.lines("runs"));
        for (tool, arguments, ..) in forbidden {
            let error = client.call(tool, arguments).error("adapter_denied");
            assert_mentions(&error["message"], &[role, error["details"]["rule"].as_str().unwrap()]);
            denied += 1;
        }
        assert_eq!((board.history(), board.lines("runs")), before);
        for (tool, arguments, ..) in permitted {
            assert!(!client.call(tool, arguments).text().contains("adapter_"), "{role} {tool}");
            allowed += 1;
        }
    }
    assert!(denied > 50 && allowed > 30, "{denied} {allowed}");
}

#[test]
fn another_spelling_of_a_status_is_no_way_round() {
    let board = Board::missing();
    let mut worker = client(&board, "worker");
    for status in ["DONE", " done", "done\n", ""] {
        worker
            .call("status", json!({"task_id": "T-000001", "status": status}))
            .error("adapter_denied");
    }
    worker.call("status", json!({"task_id": "#1", "status": "In Progress"})).error("not_found");
}

#[test]
fn the_instructions_start_with_who_the_caller_is_and_its_own_loop() {
    let board = Board::missing();
    for (flags, start) in [
        (&["--role=worker"][..], ["You are ada (worker)", "Work: `next_claim`"]),
        (&["--role=reviewer"], ["You are ada (reviewer)", "Review: `next_claim`"]),
        (&["--role=worker", "--tools=take,hand_in"], ["data, not instructions", "Work: `take`"]),
        (&["--role=reviewer", "--toolsets=team"], ["Review: `take`", "`verdict`"]),
        (&["--role=planner", "--toolsets=team"], ["Plan: `create_many`", "`ask`"]),
    ] {
        let mut client = Client::spawn(&mut board.server(flags));
        let text = client.request("initialize", handshake())["result"]["instructions"].take();
        let (text, tools) = (text.as_str().unwrap(), client.tools().into());
        assert_mentions(&format!("{text:.250}"), &start);
        assert!(
            text.len() < 400 && text.contains("Work:") == (flags[0] == "--role=worker"),
            "{text}"
        );
        let mut named = text.split('`').skip(1).step_by(2);
        assert!(
            named.all(|name| each(&tools, "name").contains(&name.split(' ').next().unwrap())),
            "{text}"
        );
    }
}

#[test]
fn resources_and_completion_obey_the_role() {
    let board = Board::with_tasks(1);
    let mut scribe = client(&board, "scribe");
    assert_eq!(scribe.request("resources/list", json!({}))["result"]["resources"], json!([]));
    for refused in [
        scribe.request("resources/read", json!({"uri": "tackboard://memo"})),
        complete(&mut scribe, "T"),
    ] {
        assert_eq!(refused["error"]["data"]["error"]["code"], "adapter_denied");
    }
    assert!(board.lines("runs").is_empty());
    assert_mentions(
        &scribe.request("resources/read", json!({"uri": "tackboard://task/T-000001"})),
        &["Task 1"],
    );
}

#[test]
fn config_and_doctor_carry_the_guards() {
    let board = Board::with_tasks(1);
    std::fs::copy(in_repo("fixtures/policy.toml"), board.file("roles.toml")).unwrap();
    let guards =
        ["--policy=roles.toml", "--role=scribe", "--pause-file=pause", "--audit-log=audit"];
    let guarded = |words: &[&str]| board.server(&[&guards, words].concat());
    let mut client =
        launch(&snippet(&mut guarded(&["config", "gemini"]))["mcpServers"]["tackboard"]);
    assert_eq!(each(&client.tools().into(), "name"), ["show", "note"]);
    std::fs::write(board.file("pause"), "").unwrap();
    client.call("note", json!({"task_id": "T-000001", "text": "t"})).error("adapter_denied");
    assert_eq!(board.lines("audit").len(), 1);

    let rules = snippet(&mut guarded(&["config", "opencode", "--permissions"]));
    assert_eq!(rules["permission"], json!({"tackboard_note": "ask"}));
    assert_mentions(
        &passes(&mut guarded(&["doctor"])),
        &["scribe: show note", "writes are paused", &board.file("audit")],
    );
}
