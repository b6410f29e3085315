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
case " $* " in *" unpack-objects "* | *" read-tree "* | *" update-ref "* | *" commit "*) step "$@" ;; esac
PATH=${PATH#*:} exec git "$@""#;
const TACK: &str = r#"
real = main
def main():
    code = real()
    if {"claim", "update", "note", "status", "release", "complete"} & set(sys.argv):
        import subprocess
        subprocess.run(["step", *sys.argv[1:]])
    return code"#;

#[test]
fn a_kill_at_any_odd_step_loses_nothing_and_merges_once() {
    kill_at_every_other_step(1);
}

#[test]
fn a_kill_at_any_even_step_loses_nothing_and_merges_once() {
    kill_at_every_other_step(2);
}

/// Takes one task after another to main, and kills `run` later for each. A step is a command that
/// changes git or the board, by `run` or by an agent.
fn kill_at_every_other_step(first: usize) {
    let project = Project::new(0);
    write_program(&project.board.dir().join("bin/step"), STEP);
    write_program(&project.board.dir().join("bin/git"), GIT);
    let flags = [&NIGHT[..], &["--until-idle", "--no-sandbox", "--check=step check"]].concat();
    for (step, landed) in (first..).step_by(2).zip(1..) {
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
        if last.contains("Verdict: pass") {
            // A pass that is only a note may have been typed, so it waits for a person.
            assert_eq!(project.state(&id)["state"], "passed");
            project.approve(&id);
            project.start(&flags).finish();
        }

        assert_eq!(project.status(&id), "done", "{last}");
        assert_eq!(project.git(&["show", &format!("main:{id}.txt")]), id, "{last}");
        let commits = project.git(&["rev-list", "--count", "main"]);
        assert_eq!(commits, (landed + 1).to_string(), "{last}");
        assert_eq!(project.git(&["status", "--porcelain"]), "", "{last}");
        assert_eq!(
            project.git(&["for-each-ref", "--format=%(refname)"]),
            "refs/heads/main",
            "{last}"
        );
        assert_eq!(project.copies().len(), 0, "{last}");
        project.starts();
        if !was_killed {
            return assert!(step > 20, "only {step} steps were counted");
        }
    }
}

#[test]
fn a_copy_that_was_cut_short_is_never_given_to_a_worker() {
    let project = Project::new(1);
    project.commit("second", "");
    project.commit(".gitattributes", "second filter=slow\n");
    let smudge =
        format!("[ -e {0} ] || {{ echo $$ >{0}; sleep 600; }}; cat", project.board.file("slow"));
    project.git(&["config", "filter.slow.smudge", &smudge]);
    let mut run = project.start(&NIGHT);
    let filter = project.processes("slow");
    run.process.kill().unwrap();
    run.process.exit();
    project.night(&[]);
    assert!(all_dead(&filter));
    assert_eq!(project.files_on("main"), [".gitattributes", "README", "T-000001.txt", "second"]);
}

/// The hook hangs in the first task's first copy, and ignores SIGTERM.
fn with_a_hook_that_hangs(tasks: usize) -> Project {
    let project = Project::new(tasks);
    let hanging = project.board.file("hanging");
    let hook = format!(
        "#!/bin/sh\ncase $PWD in *T-000001*) [ -e {hanging} ] && exit; trap '' TERM; echo $$ >{hanging}; sleep 600;; esac"
    );
    write_program(&project.repository.join(".git/hooks/post-checkout"), &hook);
    project
}

#[test]
fn a_hook_that_hangs_holds_up_no_other_task_and_a_second_ctrl_c_ends_it() {
    let project = with_a_hook_that_hangs(2);
    let mut run = project.start(&[&NIGHT[..], &["--workers=2"]].concat());
    let hook = project.processes("hanging");
    run.prints("T-000002  is done");
    signal(run.process.id(), "INT");
    run.prints("waiting for run-worker-1 on T-000001");
    signal(run.process.id(), "INT");
    assert!(!run.process.exit().success());
    assert!(all_dead(&hook));
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
}

#[test]
fn a_git_command_has_a_deadline() {
    let project = with_a_hook_that_hangs(1);
    assert_mentions(&project.night(&["--task-timeout=8"]), &["Tasks done: 1."]);
    assert!(all_dead(&project.processes("hanging")));
}
