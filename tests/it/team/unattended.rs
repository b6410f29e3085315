//! What keeps a team going while its person is away, and what the person does afterwards.

use serde_json::{Value, json};

use super::{hand_in, judge, on, tack, take};
use crate::support::*;

fn inbox(owner: &mut Client) -> Value {
    owner.call("inbox", json!({})).ok()
}

#[test]
fn refs_say_where_the_work_is_on_every_tack() {
    for newer in [None, Some(10)] {
        let team = Team::on(Board::with_tasks(2), newer);
        tack(&team, "depend add T-000002 --on T-000001");
        let [mut worker, mut reviewer, mut owner] = ["worker", "reviewer", "owner"]
            .map(|name| team.join(name, &["--notify-cmd=tee -a told"]));
        take(&mut worker);
        let report = |refs| json!({"report": "Built ".repeat(100), "refs": refs});
        on(1, &mut worker, "hand_in", report(json!(["ab12"]))).error("adapter_invalid_arguments");
        for changed in [true, false] {
            let reply =
                on(1, &mut worker, "hand_in", report(json!(["Commit: ab12cd3", "task:#2"])));
            assert_eq!(reply.ok()["changed"], changed);
        }
        let refs = json!(["commit:ab12cd3", "task:T-000002"]);
        let note = &team.board.history()[1]["payload"];
        assert_eq!(
            note["text"].as_str().unwrap().ends_with("\nRef: task:T-000002"),
            note["refs"].is_null()
        );
        assert_eq!(inbox(&mut owner)["unreviewed"][0]["refs"], refs);
        assert_mentions(&owner.call("changes", json!({})).ok(), &["Report: Built"]);
        let review = take(&mut reviewer);
        assert_eq!((&review["refs"], &review["report"]), (&refs, &json!("Built ".repeat(100))));
        judge(&mut reviewer, "pass", "Fine");
        eventually("both are told", || team.board.lines("told").len() == 2);
        assert!(
            team.board
                .lines("told")
                .iter()
                .all(|line| line.parse::<Value>().unwrap()["refs"] == refs)
        );

        let seen = inbox(&mut owner)["passed"][0]["seen"].take();
        on(1, &mut owner, "approve", json!({"seen": seen})).ok();
        let first = take(&mut worker)["prerequisites"][0].take();
        assert_eq!((&first["title"], &first["refs"]), (&json!("Task 1"), &refs));
        assert!((200..=300).contains(&first["report"].as_str().unwrap().len()));
    }
}

#[test]
fn an_empty_take_says_what_waits_for_whom_and_whether_to_wait() {
    let team = Team::on(Board::new(), None);
    let [mut worker, mut reviewer] = ["worker", "reviewer"].map(|name| team.join(name, &[]));
    let idle = |agent: &mut Client| agent.call("take", json!({})).ok()["idle"].take();
    assert_eq!(idle(&mut worker), json!({"then": "stop"}));
    team.board.seed(&["3", "1"]);
    assert_eq!(
        idle(&mut reviewer),
        json!({"then": "wait", "for_workers": 1, "for_other_tasks": 2})
    );
    hand_in(&mut worker, "Built");
    assert_eq!(idle(&mut worker), json!({"then": "wait", "in_review": 1, "for_other_tasks": 2}));
    judge(&mut reviewer, "pass", "Fine");
    for agent in [&mut worker, &mut reviewer] {
        assert_eq!(idle(agent), json!({"then": "stop", "for_person": 1, "for_other_tasks": 2}));
    }
}

#[test]
fn a_holder_keeps_an_amended_task_and_is_told_once() {
    let team = Team::on(Board::with_tasks(1), None);
    let [mut worker, mut other, mut owner] =
        ["worker1", "worker2", "owner"].map(|n| team.join(n, &[]));
    take(&mut worker);
    let before = team.board.history();
    on(1, &mut worker, "amend", json!({"title": "Mine"})).error("adapter_denied");
    on(1, &mut owner, "amend", json!({"message": "So", "title": "x".repeat(201)}))
        .error("validation");
    on(1, &mut owner, "amend", json!({"message": "x".repeat(2_038), "title": "T"}))
        .error("adapter_invalid_arguments");
    on(1, &mut owner, "amend", json!({"status": "done"})).error("adapter_invalid_arguments");
    assert_eq!(team.board.history(), before);

    let waiting = other.begin("take", json!({"wait_s": 50}));
    for changed in [true, false] {
        let amended = on(
            1,
            &mut owner,
            "amend",
            json!({"message": "Use CSV", "title": "CSV", "clear_description": true}),
        )
        .ok();
        assert_eq!(
            (&amended["changed"], &amended["task"]["claimed_by"]),
            (&json!(changed), &json!("worker1"))
        );
    }
    on(1, &mut other, "note", json!({"text": "Mind the quotes"})).ok();
    let details = on(1, &mut worker, "hand_in", json!({"report": "Built"}))
        .error("adapter_conflict")["details"]
        .take();
    assert_eq!(details["changed"], json!({"title": "CSV", "description": ""}));
    assert_eq!(details["messages"], json!([{"by": "owner", "text": "Use CSV"}]));
    let reply = on(1, &mut worker, "hand_in", json!({"report": "Built"})).ok();
    assert_eq!(each(&reply["notes"], "text"), ["Amendment: Use CSV", "Mind the quotes"]);
    assert_eq!(inbox(&mut owner)["unreviewed"][0]["by"], "worker1");
    assert_eq!(
        on(1, &mut owner, "verdict", json!({"verdict": "pass", "reason": "Not my work"})).ok()["changed"],
        true
    );
    assert!(!other.is_answered(waiting));
}

#[test]
fn held_work_is_cancelled_or_shelved_with_no_moment_in_which_it_can_be_taken() {
    for (status, words) in
        [("cancelled", "was cancelled by owner"), ("backlog", "moved to backlog")]
    {
        let team = Team::on(Board::with_tasks(1), None);
        let [mut worker, mut other, mut owner] =
            ["worker1", "worker2", "owner"].map(|n| team.join(n, &[]));
        take(&mut worker);
        let amend = json!({"task_id": "#1", "status": status, "message": "Not needed"});
        // Each try gets one step further, and another worker looks for work after each.
        while team.cut_short(&mut owner, 4, "amend", amend.clone()).failed() {
            assert_eq!(take(&mut other), Value::Null);
        }
        let task = team.board.tack(&["show", "T-000001"])["task"].take();
        assert_eq!(json!([task["status"], task["blocked_reason"]]), json!([status, null]));
        let refused =
            on(1, &mut worker, "hand_in", json!({"report": "Built"})).error("adapter_conflict");
        assert_mentions(&refused["message"], &[words, "Not needed"]);
        assert_eq!(inbox(&mut owner)["filed"], json!([]));
    }
}

#[test]
fn a_split_task_waits_for_its_parts_and_splitting_ends() {
    let team = Team::on(Board::new(), None);
    tack(&team, "create Large --status=ready --priority=high --label=needs-person --label=web");
    tack(&team, "create Later --status=ready --depends-on=T-000001");
    let mut worker = team.join("worker", &[]);
    take(&mut worker);
    let cycle = json!({"tasks": [{"title": "Part", "depends_on": ["T-000002"]}]});
    assert_mentions(
        &on(1, &mut worker, "split", cycle).error("adapter_invalid_arguments"),
        &["before T-000001"],
    );
    let parts = json!({"tasks": [{"key": "a", "title": "A"}, {"key": "b", "title": "B", "labels": ["db"], "depends_on": ["a"]}]});
    for changed in [true, false] {
        let reply = on(1, &mut worker, "split", parts.clone()).ok();
        assert_eq!(
            (&reply["changed"], &reply["ids"]),
            (&json!(changed), &json!({"a": "T-000003", "b": "T-000004"}))
        );
        assert_eq!(reply["task"], json!({"id": "T-000001", "status": "ready"}));
    }
    for (id, label) in [(3, "web"), (4, "db")] {
        let part = take(&mut worker);
        assert_eq!(part["priority"], "high");
        assert_mentions(&part["labels"], &["needs-person", label, "split-depth:1"]);
        hand_in(&mut worker, "Built");
        tack(&team, &format!("complete T-00000{id}"));
    }
    assert_eq!(each(&take(&mut worker)["prerequisites"], "title"), ["A", "B"]);

    let mut split = |n: u8| {
        let id = take(&mut worker)["id"].take();
        worker.call("split", json!({"task_id": id, "tasks": [{"title": format!("Smaller {n}")}]}))
    };
    (0..2).for_each(|n| _ = split(n).ok());
    assert_mentions(&split(2).error("adapter_conflict"), &["as far as it may", "`ask`"]);
    assert_eq!(team.board.tack(&["board", "--brief"])["counts"]["tasks"], 6);
}

#[test]
fn what_agents_file_shows_most_urgent_first_to_be_accepted_or_declined() {
    let team = Team::on(Board::new(), None);
    let [mut worker, mut reviewer, mut owner] =
        ["worker", "reviewer", "owner"].map(|n| team.join(n, &[]));
    worker.call("create", json!({"title": "Typo"})).ok();
    let bug = json!({"title": "Leak", "description": "In export", "priority": "urgent", "status": "backlog"});
    reviewer.call("create", bug).ok();
    owner.call("create", json!({"title": "Some day"})).ok();
    let filed = inbox(&mut owner)["filed"].take();
    assert_eq!(
        (each(&filed, "title"), each(&filed, "by")),
        (vec!["Leak", "Typo"], vec!["reviewer", "worker"])
    );
    assert_eq!([&filed[0]["description"], &filed[0]["priority"]], ["In export", "urgent"]);
    on(2, &mut owner, "amend", json!({"status": "ready", "seen": filed[0]["seen"]})).ok();
    on(1, &mut owner, "amend", json!({"status": "cancelled", "seen": filed[1]["seen"]})).ok();
    assert_eq!(
        (&inbox(&mut owner)["filed"], &take(&mut worker)["title"]),
        (&json!([]), &json!("Leak"))
    );
}

#[test]
fn rounds_are_counted_shown_from_the_third_and_can_be_limited() {
    let team = Team::on(Board::with_tasks(1), None);
    let [mut worker, mut owner] = ["worker", "owner"].map(|name| team.join(name, &[]));
    let mut reviewer = team.join("reviewer", &["--max-rounds=4"]);
    for round in 1..=4 {
        assert_eq!(take(&mut worker)["round"], round);
        hand_in(&mut worker, "Built");
        assert_eq!(judge(&mut reviewer, "changes", &"é".repeat(1_015))["round"], round + 1);
        assert_eq!(inbox(&mut owner)["stuck"][0]["round"], json!((round == 3).then_some(4)));
    }
    assert_eq!(take(&mut worker), Value::Null);
    assert_mentions(&inbox(&mut owner)["questions"][0]["question"], &["sent back 4 times", "éé"]);
    on(1, &mut owner, "answer", json!({"text": "Drop the cache"})).ok();
    assert_eq!(take(&mut team.join("worker2", &[])), Value::Null);
    assert_mentions(&take(&mut worker)["answers"][0], &["4 times", "Drop the cache"]);
    hand_in(&mut worker, "Built");
    judge(&mut reviewer, "changes", "Nearly");
    assert_eq!((&inbox(&mut owner)["stuck"], &take(&mut worker)["round"]), (&json!([]), &json!(6)));
}

#[test]
fn take_gives_notes_up_to_a_budget_and_then_the_rest() {
    let team = Team::on(Board::with_tasks(1), None);
    let mut worker = team.join("worker", &["--tools=take,note"]);
    take(&mut worker);
    (0..20).for_each(|n| {
        _ = on(1, &mut worker, "note", json!({"text": format!("Decision {n}")})).ok()
    });
    assert_eq!(each(&take(&mut worker)["notes"], "text").len(), 20);
    team.board.seed(&["--notes", "T-000001", "7"]);
    let (mut skip, mut oldest) = (0, String::new());
    while skip < 27 {
        let reply = worker.call("take", json!({"skip_notes": skip}));
        assert!(reply.text().len() < 9_000);
        let task = reply.ok()["task"].take();
        (skip, oldest) =
            (skip + each(&task["notes"], "text").len(), each(&task["notes"], "text")[0].into());
        assert_eq!(task["older_notes"].as_u64().unwrap_or(0) as usize, 27 - skip);
        assert!(
            skip == 27 || task["next"].as_str().unwrap().contains(&format!("skip_notes={skip}"))
        );
    }
    assert_eq!(oldest, "Decision 0");
}

#[test]
fn the_team_toolset_serves_each_role_what_its_prompt_needs_and_steers_to_its_own_tools() {
    let team = Team::on(Board::with_tasks(2), None);
    let [mut planner, mut worker, mut reviewer, mut owner] =
        ["planner", "worker", "reviewer", "owner"].map(|name| team.join(name, &[]));
    let prompt = crate::resources::prompt(&mut planner, "plan");
    assert_mentions(&prompt, &["`memo_append`", "`update`", "`depend_add`", "`depend_remove`"]);
    planner.call("memo_append", json!({"text": "Use tabs"})).ok();
    assert_mentions(
        &crate::resources::prompt(&mut worker, "work"),
        &["one branch", "commit:HASH", "`split`"],
    );
    assert_mentions(
        &crate::resources::prompt(&mut reviewer, "review"),
        &["that commit", "`create`"],
    );

    take(&mut worker);
    assert_mentions(
        on(1, &mut worker, "status", json!({"status": "review"})).advice().unwrap(),
        &["`hand_in`"],
    );
    judge(&mut reviewer, "pass", "Fine");
    let refused = on(1, &mut owner, "complete", json!({}));
    assert_mentions(refused.advice().unwrap(), &["`approve`"]);
    refused.error("validation");
    assert_eq!(on(1, &mut team.board.client(&[]), "complete", json!({})).advice(), None);
}

#[test]
fn since_adds_a_line_for_each_task_that_changed() {
    let team = Team::on(Board::with_tasks(4), None);
    team.board.seed(&["--age", "9 hours"]);
    let [mut worker, mut reviewer, mut owner] =
        ["worker", "reviewer", "owner"].map(|n| team.join(n, &[]));
    for verdict in ["changes", "pass", "pass"] {
        hand_in(&mut worker, "Built");
        judge(&mut reviewer, verdict, "So");
    }
    take(&mut worker);
    let seen = on(1, &mut owner, "task_state", json!({})).ok()["seen"].take();
    on(1, &mut owner, "approve", json!({"seen": seen, "note": "Good"})).ok();
    let night = owner.call("inbox", json!({"since": "8h"})).ok();
    let line = |row: &Value| {
        format!("{} {} {} {}", row["title"], row["state"], row["by"], row["round"]).replace('"', "")
    };
    let lines = Vec::from_iter(night["changed"].as_array().unwrap().iter().map(line));
    assert_eq!(lines, ["Task 1 done owner 2", "Task 3 held worker 1", "Task 2 passed reviewer 1"]);
    assert_eq!(
        (each(&night["working"], "id"), &night["totals"]["changed"]),
        (vec!["T-000003"], &json!(3))
    );

    for (since, count) in [
        (" 8 Hours", 3),
        ("1h30m", 3),
        ("2d", 4),
        ("2020-01-31", 4),
        ("2020-01-31 22:00", 4),
        (night["since"].as_str().unwrap(), 3),
    ] {
        assert_eq!(
            owner.call("inbox", json!({"since": since})).ok()["totals"]["changed"],
            count,
            "{since}"
        );
    }
    assert_mentions(&owner.call("inbox", json!({"since": "7:05"})).ok()["since"], &[":00Z"]);
    for since in ["8", "last night", "25:00"] {
        owner.call("inbox", json!({"since": since})).error("adapter_invalid_arguments");
    }
    let printed = passes(&mut team.board.server(&["inbox", "--since", "8h"]));
    assert_mentions(
        &printed,
        &["Task 1  (done, last by owner", "work by worker, round 2)", "Working now\n  T-000003"],
    );
}

#[test]
fn work_that_needs_landing_is_done_only_once_it_has_landed() {
    let team = Team::on(Board::new(), None);
    tack(&team, "create Code --status=ready --label=needs-landing");
    let [mut worker, mut reviewer, mut owner, mut lander] =
        ["worker", "reviewer", "owner", "owner2"].map(|name| team.join(name, &[]));
    let state = |owner: &mut Client| on(1, owner, "task_state", json!({})).ok();
    let mut land = |outcome, text| {
        on(1, &mut lander, "record_landing", json!({"outcome": outcome, "text": text}))
    };
    hand_in(&mut worker, "Built");
    take(&mut reviewer);
    on(1, &mut reviewer, "note", json!({"text": "Verdict: pass. Typed"})).ok();
    assert_eq!(take(&mut reviewer), Value::Null);
    assert_eq!(
        (&state(&mut owner)["state"], state(&mut owner).get("land")),
        (&json!("passed"), None)
    );
    land("landed", "Merged").error("adapter_conflict");

    let seen = state(&mut owner)["seen"].take();
    assert_eq!(
        on(1, &mut owner, "approve", json!({"seen": seen})).ok()["task"]["status"],
        "review"
    );
    assert_eq!(
        (&state(&mut owner)["land"], &inbox(&mut owner)["landing"]),
        (&json!("approved"), &json!([]))
    );
    team.board.seed(&["--age", "11 minutes"]);
    assert_eq!(inbox(&mut owner)["landing"][0]["why"], "overdue");
    for changed in [true, false] {
        assert_eq!(land("waiting", "main has changes").ok()["changed"], changed);
    }
    assert_eq!(inbox(&mut owner)["landing"][0]["why"], "main has changes");
    assert_eq!(land("failed", "Conflict in a.rs").ok()["round"], 2);
    assert_eq!(each(&take(&mut worker)["feedback"], "text"), ["Conflict in a.rs"]);
    hand_in(&mut worker, "Merged main");
    judge(&mut reviewer, "pass", "Fine");
    assert_eq!(state(&mut owner)["land"], "passed");
    assert_eq!(land("landed", "Merged").ok()["task"]["status"], "done");
}

#[test]
fn changes_waits_for_an_event_or_a_pause() {
    let board = Board::with_tasks(1);
    let flags = ["--toolsets=team", "--pause-file=pause", "--max-wait=600"];
    let mut reader = Client::start(&mut board.server_of_copy(COUNT_RUNS, &flags));
    let reads = || board.lines("runs").iter().filter(|run| run.starts_with("history")).count();
    let mut wait_for = |since: u64, news: &dyn Fn()| {
        let before = reads();
        let call = reader.begin("changes", json!({"since": since, "wait_s": 600}));
        eventually("it waits", || reads() > before);
        news();
        reader.finish(call).ok()
    };
    assert_eq!(
        wait_for(1, &|| _ = board.tack(&["note", "T-000001", "Hello"]))["events"][0]["detail"],
        "Hello"
    );
    assert_eq!(wait_for(2, &|| std::fs::write(board.file("pause"), "").unwrap())["paused"], true);
}
