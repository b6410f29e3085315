//! Each client's own format for a server.

use serde_json::{Map, Value, json};

use super::{
    client::Client::{self, *},
    snippet::{Snippet, remove},
};
use crate::settings::TOKEN_VARIABLE;

/// The keys that a new registration replaces. The rest of an entry, such as a timeout, is the user's.
const REPLACED: &str = "type command args url httpUrl bearer_token_env_var headers/Authorization";
const REPLACED_VARIABLES: [&str; 3] = ["TACKBOARD_DB", "TACKBOARD_AGENT", "TACK_CMD"];
/// A client may refuse an entry that has a key of the other transport.
const STDIO_ONLY: &str = "env environment env_vars envFile cwd";
const REMOTE_ONLY: &str = "headers http_headers env_http_headers oauth oauth_resource scopes";

/// `forwarded` names the variables that the server needs from the client's own environment.
pub fn stdio(
    client: Client,
    program: String,
    args: Vec<String>,
    mut env: Map<String, Value>,
    forwarded: &[String],
) -> Snippet {
    if client == Gemini {
        env.extend(forwarded.iter().map(|name| (name.clone(), format!("${{{name}}}").into())));
    }
    let server = match client {
        ClaudeCode | Cursor | Vscode => {
            json!({"type": "stdio", "command": program, "args": args, "env": env})
        }
        Codex if !forwarded.is_empty() => {
            json!({"command": program, "args": args, "env_vars": forwarded, "env": env})
        }
        ClaudeDesktop | Codex | Gemini => json!({"command": program, "args": args, "env": env}),
        Opencode => {
            let command = [vec![program], args].concat();
            json!({"type": "local", "command": command, "environment": env})
        }
    };
    entry(client, server, REMOTE_ONLY)
}

/// For a server at which the client signs in by itself.
pub fn with_oauth(client: Client, url: &str) -> Option<Snippet> {
    Some(entry(client, remote(client, url)?, STDIO_ONLY))
}

/// The token is never in the snippet.
pub fn with_token(client: Client, url: &str) -> Option<Snippet> {
    let mut server = remote(client, url)?;
    if client == Opencode {
        server["oauth"] = false.into();
    }
    let from = |opening| json!({"Authorization": format!("Bearer {opening}{TOKEN_VARIABLE}}}")});
    let (key, value) = match client {
        Codex => ("bearer_token_env_var", TOKEN_VARIABLE.into()),
        Cursor => ("headers", from("${env:")),
        Vscode => ("headers", from("${input:")),
        Opencode => ("headers", from("{env:")),
        _ => ("headers", from("${")),
    };
    server[key] = value;
    let mut snippet = entry(client, server, STDIO_ONLY);
    if client == Vscode {
        snippet.content["inputs"] = json!([
            {"type": "promptString", "id": TOKEN_VARIABLE, "description": "tackboard token", "password": true}
        ]);
    }
    Some(snippet)
}

/// `None` where the client's file takes no remote server.
fn remote(client: Client, url: &str) -> Option<Value> {
    Some(match client {
        ClaudeDesktop => return None,
        ClaudeCode | Vscode => json!({"type": "http", "url": url}),
        Cursor | Codex => json!({"url": url}),
        Gemini => json!({"httpUrl": url}),
        Opencode => json!({"type": "remote", "url": url}),
    })
}

pub fn servers_key(client: Client) -> &'static str {
    match client {
        ClaudeCode | ClaudeDesktop | Cursor | Gemini => "mcpServers",
        Vscode => "servers",
        Codex => "mcp_servers",
        Opencode => "mcp",
    }
}

fn entry(client: Client, server: Value, other_transport: &'static str) -> Snippet {
    let key = servers_key(client);
    let remove_old = move |settings: &mut Value| {
        let Some(server) = settings.pointer_mut(&format!("/{key}/tackboard")) else { return };
        for key in REPLACED.split(' ').chain(other_transport.split(' ')) {
            remove(server, &format!("/{key}"));
        }
        for name in REPLACED_VARIABLES {
            remove(server, &format!("/env/{name}"));
            remove(server, &format!("/environment/{name}"));
        }
        for (key, leftover) in [("oauth", json!(false)), ("headers", json!({}))] {
            if server.get(key) == Some(&leftover) {
                remove(server, &format!("/{key}"));
            }
        }
    };
    let content = json!({key: {"tackboard": server}});
    Snippet {
        content,
        file: client.servers_file(),
        remove_old: Box::new(remove_old),
        moved: vec![],
    }
}
