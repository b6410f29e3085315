//! `config --permissions` beside the rules that the user already has.

use serde_json::{Value, json};

use super::{
    agents::{Agent, in_each_agent},
    home::Home,
};
use crate::support::*;

const FLAGS: [&str; 3] = ["--url=https://board.example.com", "--permissions", "--unattended"];
const OPENCODES_OWN: &str = "~/.config/opencode/opencode.json";
const GEMINI_DENIES: &str =
    "[[rule]]\nmcpName = 'tackboard'\ntoolName = 'complete'\ndecision = 'deny'\npriority = 100\n";

/// Has `config` write beside each set of rules, and checks `decide`'s reading of the result.
fn check_opencode(decide: fn(&Home) -> Vec<(String, String)>) {
    let board = Board::missing();
    let rules = |rules: Value| json!({"permission": rules});
    let deny = rules(json!({"tackboard_comp*": "deny"}));
    for (users, projects, claim, complete) in [
        (json!({}), deny.clone(), "allow", "deny"),
        (deny, json!({}), "allow", "deny"),
        (json!({}), json!({"tools": {"tackboard_comp*": false}}), "allow", "deny"),
        // As the first release left it.
        (
            json!({}),
            rules(json!({"*_complet?": "deny", "tackboard_complete": "allow"})),
            "allow",
            "deny",
        ),
        (json!({}), rules(json!({"tackboard_claim": "ask", "*": "ask"})), "allow", "allow"),
        (json!({}), rules(json!({"tackboard_claim": "allow", "*": "ask"})), "allow", "allow"),
        (json!({}), rules(json!({"*": "deny", "tackboard_claim": "ask"})), "allow", "deny"),
        (json!({}), rules(json!({"*": "deny", "tackboard_*": "ask"})), "allow", "allow"),
        (json!({}), rules(json!({"tackboard_claim": "allow", "*": "deny"})), "deny", "deny"),
        (json!({}), rules(json!({"tackboard_comp*": "deny", "*": "ask"})), "allow", "ask"),
    ] {
        let home = Home::new(&board);
        home.put(OPENCODES_OWN, users.to_string());
        home.put("opencode.json", format!("{projects:#}"));
        let said = home.write("opencode", &FLAGS);
        let says = |words| said.lines().any(|it| it.contains(words) && it.contains("_complete"));
        let told = [says("holds"), says("has no effect")];
        assert_eq!(told, [complete == "deny", complete == "ask"], "{projects}: {said}");
        assert!(!home.write("opencode", &FLAGS).contains("wrote"), "{projects}");
        let rules = decide(&home);
        let decision = |tool| {
            let matches = |pattern| wildmatch::WildMatch::new(pattern).matches(tool);
            rules
                .iter()
                .rfind(|(pattern, _)| matches(pattern))
                .map_or("allow", |(_, action)| action)
        };
        let decisions = ["tackboard_claim", "tackboard_complete"].map(decision);
        assert_eq!(decisions, [claim, complete], "{projects}");
    }
}

#[test]
fn in_opencodes_files_a_deny_holds_and_our_rules_come_last() {
    check_opencode(|home| {
        let files = [OPENCODES_OWN, "opencode.json"].map(|file| home.settings(file));
        let sections = files.iter().flat_map(|file| [&file["tools"], &file["permission"]]);
        let rules = sections.filter_map(Value::as_object).flatten();
        rules.map(|(tool, rule)| (tool.clone(), rule.as_str().unwrap_or("deny").into())).collect()
    });
}

#[test]
#[ignore = "needs the peers that .ci/run installs"]
fn the_real_opencode_reads_them_so() {
    check_opencode(|home| {
        let output = home.real_client("opencode").args(["debug", "agent", "build"]).output();
        let agent: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        let [patterns, actions] =
            ["permission", "action"].map(|key| each(&agent["permission"], key));
        patterns.into_iter().map(String::from).zip(actions.into_iter().map(String::from)).collect()
    });
}

#[test]
fn in_the_other_clients_a_denied_tool_gets_no_rule_and_the_output_says_so() {
    let board = Board::missing();
    let (claude, gemini) = (".claude/settings.json", "~/.gemini/policies/tackboard.toml");
    let claude_denies = r#"{"permissions": {"deny": ["mcp__tackboard__comp*"]}}"#;
    let excluded = r#"{"mcpServers": {"tackboard": {"excludeTools": ["complete"]}}}"#;
    let codex = "~/.codex/config.toml";
    let codex_denies = "[mcp_servers.tackboard]\ndisabled_tools = ['complete']\n\
                        default_tools_approval_mode = 'prompt'\n";
    for (client, file, text, ours) in [
        ("claude-code", claude, claude_denies, claude),
        ("claude-code", "~/.claude/settings.json", claude_denies, claude),
        ("gemini", "~/.gemini/policies/mine.toml", GEMINI_DENIES, gemini),
        ("gemini", "~/.gemini/settings.json", excluded, gemini),
        ("codex", codex, codex_denies, codex),
    ] {
        let home = Home::new(&board);
        home.put(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        let said = home.write(client, &FLAGS);
        assert_mentions(&said, &["your deny rule", file.trim_start_matches('~'), "complete"]);
        let written = home.text(ours).replace("['complete']", "");
        assert!(written.contains("claim") && !written.contains("complete"), "{written}");
    }
}

#[test]
fn a_file_of_rules_that_cannot_be_read_is_named() {
    let board = Board::missing();
    let home = Home::new(&board);
    home.put("~/.gemini/policies/mine.toml", GEMINI_DENIES.replace("decision ", "decision\u{a0}"));
    assert_mentions(&home.write("gemini", &FLAGS), &["mine.toml is not heeded", "line 4"]);
}

#[test]
fn an_ask_rule_that_outranks_ours_is_named() {
    let board = Board::missing();
    let asks = "[[rule]]\nmcpName = '*'\ndecision = 'ask_user'\npriority = ";
    for (client, file, text, outranks) in [
        (
            "claude-code",
            ".claude/settings.json",
            r#"{"permissions": {"ask": ["mcp__tackboard"]}}"#,
            true,
        ),
        ("gemini", "~/.gemini/policies/mine.toml", &format!("{asks}300"), true),
        ("gemini", "~/.gemini/policies/mine.toml", &format!("{asks}10"), false),
    ] {
        let home = Home::new(&board);
        home.put(file, text);
        assert_eq!(home.write(client, &FLAGS).contains("will still ask"), outranks, "{text}");
    }
}

in_each_agent!(the_real_client_keeps_to_the_deny);
fn the_real_client_keeps_to_the_deny(agent: Agent) {
    let board = Board::with_tasks(1);
    let session = agent.registered(&board, &[]);
    let home = &session.home;
    let client = match agent {
        Agent::ClaudeCode => {
            let deny = r#"{"permissions": {"deny": ["mcp__tackboard__comp*"]}}"#;
            home.put(".claude/settings.local.json", deny);
            "claude-code"
        }
        Agent::Codex => {
            let (file, table) = ("~/.codex/config.toml", "[mcp_servers.tackboard]\n");
            let denying = format!("{table}disabled_tools = ['complete']\n");
            home.put(file, home.text(file).replace(table, &denying));
            "codex"
        }
        Agent::Gemini => {
            home.put("~/.gemini/policies/mine.toml", GEMINI_DENIES);
            "gemini"
        }
    };
    assert_mentions(&home.write(client, &FLAGS[1..]), &["your deny rule"]);
    let task = json!({"task_id": "T-000001"});
    session.run(&[("claim", task.clone()), ("complete", task)]);
    assert_eq!(board.tack(&["show", "T-000001"])["task"]["status"], "in_progress");
}

#[test]
fn a_second_config_removes_the_ask_rules_of_the_first_release() {
    let board = Board::missing();
    let home = Home::new(&board);
    let ask = ["mcp__tackboard__claim", "Bash(rm *)", "mcp__tackboard__note"];
    home.put(".claude/settings.json", json!({"permissions": {"ask": ask}}).to_string());
    home.write("claude-code", &FLAGS[..2]);
    assert_eq!(home.settings(".claude/settings.json")["permissions"]["ask"], json!(["Bash(rm *)"]));

    let policy = "~/.gemini/policies/tackboard.toml";
    home.copy("gemini-policy.toml", policy);
    home.write("gemini", &FLAGS[..2]);
    assert_eq!(each(&home.settings(policy)["rule"], "decision"), ["allow", "deny"]);
}

in_each_agent!(the_users_choice_not_to_be_asked_again_holds);
fn the_users_choice_not_to_be_asked_again_holds(agent: Agent) {
    let board = Board::with_tasks(1);
    let session = agent.registered(&board, &["--permissions"]);
    let home = &session.home;
    match agent {
        Agent::ClaudeCode => {
            let allow = r#"{"permissions": {"allow": ["mcp__tackboard__claim"]}}"#;
            home.put(".claude/settings.local.json", allow);
        }
        Agent::Codex => {
            let (file, rule) = ("~/.codex/config.toml", "tools.claim]\napproval_mode = ");
            let [asking, allowing] = ["prompt", "approve"].map(|mode| format!("{rule}{mode:?}"));
            home.put(file, home.text(file).replace(&asking, &allowing));
        }
        Agent::Gemini => {
            let allow = GEMINI_DENIES.replace("complete", "claim").replace("deny", "allow");
            home.put("~/.gemini/policies/auto-saved.toml", allow);
        }
    }
    let task = json!({"task_id": "T-000001"});
    session.run(&[("claim", task.clone()), ("complete", task)]);
    assert_eq!(board.tack(&["show", "T-000001"])["task"]["status"], "in_progress");
}
