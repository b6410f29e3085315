//! Two surprises that `--write` can hold: the file is shared, or it had another agent in it.

use std::process::Stdio;

use serde_json::Value;
use tokio::process::Command;

use super::{
    client::Client::{self, *},
    registration::servers_key,
    snippet::Snippet,
    user_rules::strings,
    write::read_or_null,
};
use crate::child::Child;

/// Warns if git would pass a project's file on to other people. `what` is personal in it.
pub async fn if_shared(client: Client, snippet: &Snippet, what: &str) {
    let git = async |words: &[&str]| {
        let mut git = Command::new("git");
        git.args(words).arg(&snippet.file);
        git.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Child::start(git).ok()?.wait().await.ok()?.code()
    };
    let file = snippet.file.display();
    if snippet.file.is_absolute() {
        // It is in the user's home.
    } else if git(&["ls-files", "--error-unmatch"]).await == Some(0) {
        say!(
            "warning: git tracks {file}, so a commit would share {what}. To keep that to yourself, \
             undo the change (`git restore -p {file}`) and {}",
            private_way(client, snippet)
        );
    } else if git(&["check-ignore"]).await == Some(1) {
        say!("{file} holds {what}; to keep it out of commits, add it to .git/info/exclude");
    }
}

fn private_way(client: Client, snippet: &Snippet) -> String {
    let server = &snippet.content[servers_key(client)]["tackboard"];
    if client == ClaudeCode && !server.is_null() {
        // Claude Code keeps rewriting the file that holds local servers, so we leave that to it.
        let server = server.to_string();
        return format!(
            "run: claude mcp add-json --scope local tackboard {}",
            shell_words::quote(&server)
        );
    }
    format!("merge what `config` prints without --write into {}", client.private_file().display())
}

/// The agent, role and board that the client's file registers now, in words.
pub fn registered_agent(client: Client) -> Option<String> {
    let settings = read_or_null(&client.servers_file());
    let server = &settings[servers_key(client)]["tackboard"];
    let words = [strings(&server["command"]), strings(&server["args"])].concat();
    let words: Vec<_> = words.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let setting = |name: &str, flag: &str, variable: &str| {
        let by_flag = words.iter().skip_while(|word| **word != flag).nth(1).copied();
        let variable = ["env", "environment"].map(|key| &server[key][variable]);
        let value = by_flag.or(variable.into_iter().find_map(Value::as_str))?;
        Some(format!("{name} {value:?}"))
    };
    server.get("command")?;
    let agent = setting("agent", "--agent", "TACKBOARD_AGENT");
    let agent = agent.unwrap_or("the registration with no name".into());
    let role = setting("role", "--role", "TACKBOARD_MCP_ROLE").unwrap_or("no role".into());
    let board = setting("board", "--db", "TACKBOARD_DB").map(|board| format!(", {board}"));
    Some(format!("{agent} ({role}{})", board.unwrap_or_default()))
}

pub fn if_replaced(client: Client, before: Option<String>) {
    let Some(old) = before.filter(|old| Some(old) != registered_agent(client).as_ref()) else {
        return;
    };
    let own_folder = |variable| {
        format!(
            "To have both, give each a folder of its own in {variable}, both for `config` and \
             when you start the client"
        )
    };
    let for_both = match client {
        Codex => own_folder("CODEX_HOME"),
        Gemini => own_folder("GEMINI_CLI_HOME"),
        ClaudeDesktop => {
            "To have both, rename this entry there, and run `config` for the other".into()
        }
        _ => "To have both, give each a git worktree or folder of its own, and run `config` there"
            .into(),
    };
    say!("this replaced {old}, since the file has one `tackboard` entry. {for_both}");
}
