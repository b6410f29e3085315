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
    extras::links::Links,
    extras::urls::{self, Url},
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
        if allowed.admit(request.headers()).is_some() {
            return Ok(next.run(request).await);
        }
        let cause = "The Host or Origin header is not allowed; see --allow-host and --allow-origin";
        Err(Refusal::new(StatusCode::FORBIDDEN, Rule::Extra("host").denies(None, cause)))
    }

    fn admit(&self, headers: &HeaderMap) -> Option<()> {
        let host: Authority = headers.get(header::HOST)?.to_str().ok()?.parse().ok()?;
        self.hosts.iter().find(|allowed| {
            allowed.host().eq_ignore_ascii_case(host.host())
                && allowed.port_u16().is_none_or(|port| host.port_u16() == Some(port))
        })?;
        for sent in headers.get_all(header::ORIGIN) {
            let sent = sent.to_str().ok()?;
            let is_our_page = self.serves_page && sent.split_once("://")?.1 == host;
            (is_our_page || self.origins.contains(&origin(sent).ok()?)).then_some(())?;
        }
        Some(())
    }
}

/// In one spelling, with its port written out. Apps have schemes of their own, such as `tauri`.
pub fn origin(text: &str) -> Result<String, &'static str> {
    urls::refuse_secret(text)?;
    let url = Url::parse(&text.to_lowercase()).ok().filter(Url::has_host);
    let url = url.ok_or("expected an origin, such as https://app.example.com")?;
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default());
    Ok(format!("{}://{host}:{}", url.scheme(), port.unwrap_or_default()))
}
