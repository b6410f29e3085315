//! `/mcp`: what happens to a request before rmcp has it.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{Request, State},
    http::{Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::Value;

use super::{Options, auth::Bearer, listener::SLOW, tokens::TokenFile, visits::Visits};
use crate::{
    error::{Code, Failure},
    guard::Caller,
    server::Handler,
};

/// tack's largest text is 64 KiB, and JSON can make that six times longer.
const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Endpoint {
    /// Each request gets a copy, with its own caller.
    handler: Handler,
    transport: StreamableHttpServerConfig,
    tokens: Option<TokenFile>,
    visits: Visits,
}

type Refusal = (StatusCode, Failure);

impl Endpoint {
    pub fn new(handler: Handler, options: &Options, bound: SocketAddr) -> Self {
        let own_hosts = ["localhost", "127.0.0.1", "[::1]"].map(String::from);
        let own_origins = own_hosts.clone().map(|host| format!("http://{host}:{}", bound.port()));
        let transport = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_hosts(
                [&own_hosts[..], &[bound.to_string()], &options.allow_host].concat(),
            )
            .with_allowed_origins([&own_origins[..], &options.allow_origin].concat())
            .enforce_origin_validation();
        Self {
            handler,
            transport,
            tokens: options.tokens.clone().map(TokenFile),
            visits: Visits::default(),
        }
    }

    pub async fn handle(State(endpoint): State<Arc<Self>>, request: Request) -> Response {
        endpoint.serve(request).await.unwrap_or_else(refuse)
    }

    async fn serve(&self, request: Request) -> Result<Response, Refusal> {
        let (parts, body) = request.into_parts();
        self.check_host_and_origin(&parts).await?;
        let (bearer, caller) = self.identify(&parts).map_err(|failure| match failure.code {
            Code::AuthRequired => (StatusCode::UNAUTHORIZED, failure),
            _ => (StatusCode::FORBIDDEN, failure),
        })?;
        let body = read(body).await?;
        let message: Value = serde_json::from_slice(&body).unwrap_or_default();
        let mut handler = self.handler.clone();
        let visit =
            self.visits.begin(bearer, message["id"].clone(), handler.origin.cancel.child_token());
        let visit = visit.map_err(|busy| (StatusCode::TOO_MANY_REQUESTS, busy))?;
        // With no session, rmcp cannot tell which call this notification means.
        if message["method"] == "notifications/cancelled" {
            self.visits.cancel(&visit, &message["params"]["requestId"]);
        }
        handler.origin.cancel = visit.cancel.clone();
        handler.origin.caller = Caller { credential: Some(visit), ..caller };
        Ok(self.pass_to_rmcp(handler, Request::from_parts(parts, body.into())).await)
    }

    /// rmcp judges these two headers before the method, so a request that it will not serve asks
    /// for its verdict alone.
    async fn check_host_and_origin(&self, parts: &Parts) -> Result<(), Refusal> {
        let mut question = Request::from_parts(parts.clone(), Body::empty());
        *question.method_mut() = Method::OPTIONS;
        if self.pass_to_rmcp(self.handler.clone(), question).await.status()
            == StatusCode::METHOD_NOT_ALLOWED
        {
            return Ok(());
        }
        let cause = "The Host or Origin header is not allowed; see --allow-host and --allow-origin";
        Err((StatusCode::FORBIDDEN, Caller::default().denied("host", cause)))
    }

    fn identify(&self, parts: &Parts) -> Result<(Option<Bearer>, Caller), Failure> {
        let guard = &self.handler.gateway.guard;
        let Some(tokens) = &self.tokens else { return Ok((None, guard.local.clone())) };
        let bearer = Bearer::of(&parts.headers, tokens)?;
        let caller = bearer.caller(guard)?;
        Ok((Some(bearer), caller))
    }

    async fn pass_to_rmcp(&self, handler: Handler, request: Request) -> Response {
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(
            move || Ok(handler.clone()),
            sessions,
            self.transport.clone(),
        );
        service.handle(request).await.into_response()
    }
}

async fn read(body: Body) -> Result<Bytes, Refusal> {
    let refusal = |status, problem: String| {
        (
            status,
            Failure::new(
                Code::InvalidArguments,
                format!("The request's body {problem}. Nothing ran."),
            ),
        )
    };
    let too_large = || {
        refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("must be whole, and at most {MAX_BODY_BYTES} bytes"),
        )
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(SLOW, axum::body::to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(body) => body.map_err(|_| too_large()),
        Err(_) => Err(refusal(StatusCode::REQUEST_TIMEOUT, format!("must arrive within {SLOW:?}"))),
    }
}

pub fn refuse((status, failure): Refusal) -> Response {
    let hint = match failure.code {
        Code::AuthRequired => Some([(header::WWW_AUTHENTICATE, "Bearer realm=\"tackboard\"")]),
        Code::Busy => Some([(header::RETRY_AFTER, "1")]),
        _ => None,
    };
    // Closed, so that refused callers do not use up the connections.
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CONNECTION, "close")];
    (status, headers, hint, failure.envelope().to_string()).into_response()
}
