//! Accepting connections, on a TCP port or a Unix socket.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

use crate::settings::Address;

/// The pause after an accept fails. The usual cause is a lack of descriptors, which only time cures.
const RETRY: Duration = Duration::from_millis(50);
/// The least time between two warnings of such failures.
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// A connection of either kind.
pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub(super) struct Listener {
    socket: Socket,
    /// With the port that the system chose, if it was asked to.
    pub(super) address: Address,
    warned: Option<Instant>,
}

enum Socket {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener),
}

impl Listener {
    pub(super) async fn bind(address: &Address) -> anyhow::Result<Self> {
        let bound = async {
            let (socket, address) = match address {
                Address::Tcp(address) => {
                    let listener = TcpListener::bind(address).await?;
                    let address = Address::Tcp(listener.local_addr()?);
                    (Socket::Tcp(listener), address)
                }
                #[cfg(unix)]
                Address::Unix(path) => (Socket::Unix(bind_unix(path).await?), address.clone()),
                #[cfg(not(unix))]
                Address::Unix(_) => return Err(io::Error::other("this system has no Unix sockets")),
            };
            io::Result::Ok(Self { socket, address, warned: None })
        };
        bound.await.with_context(|| format!("cannot listen on {address}"))
    }

    /// Outlasts any failure.
    pub(super) async fn accept(&mut self) -> Box<dyn Io> {
        loop {
            match self.socket.accept().await {
                Ok(io) => return io,
                // That peer gave up, which says nothing about the next.
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    if self.warned.is_none_or(|warned| warned.elapsed() >= WARNING_INTERVAL) {
                        tracing::warn!(address = %self.address, %error, "cannot accept connections");
                        self.warned = Some(Instant::now());
                    }
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    pub(super) fn socket_file(&self) -> Option<SocketFile> {
        match &self.address {
            Address::Tcp(_) => None,
            Address::Unix(path) => Some(SocketFile(path.clone())),
        }
    }
}

impl Socket {
    async fn accept(&self) -> io::Result<Box<dyn Io>> {
        match self {
            Self::Tcp(listener) => {
                let (stream, _) = listener.accept().await?;
                // Nagle's delay is 40 ms. This fails only on a connection that has already been reset.
                let _ = stream.set_nodelay(true);
                Ok(Box::new(stream))
            }
            #[cfg(unix)]
            Self::Unix(listener) => Ok(Box::new(listener.accept().await?.0)),
        }
    }
}

/// Replaces a socket that a killed server left behind, but neither a live one nor any other kind of file.
#[cfg(unix)]
async fn bind_unix(path: &std::path::Path) -> io::Result<tokio::net::UnixListener> {
    use std::os::unix::fs::FileTypeExt;

    if let Ok(found) = path.symlink_metadata() {
        if !found.file_type().is_socket() {
            return Err(io::Error::other("a file that is not a socket is in the way"));
        }
        let probe = tokio::net::UnixStream::connect(path).await;
        if probe.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            std::fs::remove_file(path)?;
        }
    }
    tokio::net::UnixListener::bind(path)
}

/// Removes a Unix socket's file on drop. Drop it before its listener closes: after that the file may be a successor's.
pub(super) struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
