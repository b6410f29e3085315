//! The page over HTTP, with the headers that confine it.

use axum::{Router, body::Bytes, http::header, response::Html, routing};
use base64::{Engine, engine::general_purpose::STANDARD};
use sha2::{Digest, Sha256};
use tower_http::compression::CompressionLayer;

use super::{LIBRARIES, SCRIPT, STYLE, html};

/// Serves the page at `/`. It holds no secret, so it needs no token.
pub fn routes() -> Router {
    serving(html().into())
}

/// The same page, which knows that the run has ended once its server is gone. It is told in
/// advance, because a hidden tab would not hear a farewell.
pub fn routes_of_a_run() -> Router {
    serving(html().replacen("<body>", "<body data-ends-with-run>", 1))
}

fn serving(html: String) -> Router {
    let page = (headers(), Html(Bytes::from(html)));
    Router::new().route("/", routing::get(async || page).layer(CompressionLayer::new()))
}

fn headers() -> [(header::HeaderName, String); 5] {
    let [libraries, script, style] =
        [&LIBRARIES, &SCRIPT, &STYLE].map(|text| STANDARD.encode(Sha256::digest(text.as_bytes())));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{libraries}' 'sha256-{script}'; \
         style-src 'sha256-{style}'; img-src data:; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    );
    [
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::X_FRAME_OPTIONS, "DENY".into()),
        (header::REFERRER_POLICY, "no-referrer".into()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
        (header::CACHE_CONTROL, "no-cache".into()),
    ]
}
