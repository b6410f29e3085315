//! Scopes narrow a role, and a refusal names the one to ask for.

use serde_json::{Value, json};

use super::issuer::*;
use crate::{audit::records, support::*};

#[test]
fn a_call_beyond_the_scope_gets_a_403_that_names_the_least_that_would_do() {
    let (board, issuer) = (Board::with_tasks(1), Issuer::start());
    let remote = issuer.remote(&board, OWNER, &["--audit-log=audit"]);
    let with = |scope: &str| remote.caller(&issuer.token(json!({"scope": scope})));
    let task = json!({"task_id": "T-000001"});
    with("tackboard:write").call("claim", task.clone()).ok();
    let before = board.history();
    for (scope, tool, arguments, missing) in [
        ("openid profile", "show", task.clone(), "tackboard:read"),
        ("tackboard:read", "create", json!({"title": "t"}), "tackboard:write"),
        ("tackboard:read", "complete", task.clone(), "tackboard:owner"),
        ("tackboard:write", "status", json!({"task_id": "1", "status": "Done"}), "tackboard:owner"),
        ("tackboard:write", "release", json!({"task_id": "1", "reason": "r"}), "tackboard:owner"),
        ("tackboard:write", "audit_recent", json!({}), "tackboard:owner"),
    ] {
        for is_stateless in [true, false] {
            let response = with(scope).post(&tool_call(1, tool, arguments.clone(), is_stateless));
            assert_refused(
                &response,
                403,
                &[r#"error="insufficient_scope""#, &format!(r#"{missing}", resource_metadata="#)],
            );
            let record = records(&board).pop().unwrap();
            assert_eq!(json!([record["http_status"], record["actor"]]), json!([403, "me"]));
        }
    }
    let batch = json!([tool_call(1, "complete", task.clone(), false)]);
    assert_mentions(
        with("tackboard:write").post(&batch).body(),
        &["adapter_denied", "owner within tackboard:write"],
    );
    assert_eq!(board.history(), before);
    with("tackboard:read").call("show", task.clone()).ok();
    with("tackboard:read tackboard:owner").call("complete", task).ok();
}

#[test]
fn scopes_only_narrow() {
    let (board, issuer) = (Board::with_tasks(1), Issuer::start());
    let tools = |role: &str, claims: Value| {
        let remote = issuer.remote(&board, &OWNER.replace("owner", role), &["--toolsets=all"]);
        let listed: Value = list_tools(&remote, &issuer.token(claims)).body().parse().unwrap();
        each(&listed["result"]["tools"], "name").join(" ")
    };
    let reads = tools("reader", json!({}));
    assert!(reads.contains("show") && !reads.contains("create"));
    assert_eq!(tools("owner", json!({"scope": null, "scp": ["tackboard:read"]})), reads);
    assert_eq!(tools("reader", json!({"scope": "tackboard:write"})), reads);
    let writes = tools("owner", json!({"scope": "tackboard:write"}));
    assert!(
        writes.contains("update") && !writes.contains("complete") && !writes.contains("approve")
    );

    // No scope would help, so none is asked for.
    let remote = issuer.remote(&board, &OWNER.replace("owner", "worker"), &[]);
    for scope in ["tackboard:read", "tackboard:owner"] {
        let worker = remote.caller(&issuer.token(json!({"scope": scope})));
        worker.call("complete", json!({"task_id": "T-000001"})).error("adapter_denied");
    }
}

#[test]
fn a_tool_that_reports_progress_gets_the_403_too() {
    let (board, issuer) = (Board::new(), Issuer::start());
    let remote = issuer.remote(&board, OWNER, &LONG_WAITS);
    let reader = remote.caller(&issuer.token(json!({"scope": "tackboard:read"})));
    let mut wait = endless_wait(true);
    wait["params"]["_meta"]["progressToken"] = 5.into();
    for _ in 0..20 {
        assert_refused(&reader.post(&wait), 403, &["insufficient_scope", "tackboard:write"]);
    }
}
