pub mod agents;
mod home;
mod project_board;
mod user_rules;
mod warnings;
mod write;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const CLIENTS: [(&str, &str); 7] = [
    ("claude-code", "mcpServers"),
    ("claude-desktop", "mcpServers"),
    ("cursor", "mcpServers"),
    ("vscode", "servers"),
    ("codex", "mcp_servers"),
    ("gemini", "mcpServers"),
    ("opencode", "mcp"),
];

pub fn snippet(config: &mut Command) -> Value {
    let output = config.output().unwrap();
    let (stdout, stderr) = (String::from_utf8(output.stdout), String::from_utf8(output.stderr));
    let (stdout, stderr) = (stdout.unwrap(), stderr.unwrap());
    assert!(output.status.success() && stderr.contains("merge this into"), "{stderr}");
    let file = stderr.lines().find(|line| line.contains("merge this into")).unwrap();
    if file.contains(".toml") { toml::from_str(&stdout).unwrap() } else { stdout.parse().unwrap() }
}

/// Starts a registration as a desktop client does: in `/`, with a bare PATH.
pub fn launch(server: &Value) -> Client {
    let strings = |value: &Value| serde_json::from_value::<Vec<String>>(value.clone()).unwrap();
    let (words, env) = match server["command"].as_str() {
        Some(program) => {
            ([vec![program.into()], strings(&server["args"])].concat(), &server["env"])
        }
        None => (strings(&server["command"]), &server["environment"]),
    };
    let env = env.as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap()));
    let mut command = Command::new(&words[0]);
    Client::start(
        command
            .args(&words[1..])
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            // Nothing can be made there, so the developer's own state folder stays untouched.
            .env("XDG_STATE_HOME", "/dev/null")
            .envs(env)
            .current_dir("/"),
    )
}

#[test]
fn every_clients_snippet_works_from_the_root_with_a_bare_path() {
    let board = Board::missing();
    let db = r#"a "b"\c é/board.db"#;
    for (client, key) in CLIENTS {
        let mut config = board.server(&["--db", db, "config", client, "--init", "--timeout=50"]);
        config.env_remove("TACK_CMD").env("PATH", tack().parent().unwrap());
        let snippet = snippet(config.env_remove("TACKBOARD_AGENT"));
        assert_mentions(&snippet, &[r#""--timeout","50""#]);
        launch(&snippet[key]["tackboard"]).call("create", json!({"title": client})).ok();
    }
    let history = board.tack(&["--db", db, "history"]);
    let actors = each(&history["items"], "actor");
    assert_eq!(actors.len(), CLIENTS.len());
    assert!(actors.iter().all(|actor| actor.starts_with("tests-")), "{actors:?}");
}

#[test]
fn a_wrapper_and_a_config_file_keep_their_directory() {
    let board = Board::new();
    std::fs::write(board.file(".tackboard.toml"), "[tackboard]\ndb = 'board.db'\n").unwrap();
    let mut config = board.server(&["config", "cursor", "--tack-cmd=python -m tackboard"]);
    let snippet = snippet(config.env_remove("TACKBOARD_DB").env("PATH", tack().parent().unwrap()));
    launch(&snippet["mcpServers"]["tackboard"]).call("create", json!({"title": "t"})).ok();
    assert_eq!(board.history()[0]["actor"], "ada");
    assert_eq!(std::fs::read_dir(board.dir()).unwrap().count(), 2, "config writes no file");
}

#[test]
fn a_remote_boards_path_is_left_alone() {
    let board = Board::new();
    write_program(&board.dir().join("docker"), "#!/bin/sh\n");
    let flags = ["config", "vscode", "--db=board.db", "--tack-cmd=./docker exec -i box tack"];
    let env = snippet(&mut board.server(&flags))["servers"]["tackboard"]["env"].take();
    assert_eq!(env["TACKBOARD_DB"], "board.db");
    assert_eq!(env["TACK_CMD"], board.file("docker exec -i box tack"));
}

#[test]
fn permissions_allow_reads_and_repeat_no_default() {
    let board = Board::missing();
    let home = home::Home::new(&board);
    let config = |client| home.config(client, &["--permissions"]);
    let reads = ["memo_read", "list", "show", "board_brief"];
    let prefixed = |prefix: &str| json!(reads.map(|tool| format!("{prefix}{tool}")));

    let claude = snippet(&mut config("claude-code"))["permissions"].take();
    assert_eq!(claude, json!({"allow": prefixed("mcp__tackboard__")}));
    assert_eq!(snippet(&mut config("cursor")), json!({"mcpAllowlist": prefixed("tackboard:")}));
    let gemini = snippet(&mut config("gemini"))["rule"].take();
    assert_eq!(
        (&gemini[0]["toolName"], each(&gemini, "decision")),
        (&prefixed("mcp_tackboard_"), vec!["allow"])
    );

    // These two run most tools unasked, so there it is the writes that need a rule.
    let codex = |flags: &[&str]| {
        let rules = snippet(config("codex").arg("--toolsets=plan").args(flags));
        let tools = &rules["mcp_servers"]["tackboard"]["tools"];
        json!(["show", "note", "update"].map(|tool| &tools[tool]["approval_mode"]))
    };
    assert_eq!(codex(&[]), json!([null, "prompt", null]));
    assert_eq!(codex(&["--unattended"]), json!([null, null, "approve"]));
    let asking = "[mcp_servers.tackboard]\ndefault_tools_approval_mode = 'prompt'\n";
    home.put("~/.codex/config.toml", asking);
    assert_eq!(codex(&[]), json!(["approve", "prompt", "prompt"]));
    let opencode = || {
        let rules = snippet(&mut config("opencode"))["permission"].take();
        json!([&rules["tackboard_show"], &rules["tackboard_note"]])
    };
    assert_eq!(opencode(), json!([null, "ask"]));
    home.put("opencode.json", r#"{"permission": "ask"}"#);
    assert_eq!(opencode(), json!(["allow", "ask"]));

    for client in ["claude-desktop", "vscode"] {
        assert_stops(&mut config(client), &["no file of permission rules"]);
    }
}

#[test]
fn unattended_rules_allow_what_the_role_may_do() {
    let board = Board::missing();
    let tools = board.client(&["--role=worker"]).tools().into();
    let mut served: Vec<_> =
        each(&tools, "name").iter().map(|tool| format!("mcp__tackboard__{tool}")).collect();
    let flags = ["config", "claude-code", "--role=worker", "--permissions", "--unattended"];
    let rules = snippet(&mut board.server(&flags))["permissions"].take();
    let mut allowed: Vec<String> = serde_json::from_value(rules["allow"].clone()).unwrap();
    served.sort();
    allowed.sort();
    assert_eq!(allowed, served);

    assert_mentions(&passes(&mut board.server(&flags)), &["never ask", "trusted"]);
    assert_mentions(&passes(&mut board.server(&flags[..4])), &["add --unattended"]);
    assert_stops(&mut board.server(&["config", "codex", "--unattended"]), &["--permissions"]);
}

#[test]
fn a_wrappers_variables_are_forwarded_by_name() {
    let board = Board::new();
    for program in ["ssh", "docker", "podman", "kubectl", "uv"] {
        write_program(&board.dir().join(program), "#!/bin/sh\n");
    }
    let script = "#!/bin/sh\ncd $HOME && exec /usr/bin/ssh \"${BOARD_HOST}\" tack $UNSET \"$@\"\n";
    write_program(&board.dir().join("my tools/tack"), script);
    let config = |client, tack_cmd| {
        let mut config = board.server(&["config", client, "--tack-cmd", tack_cmd]);
        let set = ["SSH_AUTH_SOCK", "DOCKER_CONFIG", "CONTAINER_HOST", "UV_INDEX", "BOARD_HOST"];
        config.env_clear().env("HOME", board.dir()).envs(set.map(|name| (name, "secret")));
        config
    };
    for (tack_cmd, names) in [
        ("./ssh host tack", "SSH_AUTH_SOCK"),
        ("./docker exec -i box tack", "DOCKER_CONFIG DOCKER_CONTEXT DOCKER_HOST SSH_AUTH_SOCK"),
        ("./podman exec -i box tack", "CONTAINER_HOST SSH_AUTH_SOCK"),
        ("./kubectl exec -i pod -- tack", "KUBECONFIG"),
        ("./uv run tack", "UV_INDEX"),
        ("my tools/tack", "BOARD_HOST SSH_AUTH_SOCK"),
        ("/bin/sh 'my tools/tack'", "BOARD_HOST SSH_AUTH_SOCK"),
    ] {
        let codex = snippet(&mut config("codex", tack_cmd));
        let gemini = snippet(&mut config("gemini", tack_cmd));
        let names: Vec<_> = names.split(' ').collect();
        assert_eq!(codex["mcp_servers"]["tackboard"]["env_vars"], json!(names), "{tack_cmd}");
        for name in &names {
            assert_eq!(gemini["mcpServers"]["tackboard"]["env"][name], format!("${{{name}}}"));
        }
        assert!(!format!("{codex}{gemini}").contains("secret"));
        assert_mentions(&passes(&mut config("claude-desktop", tack_cmd)), &names);
    }
    let plain = snippet(&mut config("codex", tack().to_str().unwrap()));
    assert_eq!(plain["mcp_servers"]["tackboard"].get("env_vars"), None);
}

#[test]
fn an_actor_is_refused_if_tack_refuses_it() {
    let board = Board::new();
    let (longest, too_long) = ("a".repeat(64), "a".repeat(65));
    for actor in ["Team.a_1:b-2", &longest, &too_long, "two words", "é", "a@b"] {
        let mut config = board.server(&["config", "codex", "--agent", actor]);
        if board.client(&["--agent", actor]).call("create", json!({"title": "t"})).failed() {
            assert_stops(&mut config, &[actor, "--agent"]);
        } else {
            assert_mentions(&snippet(&mut config), &[actor]);
        }
    }
    assert_eq!(board.history().len(), 2);
    let mut config = board.server(&["config", "gemini", "--agent=${USER}"]);
    assert_mentions(&passes(&mut config), &["unexpanded"]);
}

#[test]
fn a_dollar_in_a_path_is_warned_of_for_gemini() {
    let board = Board::missing();
    let warns = |client, db| passes(&mut board.server(&["config", client, db])).contains("any $");
    assert!(warns("gemini", "--db=a$b.db"));
    assert!(!warns("gemini", "--db=ab.db") && !warns("codex", "--db=a$b.db"));
}

#[test]
fn a_token_in_the_clear_is_warned_of() {
    let board = Board::missing();
    let warns =
        |url| passes(&mut board.server(&["config", "codex", "--url", url])).contains("unencrypted");
    let exposed =
        ["http://board.example.com", "http://localhost.example.com:80", "http://[2001:db8::1]:80"];
    let safe =
        ["https://example.com", "http://LocalHost:80", "http://127.0.0.2", "http://[::1]:80"];
    assert_eq!((exposed.map(warns), safe.map(warns)), ([true; 3], [false; 4]));
}

#[test]
fn an_oauth_registration_has_only_the_address() {
    let board = Board::missing();
    let url = "https://board.example.com/mcp";
    for (client, key) in CLIENTS {
        let mut config = board.server(&["config", client, "--url", url, "--oauth"]);
        if client == "claude-desktop" {
            assert_stops(&mut config, &["Connectors", url]);
            continue;
        }
        let printed = snippet(&mut config);
        let mut server = printed[key]["tackboard"].as_object().unwrap().clone();
        server.remove("type");
        assert_eq!(server.values().collect::<Vec<_>>(), [url]);
        assert!(!passes(&mut config).contains("TACKBOARD_TOKEN"));
    }
    assert_stops(&mut board.server(&["config", "codex", "--oauth"]), &["--url"]);
}

#[test]
fn no_flag_takes_or_repeats_a_url_with_a_secret() {
    let board = Board::missing();
    let home = home::Home::new(&board);
    for (url, reason) in [
        ("https://board.example.com/#token=tbm_secret", "sign-in link"),
        ("https://board.example.com/mcp?token=tbm_secret", "sign-in link"),
        ("https://${HOST}/#token=tbm_secret", "sign-in link"),
        ("https://me:tbm_secret@board.example.com", "`@`"),
    ] {
        let mut commands = vec![home.config("cursor", &["--write", "--url", url])];
        commands.push(board.server(&["--link-base", url]));
        if cfg!(feature = "oauth") {
            let flags = ["--url", "--public-url", "--oauth-issuer", "--allow-origin"];
            commands.extend(flags.map(|flag| board.server(&["doctor", flag, url])));
        }
        for mut command in commands {
            let output = command.output().unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(!output.status.success() && !printed.contains("tbm_secret"), "{printed}");
            assert_mentions(&printed, &[reason]);
        }
    }
    assert!(!home.path(".cursor").exists());
}

#[test]
fn a_url_keeps_its_query_and_a_variable_for_the_client() {
    let board = Board::missing();
    for url in ["https://example.com/mcp?team=a", "https://${HOST}:${PORT}/mcp"] {
        let printed = snippet(&mut board.server(&["config", "claude-code", "--url", url]));
        assert_eq!(printed["mcpServers"]["tackboard"]["url"], url);
    }
}

#[test]
#[cfg(unix)]
fn a_registration_outlives_an_upgrade_that_moves_the_programs() {
    use std::{fs, os::unix::fs::symlink};

    // As Homebrew does it. A formula may also keep tack to itself.
    for linked in [&["tackboard-mcp", "tack"][..], &["tackboard-mcp"]] {
        let board = Board::new();
        let link = |version: &str| {
            let _ = fs::remove_dir_all(board.file("bin"));
            fs::create_dir(board.file("bin")).unwrap();
            for name in linked {
                let target = format!("../Cellar/{version}/{name}");
                symlink(target, board.dir().join("bin").join(name)).unwrap();
            }
        };
        fs::create_dir_all(board.file("Cellar/1.0")).unwrap();
        passes(Command::new("cp").arg(SERVER).arg(tack()).arg(board.file("Cellar/1.0")));
        link("1.0");
        let register = |client, program: &str, path: &str| {
            let mut config = board.command(program);
            snippet(config.args(["config", client]).env_remove("TACK_CMD").env("PATH", path))
        };
        let bin = board.file("bin");
        let mut servers: Vec<_> = CLIENTS
            .iter()
            .map(|(client, key)| register(*client, "tackboard-mcp", &bin)[key]["tackboard"].take())
            .collect();
        for (program, path) in [("Cellar/1.0/tackboard-mcp", &*bin), ("bin/tackboard-mcp", "")] {
            servers.push(
                register("cursor", &board.file(program), path)["mcpServers"]["tackboard"].take(),
            );
        }
        assert_eq!(servers[0]["command"], board.file("bin/tackboard-mcp"));
        let tack_link = linked.contains(&"tack").then(|| board.file("bin/tack"));
        assert_eq!(servers[0]["env"]["TACK_CMD"], json!(tack_link));

        fs::rename(board.file("Cellar/1.0"), board.file("Cellar/1.1")).unwrap();
        link("1.1");
        servers.iter().for_each(|server| _ = launch(server).call("list", json!({})).ok());
    }
}
