//! From a bearer token to a caller.

use axum::http::{HeaderMap, header::AUTHORIZATION};

use super::tokens::{self, Token, TokenFile};
use crate::{
    error::{Code, Failure},
    guard::{Caller, Guard},
};

/// What a request presented. The secret itself is not kept.
#[derive(PartialEq)]
pub struct Bearer {
    file: TokenFile,
    sha256: String,
}

impl Bearer {
    pub fn of(headers: &HeaderMap, file: &TokenFile) -> Result<Self, Failure> {
        let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        match header.and_then(|header| header.split_once(' ')) {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("Bearer") => {
                Ok(Self { file: file.clone(), sha256: tokens::hash(secret.trim()) })
            }
            _ => Err(required("This request has no token")),
        }
    }

    /// Reads the file anew each time, so that revocation needs no restart.
    pub fn token(&self) -> Result<Token, Failure> {
        let tokens = self.file.read().map_err(|cause| {
            say!("{cause}");
            required("The server cannot read its token file, so it accepts no token")
        })?;
        let valid =
            tokens.into_iter().find(|token| token.sha256 == self.sha256 && !token.has_expired());
        valid.ok_or_else(|| required("This token is unknown, revoked or expired"))
    }

    pub fn caller(&self, guard: &Guard) -> Result<Caller, Failure> {
        let Token { agent, role, .. } = self.token()?;
        let role = guard.role(&role).map_err(|_| {
            let cause = format!("This token's role `{role}` is not in the server's --policy");
            Caller::default().denied("role", &cause)
        })?;
        Ok(Caller { agent: Some(agent), role: Some(role), credential: None })
    }
}

fn required(cause: &str) -> Failure {
    let message = format!(
        "{cause}. The board's operator makes one with `tackboard-mcp token new --tokens FILE --agent \
         NAME --role ROLE`; send it as `Authorization: Bearer TOKEN`."
    );
    Failure::new(Code::AuthRequired, message)
}
