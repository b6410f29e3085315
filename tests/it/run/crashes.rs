//! A run that is interrupted or killed, and the one after it.

use std::{fs, os::unix::process::ExitStatusExt};

use super::{agents::HANGS, *};

#[test]
fn after_ctrl_c_no_agent_is_left_and_the_next_run_has_its_files() {
    let project = Project::new(1);
    project.script("worker", HANGS);
    let run = project.start(&NIGHT);
    let processes = project.processes("hanging");
    assert_mentions(&run.interrupt(), &["Agents started: 1."]);
    assert!(all_dead(&processes));
    project.night(&[]);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "half.txt"]);
}

#[test]
fn after_sigkill_the_next_run_stops_the_agents_and_resumes_with_fewer() {
    let project = Project::new(2);
    project.script("T-000001.worker", r#"[ "$try" = 2 ] || sleep 600"#);
    project.script("T-000002.worker", HANGS);
    let mut run = project.start(&[&NIGHT[..], &["--workers=2"]].concat());
    let processes = project.processes("hanging");
    eventually("both work", || project.starts().len() == 2);
    run.process.kill().unwrap();
    run.process.exit();
    assert_mentions(&project.night(&[]), &["run-worker-2 starts", "Tasks done: 2."]);
    assert!(all_dead(&processes));
    assert_eq!(project.starts().len(), 6);
    assert_eq!(project.files_on("main"), ["README", "T-000001.txt", "T-000002.txt", "half.txt"]);
}

/// Counts a step, and kills `run` at the one that the file `kill` names.
const STEP: &str = r#"#!/bin/sh
cd "$RECORDS" && [ -e kill ] && echo "$*" >>steps && read -r at <kill || exit 0
[ "$(wc -l <steps)" -lt "$at" ] || { rm kill && kill -9 "$(cat run.pid)"; }
exit 0"#;
/// The step comes first, so this git runs on while the next run starts.
const GIT: &str = r#"#!/bin/sh
case " $* " in *" branch "* | *" worktree "* | *" merge "* | *" update-ref "* | *" commit "*) step "$@" ;; esac
PATH=${PATH#*:} exec git "$@""#;
const TACK: &str = r#"
real = main
def main():
    code = real()
    if {"claim", "update", "note", "status", "release", "complete"} & set(sys.argv):
        import subprocess
        subprocess.run(["step", *sys.argv[1:]])
    return code"#;

/// Takes one task after another to main, and kills `run` one step later for each. A step is a
/// command that changes git or the board, by `run` or by an agent.
#[test]
fn a_kill_at_any_step_loses_nothing_and_merges_once() {
    let project = Project::new(0);
    write_program(&project.board.dir().join("bin/step"), STEP);
    write_program(&project.board.dir().join("bin/git"), GIT);
    let flags = [&NIGHT[..], &["--until-idle", "--check=step check"]].concat();
    for step in 1.. {
        let id = project.add(&format!("Step {step}"), &[]);
        project.record("steps", "");
        project.record("kill", &format!("{step}\n"));
        let mut run = project.with_agent(project.board.server_of_copy(TACK, &[]), &flags);
        let mut run = project.spawn(&mut run);
        project.record("run.pid", &run.process.id().to_string());
        let was_killed = run.process.exit().signal().is_some();
        let _ = fs::remove_file(project.board.file("kill"));
        let last = format!("after {:?}", project.board.lines("steps").last());
        project.start(&flags).finish();

        assert_eq!(project.status(&id), "done", "{last}");
        assert_eq!(project.git(&["show", &format!("main:{id}.txt")]), id, "{last}");
        let commits = project.git(&["rev-list", "--first-parent", "--count", "main"]);
        assert_eq!(commits, (step + 1).to_string(), "{last}");
        assert_eq!(project.git(&["status", "--porcelain"]), "", "{last}");
        assert_eq!(
            project.git(&["for-each-ref", "--format=%(refname)"]),
            "refs/heads/main",
            "{last}"
        );
        assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1, "{last}");
        project.starts();
        if !was_killed {
            return assert!(step > 20, "only {step} steps were counted");
        }
    }
}
