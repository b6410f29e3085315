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

struct Day<'a> {
    team: &'a Team,
    agents: [Client; 8],
    random: fastrand::Rng,
    has_faults: bool,
    cost: Cost,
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
                    return Some(reply.ok());
                }
                Some(reply) => _ = reply.ok(),
                None => self.agents[who] = self.team.join(NAMES[who], &[]),
            }
            if self.random.bool() {
                return None;
            }
        }
    }

    fn work_or_review(&mut self, who: usize) -> Option<Value> {
        let task = self.call(who, "take", json!({}))?["task"].take();
        let id = task["id"].as_str()?;
        let round = task["feedback"].as_array().map_or(0, Vec::len);
        let (tool, arguments) = if task["status"] == "review" {
            let verdict = if needs_changes(&task) && round == 0 { "changes" } else { "pass" };
            ("verdict", json!({"task_id": id, "verdict": verdict, "reason": "I ran the tests."}))
        } else if raises_a_question(&task) && task["answers"].is_null() {
            ("ask", json!({"task_id": id, "question": "Commas or tabs?"}))
        } else {
            (
                "hand_in",
                json!({"task_id": id, "report": format!("Built in round {round}; the tests pass.")}),
            )
        };
        self.call(who, tool, arguments)
    }

    fn decide(&mut self) -> Option<()> {
        let inbox = self.call(7, "inbox", json!({}))?;
        for row in inbox["questions"].as_array()? {
            self.call(7, "answer", json!({"task_id": row["id"], "text": "Commas."}))?;
        }
        for row in inbox["passed"].as_array()? {
            self.call(7, "approve", json!({"task_id": row["id"], "seen": row["seen"]}))?;
        }
        Some(())
    }
}

/// Gives the board's events, oldest first, and what the day cost.
pub fn run(team: &Team, seed: u64, has_faults: bool) -> (Vec<Value>, Cost) {
    let agents = NAMES.map(|name| team.join(name, &[]));
    let mut day = Day {
        team,
        agents,
        random: fastrand::Rng::with_seed(seed),
        has_faults,
        cost: Cost::default(),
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
        if counts["done"] == TASKS {
            assert_eq!([&counts["tasks"], &counts["claimed"]], [TASKS, 0]);
            return (team.board.history().into_iter().rev().collect(), day.cost);
        }
    }
    panic!("the day is stuck: {}", day.agents[7].call("list", json!({})).text());
}

pub fn assert_sound(events: &[Value]) {
    let (mut asked, mut sent_back) = (0, 0);
    for id in (1..=TASKS).map(|n| format!("T-{n:06}")) {
        let own: Vec<_> = events.iter().filter(|event| event["task_id"] == id).collect();
        let notes = |prefix: &str| -> Vec<_> {
            own.iter()
                .filter(|event| {
                    event["payload"]["text"].as_str().is_some_and(|text| text.starts_with(prefix))
                })
                .collect()
        };
        let [reports, questions, answers, passes, changes] =
            ["Report", "Question", "Answer", "Verdict: pass", "Verdict: changes"].map(notes);
        assert_eq!(own.iter().filter(|event| event["payload"]["to"] == "done").count(), 1, "{id}");
        assert_eq!(
            (reports.len(), answers.len(), passes.len()),
            (changes.len() + 1, questions.len(), 1),
            "{own:#?}"
        );
        assert!(reports.iter().all(|report| report["actor"] == reports[0]["actor"]
            && report["actor"] != passes[0]["actor"]));
        assert!(
            questions.iter().all(|question| question["actor"] == reports[0]["actor"]),
            "it went back to who asked"
        );
        assert!(passes[0]["id"].as_u64() > reports.last().unwrap()["id"].as_u64());
        (asked, sent_back) = (asked + questions.len(), sent_back + changes.len());
    }
    assert_eq!((asked, sent_back), (5, 8));
}
