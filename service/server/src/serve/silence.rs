//! Ending connections whose peers have fallen silent, each of which would hold a descriptor for ever.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};
use tonic::transport::server::Connected;

/// How long a peer may take to begin: to send its first byte, to shake hands, or to send an HTTP request.
pub(super) const GREETING: Duration = Duration::from_secs(10);

/// A connection whose reads and writes fail once its peer has sent nothing for too long.
pub(super) struct Timed<Io> {
    io: Io,
    /// The silence allowed after the first byte. `None` for any.
    patience: Option<Duration>,
    heard: Option<Instant>,
    /// Moved only when it fires, so that a busy connection does not pay for a timer on each read.
    timer: Pin<Box<Sleep>>,
}

impl<Io> Timed<Io> {
    pub(super) fn new(io: Io, patience: Option<Duration>) -> Self {
        Self { io, patience, heard: None, timer: Box::pin(sleep(GREETING)) }
    }

    /// Turns a wait into an error if it has lasted too long.
    fn limit<T>(&mut self, context: &mut Context<'_>, polled: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        if polled.is_ready() || (self.heard.is_some() && self.patience.is_none()) {
            return polled;
        }
        loop {
            ready!(self.timer.as_mut().poll(context));
            match self.heard.zip(self.patience).map(|(heard, patience)| heard + patience) {
                Some(end) if end > Instant::now() => self.timer.as_mut().reset(end),
                _ => return Poll::Ready(Err(io::ErrorKind::TimedOut.into())),
            }
        }
    }
}

impl<Io: AsyncRead + Unpin> AsyncRead for Timed<Io> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let polled = Pin::new(&mut self.io).poll_read(context, into);
        if polled.is_ready() {
            self.heard = Some(Instant::now());
        }
        self.limit(context, polled)
    }
}

impl<Io: AsyncWrite + Unpin> AsyncWrite for Timed<Io> {
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let polled = Pin::new(&mut self.io).poll_write_vectored(context, parts);
        self.limit(context, polled)
    }

    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(context)
    }
}

/// Nothing asks for a peer's address.
impl<Io> Connected for Timed<Io> {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    /// How long a connection lasts whose peer sends `bytes` bytes, half a minute apart. `None` for over a day.
    async fn lifetime(bytes: u32, patience: Option<Duration>) -> Option<Duration> {
        let (io, mut peer) = duplex(64);
        tokio::spawn(async move {
            for _ in 0..bytes {
                peer.write_u8(0).await.unwrap();
                sleep(MINUTE / 2).await;
            }
            std::future::pending::<()>().await;
        });
        let began = Instant::now();
        let read = tokio::time::timeout(1440 * MINUTE, Timed::new(io, patience).read_to_end(&mut Vec::new())).await;
        assert_eq!(read.ok()?.unwrap_err().kind(), io::ErrorKind::TimedOut);
        Some(began.elapsed())
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_ends_once_its_peer_has_been_silent_too_long() {
        assert_eq!(lifetime(0, Some(MINUTE)).await, Some(GREETING));
        assert_eq!(lifetime(0, None).await, Some(GREETING));
        assert_eq!(lifetime(1, Some(MINUTE)).await, Some(MINUTE));
        assert_eq!(lifetime(5, Some(MINUTE)).await, Some(3 * MINUTE));
        assert_eq!(lifetime(1, None).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_peer_that_never_reads_is_silent_too() {
        let (io, _peer) = duplex(64);
        let written = Timed::new(io, Some(MINUTE)).write_all(&[0; 65]).await;
        assert_eq!(written.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
