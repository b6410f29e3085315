//! The page as an MCP App's resource. `chat.test.cjs` runs it.

use serde_json::{Value, json};

use crate::support::*;

const URI: &str = "ui://tackboard/page";

fn chat(board: &Board, flags: &[&str]) -> Client {
    chat_that_shows(board, flags, &["text/plain", "text/html;profile=mcp-app"])
}

fn chat_that_shows(board: &Board, flags: &[&str], types: &[&str]) -> Client {
    let mut hello = handshake();
    hello["capabilities"]["extensions"]["io.modelcontextprotocol/ui"] = json!({"mimeTypes": types});
    let mut client = Client::spawn(&mut board.server(flags));
    client.request("initialize", hello);
    client.notify("notifications/initialized", json!({}));
    client
}

fn lists(client: &mut Client) -> Value {
    json!([client.tools(), client.request("resources/list", json!({}))["result"]])
}

#[test]
fn inbox_carries_the_page_that_http_serves() {
    let board = Board::new();
    let mut client = chat(&board, &["--toolsets=team", "--role=worker"]);
    let mut tools = client.tools();
    tools.retain(|tool| !tool["_meta"].is_null());
    assert_eq!(each(&tools.clone().into(), "name"), ["inbox"]);
    assert_eq!(tools[0]["_meta"]["ui"]["resourceUri"], URI);
    let allowed = tools[0]["_meta"]["tackboard/tools"].as_array().unwrap();
    assert!(allowed.contains(&json!("note")) && !allowed.contains(&json!("approve")));
    assert!(each(&lists(&mut client)[1]["resources"], "uri").contains(&URI));

    let page = &client.request("resources/read", json!({"uri": URI}))["result"]["contents"][0];
    assert_eq!(page["mimeType"], "text/html;profile=mcp-app");
    let remote = board.remote(&["--no-auth", "--ui"]);
    assert!(page["text"] == *super::serving::get(&remote, &[]).body());
}

#[test]
fn other_clients_see_no_sign_of_it() {
    let board = Board::new();
    let flags = ["--toolsets=team"];
    for mut client in [board.client(&flags), chat_that_shows(&board, &flags, &["text/uri-list"])] {
        let lists = lists(&mut client).to_string();
        assert!(lists.contains("inbox") && !lists.contains("ui://") && !lists.contains("_meta"));
    }
}

#[test]
fn without_the_team_toolset_there_is_none() {
    let board = Board::new();
    let mut client = chat(&board, &[]);
    assert_eq!(lists(&mut client), lists(&mut board.client(&[])));
    assert!(client.request("resources/read", json!({"uri": URI}))["error"].is_object());
}
