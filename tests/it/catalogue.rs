use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::*;

const READS: [&str; 4] = ["memo_read", "list", "show", "board_brief"];
const WRITES: [&str; 8] =
    ["next_claim", "claim", "status", "reject", "note", "complete", "release", "create"];

pub const EVERYTHING: &[&str] = &["--toolsets=all", "--sub-agents", "--audit-log=audit"];

fn catalogue(flags: &[&str]) -> Value {
    Board::missing().client(flags).tools().into()
}

fn assert_generated(path: &str, expected: &str) {
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(in_repo(path), expected).unwrap();
    }
    let stored = std::fs::read_to_string(in_repo(path)).unwrap().replace("\r\n", "\n");
    assert!(stored == expected, "{path} has drifted: run UPDATE_SNAPSHOTS=1 cargo test catalogue");
}

#[test]
fn the_default_is_twelve_tools_with_their_hints() {
    let tools = catalogue(&[]);
    assert_eq!(each(&tools, "name"), [&READS[..], &WRITES].concat());
    for tool in tools.as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        let hints = json!({
            "readOnlyHint": READS.contains(&name),
            "destructiveHint": false,
            "idempotentHint": READS.contains(&name) || ["claim", "complete"].contains(&name),
            "openWorldHint": false,
        });
        assert_eq!(tool["annotations"], hints, "{name}");
    }
    let wire = Board::missing().client(&[]).request("tools/list", json!({})).to_string();
    assert!(wire.len() <= 6_500, "{}", wire.len());
}

#[test]
fn all_toolsets_stay_small_and_add_no_way_to_force() {
    let tools = catalogue(EVERYTHING);
    assert!(tools.to_string().len() < 28_000, "{}", tools.to_string().len());
    let named = |holds: fn(&Value) -> bool| -> Vec<_> {
        tools
            .as_array()
            .unwrap()
            .iter()
            .filter(|tool| holds(tool))
            .map(|tool| &tool["name"])
            .collect()
    };
    assert_eq!(
        named(|tool| tool["annotations"]["destructiveHint"] == true),
        ["update", "depend_remove", "amend"]
    );
    assert_eq!(
        named(|tool| tool["inputSchema"]["properties"]["force"].is_object()),
        ["claim", "status"]
    );
    assert_eq!(
        named(|tool| tool["inputSchema"]["properties"]["reason"].is_object()),
        ["claim", "status", "reject", "release", "verdict"]
    );
}

#[test]
fn find_and_next_wait_take_the_arguments_of_the_tools_that_they_extend() {
    let tools = catalogue(EVERYTHING);
    let arguments = |name: &str, apart_from: &[&str]| {
        let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
        let mut arguments = tool["inputSchema"]["properties"].as_object().unwrap().clone();
        apart_from.iter().for_each(|own| _ = arguments.remove(*own).unwrap());
        arguments
    };
    assert_eq!(
        arguments("find", &["text", "offset", "limit"]),
        arguments("list", &["full", "limit"])
    );
    assert_eq!(arguments("next_wait", &["timeout_s"]), arguments("next_claim", &[]));
}

fn assert_plain(schema: &Value) {
    let kind = schema["type"].as_str().unwrap();
    assert!(["string", "integer", "boolean", "array", "object"].contains(&kind), "{schema}");
    assert_eq!(
        [kind == "array", kind == "object"],
        ["items", "properties"].map(|key| schema[key].is_object())
    );
    let plain = ["type", "properties", "required", "items", "enum", "description"];
    assert!(
        schema.as_object().unwrap().keys().all(|key| plain.contains(&key.as_str())),
        "{schema}"
    );
    let properties = schema["properties"].as_object().into_iter().flat_map(|all| all.values());
    properties.chain(schema.get("items")).for_each(assert_plain);
}

#[test]
fn schemas_are_plain() {
    for tool in catalogue(&[EVERYTHING, &["--allow-board-admin", "--board=a=a.db"]].concat())
        .as_array()
        .unwrap()
    {
        assert!(tool["title"].is_string() && tool.get("outputSchema").is_none());
        assert!((10..2_000).contains(&tool["description"].as_str().unwrap().len()));
        assert_eq!(tool["inputSchema"]["type"], "object");
        assert_plain(&tool["inputSchema"]);
    }
}

#[test]
fn every_released_tool_keeps_its_arguments_types_and_hints() {
    let released: Vec<Value> =
        serde_json::from_slice(&std::fs::read(in_repo("fixtures/catalogue-0.1.json")).unwrap())
            .unwrap();
    let tools = catalogue(&["--toolsets=all", "--audit-log=audit"]);
    for old in released {
        let new =
            tools.as_array().unwrap().iter().find(|tool| tool["name"] == old["name"]).unwrap();
        let (old_schema, new_schema) = (&old["inputSchema"], &new["inputSchema"]);
        assert_eq!(
            [&old["annotations"], &old_schema["required"]],
            [&new["annotations"], &new_schema["required"]]
        );
        for (name, argument) in old_schema["properties"].as_object().unwrap() {
            let shape =
                |argument: &Value| ["type", "items", "enum"].map(|key| argument[key].clone());
            assert_eq!(
                shape(argument),
                shape(&new_schema["properties"][name]),
                "{} {name}",
                old["name"]
            );
        }
    }
}

#[test]
fn the_descriptions_warn_of_the_traps() {
    let traps = [
        "No default limit",
        "only the rows returned",
        "no sign of older",
        "2,048 bytes",
        "skips backlog",
        "task is null",
        "unless status is ready",
        "Omit for your own",
        "refused if needless",
    ];
    assert_mentions(&catalogue(&[]), &traps);
}

#[test]
fn tools_serves_only_those_named_and_each_lean_set_in_the_docs_is_small() {
    let docs = std::fs::read_to_string(in_repo("docs/team.md")).unwrap();
    for (role, max_bytes) in
        [("worker", 2_500), ("reviewer", 2_500), ("planner", 4_500), ("owner", 5_000)]
    {
        let row =
            docs.lines().find(|line| line.starts_with(&format!("| `{role}` | `--tools "))).unwrap();
        let names = row.split("--tools ").nth(1).unwrap().split('`').next().unwrap();
        let tools = catalogue(&["--role", role, "--tools", names]);
        assert_eq!(each(&tools, "name").len(), names.split(',').count(), "{role}");
        assert!(tools.to_string().len() <= max_bytes, "{role}: {}", tools.to_string().len());
    }
    let board = Board::missing();
    let response = board.client(&["--tools=take"]).request("tools/call", json!({"name": "show"}));
    assert_eq!(response["error"]["code"], -32602);
}

#[test]
fn the_snapshot_is_current() {
    let tools = catalogue(&["--toolsets=all", "--audit-log=audit"]);
    assert_generated("fixtures/catalogue.json", &format!("{tools:#}\n"));
}

#[test]
fn the_tool_reference_is_current() {
    let mut page = String::from(
        "# Tool reference\n\n\
         This page is generated from the tools' declarations, so each description is the text that \
         a model reads. Required arguments are in bold. [Calls and replies](calls.md) has the rules that all tools share.\n",
    );
    for flags in [
        &[][..],
        &["--toolsets", "plan"],
        &["--toolsets", "inspect"],
        &["--toolsets", "wait"],
        &["--toolsets", "team"],
        &["--board", "NAME=PATH"],
        &["--allow-board-admin"],
        &["--audit-log", "FILE"],
    ] {
        let (heading, known) = match flags {
            [] => ("The twelve".into(), 0),
            flags => (format!("With `{}`", flags.join(" ")), 12),
        };
        page += &format!("\n## {heading}\n");
        for tool in &catalogue(flags).as_array().unwrap()[known..] {
            describe(&mut page, tool).unwrap();
        }
    }
    assert_generated("docs/tools.md", &page);
}

fn describe(page: &mut String, tool: &Value) -> std::fmt::Result {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let effect = ["readOnlyHint", "destructiveHint", "idempotentHint"]
        .iter()
        .position(|hint| tool["annotations"][hint] == true)
        .map_or("Write", |at| ["Read", "Destructive write", "Idempotent write"][at]);
    writeln!(
        page,
        "\n### `{}`\n\n*{effect}.* {}",
        text(&tool["name"]),
        text(&tool["description"])
    )?;
    let schema = &tool["inputSchema"];
    let arguments = schema["properties"].as_object().unwrap();
    if !arguments.is_empty() {
        writeln!(page, "\n| Argument | Type | Meaning |\n|---|---|---|")?;
    }
    for (name, argument) in arguments {
        let required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let bold = if required { "**" } else { "" };
        let kind = argument["enum"].as_array().map_or(text(&argument["type"]), |choices| {
            choices.iter().map(|choice| format!("`{}`", text(choice))).collect::<Vec<_>>().join(" ")
        });
        writeln!(
            page,
            "| {bold}`{name}`{bold} | {kind} | {} |",
            argument["description"].as_str().unwrap_or_default()
        )?;
    }
    Ok(())
}
