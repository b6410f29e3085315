//! Resources and their completion: each is a call to a read tool, under another name.

use rmcp::{ErrorData, model};
use serde_json::{Map, Value};

use super::{Context, Handler};
use crate::{calls::Listing, error::Failure, tack::Document};

const JSON: &str = "application/json";
const TASK: &str = "tackboard://task/{id}";
/// The URI, the name, the tool behind it, and what it holds.
const FIXED: [[&str; 4]; 2] = [
    ["tackboard://memo", "memo", "memo_read", "The project memo"],
    ["tackboard://board", "board", "board_brief", "The board's counts by status"],
];

impl Handler {
    pub(super) fn resources(&self) -> Vec<model::Resource> {
        let readable = FIXED.into_iter().filter(|[_, _, tool, _]| self.offers(tool, None));
        let listing = |[uri, name, _, about]: [&str; 4]| {
            model::Resource::new(uri, name).with_description(about).with_mime_type(JSON)
        };
        readable.map(listing).collect()
    }

    pub(super) fn templates(&self) -> Vec<model::ResourceTemplate> {
        let task = model::ResourceTemplate::new(TASK, "task")
            .with_description("One task, with its newest notes")
            .with_mime_type(JSON);
        self.offers("show", None).then_some(task).into_iter().collect()
    }

    pub(super) async fn read(
        &self,
        uri: &str,
        context: &Context,
    ) -> Result<model::ResourceContents, ErrorData> {
        let mut arguments = Map::new();
        let tool = if let Some(id) = uri.strip_prefix(TASK.trim_end_matches("{id}")) {
            arguments.insert("task_id".into(), id.into());
            "show"
        } else {
            let fixed = FIXED.into_iter().find(|fixed| fixed[0] == uri);
            fixed.ok_or_else(|| {
                ErrorData::resource_not_found(format!("Unknown resource {uri:.100}."), None)
            })?[2]
        };
        let document = self.document(tool, arguments, context).await?;
        Ok(model::ResourceContents::text(document.text, uri).with_mime_type(JSON))
    }

    pub(super) async fn completion(
        &self,
        request: model::CompleteRequestParams,
        context: &Context,
    ) -> Result<model::CompletionInfo, ErrorData> {
        let wants_id = match request.argument.name.as_str() {
            "id" => request.r#ref.as_resource_uri() == Some(TASK),
            name => name == "task_id" && request.r#ref.as_prompt_name().is_some(),
        };
        let mut ids = Vec::new();
        if wants_id {
            let by_id = Map::from_iter([("sort".into(), "id".into())]);
            let listing = self.document("list", by_id, context).await?.parse::<Listing>();
            let typed = request.argument.value.trim().to_uppercase();
            let all = listing.map_err(refusal)?.tasks.into_iter().map(|task| task.id);
            ids.extend(all.filter(|id| id.contains(&typed)));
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
        let answer = self.call(tool, arguments, context, |answer| Ok(answer.document)).await?;
        let document = answer.map_err(refusal)?;
        if document.failed() {
            Err(protocol_error(document.parse().map_err(refusal)?))
        } else {
            Ok(document)
        }
    }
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
