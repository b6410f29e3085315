//! Mistakes that stop `run` before it takes anything.

use super::*;

#[test]
fn a_mistake_is_named_and_nothing_is_taken() {
    let project = Project::new(1);
    let bare = |flags: &[&str]| project.isolated(project.board.server(&[&["run"], flags].concat()));
    assert_stops(&mut bare(&[]), &["give --client"]);
    assert_stops(bare(&["--client=codex"]).env("PATH", ""), &["`codex` is not installed"]);
    assert_stops(&mut bare(&["--", "no-such-agent"]), &["`no-such-agent` is not installed"]);
    for program in ["claude", "codex", "gemini"] {
        write_program(&project.board.dir().join("bin").join(program), "#!/bin/sh");
    }
    for (flags, words) in [
        (
            "--client=claude-code --no-sandbox",
            "-- --permission-mode acceptEdits --allowedTools Bash",
        ),
        ("--client=codex --no-sandbox -- --model=x", "-- --sandbox workspace-write"),
        ("--client=gemini --no-sandbox", "-- --approval-mode yolo"),
        ("--client=codex -- --sandbox workspace-write", "`--sandbox workspace-write` asks for"),
        ("-- codex exec -s=read-only", "cannot start inside"),
        ("--client=gemini -- --sandbox", "`--sandbox` asks for"),
    ] {
        assert_stops(&mut bare(&flags.split(' ').collect::<Vec<_>>()), &[words]);
    }
    for (flags, words) in [
        (&["--base=trunk"][..], "`trunk` is none"),
        (&["--role=worker"], "--role or --read-only forbids"),
        (&["--read-only"], "--role or --read-only forbids"),
        (&["--agent=a:b"], "--agent starts each agent's name"),
        (&["--db=missing.db"], "missing.db"),
    ] {
        assert_stops(&mut project.command(flags), &[words]);
    }
    let mut outside = project.command(&["--base=main"]);
    assert_stops(outside.current_dir(project.board.dir()), &["needs a git repository"]);
    project.git(&["branch", "tackboard"]);
    assert_stops(&mut project.command(&["--base=main"]), &["git branch --move tackboard"]);
    assert_eq!(project.board.history().len(), 1);
}

#[test]
fn a_board_inside_the_repository_is_found_from_a_subfolder() {
    let project = Project::new(0);
    std::fs::create_dir(project.repository.join("app")).unwrap();
    project.commit("app/main", "");
    project.commit(".gitignore", "board.db*\n");
    project.commit(".tackboard.toml", "[tackboard]\ndb = \"board.db\"\n");
    project.add("First", &[]);
    std::fs::rename(&project.board.db, project.repository.join("board.db")).unwrap();
    let mut run =
        project.command(&[&NIGHT[..], &["--until-idle", "--check=test -e main"]].concat());
    run.env_remove("TACKBOARD_DB").current_dir(project.repository.join("app"));
    assert_mentions(&project.spawn(&mut run).finish(), &["Tasks done: 1."]);
    assert!(project.repository.join("app/T-000001.txt").exists());
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
