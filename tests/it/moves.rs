//! `extends` and `moves` in a policy.

use serde_json::json;

use crate::support::*;

fn flags(role: &str) -> [String; 3] {
    let policy = format!("--policy={}", in_repo("fixtures/policy-moves.toml").display());
    [policy, format!("--role={role}"), "--toolsets=team,plan".into()]
}

fn client(board: &Board, role: &str) -> Client {
    Client::start(board.server(&[]).args(flags(role)))
}

#[test]
fn a_role_has_what_it_extends_and_more() {
    let board = Board::missing();
    let names = |mut client: Client| each(&client.tools().into(), "name").join(" ");
    let worker = names(board.client(&["--role=worker", "--toolsets=team,plan"]));
    assert_eq!(names(client(&board, "builder")), worker);
    assert_eq!(names(client(&board, "archivist")), worker.replace("note", "note complete"));
}

#[test]
fn a_move_is_judged_by_both_its_ends() {
    let board = Board::with_tasks(2);
    for verb in ["claim", "complete"] {
        board.tack(&[verb, "T-000001"]);
    }
    let mut builder = client(&board, "builder");
    for if_version in [0, 3, 4] {
        let reopen = json!({"task_id": "T-000001", "status": "Ready", "if_version": if_version});
        assert_eq!(
            builder.call("status", reopen).error("adapter_denied")["details"]["rule"],
            "moves"
        );
    }
    builder.call("status", json!({"task_id": "T-000009", "status": "ready"})).error("not_found");
    builder.call("create", json!({"title": "t", "status": "backlog"})).ok();
    builder.call("status", json!({"task_id": "T-000003", "status": "ready"})).ok();
    let id = builder.call("take", json!({})).ok()["task"]["id"].take();

    let before = board.history();
    let refused =
        client(&board, "archivist").call("hand_in", json!({"task_id": id, "report": "r"}));
    assert_mentions(&refused.error("adapter_denied")["message"], &["in_progress>review"]);
    assert_eq!(board.history(), before);
    builder.call("hand_in", json!({"task_id": id, "report": "r"})).ok();
    client(&board, "archivist").call("complete", json!({"task_id": id})).ok();
}

#[test]
fn a_task_that_moves_after_it_was_judged_is_left_alone() {
    let board = Board::new();
    board.tack(&["create", "t"]);
    let finish_it_after_show = r#"
real = main
def main():
    code = real()
    if "show" in sys.argv:
        sys.stdout.flush()
        sys.stdout = open(os.devnull, "w")
        for words in ("status T-000001 ready", "claim T-000001", "complete T-000001"):
            real([sys.argv[2], *words.split(), "--agent=other"])
    return code"#;
    let mut builder =
        Client::start(board.server_of_copy(finish_it_after_show, &[]).args(flags("builder")));
    builder
        .call("status", json!({"task_id": "T-000001", "status": "ready"}))
        .error("stale_version");
    assert_eq!(board.tack(&["show", "T-000001"])["task"]["status"], "done");
}

#[test]
fn a_worker_or_a_reviewer_cannot_revive_a_closed_task() {
    let board = Board::with_tasks(3);
    for words in [["claim", "T-000001"], ["complete", "T-000001"], ["cancel", "T-000002"]] {
        board.tack(&words);
    }
    let [mut worker, mut reviewer, mut planner] =
        ["worker", "reviewer", "planner"].map(|role| board.client(&["--role", role]));
    let to = |id: &str, status: &str| json!({"task_id": id, "status": status});
    for (id, status) in [("T-000001", "ready"), ("T-000002", "backlog")] {
        let denied = worker.call("status", to(id, status)).error("adapter_denied");
        assert_eq!(denied["details"]["rule"], "moves");
        reviewer.call("status", to(id, status)).error("adapter_denied");
        assert_eq!(planner.call("status", to(id, status)).ok()["task"]["status"], status);
    }
    for status in ["backlog", "ready", "in_progress", "ready", "in_progress", "review"] {
        assert_eq!(worker.call("status", to("T-000003", status)).ok()["task"]["status"], status);
    }
    reviewer.call("status", to("T-000003", "ready")).ok();
}

#[test]
fn the_role_in_the_docs_cannot_start_work_from_the_backlog() {
    let docs = std::fs::read_to_string(in_repo("docs/guards.md")).unwrap();
    let mut examples = docs.split("```toml").filter_map(|rest| rest.split("```").next());
    let policy = examples.find(|example| example.contains("[roles.builder]")).unwrap();
    let board = Board::new();
    std::fs::write(board.file("policy.toml"), policy).unwrap();
    let mut builder = board.client(&["--policy=policy.toml", "--role=builder"]);
    builder.call("create", json!({"title": "t"})).ok();
    let ready = json!({"task_id": "T-000001", "status": "ready"});
    assert_eq!(builder.call("status", ready).error("adapter_denied")["details"]["rule"], "moves");
}
