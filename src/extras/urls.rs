//! URLs that the user gives us. They end up in files, replies and logs, so none may hold a secret.

use std::ffi::OsStr;

use clap::{Arg, Command, Error, builder::TypedValueParser, error::ErrorKind};
use url::Host;
pub use url::Url;

use crate::paths::holds_variable;

const EXPECTED: &str = "expected a URL, such as https://board.example.com";

/// An http or https URL.
pub fn parse(text: &str) -> Result<Url, &'static str> {
    refuse_secret(text)?;
    let url = Url::parse(text.trim()).map_err(|_| EXPECTED)?;
    // Browsers, and so this parser, also let `*` and quotes into a host name.
    let is_name = |host: &str| host.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    let is_valid = ["http", "https"].contains(&url.scheme()) && url.domain().is_none_or(is_name);
    if is_valid && !holds_variable(text) { Ok(url) } else { Err(EXPECTED) }
}

pub fn refuse_secret(text: &str) -> Result<(), &'static str> {
    let mut scheme_and_host = text.split('/').filter(|part| !part.is_empty()).take(2);
    if text.contains("token=") {
        Err("expected a URL without a token. This is a sign-in link, and its token is a secret: \
             give only the address before the `#` or `?`")
    } else if text.contains('#') || scheme_and_host.any(|part| part.contains('@')) {
        Err("expected a URL with no `#`, and no `@` before its host: those parts can hold a secret")
    } else {
        Ok(())
    }
}

/// A URL to which more will be appended, so that it cannot have a query.
pub fn base(text: &str) -> Result<Url, &'static str> {
    Some(parse(text)?).filter(|url| url.query().is_none()).ok_or("expected a URL with no `?`")
}

/// The MCP endpoint of a server, which is at /mcp unless the URL has a path.
pub fn endpoint(mut url: Url) -> Url {
    let path = url.path().trim_end_matches('/').to_owned();
    url.set_path(if path.is_empty() { "/mcp" } else { &path });
    url
}

/// Without a final `/`, which people add and drop freely.
pub fn trimmed(url: &Url) -> &str {
    url.as_str().trim_end_matches('/')
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Whether nobody on the network can read or change what is sent there.
pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

/// A flag's `value_parser`. clap's own error would repeat the value, with any secret in it.
#[derive(Clone)]
pub struct UrlFlag<T>(pub fn(&str) -> Result<T, &'static str>);

impl<T: Clone + Send + Sync + 'static> TypedValueParser for UrlFlag<T> {
    type Value = T;

    fn parse_ref(&self, command: &Command, flag: Option<&Arg>, text: &OsStr) -> Result<T, Error> {
        self.0(&text.to_string_lossy()).map_err(|reason| {
            let flag = flag.and_then(Arg::get_long).unwrap_or_default();
            Error::raw(ErrorKind::ValueValidation, format!("--{flag}: {reason}\n"))
                .with_cmd(command)
        })
    }
}

#[cfg(test)]
#[test]
fn an_endpoint_has_one_spelling() {
    let endpoint_of = |text: &str| parse(text).map(endpoint).map(String::from).ok();
    for text in ["https://b.example", " HTTPS://B.Example:443/mcp/\n", "https://b.example/"] {
        assert_eq!(endpoint_of(text).as_deref(), Some("https://b.example/mcp"));
    }
    for text in ["http://[::1]:81/A/mcp", "https://b.example/@us/mcp?team=a"] {
        assert_eq!(endpoint_of(text).as_deref(), Some(text));
    }
    for rest in ["me@b.example", "b.example/#x", "b.example?token=x", "*.example", "b.example/${A}"]
    {
        assert_eq!(endpoint_of(&format!("https://{rest}")), None);
    }
    assert_eq!(
        ["b.example", "b.example:80", "ftp://b.example"].map(endpoint_of),
        [None, None, None]
    );
}
