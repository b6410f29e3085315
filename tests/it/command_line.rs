//! The command line itself.

use assert_cmd::{Command, assert::Assert};

use crate::support::*;

fn run(words: &[&str]) -> Assert {
    let board = Board::missing();
    Command::from_std(board.server(words)).timeout(PATIENCE).assert()
}

fn stdout(words: &[&str]) -> String {
    String::from_utf8(run(words).success().get_output().stdout.clone()).unwrap()
}

#[test]
fn every_serving_flag_has_a_variable() {
    let help = stdout(&["--help"]);
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    // These four are named by tack, and by the Python package.
    let own: Vec<_> = flags
        .filter(|flag| !["db", "agent", "tack-cmd", "allow-board-admin"].contains(flag))
        .collect();
    assert!(own.contains(&"timeout"));
    for flag in own {
        let variable = format!("TACKBOARD_MCP_{}", flag.to_uppercase().replace('-', "_"));
        assert_mentions(&help, &[&format!("[env: {variable}")]);
    }
}

#[test]
fn a_senseless_value_is_a_usage_error() {
    for flag in [
        "--timeout=0",
        "--timeout=-1",
        "--timeout=soon",
        "--timeout=inf",
        "--timeout=1e99",
        "--max-wait=0",
        "--board=shop.db",
        "--board=a b=shop.db",
        "--link-base=board.example.com",
        "--link-base=https://board.example.com/#token=tbm_x",
        "--notify-cmd='open",
    ] {
        run(&[flag]).code(2).stdout("");
    }
}

#[test]
fn a_mistaken_name_stops_start_up() {
    let board = Board::missing();
    for (flags, words) in [
        (&["--toolsets=plan,admin"][..], ["admin", "plan, inspect, wait, team, all"]),
        (&["--tools=take,handin"], ["`handin`", "hand_in"]),
        (&["--board=a=1.db", "--board=a=2.db"], ["`a`", "twice"]),
        (&["--board=a=1.db", "--db=2.db"], ["--db", "not both"]),
    ] {
        assert_stops(&mut board.server(flags), &words);
    }
}

#[test]
fn bash_completes_commands_and_flags_from_the_printed_script() {
    let ask = r#"eval "$0"; COMP_WORDS=(tackboard-mcp "$1"); COMP_CWORD=1
        $(complete -p tackboard-mcp | sed 's/.*-F \([^ ]*\).*/\1/') tackboard-mcp "$1" tackboard-mcp; echo "${COMPREPLY[@]}""#;
    let script = stdout(&["completions", "bash"]);
    for (typed, completed) in [("doc", "doctor\n"), ("--pau", "--pause-file\n")] {
        Command::new("bash").args(["-c", ask, &script, typed]).assert().success().stdout(completed);
    }
    for shell in ["zsh", "fish", "powershell"] {
        assert_mentions(&stdout(&["completions", shell]), &["toolsets"]);
    }
}
