//! From a provider's token to a caller, and how a client learns where to get such a token.

use std::sync::Arc;

use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing,
};
use futures_util::{FutureExt, future::BoxFuture};
use serde_json::json;

use super::{
    access::{self, AccessList, Person},
    claims::{Claims, HOW_TO_SIGN_IN},
    flags::OAuthFlags,
    keys::Keys,
    provider::well_known,
    scope::Scope,
};
use crate::{
    call::Gateway,
    error::Failure,
    extras::http::{
        auth::{CHALLENGE, ExternalTokens, SignedIn, StepUp},
        refusal::Refusal,
    },
    extras::urls::Url,
    guard::{Caller, Rule},
    tack::Intent,
    tools::ToolInfo,
};

pub const METADATA: &str = "oauth-protected-resource";
const ACCESS_LIST: Rule = Rule::Extra("access_list");
/// Clients ask for every scope that a server announces. So the owner's is not announced, and is
/// named only when a call needs it.
const ANNOUNCED: Scope = Scope::Write;

pub struct OAuth {
    gateway: Arc<Gateway>,
    resource: Url,
    access: AccessList,
    keys: Arc<Keys>,
}

impl OAuth {
    pub fn start(flags: &OAuthFlags, gateway: &Arc<Gateway>) -> Option<Self> {
        let (issuer, resource, access) = flags.all()?;
        Some(Self { gateway: gateway.clone(), resource, access, keys: Keys::follow(issuer) })
    }

    async fn metadata(&self) -> String {
        // Clients need the issuer as the provider spells it, which is known after the first fetch.
        if self.keys.cached().is_none() {
            self.keys.refresh().await;
        }
        let document = json!({
            "resource": self.resource.as_str(),
            "resource_name": "tackboard",
            "authorization_servers": [self.keys.issuer()],
            "scopes_supported": ANNOUNCED.with_narrower(),
            "bearer_methods_supported": ["header"],
        });
        document.to_string()
    }

    fn challenge_for(&self, scope: Scope) -> String {
        let scopes = scope.with_narrower();
        let metadata = well_known(&self.resource, METADATA);
        format!(r#"scope="{}", resource_metadata="{metadata}""#, scopes.join(" "))
    }

    async fn verify(self: Arc<Self>, token: &str) -> Result<SignedIn, Failure> {
        let claims = Claims::verify(token, &self.keys, &self.resource).await?;
        let person = self.listed(&claims)?;
        let as_listed = person.caller();
        if self.gateway.boards_of(&as_listed).is_empty() {
            return Err(as_listed.denied(Rule::Boards, "None of your boards is served here"));
        }
        let scope = Scope::widest(claims.scopes());
        let key = Some(format!("sub {}", claims.sub));
        let caller = Scope::narrow(scope, &as_listed, &self.gateway.guard);
        let grant = Arc::new(Grant { oauth: self.clone(), scope, as_listed });
        let still_valid = Arc::new(move || {
            if self.listed(&claims)?.has_rights_of(&person) {
                return Ok(());
            }
            Err(ACCESS_LIST.denies(None, "Your entry has changed; send the call again"))
        });
        Ok(SignedIn { caller, key, still_valid, step_up: Some(grant) })
    }

    /// Reads the list each time, so that a change needs no restart.
    fn listed(&self, claims: &Claims) -> Result<Person, Failure> {
        claims.unexpired()?;
        let people = self.access.read(&self.gateway.guard).map_err(|mistake| {
            say!("{mistake}");
            Failure::busy("The server cannot read its access list, so nobody can sign in")
        })?;
        access::entry_for(claims, people).ok_or_else(|| {
            let cause = format!(
                "You are signed in, but not on this server's access list. Its operator needs: {}",
                claims.identity()
            );
            ACCESS_LIST.denies(None, &cause)
        })
    }
}

impl ExternalTokens for OAuth {
    fn sign_in(self: Arc<Self>, token: &str) -> BoxFuture<'_, Result<SignedIn, Failure>> {
        self.verify(token).boxed()
    }

    /// RFC 9728 puts the resource's path last, and a proxy may pass that on or remove it.
    fn routes(self: Arc<Self>) -> Router {
        let metadata = routing::get(async move || {
            ([(CONTENT_TYPE, "application/json")], self.metadata().await)
        });
        Router::new()
            .route(&format!("/.well-known/{METADATA}"), metadata.clone())
            .route(&format!("/.well-known/{METADATA}/{{*path}}"), metadata)
    }

    fn challenge(&self) -> String {
        self.challenge_for(ANNOUNCED)
    }

    fn how_to_sign_in(&self) -> &'static str {
        HOW_TO_SIGN_IN
    }

    fn public_host(&self) -> String {
        self.resource.host_str().unwrap_or_default().into()
    }
}

/// A token's scope, and what the access list would let its holder do with the widest one.
struct Grant {
    oauth: Arc<OAuth>,
    /// `None` lets it do nothing.
    scope: Option<Scope>,
    as_listed: Caller,
}

impl Grant {
    fn ask_for(&self, scope: Scope) -> Refusal {
        let cause = format!("This needs the scope {}; sign in again and grant it", scope.name());
        let failure =
            self.as_listed.denied(Rule::Extra("scope"), &cause).detail("scope", scope.name());
        let more = self.oauth.challenge_for(scope);
        let challenge = Some(format!(r#"{CHALLENGE}, error="insufficient_scope", {more}"#));
        Refusal { status: StatusCode::FORBIDDEN, failure, challenge }
    }
}

impl StepUp for Grant {
    fn for_any_request(&self) -> Option<Refusal> {
        self.scope.is_none().then(|| self.ask_for(Scope::Read))
    }

    fn for_refused_call(&self, tool: &ToolInfo, intent: &Intent) -> Option<Refusal> {
        let guard = &self.oauth.gateway.guard;
        let least = Scope::ALL.into_iter().find(|scope| {
            guard.admits(&Scope::narrow(Some(*scope), &self.as_listed, guard), tool, intent).is_ok()
        })?;
        (Some(least) > self.scope).then(|| self.ask_for(least))
    }
}
