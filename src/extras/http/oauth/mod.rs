//! Signing in through the browser: a resource server in front of the operator's own provider.

mod access;
mod check_up;
mod claims;
pub mod fetch;
mod flags;
mod keys;
pub mod provider;
pub mod remote_check;
mod scope;
mod signature;
mod step_up;
pub mod url;

use std::sync::Arc;

use axum::{Router, extract::State, http::header::CONTENT_TYPE, response::IntoResponse, routing};
use clap::Args;
use futures_util::FutureExt;
use serde_json::json;

pub use self::flags::Flags;
use self::{
    access::{AccessList, Person},
    claims::Claims,
    keys::Keys,
    scope::Scope,
    url::Url,
};
use super::{AUTH_REQUIRED, auth::SignedIn};
use crate::{
    call::Gateway,
    cli::doctor::{self, Doctor},
    error::Failure,
    extra::{Extra, Job},
    guard::{Caller, Rule},
    settings::Settings,
};

pub const EXTRA: Extra = Extra {
    command_line: |command| command.mut_subcommand("doctor", RemoteDoctor::augment_args),
    run: remote_doctor,
    check: |gateway| gateway.settings.flags::<Flags>().check(&gateway.guard),
    diagnose: |settings, gateway, report| settings.flags::<Flags>().check_up(gateway, report),
    ..Extra::NONE
};

#[derive(Args)]
struct RemoteDoctor {
    /// Check the server at this URL instead, as a client would, with any token in TACKBOARD_TOKEN
    #[arg(long)]
    url: Option<String>,
}

fn remote_doctor(settings: &Settings) -> Option<Job<'_>> {
    let url = settings.subcommand::<RemoteDoctor>("doctor")?.url?;
    let Doctor { json } = settings.subcommand("doctor")?;
    let job = async move {
        // Parsed here, because clap would repeat a sign-in link, token and all.
        let url = Url::endpoint(&url).map_err(|cause| format!("--url: {cause}"))?;
        doctor::print(&remote_check::check_up(&url), json, "Ready to connect.")
    };
    Some(job.boxed_local())
}

const ACCESS_LIST: Rule = Rule::Extra("access_list");
const METADATA: &str = "oauth-protected-resource";
pub const HOW_TO_SIGN_IN: &str = "Sign in through the browser with a client that speaks OAuth; the \
    WWW-Authenticate header of a 401 from /mcp leads it to the provider.";

pub struct OAuth {
    gateway: Arc<Gateway>,
    resource: Url,
    access: AccessList,
    keys: Arc<Keys>,
}

/// What a person's token may do, and what it could with a wider scope.
#[derive(Clone)]
pub struct Grant {
    /// `None` lets it do nothing.
    scope: Option<Scope>,
    as_listed: Caller,
}

impl OAuth {
    pub fn start(flags: &Flags, gateway: &Arc<Gateway>) -> Option<Arc<Self>> {
        let (issuer, resource, access) = flags.all()?;
        Some(Arc::new(Self {
            gateway: gateway.clone(),
            resource,
            access,
            keys: Keys::follow(issuer),
        }))
    }

    /// RFC 9728 puts the resource's path last, and a proxy may pass that on or rewrite it.
    pub fn routes(self: &Arc<Self>) -> Router {
        let metadata = routing::get(Self::metadata).with_state(self.clone());
        Router::new()
            .route(&format!("/.well-known/{METADATA}"), metadata.clone())
            .route(&format!("/.well-known/{METADATA}/{{*path}}"), metadata)
    }

    async fn metadata(State(oauth): State<Arc<Self>>) -> impl IntoResponse {
        let document = json!({
            "resource": oauth.resource.to_string(),
            "resource_name": "tackboard",
            "authorization_servers": [oauth.keys.issuer()],
            "scopes_supported": Scope::ALL.map(Scope::name),
            "bearer_methods_supported": ["header"],
        });
        ([(CONTENT_TYPE, "application/json")], document.to_string())
    }

    /// The parameters of a 401's challenge. The owner's scope is left for a client to ask for.
    pub fn directions(&self) -> String {
        self.directions_to(Scope::Write)
    }

    fn directions_to(&self, scope: Scope) -> String {
        let metadata = self.resource.well_known(METADATA);
        format!(r#"scope="{}", resource_metadata="{metadata}""#, scope.with_narrower())
    }

    pub async fn sign_in(self: &Arc<Self>, token: &str) -> Result<(SignedIn, Grant), Failure> {
        let claims = Claims::verify(token, &self.keys, &self.resource).await?;
        let person = self.listed(&claims)?;
        let as_listed = person.caller();
        if self.gateway.boards_of(&as_listed).is_empty() {
            return Err(as_listed.denied(Rule::Boards, "None of your boards is served here"));
        }
        let grant = Grant { scope: Scope::widest(claims.scopes()), as_listed };
        let caller = Scope::narrow(grant.scope, &grant.as_listed, &self.gateway.guard);
        let (oauth, key) = (self.clone(), Some(format!("sub {}", claims.sub)));
        let still_valid = Arc::new(move || {
            if oauth.listed(&claims)?.has_rights_of(&person) {
                return Ok(());
            }
            Err(ACCESS_LIST.denies(None, "Your entry has changed; send the call again"))
        });
        Ok((SignedIn { caller, key, still_valid }, grant))
    }

    /// Reads the list anew each time, so that a change needs no restart.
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

fn invalid_token(cause: &str) -> Failure {
    Failure::new(AUTH_REQUIRED, format!("This token {cause}. {HOW_TO_SIGN_IN}"))
}
