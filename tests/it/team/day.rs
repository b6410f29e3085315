//! A seeded day: a planner, 4 workers, 2 reviewers and a person, on 40 tasks with dependencies.

use serde_json::{Value, json};

use crate::support::*;

pub const TASKS: usize = 40;
pub const NAMES: [&str; 8] =
    ["planner", "worker1", "worker2", "worker3", "worker4", "reviewer1", "reviewer2", "owner"];

#[derive(Default)]
pub struct Cost {
    pub calls: usize,
    pub bytes: usize,
}

impl Cost {
    pub fn add(&mut self, reply: &Reply) {
        self.calls += 1;
        self.bytes += reply.text().len();
    }
}

pub fn plan() -> Vec<Value> {
    let task = |n: usize| {
        let needs: Vec<_> = [n.checked_sub(8), n.checked_sub(13)]
            .into_iter()
            .flatten()
            .map(|n| format!("k{n}"))
            .collect();
        json!({"key": format!("k{n}"), "title": format!("Part {n}"), "description": "Build it, and test it.", "depends_on": needs})
    };
    (0..TASKS).map(task).collect()
}

fn number(task: &Value) -> usize {
    task["title"].as_str().unwrap()["Part ".len()..].parse().unwrap()
}

pub fn raises_a_question(task: &Value) -> bool {
    number(task) % 8 == 3
}

pub fn needs_changes(task: &Value) -> bool {
    number(task) % 5 == 2
}

/// Only the day with faults has these, so that the other can be compared with the twelve tools.
fn is_too_large(task: &Value) -> bool {
    number(task) % 20 == 6
}

fn is_amended(task: &Value) -> bool {
    number(task) % 10 == 4
}

fn reveals_a_bug(task: &Value) -> bool {
    number(task) % 20 == 9
}

/// It is sent back until `--max-rounds` asks the person.
fn is_disputed(task: &Value) -> bool {
    number(task) == 12
}

const FLAGS: &[&str] = &["--max-rounds=3"];
const OWNER: usize = 7;

struct Day<'a> {
    team: &'a Team,
    agents: [Client; 8],
    random: fastrand::Rng,
    has_faults: bool,
    cost: Cost,
    /// The tasks on which a one-off event has happened.
    disturbed: Vec<Value>,
}

/// The one refusal of the day is that of work which was amended.
fn checked(reply: Reply) -> Option<Value> {
    (!reply.text().contains("was amended while you worked on it")).then(|| reply.ok())
}

impl Day<'_> {
    /// `None` if the agent has lost its context, and so neither sees a reply nor calls again.
    fn call(&mut self, who: usize, tool: &str, arguments: Value) -> Option<Value> {
        loop {
            let [is_killed, is_dropped] =
                [(); 2].map(|()| self.has_faults && self.random.u8(..100) < 10);
            let runs = if is_killed { self.random.usize(1..7) } else { 1_000 };
            let reply = self.team.call_or_die(&mut self.agents[who], runs, tool, arguments.clone());
            match reply {
                Some(reply) if !is_dropped => {
                    self.cost.add(&reply);
                    return checked(reply);
                }
                Some(reply) => _ = checked(reply),
                None => self.agents[who] = self.team.join(NAMES[who], FLAGS),
            }
            if self.random.bool() {
                return None;
            }
        }
    }

    fn work_or_review(&mut self, who: usize) -> Option<Value> {
        let mut taken = self.call(who, "take", json!({}))?;
        let task = taken["task"].take();
        assert_eq!(task.is_null(), taken["idle"]["then"].is_string());
        let (id, round) = (task["id"].as_str()?, task["round"].as_u64()?);
        let is_review = task["status"] == "review";
        if self.has_faults && !self.disturbed.contains(&task["id"]) {
            if is_amended(&task) {
                let amend = json!({"task_id": id, "message": "Use CSV.", "priority": "high"});
                while self.call(OWNER, "amend", amend.clone()).is_none() {}
                self.disturbed.push(task["id"].clone());
            } else if reveals_a_bug(&task) && is_review {
                let title = format!("Part {}", number(&task) + 91);
                self.agents[who].call("create", json!({"title": title})).ok();
                self.disturbed.push(task["id"].clone());
            }
        }
        let has_parts = task["prerequisites"].to_string().contains("Part 200");
        let (tool, arguments) = if is_review {
            assert_eq!(task["refs"], json!([format!("commit:{round}")]));
            let rounds = if self.has_faults && is_disputed(&task) { 3 } else { 1 };
            let verdict = if needs_changes(&task) && round <= rounds { "changes" } else { "pass" };
            ("verdict", json!({"task_id": id, "verdict": verdict, "reason": "I ran the tests."}))
        } else if raises_a_question(&task) && task["answers"].is_null() {
            ("ask", json!({"task_id": id, "question": "Commas or tabs?"}))
        } else if self.has_faults && is_too_large(&task) && !has_parts {
            ("split", json!({"task_id": id, "tasks": [{"title": "Part 200", "description": id}]}))
        } else {
            let report = format!("Built in round {round}; the tests pass.");
            (
                "hand_in",
                json!({"task_id": id, "report": report, "refs": [format!("commit:{round}")]}),
            )
        };
        self.call(who, tool, arguments)
    }

    fn decide(&mut self) -> Option<()> {
        let since = self.has_faults.then_some("8h");
        let inbox = self.call(OWNER, "inbox", json!({"since": since}))?;
        for row in inbox["questions"].as_array()? {
            // A split that was cut short shows too, until its worker's next `take` finishes it.
            if !row["question"].as_str()?.contains("split") {
                self.call(OWNER, "answer", json!({"task_id": row["id"], "text": "Commas."}))?;
            }
        }
        for row in inbox["passed"].as_array()? {
            self.call(OWNER, "approve", json!({"task_id": row["id"], "seen": row["seen"]}))?;
        }
        for row in inbox["filed"].as_array()? {
            let status = if row["title"] == "Part 100" { "ready" } else { "cancelled" };
            self.call(OWNER, "amend", json!({"task_id": row["id"], "status": status}))?;
        }
        Some(())
    }
}

/// Gives the board's events, oldest first, and what the day cost.
pub fn run(team: &Team, seed: u64, has_faults: bool) -> (Vec<Value>, Cost) {
    let agents = NAMES.map(|name| team.join(name, FLAGS));
    let mut day = Day {
        team,
        agents,
        random: fastrand::Rng::with_seed(seed),
        has_faults,
        cost: Cost::default(),
        disturbed: Vec::new(),
    };
    if has_faults {
        // So long a call is sure to be cut short once.
        assert!(
            team.call_or_die(&mut day.agents[0], 3, "create_many", json!({"tasks": plan()}))
                .is_none()
        );
        day.agents[0] = team.join(NAMES[0], &[]);
    }
    while day.call(0, "create_many", json!({"tasks": plan()})).is_none() {}
    for _ in 0..200 {
        let mut order = [1, 2, 3, 4, 5, 6, 5, 6];
        if has_faults {
            day.random.shuffle(&mut order);
        }
        order.into_iter().for_each(|who| _ = day.work_or_review(who));
        day.decide();
        let counts = day.agents[7].call("board_brief", json!({})).ok()["counts"].take();
        // Two tasks are split, and of two that are filed one is declined.
        let (more, declined) = if has_faults { (3, 1) } else { (0, 0) };
        if counts["done"] == TASKS + more && counts["cancelled"] == declined {
            assert_eq!([&counts["tasks"], &counts["claimed"]], [TASKS + more + declined, 0]);
            return (team.board.history().into_iter().rev().collect(), day.cost);
        }
    }
    panic!("the day is stuck: {}", day.agents[7].call("list", json!({})).text());
}

pub fn assert_sound(events: &[Value]) {
    let count = |prefix: &str| {
        let texts = events.iter().filter_map(|event| event["payload"]["text"].as_str());
        texts.filter(|text| text.starts_with(prefix)).count()
    };
    let notes = ["Question", "Answer", "Verdict: changes", "Amendment", "Told of", "Split"];
    assert_eq!(notes.map(count), [5, 6, 10, 4, 4, 2]);
    for id in (1..=TASKS).map(|n| format!("T-{n:06}")) {
        let own: Vec<_> = events.iter().filter(|event| event["task_id"] == id).collect();
        let notes = |prefix: &str| -> Vec<_> {
            own.iter()
                .filter(|event| {
                    event["payload"]["text"].as_str().is_some_and(|text| text.starts_with(prefix))
                })
                .collect()
        };
        let [reports, questions, passes, changes] =
            ["Report", "Question", "Verdict: pass", "Verdict: changes"].map(notes);
        assert_eq!(own.iter().filter(|event| event["payload"]["to"] == "done").count(), 1, "{id}");
        assert_eq!((reports.len(), passes.len()), (changes.len() + 1, 1), "{own:#?}");
        assert!(reports.iter().all(|report| report["actor"] == reports[0]["actor"]
            && report["actor"] != passes[0]["actor"]));
        assert!(
            questions.iter().all(|question| question["actor"] == reports[0]["actor"]),
            "it went back to who asked"
        );
        assert!(passes[0]["id"].as_u64() > reports.last().unwrap()["id"].as_u64());
    }
}
