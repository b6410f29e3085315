//! Each client's own format for permission rules.

use std::path::Path;

use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use super::{
    client::Client::{self, *},
    snippet::{Snippet, remove},
    user_rules::{self, Effect, GEMINI_PRIORITY, UserRule, is_opencode_deny, is_ours},
    write::read_or_null,
};
use crate::tools::{self, ToolInfo};

/// Rules that let `allowed` run and ask before `asked`. They replace those for any `known` tool.
///
/// A tool that the user denies gets no rule. Nor does one that the client treats so by default,
/// since such a rule would outrank the user's own later choice, as of "don't ask again".
pub fn rules(
    client: Client,
    allowed: &[ToolInfo],
    asked: &[ToolInfo],
    known: &[ToolInfo],
) -> Option<Snippet> {
    let file = client.rules_file()?;
    let names = |tools: &[ToolInfo]| Vec::from_iter(tools.iter().map(|it| name_in(client, it)));
    let by_default = |answer: Answer| {
        let tools = known.iter().filter(|tool| default_answer(client, tool, &file) == Some(answer));
        Vec::from_iter(tools.map(|tool| name_in(client, tool)))
    };
    let [allowed_anyway, asked_anyway] = [Answer::Allow, Answer::Ask].map(by_default);
    let [mut allowed, mut asked, known] = [allowed, asked, known].map(names);
    give_way(&user_rules::read(client, &file, &known), &mut allowed, &mut asked);
    allowed.retain(|tool| !allowed_anyway.contains(tool));
    asked.retain(|tool| !asked_anyway.contains(tool));

    let by_tool = |allow: Value, ask: Value| -> Map<String, Value> {
        let allowed = allowed.iter().map(|tool| (tool.clone(), allow.clone()));
        allowed.chain(asked.iter().map(|tool| (tool.clone(), ask.clone()))).collect()
    };
    let content = match client {
        ClaudeDesktop | Vscode => return None,
        ClaudeCode => json!({"permissions": {"allow": allowed}}),
        Cursor => json!({"mcpAllowlist": allowed}),
        Codex | Gemini if allowed.is_empty() && asked.is_empty() => json!({}),
        Codex => {
            let mode = |mode| json!({"approval_mode": mode});
            json!({"mcp_servers": {"tackboard": {"tools": by_tool(mode("approve"), mode("prompt"))}}})
        }
        // With `mcpName` and short names, Gemini takes `show` for a misspelt tool of its own.
        Gemini => {
            json!({"rule": [{"toolName": allowed, "decision": "allow", "priority": GEMINI_PRIORITY}]})
        }
        Opencode => json!({"permission": by_tool("allow".into(), "ask".into())}),
    };
    let mut wanted = content.clone();
    // Our old rules must also leave the lists that get no new one.
    match client {
        ClaudeCode => wanted["permissions"]["ask"] = json!([]),
        Gemini if allowed.is_empty() => wanted["rule"] = json!([]),
        _ => {}
    }
    let moved = if client == Opencode { outranked(&read_or_null(&file), &known) } else { vec![] };
    let remove_old = move |settings: &mut Value| match client {
        Codex => clear_codex(settings, &known),
        Opencode => clear_opencode(settings, &known),
        _ => clear_lists(settings, &wanted, &known),
    };
    Some(Snippet { content, file, remove_old: Box::new(remove_old), moved })
}

fn name_in(client: Client, tool: &ToolInfo) -> String {
    let prefix = match client {
        ClaudeCode => "mcp__tackboard__",
        Cursor => "tackboard:",
        Gemini => "mcp_tackboard_",
        Opencode => "tackboard_",
        _ => "",
    };
    format!("{prefix}{}", tool.name)
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Allow,
    Ask,
}

/// What the client does about a tool for which we write no rule. `None` if the user has changed that.
fn default_answer(client: Client, tool: &ToolInfo, own_file: &Path) -> Option<Answer> {
    match client {
        Codex | Opencode
            if user_rules::changes_default(client, own_file, &name_in(client, tool)) =>
        {
            None
        }
        // Codex goes by a tool's hints, and asks only before a destructive one.
        Codex if tool.effect == tools::Effect::Overwrite => Some(Answer::Ask),
        Codex | Opencode => Some(Answer::Allow),
        ClaudeCode | ClaudeDesktop | Cursor | Vscode | Gemini => Some(Answer::Ask),
    }
}

/// Takes out the tools that the user denies, and says where a rule of theirs decides.
fn give_way(rules: &[UserRule], allowed: &mut Vec<String>, asked: &mut Vec<String>) {
    for (index, rule) in rules.iter().enumerate() {
        let decides = |tool: &str| rules.iter().rposition(|rule| rule.matches(tool)) == Some(index);
        let (kind, result) = match rule.effect {
            Effect::Denies => ("deny", "holds, so no rule is added for"),
            Effect::OverriddenDeny => {
                ("deny", r#"has no effect until it comes after "*"; no rule is added for"#)
            }
            Effect::AlwaysAsks => ("ask", "holds, so the client will still ask before"),
            Effect::Yields => continue,
        };
        let tools: Vec<_> = if rule.effect == Effect::AlwaysAsks {
            allowed.iter().filter(|tool| decides(tool)).cloned().collect()
        } else {
            let lists = [&mut *allowed, &mut *asked].into_iter();
            lists.flat_map(|tools| tools.extract_if(.., |tool| decides(tool))).collect()
        };
        if !tools.is_empty() {
            let pattern = &rule.pattern;
            let file = rule.file.display();
            let tools = tools.join(", ");
            say!("your {kind} rule {pattern:?} in {file} {result} {tools}");
        }
    }
}

/// opencode takes the last rule that matches, so one of ours counts only after any such wildcard.
fn outranked(settings: &Value, known: &[String]) -> Vec<String> {
    let rules = Vec::from_iter(settings["permission"].as_object().into_iter().flatten());
    let outranked = rules.iter().enumerate().filter(|(index, (tool, rule))| {
        let mut later = rules[index + 1..].iter().map(|(pattern, _)| WildMatch::new(pattern));
        known.contains(tool) && !is_opencode_deny(rule) && later.any(|later| later.matches(tool))
    });
    outranked.map(|(_, (tool, _))| format!("/permission/{tool}")).collect()
}

fn clear_codex(settings: &mut Value, known: &[String]) {
    let tools = "/mcp_servers/tackboard/tools";
    let remove_if_empty = |settings: &mut Value, table: &str| {
        if settings.pointer(table) == Some(&json!({})) {
            remove(settings, table);
        }
    };
    for tool in known {
        remove(settings, &format!("{tools}/{tool}/approval_mode"));
        remove_if_empty(settings, &format!("{tools}/{tool}"));
    }
    remove_if_empty(settings, tools);
}

fn clear_opencode(settings: &mut Value, known: &[String]) {
    match settings.get_mut("permission") {
        Some(Value::Object(rules)) => {
            rules.retain(|tool, rule| !known.contains(tool) || is_opencode_deny(rule));
        }
        Some(for_all @ Value::String(_)) => *for_all = json!({"*": for_all}),
        _ => {}
    }
}

/// A rule that is still wanted keeps its place in its list.
fn clear_lists(settings: &mut Value, wanted: &Value, known: &[String]) {
    match (settings, wanted) {
        (Value::Array(rules), Value::Array(wanted)) => {
            rules.retain(|rule| wanted.contains(rule) || !is_ours(rule, known));
        }
        (Value::Object(settings), _) => {
            for (key, inner) in settings {
                clear_lists(inner, &wanted[key], known);
            }
        }
        _ => {}
    }
}
