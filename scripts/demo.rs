//! A real MCP conversation with the server, on a scratch board. With `--ui`, the person's page.
//! With `--run`, scripted agents take a plan to merged code.

// The demo uses only part of what the tests do.
#![allow(dead_code)]

#[path = "../tests/it/support/client.rs"]
mod client;
#[path = "../tests/it/support/daemon.rs"]
mod daemon;
#[path = "../tests/it/support/install.rs"]
mod install;
mod page_demo;
mod run_demo;

use std::process::Command;

use client::Client;
use install::{in_repo, tack};
use serde_json::json;

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let board = scratch.path().join("demo.db");
    assert!(Command::new(tack()).arg("init").arg("--db").arg(&board).status()?.success());

    let cargo = |verb: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(in_repo("")).args([verb, "--quiet", "--bin=tackboard-mcp"]);
        // `cargo run` set these for us, and `ring` is rebuilt whenever they differ.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("CARGO_PKG_")) {
            cargo.env_remove(name);
        }
        cargo.env_remove("CARGO_MANIFEST_DIR");
        cargo
    };
    assert!(cargo("build").status()?.success());
    let server = |agent: &str| {
        let mut server = cargo("run");
        server.args(["--", "--agent", agent, "--db"]).arg(&board).arg("--tack-cmd").arg(tack());
        server
    };
    if std::env::args().any(|argument| argument == "--ui") {
        return page_demo::run(&board, server);
    }
    if std::env::args().any(|argument| argument == "--run") {
        return run_demo::run(&board, server);
    }
    let mut client = Client::start(&mut server("demo"));
    let tools = client.tools();
    let names: Vec<_> = tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
    println!("\n-> tools/list\n<- {}", names.join(" "));

    for (tool, arguments, refused) in [
        ("create", json!({"title": "Write the parser", "status": "ready"}), false),
        ("next_claim", json!({}), false),
        ("note", json!({"task_id": "T-000001", "text": "--help now works"}), false),
        ("complete", json!({"task_id": "T-000001"}), false),
        ("claim", json!({"task_id": "T-000001"}), true),
    ] {
        println!("\n-> {tool} {arguments}");
        let reply = client.call(tool, arguments);
        println!("<- {}{}", if reply.failed() { "(isError) " } else { "" }, reply.text());
        assert_eq!(reply.failed(), refused);
    }
    client.close_stdin();
    assert!(client.exit().success());
    Ok(())
}
