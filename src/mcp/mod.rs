//! The MCP handler, for both transports.

mod call;
mod instructions;
mod prompts;
mod reply;
mod resources;
pub mod stdio;
pub mod wire;
mod wording;

use std::sync::Arc;

use rmcp::{ErrorData, RoleServer, ServerHandler, model, service::RequestContext};

use self::prompts::Prompt;
pub use self::wording::{Script, Wording};
use crate::{
    call::{Gateway, Request, Tool, parse::schema_for},
    tools::{Effect, schema},
};

pub type Context = RequestContext<RoleServer>;
type Page = Option<model::PaginatedRequestParams>;
type Identify = dyn Fn(&Context) -> Option<Request> + Send + Sync;

#[derive(Clone)]
pub struct Handler {
    gateway: Arc<Gateway>,
    identify: Arc<Identify>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> model::ServerConfig {
        let offered = model::ServerCapabilities::builder().enable_tools().enable_resources();
        model::ServerConfig::new(offered.enable_prompts().enable_completions().build())
            .with_server_info(model::Implementation::new("tackboard", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        asked: model::InitializeRequestParams,
        context: Context,
    ) -> Result<model::InitializeResult, ErrorData> {
        context.peer.set_peer_info(asked.clone());
        Ok(self.negotiate_initialize(&asked)?.with_instructions(self.instructions(&context)?))
    }

    async fn discover(&self, context: Context) -> Result<model::DiscoverResult, ErrorData> {
        let info = self.get_info().with_instructions(self.instructions(&context)?);
        Ok(model::DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            info,
        ))
    }

    async fn list_tools(
        &self,
        page: Page,
        context: Context,
    ) -> Result<model::ListToolsResult, ErrorData> {
        let request = self.first_page(page, &context)?;
        let tools = self
            .gateway
            .tools_of(&request.caller)
            .map(|tool| self.listing(tool, &request, &context));
        Ok(model::ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        asked: model::CallToolRequestParams,
        context: Context,
    ) -> Result<model::CallToolResponse, ErrorData> {
        let hides_advice = reply::hides_advice(&context);
        let shape = move |document| reply::answered(document, hides_advice);
        let result =
            self.call(&asked.name, asked.arguments.unwrap_or_default(), &context, shape).await?;
        Ok(result.unwrap_or_else(reply::refused).into())
    }

    async fn list_resources(
        &self,
        page: Page,
        context: Context,
    ) -> Result<model::ListResourcesResult, ErrorData> {
        let caller = self.first_page(page, &context)?.caller;
        let extras = self.gateway.settings.extras.iter();
        let of_extras =
            extras.flat_map(|extra| (extra.resources)(&self.gateway, &caller, &context));
        let resources = self.resources(&caller).into_iter().chain(of_extras);
        Ok(model::ListResourcesResult::with_all_items(resources.collect()))
    }

    async fn list_resource_templates(
        &self,
        page: Page,
        context: Context,
    ) -> Result<model::ListResourceTemplatesResult, ErrorData> {
        let caller = self.first_page(page, &context)?.caller;
        Ok(model::ListResourceTemplatesResult::with_all_items(self.templates(&caller)))
    }

    async fn read_resource(
        &self,
        asked: model::ReadResourceRequestParams,
        context: Context,
    ) -> Result<model::ReadResourceResponse, ErrorData> {
        let (caller, mut extras) =
            (self.request(&context)?.caller, self.gateway.settings.extras.iter());
        let contents = match extras
            .find_map(|extra| (extra.read_resource)(&self.gateway, &caller, &asked.uri))
        {
            Some(contents) => contents,
            None => self.read(&asked.uri, &context).await?,
        };
        Ok(model::ReadResourceResult::new(vec![contents]).into())
    }

    async fn complete(
        &self,
        asked: model::CompleteRequestParams,
        context: Context,
    ) -> Result<model::CompleteResult, ErrorData> {
        self.completion(asked, &context).await.map(model::CompleteResult::new)
    }

    async fn list_prompts(
        &self,
        page: Page,
        context: Context,
    ) -> Result<model::ListPromptsResult, ErrorData> {
        self.first_page(page, &context)?;
        Ok(model::ListPromptsResult::with_all_items(
            prompts::PROMPTS.iter().map(Prompt::listing).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        asked: model::GetPromptRequestParams,
        context: Context,
    ) -> Result<model::GetPromptResponse, ErrorData> {
        prompts::get(&self.gateway, &self.request(&context)?.caller, asked).await.map(Into::into)
    }
}

impl Handler {
    /// `identify` is the transport's knowledge of who sent a message.
    pub fn new(
        gateway: Arc<Gateway>,
        identify: impl Fn(&Context) -> Option<Request> + Send + Sync + 'static,
    ) -> Self {
        Self { gateway, identify: Arc::new(identify) }
    }

    fn request(&self, context: &Context) -> Result<Request, ErrorData> {
        (self.identify)(context)
            .ok_or_else(|| ErrorData::internal_error("The caller is unknown.", None))
    }

    /// Every list is one page, so no cursor is one that we gave.
    fn first_page(&self, page: Page, context: &Context) -> Result<Request, ErrorData> {
        match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => Err(unknown("cursor", &cursor)),
            None => self.request(context),
        }
    }

    fn instructions(&self, context: &Context) -> Result<String, ErrorData> {
        Ok(instructions::for_caller(&self.gateway, &self.request(context)?.caller))
    }

    fn listing(&self, tool: &Tool, request: &Request, context: &Context) -> model::Tool {
        let info = &tool.info;
        let hints = model::ToolAnnotations::new()
            .read_only(!info.writes())
            .destructive(info.effect == Effect::Overwrite)
            .idempotent(info.effect != Effect::Write)
            .open_world(false);
        let mut schema = schema::published(&schema_for(&self.gateway, &request.caller, tool));
        let description = schema.shift_remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        let mut listing =
            model::Tool::new(info.name, description, schema).with_title(info.title).annotate(hints);
        let mut extras = self.gateway.settings.extras.iter();
        listing.meta = extras.find_map(|extra| (extra.tool_meta)(info, request, context));
        listing
    }
}

fn unknown(kind: &str, name: &str) -> ErrorData {
    ErrorData::invalid_params(format!("Unknown {kind} `{name:.100}`."), None)
}
