//! What the team's tools cost, in bytes and in runs of tack.

use serde_json::json;

use super::{hand_in, judge};
use crate::support::*;

#[test]
fn an_ordinary_task_is_two_small_replies() {
    let team = Team::on(Board::with_tasks(1), None);
    let mut worker = team.join("worker", &["--link-base=https://board.example.com"]);
    let replies = [
        worker.call("take", json!({})),
        worker.call("hand_in", json!({"task_id": "#1", "report": "Built"})),
    ];
    let description = 500;
    assert!(replies.iter().map(|reply| reply.text().len()).sum::<usize>() <= description + 400);
    assert!(replies.iter().all(|reply| !reply.failed()));
}

#[test]
fn inbox_and_changes_stay_small_on_a_big_board_and_say_what_they_left_out() {
    let team = Team::on(Board::with_tasks(21), None);
    let [mut worker, mut reviewer] = ["worker", "reviewer"].map(|name| team.join(name, &[]));
    let long = "é\"".repeat(600);
    (0..14).for_each(|_| _ = hand_in(&mut worker, &long));
    (0..7).for_each(|_| _ = judge(&mut reviewer, "pass", &long));
    (15..=21).for_each(|id| {
        _ = worker.call("ask", json!({"task_id": id.to_string(), "question": long})).ok()
    });
    let board = Board::missing();
    std::fs::copy(&team.board.db, &board.db).unwrap();
    let mut owner =
        Client::start(&mut board.server_of_copy(
            COUNT_RUNS,
            &["--toolsets=team", "--link-base=https://board.example.com"],
        ));
    let recent = owner.call("changes", json!({}));
    assert!(recent.text().len() < 4_000 && recent.ok()["earlier"].as_u64() > Some(50));

    // Far more events than the recent ones that `inbox` reads in one run.
    board.seed(&["10000"]);
    let inbox = owner.call("inbox", json!({}));
    assert!(inbox.text().len() < 4_000, "{}", inbox.text().len());
    assert!(board.lines("runs").len() <= 1 + 2 + 15, "{:?}", board.lines("runs"));
    let inbox = inbox.ok();
    let totals = json!({
        "questions": 7, "passed": 7, "stuck": 0, "landing": 0, "unreviewed": 7, "stale": 0,
        "filed": 0, "runs": 0,
    });
    assert_eq!(inbox["totals"], totals);
    assert_eq!(each(&inbox["passed"], "id")[..2], ["T-000001", "T-000002"]);
    assert_mentions(&inbox["left_out"], &["rows", "texts", "limit"]);
    let whole = owner.call("inbox", json!({"limit": 10})).ok();
    assert_eq!((each(&whole["passed"], "verdict"), whole.get("left_out")), (vec![&*long; 7], None));

    let first = owner.call("changes", json!({"since": 0}));
    assert!(first.text().len() < 4_000);
    let first = first.ok();
    assert!(first["events"][0]["id"] == 1 && first["more"].as_u64() > Some(10_000));
}

#[test]
fn changes_pages_through_every_event_once() {
    for newer in [None, Some(10)] {
        let team = Team::on(Board::with_tasks(130), newer);
        let mut reader = team.join("reader", &[]);
        hand_in(&mut team.join("worker", &[]), "Built");
        let (mut cursor, mut rows) = (json!(0), Vec::new());
        loop {
            let mut page = reader.call("changes", json!({"since": cursor, "limit": 50})).ok();
            rows.append(page["events"].as_array_mut().unwrap());
            cursor = page["cursor"].take();
            if page["more"] == 0 {
                break;
            }
        }
        assert!(rows.len() == 133 && rows.iter().zip(1..).all(|(row, id)| row["id"] == id));
        assert_eq!(
            rows[131],
            json!({"id": 132, "by": "worker", "task_id": "T-000001", "event": "note", "detail": "Report: Built"})
        );
        assert_eq!(
            reader.call("changes", json!({"since": cursor})).ok(),
            json!({"document": "changes", "events": [], "cursor": 133, "more": 0})
        );
    }
}

#[test]
fn an_empty_take_is_a_handful_of_runs_however_much_of_the_callers_work_is_in_review() {
    let board = Board::new();
    board.seed(&["--own", "ada", "300"]);
    let mut client = Client::start(&mut board.server_of_copy(COUNT_RUNS, &["--toolsets=team"]));
    for (stage, at_most) in [("work", 16), ("work", 6), ("review", 6)] {
        let before = board.lines("runs").len();
        assert_eq!(client.call("take", json!({"stage": stage})).ok()["idle"]["in_review"], 300);
        assert!(board.lines("runs").len() - before <= at_most, "{:?}", board.lines("runs"));
    }
}

#[test]
fn a_plan_and_its_repeat_never_list_the_finished_tasks() {
    let board = Board::new();
    let mut client = Client::start(&mut board.server_of_copy(COUNT_RUNS, &["--toolsets=team"]));
    let plan = json!({"tasks": [{"title": "One"}]});
    client.call("create_many", plan.clone()).ok();
    assert_eq!(client.call("create_many", plan).ok()["existing"], json!(["One"]));
    let lists: Vec<_> =
        board.lines("runs").into_iter().filter(|run| run.starts_with("list")).collect();
    let is_narrow = |run: &String| run.contains("--label=") || run.contains("--status=");
    assert!(!lists.is_empty() && lists.iter().all(is_narrow), "{lists:?}");
}

fn a_cursor_too_far_back_for_an_older_tack_gets_advice_that_works(newer: Option<u32>) {
    let board = Board::with_tasks(1);
    // Long notes reach the limit on tack's output with few events.
    board.seed(&["--notes", "T-000001", "33000"]);
    let mut reader = Client::start(&mut board.server_of_version(newer, &["--toolsets=team"]));
    let first = reader.call("changes", json!({"since": 0, "limit": 1}));
    if crate::newer_tack::has_reject(newer) {
        return assert_eq!(first.ok()["cursor"], 1);
    }
    let error = first.error("adapter_output_too_large");
    let since = error["details"]["since"].as_u64().unwrap();
    assert_mentions(&error["message"], &[&format!("since={since}"), "upgrade"]);
    assert_eq!(
        reader.call("changes", json!({"since": since, "limit": 1})).ok()["cursor"],
        since + 1
    );
}

on_both_versions!(a_cursor_too_far_back_for_an_older_tack_gets_advice_that_works);
