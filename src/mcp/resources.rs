//! Resources and their completion: each is a call to a read tool, under another name.

use rmcp::{ErrorData, model};
use serde_json::{Map, Value};

use super::{Context, Handler, Prompt, unknown};
use crate::{error::Failure, guard::Caller, tack::Document, tools::values::task_id};

const JSON: &str = "application/json";
const TASK: &str = "tackboard://task/{id}";
const BOARD: &str = "?board=";
/// The URI, the name, the tool behind it, and what it holds.
const FIXED: [[&str; 4]; 2] = [
    ["tackboard://memo", "memo", "memo_read", "The project memo"],
    ["tackboard://board", "board", "board_brief", "The board's counts by status"],
];

impl Handler {
    /// What follows a URI for each of the caller's boards: nothing for the default one.
    fn board_suffixes(&self, caller: &Caller) -> Vec<String> {
        let others = self.gateway.board_names(caller).into_iter().skip(1);
        [String::new()].into_iter().chain(others.map(|name| format!("{BOARD}{name}"))).collect()
    }

    pub(super) fn resources(&self, caller: &Caller) -> Vec<model::Resource> {
        let readable =
            FIXED.into_iter().filter(|[_, _, tool, _]| self.gateway.offers(caller, tool, None));
        let listing = |suffix: String| {
            readable.clone().map(move |[uri, name, _, about]| {
                let resource =
                    model::Resource::new(format!("{uri}{suffix}"), format!("{name}{suffix}"));
                resource.with_description(about).with_mime_type(JSON)
            })
        };
        self.board_suffixes(caller).into_iter().flat_map(listing).collect()
    }

    pub(super) fn templates(&self, caller: &Caller) -> Vec<model::ResourceTemplate> {
        let listing = |suffix| {
            model::ResourceTemplate::new(format!("{TASK}{suffix}"), format!("task{suffix}"))
                .with_description("One task, with its newest notes")
                .with_mime_type(JSON)
        };
        let suffixes = self.board_suffixes(caller).into_iter();
        suffixes.filter(|_| self.gateway.offers(caller, "show", None)).map(listing).collect()
    }

    pub(super) async fn read(
        &self,
        uri: &str,
        context: &Context,
    ) -> Result<model::ResourceContents, ErrorData> {
        let (path, mut arguments) = without_board(uri);
        let tool = if let Some(id) = path.strip_prefix(TASK.trim_end_matches("{id}")) {
            arguments.insert("task_id".into(), decoded(id));
            "show"
        } else {
            let fixed = FIXED.into_iter().find(|fixed| fixed[0] == path);
            fixed.ok_or_else(|| {
                ErrorData::resource_not_found(format!("Unknown resource {uri:.100}."), None)
            })?[2]
        };
        let document = self.document(tool, arguments, context).await?;
        Ok(model::ResourceContents::text(document.text, uri).with_mime_type(JSON))
    }

    pub(super) async fn completion(
        &self,
        asked: model::CompleteRequestParams,
        context: &Context,
    ) -> Result<model::CompletionInfo, ErrorData> {
        let (path, mut arguments) =
            without_board(asked.r#ref.as_resource_uri().unwrap_or_default());
        let wants_id = match asked.r#ref.as_prompt_name() {
            Some(name) => {
                [Prompt::named(name)?.argument[0], &asked.argument.name] == ["task_id"; 2]
            }
            None if path == TASK => asked.argument.name == "id",
            None if FIXED.iter().any(|fixed| fixed[0] == path) => false,
            None => return Err(unknown("resource", path)),
        };
        let mut ids = Vec::new();
        if wants_id {
            arguments.insert("sort".into(), "id".into());
            let listing = self
                .document("list", arguments, context)
                .await?
                .parse::<Value>()
                .map_err(refusal)?;
            let typed = asked.argument.value.trim().to_uppercase();
            // With leading zeros it is the start of an id, and not a short form of one.
            let meant = task_id(&typed).filter(|_| !typed.starts_with("T-0"));
            let all = listing["tasks"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|task| task["id"].as_str());
            ids.extend(
                all.filter(|id| id.contains(&typed) || meant.as_deref() == Some(id))
                    .map(String::from),
            );
        }
        let total = ids.len();
        ids.truncate(model::CompletionInfo::MAX_VALUES);
        let has_more = total > ids.len();
        model::CompletionInfo::with_pagination(ids, total.try_into().ok(), has_more)
            .map_err(|problem| ErrorData::internal_error(problem, None))
    }

    async fn document(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        context: &Context,
    ) -> Result<Document, ErrorData> {
        let answer = self.call(tool, arguments, context, Ok).await?;
        let document = answer.map_err(refusal)?;
        if document.failed() {
            Err(protocol_error(document.parse().map_err(refusal)?))
        } else {
            Ok(document)
        }
    }
}

/// The rest of the URI, and its board as a tool's argument.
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

/// These requests have no `isError`, so the error document travels as the error's data.
fn protocol_error(envelope: Value) -> ErrorData {
    let code = match envelope["error"]["code"].as_str() {
        Some("not_found") => model::ErrorCode::RESOURCE_NOT_FOUND,
        Some("adapter_invalid_arguments" | "adapter_denied") => model::ErrorCode::INVALID_PARAMS,
        _ => model::ErrorCode::INTERNAL_ERROR,
    };
    let message = envelope["error"]["message"].as_str().unwrap_or("tack failed.").to_owned();
    ErrorData::new(code, message, Some(envelope))
}
