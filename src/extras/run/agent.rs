//! One agent on one task, from the claim to what the board says it achieved.

use std::{
    fs::File,
    io::{Seek, Write},
    path::PathBuf,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    Run,
    board::{Board, Task},
    client::Client,
    repository::Rejection,
    scheduler::Outcome,
    stage::Stage,
    terminal,
};
use crate::{
    error::Fatal,
    extras::team::{NEEDS_LANDING, Phase, Summary},
};

/// How long an agent that has moved its task on may take over its last message.
const TIME_TO_EXIT: Duration = Duration::from_secs(10);

pub struct Assignment {
    pub run: Arc<Run>,
    pub stage: Stage,
    pub name: String,
    pub id: String,
}

impl Assignment {
    pub async fn run(self) -> Result<Outcome, Fatal> {
        let Self { run, stage, name, id } = &self;
        let board = Board::new(&run.gateway, name);
        let is_for_us = |task: &Task| {
            run.stage_of(task) == Some(*stage) && task.holder.iter().all(|holder| holder == name)
        };
        // Another run may be quicker, at any of these steps.
        let task = board.task(id).await?;
        if !is_for_us(&task) {
            return Ok(Outcome::Other);
        } else if let Err(why) = run.check_branch(&task).await {
            if task.holder.is_some() {
                board.change("release", id, json!({})).await?;
            }
            return Err(why);
        }
        if let Err(refusal) = board.change("claim", id, json!({})).await {
            match board.task(id).await? {
                task if !is_for_us(&task) => return Ok(Outcome::Other),
                task if task.holder.is_none() => return Err(refusal),
                _ => {}
            }
        }
        let Some(_lock) = run.lock_task(id).await? else { return Ok(Outcome::Other) };
        // `take` briefs us on what we hold. It also finishes a call that a killed agent had begun.
        let taken: Value = board.call("take", json!({"stage": stage.name()})).await?;
        let task = board.task(id).await?;
        if task.holder.as_ref() != Some(name) {
            return Ok(Outcome::Other);
        } else if taken["task"]["id"] != **id || !self.holds(&task) {
            board.change("release", id, json!({})).await?;
            return Err(format!("`take` does not give it to {name}").into());
        }
        let outcome = self.work(&board, &task, &taken["task"]).await;
        Ok(match outcome.unwrap_or_else(|error| Outcome::Failed(format!("{name}: {error}"))) {
            // A pause refuses the agent's calls, so its failure says nothing.
            Outcome::Failed(_) if run.must_not_start() => Outcome::Other,
            outcome => outcome,
        })
    }

    async fn work(&self, board: &Board, task: &Task, briefing: &Value) -> Result<Outcome, Fatal> {
        let Self { run, stage, name, id } = self;
        let directory = match self.directory(board, task).await {
            Ok(Ok(directory)) => directory,
            Ok(Err(Rejection(why))) => {
                return board.record_landing(task, "failed", &why).await.map(|()| Outcome::Other);
            }
            // Not the client's fault, and another try would meet the same.
            Err(error) => {
                let question = format!("Its worktree cannot be made. {:.450}", error.to_string());
                board.change("ask", id, json!({"question": question})).await?;
                terminal::line(id, &format!("is now a question for you. {question}"));
                return Ok(Outcome::Other);
            }
        };
        let base = run.repository.as_ref().map(|repository| repository.base.as_str());
        let mut prompt = tempfile::tempfile()?;
        prompt.write_all(stage.prompt(name, id, briefing, base).as_bytes())?;
        prompt.rewind()?;
        let agent = run.agent.as_ref().ok_or("there is no command for an agent")?;
        let mut settings = run.agent_settings.clone();
        (settings.agent, settings.role) = (Some(name.clone()), Some(stage.role().into()));
        if agent.client.is_some() && settings.tools.is_empty() {
            settings.tools = stage.tools();
        }
        let mut command = agent.build(
            &settings,
            &run.gateway.extras,
            &run.folder.path().join("homes").join(name),
        )?;
        if let (Some(Client::Codex), Some(repository)) = (agent.client, &run.repository) {
            // Its sandbox keeps this folder read-only unless it is named, and the user cannot know it.
            command.arg(format!("--add-dir={}", repository.git_dir(&directory).await?));
        }
        command.env("PWD", &directory).current_dir(directory).stdin(prompt);
        if run.must_not_start() {
            return Ok(Outcome::Other);
        }

        let path = run.folder.log(task, name);
        let mut log = File::options().append(true).create(true).open(&path)?;
        writeln!(log, "--- {name} starts on {id} at {:.0}", jiff::Timestamp::now())?;
        terminal::line(id, &format!("{name} starts: {}", task.title));
        let (began, limit) = (Instant::now(), run.flags.task_timeout);
        let interrupt =
            run.stop.run_until_cancelled(timeout(limit, self.until_unwanted(task.seen)));
        let status = run.tags(id).run(command, log, interrupt).await;
        run.agents_ended.fetch_add(1, Relaxed);
        let ending = match status? {
            Some(status) if status.success() => format!("{name} ended"),
            Some(status) => format!("{name} ended with {status}"),
            None if began.elapsed() >= limit => format!("{name} was stopped after {limit:?}"),
            None => format!("{name} was stopped"),
        };

        // Read from the board alone: clients exit 0 when they were refused.
        let after = board.task(id).await?;
        let mut news = after.history.iter().filter(|entry| entry.id > task.seen);
        let came_back = after.round > task.round || news.clone().any(|e| e.kind == "answer");
        let let_go = news.any(|e| e.by == *name && ["released", "moved"].contains(&&*e.kind));
        let has_moved = self.has_moved(&after) || came_back;
        if !has_moved && (self.holds(&after) || let_go) && !run.must_not_start() {
            let log = path.display();
            return Ok(Outcome::Failed(format!("{ending}, and the task has not moved. See {log}")));
        }
        terminal::line(id, &format!("{ending}; the task is {}", terminal::state(&after)));
        // Work that is not committed goes back now, before anyone spends time on it.
        if *stage == Stage::Work && after.state == Phase::InReview && after.holder.is_none() {
            let _ = run.commit_handed_in(&after).await;
        }
        Ok(if has_moved { Outcome::Moved } else { Outcome::Other })
    }

    async fn directory(
        &self,
        board: &Board,
        task: &Task,
    ) -> Result<Result<PathBuf, Rejection>, Fatal> {
        let Some(repository) = &self.run.repository else {
            return Ok(Ok(self.run.gateway.settings.working_dir()));
        };
        if !task.labels.iter().any(|label| label == NEEDS_LANDING) {
            board.change("update", &task.id, json!({"add_labels": [NEEDS_LANDING]})).await?;
        }
        match self.stage {
            Stage::Work => repository.worktree(task).await.map(Ok),
            Stage::Review => match repository.handed_in(task).await? {
                Ok(commit) => repository.checkout(task, "review", &commit).await.map(Ok),
                Err(rejection) => Ok(Err(rejection)),
            },
        }
    }

    fn holds(&self, task: &Summary) -> bool {
        task.holder.as_ref() == Some(&self.name) && Stage::needed_by(task) == Some(self.stage)
    }

    /// Whether the task has gone forward from this stage.
    fn has_moved(&self, task: &Summary) -> bool {
        Stage::needed_by(task) != Some(self.stage)
            && !matches!(task.state, Phase::Cancelled | Phase::Backlog)
    }

    /// Ends when the agent has no more business running. It held its task at event `seen`.
    async fn until_unwanted(&self, seen: u64) {
        let mut updates = self.run.open_tasks.subscribe();
        let this = |task: &&Summary| task.id == self.id;
        // A list may be older than the claim.
        let is_held = |task: &Summary| task.seen < seen || self.holds(task);
        let _ = updates.wait_for(|all| !all.iter().find(this).is_some_and(is_held)).await;
        let is_finishing = |all: &Vec<Summary>| {
            let holds_another = all.iter().any(|task| task.id != self.id && self.holds(task));
            all.iter().find(this).is_some_and(|task| self.has_moved(task)) && !holds_another
        };
        let _ = timeout(TIME_TO_EXIT, updates.wait_for(|all| !is_finishing(all))).await;
    }
}
