//! Each client's own format for a server, and for permission rules.

use serde_json::{Map, Value, json};

use self::Client::*;
use crate::settings::TOKEN_VARIABLE;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
    Opencode,
}

pub struct Snippet {
    pub content: Value,
    pub is_toml: bool,
    /// The file that it goes into.
    pub place: &'static str,
}

impl Client {
    pub fn stdio(self, program: String, args: Vec<String>, env: Map<String, Value>) -> Snippet {
        self.registration(match self {
            ClaudeCode | Cursor | Vscode => {
                json!({"type": "stdio", "command": program, "args": args, "env": env})
            }
            ClaudeDesktop | Codex | Gemini => json!({"command": program, "args": args, "env": env}),
            Opencode => {
                let command = [vec![program], args].concat();
                json!({"type": "local", "command": command, "environment": env})
            }
        })
    }

    /// The token is never in the snippet. `None` where the client's file takes no remote server.
    pub fn remote(self, url: &str) -> Option<Snippet> {
        let from =
            |opening: &str| json!({"Authorization": format!("Bearer {opening}{TOKEN_VARIABLE}}}")});
        let mut snippet = self.registration(match self {
            ClaudeDesktop => return None,
            ClaudeCode => json!({"type": "http", "url": url, "headers": from("${")}),
            Cursor => json!({"url": url, "headers": from("${env:")}),
            Vscode => json!({"type": "http", "url": url, "headers": from("${input:")}),
            Codex => json!({"url": url, "bearer_token_env_var": TOKEN_VARIABLE}),
            Gemini => json!({"httpUrl": url, "headers": from("${")}),
            Opencode => {
                json!({"type": "remote", "url": url, "oauth": false, "headers": from("{env:")})
            }
        });
        if self == Vscode {
            snippet.content["inputs"] = json!([
                {"type": "promptString", "id": TOKEN_VARIABLE, "description": "tackboard token", "password": true}
            ]);
        }
        Some(snippet)
    }

    fn registration(self, server: Value) -> Snippet {
        let (key, place) = match self {
            ClaudeCode => ("mcpServers", ".mcp.json in your project"),
            ClaudeDesktop => {
                ("mcpServers", "claude_desktop_config.json (Settings > Developer > Edit Config)")
            }
            Cursor => ("mcpServers", ".cursor/mcp.json, or ~/.cursor/mcp.json for all projects"),
            Vscode => ("servers", ".vscode/mcp.json"),
            Codex => ("mcp_servers", "~/.codex/config.toml"),
            Gemini => ("mcpServers", "~/.gemini/settings.json"),
            Opencode => ("mcp", "opencode.json"),
        };
        Snippet { content: json!({key: {"tackboard": server}}), is_toml: self == Codex, place }
    }

    /// `None` where the client keeps approvals in its own interface only.
    pub fn permissions(self, reads: &[&str], writes: &[&str]) -> Option<Snippet> {
        let named = |prefix: &str, tools: &[&str]| -> Vec<String> {
            tools.iter().map(|tool| format!("{prefix}{tool}")).collect()
        };
        let by_tool = |prefix: &str, read: Value, write: Value| -> Map<String, Value> {
            let rules = |tools, rule: Value| {
                named(prefix, tools).into_iter().map(move |tool| (tool, rule.clone()))
            };
            rules(reads, read).chain(rules(writes, write)).collect()
        };
        let (content, place) = match self {
            ClaudeDesktop | Vscode => return None,
            ClaudeCode => {
                let [allow, ask] = [reads, writes].map(|tools| named("mcp__tackboard__", tools));
                (json!({"permissions": {"allow": allow, "ask": ask}}), ".claude/settings.json")
            }
            Cursor => (
                json!({"mcpAllowlist": named("tackboard:", reads)}),
                "~/.cursor/permissions.json, which takes the place of the app's own MCP allowlist",
            ),
            Codex => {
                let mode = |mode| json!({"approval_mode": mode});
                let tools = by_tool("", mode("approve"), mode("prompt"));
                return Some(self.registration(json!({"tools": tools})));
            }
            Gemini => {
                let groups = [(reads, "allow"), (writes, "ask_user")].into_iter();
                let rules = groups.filter(|(tools, _)| !tools.is_empty()).map(|(tools, decision)| {
                    json!({"mcpName": "tackboard", "toolName": tools, "decision": decision, "priority": 200})
                });
                (json!({"rule": rules.collect::<Value>()}), "~/.gemini/policies/tackboard.toml")
            }
            Opencode => (
                json!({"permission": by_tool("tackboard_", "allow".into(), "ask".into())}),
                "opencode.json",
            ),
        };
        Some(Snippet { content, is_toml: self == Gemini, place })
    }
}
