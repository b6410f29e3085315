//! The tests' simulated day without faults, beside the same day on the twelve tools.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{
    day::{self, Cost, NAMES, TASKS},
    report,
    support::*,
};

/// Agents that never lose their context, and use as few calls as the twelve tools allow.
struct Twelve {
    agents: [Client; 8],
    cost: Cost,
    /// For each task, the version at which a reviewer passed it.
    passed: HashMap<Value, Value>,
}

fn has_note(shown: &Value, prefix: &str) -> bool {
    shown["notes"]
        .as_array()
        .unwrap()
        .iter()
        .any(|note| note["payload"]["text"].as_str().unwrap().starts_with(prefix))
}

impl Twelve {
    fn call(&mut self, who: usize, tool: &str, arguments: Value) -> Value {
        let reply = self.agents[who].call(tool, arguments);
        self.cost.add(&reply);
        reply.ok()
    }

    fn note(&mut self, who: usize, id: &Value, text: &str) {
        self.call(who, "note", json!({"task_id": id, "text": text}));
    }

    fn set(&mut self, who: usize, id: &Value, status: &str) -> Value {
        self.call(who, "status", json!({"task_id": id, "status": status}))
    }

    fn listed(&mut self, who: usize, status: &str) -> Vec<Value> {
        self.call(who, "list", json!({"status": status}))["tasks"].as_array().unwrap().clone()
    }

    fn work(&mut self, who: usize) {
        let id = self.call(who, "next_claim", json!({}))["task"]["id"].take();
        if id.is_null() {
            return;
        }
        // Feedback and answers are only in the notes.
        let shown = self.call(who, "show", json!({"task_id": id}));
        if day::raises_a_question(&shown["task"]) && !has_note(&shown, "Answer") {
            self.note(who, &id, "Question: Commas or tabs?");
            self.set(who, &id, "ready");
            self.set(who, &id, "backlog");
        } else {
            self.note(who, &id, "Report: Built in round 0; the tests pass.");
            self.set(who, &id, "review");
        }
    }

    fn review(&mut self, who: usize) {
        // `next_claim` would hand out passed work again.
        let waiting = self.listed(who, "review");
        let Some(task) =
            waiting.iter().find(|task| self.passed.get(&task["id"]) != Some(&task["version"]))
        else {
            return;
        };
        let id = &task["id"];
        self.call(who, "claim", json!({"task_id": id}));
        let shown = self.call(who, "show", json!({"task_id": id}));
        if day::needs_changes(task) && !has_note(&shown, "Verdict") {
            self.note(who, id, "Verdict: changes. I ran the tests.");
            self.set(who, id, "ready");
        } else {
            self.note(who, id, "Verdict: pass. I ran the tests.");
            let version =
                self.call(who, "release", json!({"task_id": id}))["task"]["version"].take();
            self.passed.insert(id.clone(), version);
        }
    }

    /// Gives how many tasks it made done.
    fn decide(&mut self) -> usize {
        let mut done = 0;
        for task in [self.listed(7, "backlog"), self.listed(7, "review")].concat() {
            let id = &task["id"];
            let shown = self.call(7, "show", json!({"task_id": id}));
            if task["status"] == "backlog" {
                self.note(7, id, "Answer: Commas.");
                self.set(7, id, "ready");
            } else if has_note(&shown, "Verdict: pass") {
                self.call(7, "complete", json!({"task_id": id}));
                done += 1;
            }
        }
        done
    }
}

fn on_the_twelve_tools() -> Cost {
    let team = Team::on(Board::new(), None);
    let mut day = Twelve {
        agents: NAMES.map(|name| team.join(name, &[])),
        cost: Cost::default(),
        passed: HashMap::new(),
    };
    let mut ids = HashMap::new();
    for task in day::plan() {
        let needs: Vec<_> =
            task["depends_on"].as_array().unwrap().iter().map(|key| &ids[key]).collect();
        let create = json!({"title": task["title"], "description": task["description"], "status": "ready", "depends_on": needs});
        ids.insert(task["key"].clone(), day.call(0, "create", create)["task"]["id"].take());
    }
    let mut done = 0;
    while done < TASKS {
        (1..=4).for_each(|who| day.work(who));
        [5, 6, 5, 6].into_iter().for_each(|who| day.review(who));
        done += day.decide();
    }
    day.cost
}

pub fn compare() {
    let (team, twelve) =
        (day::run(&Team::on(Board::new(), None), 1, false).1, on_the_twelve_tools());
    report("calls, team toolset / twelve tools", team.calls as f64, twelve.calls as f64, None);
    report(
        "KB of replies, team toolset / twelve tools",
        team.bytes as f64 / 1e3,
        twelve.bytes as f64 / 1e3,
        None,
    );
}
