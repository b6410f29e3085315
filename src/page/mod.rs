//! The person's page: one HTML document, which is only another MCP client.

use crate::settings::Toolset;

/// The page calls the tools of these.
pub const TOOLSETS: [Toolset; 2] = [Toolset::Team, Toolset::Inspect];

pub fn html() -> &'static str {
    "<!doctype html><title>tackboard</title>"
}

/// Serves the page at `/`. It holds no secret, so it needs no token.
#[cfg(feature = "http")]
pub fn routes() -> axum::Router {
    axum::Router::new().route("/", axum::routing::get(async || axum::response::Html(html())))
}
