//! From a bearer token to a caller.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header::AUTHORIZATION},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::future::BoxFuture;

use super::{
    AUTH_REQUIRED,
    refusal::Refusal,
    tokens::{self, Token, TokenFile},
};
use crate::{
    call::Gateway,
    error::{Code, Failure},
    guard::{Caller, Rule},
    tack::Intent,
    tools::ToolInfo,
};

pub const CHALLENGE: &str = r#"Bearer realm="tackboard""#;
const HOW_TO_GET_A_TOKEN: &str = "The board's operator makes a token with `tackboard-mcp token new \
    --tokens FILE --agent NAME --role ROLE`; send it as `Authorization: Bearer TOKEN`.";

/// Who is let in.
pub enum Admission {
    /// Everyone, as the local caller.
    Open,
    /// Whoever has the secret with this hash, as the local caller.
    OneSecret(String),
    Tokens(TokenFile),
    /// Another party's tokens, and perhaps our own beside them.
    #[cfg_attr(not(feature = "oauth"), expect(dead_code))]
    External(Arc<dyn ExternalTokens>, Option<TokenFile>),
}

/// Tokens that an identity provider issues.
pub trait ExternalTokens: Send + Sync {
    fn sign_in(self: Arc<Self>, token: &str) -> BoxFuture<'_, Result<SignedIn, Failure>>;
    /// What a client fetches, with no token, to learn where to sign in.
    fn routes(self: Arc<Self>) -> Router;
    /// The parameters of a 401's `WWW-Authenticate` header that lead to those routes.
    fn challenge(&self) -> String;
    /// The same for a person, in one sentence.
    fn how_to_sign_in(&self) -> &'static str;
    /// The host name by which clients know this server.
    fn public_host(&self) -> String;
}

/// What authentication leaves in a request's extensions.
#[derive(Clone)]
pub struct SignedIn {
    pub caller: Caller,
    /// Requests with the same key share their limits. `None` has only the server's.
    pub key: Option<String>,
    pub still_valid: Arc<dyn Fn() -> Result<(), Failure> + Send + Sync>,
    /// Set if the token may grant less than its holder could ask for.
    pub step_up: Option<Arc<dyn StepUp>>,
}

/// Gives the response that tells a client to sign in again and ask for more, if that would help.
pub trait StepUp: Send + Sync {
    fn for_any_request(&self) -> Option<Refusal>;
    /// The guards have refused this call already, so a mistake here cannot let it through.
    fn for_refused_call(&self, tool: &ToolInfo, intent: &Intent) -> Option<Refusal>;
}

pub struct Auth {
    pub gateway: Arc<Gateway>,
    pub admission: Admission,
}

impl Auth {
    pub async fn check(
        State(auth): State<Arc<Self>>,
        mut request: Request,
        next: Next,
    ) -> Result<Response, Refusal> {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = header.and_then(|header| header.split_once(' '));
        let secret = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer"));
        let secret = secret.map(|(_, secret)| secret.trim());
        let signed_in = auth.sign_in(secret).await;
        let signed_in = signed_in.map_err(|failure| auth.refusal(failure, secret.is_some()))?;

        request.extensions_mut().insert(signed_in.clone());
        let mut response = match signed_in.step_up.and_then(|step_up| step_up.for_any_request()) {
            Some(refusal) => refusal.into_response(),
            None => next.run(request).await,
        };
        // So that the audit log can name the caller of a request that a later step refused.
        response.extensions_mut().insert(signed_in.caller);
        Ok(response)
    }

    pub fn external(&self) -> Option<&Arc<dyn ExternalTokens>> {
        if let Admission::External(external, _) = &self.admission { Some(external) } else { None }
    }

    fn refusal(&self, failure: Failure, had_token: bool) -> Refusal {
        match failure.code {
            AUTH_REQUIRED => {
                let error = if had_token { r#", error="invalid_token""# } else { "" };
                let more = self.external().map(|external| format!(", {}", external.challenge()));
                let challenge = Some(format!("{CHALLENGE}{error}{}", more.unwrap_or_default()));
                Refusal { status: StatusCode::UNAUTHORIZED, failure, challenge }
            }
            Code::Busy => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, failure),
            _ => Refusal::new(StatusCode::FORBIDDEN, failure),
        }
    }

    pub fn how_to_sign_in(&self) -> String {
        match &self.admission {
            Admission::Open => "It needs no token.".into(),
            Admission::OneSecret(_) => "Open the link that `tackboard-mcp ui` printed.".into(),
            Admission::Tokens(_) => HOW_TO_GET_A_TOKEN.into(),
            Admission::External(external, None) => external.how_to_sign_in().into(),
            Admission::External(external, Some(_)) => {
                format!("{} Or: {HOW_TO_GET_A_TOKEN}", external.how_to_sign_in())
            }
        }
    }

    async fn sign_in(&self, secret: Option<&str>) -> Result<SignedIn, Failure> {
        let local = || SignedIn {
            caller: self.gateway.guard.local.clone(),
            key: None,
            still_valid: Arc::new(|| Ok(())),
            step_up: None,
        };
        let cause = match (&self.admission, secret) {
            (Admission::Open, _) => return Ok(local()),
            (_, None) => "This request has no token",
            (Admission::OneSecret(hash), Some(secret)) if *hash == tokens::hash(secret) => {
                return Ok(local());
            }
            (Admission::OneSecret(_), _) => "This token is from another run",
            (Admission::Tokens(file), Some(secret)) => return self.by_token_file(file, secret),
            (Admission::External(_, Some(file)), Some(secret)) if secret.starts_with("tbm_") => {
                return self.by_token_file(file, secret);
            }
            (Admission::External(external, _), Some(token)) => {
                return external.clone().sign_in(token).await;
            }
        };
        Err(Failure::new(AUTH_REQUIRED, format!("{cause}. {}", self.how_to_sign_in())))
    }

    fn by_token_file(&self, file: &TokenFile, secret: &str) -> Result<SignedIn, Failure> {
        let file = file.clone();
        let hash = tokens::hash(secret);
        let Token { agent, role, boards, .. } = valid_token(&file, &hash)?;
        let role = self.gateway.guard.role(&role).map_err(|_| {
            let cause = format!("This token's role `{role}` is not in the server's --policy");
            Rule::Extra("role").denies(None, &cause)
        })?;
        let caller =
            Caller { agent: Some(agent), role: Some(role), boards, task: None, credential: None };
        if self.gateway.boards_of(&caller).is_empty() {
            return Err(caller.denied(Rule::Boards, "None of this token's boards is served here"));
        }
        let key = Some(hash.clone());
        let still_valid = Arc::new(move || valid_token(&file, &hash).map(drop));
        Ok(SignedIn { caller, key, still_valid, step_up: None })
    }
}

/// Reads the file each time, so that revocation needs no restart.
fn valid_token(file: &TokenFile, hash: &str) -> Result<Token, Failure> {
    // While it is being copied or deployed, the file may be missing, empty or cut short. That is no
    // fault of the token's, and a client that got a 401 would throw the token away.
    let tokens = file.read_unless_empty().inspect_err(|unreadable| say!("{unreadable}"));
    let tokens = tokens.ok().flatten().ok_or_else(|| {
        Failure::busy("The server's token file is empty or unreadable, so no token can be checked")
    })?;
    tokens.into_iter().find(|token| token.sha256 == hash && !token.has_expired()).ok_or_else(|| {
        let message = format!("This token is unknown, revoked or expired. {HOW_TO_GET_A_TOKEN}");
        Failure::new(AUTH_REQUIRED, message)
    })
}
