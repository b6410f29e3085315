//! `doctor --url`: a remote server, checked as a client would connect to it.

use axum::http::{Request, Response, header};
use serde_json::{Value, json};

use super::{
    fetch, flags,
    provider::{Provider, well_known},
    server::METADATA,
};
use crate::{
    doctor::{Level, Report},
    error::Problem,
    extras::{
        http::AUTH_REQUIRED,
        urls::{self, Url},
    },
    settings::TOKEN_VARIABLE,
};

pub fn check_up(url: &Url) -> Report {
    let mut report = Report::for_operator();
    let token = std::env::var(TOKEN_VARIABLE).unwrap_or_default();
    let token = token.trim();
    let outcome = check_server(url, &mut report)
        .and_then(|response| check_sign_in(url, &response, token, &mut report));
    if let Err((name, problem)) = outcome {
        report.problem(name, Level::Error, problem.cause, &problem.fix);
    }
    // These quote another machine, which could echo the token or send terminal codes.
    let make_safe = |text: &mut String| {
        if !token.is_empty() {
            *text = text.replace(token, "[token]");
        }
        text.retain(|c| !c.is_control());
    };
    for check in &mut report.checks {
        make_safe(&mut check.message);
        if let Some(fix) = &mut check.fix {
            make_safe(fix);
        }
    }
    report
}

/// A check's name and its problem. Later checks are skipped, since they would fail the same way.
type FailedCheck = (&'static str, Problem);

/// Sends no token. That goes only to a server that has answered as tackboard-mcp does.
fn check_server(url: &Url, report: &mut Report) -> Result<Response<String>, FailedCheck> {
    let response = list_tools(url, None).map_err(|problem| ("reach", problem))?;
    report.pass("reach", format!("{url} answers"));
    if url.scheme() == "https" {
        report.pass("tls", "the certificate is trusted here");
    } else if !urls::is_loopback(url) {
        let fix = "Put a TLS proxy in front, and use its https URL.";
        report.problem("tls", Level::Warning, "tokens cross the network in the clear", fix);
    }
    let body = json_of(&response);
    let host = url.host_str().unwrap_or_default();
    if body["error"]["details"]["rule"] == "host" {
        let fix = format!("Start it with --allow-host {host}, and have any proxy pass Host on.");
        return Err(("host", Problem::new("the server refuses the Host that reaches it", fix)));
    }
    if body["error"]["code"] != AUTH_REQUIRED.to_string() && !body["result"]["tools"].is_array() {
        let fix = match response.status().as_u16() {
            300..=399 => {
                format!("Use the URL that it leads to: {}", text_of(&response, header::LOCATION))
            }
            401 | 403 => {
                "Have the proxy leave sign-in to the server, and pass Authorization on.".into()
            }
            500.. => "Check that the server runs, at the address to which the proxy passes.".into(),
            _ => "Correct the URL's scheme or path: the server's own path is /mcp.".into(),
        };
        return Err(("mcp", Problem::new(answer(&response), fix)));
    }
    report.pass("host", format!("{host} is allowed"));
    Ok(response)
}

fn check_sign_in(
    url: &Url,
    unauthenticated: &Response<String>,
    token: &str,
    report: &mut Report,
) -> Result<(), FailedCheck> {
    if unauthenticated.status().is_success() {
        let fix = "If other machines can reach it, replace --no-auth with --tokens.";
        report.problem("token", Level::Warning, "the server asks for none", fix);
        return Ok(());
    }
    let challenge = text_of(unauthenticated, header::WWW_AUTHENTICATE);
    let metadata =
        challenge.split_once("resource_metadata=\"").and_then(|(_, rest)| rest.split('"').next());
    if let Some(metadata) = metadata {
        match discover(url, metadata, report) {
            Ok(issuer) => Provider::check_up(&issuer, report),
            Err(problem) => report.problem("discovery", Level::Error, problem.cause, &problem.fix),
        }
    }
    if metadata.is_none() || !token.is_empty() {
        let tools = tools_with(url, token).map_err(|problem| ("token", problem))?;
        report.pass("token", format!("{TOKEN_VARIABLE} is accepted, and has {tools} tools"));
    }
    Ok(())
}

fn discover(url: &Url, place: &str, report: &mut Report) -> Result<Url, Problem> {
    let elsewhere = |named: &str| {
        let fix =
            format!("Give clients the server's --public-url, or start it with --public-url {url}");
        Problem::new(format!("the server's sign-in is for another URL: {named}"), fix)
    };
    if place != well_known(url, METADATA) {
        return Err(elsewhere(&place.replace("/.well-known/oauth-protected-resource", "")));
    }
    let response = fetch::get(place)?;
    let metadata = json_of(&response);
    let (Some(resource), Some(issuer)) =
        (metadata["resource"].as_str(), metadata["authorization_servers"][0].as_str())
    else {
        let cause = format!("{place} answers {}, and no metadata", response.status());
        return Err(Problem::new(cause, "Have the proxy pass that path to the server too."));
    };
    if resource != url.as_str() {
        let cause = format!("{place} describes another server, {resource}");
        return Err(Problem::new(cause, "Have the proxy pass that path to this server."));
    }
    report.pass("discovery", format!("clients are sent to {issuer} to sign in"));
    flags::issuer(issuer).map_err(|cause| Problem::new(cause, "Correct --oauth-issuer."))
}

fn tools_with(url: &Url, token: &str) -> Result<usize, Problem> {
    if token.is_empty() {
        let fix = "Set it to a token that the operator made with `tackboard-mcp token new`.";
        return Err(Problem::new(
            format!("the server wants a token, and {TOKEN_VARIABLE} is not set"),
            fix,
        ));
    }
    if !token.chars().all(|c| c.is_ascii_alphanumeric() || "-._~+/=".contains(c)) {
        let fix = "Set it to the token alone, without quotes or the word Bearer.";
        return Err(Problem::new(format!("{TOKEN_VARIABLE} holds more than a token"), fix));
    }
    let response = list_tools(url, Some(token))?;
    json_of(&response)["result"]["tools"].as_array().map(Vec::len).ok_or_else(|| {
        let was_seen = text_of(&response, header::WWW_AUTHENTICATE).contains("error=");
        let fix = match response.status().as_u16() {
            401 if !was_seen => "Have the proxy pass the Authorization header on.",
            401 => "Get a new token, made for this server.",
            _ => "Show that to the server's operator.",
        };
        Problem::new(answer(&response), fix)
    })
}

/// It needs no handshake, and runs no tack.
fn list_tools(url: &Url, token: Option<&str>) -> Result<Response<String>, Problem> {
    let mut request = Request::post(url.to_string())
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::ACCEPT, "application/json, text/event-stream");
    if let Some(token) = token {
        request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
    }
    fetch::send(
        request.body(&*json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).to_string()),
    )
}

fn answer(response: &Response<String>) -> String {
    let body = json_of(response);
    let message =
        body["error"]["message"].as_str().unwrap_or("That is not tackboard-mcp's answer.");
    format!("the answer is {}. {message}", response.status())
}

fn json_of(response: &Response<String>) -> Value {
    response.body().parse().unwrap_or_default()
}

fn text_of(response: &Response<String>, name: header::HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
