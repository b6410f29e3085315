//! `--plan`.

use std::fs;

use super::*;

const PLAN: &str = "# A shop\n\n- Write CSV, for the café\n- `--export` it\n";

#[test]
fn a_plan_goes_to_main_and_is_added_once_however_it_is_saved() {
    let project = Project::new(0);
    let tasks = r#"[{"title":"CSV"},{"title":"Export","depends_on":["CSV"]}]"#;
    let script = format!(
        r#"[ $try = 1 ] && call split '"tasks":{tasks}' && exit
        [ -e T-000003.txt ] && call hand_in '"report":"It is all there"'; exit"#
    );
    project.script("T-000001.worker", &script);
    project.record("plan.md", PLAN);
    let plan = format!("--plan={}", project.board.file("plan.md"));
    assert_mentions(
        &project.night(&[&plan]),
        &["Plan: A shop", "Agents started: 7. Tasks done: 3."],
    );
    assert_eq!(project.files_on("main"), ["README", "T-000002.txt", "T-000003.txt"]);
    assert_mentions(
        &project.prompt("T-000001.worker"),
        &["for the café", "every point of the plan"],
    );

    let from_windows =
        format!("\u{feff}{}\r\n", PLAN.replace('\n', " \r\n").replace('é', "e\u{301}"));
    let utf_16: Vec<_> = from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(project.board.file("plan.md"), utf_16).unwrap();
    assert_mentions(&project.night(&[&plan]), &["holds this plan already", "Agents started: 0."]);
}

#[test]
fn a_plan_that_cannot_be_a_task_is_refused_with_the_reason() {
    let project = Project::new(0);
    let plan = format!("--plan={}", project.board.file("plan.md"));
    assert_stops(&mut project.command(&[&plan]), &["plan.md cannot be read"]);
    for (content, words) in [
        (b" \n".to_vec(), "is empty. It may hold up to 1000000 bytes"),
        (vec![b'x'; 1_000_001], "is larger than 1000000 bytes"),
        (b"caf\xe9".to_vec(), "is not text in UTF-8"),
    ] {
        fs::write(project.board.file("plan.md"), content).unwrap();
        assert_stops(&mut project.command(&[&plan]), &[words]);
    }
    assert_eq!(project.board.history().len(), 0);
    project.record("plan.md", &"é".repeat(30_000));
    assert_mentions(&project.run(&[&plan, "--workers=0"]), &["Open: 1 ready"]);
}

#[test]
fn a_long_plan_and_the_files_beside_it_can_be_read_by_its_worker() {
    let project = Project::new(0);
    let plan = format!(
        "---\ntitle: x\n---\n# A shop\nRead spec.md first.\n{}The end",
        "Do it.\n".repeat(80_000)
    );
    fs::write(project.repository.join("plan.md"), &plan).unwrap();
    fs::write(project.repository.join("spec.md"), "Never committed").unwrap();
    let script = r#"prompt=$records/$task.$role.prompt
        cat "$(sed -n 's/.*is in the folder \(.*\)\. A file.*/\1/p' "$prompt")/spec.md" >"$records/spec"
        cat "$(sed -n 's/.*Read all of it, in \(.*\.md\)\. .*/\1/p' "$prompt")" >"$records/whole""#;
    project.script("worker", script);
    assert_mentions(
        &project.night(&["--plan=plan.md", "--reviewers=0"]),
        &["starts: Plan: A shop"],
    );
    assert_eq!(project.board.lines("spec"), ["Never committed"]);
    assert!(fs::read_to_string(project.board.file("whole")).unwrap() == plan);
}

#[test]
fn the_shortest_command_makes_a_board_and_a_branch_and_leaves_the_checkout_alone() {
    let project = Project::new(0);
    fs::create_dir(project.repository.join("docs")).unwrap();
    project.commit("docs/plan.md", PLAN);
    fs::write(project.repository.join("README"), "A private draft\n").unwrap();
    let main = project.git(&["rev-parse", "main"]);
    let mut run = project.with_scripted_claude(&["--plan=plan.md", "--until-idle"]);
    run.env_remove("TACKBOARD_DB").current_dir(project.repository.join("docs"));
    let printed = project.spawn(&mut run).finish();

    assert_mentions(&printed, &["created this project's board", "Tasks done: 1.", "--check"]);
    assert_eq!(project.files_on("tackboard/run"), ["README", "docs/T-000001.txt", "docs/plan.md"]);
    assert_eq!(project.git(&["show", "tackboard/run:README"]), "A project");
    assert_eq!(project.git(&["rev-parse", "main", "tackboard/run~"]), format!("{main}\n{main}"));
    assert_eq!(project.git(&["status", "--porcelain"]), " M README");

    run.current_dir(project.board.dir()).stderr(std::process::Stdio::piped());
    fs::write(project.board.file("plan.md"), PLAN).unwrap();
    assert_stops(&mut run, &["needs a git repository", "git init"]);
}
