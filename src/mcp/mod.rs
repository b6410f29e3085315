//! The MCP handler, which every transport shares. rmcp calls one method of it for each request.

mod naming;
mod prompts;
mod resources;
pub mod stdio;
mod tools;
pub mod wire;

use std::sync::Arc;

use rmcp::{ErrorData, ServerHandler, model::*};

use crate::call::{Context, Gateway, Request};

type Reply<T> = Result<T, ErrorData>;
type Page = Option<PaginatedRequestParams>;
type Identify = dyn Fn(&Context) -> Option<Request> + Send + Sync;

#[derive(Clone)]
pub struct Handler {
    gateway: Arc<Gateway>,
    identify: Arc<Identify>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let offered = ServerCapabilities::builder().enable_tools().enable_resources();
        ServerConfig::new(offered.enable_prompts().enable_completions().build())
            .with_server_info(Implementation::new("tackboard", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        asked: InitializeRequestParams,
        context: Context,
    ) -> Reply<InitializeResult> {
        context.peer.set_peer_info(asked.clone());
        Ok(self.negotiate_initialize(&asked)?.with_instructions(self.instructions(&context)?))
    }

    async fn discover(&self, context: Context) -> Reply<DiscoverResult> {
        let info = self.get_info().with_instructions(self.instructions(&context)?);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_tools(&self, page: Page, context: Context) -> Reply<ListToolsResult> {
        let request = self.first_page(page, &context)?;
        let offered = self.gateway.tools_of(&request.caller);
        let listings = offered.map(|tool| tools::listing(&self.gateway, tool, &request, &context));
        Ok(ListToolsResult::with_all_items(listings.collect()))
    }

    async fn call_tool(
        &self,
        asked: CallToolRequestParams,
        context: Context,
    ) -> Reply<CallToolResponse> {
        let hides_advice = tools::hides_advice(&context);
        let to_reply = move |document| tools::reply(document, hides_advice);
        let arguments = asked.arguments.unwrap_or_default();
        let result = tools::call(self, &asked.name, arguments, &context, to_reply).await?;
        Ok(result.unwrap_or_else(tools::failure_reply).into())
    }

    async fn list_resources(&self, page: Page, context: Context) -> Reply<ListResourcesResult> {
        let caller = self.first_page(page, &context)?.caller;
        Ok(ListResourcesResult::with_all_items(resources::list(&self.gateway, &caller, &context)))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        context: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        let templates =
            resources::templates(&self.gateway, &self.first_page(page, &context)?.caller);
        Ok(ListResourceTemplatesResult::with_all_items(templates))
    }

    async fn read_resource(
        &self,
        asked: ReadResourceRequestParams,
        context: Context,
    ) -> Reply<ReadResourceResponse> {
        Ok(ReadResourceResult::new(vec![resources::read(self, &asked.uri, &context).await?]).into())
    }

    async fn complete(
        &self,
        asked: CompleteRequestParams,
        context: Context,
    ) -> Reply<CompleteResult> {
        resources::complete(self, asked, &context).await.map(CompleteResult::new)
    }

    async fn list_prompts(&self, page: Page, context: Context) -> Reply<ListPromptsResult> {
        self.first_page(page, &context).map(|_| ListPromptsResult::with_all_items(prompts::list()))
    }

    async fn get_prompt(
        &self,
        asked: GetPromptRequestParams,
        context: Context,
    ) -> Reply<GetPromptResponse> {
        prompts::get(&self.gateway, &self.request(&context)?.caller, asked).await.map(Into::into)
    }
}

impl Handler {
    /// `identify` comes from the transport, and says who sent a message.
    pub fn new(
        gateway: Arc<Gateway>,
        identify: impl Fn(&Context) -> Option<Request> + Send + Sync + 'static,
    ) -> Self {
        Self { gateway, identify: Arc::new(identify) }
    }

    fn request(&self, context: &Context) -> Reply<Request> {
        (self.identify)(context)
            .ok_or_else(|| ErrorData::internal_error("The caller is unknown.", None))
    }

    /// Every list fits on one page, so the server issues no cursor and refuses any.
    fn first_page(&self, page: Page, context: &Context) -> Reply<Request> {
        match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => Err(unknown("cursor", &cursor)),
            None => self.request(context),
        }
    }

    fn instructions(&self, context: &Context) -> Reply<String> {
        Ok(prompts::instructions(&self.gateway, &self.request(context)?.caller))
    }
}

fn unknown(kind: &str, name: &str) -> ErrorData {
    ErrorData::invalid_params(format!("Unknown {kind} `{name:.100}`."), None)
}
