//! Who may call what.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderMap, HeaderValue, Request, header};
use subtle::ConstantTimeEq;
use tonic::transport::server::TlsConnectInfo;

use crate::error::{Error, Reason, Result};
use crate::settings::{Secret, Settings};

/// What a method asks of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// Health, since probes carry no credentials.
    Open,
    Caller,
    Admin,
}

/// Marks a call that came through the admin port.
#[derive(Clone, Copy)]
pub(super) struct AdminPort;

pub(super) struct Guard {
    tokens: Vec<Secret>,
    admin_tokens: Vec<Secret>,
    needs_certificate: bool,
    open_metrics: bool,
}

impl Guard {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            tokens: settings.auth.tokens.clone(),
            admin_tokens: settings.auth.admin_tokens.clone(),
            needs_certificate: settings.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some()),
            open_metrics: settings.auth.open_metrics,
        }
    }

    fn authenticates(&self) -> bool {
        !self.tokens.is_empty() || self.needs_certificate
    }

    pub(super) fn warn_if_open(&self, settings: &Settings) {
        let address = &settings.listen;
        let admin = settings.admin_listen;
        if !address.is_local() && !self.authenticates() {
            tracing::warn!(%address, "anyone who can reach this address can call it; set auth.tokens or tls.client_ca");
        } else if !address.is_local() && settings.tls.is_none() {
            tracing::warn!(%address, "tokens reach this address unencrypted; set [tls], or end TLS at a proxy");
        }
        if !admin.ip().is_loopback() && !self.authenticates() {
            tracing::warn!(address = %admin, "anyone who can reach this address can read what it serves; set auth.tokens");
        }
    }

    pub(super) fn check<Body>(&self, access: Access, request: &Request<Body>) -> Result<()> {
        if access == Access::Open {
            return Ok(());
        }
        let is_vouched_for = || match request.extensions().get::<AdminPort>() {
            Some(_) => self.allows_data(request.headers()),
            None => has_certificate(request),
        };
        if self.needs_certificate && !is_vouched_for() {
            return Err(Error::new(Reason::Unauthenticated, "a client certificate is needed"));
        }
        let is_admin = holds(request.headers(), &self.admin_tokens);
        if !(self.tokens.is_empty() || is_admin || holds(request.headers(), &self.tokens)) {
            return Err(Error::new(Reason::Unauthenticated, "a valid `authorization: Bearer` token is needed"));
        }
        if access == Access::Admin && !(self.admin_tokens.is_empty() || is_admin) {
            return Err(Error::new(Reason::AdminOnly, "this call needs an admin token"));
        }
        Ok(())
    }

    /// The admin port has no TLS, so a token stands in for a certificate there.
    fn allows_data(&self, headers: &HeaderMap) -> bool {
        !self.authenticates() || holds(headers, &self.tokens) || holds(headers, &self.admin_tokens)
    }

    /// Another site can point a name of its own at this machine, so without a token the page needs a plain address.
    pub(super) fn check_viewer(&self, headers: &HeaderMap) -> Result<()> {
        let is_plain = |host: &str| host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        let is_direct = |host: &HeaderValue| Authority::try_from(host.as_bytes()).is_ok_and(|own| is_plain(own.host()));
        if !self.allows_data(headers) {
            Err(Error::new(Reason::Unauthenticated, "this server needs a token"))
        } else if self.authenticates() || headers.get(header::HOST).is_none_or(is_direct) {
            Ok(())
        } else {
            Err(Error::invalid("host", "must be localhost or an IP address, unless the server has tokens"))
        }
    }

    pub(super) fn allows_metrics(&self, headers: &HeaderMap) -> bool {
        self.open_metrics || self.allows_data(headers)
    }
}

/// The handshake has already verified any certificate that was offered.
fn has_certificate<Body>(request: &Request<Body>) -> bool {
    let connection = request.extensions().get::<TlsConnectInfo<()>>();
    connection.and_then(TlsConnectInfo::peer_certs).is_some_and(|chain| !chain.is_empty())
}

fn holds(headers: &HeaderMap, tokens: &[Secret]) -> bool {
    let offered = || {
        let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().as_bytes())
    };
    tokens.iter().any(|token| offered().is_some_and(|offered| offered.ct_eq(token.expose().as_bytes()).into()))
}
