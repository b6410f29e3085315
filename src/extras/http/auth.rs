//! From a bearer token to a caller.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header::AUTHORIZATION},
    middleware::Next,
    response::Response,
};

#[cfg(feature = "oauth")]
use super::oauth::{HOW_TO_SIGN_IN, OAuth};
use super::{
    AUTH_REQUIRED,
    refusal::Refusal,
    tokens::{self, Cause, Token, TokenFile},
};
use crate::{
    call::Gateway,
    error::{Code, Failure},
    guard::{Caller, Rule},
};

pub const CHALLENGE: &str = r#"Bearer realm="tackboard""#;

pub enum Admission {
    /// Everyone is the local caller.
    Open,
    /// Whoever has the secret with this hash is the local caller.
    OneSecret(String),
    Tokens(TokenFile),
    /// A provider's tokens, and perhaps our own beside them.
    #[cfg(feature = "oauth")]
    OAuth(Arc<OAuth>, Option<TokenFile>),
}

impl Admission {
    /// What a client may fetch to learn how to get in.
    pub fn routes(&self) -> Router {
        match self {
            #[cfg(feature = "oauth")]
            Self::OAuth(oauth, _) => oauth.routes(),
            _ => Router::new(),
        }
    }
}

pub struct Auth {
    pub gateway: Arc<Gateway>,
    pub admission: Admission,
}

/// What authentication leaves in a request's extensions.
#[derive(Clone)]
pub struct SignedIn {
    pub caller: Caller,
    /// Requests with the same key share their limits. `None` has only the server's.
    pub key: Option<String>,
    pub still_valid: Arc<dyn Fn() -> Result<(), Failure> + Send + Sync>,
}

impl SignedIn {
    async fn serve<F: Future<Output = Response>>(
        self,
        mut request: Request,
        next: impl FnOnce(Request) -> F,
    ) -> Response {
        let caller = self.caller.clone();
        request.extensions_mut().insert(self);
        let mut response = next(request).await;
        // So that the audit log can name whom a later step turned away.
        response.extensions_mut().insert(caller);
        response
    }
}

impl Auth {
    pub async fn check(
        State(auth): State<Arc<Self>>,
        request: Request,
        next: Next,
    ) -> Result<Response, Refusal> {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = header.and_then(|header| header.split_once(' '));
        let secret = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer"));
        let secret = secret.map(|(_, secret)| secret.trim());
        let refusal = |failure| auth.refusal(failure, secret.is_some());
        #[cfg(feature = "oauth")]
        if let (Admission::OAuth(oauth, file), Some(token)) = (&auth.admission, secret)
            && (file.is_none() || !token.starts_with("tbm_"))
        {
            let (signed_in, grant) = oauth.sign_in(token).await.map_err(refusal)?;
            return Ok(signed_in
                .serve(request, |request| oauth.pass_on(&grant, request, next))
                .await);
        }
        let signed_in = auth.sign_in(secret).map_err(refusal)?;
        Ok(signed_in.serve(request, |request| next.run(request)).await)
    }

    fn refusal(&self, failure: Failure, had_token: bool) -> Refusal {
        match failure.code {
            AUTH_REQUIRED => {
                let error = if had_token { r#", error="invalid_token""# } else { "" };
                let challenge = Some(match &self.admission {
                    #[cfg(feature = "oauth")]
                    Admission::OAuth(oauth, _) => {
                        format!("{CHALLENGE}{error}, {}", oauth.directions())
                    }
                    _ => format!("{CHALLENGE}{error}"),
                });
                Refusal { status: StatusCode::UNAUTHORIZED, failure, challenge }
            }
            Code::Busy => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, failure),
            _ => Refusal::new(StatusCode::FORBIDDEN, failure),
        }
    }

    /// For a client that tries another route after a 401, and reports that answer instead.
    pub fn how_to_sign_in(&self) -> String {
        match self.admission {
            Admission::Open => "It needs no token.".into(),
            Admission::OneSecret(_) => "Open the link that `tackboard-mcp ui` printed.".into(),
            Admission::Tokens(_) => HOW_TO_GET_A_TOKEN.into(),
            #[cfg(feature = "oauth")]
            Admission::OAuth(_, None) => HOW_TO_SIGN_IN.into(),
            #[cfg(feature = "oauth")]
            Admission::OAuth(_, Some(_)) => format!("{HOW_TO_SIGN_IN} Or: {HOW_TO_GET_A_TOKEN}"),
        }
    }

    fn sign_in(&self, secret: Option<&str>) -> Result<SignedIn, Failure> {
        let guard = &self.gateway.guard;
        let local =
            SignedIn { caller: guard.local.clone(), key: None, still_valid: Arc::new(|| Ok(())) };
        let (file, hash) = match (&self.admission, secret.map(tokens::hash)) {
            (Admission::Open, _) => return Ok(local),
            (Admission::OneSecret(own), Some(hash)) if *own == hash => return Ok(local),
            (Admission::Tokens(file), Some(hash)) => (file.clone(), hash),
            #[cfg(feature = "oauth")]
            (Admission::OAuth(_, Some(file)), Some(hash)) => (file.clone(), hash),
            (_, hash) => {
                let cause =
                    hash.map_or("This request has no token", |_| "This token is from another run");
                return Err(Failure::new(
                    AUTH_REQUIRED,
                    format!("{cause}. {}", self.how_to_sign_in()),
                ));
            }
        };
        let Token { agent, role, boards, .. } = valid_token(&file, &hash)?;
        let role = guard.role(&role).map_err(|_| {
            Rule::Extra("role").denies(
                None,
                &format!("This token's role `{role}` is not in the server's --policy"),
            )
        })?;
        let caller = Caller { agent: Some(agent), role: Some(role), boards, credential: None };
        if self.gateway.boards_of(&caller).is_empty() {
            return Err(caller.denied(Rule::Boards, "None of this token's boards is served here"));
        }
        let key = Some(hash.clone());
        Ok(SignedIn {
            caller,
            key,
            still_valid: Arc::new(move || valid_token(&file, &hash).map(drop)),
        })
    }
}

const HOW_TO_GET_A_TOKEN: &str = "The board's operator makes a token with `tackboard-mcp token new \
    --tokens FILE --agent NAME --role ROLE`; send it as `Authorization: Bearer TOKEN`.";

/// Reads the file anew each time, so that revocation needs no restart.
fn valid_token(file: &TokenFile, hash: &str) -> Result<Token, Failure> {
    let required = |cause| Failure::new(AUTH_REQUIRED, format!("{cause}. {HOW_TO_GET_A_TOKEN}"));
    let tokens = file.read().map_err(|unreadable| {
        if let Cause::Io(error) = &unreadable.cause
            && let Some(busy) = Failure::shortage("The token file cannot be opened", error)
        {
            return busy;
        }
        say!("{unreadable}");
        required("The server cannot read its token file, so it accepts no token")
    })?;
    let valid = tokens.into_iter().find(|token| token.sha256 == hash && !token.has_expired());
    valid.ok_or_else(|| required("This token is unknown, revoked or expired"))
}
