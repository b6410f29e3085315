//! Three nights of `run`, each from one `--plan`: that of the shortest command, a quiet one, and one
//! in which much goes wrong. And the time that a large copy takes.

use std::{fs, process::Command, thread::sleep, time::Duration};

use jiff::Timestamp;
use serde_json::json;

use crate::{
    medians, millis,
    project::{NIGHT, Project, Running},
    report,
    support::*,
};

const PARTS: usize = 20;
const CHAINS: usize = 4;
const LEVELS: usize = 4;
const MAX_GIT_RUNS: f64 = 50.0;
const FILES_OF_LARGE_COPY: usize = 20_000;
const OWN_BRANCH: &str = "tackboard/run";
const IDLE: Duration = Duration::from_secs(5);

/// Six parts add a line to one changelog. No agent can work in a copy that is not set up.
const HARD_WORKER: &str = r#"[ -e .env ] || exit 1
limit='{"type":"result","is_error":true,"result":"Usage limit reached"}'
case $task.$try in
T-000006.[123]) echo "$limit"; exit 1 ;;
T-000011.1) sleep 600 ;;
esac
case $task in *0[2-4] | *1[2-4]) git merge main || git checkout main CHANGES; echo "$task" >>CHANGES ;; esac"#;
/// The fifth and the fifteenth check fail by chance.
const HARD_CHECK: &str = r#"--check=echo >>"$RECORDS/checks"; test -e .env && test ! -e broken &&
case $(($(wc -l <"$RECORDS/checks"))) in 5 | 15) false ;; esac"#;

pub fn measure() {
    shortest_command();
    quiet_night();
    hard_night();
    large_copy();
}

/// The plan's worker splits it into chains, and later finds it complete.
fn project_with_plan(parts: usize) -> (Project, String) {
    let project = Project::new(0);
    let part = |index: usize| {
        let needs =
            Vec::from_iter(index.checked_sub(CHAINS).map(|earlier| format!("Part {earlier}")));
        json!({"title": format!("Part {index}"), "depends_on": needs})
    };
    let parts = json!((0..parts).map(part).collect::<Vec<_>>());
    let planner = format!(
        r#"[ $try = 1 ] && call split '"tasks":{parts}' || call hand_in '"report":"Complete"'; exit"#
    );
    project.script("T-000001.worker", &planner);
    project.record("plan.md", "# A shop\n");
    let plan = format!("--plan={}", project.board.file("plan.md"));
    (project, plan)
}

fn wait_until_done(run: &Running, from: usize, to: usize) {
    for done in from..=to {
        eventually("a task lands", || run.printed().matches("is done").count() >= done);
    }
}

fn report_starts(night: &str, project: &Project, base: &str, took: f64) {
    let (tasks, starts) = (PARTS + 1, project.starts().len());
    assert_eq!(project.files_on(base).iter().filter(|file| file.starts_with("T-")).count(), PARTS);
    let each = starts as f64 / tasks as f64;
    println!(
        "{night}: {tasks} tasks landed in {:.0} s, with {starts} agents, {each:.2} each",
        took / 1e3
    );
}

/// `run --plan plan.md --client claude-code`, with no board and no person, in a checkout with a draft.
fn shortest_command() {
    let parts = CHAINS * LEVELS;
    let (project, plan) = project_with_plan(parts);
    fs::write(project.repository.join("README"), "A draft\n").unwrap();
    let checkout = || {
        let looks = [&["status", "--porcelain=v2", "--branch"][..], &["diff", "HEAD"]];
        looks.map(|look| project.git(look))
    };
    let before = checkout();
    let mut run = project.with_scripted_claude(&[&plan]);
    let run = project.spawn(run.env_remove("TACKBOARD_DB").env_remove("XDG_STATE_HOME"));
    let took = millis(|| wait_until_done(&run, 1, parts + 1));
    run.interrupt();

    let format = "--format=%(trailers:key=Tackboard-Task,valueonly,separator=)";
    let log = project.git(&["log", format, &format!("main..{OWN_BRANCH}")]);
    let mut tasks: Vec<_> = log.lines().collect();
    tasks.sort();
    // The plan's own task, which is the first, changes nothing.
    assert_eq!(tasks, Vec::from_iter((2..parts + 2).map(|number| format!("T-{number:06}"))));
    assert_eq!(checkout(), before);
    println!(
        "the shortest command: {parts} tasks in {LEVELS} levels landed as {} commits in {:.0} s, \
         with the checkout as it was",
        tasks.len(),
        took / 1e3
    );
}

fn quiet_night() {
    let (project, plan) = project_with_plan(PARTS);
    // An agent has a role in its environment, and the test's own git runs with no folder of run's.
    let count = r#"[ -z "$TACKBOARD_RUN_DIR" ] || [ -n "$TACKBOARD_MCP_ROLE" ] || echo >>"$records/git-runs""#;
    project.before_git("*", count);
    let flags = ["--workers=4", "--reviewers=2", "--check=true", &plan];
    let run = project
        .spawn(&mut project.with_agent(project.board.server_of_copy(COUNT_RUNS, &[]), &flags));
    report_starts(
        "a quiet night",
        &project,
        OWN_BRANCH,
        millis(|| wait_until_done(&run, 1, PARTS + 1)),
    );
    let [tack, git] = ["runs", "git-runs"]
        .map(|file| project.board.lines(file).len() as f64 / (PARTS + 1) as f64);
    println!("  runs of tack for each task, with its agents' calls: {tack:.0}");
    report("  runs of git for each task, and their limit", git, MAX_GIT_RUNS, Some(1.0));

    let starts = project.starts().len();
    sleep(IDLE);
    println!("  starts in {IDLE:?} of idling: {}", project.starts().len() - starts);

    project.script("worker", r#": >"$records/$task.started""#);
    let delay = |_| {
        let id = project.add("Late", &[]);
        let ready = Timestamp::now();
        run.prints(&format!("{id}  is done"));
        crate::pause();
        let started =
            fs::metadata(project.board.file(&format!("{id}.started"))).unwrap().modified();
        Timestamp::try_from(started.unwrap()).unwrap().duration_since(ready).as_secs_f64() * 1e3
    };
    let mut delays: Vec<_> = (0..9).map(delay).collect();
    delays.sort_by(f64::total_cmp);
    println!(
        "  from a new task to its agent: median {:.0} ms, longest {:.0} of 9",
        delays[4], delays[8]
    );
}

fn hard_night() {
    let (project, plan) = project_with_plan(PARTS);
    project.commit("CHANGES", "");
    project.commit(".gitignore", ".env\n");
    fs::write(project.repository.join(".env"), "").unwrap();
    project.script("worker", HARD_WORKER);
    let setup = r#"--setup=cp "$TACKBOARD_RUN_CHECKOUT/.env" ."#;
    let flags = ["--workers=4", "--reviewers=2", "--silence-timeout=10", setup, HARD_CHECK, &plan];
    let mut run = project.with_scripted_claude(&[&NIGHT[..], &flags].concat());
    let run = project.spawn(run.env("RECORDS", project.board.dir()));
    // Somebody else's commits, which may meet one of run's locks.
    let commit = |script: &str| {
        let mut shell = project.isolated(Command::new("sh"));
        shell.args([
            "-c",
            &format!("{script}; git add --all && git commit --quiet --message=Theirs"),
        ]);
        eventually("git is free", || shell.output().unwrap().status.success());
    };
    let took = millis(|| {
        wait_until_done(&run, 1, PARTS / 2);
        commit("touch broken");
        run.prints("waits for the base");
        commit("rm -f broken");
        wait_until_done(&run, PARTS / 2, PARTS + 1);
    });
    report_starts("a hard night", &project, "main", took);
    let printed = run.interrupt();
    for trouble in
        ["conflicts with main", "by chance", "on main alone", "usage limit", "as hung", "question"]
    {
        println!("  lines with {trouble:22} {}", printed.matches(trouble).count());
    }
}

/// From `run`'s last git command before a worker's copy until the set-up starts in that copy.
fn large_copy() {
    let project = Project::new(0);
    for number in 0..FILES_OF_LARGE_COPY {
        let folder = project.repository.join(format!("folder-{}", number / 100));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(number.to_string()), format!("Line {number}\n").repeat(100)).unwrap();
    }
    project.git(&["add", "--all"]);
    project.git(&["-c", "gc.auto=0", "commit", "--quiet", "--message=Many files"]);
    project.git(&["gc", "--quiet"]);
    let [began, ended, linked] = ["began", "ended", "linked"].map(|name| project.board.file(name));
    project.before_git("*update-ref*", &format!("[ -e {ended} ] || : >{began}"));
    project.script("worker", r#"call ask '"question":"And now?"'; exit"#);

    let [copy, worktree] = medians(11, || {
        project.add("Make a copy", &[]);
        project.run(&[&format!("--setup=: >{ended}")]);
        let time = |file: &str| fs::metadata(file).unwrap().modified().unwrap();
        let copy = time(&ended).duration_since(time(&began)).unwrap().as_secs_f64() * 1e3;
        fs::remove_file(&ended).unwrap();
        let worktree = millis(|| project.git(&["worktree", "add", "--detach", &linked]));
        project.git(&["worktree", "remove", &linked]);
        [copy, worktree]
    });
    report("a copy of 20,000 files / git worktree add, ms", copy, worktree, Some(1.2));
}
