//! The person's page as an MCP App: a resource that `inbox` names, for hosts that can show it.

use rmcp::model;
use serde_json::{Map, json};

use crate::{
    call::{Context, Gateway, Request},
    extras::page,
    guard::Caller,
    tools::ToolInfo,
};

const URI: &str = "ui://tackboard/page";
const TOOL: &str = "inbox";
const MIME_TYPE: &str = "text/html;profile=mcp-app";
const EXTENSION: &str = "io.modelcontextprotocol/ui";

/// Whether the client says that it can show an App of the page's type.
fn is_declared(context: &Context) -> bool {
    let capabilities = json!(context.client_capabilities());
    let types = capabilities["extensions"][EXTENSION]["mimeTypes"].as_array();
    types.is_some_and(|types| types.iter().any(|kind| kind == MIME_TYPE))
}

/// The `_meta` of the tool that opens the page.
pub fn meta(tool: &ToolInfo, request: &Request, context: &Context) -> Option<model::MetaObject> {
    if tool.name != TOOL {
        return None;
    }
    // With a handshake and no session, a request over HTTP does not say what its client can do.
    let is_unknown = request.caller.is_remote() && context.meta.protocol_version().is_none();
    let mut meta = Map::from_iter([("ui".into(), json!({"resourceUri": URI}))]);
    // A host need not pass `tools/list` on to the page, but it may show it this tool.
    if let Some(role) = request.caller.role.as_ref().filter(|_| is_declared(context)) {
        meta.insert("tackboard/tools".into(), json!(role.tools));
    }
    (is_unknown || is_declared(context)).then_some(model::MetaObject(meta))
}

pub fn listing(gateway: &Gateway, caller: &Caller, context: &Context) -> Vec<model::Resource> {
    let page = model::Resource::new(URI, "page")
        .with_description("The person's page")
        .with_mime_type(MIME_TYPE);
    Vec::from_iter((is_declared(context) && gateway.offers(caller, TOOL, None)).then_some(page))
}

pub fn contents(gateway: &Gateway, caller: &Caller, uri: &str) -> Option<model::ResourceContents> {
    (uri == URI && gateway.offers(caller, TOOL, None))
        .then(|| model::ResourceContents::text(page::html(), URI).with_mime_type(MIME_TYPE))
}
