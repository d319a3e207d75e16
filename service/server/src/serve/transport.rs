//! The gRPC port's TCP, HTTP/2 and TLS options.

use std::io;
use std::time::Duration;

use anyhow::Context;
use futures_util::{Stream, TryStreamExt};
use tokio::net::{TcpListener, TcpStream};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use super::socket::Socket;
use crate::settings::{Settings, Tls};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn incoming(listener: TcpListener) -> impl Stream<Item = io::Result<Socket<TcpStream>>> {
    // The server's own TCP options do not apply to a listener that it is handed, and Nagle's delay is 40 ms.
    TcpIncoming::from(listener).with_nodelay(Some(true)).map_ok(Socket::new)
}

pub(super) fn configure(settings: &Settings) -> anyhow::Result<Server> {
    let timer = |ms: u32| (ms > 0).then(|| Duration::from_millis(ms.into()));
    let mut server = Server::builder().http2_keepalive_interval(timer(settings.connections.keepalive_ms));
    // The age alone: given a grace period as well, tonic drops the connection without a GOAWAY.
    if let Some(age) = timer(settings.connections.max_age_ms) {
        server = server.max_connection_age(age);
    }
    match &settings.tls {
        Some(tls) => server.tls_config(tls_config(tls)?).with_context(|| {
            format!("the TLS certificate {} or its key {}", tls.certificate.display(), tls.key.display())
        }),
        None => Ok(server),
    }
}

fn tls_config(tls: &Tls) -> anyhow::Result<ServerTlsConfig> {
    let read = |path: &std::path::Path| std::fs::read(path).with_context(|| format!("the TLS file {}", path.display()));
    let identity = Identity::from_pem(read(&tls.certificate)?, read(&tls.key)?);
    let config = ServerTlsConfig::new().identity(identity).timeout(HANDSHAKE_TIMEOUT);
    Ok(match &tls.client_ca {
        // Optional in the handshake so that health needs no certificate. The guard asks for one on all else.
        Some(authority) => config.client_ca_root(Certificate::from_pem(read(authority)?)).client_auth_optional(true),
        None => config,
    })
}
