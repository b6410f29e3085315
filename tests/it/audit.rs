use std::{
    fs::{self, File},
    io::{Seek, SeekFrom, Write},
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};

use crate::{doctor::assert_problem, processes::hanging_write, support::*};

const LOG: &str = "--audit-log=audit";

pub fn records(board: &Board) -> Vec<Value> {
    board.lines("audit").iter().map(|line| line.parse().unwrap()).collect()
}

pub fn assert_private(path: &str) {
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

fn summaries(board: &Board) -> Vec<String> {
    let keys = ["tool", "task_id", "status", "forced", "outcome", "error_code"];
    let summary =
        |record: &Value| keys.map(|key| record[key].to_string().replace('"', "")).join(" ");
    records(board).iter().map(summary).collect()
}

#[test]
fn every_call_is_recorded_and_no_free_text() {
    let board = Board::new();
    fs::write(board.file("audit"), "").unwrap();
    let mut server = board.server(&[LOG, "--role=worker", "--sub-agents"]);
    let mut client = Client::start(server.stderr(File::create(board.file("stderr")).unwrap()));
    let secret = "sk-SECRET";
    for (tool, arguments) in [
        (
            "create",
            json!({"title": secret, "labels": [secret], "status": "ready", "sub_agent": "x"}),
        ),
        ("show", json!({"task_id": secret})),
        ("complete", json!({"task_id": "T-000001"})),
        ("release", json!({"task_id": "T-000001", "reason": secret})),
        ("status", json!({"task_id": "T-000001", "status": secret})),
        ("list", json!({secret: secret})),
    ] {
        client.call(tool, arguments);
    }
    client.request("tools/call", json!({"name": secret}));
    assert_eq!(
        summaries(&board),
        [
            "create null ready false started null",
            "create T-000001 ready false ok null",
            "show null null false error not_found",
            "complete T-000001 done false denied adapter_denied",
            "release T-000001 null true denied adapter_denied",
            "status T-000001 null false denied adapter_denied",
            "list null null false invalid adapter_invalid_arguments",
            "null null null false invalid adapter_invalid_arguments",
        ]
    );
    let [before, after, ..] = &records(&board)[..] else { panic!() };
    assert_eq!([&after["actor"], &after["role"]], ["ada:x", "worker"]);
    assert_eq!(
        (&after["version"], &after["text_bytes"]),
        (&json!(1), &json!({"title": 9, "labels": 9}))
    );
    assert!(before["call"] == after["call"] && after["duration_ms"].is_u64());
    after["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(![board.lines("audit"), board.lines("stderr")].concat().concat().contains("SECRET"));
    assert_private(&board.file("audit"));
}

#[test]
fn a_write_is_recorded_before_it_runs_and_however_it_ends() {
    for (ending, code) in [
        ("time-out", "adapter_timeout"),
        ("cancel", "adapter_cancelled"),
        ("TERM", "adapter_cancelled"),
    ] {
        let board = Board::missing();
        let (mut client, id, _) = hanging_write(&board, ending, &[LOG]);
        assert_eq!(records(&board)[0]["outcome"], "started");
        match ending {
            "cancel" => client.cancel(id),
            "TERM" => signal(client.child.id(), ending),
            _ => {}
        }
        client.close_stdin();
        client.exit();
        assert_eq!(each(&records(&board).into(), "outcome"), ["started", "unknown"]);
        assert_eq!(records(&board)[1]["error_code"], code);
    }
}

#[test]
fn without_its_first_record_a_write_is_refused() {
    let board = Board::new();
    for flag in ["--audit-log=later/audit", "--audit-log=/dev/stdout"] {
        assert_problem(&mut board.server(&[flag]), &["cannot be written"]);
        let mut client = board.client(&[flag]);
        assert_eq!(
            client.call("create", json!({"title": "t"})).error("adapter_denied")["details"]["rule"],
            "audit"
        );
        assert_eq!(client.call("list", json!({})).ok()["tasks"], json!([]));
    }
}

#[test]
fn servers_share_a_file_without_mixing_lines() {
    let board = Board::missing();
    let mut servers = [(); 4].map(|()| board.client(&[LOG, "--read-only"]));
    let calls: Vec<_> =
        (0..800).map(|n| (n % 4, servers[n % 4].begin("next_claim", json!({})))).collect();
    calls.into_iter().for_each(|(server, id)| _ = servers[server].finish(id));
    assert_eq!(summaries(&board), vec!["next_claim null null false denied adapter_denied"; 800]);
}

#[test]
fn audit_recent_reads_the_end_of_a_huge_version_1_file_with_a_torn_line() {
    let board = Board::new();
    let stored = fs::read_to_string(in_repo("fixtures/audit-v1.jsonl")).unwrap();
    let mut sparse = File::create(board.file("audit")).unwrap();
    sparse.seek(SeekFrom::Start(64 << 30)).unwrap();
    write!(sparse, "\n{stored}{{\"version\":1,\"ti").unwrap();

    let mut client = board.client(&[LOG, "--role=owner"]);
    client.call("board_brief", json!({})).ok();
    let recent = client.call("audit_recent", json!({})).ok()["records"].take();
    assert_eq!(each(&recent, "tool"), ["board_brief", "note", "note"]);
    assert_eq!(format!("{}\n{}\n", recent[2], recent[1]), stored);
    let latest = client.call("audit_recent", json!({"limit": "1"})).ok();
    assert_eq!(each(&latest["records"], "tool"), ["audit_recent"]);
}

#[test]
fn polls_are_logged_and_do_not_crowd_audit_recent() {
    let board = Board::new();
    let mut client = board.client(&[LOG, "--toolsets=team"]);
    client.call("board_brief", json!({})).ok();
    client.call("changes", json!({})).ok();
    assert_eq!(each(&records(&board).into(), "tool"), ["board_brief", "changes"]);
    let latest = client.call("audit_recent", json!({"limit": 1})).ok();
    assert_eq!(each(&latest["records"], "tool"), ["board_brief"]);
}

#[test]
fn audit_recent_needs_a_log_and_among_built_in_roles_the_owner() {
    let board = Board::missing();
    let has_it = |flags: &[&str]| {
        each(&board.client(flags).tools().into(), "name").contains(&"audit_recent")
    };
    assert!(has_it(&[LOG]) && has_it(&[LOG, "--role=owner"]) && !has_it(&["--role=owner"]));
    for role in ["reader", "worker", "reviewer", "planner"] {
        assert!(!has_it(&[LOG, "--role", role]));
    }
}

#[test]
fn a_claim_that_is_cancelled_as_it_commits_is_never_recorded_as_undone() {
    let board = Board::with_tasks(1);
    let stall_after_commit = "import time\nreal = main\ndef main():\n real(); time.sleep(300)";
    let mut client = Client::start(&mut board.server_of_copy(stall_after_commit, &[LOG]));
    let claim = client.begin("next_claim", json!({}));
    eventually("the claim commits", || board.history().len() == 2);
    client.cancel(claim);
    eventually("it is recorded", || records(&board).len() == 2);
    assert_eq!(records(&board)[1]["outcome"], "unknown");
}

#[test]
fn a_log_at_the_limit_of_file_size_refuses_writes_and_kills_nobody() {
    let board = Board::with_tasks(1);
    File::create(board.file("audit")).unwrap().set_len(8 << 20).unwrap();
    let mut server = board.command("sh");
    let mut client =
        Client::start(server.args(["-c", r#"ulimit -f 4096 && exec "$0" "$1""#, SERVER, LOG]));
    assert_eq!(
        client.call("next_claim", json!({})).error("adapter_denied")["details"]["rule"],
        "audit"
    );
    assert_eq!(client.call("list", json!({})).ok()["counts"]["ready"], 1);
}
