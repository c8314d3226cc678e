//! Who may have the page, and who the stream.
//!
//! The token keeps out other users of the machine. The check of `Origin` keeps out other sites' scripts, and that of
//! `Host` a site that has pointed its own name at this machine.

use std::net::IpAddr;

use cugraft_error::{Error, ErrorExt, Result};
use subtle::ConstantTimeEq;
use tungstenite::http::{Uri, uri::Authority};

use super::request::{Refusal, Request};

const FORBIDDEN: &str = "403 Forbidden";

pub(super) struct Access {
    pub(super) token: String,
    /// Proxies' origins, as browsers write them.
    pub(super) origins: Vec<String>,
    /// The names that it answers to, besides addresses.
    names: Vec<String>,
    is_loopback: bool,
}

impl Access {
    /// `names` are the machine's own.
    pub(super) fn new(names: &[&str], is_loopback: bool, origins: &[String]) -> Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|cause| Error::system(format!("cannot make a token: {cause}")))?;
        let mut own = Self {
            token: format!("{:032x}", u128::from_le_bytes(random)),
            origins: Vec::new(),
            names: ["localhost"].iter().chain(names).map(|name| name.to_ascii_lowercase()).collect(),
            is_loopback,
        };
        for given in origins {
            let (origin, host) = parse_origin(given).ok_or_else(|| {
                Error::input(format!("`{given}` is not an origin"))
                    .with_help("give a scheme and a host with no path, such as https://hub.example.org")
            })?;
            own.origins.push(origin);
            own.names.push(host);
        }
        Ok(own)
    }

    /// The port is not looked at, since ssh may forward any.
    pub(super) fn check_host(&self, request: &Request) -> std::result::Result<(), Refusal> {
        let is_known = |host: &str| match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !self.is_loopback,
            Err(_) => self.names.iter().any(|name| name.eq_ignore_ascii_case(host)),
        };
        match request.values("host")[..] {
            [host] if !host.contains('@') && host.parse().is_ok_and(|it: Authority| is_known(it.host())) => {
                Ok(())
            }
            _ => {
                Err(Refusal(FORBIDDEN, "cugraft does not go by that name. Behind a proxy, allow its origin."))
            }
        }
    }

    /// A request with no origin is not a browser's on another site.
    pub(super) fn check_stream(&self, request: &Request) -> std::result::Result<(), Refusal> {
        let token = request.query.split('&').find_map(|pair| pair.strip_prefix("token="));
        if !bool::from(token.unwrap_or_default().as_bytes().ct_eq(self.token.as_bytes())) {
            return Err(Refusal(
                FORBIDDEN,
                "The token is missing or out of date. Open the URL that cugraft printed.",
            ));
        }
        let own = request.values("host").first().map(|host| format!("http://{host}"));
        let is_allowed =
            |origin: &&str| own.iter().chain(&self.origins).any(|it| it.eq_ignore_ascii_case(origin));
        if !request.values("origin").iter().all(is_allowed) {
            return Err(Refusal(
                FORBIDDEN,
                "This page's origin is not allowed. Behind a proxy, allow its origin.",
            ));
        }
        Ok(())
    }
}

/// The origin as browsers write it, and its host.
fn parse_origin(text: &str) -> Option<(String, String)> {
    let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
    let (scheme, usual_port) =
        [("http", 80), ("https", 443)].into_iter().find(|it| Some(it.0) == uri.scheme_str())?;
    let is_plain = |host: &&str| host.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._:[]".contains(&it));
    let host = uri.host().filter(is_plain).filter(|_| uri.path() == "/" && uri.query().is_none())?;
    let port =
        uri.port_u16().filter(|&port| port != usual_port).map_or(String::new(), |port| format!(":{port}"));
    Some((format!("{scheme}://{host}{port}"), host.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_let_in(access: &Access, host: &str, origin: &str) -> bool {
        let head = format!(
            "GET /stream?token={} HTTP/1.1\r\nHost: {host}\r\nOrigin: {origin}\r\n\r\n",
            access.token
        );
        let request = Request::parse(head.as_bytes()).unwrap().unwrap();
        access.check_host(&request).and(access.check_stream(&request)).is_ok()
    }

    #[test]
    fn a_host_must_be_the_machines_or_a_proxys_and_an_origin_that_host_or_a_proxy() {
        let own = Access::new(&[], true, &["HTTPS://hub.example:443/".into()]).unwrap();
        let open = Access::new(&["node7"], false, &[]).unwrap();
        for (host, origin, by_own, by_open) in [
            ("localhost:9", "http://localhost:9", true, true),
            ("[::1]:9", "http://[::1]:9", true, true),
            ("localhost:9", "http://localhost:10", false, false),
            ("localhost:9", "null", false, false),
            ("localhost:9", "https://hub.example", true, false),
            ("hub.example", "https://hub.example", true, false),
            ("localhost:9", "https://hub.example.evil", false, false),
            ("192.0.2.7:9", "http://192.0.2.7:9", false, true),
            ("node7:9", "http://node7:9", false, true),
            ("evil.example:9", "http://evil.example:9", false, false),
            ("localhost.evil.example", "http://localhost.evil.example", false, false),
        ] {
            let found = (is_let_in(&own, host, origin), is_let_in(&open, host, origin));
            assert_eq!(found, (by_own, by_open), "{host} from {origin}");
        }
    }

    #[test]
    fn only_an_origin_is_allowed() {
        for text in ["*", "https://*", "hub.example", "https://hub.example/user", "ftp://a", "https://a;b"] {
            assert!(Access::new(&[], true, &[text.into()]).is_err(), "{text}");
        }
    }
}
