//! From an access token to what its provider vouches for.

use std::sync::Arc;

use jsonwebtoken::{Header, Validation, errors::ErrorKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{invalid_token, keys::Keys, provider::Provider, signature, url::Url};
use crate::error::Failure;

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
        let attempt = || keys.held().map(|provider| decode(token, &header, &provider, audience));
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
                ErrorKind::InvalidAudience => format!("has an audience other than {audience}"),
                ErrorKind::ImmatureSignature => "is not valid yet".into(),
                ErrorKind::MissingRequiredClaim(claim) => format!("lacks the claim `{claim}`"),
                _ => "is malformed, or lacks `sub` or `exp`".into(),
            })
        })?;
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
        let claims = ["scope", "scp"].into_iter().filter_map(|name| self.rest.get(name));
        let lists = claims
            .flat_map(|claim| claim.as_array().map_or(std::slice::from_ref(claim), |all| all));
        lists.filter_map(Value::as_str).flat_map(str::split_whitespace)
    }

    /// In the access list's own words.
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

    fn text(&self, name: &str) -> Option<&str> {
        self.rest.get(name)?.as_str()
    }
}

fn decode(
    token: &str,
    header: &Header,
    provider: &Provider,
    audience: &Url,
) -> Result<Claims, ErrorKind> {
    let _ = signature::RING.install_default();
    let mut rules = Validation::new(header.alg);
    rules.set_required_spec_claims(&["iss", "aud"]);
    rules.set_issuer(&[&provider.issuer]);
    rules.set_audience(&[audience.to_string(), format!("{audience}/")]);
    // `unexpired` judges expiry, since a wait must ask again.
    (rules.validate_exp, rules.validate_nbf, rules.leeway) = (false, true, CLOCK_LEEWAY_SECONDS);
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
