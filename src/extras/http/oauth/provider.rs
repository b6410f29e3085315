//! What a provider publishes: its metadata, and the keys that sign its tokens.

use jsonwebtoken::{
    AlgorithmFamily, DecodingKey,
    jwk::{Jwk, KeyAlgorithm, PublicKeyUse},
};
use serde::Deserialize;
use serde_json::Value;

use super::fetch;
use crate::{
    error::Problem,
    extras::urls::{self, Url},
};

pub struct Provider {
    /// Exactly as its metadata and its tokens spell it.
    pub issuer: String,
    pub metadata: Value,
    pub keys: Vec<Key>,
}

pub struct Key {
    pub id: Option<String>,
    pub only_for: Option<KeyAlgorithm>,
    pub public: DecodingKey,
}

impl Provider {
    pub fn fetch(issuer: &Url) -> Result<Self, Problem> {
        let metadata = metadata(issuer)?;
        let named = metadata["issuer"].as_str().unwrap_or_default();
        if !urls::base(named).is_ok_and(|named| urls::trimmed(&named) == urls::trimmed(issuer)) {
            let fix = "Give --oauth-issuer that name, or correct the provider's own host name.";
            return Err(Problem::new(format!("{issuer} calls itself {named:?}"), fix));
        }
        let keys = keys(issuer, metadata["jwks_uri"].as_str().unwrap_or_default())?;
        Ok(Self { issuer: named.into(), keys, metadata })
    }

    /// Not an error of `fetch`, since an empty set must still replace the cached keys.
    pub fn no_keys(&self) -> Option<Problem> {
        let cause = format!("{} publishes no public signing key", self.issuer);
        let fix = "Have it sign access tokens with RSA, ECDSA or Ed25519.";
        self.keys.is_empty().then(|| Problem::new(cause, fix))
    }
}

/// RFC 8414 puts `/.well-known/NAME` between the host and the path.
pub fn well_known(url: &Url, name: &str) -> String {
    let origin = url.origin().ascii_serialization();
    let path = url.path().trim_end_matches('/');
    format!("{origin}/.well-known/{name}{path}")
}

/// From the places that MCP clients try, in their order.
fn metadata(issuer: &Url) -> Result<Value, Problem> {
    let mut places = vec![
        well_known(issuer, "oauth-authorization-server"),
        well_known(issuer, "openid-configuration"),
        format!("{}/.well-known/openid-configuration", urls::trimmed(issuer)),
    ];
    places.dedup();
    let mut last = String::new();
    for place in places {
        let response = fetch::get(&place)?;
        let document: Value = response.body().parse().unwrap_or_default();
        if response.status().is_success() && document["jwks_uri"].is_string() {
            return Ok(document);
        }
        last = format!("{place} answers {}", response.status());
    }
    Err(Problem::new(
        format!("{issuer} has no metadata that names its keys ({last})"),
        "Give --oauth-issuer the provider's issuer, with its realm or tenant if it has one.",
    ))
}

fn keys(issuer: &Url, place: &str) -> Result<Vec<Key>, Problem> {
    let is_no_weaker =
        |url: Url| url.scheme() == "https" || issuer.scheme() == "http" && urls::is_loopback(&url);
    if !urls::parse(place).is_ok_and(is_no_weaker) {
        let fix = "Have the provider publish https addresses; behind a proxy, tell it its URL.";
        return Err(Problem::new(
            format!("the keys of {issuer} are at {place:?}, without TLS"),
            fix,
        ));
    }
    let response = fetch::get(place)?;
    let set: Value = response.body().parse().unwrap_or_default();
    let set =
        set["keys"].as_array().filter(|_| response.status().is_success()).ok_or_else(|| {
            let cause = format!("{place} answers {}, and no key set", response.status());
            Problem::new(cause, "Check the provider, and any proxy in front of it.")
        })?;
    // One key of a kind that is unknown here must not cost the others.
    Ok(set.iter().filter_map(signing_key).collect())
}

fn signing_key(published: &Value) -> Option<Key> {
    let jwk = Jwk::deserialize(published).ok()?;
    let public = DecodingKey::from_jwk(&jwk).ok()?;
    let signs = jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
    let key = Key { id: jwk.common.key_id, only_for: jwk.common.key_algorithm, public };
    (signs && key.public.family() != AlgorithmFamily::Hmac).then_some(key)
}
