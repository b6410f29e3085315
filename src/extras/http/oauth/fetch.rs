//! Requests to other servers, bounded in time and size. They block.

use std::{sync::Arc, time::Duration};

use axum::http::{Request, Response};
use ureq::{
    Agent, Error, Proxy,
    tls::{Certificate, TlsConfig},
};

use crate::{
    error::Problem,
    extras::urls::{self, Url},
};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 256 * 1024;

pub fn get(url: &str) -> Result<Response<String>, Problem> {
    send(Request::get(url).header("Accept", "application/json").body(""))
}

/// Follows no redirect, which could lead off https or take a token elsewhere.
pub fn send(request: axum::http::Result<Request<&str>>) -> Result<Response<String>, Problem> {
    let unusable = |cause: &dyn ToString| Problem::new(cause.to_string(), "Correct the URL.");
    let request = request.map_err(|error| unusable(&error))?;
    let uri = request.uri().to_string();
    let server = urls::parse(&uri).map_err(|e| unusable(&e))?;
    let answer = agent(&server).run(request).and_then(|response| {
        let (head, body) = response.into_parts();
        let body = body.into_with_config().limit(MAX_BYTES).lossy_utf8(true).read_to_string()?;
        Ok(Response::from_parts(head, body))
    });
    answer.map_err(|error| Problem::new(format!("{uri} cannot be fetched: {error}"), fix(&error)))
}

fn agent(server: &Url) -> Agent {
    // The system's authorities, or those of SSL_CERT_FILE and SSL_CERT_DIR.
    let roots =
        (server.scheme() == "https").then(|| rustls_native_certs::load_native_certs().certs);
    let roots = roots.iter().flatten().map(|root| Certificate::from_der(root).to_owned());
    // ring lacks post-quantum key exchange. aws-lc has it, but costs every idle server 2 MiB.
    #[allow(deprecated)]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(roots.into())
        .unversioned_rustls_crypto_provider(cryptography);
    Agent::config_builder()
        .tls_config(tls.build())
        .proxy(Proxy::try_from_env().filter(|_| !urls::is_loopback(server)))
        .user_agent(concat!("tackboard-mcp/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(TIMEOUT))
        .max_redirects(0)
        .http_status_as_error(false)
        .build()
        .into()
}

fn fix(error: &Error) -> &'static str {
    use rustls::{CertificateError::UnknownIssuer, Error::InvalidCertificate};
    let tls = match error {
        Error::Rustls(error) => Some(error),
        Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    match (tls, error) {
        (Some(InvalidCertificate(UnknownIssuer)), _) => {
            "Have the server send its whole chain. For an authority of your own, add its \
             certificate to the system's, or name it in SSL_CERT_FILE."
        }
        (Some(InvalidCertificate(_)), _) => {
            "Give that server a current certificate for this name, signed by an authority."
        }
        (Some(_), _) => "That port does not speak TLS 1.2 or 1.3. Use the TLS proxy's port.",
        (_, Error::BodyExceedsLimit(_)) => "Correct the URL: no such answer is over 256 KiB.",
        _ => "Check the name and the port, that the server runs, and any firewall or HTTPS_PROXY.",
    }
}
