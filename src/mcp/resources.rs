//! Resources, and the completion of task ids. Both call a read tool, so its guards apply.

use rmcp::{ErrorData, model};
use serde_json::{Map, Value};

use super::{Context, Handler, Reply, prompts::Prompt, tools, unknown};
use crate::{call::Gateway, error::Failure, guard::Caller, tack::Document, tools::values::task_id};

const JSON: &str = "application/json";
const TASK: &str = "tackboard://task/{id}";
const BOARD: &str = "?board=";

/// A resource that every board has, and the tool that reads it.
struct Fixed {
    uri: &'static str,
    name: &'static str,
    tool: &'static str,
    about: &'static str,
}

const FIXED: &[Fixed] = &[
    Fixed { uri: "tackboard://memo", name: "memo", tool: "memo_read", about: "The project memo" },
    Fixed {
        uri: "tackboard://board",
        name: "board",
        tool: "board_brief",
        about: "The board's counts by status",
    },
];

/// What follows a URI for each of the caller's boards: nothing for the default one.
fn board_suffixes(gateway: &Gateway, caller: &Caller) -> Vec<String> {
    let others = gateway.board_names(caller).into_iter().skip(1);
    [String::new()].into_iter().chain(others.map(|name| format!("{BOARD}{name}"))).collect()
}

pub fn list(gateway: &Gateway, caller: &Caller, context: &Context) -> Vec<model::Resource> {
    let mut resources = Vec::new();
    for suffix in board_suffixes(gateway, caller) {
        for Fixed { uri, name, tool, about } in FIXED {
            if gateway.offers(caller, tool, None) {
                let resource =
                    model::Resource::new(format!("{uri}{suffix}"), format!("{name}{suffix}"));
                resources.push(resource.with_description(*about).with_mime_type(JSON));
            }
        }
    }
    for extra in gateway.extras.all {
        resources.extend((extra.resources)(gateway, caller, context));
    }
    resources
}

pub fn templates(gateway: &Gateway, caller: &Caller) -> Vec<model::ResourceTemplate> {
    let listing = |suffix| {
        model::ResourceTemplate::new(format!("{TASK}{suffix}"), format!("task{suffix}"))
            .with_description("One task, with its newest notes")
            .with_mime_type(JSON)
    };
    let suffixes = board_suffixes(gateway, caller).into_iter();
    suffixes.filter(|_| gateway.offers(caller, "show", None)).map(listing).collect()
}

pub async fn read(
    handler: &Handler,
    uri: &str,
    context: &Context,
) -> Reply<model::ResourceContents> {
    let gateway = &handler.gateway;
    let caller = handler.request(context)?.caller;
    let mut extras = gateway.extras.all.iter();
    if let Some(contents) = extras.find_map(|extra| (extra.read_resource)(gateway, &caller, uri)) {
        return Ok(contents);
    }
    let (path, mut arguments) = without_board(uri);
    let tool = if let Some(id) = path.strip_prefix(TASK.trim_end_matches("{id}")) {
        arguments.insert("task_id".into(), decoded(id));
        "show"
    } else if let Some(fixed) = FIXED.iter().find(|fixed| fixed.uri == path) {
        fixed.tool
    } else {
        return Err(ErrorData::resource_not_found(format!("Unknown resource {uri:.100}."), None));
    };
    let document = read_tool(handler, tool, arguments, context).await?;
    Ok(model::ResourceContents::text(document.text, uri).with_mime_type(JSON))
}

pub async fn complete(
    handler: &Handler,
    asked: model::CompleteRequestParams,
    context: &Context,
) -> Reply<model::CompletionInfo> {
    let (path, mut arguments) = without_board(asked.r#ref.as_resource_uri().unwrap_or_default());
    let wants_id = match asked.r#ref.as_prompt_name() {
        Some(name) => {
            Prompt::named(name)?.argument == "task_id" && asked.argument.name == "task_id"
        }
        None if path == TASK => asked.argument.name == "id",
        None if FIXED.iter().any(|fixed| fixed.uri == path) => false,
        None => return Err(unknown("resource", path)),
    };
    let mut ids = Vec::new();
    if wants_id {
        arguments.insert("sort".into(), "id".into());
        let listing = read_tool(handler, "list", arguments, context).await?;
        let listing: Value = listing.parse().map_err(refusal)?;
        let typed = asked.argument.value.trim().to_uppercase();
        // With leading zeros it is the start of an id, and not a short form of one.
        let meant = task_id(&typed).filter(|_| !typed.starts_with("T-0"));
        let tasks = listing["tasks"].as_array().into_iter().flatten();
        let all = tasks.filter_map(|task| task["id"].as_str().map(String::from));
        ids.extend(all.filter(|id| id.contains(&typed) || meant.as_ref() == Some(id)));
    }
    let total = ids.len();
    ids.truncate(model::CompletionInfo::MAX_VALUES);
    let has_more = total > ids.len();
    model::CompletionInfo::with_pagination(ids, total.try_into().ok(), has_more)
        .map_err(|problem| ErrorData::internal_error(problem, None))
}

async fn read_tool(
    handler: &Handler,
    tool: &str,
    arguments: Map<String, Value>,
    context: &Context,
) -> Reply<Document> {
    let answer = tools::call(handler, tool, arguments, context, Ok).await?;
    let document = answer.map_err(refusal)?;
    if document.failed() {
        Err(protocol_error(document.parse().map_err(refusal)?))
    } else {
        Ok(document)
    }
}

/// Splits `?board=NAME` off a URI, and returns the name as a tool's `board` argument.
fn without_board(uri: &str) -> (&str, Map<String, Value>) {
    match uri.split_once(BOARD) {
        Some((path, board)) => (path, Map::from_iter([("board".into(), decoded(board))])),
        None => (uri, Map::new()),
    }
}

fn decoded(part: &str) -> Value {
    percent_encoding::percent_decode_str(part).decode_utf8_lossy().into()
}

fn refusal(failure: Failure) -> ErrorData {
    protocol_error(failure.envelope())
}

/// These requests have no `isError`, so the error document is sent as the JSON-RPC error's `data`.
fn protocol_error(envelope: Value) -> ErrorData {
    let code = match envelope["error"]["code"].as_str() {
        Some("not_found") => model::ErrorCode::RESOURCE_NOT_FOUND,
        Some("adapter_invalid_arguments" | "adapter_denied") => model::ErrorCode::INVALID_PARAMS,
        _ => model::ErrorCode::INTERNAL_ERROR,
    };
    let message = envelope["error"]["message"].as_str().unwrap_or("tack failed.").to_owned();
    ErrorData::new(code, message, Some(envelope))
}
