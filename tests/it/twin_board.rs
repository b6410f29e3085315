//! Each tool on one board, beside tack as a person would type it on another.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

/// The actor, the tool and its arguments, the same call typed for tack, and its expected outcome.
const TWELVE: &str = r#"
ada | memo_read | {} | memo | ok
ada | memo_read | {"rev": 4} | memo --rev 4 | not_found
ada | create | {"title": "Parser ✓"} | create 'Parser ✓' | ok
ada | create | {"title": "Lexer", "description": "a\tb", "priority": "high", "assignee": "ada", "labels": ["core", "ui"], "status": "ready"} | create Lexer --description 'a	b' --priority high --assignee ada --label core --label ui --status ready | ok
ada | create | {"title": "Docs", "depends_on": ["T-000001", "T-000002"], "status": "ready"} | create Docs --depends-on T-000001 --depends-on T-000002 --status ready | ok
ada | create | {"title": "Early", "status": "done"} | create Early --status done | validation
ada | create | {"title": "Odd", "priority": "highest"} | create Odd --priority highest | usage
ada | list | {} | list | ok
ada | list | {"status": "ready", "assignee": "ada", "label": "core", "priority": "high", "eligible": true, "full": true} | list --status ready --assignee ada --label core --priority high --eligible --full | ok
ada | list | {"blocked": true} | list --blocked | ok
ada | list | {"sort": "title", "reverse": true, "limit": 2} | list --sort title --reverse --limit 2 | ok
ada | list | {"limit": -1} | list --limit -1 | usage
ada | board_brief | {} | board --brief | ok
ada | claim | {"task_id": "T-000001"} | claim T-000001 | invalid_transition
bob | next_claim | {} | next --claim | ok
bob | next_claim | {"stage": "later"} | next --claim --stage later | usage
bob | next_claim | {"assignee": "ada", "label": "core", "min_priority": "high", "full": true} | next --claim --assignee ada --label core --min-priority high --full | ok
ada | claim | {"task_id": "T-000002"} | claim T-000002 | claim_conflict
ada | claim | {"task_id": "T-000002", "force": true, "reason": "mine", "if_version": 2} | claim T-000002 --force --reason mine --if-version 2 | ok
ada | claim | {"task_id": "T-000002"} | claim T-000002 | ok
bob | release | {"task_id": "T-000002"} | release T-000002 | claim_conflict
bob | release | {"task_id": "T-000002", "reason": "stale"} | release T-000002 --force --reason stale | ok
ada | status | {"task_id": "T-000002", "status": "in_progress"} | status T-000002 in_progress | ok
ada | note | {"task_id": "T-000002", "text": "Half way"} | note T-000002 'Half way' | ok
ada | note | {"task_id": "T-9", "text": "Lost"} | note T-000009 Lost | not_found
ada | status | {"task_id": "T-000002", "status": "review", "if_version": 1} | status T-000002 review --if-version 1 | stale_version
ada | status | {"task_id": "T-000002", "status": "finished"} | status T-000002 finished | usage
ada | status | {"task_id": "T-000002", "status": "review"} | status T-000002 review | ok
bob | next_claim | {"stage": "review", "all_assignees": true} | next --claim --stage review --all-assignees | ok
bob | release | {"task_id": "T-000002", "if_version": 7} | release T-000002 --if-version 7 | ok
bob | reject | {"task_id": "T-000001", "reason": "no"} | reject T-000001 --reason no | error
bob | complete | {"task_id": "T-000002", "if_version": 8} | complete T-000002 --if-version 8 | ok
bob | complete | {"task_id": "T-000001"} | complete T-000001 | invalid_transition
ada | status | {"task_id": "T-000003", "status": "in_progress", "force": true, "reason": "early"} | status T-000003 in_progress --force --reason early | ok
ada | show | {"task_id": "T-000002"} | show T-000002 | ok
ada | show | {"task_id": "two"} | show two | not_found
"#;

/// These go on from where [`TWELVE`] leaves the board.
const TOOLSETS: &str = r#"
ada | update | {"task_id": "T-000001", "title": "New", "description": "d", "priority": "low", "assignee": "bob", "labels": ["a", "b"], "blocked_reason": "why", "if_version": 1} | update T-000001 --title New --description d --priority low --assignee bob --label a --label b --blocked-reason why --if-version 1 | ok
ada | update | {"task_id": "T-000001", "add_labels": ["c"]} | update T-000001 --add-label c | ok
ada | update | {"task_id": "T-000001", "remove_labels": ["a"]} | update T-000001 --remove-label a | ok
ada | update | {"task_id": "T-000001", "add_labels": ["d"], "remove_labels": ["b"]} | update T-000001 --add-label d --remove-label b | usage
ada | update | {"task_id": "T-000001", "clear_description": true, "clear_assignee": true, "clear_labels": true, "clear_blocked_reason": true} | update T-000001 --description '' --assignee '' --label '' --clear-blocked-reason | ok
ada | depend_add | {"task_id": "T-000001", "on": "T-000002"} | depend add T-000001 --on T-000002 | ok
ada | depend_add | {"task_id": "T-000001", "on": "T-000003"} | depend add T-000001 --on T-000003 | cycle
ada | deps | {"task_id": "T-000003"} | deps T-000003 | ok
ada | dependents | {"task_id": "T-000002"} | dependents T-000002 | ok
ada | graph | {} | graph | ok
ada | graph | {"task_id": "T-000001"} | graph T-000001 | ok
ada | depend_remove | {"task_id": "T-000001", "on": "T-000002"} | depend remove T-000001 --on T-000002 | ok
ada | reopen | {"task_id": "T-000002"} | reopen T-000002 | ok
ada | memo_append | {"text": "Rule one"} | memo --append 'Rule one' | ok
ada | memo_append | {"text": ""} | memo --append '' | error
bob | memo_append | {"text": "Rule two"} | memo --append 'Rule two' | ok
ada | memo_read | {"rev": 1} | memo --rev 1 | ok
ada | memo_history | {"limit": 1} | memo --history --limit 1 | ok
ada | history | {"limit": 3} | history --limit 3 | ok
ada | history | {"task_id": "T-000002"} | history T-000002 | ok
bob | claims | {} | claims | ok
ada | claims | {"agent": "bob"} | claims --agent bob | ok
ada | claims | {"older_than": "1h"} | claims --older-than 1h | ok
ada | claims | {"older_than": "long"} | claims --older-than long | error
ada | next_wait | {"min_priority": "high"} | next --claim --min-priority high | ok
ada | next_wait | {"timeout_s": 1} | next --claim | ok
"#;

/// Masks what two boards cannot share: their folders, and the clock.
fn comparable(text: &str, board: &Board) -> String {
    let text = text.replace(board.dir().to_str().unwrap(), "DIR");
    let mut after_age = false;
    let mask = |part: &str| {
        let is_time = part.len() == 20 && part.starts_with("20") && part.ends_with('Z');
        let is_age = std::mem::replace(&mut after_age, part.ends_with("age_seconds"));
        if is_time || is_age { "TIME".into() } else { part.to_owned() }
    };
    text.split('"').map(mask).collect::<Vec<_>>().join("\"")
}

fn the_twelve_give_tacks_own_documents(flags: &[&str]) {
    compare(flags, TWELVE, &[]);
}

#[test]
fn the_toolsets_give_tacks_own_documents() {
    // Two answer with documents of our own, and `agents` is newer than the tack under test may be.
    let left_out = ["find", "board_info", "agents"];
    compare(&["--toolsets=plan,inspect,wait"], &[TWELVE, TOOLSETS].concat(), &left_out);
}

/// Every tool that `flags` serve must have a step, unless it is `left_out`.
fn compare(flags: &[&str], steps: &str, left_out: &[&str]) {
    let (served, twin) = (Board::new(), Board::new());
    let mut clients =
        ["ada", "bob"].map(|agent| served.client(&[flags, &["--agent", agent]].concat()));
    let mut called = BTreeSet::from_iter(left_out.iter().copied());
    for step in steps.lines().filter(|line| !line.is_empty()) {
        let [agent, tool, arguments, typed, outcome] = step.split(" | ").collect::<Vec<_>>()[..]
        else {
            panic!("{step}");
        };
        let reply = clients[usize::from(agent == "bob")].call(tool, arguments.parse().unwrap());
        let mut direct = twin.command(tack());
        direct.env("TACKBOARD_AGENT", agent).arg("--json").args(shell_words::split(typed).unwrap());
        let direct = forked(&direct);

        let printed = direct.stdout;
        assert_eq!(comparable(reply.text(), &served) + "\n", comparable(&printed, &twin), "{step}");
        assert_eq!(reply.failed(), direct.code != 0, "{step}");
        let document: Value = reply.text().parse().unwrap();
        assert_eq!(reply.0["structuredContent"].to_string(), document.to_string(), "key order");
        match outcome {
            "ok" => _ = reply.ok(),
            "error" => assert!(reply.failed()),
            code => _ = reply.error(code),
        }
        called.insert(tool);
    }
    let tools = clients[0].tools().into();
    assert_eq!(called, each(&tools, "name").into_iter().collect(), "a tool has no step");
    let history = |board: &Board| comparable(&board.tack(&["history"]).to_string(), board);
    assert_eq!(history(&served), history(&twin));
}

in_both_modes!(the_twelve_give_tacks_own_documents);
