//! Whether a client accepts JSON or events. rmcp refuses one that does not name both, as SDKs do.

use axum::http::{HeaderMap, header::ACCEPT};

pub const JSON: &str = "application/json";
pub const EVENTS: &str = "text/event-stream";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accepts {
    Both,
    Json,
    Events,
}

impl Accepts {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let lists = headers.get_all(ACCEPT).iter().filter_map(|list| list.to_str().ok());
        let ranges: Vec<_> = lists
            .flat_map(|list| list.split(','))
            .map(range)
            .filter(|(name, _)| !name.is_empty())
            .collect();
        // The most exact range decides.
        let takes = |names: &[&str]| {
            let named = names.iter().find_map(|name| ranges.iter().find(|range| range.0 == *name));
            named.is_some_and(|(_, is_wanted)| *is_wanted)
        };
        // A client that accepts anything, as curl does, gets plain JSON.
        match (ranges.is_empty() || takes(&[JSON, "application/*", "*/*"]), takes(&[EVENTS])) {
            (true, true) => Some(Self::Both),
            (true, false) => Some(Self::Json),
            (false, _) => takes(&[EVENTS, "text/*", "*/*"]).then_some(Self::Events),
        }
    }
}

fn range(text: &str) -> (String, bool) {
    let mut parts = text.split(';').map(str::trim);
    let name = parts.next().unwrap_or_default().to_ascii_lowercase();
    (name, !parts.any(|part| part.strip_prefix("q=").is_some_and(|q| q.parse() == Ok(0.0))))
}

#[cfg(test)]
#[test]
fn each_kind_of_client_gets_a_form_that_it_named() {
    for (accept, expected) in [
        ("application/json, text/event-stream", Some(Accepts::Both)),
        ("*/*", Some(Accepts::Json)),
        ("", Some(Accepts::Json)),
        ("text/html, */*;q=0.8", Some(Accepts::Json)),
        ("*/*, Application/JSON; q=0", Some(Accepts::Events)),
        ("text/html", None),
    ] {
        let headers =
            HeaderMap::from_iter([(ACCEPT, axum::http::HeaderValue::from_static(accept))]);
        assert_eq!(Accepts::of(&headers), expected, "{accept}");
    }
}
