//! Each client's own format for permission rules.

use serde_json::{Map, Value, json};

use super::{
    client::Client::{self, *},
    snippet::{Snippet, remove},
};

const GEMINI_PRIORITY: u32 = 200;

/// Rules that let `allowed` run and ask before `asked`. They replace those for any `known` tool.
pub fn rules(client: Client, allowed: &[&str], asked: &[&str], known: &[&str]) -> Option<Snippet> {
    let file = client.rules_file()?;
    let prefix = match client {
        ClaudeCode => "mcp__tackboard__",
        Cursor => "tackboard:",
        Gemini => "mcp_tackboard_",
        Opencode => "tackboard_",
        _ => "",
    };
    let [allowed, asked, known] = [allowed, asked, known]
        .map(|tools| tools.iter().map(|tool| format!("{prefix}{tool}")).collect::<Vec<_>>());
    let by_tool = |allow: Value, ask: Value| -> Map<String, Value> {
        let allowed = allowed.iter().map(|tool| (tool.clone(), allow.clone()));
        allowed.chain(asked.iter().map(|tool| (tool.clone(), ask.clone()))).collect()
    };
    let content = match client {
        ClaudeDesktop | Vscode => return None,
        ClaudeCode => json!({"permissions": {"allow": allowed, "ask": asked}}),
        Cursor => json!({"mcpAllowlist": allowed}),
        Codex => {
            let mode = |mode| json!({"approval_mode": mode});
            json!({"mcp_servers": {"tackboard": {"tools": by_tool(mode("approve"), mode("prompt"))}}})
        }
        // With `mcpName` and short names, Gemini takes `show` for a misspelt tool of its own.
        Gemini => {
            let groups = [(&allowed, "allow"), (&asked, "ask_user")].into_iter();
            let rules = groups.filter(|(tools, _)| !tools.is_empty()).map(|(tools, decision)| {
                json!({"toolName": tools, "decision": decision, "priority": GEMINI_PRIORITY})
            });
            json!({"rule": rules.collect::<Value>()})
        }
        Opencode => json!({"permission": by_tool("allow".into(), "ask".into())}),
    };
    let wanted = content.clone();
    let make_room = move |settings: &mut Value| match client {
        Codex => clear_codex(settings, &known),
        Opencode => clear_opencode(settings, &known),
        _ => clear_lists(settings, &wanted, &known),
    };
    Some(Snippet { content, file, make_room: Box::new(make_room) })
}

fn clear_codex(settings: &mut Value, known: &[String]) {
    for tool in known {
        let tool = format!("/mcp_servers/tackboard/tools/{tool}");
        remove(settings, &format!("{tool}/approval_mode"));
        if settings.pointer(&tool) == Some(&json!({})) {
            remove(settings, &tool);
        }
    }
}

fn clear_opencode(settings: &mut Value, known: &[String]) {
    match settings.get_mut("permission") {
        Some(Value::Object(rules)) => {
            rules.retain(|tool, rule| !known.contains(tool) || rule == "deny");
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
            settings.iter_mut().for_each(|(key, inner)| clear_lists(inner, &wanted[key], known));
        }
        _ => {}
    }
}

/// A tool's name, or a Gemini rule as this or an earlier version prints it.
fn is_ours(rule: &Value, known: &[String]) -> bool {
    let is_known = |tool: &Value| known.iter().any(|known| tool == known);
    let Some(tools) = rule["toolName"].as_array() else { return is_known(rule) };
    rule["priority"] == GEMINI_PRIORITY
        && rule["decision"] != "deny"
        && rule["argsPattern"].is_null()
        && (rule["mcpName"] == "tackboard" || tools.iter().all(is_known))
}
