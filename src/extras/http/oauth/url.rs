//! A URL that names a server, in one spelling.

use std::{fmt, net::IpAddr};

use axum::http::Uri;

#[derive(Clone)]
pub struct Url {
    pub is_https: bool,
    pub host: String,
    origin: String,
    path: String,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let expected = "expected a URL that starts with https://, with no `?`, `#` or `@`";
        let text = text.trim();
        let is_plain = text.is_ascii() && !text.contains(['?', '#', '@', '"', '\\', '{', '*']);
        let uri: Uri = text.parse().ok().filter(|_| is_plain).ok_or(expected)?;
        let (scheme, usual_port) = match uri.scheme_str() {
            Some("https") => ("https", 443),
            Some("http") => ("http", 80),
            _ => return Err(expected),
        };
        let host = uri.host().ok_or(expected)?.to_ascii_lowercase();
        let authority = uri.authority().ok_or(expected)?.as_str().to_ascii_lowercase();
        let authority = if uri.port_u16() == Some(usual_port) { &host } else { &authority };
        let path = if text.ends_with(uri.path()) { uri.path() } else { "" }.into();
        Ok(Self {
            is_https: scheme == "https",
            origin: format!("{scheme}://{authority}"),
            host,
            path,
        })
    }

    /// An MCP endpoint, which is at /mcp unless a path says otherwise.
    pub fn endpoint(text: &str) -> Result<Self, &'static str> {
        let url = Self::parse(text.trim().trim_end_matches('/'))?;
        Ok(if url.path.is_empty() { Self { path: "/mcp".into(), ..url } } else { url })
    }

    pub fn is_loopback(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse();
        self.host == "localhost" || address.is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Itself, if nobody on the network can read or change what it carries.
    pub fn private(self) -> Result<Self, &'static str> {
        let is_private = self.is_https || self.is_loopback();
        is_private.then_some(self).ok_or("plain http is accepted only on loopback; use https")
    }

    pub fn well_known(&self, name: &str) -> String {
        format!("{}/.well-known/{name}{}", self.origin, self.path.trim_end_matches('/'))
    }

    /// Without a last `/`, which people add and drop freely.
    pub fn trimmed(&self) -> String {
        self.to_string().trim_end_matches('/').into()
    }
}

impl fmt::Display for Url {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", self.origin, self.path)
    }
}

#[cfg(test)]
#[test]
fn an_endpoint_has_one_spelling() {
    let spelled = |text| Url::endpoint(text).map(|url| url.to_string()).ok();
    for text in ["https://b.example", " HTTPS://B.Example:443/mcp/\n", "https://b.example/"] {
        assert_eq!(spelled(text).as_deref(), Some("https://b.example/mcp"));
    }
    assert_eq!(spelled("http://[::1]:81/A/mcp").as_deref(), Some("http://[::1]:81/A/mcp"));
    for text in ["b.example", "ftp://b.example", "https://me@b.example", "https://b.example/#x"] {
        assert_eq!(spelled(text), None);
    }
}
