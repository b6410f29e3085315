//! The page over HTTP, with the headers that confine it.

use axum::{Router, http::header, response::Html, routing};
use sha2::{Digest, Sha256};

use super::{LIBRARIES, SCRIPT, STYLE, html};

/// Serves the page at `/`. It holds no secret, so it needs no token.
pub fn routes() -> Router {
    Router::new().route("/", routing::get(async || (headers(), Html(html()))))
}

fn headers() -> [(header::HeaderName, String); 5] {
    let [libraries, script, style] =
        [&LIBRARIES, &SCRIPT, &STYLE].map(|text| base64(&Sha256::digest(text.as_bytes())));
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

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = bytes.chunks(3).flat_map(|chunk| {
        let bits = (0..3).fold(0, |bits, at| bits << 8 | *chunk.get(at).unwrap_or(&0) as usize);
        let digit = move |at: usize| DIGITS[bits >> (18 - 6 * at) & 63] as char;
        (0..4).map(move |at| if at > chunk.len() { '=' } else { digit(at) })
    });
    digits.collect()
}
