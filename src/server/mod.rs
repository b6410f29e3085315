//! The MCP handler.

mod reply;
pub mod stdio;

use std::sync::Arc;

use rmcp::{ErrorData, RoleServer, ServerHandler, model, service::RequestContext};

use crate::{
    calls::{Call, Gateway},
    tools::{self, Effect, Tool},
};

const INSTRUCTIONS: &str = "\
A task board that you share with other agents. The work loop: memo_read once; next_claim with \
full=true (task null means nothing to do); do the work; note what you did; then status review to \
hand it in, or complete. If you cannot finish, note why and release. To review: next_claim with \
stage=review and all_assignees=true, then complete or reject. New tasks need status=ready before \
anyone can claim them. A failure has error.code; send a call again only if error.retryable is true.";

type Context = RequestContext<RoleServer>;

#[derive(Clone)]
pub struct Handler {
    gateway: Arc<Gateway>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> model::ServerConfig {
        model::ServerConfig::new(model::ServerCapabilities::builder().enable_tools().build())
            .with_server_info(model::Implementation::new("tackboard", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<model::PaginatedRequestParams>,
        _: Context,
    ) -> Result<model::ListToolsResult, ErrorData> {
        Ok(model::ListToolsResult::with_all_items(tools::all().map(listing).collect()))
    }

    async fn call_tool(
        &self,
        request: model::CallToolRequestParams,
        context: Context,
    ) -> Result<model::CallToolResponse, ErrorData> {
        let tool = tools::all().find(|tool| tool.name == request.name).ok_or_else(|| {
            ErrorData::invalid_params(format!("Unknown tool {:.100}.", request.name), None)
        })?;
        let call =
            Call { tool, arguments: request.arguments.unwrap_or_default(), cancel: context.ct };
        let gateway = self.gateway.clone();
        let result = always_answered(async move { gateway.call(&call, reply::answered).await });
        Ok(result.await?.unwrap_or_else(reply::refused).into())
    }
}

/// rmcp sends no reply for a handler that panics, and the client would wait for ever.
async fn always_answered<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Result<T, ErrorData> {
    let message = "tackboard-mcp failed internally. The outcome of a write is unknown.";
    tokio::spawn(work).await.map_err(|_| ErrorData::internal_error(message, None))
}

fn listing(tool: &Tool) -> model::Tool {
    let hints = model::ToolAnnotations::new()
        .read_only(!tool.writes())
        .destructive(false)
        .idempotent(tool.effect != Effect::Write)
        .open_world(false);
    model::Tool::new(tool.name, tool.about, tool.schema()).with_title(tool.title).annotate(hints)
}

#[cfg(test)]
#[tokio::test]
#[allow(clippy::panic)]
async fn a_panic_becomes_an_error_reply() {
    let outcome = always_answered::<()>(async { panic!("a bug") }).await;
    assert_eq!(outcome.map_err(|error| error.code), Err(model::ErrorCode::INTERNAL_ERROR));
}
