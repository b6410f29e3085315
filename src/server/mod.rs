//! The MCP handler.

mod call;
mod prompts;
mod reply;
mod resources;
pub mod stdio;
mod unreadable;

use std::sync::Arc;

use rmcp::{ErrorData, RoleServer, ServerHandler, model, service::RequestContext};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::prompts::{DATA_NOT_ORDERS, PROMPTS};
use crate::{
    calls::{Gateway, Origin},
    tools::{Effect, Tool},
};

const WORK_LOOP: &str = "\
A task board that you share with other agents. The work loop: memo_read once; next_claim with \
full=true (task null means nothing to do); do the work; note what you did; then status review to \
hand it in, or complete. If you cannot finish, note why and release. To review: next_claim with \
stage=review and all_assignees=true, then complete or reject. New tasks need status=ready before \
anyone can claim them. Your role may lack some of these tools. \
A failure has error.code; send a call again only if error.retryable is true.";

type Context = RequestContext<RoleServer>;
type Page = Option<model::PaginatedRequestParams>;

#[derive(Clone)]
pub struct Handler {
    pub gateway: Arc<Gateway>,
    pub origin: Origin,
    pub over_http: bool,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> model::ServerConfig {
        let offered = model::ServerCapabilities::builder().enable_tools().enable_resources();
        model::ServerConfig::new(offered.enable_prompts().enable_completions().build())
            .with_server_info(model::Implementation::new("tackboard", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!("{WORK_LOOP} {DATA_NOT_ORDERS}"))
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<model::ListToolsResult, ErrorData> {
        let tools = self.gateway.tools_of(&self.origin.caller);
        Ok(model::ListToolsResult::with_all_items(tools.map(|tool| self.listing(tool)).collect()))
    }

    async fn call_tool(
        &self,
        request: model::CallToolRequestParams,
        context: Context,
    ) -> Result<model::CallToolResponse, ErrorData> {
        let arguments = request.arguments.unwrap_or_default();
        let result = self.call(&request.name, arguments, &context, reply::answered).await?;
        Ok(result.unwrap_or_else(reply::refused).into())
    }

    async fn list_resources(
        &self,
        _: Page,
        _: Context,
    ) -> Result<model::ListResourcesResult, ErrorData> {
        Ok(model::ListResourcesResult::with_all_items(self.resources()))
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        _: Context,
    ) -> Result<model::ListResourceTemplatesResult, ErrorData> {
        Ok(model::ListResourceTemplatesResult::with_all_items(self.templates()))
    }

    async fn read_resource(
        &self,
        request: model::ReadResourceRequestParams,
        context: Context,
    ) -> Result<model::ReadResourceResponse, ErrorData> {
        Ok(model::ReadResourceResult::new(vec![self.read(&request.uri, &context).await?]).into())
    }

    async fn complete(
        &self,
        request: model::CompleteRequestParams,
        context: Context,
    ) -> Result<model::CompleteResult, ErrorData> {
        self.completion(request, &context).await.map(model::CompleteResult::new)
    }

    async fn list_prompts(
        &self,
        _: Page,
        _: Context,
    ) -> Result<model::ListPromptsResult, ErrorData> {
        Ok(model::ListPromptsResult::with_all_items(
            PROMPTS.iter().map(|prompt| prompt.listing()).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: model::GetPromptRequestParams,
        _: Context,
    ) -> Result<model::GetPromptResponse, ErrorData> {
        let prompt = PROMPTS.iter().find(|prompt| prompt.name == request.name);
        let prompt = prompt.ok_or_else(|| unknown("prompt", &request.name))?;
        let subject = request.arguments.as_ref().and_then(|given| given.get(prompt.argument[0]));
        let text =
            prompt.text(subject.and_then(Value::as_str), |tool, status| self.offers(tool, status));
        Ok(model::GetPromptResult::new(vec![model::PromptMessage::new_text(
            model::Role::User,
            text,
        )])
        .into())
    }
}

impl Handler {
    /// For the local caller. `abort` ends every call, and `closing` only those that wait.
    pub fn new(
        gateway: Arc<Gateway>,
        abort: CancellationToken,
        closing: CancellationToken,
    ) -> Self {
        let origin =
            Origin { caller: gateway.guard.local.clone(), cancel: abort, leaving: closing };
        Self { gateway, origin, over_http: false }
    }

    fn offers(&self, tool: &str, status: Option<&str>) -> bool {
        let Gateway { catalogue, guard, .. } = &*self.gateway;
        catalogue
            .tool(tool)
            .is_some_and(|tool| guard.grants(&self.origin.caller, tool, status).is_ok())
    }

    fn listing(&self, tool: &Tool) -> model::Tool {
        let hints = model::ToolAnnotations::new()
            .read_only(!tool.writes())
            .destructive(tool.effect == Effect::Overwrite)
            .idempotent(tool.effect != Effect::Write)
            .open_world(false);
        let schema = self.gateway.catalogue.schema(tool);
        model::Tool::new(tool.name, tool.about, schema).with_title(tool.title).annotate(hints)
    }
}

fn unknown(kind: &str, name: &str) -> ErrorData {
    ErrorData::invalid_params(format!("Unknown {kind} `{name:.100}`."), None)
}
