//! The address of a remote server.

use std::net::IpAddr;

pub fn endpoint(url: &str) -> Result<String, &'static str> {
    let url = url.trim().trim_end_matches('/');
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let has_path =
        rest.ok_or("expected a URL, such as https://board.example.com/mcp")?.contains('/');
    Ok(if has_path { url.into() } else { format!("{url}/mcp") })
}

/// The host, if it is another machine and is reached without TLS.
pub fn unencrypted_host(url: &str) -> Option<&str> {
    let authority = url.strip_prefix("http://")?.split(['/', '?', '#']).next()?;
    let address = authority.rsplit('@').next()?;
    let host = match address.strip_prefix('[') {
        Some(ipv6) => ipv6.split(']').next()?,
        None => address.split(':').next()?,
    };
    let is_here = host.eq_ignore_ascii_case("localhost")
        || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback());
    (!is_here).then_some(host)
}
