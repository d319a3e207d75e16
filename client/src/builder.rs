//! Setting up a client.

use std::time::Duration;

use tonic::transport::Endpoint;
#[cfg(feature = "tls")]
use tonic::transport::{Certificate, ClientTlsConfig, Identity};

use crate::client::{Policy, Server};
use crate::{Client, Code, Error};

/// Short, so that a call to a dead host has time left to try another.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// gRPC servers and proxies commonly refuse more frequent pings.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// The options of a [`Client`]. Start with [`Client::builder`].
#[derive(Clone)]
#[must_use]
pub struct ClientBuilder {
    endpoints: Vec<String>,
    policy: Policy,
    token: Option<String>,
    #[cfg(feature = "tls")]
    tls: Tls,
}

#[cfg(feature = "tls")]
#[derive(Clone, Default)]
struct Tls {
    authority: Option<Certificate>,
    identity: Option<Identity>,
}

impl ClientBuilder {
    pub(crate) fn new(endpoints: Vec<String>) -> Self {
        let policy = Policy {
            deadline: Duration::from_secs(10),
            attempts: 5,
            first_backoff: Duration::from_millis(20),
            max_backoff: Duration::from_secs(1),
        };
        Self {
            endpoints,
            policy,
            token: None,
            #[cfg(feature = "tls")]
            tls: Tls::default(),
        }
    }

    /// The time for each call, retries included, up to a day. Default: 10 s.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.policy.deadline = deadline;
        self
    }

    /// The most tries for a call that meets an unreachable or overloaded server; 1 turns retries off. Default: 5.
    pub fn attempts(mut self, attempts: u32) -> Self {
        self.policy.attempts = attempts;
        self
    }

    /// The pause before trying an endpoint again. It doubles from `first` to `max`, with jitter. Default: 20 ms to 1 s.
    pub fn backoff(mut self, first: Duration, max: Duration) -> Self {
        (self.policy.first_backoff, self.policy.max_backoff) = (first, max);
        self
    }

    /// A bearer token to send with every call.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// Trusts this PEM certificate authority, in place of the system's. Endpoints then use TLS.
    #[cfg(feature = "tls")]
    pub fn ca_certificate(mut self, pem: impl AsRef<[u8]>) -> Self {
        self.tls.authority = Some(Certificate::from_pem(pem));
        self
    }

    /// Presents this PEM certificate and key, for mutual TLS. Endpoints then use TLS.
    #[cfg(feature = "tls")]
    pub fn identity(mut self, certificate: impl AsRef<[u8]>, key: impl AsRef<[u8]>) -> Self {
        self.tls.identity = Some(Identity::from_pem(certificate, key));
        self
    }

    /// Makes the client. It connects on its first call, so the servers need not be up yet.
    ///
    /// It fails with [`Code::InvalidArgument`] outside a Tokio runtime, without an endpoint, or if an endpoint, the
    /// token or a certificate cannot be used.
    pub fn build(self) -> Result<Client, Error> {
        if self.endpoints.is_empty() {
            return Err(invalid("a client needs at least one endpoint"));
        }
        if tokio::runtime::Handle::try_current().is_err() {
            return Err(invalid("a client must be made inside a Tokio runtime"));
        }
        let authorization = self.token.as_ref().map(|token| format!("Bearer {token}").parse()).transpose();
        let authorization = authorization.map_err(|_| invalid("the token must be printable ASCII"))?;
        let server = |address: &String| Ok(Server::new(address.clone(), self.endpoint(address)?.connect_lazy()));
        Ok(Client::assemble(self.endpoints.iter().map(server).collect::<Result<_, _>>()?, authorization, self.policy))
    }

    fn endpoint(&self, address: &str) -> Result<Endpoint, Error> {
        #[cfg(feature = "tls")]
        let wants_tls = self.tls.authority.is_some() || self.tls.identity.is_some();
        #[cfg(not(feature = "tls"))]
        let wants_tls = false;
        let unusable = |error: tonic::transport::Error| Error::caused_by(Code::InvalidArgument, address, &error);
        if address.starts_with("unix:") {
            if wants_tls {
                return Err(invalid(format!("{address}: a Unix socket cannot be used with certificates")));
            }
            return Endpoint::from_shared(address.to_owned()).map_err(unusable);
        }
        let (scheme, rest) = address.split_once("://").unwrap_or((if wants_tls { "https" } else { "http" }, address));
        let endpoint = Endpoint::from_shared(format!("{scheme}://{rest}")).map_err(unusable)?;
        let endpoint = endpoint.connect_timeout(CONNECT_TIMEOUT).http2_keep_alive_interval(KEEPALIVE);
        match scheme {
            "http" if !wants_tls => Ok(endpoint),
            #[cfg(feature = "tls")]
            "https" => endpoint.tls_config(self.tls.config()).map_err(unusable),
            _ if wants_tls => Err(invalid(format!("{address}: with certificates, the scheme must be https"))),
            _ => Err(invalid(format!("{address}: the scheme must be http, or https with the `tls` feature"))),
        }
    }
}

#[cfg(feature = "tls")]
impl Tls {
    fn config(&self) -> ClientTlsConfig {
        let config = ClientTlsConfig::new().timeout(CONNECT_TIMEOUT);
        let config = match self.authority.clone() {
            Some(authority) => config.ca_certificate(authority),
            None => config.with_native_roots(),
        };
        self.identity.clone().into_iter().fold(config, ClientTlsConfig::identity)
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, message)
}
