use serde_json::{Value, json};

use crate::support::*;

const INSPECT: &[&str] = &["--toolsets=inspect"];

#[test]
fn every_word_must_match_in_any_case_and_script() {
    let board = Board::new();
    let mut client = board.client(INSPECT);
    for task in [
        json!({"title": "Fix the Straße parser", "labels": ["ΟΔΟΣ"]}),
        json!({"title": "Parser docs", "description": "Привет, cafe\u{301} in İzmir", "status": "ready"}),
        json!({"title": "日本語 ＡＰＩ --help"}),
    ] {
        client.call("create", task).ok();
    }
    for (arguments, expected) in [
        (json!({"text": "PARSER"}), &[1, 2][..]),
        (json!({"text": " parser\tSTRASSE "}), &[1]),
        (json!({"text": "οδος"}), &[1]),
        (json!({"text": "пРИВЕТ CAFÉ izmir"}), &[2]),
        (json!({"text": "本 api --help"}), &[3]),
        (json!({"text": "parser", "status": "ready"}), &[2]),
        (json!({"text": "parser absent"}), &[]),
        (json!({"text": "", "sort": "id", "reverse": true}), &[3, 2, 1]),
    ] {
        let found = client.call("find", arguments.clone()).ok();
        let mut ids = each(&found["tasks"], "id");
        if arguments["sort"].is_null() {
            ids.sort();
        }
        assert_eq!(
            ids,
            expected.iter().map(|n| format!("T-{n:06}")).collect::<Vec<_>>(),
            "{arguments}"
        );
        assert_eq!(found["total"], expected.len());
    }
    client.call("find", json!({"status": "odd"})).error("usage");
    client.call("find", json!({"offset": -1})).error("adapter_invalid_arguments");
}

#[test]
fn the_task_of_that_id_comes_first_and_then_titles() {
    let board = Board::new();
    let mut client = board.client(INSPECT);
    for task in [
        json!({"title": "Docs", "description": "The parser, as in #3", "priority": "urgent"}),
        json!({"title": "Parser crash, from #3", "priority": "high"}),
        json!({"title": "Release"}),
    ] {
        client.call("create", task).ok();
    }
    for (arguments, expected) in [
        (json!({"text": "parser"}), &[2, 1][..]),
        (json!({"text": "parser", "sort": "id"}), &[1, 2]),
        (json!({"text": "#3"}), &[3, 2, 1]),
        (json!({"text": " 3 "}), &[3, 2, 1]),
        (json!({"text": "t3"}), &[3]),
        (json!({"text": "T-000003", "status": "ready"}), &[]),
    ] {
        let found = client.call("find", arguments.clone()).ok();
        let expected: Vec<_> = expected.iter().map(|n| format!("T-{n:06}")).collect();
        assert_eq!(each(&found["tasks"], "id"), expected, "{arguments}");
    }
}

#[test]
fn it_pages_through_a_board_too_big_to_list() {
    let board = Board::with_tasks(10_000);
    let mut client = board.client(INSPECT);
    client.call("list", json!({"full": true})).error("adapter_output_too_large");
    let mut find = |arguments: Value| client.call("find", arguments).ok();
    let first = find(json!({}));
    assert_eq!((&first["total"], first["tasks"].as_array().unwrap().len()), (&json!(10_000), 25));
    let last = find(json!({"text": "DÉTAILS", "sort": "id", "offset": "9999", "limit": 5}));
    let row =
        json!({"id": "T-010000", "title": "Task 10000", "status": "ready", "priority": "normal"});
    assert_eq!(last, json!({"document": "find", "total": 10_000, "offset": 9_999, "tasks": [row]}));
    assert_eq!(find(json!({"offset": 20_000}))["tasks"], json!([]));
}
