//! What the tools show of `run`'s folder. The files here are the stored samples, and no `run` runs.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use serde_json::{Value, json};

use super::{on, tack, take};
use crate::support::*;

/// `run`'s folder for one board.
pub struct Folder(PathBuf);

impl Folder {
    pub fn of(board: &Board, file_name: &str) -> Self {
        let folder = board.dir().join(".tackboard-run").join(file_name);
        for part in ["runs", "locks", "logs", "diffs"] {
            fs::create_dir_all(folder.join(part)).unwrap();
        }
        Self(folder)
    }

    /// The sample, with these keys changed.
    pub fn write_status(&self, changes: Value) {
        self.write_status_of_version(1, changes);
    }

    pub fn write_status_of_version(&self, version: u8, changes: Value) {
        let sample = in_repo(&format!("fixtures/run-status-v{version}.json"));
        let sample = fs::read_to_string(sample).unwrap();
        let mut status: Value = sample.parse().unwrap();
        for (key, value) in changes.as_object().unwrap() {
            status[key] = value.clone();
        }
        let file = format!("runs/{}.json", status["name"].as_str().unwrap());
        self.write(&file, &status.to_string());
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.0.join(file), text).unwrap();
    }

    /// The run counts as running until this is unlocked.
    pub fn lock(&self, name: &str) -> File {
        let lock = File::create(self.0.join(format!("locks/{name}.run"))).unwrap();
        lock.lock().unwrap();
        lock
    }
}

fn inbox(client: &mut Client, arguments: Value) -> Value {
    client.call("inbox", arguments).ok()
}

#[test]
fn a_running_run_shows_its_problems_agents_and_usage() {
    let team = Team::on(Board::with_tasks(3), None);
    let mut owner = team.join("owner", &[]);
    let folder = Folder::of(&team.board, "board.db");
    folder.write_status(json!({}));
    folder.write("runs/torn.json", "{");
    folder.write("logs/work.log", "Reading");
    let _running = folder.lock("night");

    let mut reply = inbox(&mut owner, json!({}));
    assert_eq!(reply["totals"]["runs"], 1);
    let last_wrote = reply["runs"][0]["agents"][0].as_object_mut().unwrap().remove("last_wrote");
    assert!(last_wrote.unwrap().as_str().unwrap() > "2026-02");
    let expected = json!([{
        "name": "night", "state": "backing_off", "since": "2026-01-31T22:00:00Z", "waits_for_person": true,
        "problems": [
            {"kind": "backing_off", "why": "Reviewers keep failing.", "until": "2026-01-31T22:30:00Z", "last_line": "Please log in"},
            {"kind": "red_base", "why": "The check fails on main alone."},
        ],
        "agents": [
            {"name": "night-worker-1", "task_id": "T-000001", "stage": "work", "since": "2026-01-31T22:10:00Z"},
            {"name": "night-lander", "task_id": "T-000002", "stage": "check", "since": "2026-01-31T22:20:00Z"},
        ],
        "usage": {"input_tokens": 3000, "output_tokens": 400, "cost_usd": 0.75, "refused": 1},
    }]);
    assert_eq!(reply["runs"], expected);

    for (stages, state) in [
        (&[][..], "running"),
        (&["check", "review"], "running"),
        (&["check", "landing"], "checking"),
    ] {
        let activity = |stage| json!({"name": "n", "task_id": "T-000001", "stage": stage, "since": "2026-01-31T22:10:00Z", "log": "x"});
        let activities: Value = stages.iter().map(activity).collect();
        folder.write_status(json!({"problems": [], "activities": activities}));
        let reply = inbox(&mut owner, json!({}));
        assert_eq!(
            [&reply["runs"][0]["state"], &reply["totals"]["runs"]],
            [&json!(state), &json!(0)]
        );
    }

    for kind in ["red_base", "cannot_sign"] {
        folder.write_status(json!({"problems": [{"kind": kind, "why": "So."}]}));
        assert_eq!(inbox(&mut owner, json!({}))["runs"][0]["state"], kind);
    }

    folder.write_status(json!({"name": "day"}));
    let mut usage = |task| on(task, &mut owner, "task_state", json!({})).ok()["usage"].take();
    let of_both =
        json!({"input_tokens": 2000, "output_tokens": 200, "cost_usd": 0.5, "refused": 2});
    assert_eq!(usage(1), of_both);
    assert_eq!(usage(2).get("cost_usd"), None, "no price is estimated");
    assert_eq!(usage(3), Value::Null);

    fs::remove_dir_all(team.board.file(".tackboard-run")).unwrap();
    let reply = inbox(&mut owner, json!({}));
    assert_eq!([&reply["runs"], &reply["totals"]["runs"]], [&json!([]), &json!(0)]);
}

#[test]
fn a_stopped_run_waits_for_the_person_only_while_it_could_go_on() {
    let team = Team::on(Board::with_tasks(3), None);
    let mut owner = team.join("owner", &[]);
    tack(&team, "claim T-000001 --agent=night-worker-1");
    tack(&team, "claim T-000003 --agent=night-b-worker-1");
    let folder = Folder::of(&team.board, "board.db");
    // It was killed, so its file still has agents and problems.
    folder.write_status(json!({}));

    let reply = inbox(&mut owner, json!({"since": "1h"}));
    let run = &reply["runs"][0];
    assert_eq!([&run["state"], &run["agents"]], [&json!("stopped"), &Value::Null]);
    assert_eq!(each(&run["problems"], "kind"), ["work_left"]);
    assert_mentions(&run["problems"], &["T-000001, T-000002."]);
    assert_eq!(reply["totals"]["runs"], 1);
    assert_eq!(each(&reply["working"], "by"), ["night-b-worker-1"]);

    folder.write_status(json!({"name": "day", "problems": []}));
    let other = folder.lock("day");
    let reply = inbox(&mut owner, json!({}));
    assert_eq!(each(&reply["runs"], "name"), ["day"]);
    assert_eq!(reply["totals"]["runs"], 0);
    other.unlock().unwrap();
    folder.write_status(json!({"name": "day", "work_left": [], "stopped": "2026-02-01T06:00:00Z"}));

    tack(&team, "complete T-000001 --agent=night-worker-1");
    on(2, &mut owner, "ask", json!({"question": "Tabs?"})).ok();
    assert_eq!(inbox(&mut owner, json!({}))["runs"], json!([]));
    assert_eq!(each(&inbox(&mut owner, json!({"since": "1h"}))["runs"], "name"), ["night"]);
    let reply = inbox(&mut owner, json!({"since": "2026-02-01T05:00:00Z"}));
    assert_eq!(each(&reply["runs"], "name"), ["night", "day"]);
    assert_eq!(reply["totals"]["runs"], 0);
}

#[test]
fn a_stopped_run_shows_why_with_its_branch_and_what_it_landed() {
    let team = Team::on(Board::with_tasks(2), None);
    let mut owner = team.join("owner", &[]);
    hand_in_with(&team, "");
    tack(&team, "complete T-000001");
    Folder::of(&team.board, "board.db").write_status_of_version(2, json!({}));

    let mut run = inbox(&mut owner, json!({}))["runs"][0].take();
    let problems = run["problems"].take();
    assert_mentions(&problems, &["--max-runs", "cannot sign", "work left: T-000002.", "limit"]);
    let expected = json!({
        "name": "night", "state": "stopped", "since": "2026-02-01T03:00:00Z",
        "waits_for_person": true, "problems": null, "restart": true, "needs_mending": true,
        "restart_command": "cd /home/ada/shop && tackboard-mcp run --agent night --client claude-code --max-runs 9",
        "usage": {"input_tokens": 3000, "output_tokens": 400, "cost_usd": 0.75, "refused": 1},
        "branch": {
            "name": "tackboard/night", "into": "main", "commits": 1,
            "deletes": ["test_old.py"], "more_deletes": 0,
            "read": "git -C /home/ada/shop log --patch --reverse main..tackboard/night",
            "merge": "git -C /home/ada/shop merge tackboard/night",
        },
        "unchecked": true, "landed": [{"id": "T-000001", "title": "Task 1"}],
    });
    assert_eq!(run, expected);
    let for_reader = inbox(&mut team.join("reader", &[]), json!({})).to_string();
    assert!(
        for_reader.contains("tackboard/night") && !for_reader.contains("/home"),
        "{for_reader}"
    );

    // With nothing left to do, it is listed only for its branch.
    tack(&team, "cancel T-000002");
    on(1, &mut owner, "verdict", json!({"verdict": "changes", "reason": "Too slow"})).ok();
    let run = inbox(&mut owner, json!({}))["runs"][0].take();
    let keys = Vec::from_iter(run.as_object().unwrap().keys());
    assert_eq!(keys, ["name", "state", "since", "usage", "branch", "unchecked"]);
}

#[test]
fn many_busy_runs_leave_the_default_reply_small() {
    let team = Team::on(Board::with_tasks(1), None);
    let mut owner = team.join("owner", &[]);
    on(1, &mut owner, "ask", json!({"question": "Tabs?"})).ok();
    let folder = Folder::of(&team.board, "board.db");
    let long = "é\"".repeat(1_000);
    let agent = json!({"name": "worker", "task_id": "T-000001", "stage": "work", "since": "2026-01-31T22:10:00Z", "log": "x"});
    let problem = json!({"kind": "backing_off", "why": long, "last_line": long});
    let start = |number| {
        let name = format!("run{number}");
        let problems = [&problem; 2];
        folder.write_status(
            json!({"name": name, "activities": vec![&agent; 30], "problems": problems}),
        );
        folder.lock(&name)
    };
    let _running: Vec<File> = (1..=7).map(start).collect();

    let reply = owner.call("inbox", json!({}));
    assert!(reply.text().len() < 4_000, "{}", reply.text().len());
    let reply = reply.ok();
    assert_eq!(reply["totals"]["runs"], 7);
    assert_eq!(reply["runs"][0]["state"], "backing_off");
    assert_eq!(each(&reply["questions"], "question"), ["Tabs?"]);
    assert_mentions(&reply["left_out"], &["limit"]);
    assert_eq!(inbox(&mut owner, json!({"limit": 7}))["runs"][6]["problems"][0], problem);
}

#[cfg(feature = "http")]
#[test]
fn a_token_for_one_board_sees_only_its_runs() {
    let board = Board::new();
    fs::copy(&board.db, board.file("site.db")).unwrap();
    let start = |file, name| {
        let folder = Folder::of(&board, file);
        folder.write_status(json!({"name": name}));
        folder.lock(name)
    };
    let _running = [start("board.db", "of-shop"), start("site.db", "of-site")];
    let all = board.token("all", "owner");
    let new = ["new", "--agent=bob", "--role=owner", "--boards=site"];
    let confined = passes(&mut board.token_command(&new));
    let remote =
        board.remote(&["--board=shop=board.db", "--board=site=site.db", "--toolsets=team"]);
    let runs = |token| remote.caller(token).call("inbox", json!({})).ok()["runs"].take();
    assert_eq!(each(&runs(&all), "board"), ["shop", "site"]);
    assert_eq!(each(&runs(confined.trim()), "name"), ["of-site"]);
}

/// Hands in task 1, with `refs` after its report.
pub fn hand_in_with(team: &Team, refs: &str) {
    tack(team, "claim T-000001");
    team.board.tack(&["note", "T-000001", &format!("Report: Fixed a typo{refs}")]);
    tack(team, "status T-000001 review");
}

pub fn record_check(team: &Team, base: &str, commit: &str, files: &str) {
    let note =
        format!("Checked: commit {commit}, merged into \"{base}\". The check passed.{files}");
    team.board.tack(&["note", "T-000001", &note, "--agent=night-lander"]);
}

#[test]
fn lists_of_files_come_from_the_record_of_the_diff_and_begin_with_deletions() {
    let team = Team::on(Board::with_tasks(1), None);
    let [mut reviewer, mut owner] = ["reviewer", "owner"].map(|name| team.join(name, &[]));
    hand_in_with(&team, "");
    record_check(&team, "main", "ab12", "\nmodified +2 -1 \"a b.py\"\nFiles left out: 4");
    let mut in_row = || inbox(&mut owner, json!({}))["unreviewed"][0]["checked"].take();
    assert_eq!(each(&in_row()["files"], "path"), ["a b.py"]);

    let record = fs::read_to_string(in_repo("fixtures/run-diff-v2.jsonl")).unwrap();
    Folder::of(&team.board, "board.db").write("diffs/T-000001-ab12.jsonl", &record);
    let all = ["test.py", "long.txt", "a b.py", "new.py", "x.png"];
    let row = in_row();
    assert_eq!((each(&row["files"], "path"), &row["more_files"]), (all[..4].to_vec(), &json!(1)));
    assert_eq!(each(&take(&mut reviewer)["checked"]["files"], "path"), all);
    assert_mentions(
        &passes(&mut team.board.server(&["inbox", "T-1"])),
        &[
            "main:\n  deleted   +0 -1      test.py",
            "renamed   +1 -1      old.py -> new.py",
            "x.png",
        ],
    );
}
