//! Checks `Host` and `Origin`, so that other people's web pages cannot reach us through a browser.

use std::{net::SocketAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    middleware::Next,
    response::Response,
};

use super::{HttpFlags, refusal::Refusal};
use crate::{
    call::Gateway,
    extras::{
        links::Links,
        urls::{self, Url},
    },
    guard::Rule,
};

pub struct Hosts {
    /// One without a port stands for every port.
    hosts: Vec<Authority>,
    origins: Vec<String>,
    serves_page: bool,
}

impl Hosts {
    pub fn new(
        flags: &HttpFlags,
        gateway: &Gateway,
        serves_page: bool,
        bound: SocketAddr,
        public_host: Option<String>,
    ) -> Arc<Self> {
        let loopback = ["localhost", "127.0.0.1", "[::1]"].map(String::from);
        let own_origins = loopback.iter().map(|host| format!("http://{host}:{}", bound.port()));
        let page =
            Links::of(gateway).link_base.filter(|_| serves_page).and_then(|url| origin(&url).ok());
        let origins = own_origins.chain(flags.allow_origin.clone()).chain(page).collect();
        let hosts = [&loopback[..], &[bound.to_string()], &flags.allow_host].concat();
        let hosts = hosts.iter().chain(&public_host).filter_map(|host| host.parse().ok()).collect();
        Arc::new(Self { hosts, origins, serves_page })
    }

    pub async fn check(
        State(allowed): State<Arc<Self>>,
        request: Request,
        next: Next,
    ) -> Result<Response, Refusal> {
        if allowed.admit(request.headers()) {
            return Ok(next.run(request).await);
        }
        let cause = "The Host or Origin header is not allowed; see --allow-host and --allow-origin";
        Err(Refusal::new(StatusCode::FORBIDDEN, Rule::Extra("host").denies(None, cause)))
    }

    fn admit(&self, headers: &HeaderMap) -> bool {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()?.parse().ok());
        let Some(host) = host else { return false };
        let mut origins = headers.get_all(header::ORIGIN).iter();
        self.admit_host(&host)
            && origins.all(|sent| sent.to_str().is_ok_and(|sent| self.admit_origin(sent, &host)))
    }

    fn admit_host(&self, host: &Authority) -> bool {
        self.hosts.iter().any(|allowed| {
            allowed.host().eq_ignore_ascii_case(host.host())
                && allowed.port_u16().is_none_or(|port| host.port_u16() == Some(port))
        })
    }

    fn admit_origin(&self, sent: &str, host: &Authority) -> bool {
        let is_our_page =
            self.serves_page && sent.split_once("://").is_some_and(|(_, rest)| rest == *host);
        is_our_page || origin(sent).is_ok_and(|sent| self.origins.contains(&sent))
    }
}

/// In one spelling, with its port written out. Apps have schemes of their own, such as `tauri`.
pub fn origin(text: &str) -> Result<String, &'static str> {
    urls::refuse_secret(text)?;
    let url = Url::parse(&text.to_lowercase()).ok().filter(Url::has_host);
    let url = url.ok_or("expected an origin, such as https://app.example.com")?;
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default();
    Ok(format!("{}://{host}:{}", url.scheme(), port.unwrap_or_default()))
}
