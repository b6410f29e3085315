//! How `inbox` prints a run: how it is doing, what it has landed, and its branch.

use super::{
    person::{Person, TaskName},
    screen::{Screen, escaped, one_line, time, words},
};
use crate::extras::team::{
    run_folder::RunBranch,
    runs::{AgentRow, BranchRow, RunRow, RunState},
};

pub fn show(screen: &mut Screen, person: &Person, run: &RunRow) {
    let board = run.board.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
    let since = time(run.since);
    let state = match run.state {
        RunState::Stopped => format!("stopped at {since}"),
        RunState::RedBase => format!("waits for its base to pass the check (started {since})"),
        RunState::CannotSign => format!("waits until git can sign (started {since})"),
        state => format!("is {} (started {since})", words(state)),
    };
    screen.heading(&format!("Run `{}`{board} {state}", one_line(&run.name)));
    for problem in &run.problems {
        screen.quote(&problem.why);
        if let Some(line) = &problem.last_line {
            screen.line("  From its output:");
            screen.quote(line);
        }
        if let Some(until) = problem.until {
            screen.line(&format!("  It tries again at {}.", time(until)));
        }
    }
    for agent in &run.agents {
        show_agent(screen, agent);
    }
    if let Some(usage) = run.usage {
        screen.line(&format!("  Used: {usage}"));
    }
    if let Some(command) = &run.restart_command {
        let advice =
            if run.needs_mending { "Mend that, and start it again" } else { "Start it again" };
        screen.advise(advice, command);
    }

    if !run.landed.is_empty() {
        screen.heading(&format!("Landed by `{}` ({})", one_line(&run.name), run.landed.len()));
    }
    for landed in &run.landed {
        let task = TaskName::new(run.board.as_ref(), &landed.id);
        screen.task(&format!("  {task}"), &landed.title, &[]);
        screen.line(&format!("    Read it: {}", person.command_to_read(&task)));
    }
    if let Some(branch) = &run.branch {
        show_branch(screen, run, branch);
    }
}

fn show_agent(screen: &mut Screen, agent: &AgentRow) {
    let last_wrote = agent.last_wrote.map(|at| format!(", last wrote {}", time(at)));
    screen.line(&format!(
        "  {}  {}  ({} since {}{})",
        one_line(&agent.task_id),
        one_line(&agent.name),
        words(agent.stage),
        time(agent.since),
        last_wrote.unwrap_or_default(),
    ));
}

fn show_branch(screen: &mut Screen, run: &RunRow, branch: &BranchRow) {
    let (name, into) = (escaped(&branch.name), escaped(&branch.into));
    let commits =
        if branch.commits == 1 { "1 commit" } else { &format!("{} commits", branch.commits) };
    // The person may have merged it since, and we run no git to find out.
    screen.heading(&if run.state == RunState::Stopped {
        format!("When it stopped, {name} had {commits} that {into} lacked.")
    } else {
        format!("{name} has {commits} that {into} lacks.")
    });
    for file in &branch.deletes {
        screen.line_around("  It deletes ", &escaped(file), "");
    }
    if branch.more_deletes > 0 {
        screen.line(&format!("  It deletes {} more", branch.more_deletes));
    }
    if run.unchecked {
        screen.line(RunBranch::UNCHECKED);
    }
    for (advice, command) in [("Read the branch", &branch.read), ("Merge it", &branch.merge)] {
        if let Some(command) = command {
            screen.advise(advice, command);
        }
    }
}
