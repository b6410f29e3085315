//! Verifies an access token, and reads its claims.

use std::sync::Arc;

use jsonwebtoken::{Header, Validation, errors::ErrorKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{keys::Keys, provider::Provider, signature};
use crate::{
    error::Failure,
    extras::{
        http::AUTH_REQUIRED,
        urls::{self, Url},
    },
};

pub const HOW_TO_SIGN_IN: &str = "Sign in through the browser with a client that speaks OAuth; the \
    WWW-Authenticate header of a 401 from /mcp leads it to the provider.";
/// For a provider whose clock is ahead of ours. Expiry gets none.
const CLOCK_LEEWAY_SECONDS: u64 = 60;

#[derive(Deserialize)]
pub struct Claims {
    pub sub: String,
    exp: f64,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Claims {
    pub async fn verify(token: &str, keys: &Arc<Keys>, audience: &Url) -> Result<Self, Failure> {
        let header = jsonwebtoken::decode_header(token).ok();
        let header = header
            .filter(|header| signature::is_accepted(header.alg))
            .ok_or_else(|| invalid_token("is not a JWT signed with RSA, ECDSA or Ed25519"))?;
        // `None` while we have no keys.
        let attempt = || keys.cached().map(|provider| decode(token, &header, &provider));
        let mut outcome = attempt();
        // The provider may have a new key, or be back.
        if matches!(outcome, None | Some(Err(ErrorKind::InvalidSignature))) {
            keys.refresh().await;
            outcome = attempt();
        }
        let no_keys = || Failure::busy("The server has no keys from its provider to check tokens");
        let claims = outcome.ok_or_else(no_keys)?.map_err(|error| {
            invalid_token(&match error {
                ErrorKind::InvalidSignature => format!("is not signed by {}", keys.issuer()),
                ErrorKind::InvalidIssuer => format!("has an issuer other than {}", keys.issuer()),
                ErrorKind::ImmatureSignature => "is not valid yet".into(),
                ErrorKind::MissingRequiredClaim(claim) => format!("lacks the claim `{claim}`"),
                _ => "is malformed, or lacks `sub` or `exp`".into(),
            })
        })?;
        // Compared as URLs, since neither the host's case nor a final `/` makes it another server.
        let is_ours = |url: Url| urls::trimmed(&url) == urls::trimmed(audience);
        if !claims.strings("aud").any(|text| urls::base(text).is_ok_and(is_ours)) {
            return Err(invalid_token(&format!("has an audience other than {audience}")));
        }
        if claims.rest.contains_key("cnf") {
            return Err(invalid_token(
                "is bound to a client's key, and only bearer tokens are taken",
            ));
        }
        Ok(claims)
    }

    pub fn unexpired(&self) -> Result<(), Failure> {
        let now = jiff::Timestamp::now().as_duration().as_secs_f64();
        if now < self.exp { Ok(()) } else { Err(invalid_token("has expired")) }
    }

    /// Anyone can type any address into a profile.
    pub fn verified_email(&self) -> Option<&str> {
        self.text("email").filter(|_| self.rest.get("email_verified") == Some(&true.into()))
    }

    pub fn client(&self) -> Option<&str> {
        ["client_id", "azp", "cid"].into_iter().find_map(|name| self.text(name))
    }

    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.strings("scope").chain(self.strings("scp")).flat_map(str::split_whitespace)
    }

    /// As an entry of the access list would spell it.
    pub fn identity(&self) -> String {
        let known = [
            ("sub", Some(&*self.sub)),
            ("email", self.verified_email()),
            ("client", self.client()),
        ];
        let lines =
            known.into_iter().filter_map(|(key, value)| Some(format!("{key} = {:?}", value?)));
        lines.collect::<Vec<_>>().join(", ")
    }

    /// A claim that is one string, or a list of them.
    fn strings(&self, name: &str) -> impl Iterator<Item = &str> {
        let claim = self.rest.get(name).unwrap_or(&Value::Null);
        let items = claim.as_array().map_or(std::slice::from_ref(claim), |items| items);
        items.iter().filter_map(Value::as_str)
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.rest.get(name)?.as_str()
    }
}

fn decode(token: &str, header: &Header, provider: &Provider) -> Result<Claims, ErrorKind> {
    let _ = signature::RING.install_default();
    let mut rules = Validation::new(header.alg);
    rules.set_required_spec_claims(&["iss", "aud"]);
    rules.set_issuer(&[&provider.issuer]);
    // `verify` checks the audience. `unexpired` checks expiry, which a wait must do repeatedly.
    rules.validate_aud = false;
    rules.validate_exp = false;
    rules.validate_nbf = true;
    rules.leeway = CLOCK_LEEWAY_SECONDS;
    let candidates = provider.keys.iter().filter(|key| {
        (header.kid.is_none() || key.id == header.kid)
            && key.only_for.is_none_or(|algorithm| algorithm == header.alg.into())
    });
    candidates
        .map(|key| jsonwebtoken::decode(token, &key.public, &rules))
        .map(|decoded| decoded.map(|token| token.claims).map_err(|error| error.into_kind()))
        .find(|outcome| !matches!(outcome, Err(ErrorKind::InvalidSignature)))
        .unwrap_or(Err(ErrorKind::InvalidSignature))
}

fn invalid_token(cause: &str) -> Failure {
    Failure::new(AUTH_REQUIRED, format!("This token {cause}. {HOW_TO_SIGN_IN}"))
}
