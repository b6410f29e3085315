//! The 403 that tells a client which scope to ask for.

use std::sync::{Arc, Mutex};

use axum::{
    body::Body,
    extract::Request,
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use serde_json::Value;

use super::{Grant, OAuth, scope::Scope};
use crate::{
    extras::http::{auth::CHALLENGE, refusal::Refusal},
    guard::Rule,
    lock,
    mcp::wire::{self, Incoming},
    tack::Intent,
    tools::lenient,
};

impl OAuth {
    /// The guards refuse the call as they would any other, and this only rewords their answer. So
    /// a mistake here cannot let a call through.
    pub async fn pass_on(&self, grant: &Grant, request: Request, next: Next) -> Response {
        match grant.scope {
            None => return self.ask_for(Scope::Read, grant),
            Some(Scope::Owner) => return next.run(request).await,
            Some(_) => {}
        }
        // The endpoint reads the body within its limits, and we see what it read.
        let sent = Arc::new(Mutex::new(Vec::new()));
        let copy = sent.clone();
        let copying = |body: Body| {
            Body::new(body.map_frame(move |frame| {
                frame.data_ref().inspect(|bytes| lock(&copy).extend_from_slice(bytes));
                frame
            }))
        };
        let response = next.run(request.map(copying)).await;
        // The rest of a batch may have run, so its answers stand.
        if response.status() == StatusCode::OK
            && let Incoming::One(message) = wire::read(&lock(&sent))
            && let Some(scope) = self.missing_scope(grant, &message)
        {
            return self.ask_for(scope, grant);
        }
        response
    }

    /// `None` if the token's scope is enough, or if none would be.
    fn missing_scope(&self, grant: &Grant, message: &Value) -> Option<Scope> {
        let (gateway, call) = (&self.gateway, &message["params"]);
        let tool = gateway.catalogue.tool(call["name"].as_str()?)?;
        (message["method"] == "tools/call").then_some(())?;
        let sent = call["arguments"].as_object().cloned().unwrap_or_default();
        let schema = crate::call::parse::schema_for(gateway, &grant.as_listed, tool);
        let plan = lenient::object(&schema, &sent, "", &gateway.settings.ignore_args)
            .and_then(|arguments| (tool.plan)(&arguments));
        let intent = plan.map_or_else(|_| Intent::default(), |plan| plan.intent().clone());
        let board = gateway.boards_of(&grant.as_listed).into_iter().next()?;
        let enough = Scope::ALL.into_iter().find(|scope| {
            let caller = Scope::narrow(Some(*scope), &grant.as_listed, &gateway.guard);
            gateway.admits(&caller, &tool.info, &board, &intent).is_ok()
        });
        enough.filter(|scope| Some(*scope) > grant.scope)
    }

    fn ask_for(&self, scope: Scope, grant: &Grant) -> Response {
        let cause = format!("This needs the scope {}; sign in again and grant it", scope.name());
        let failure =
            grant.as_listed.denied(Rule::Extra("scope"), &cause).detail("scope", scope.name());
        let directions = self.directions_to(scope);
        let challenge = Some(format!(r#"{CHALLENGE}, error="insufficient_scope", {directions}"#));
        Refusal { status: StatusCode::FORBIDDEN, failure, challenge }.into_response()
    }
}
