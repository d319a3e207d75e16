//! Receiving requests. A caller's bad bytes are the caller's error, and memory is reserved before it is used.

use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use http_body::Frame;
use prost::Message;
use prost::bytes::{Buf, Bytes};
use tonic::Status;
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder};
use tonic_prost::{ProstCodec, ProstEncoder};

use super::App;
use super::weight::Shape;
use crate::error::{Error, Reason};
use crate::work::Permit;

/// A flag and a length go before each gRPC message.
pub(crate) const PREFIX_BYTES: usize = 5;

/// A request, with the memory that was reserved for it.
pub(super) struct Decoded<T> {
    pub(super) message: T,
    pub(super) memory: Option<Permit>,
}

/// Memory for one of tonic's buffers, which keeps the size of the longest message that it has held.
#[derive(Default)]
struct Buffer {
    bytes: usize,
    memory: Option<Permit>,
}

impl Buffer {
    fn fit(&mut self, app: &App, bytes: usize) -> Result<(), Error> {
        if bytes > self.bytes {
            self.memory = None;
            *self = Self { bytes, memory: app.workers.admission.reserve(bytes)? };
        }
        Ok(())
    }
}

/// Both the codec and its decoder.
pub(super) struct Guarded<Reply, Request> {
    app: Arc<App>,
    shape: &'static Shape,
    /// What compressed messages are inflated into.
    inflated: Buffer,
    messages: PhantomData<(Reply, Request)>,
}

impl<Reply, Request> Guarded<Reply, Request> {
    pub(super) fn new(app: Arc<App>, shape: &'static Shape) -> Self {
        Self { app, shape, inflated: Buffer::default(), messages: PhantomData }
    }
}

impl<Reply: Message + 'static, Request: Message + Default + 'static> Codec for Guarded<Reply, Request> {
    type Encode = Reply;
    type Decode = Decoded<Request>;
    type Encoder = ProstEncoder<Reply>;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        ProstCodec::<Reply, Request>::default().encoder()
    }

    fn decoder(&mut self) -> Self {
        Self::new(self.app.clone(), self.shape)
    }
}

impl<Reply, Request: Message + Default> Decoder for Guarded<Reply, Request> {
    type Item = Decoded<Request>;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Self::Item>, Status> {
        // A slice is also quicker to decode than the buffer.
        let bytes = buffer.copy_to_bytes(buffer.remaining());
        self.inflated.fit(&self.app, bytes.len())?;
        let memory = self.app.workers.admission.reserve(self.shape.weigh(&bytes, &self.app.limits)?)?;
        let message = Request::decode(&bytes[..]).map_err(|error| {
            Error::new(Reason::InvalidField, format_args!("the request is not of this call's type: {error}"))
        })?;
        Ok(Some(Decoded { message, memory }))
    }
}

/// A request's body, which reserves memory for each message as soon as its length is announced. That is when tonic
/// allocates for it, however slowly the rest then arrives.
pub(super) struct Metered {
    body: Body,
    app: Arc<App>,
    /// As much of the next message's prefix as has arrived.
    prefix: ([u8; PREFIX_BYTES], usize),
    /// Bytes of the current message that are still to come.
    remaining: usize,
    buffer: Buffer,
}

impl Metered {
    pub(super) fn wrap(app: &Arc<App>, request: http::Request<Body>) -> http::Request<Self> {
        request.map(|body| Self {
            body,
            app: app.clone(),
            prefix: Default::default(),
            remaining: 0,
            buffer: Buffer::default(),
        })
    }

    fn follow(&mut self, mut data: &[u8]) -> Result<(), Error> {
        loop {
            let skipped = self.remaining.min(data.len());
            self.remaining -= skipped;
            let (prefix, known) = &mut self.prefix;
            let taken = (PREFIX_BYTES - *known).min(data.len() - skipped);
            prefix[*known..][..taken].copy_from_slice(&data[skipped..][..taken]);
            data = &data[skipped + taken..];
            *known += taken;
            if *known < PREFIX_BYTES {
                return Ok(());
            }
            *known = 0;
            let [_is_compressed, length @ ..] = *prefix;
            self.remaining = u32::from_be_bytes(length) as usize;
            // tonic refuses one that is over the limit.
            if self.remaining <= self.app.limits.message_bytes as usize {
                self.buffer.fit(&self.app, self.remaining)?;
            }
        }
    }
}

impl http_body::Body for Metered {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        Poll::Ready(ready!(Pin::new(&mut self.body).poll_frame(context)).map(|frame| {
            // A body fails only when its stream or its connection is lost.
            let frame = frame.map_err(|_| Error::abandoned())?;
            frame.data_ref().map_or(Ok(()), |data| self.follow(data))?;
            Ok(frame)
        }))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
