//! What is kept of an agent's output. `config::agents::output` tries the real clients' formats.

use std::{
    fs::{self, File},
    time::{Duration, SystemTime},
};

use super::*;

const TOTALS: &str = r#"echo '{"type":"result","usage":{"input_tokens":70,"output_tokens":3},"total_cost_usd":0.25,"permission_denials":[{}]}'"#;

fn night_of_claude(project: &Project, flags: &[&str]) -> String {
    project
        .spawn(&mut project.with_scripted_claude(&[&NIGHT[..], &["--until-idle"], flags].concat()))
        .finish()
}

#[test]
fn a_log_is_plain_text_of_a_bounded_size_and_old_logs_go() {
    let project = Project::new(1);
    fs::create_dir_all(project.in_run_folder("logs")).unwrap();
    let old = project.in_run_folder("logs/T-000009-check.log");
    File::create(&old)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_hours(31 * 24))
        .unwrap();
    let flood = r"head -c 11000000 /dev/zero | tr '\0' x; printf '\n\033[1;31mFAILED\033[0m!\n'";
    project.script("worker", flood);
    assert_mentions(&project.night(&[]), &["Tasks done: 1."]);
    let log = project.log("T-000001-run-worker-1");
    assert!(log.len() <= 10_000_000 && log.starts_with("--- Earlier lines are cut"));
    assert!(log.contains("\nFAILED!\n"));
    assert!(!old.exists());
}

#[test]
fn what_clients_report_is_on_the_agents_last_line_on_its_task_and_in_the_summary() {
    let project = Project::new(1);
    project.script("worker", &format!(r#"echo '{{"type":"of a later version"}}'; {TOTALS}"#));
    project.script("reviewer", TOTALS);
    let printed = night_of_claude(&project, &[]);
    let [one, sum] =
        ["70 tokens in, 3 out, $0.25, 1 refused", "140 tokens in, 6 out, $0.50, 2 refused"];
    assert_mentions(&printed, &[&format!("in review ({one})"), &format!("Used: {sum}.")]);
    assert_mentions(
        &project.log("T-000001-run-worker-1"),
        &[r#"{"type":"of a later version"}"#, one],
    );
    assert_eq!(project.state(A)["usage"]["cost_usd"], 0.5);

    // A restart goes on with the night's figures.
    project.add("Another", &[]);
    assert_mentions(&night_of_claude(&project, &[]), &["Used since 2", "12 out, $1.00"]);
    let status = project.run_status();
    assert_eq!(status["usage"]["cost_usd"], 1.0);
    assert_eq!(each(&status["landed"], "title"), ["Task 1", "Another"]);
}

#[test]
fn a_client_that_writes_nothing_is_stopped_and_one_that_writes_is_not() {
    let project = Project::new(1);
    let script = "[ $try = 2 ] || sleep 600; (while echo .; do sleep 0.2; done) & sleep 4";
    project.script("worker", script);
    project.script("reviewer", "(while echo .; do sleep 0.2; done) &");
    let printed = night_of_claude(&project, &["--silence-timeout=3"]);
    assert_mentions(&printed, &["wrote nothing for 3s", "Agents started: 3. Tasks done: 1."]);
}

#[test]
fn a_limit_is_waited_out_until_the_time_that_the_client_names() {
    let project = Project::new(1);
    let limit = r#"if [ $try = 1 ]; then
            echo $(($(date +%s) + 3)) >"$records/resets"
            info="{\"status\":\"rejected\",\"resetsAt\":$(cat "$records/resets")}"
            echo "{\"type\":\"rate_limit_event\",\"rate_limit_info\":$info}"; exit 1
        fi
        [ $(date +%s) -ge $(cat "$records/resets") ] || exit"#;
    project.script("worker", limit);
    assert_mentions(&night_of_claude(&project, &[]), &["Agents started: 3. Tasks done: 1."]);
    let resets = jiff::Timestamp::from_second(project.board.lines("resets")[0].parse().unwrap());
    assert_mentions(&project.log("T-000001-run-worker-1"), &[&resets.unwrap().to_string()]);
}

#[test]
fn agents_that_stall_after_refused_commands_are_reported_as_that() {
    let project = Project::new(2);
    project.script("worker", &format!("{TOTALS}; exit"));
    let printed = night_of_claude(&project, &[]);
    let why = "the client refuses its agents' commands";
    assert_mentions(&printed, &["after its client refused 1 of its commands", why, "2 ready"]);
    assert!(!printed.contains("usage limit"), "{printed}");
    assert_mentions(&project.inbox()["runs"], &[why]);
}
