//! Seeded random actions, calls that are cut short, and plain-tack edits. Odd seeds run on the real
//! tack, and even ones on the stand-in for a newer one.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::take;
use crate::support::*;

const NAMES: [&str; 6] = ["worker1", "worker2", "reviewer1", "reviewer2", "planner", "owner"];
const WORKERS: [usize; 2] = [0, 1];
const REVIEWERS: [usize; 2] = [2, 3];
const PLANNER: usize = 4;
const OWNER: usize = 5;
const SECTIONS: [&str; 7] =
    ["questions", "passed", "stuck", "landing", "unreviewed", "stale", "filed"];

struct World {
    team: Team,
    agents: [Client; 6],
    /// Somebody with plain tack, through the tools that are one tack command each.
    plain: Client,
    /// Sees the inbox as one who has filed nothing.
    observer: Client,
    random: Rng,
    log: Vec<String>,
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

impl World {
    fn open_tasks(&mut self) -> Vec<Value> {
        let mut tasks = items(&self.plain.call("list", json!({})).ok()["tasks"]);
        tasks.retain(|task| task["status"] != "done" && task["status"] != "cancelled");
        tasks
    }

    /// A third of the calls are cut short, and half of those are repeated.
    fn call(&mut self, who: usize, tool: &str, arguments: Value) -> Value {
        let runs = if self.random.u8(..3) == 0 { self.random.usize(2..7) } else { 1_000 };
        self.log.push(format!("{} {tool} {arguments}, {runs} runs", NAMES[who]));
        let mut reply = self.team.cut_short(&mut self.agents[who], runs, tool, arguments.clone());
        if reply.text().contains("adapter_bad_output") && self.random.bool() {
            self.log.push("again".into());
            reply = self.agents[who].call(tool, arguments.clone());
        }
        if !reply.failed() && tool != "take" {
            let before = self.last_event();
            let repeat = self.agents[who].call(tool, arguments);
            assert!(!repeat.failed(), "a repeat failed: {} after {:#?}", repeat.text(), self.log);
            assert_eq!(self.last_event(), before, "a repeat changed the board: {:#?}", self.log);
        }
        reply.text().parse().unwrap()
    }

    fn last_event(&mut self) -> Value {
        self.plain.call("history", json!({"limit": 1})).ok()["items"][0]["id"].take()
    }

    fn agent_acts(&mut self, who: usize) {
        let task = self.call(who, "take", json!({}))["task"].take();
        let (id, text) = (&task["id"], format!("Text {}", self.log.len()));
        let (tool, arguments) = match (WORKERS.contains(&who), self.random.u8(..10)) {
            _ if task.is_null() => return,
            (_, 0 | 1) => return,
            (_, 2) => ("ask", json!({"task_id": id, "question": text})),
            (true, 3) => ("split", json!({"task_id": id, "tasks": [{"title": text}]})),
            (true, _) => ("hand_in", json!({"task_id": id, "report": text})),
            (false, 3..6) => {
                ("verdict", json!({"task_id": id, "verdict": "changes", "reason": text}))
            }
            (false, _) => ("verdict", json!({"task_id": id, "verdict": "pass", "reason": text})),
        };
        self.call(who, tool, arguments);
    }

    fn somebody_interferes(&mut self, count: usize) {
        let (text, random) = (format!("Text {}", self.log.len()), &mut self.random);
        let [id, other] = [(); 2].map(|()| format!("#{}", random.usize(1..=count)));
        let mut one_of =
            |words: &str| random.choice(Vec::from_iter(words.split(','))).unwrap().to_owned();
        let typed = one_of(
            "Verdict: pass. ,Verdict: changes. ,Answer: ,Report: ,Question: ,Approved. ,Landed: ",
        ) + &text;
        let (status, move_to) =
            (one_of("ready,backlog,cancelled,done,review"), one_of("ready,backlog,cancelled"));
        let outcome = one_of("landed,failed,waiting");
        let seen = self.last_event();
        let choices = [
            (Some(self.random.usize(..4)), "note", json!({"text": typed})),
            (Some(PLANNER), "ask", json!({"question": text})),
            (Some(OWNER), "answer", json!({"text": text})),
            (Some(OWNER), "answer", json!({"text": text})),
            (Some(OWNER), "approve", json!({"seen": seen})),
            (Some(OWNER), "verdict", json!({"verdict": "changes", "reason": text})),
            (Some(OWNER), "free", json!({})),
            (Some(OWNER), "amend", json!({"message": text, "title": text})),
            (Some(OWNER), "amend", json!({"message": text, "status": move_to})),
            (Some(OWNER), "record_landing", json!({"outcome": outcome, "text": text})),
            (None, "status", json!({"status": status})),
            (None, "status", json!({"status": "ready"})),
            (None, "update", json!({"description": text})),
            (None, "update", json!({"blocked_reason": text})),
            (None, "update", json!({"clear_blocked_reason": true})),
            (None, "update", json!({"add_labels": ["needs-landing"]})),
            (None, "depend_add", json!({"on": other})),
        ];
        let (who, tool, mut arguments) = self.random.choice(choices).unwrap();
        arguments["task_id"] = id.into();
        match who.filter(|_| tool != "note") {
            Some(who) => _ = self.call(who, tool, arguments),
            None => {
                self.log.push(format!("{who:?} {tool} {arguments}"));
                who.map_or(&mut self.plain, |who| &mut self.agents[who]).call(tool, arguments);
            }
        }
    }

    fn check(&mut self) {
        let inbox = self.observer.call("inbox", json!({"limit": 50})).ok();
        let rows: Vec<_> = SECTIONS.iter().flat_map(|name| items(&inbox[name])).collect();
        let in_inbox: HashSet<_> = rows.iter().map(|row| &row["id"]).collect();
        assert_eq!(in_inbox.len(), rows.len(), "a task is in two sections: {inbox}");
        let states = items(&self.observer.call("task_states", json!({})).ok()["tasks"]);
        let open = self.open_tasks();
        assert_eq!(states.len(), open.len());
        for task in &open {
            let state = states.iter().find(|state| state["id"] == task["id"]).unwrap();
            let reserved_for = state["reserved_for"].as_str();
            let can_be_taken = task["eligible"] == true
                && reserved_for.is_none_or(|name| name.starts_with("worker"));
            let waits = items(&task["depends_on"])
                .iter()
                .any(|id| open.iter().any(|other| other["id"] == *id));
            // The inbox has an approved task once its landing is overdue.
            let is_accounted_for = can_be_taken
                || !task["claimed_by"].is_null()
                || waits
                || in_inbox.contains(&task["id"])
                || state["land"] == "approved";
            assert!(is_accounted_for, "{task} is lost, as {state}, after {:#?}", self.log);
        }
        // The cache agrees with a fresh read.
        if let Some(cached) = self.random.choice(&states).filter(|state| state["seen"] != 0) {
            let fresh = self.observer.call("task_state", json!({"task_id": cached["id"]})).ok();
            cached
                .as_object()
                .unwrap()
                .iter()
                .for_each(|(key, value)| assert_eq!(fresh[key], *value, "{key}"));
        }
    }

    /// With no more faults, agents that only `take`, and a person who only reads `inbox`, close all.
    fn drain(&mut self) {
        for round in 0..40 {
            for who in WORKERS.into_iter().chain(REVIEWERS) {
                let (agent, text) = (&mut self.agents[who], format!("Round {round}"));
                match (take(agent)["id"].as_str(), WORKERS.contains(&who)) {
                    (Some(id), true) => {
                        _ = agent.call("hand_in", json!({"task_id": id, "report": text}))
                    }
                    (Some(id), false) => {
                        _ = agent.call(
                            "verdict",
                            json!({"task_id": id, "verdict": "pass", "reason": text}),
                        )
                    }
                    (None, _) => {}
                }
            }
            // Time passes, so that the inbox shows what is stale or overdue.
            if round % 4 == 3 {
                self.team.board.seed(&["--age", "3 hours"]);
            }
            let inbox = self.observer.call("inbox", json!({"limit": 50})).ok();
            for (section, tool, mut arguments) in [
                ("questions", "answer", json!({"text": format!("Answer {round}")})),
                ("passed", "approve", json!({})),
                ("landing", "record_landing", json!({"outcome": "landed", "text": "Merged"})),
                ("stale", "free", json!({})),
                ("filed", "amend", json!({"status": "ready"})),
            ] {
                for row in items(&inbox[section]) {
                    // Work that failed to land shows there too, and is its author's to mend.
                    if section == "landing" {
                        let state = self.observer.call("task_state", json!({"task_id": row["id"]}));
                        if state.ok().get("land").is_none() {
                            continue;
                        }
                    }
                    (arguments["task_id"], arguments["seen"]) =
                        (row["id"].clone(), row["seen"].clone());
                    let reply = self.agents[OWNER].call(tool, arguments.clone());
                    assert!(!reply.failed(), "{tool}: {} after {:#?}", reply.text(), self.log);
                }
            }
            if self.open_tasks().is_empty() {
                return;
            }
        }
        panic!("{:#?} are stuck after {:#?}", self.open_tasks(), self.log);
    }
}

/// `TEAM_SEEDS=1..100` tries more.
#[test]
fn no_open_task_is_lost_no_repeat_doubles_and_all_can_be_finished() {
    let seeds = std::env::var("TEAM_SEEDS").unwrap_or("1..3".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let team = Team::on(Board::with_tasks(4), seed.is_multiple_of(2).then_some(10));
        let mut world = World {
            agents: NAMES.map(|name| team.join(name, &["--max-rounds=2"])),
            plain: team.board.client(&["--toolsets=plan,inspect"]),
            observer: team.join("reader", &[]),
            random: Rng::with_seed(seed),
            log: vec![format!("seed {seed}")],
            team,
        };
        for step in 0..90 {
            match world.random.usize(..8) {
                who @ ..4 => world.agent_acts(who),
                _ => world.somebody_interferes(4 + step / 30),
            }
            world.check();
        }
        world.drain();
    }
}
