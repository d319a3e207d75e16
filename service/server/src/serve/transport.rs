//! The gRPC port's HTTP/2 and TLS options.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::Context;
use futures_util::{Stream, stream};
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

use super::listener::{Io, Listener};
use super::silence::{GREETING, Timed};
use super::socket::Socket;
use crate::settings::{Address, Connections, Settings, Tls};

/// Calls that a peer may cancel before the server has looked at them; one more ends the connection. A game server
/// cancels many each tick, and h2's own limit is 20.
const UNSEEN_CANCELLATIONS: usize = 16_384;
/// What a peer may send on one call that the server has not yet read. No limit counts this memory.
const CALL_WINDOW: u32 = 64 << 10;
/// The same for a whole connection. It is far larger, so that streams which are being held back do not starve the other
/// calls. h2 also ends a connection once its small unread frames, at 256 bytes each, come to half of this.
const CONNECTION_WINDOW: u32 = 64 << 20;

pub(super) fn incoming(
    listener: Listener,
    connections: Connections,
) -> impl Stream<Item = Result<Socket<Timed<Box<dyn Io>>>, Infallible>> {
    // Pings start only after the handshakes, so a peer that stops within those needs a timer of its own.
    let patience = timer(connections.keepalive_ms).map(|interval| interval + ping_timeout(connections));
    stream::unfold(listener, move |mut listener| async move {
        Some((Ok(Socket::new(Timed::new(listener.accept().await, patience))), listener))
    })
}

fn timer(ms: u32) -> Option<Duration> {
    (ms > 0).then(|| Duration::from_millis(ms.into()))
}

/// An idle client of gRPC's C core reads its socket only every 5 s, so a short interval must not shorten this too far.
fn ping_timeout(connections: Connections) -> Duration {
    Duration::from_millis(connections.keepalive_ms.clamp(10_000, 20_000).into())
}

pub(super) fn configure(settings: &Settings) -> anyhow::Result<Server> {
    let mut server = Server::builder()
        .http2_keepalive_interval(timer(settings.connections.keepalive_ms))
        .http2_keepalive_timeout(Some(ping_timeout(settings.connections)))
        .http2_max_pending_accept_reset_streams(Some(UNSEEN_CANCELLATIONS))
        .initial_stream_window_size(CALL_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW);
    // The age alone: given a grace period as well, tonic drops the connection without a GOAWAY.
    if let Some(age) = timer(settings.connections.max_age_ms) {
        server = server.max_connection_age(age);
    }
    match &settings.tls {
        Some(_) if matches!(settings.listen, Address::Unix(_)) => {
            anyhow::bail!("[tls] cannot be used with a Unix socket; its folder's permissions say who may call")
        }
        Some(tls) => server.tls_config(tls_config(tls)?).context("the files of tls.certificate and tls.key"),
        None => Ok(server),
    }
}

fn tls_config(tls: &Tls) -> anyhow::Result<ServerTlsConfig> {
    // The setting is named and not its value, which may be the key itself.
    let read = |key: &str, path| std::fs::read(path).with_context(|| format!("the file of tls.{key}"));
    let identity = Identity::from_pem(read("certificate", &tls.certificate)?, read("key", &tls.key)?);
    let config = ServerTlsConfig::new().identity(identity).timeout(GREETING);
    Ok(match &tls.client_ca {
        // Optional in the handshake so that health needs no certificate. The guard asks for one on all else.
        Some(authority) => {
            config.client_ca_root(Certificate::from_pem(read("client_ca", authority)?)).client_auth_optional(true)
        }
        None => config,
    })
}
