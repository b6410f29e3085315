//! `config --write`, in a scratch home.

use std::fs;

use serde_json::json;

use super::{CLIENTS, home::Home, launch, snippet};
use crate::support::*;

const CODEX: &str = "~/.codex/config.toml";
const GEMINI_POLICY: &str = "~/.gemini/policies/tackboard.toml";
const URL: &str = "--url=https://board.example.com";
const UNATTENDED: [&str; 2] = ["--permissions", "--unattended"];

#[track_caller]
fn assert_keeps_lines(before: &str, after: &str) {
    let mut after_lines = after.split_inclusive('\n');
    for line in before.split_inclusive('\n') {
        let is_it = |kept: &str| kept.replace(',', "") == line.replace(',', "");
        assert!(after_lines.any(is_it), "{line:?} is not in: {after}");
    }
}

#[test]
fn each_client_gets_what_config_prints_and_a_check_up() {
    let board = Board::new();
    let home = Home::new(&board);
    let desktop = match std::env::consts::OS {
        "macos" => "~/Library/Application Support/Claude/claude_desktop_config.json",
        _ => "~/.config/Claude/claude_desktop_config.json",
    };
    assert_stops(&mut home.config("claude-desktop", &["--write"]), &["Edit Config"]);
    home.put(desktop, "");
    let files = [
        ".mcp.json",
        desktop,
        ".cursor/mcp.json",
        ".vscode/mcp.json",
        CODEX,
        "~/.gemini/settings.json",
        "opencode.json",
    ];
    for ((client, key), file) in CLIENTS.into_iter().zip(files) {
        let config = |flags| {
            let mut config = home.config(client, flags);
            config.env_remove("TACKBOARD_AGENT");
            config
        };
        let said = passes(&mut config(&["--write"]));
        let actor = said.lines().find(|line| line.starts_with("ok") && line.contains("actor"));
        assert_mentions(actor.expect(&said), &["each window"]);
        assert!(!home.text(file).contains("TACKBOARD_AGENT"));
        assert_eq!(home.settings(file), snippet(&mut config(&[])));
        launch(&home.settings(file)[key]["tackboard"]).call("create", json!({"title": "t"})).ok();
    }
}

#[test]
fn the_exit_code_is_doctors_except_for_a_remote_server() {
    let board = Board::missing();
    let home = Home::new(&board);
    let output = home.config("cursor", &["--write"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(&String::from_utf8(output.stdout).unwrap(), &["--init"]);
    assert_mentions(&home.write("cursor", &["--init"]), &["Ready to serve"]);
    assert!(!home.write("cursor", &[URL]).contains("health"));
}

#[test]
fn the_rest_of_a_file_stays_and_a_second_run_changes_nothing() {
    let board = Board::missing();
    let clients = [("claude-code", "servers.json", ".mcp.json"), ("codex", "codex.toml", CODEX)];
    for (client, fixture, file) in clients {
        for (bom, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
            let home = Home::new(&board);
            let before = bom.to_owned() + &home.copy(fixture, file).replace('\n', newline);
            home.put(file, &before);
            home.write(client, &[URL, "--permissions"]);
            let after = home.text(file);
            assert_keeps_lines(&before, &after);
            assert_mentions(&home.settings(file), &["board.example.com"]);
            assert_eq!(after.matches('\n').count(), after.matches(newline).count());

            let modified = || home.path(file).metadata().unwrap().modified().unwrap();
            let first = modified();
            assert!(!home.write(client, &[URL, "--permissions"]).contains("wrote"));
            assert_eq!((home.text(file), modified()), (after, first));
        }
    }
}

#[test]
fn mixed_line_endings_stay_mixed() {
    let board = Board::missing();
    let home = Home::new(&board);
    let before = "a = 1\r\nb = '''\none\ntwo\r\n'''\n# end\r\n";
    home.put(CODEX, before);
    home.write("codex", &[URL]);
    assert_keeps_lines(before, &home.text(CODEX));
}

#[test]
fn a_new_registration_keeps_what_the_user_added_to_the_old() {
    let board = Board::new();
    let home = Home::new(&board);
    home.put(
        CODEX,
        "[mcp_servers.tackboard]\ncommand = 'uvx' # ours\nargs = ['tackboard-mcp']\ncwd = '/'\n\
         tool_timeout_sec = 90\nenv = { TACKBOARD_AGENT = 'old', TZ = 'UTC' }\n",
    );
    let server = || home.settings(CODEX)["mcp_servers"]["tackboard"].take();
    home.write("codex", &[]);
    assert_mentions(&home.text(CODEX), &["\" # ours\nargs = []\n", "TZ = 'UTC'"]);
    assert_eq!([&server()["command"], &server()["env"]["TACKBOARD_AGENT"]], [SERVER, "ada"]);

    home.write("codex", &[URL]);
    assert_eq!(server()["bearer_token_env_var"], "TACKBOARD_TOKEN");
    home.write("codex", &[URL, "--oauth"]);
    assert_eq!(server(), json!({"tool_timeout_sec": 90, "url": "https://board.example.com/mcp"}));
}

#[test]
fn switching_leaves_nothing_of_the_old_set_up() {
    let board = Board::new();
    for (client, files) in [
        ("claude-code", &[".mcp.json", ".claude/settings.json"][..]),
        ("cursor", &[".cursor/mcp.json", "~/.cursor/permissions.json"]),
        ("codex", &[CODEX]),
        ("gemini", &["~/.gemini/settings.json", GEMINI_POLICY]),
        ("opencode", &["opencode.json"]),
    ] {
        let used = Home::new(&board);
        for flags in [
            &["--permissions", "--toolsets=all"][..],
            &[URL, "--permissions", "--unattended"],
            &[URL, "--oauth", "--permissions", "--read-only"],
            &[URL, "--permissions"],
        ] {
            let fresh = Home::new(&board);
            fresh.write(client, flags);
            used.write(client, flags);
            for file in files {
                let [mut used, mut fresh] = [&used, &fresh].map(|home| home.settings(file));
                sort(&mut used);
                sort(&mut fresh);
                assert_eq!(used, fresh, "{client} {flags:?}");
            }
        }
    }
}

fn sort(value: &mut serde_json::Value) {
    if let Some(items) = value.as_array_mut() {
        items.sort_by_key(ToString::to_string);
    }
    value.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()).for_each(sort);
}

#[test]
fn the_users_own_rules_stay() {
    let board = Board::missing();
    let home = Home::new(&board);
    let write = |client| home.write(client, &[&UNATTENDED[..], &[URL]].concat());

    let ask = ["Bash(rm *)", "mcp__tackboard__note", "mcp__tackboard_prod__note"];
    let deny = ["mcp__tackboard__complete"];
    home.put(
        ".claude/settings.json",
        json!({"permissions": {"ask": ask, "deny": deny}}).to_string(),
    );
    write("claude-code");
    let rules = home.settings(".claude/settings.json")["permissions"].take();
    assert_eq!([&rules["ask"], &rules["deny"]], [&json!([ask[0], ask[2]]), &json!(deny)]);
    home.write("claude-code", &[URL]);
    assert_eq!(home.settings(".claude/settings.json")["permissions"], rules);

    home.copy("gemini-policy.toml", GEMINI_POLICY);
    write("gemini");
    assert_eq!(each(&home.settings(GEMINI_POLICY)["rule"], "decision"), ["allow", "deny"]);
    let policy = home.text(GEMINI_POLICY);
    assert!(
        policy.starts_with("# As")
            && policy.contains("# The user's")
            && !policy.contains("mcpName")
    );
    assert!(!write("gemini").contains("wrote"));

    let own = json!({"tackboard_complete": "deny", "tackboard_prod_note": "ask"});
    for (before, kept, for_note) in
        [(own.clone(), own, json!(null)), (json!("ask"), json!({"*": "ask"}), json!("allow"))]
    {
        home.put("opencode.jsonc", json!({"permission": before}).to_string());
        write("opencode");
        let rules = home.settings("opencode.jsonc")["permission"].take();
        assert_eq!(rules["tackboard_note"], for_note);
        assert!(kept.as_object().unwrap().iter().all(|(tool, rule)| rules[tool] == *rule));
    }
}

#[test]
fn odd_but_valid_files_are_merged() {
    let board = Board::missing();
    let home = Home::new(&board);
    for (file, text) in [
        (".mcp.json", "// nothing yet"),
        (".mcp.json", r#"{"mcpServers":null}"#),
        (".mcp.json", r#"{"mcpServers":{"a":{},},}"#),
        (".mcp.json", r#"{"mcpServers":{"a":{}},"mcpServers":{"b":{}}}"#),
        (CODEX, "# nothing yet"),
        (CODEX, "mcp_servers = { a = { command = 'a' } }"),
        (CODEX, "mcp_servers.tackboard.command = 'old'\nwhen = 2026-01-02\n"),
    ] {
        let (client, key) = CLIENTS[if file == CODEX { 4 } else { 0 }];
        home.put(file, text);
        let mut expected = home.settings(file);
        home.write(client, &[URL]);
        expected[key]["tackboard"] =
            snippet(&mut home.config(client, &[URL]))[key]["tackboard"].take();
        assert_eq!(home.settings(file), expected, "{text}");
        assert_eq!(home.text(file).contains("nothing yet"), text.contains("nothing yet"));
    }
}

#[test]
fn no_file_is_touched_if_one_cannot_be_read() {
    let board = Board::missing();
    let rules = ".claude/settings.json";
    for (client, file, content, place) in [
        ("claude-code", rules, &b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        ("claude-code", rules, b"{\n\"a\": \"caf\xe9\"}", "line 2 is not UTF-8"),
        ("claude-code", rules, b"\xff\xfe{\0}\0", "line 1 is not UTF-8"),
        ("claude-code", rules, br#"{"permissions": {"allow": "all"}}"#, "`allow`"),
        ("claude-code", rules, b"[]", "top level"),
        ("claude-code", rules, b"```json\n{}\n```\n", "line 1"),
        ("codex", CODEX, b"a = 1\rb = 2\r", "line 1"),
        ("codex", CODEX, b"a = 1\nb\xc2\xa0= 2\n", "line 2"),
        ("codex", CODEX, b"a = 1\n\nkey = secret\n", "line 3"),
    ] {
        let home = Home::new(&board);
        home.put(file, content);
        let mut config = home.config(client, &[URL, "--write", "--permissions"]);
        assert_stops(&mut config, &[home.path(file).to_str().unwrap(), place]);
        assert_eq!(fs::read(home.path(file)).unwrap(), content);
        assert!(!home.path(".mcp.json").exists());
    }
}

#[test]
fn a_clients_own_variable_moves_its_file() {
    let board = Board::missing();
    let home = Home::new(&board);
    for (client, variable, file) in [
        ("codex", "CODEX_HOME", "moved/config.toml"),
        ("gemini", "GEMINI_CLI_HOME", "moved/.gemini/settings.json"),
    ] {
        passes(home.config(client, &[URL, "--write"]).env(variable, home.path("moved")));
        assert_mentions(&home.settings(file), &["board.example.com"]);
    }
}

#[test]
#[cfg(unix)]
fn links_and_modes_stay_and_the_file_is_replaced_whole() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let board = Board::missing();
    let home = Home::new(&board);
    let real = "~/dotfiles/mcp.json";
    symlink("../dotfiles/mcp.json", home.path(".mcp.json")).unwrap();
    home.write("claude-code", &[URL]);

    let set_mode = |mode| fs::set_permissions(home.path(real), PermissionsExt::from_mode(mode));
    set_mode(0o640).unwrap();
    let (before, reader) = (home.text(real), fs::File::open(home.path(real)).unwrap());
    home.write("claude-code", &[URL, "--oauth"]);
    assert!(home.path(".mcp.json").is_symlink() && home.text(real) != before);
    assert_eq!(std::io::read_to_string(reader).unwrap(), before);
    assert_eq!(home.path(real).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(home.path("~/dotfiles")).unwrap().count(), 1);

    set_mode(0o440).unwrap();
    assert_stops(&mut home.config("claude-code", &[URL, "--write"]), &["read-only"]);
}

#[test]
fn the_readmes_command_allows_the_reads_and_no_write() {
    let readme = std::fs::read_to_string(in_repo("README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("tackboard-mcp config "));
    let words: Vec<_> = command.unwrap().split(' ').collect();
    let board = Board::missing();
    let home = Home::new(&board);
    home.git("init -q");
    passes(home.bare(SERVER, &["config"]).args(words));
    let reads =
        ["memo_read", "list", "show", "board_brief"].map(|it| format!("mcp__tackboard__{it}"));
    assert_eq!(home.settings(".claude/settings.json")["permissions"]["allow"], json!(reads));
}
