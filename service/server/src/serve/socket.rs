//! A connection's socket, which sends small replies together.
//!
//! Tokio runs a connection's task as soon as one of its handlers ends, so each reply would be a system call of its
//! own, which costs more than a short search.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::task::{JoinHandle, yield_now};
use tonic::transport::server::Connected;

/// h2 adds no frame behind a payload of this size until it is written, so a longer write gains nothing by waiting.
const SMALL_BYTES: usize = 256;
/// A read of this size is likely to hold several requests. A caller that sends one at a time is not made to wait.
const SEVERAL_BYTES: usize = 256;
/// About one packet. Gathering more leaves a caller idle until all its replies are ready.
const ENOUGH_BYTES: usize = 1400;
/// The first writes never wait, because TLS tries only once to say why it refuses a handshake.
const HANDSHAKE_WRITES: u64 = 8;

/// After a long read, a small write lets the tasks that are ready run first, since they may add to it.
pub(super) struct Socket<Io> {
    io: Io,
    last_read: usize,
    writes: u64,
    /// Ends when those tasks have had their turn. There is at most one for each write.
    turn: Option<JoinHandle<()>>,
}

impl<Io> Socket<Io> {
    pub(super) fn new(io: Io) -> Self {
        Self { io, last_read: 0, writes: 0, turn: None }
    }
}

impl<Io: AsyncWrite + Unpin> AsyncWrite for Socket<Io> {
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let may_grow = length < SMALL_BYTES && self.last_read >= SEVERAL_BYTES;
        if may_grow && self.turn.is_none() && self.writes >= HANDSHAKE_WRITES {
            self.turn = Some(tokio::spawn(yield_now()));
        }
        if let Some(turn) = self.turn.as_mut().filter(|turn| length < ENOUGH_BYTES && !turn.is_finished()) {
            // It fails only when the runtime is stopping.
            let _ = ready!(Pin::new(turn).poll(context));
        }
        let written = ready!(Pin::new(&mut self.io).poll_write_vectored(context, parts));
        self.turn = None;
        self.writes += 1;
        Poll::Ready(written)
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

impl<Io: AsyncRead + Unpin> AsyncRead for Socket<Io> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = into.filled().len();
        ready!(Pin::new(&mut self.io).poll_read(context, into))?;
        self.last_read = into.filled().len() - before;
        Poll::Ready(Ok(()))
    }
}

impl<Io: Connected> Connected for Socket<Io> {
    type ConnectInfo = Io::ConnectInfo;

    fn connect_info(&self) -> Self::ConnectInfo {
        self.io.connect_info()
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};

    use super::*;

    /// A socket past its handshake that has just read `length` bytes, and its peer, who has room for 2,000.
    async fn after_reading(length: usize) -> (Socket<DuplexStream>, DuplexStream) {
        let (io, mut peer) = duplex(2000);
        let mut socket = Socket { writes: HANDSHAKE_WRITES, ..Socket::new(io) };
        peer.write_all(&vec![0; length]).await.unwrap();
        socket.read_exact(&mut vec![0; length]).await.unwrap();
        (socket, peer)
    }

    fn try_write(socket: &mut (impl AsyncWrite + Unpin), length: usize) -> Option<usize> {
        socket.write(&vec![0; length]).now_or_never().map(Result::unwrap)
    }

    #[tokio::test]
    async fn a_small_write_waits_for_ready_tasks_and_then_goes() {
        let (mut socket, _peer) = after_reading(1000).await;
        for _ in 0..2 {
            let handler = tokio::spawn(async {});
            assert_eq!([10, 10, 300].map(|length| try_write(&mut socket, length)), [None; 3]);
            assert_eq!(socket.write(&[0; 300]).await.unwrap(), 300);
            assert!(handler.is_finished());
        }
    }

    #[tokio::test]
    async fn a_growing_write_goes_once_it_fills_a_packet() {
        let (mut socket, _peer) = after_reading(1000).await;
        assert_eq!([200, 1300, 1500].map(|length| try_write(&mut socket, length)), [None, None, Some(1500)]);
    }

    #[tokio::test]
    async fn a_lone_reply_and_a_large_one_go_at_once() {
        assert_eq!(try_write(&mut after_reading(100).await.0, 10), Some(10));
        assert_eq!(try_write(&mut after_reading(1000).await.0, 500), Some(500));
    }

    #[tokio::test]
    async fn a_write_to_a_full_socket_waits_one_turn_and_then_only_for_room() {
        let (mut socket, mut peer) = after_reading(1000).await;
        assert_eq!([2000, 10].map(|length| try_write(&mut socket, length)), [Some(2000), None]);
        while !socket.turn.as_ref().unwrap().is_finished() {
            yield_now().await;
        }
        assert_eq!(try_write(&mut socket, 10), None);
        peer.read_exact(&mut [0; 500]).await.unwrap();
        assert_eq!(try_write(&mut socket, 10), Some(10));
    }
}
