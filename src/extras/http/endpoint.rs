//! `/mcp`: from a signed-in request to rmcp, and back.

use std::sync::Arc;

use axum::{
    body::{Body, Bytes, HttpBody, to_bytes},
    extract::{Extension, Request, State},
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::future::join_all;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    accept::{Accepts, EVENTS, JSON},
    auth::SignedIn,
    in_flight::InFlight,
    listener::IO_TIMEOUT,
    refusal::Refusal,
};
use crate::{
    call::{self, Context, Gateway},
    guard::Caller,
    lock,
    mcp::{
        Handler,
        wire::{self, Incoming},
    },
};

/// tack's largest text is 64 KiB, and JSON can make that six times longer.
const MAX_BODY_BYTES: usize = 1 << 20;

pub struct Endpoint {
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
    in_flight: InFlight,
    stop_calls: CancellationToken,
    stop_waiting: CancellationToken,
}

impl Endpoint {
    pub fn new(
        gateway: Arc<Gateway>,
        stop_calls: CancellationToken,
        stop_waiting: CancellationToken,
    ) -> Arc<Self> {
        let sender =
            |context: &Context| context.extensions.get::<Parts>()?.extensions.get().cloned();
        let handler = Handler::new(gateway, sender);
        // `Hosts` has already checked `Host` and `Origin`.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .disable_allowed_origins();
        let rmcp = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        Arc::new(Self { rmcp, in_flight: InFlight::default(), stop_calls, stop_waiting })
    }

    pub async fn handle(
        State(endpoint): State<Arc<Self>>,
        Extension(sender): Extension<SignedIn>,
        request: Request,
    ) -> Result<Response, Refusal> {
        let (mut parts, body) = request.into_parts();
        if parts.method != Method::POST {
            let refusal = Refusal::invalid(StatusCode::METHOD_NOT_ALLOWED, "/mcp takes only POST.");
            return Ok(([(header::ALLOW, "POST")], refusal).into_response());
        }
        let accepts = Accepts::of(&parts.headers).ok_or_else(|| {
            Refusal::invalid(StatusCode::NOT_ACCEPTABLE, format!("Accept {JSON} or {EVENTS}."))
        })?;
        parts.headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        // `curl -d` labels every body as a form, so the client's own label is ignored.
        parts.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
        let response = match wire::read(&read(body).await?) {
            Incoming::One(message) => endpoint.pass_on(&sender, parts, message, accepts).await?,
            Incoming::Batch(messages) => endpoint.batch(&sender, &parts, messages).await,
            Incoming::Refused(reply) => json_reply(StatusCode::BAD_REQUEST, &reply),
            Incoming::Ignored => StatusCode::BAD_REQUEST.into_response(),
        };
        let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == JSON);
        if accepts == Accepts::Events && is_json && response.status().is_success() {
            let event = format!("data: {}\n\n", json_of(response).await.unwrap_or_default());
            return Ok(([(header::CONTENT_TYPE, EVENTS)], event).into_response());
        }
        Ok(response)
    }

    async fn pass_on(
        &self,
        sender: &SignedIn,
        mut parts: Parts,
        mut message: Value,
        accepts: Accepts,
    ) -> Result<Response, Refusal> {
        let open =
            self.in_flight.begin(sender, message["id"].clone(), self.stop_calls.child_token());
        let open = open.map_err(|busy| Refusal::new(StatusCode::TOO_MANY_REQUESTS, busy))?;
        // With no session, rmcp cannot tell which call this notification means.
        if message["method"] == "notifications/cancelled" {
            self.in_flight.stop(sender, &message["params"]["requestId"]);
        }
        // rmcp answers with a stream of events if it has progress to report.
        if accepts == Accepts::Json
            && let Some(Value::Object(meta)) = message.pointer_mut("/params/_meta")
        {
            meta.remove("progressToken");
        }
        let step_up = open.step_up.clone();
        parts.extensions.insert(call::Request {
            stop: open.stop.clone(),
            caller: Caller { credential: Some(open), ..sender.caller.clone() },
            stop_waiting: self.stop_waiting.clone(),
            is_behind: None,
        });
        parts.headers.remove(header::CONTENT_LENGTH);
        let request = Request::from_parts(parts, Body::from(message.to_string()));
        let response = self.rmcp.handle(request).await;
        match lock(&step_up).take() {
            Some(refusal) => Err(refusal),
            None => Ok(response.into_response()),
        }
    }

    async fn batch(&self, sender: &SignedIn, parts: &Parts, messages: Vec<Value>) -> Response {
        // The rest of a batch may have run, so no call in it turns the response into a 403.
        let sender = &SignedIn { step_up: None, ..sender.clone() };
        let replies = messages.into_iter().map(|message| async move {
            let id = message["id"].clone();
            let is_request =
                !message.is_object() || (!id.is_null() && message["method"].is_string());
            let reply = match self.pass_on(sender, parts.clone(), message, Accepts::Json).await {
                Ok(response) => json_of(response).await.ok_or("this is no JSON-RPC request".into()),
                Err(refusal) => Err(refusal.failure.message),
            };
            is_request.then(|| {
                reply.unwrap_or_else(|cause| wire::invalid(&id, cause.trim_end_matches('.')))
            })
        });
        let replies: Vec<_> = join_all(replies).await.into_iter().flatten().collect();
        if replies.is_empty() {
            StatusCode::ACCEPTED.into_response()
        } else {
            json_reply(StatusCode::OK, &json!(replies))
        }
    }
}

fn json_reply(status: StatusCode, reply: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, JSON)], reply.to_string()).into_response()
}

async fn json_of(response: Response) -> Option<Value> {
    serde_json::from_slice(&to_bytes(response.into_body(), usize::MAX).await.ok()?).ok()
}

async fn read(body: Body) -> Result<Bytes, Refusal> {
    let refusal = |status, problem| {
        Refusal::invalid(status, format!("The request's body {problem}. Nothing ran."))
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
    match tokio::time::timeout(*IO_TIMEOUT, to_bytes(body, MAX_BODY_BYTES)).await {
        Ok(body) => body.map_err(|_| too_large()),
        Err(_) => Err(refusal(
            StatusCode::REQUEST_TIMEOUT,
            format!("must arrive within {:?}", *IO_TIMEOUT),
        )),
    }
}
