//! The person's page as an MCP App: a resource that `inbox` names, for hosts that can show it.

use rmcp::model;
use serde_json::{Map, json};

use crate::mcp::Context;
use crate::{call::Request, extras::page};

pub const URI: &str = "ui://tackboard/page";
pub const TOOL: &str = "inbox";
const MIME_TYPE: &str = "text/html;profile=mcp-app";
const EXTENSION: &str = "io.modelcontextprotocol/ui";

pub fn is_declared(context: &Context) -> bool {
    json!(context.client_capabilities())["extensions"][EXTENSION].is_object()
}

/// The `_meta` of the tool that carries the page.
pub fn meta(request: &Request, context: &Context) -> Option<model::MetaObject> {
    // With a handshake and no session, a request over HTTP does not say what its client can do.
    let is_unknown = request.caller.is_remote() && context.meta.protocol_version().is_none();
    let mut meta = Map::from_iter([("ui".into(), json!({"resourceUri": URI}))]);
    // A host need not pass `tools/list` on to the page, but it may show it this tool.
    if let Some(role) = request.caller.role.as_ref().filter(|_| is_declared(context)) {
        meta.insert("tackboard/tools".into(), json!(role.tools));
    }
    (is_unknown || is_declared(context)).then_some(model::MetaObject(meta))
}

pub fn listing() -> model::Resource {
    model::Resource::new(URI, "page")
        .with_description("The person's page")
        .with_mime_type(MIME_TYPE)
}

pub fn contents() -> model::ResourceContents {
    model::ResourceContents::text(page::html(), URI).with_mime_type(MIME_TYPE)
}
