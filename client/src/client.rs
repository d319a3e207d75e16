//! Sending a call: choosing an endpoint, keeping the deadline, trying again.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use tokio::time::{Instant, sleep, timeout_at};
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::Channel;
use tonic_prost::ProstCodec;

use crate::{ClientBuilder, Code, Error, Request};

/// How long an endpoint that failed is passed over, if there is another. Then one call tries it, and it is passed
/// over again until that call succeeds.
const REST: Duration = Duration::from_secs(2);
/// Keeps a deadline of "for ever" within what a clock and a header can hold.
const MAX_DEADLINE: Duration = Duration::from_secs(24 * 3600);
/// Servers end a connection whose headers are too large.
const MAX_AFFINITY_BYTES: usize = 256;

/// A handle on one or more replicas. Clones share connections, and can be used from many tasks at once.
#[derive(Clone)]
pub struct Client {
    shared: Arc<Shared>,
    policy: Policy,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Policy {
    pub(crate) deadline: Duration,
    pub(crate) attempts: u32,
    pub(crate) first_backoff: Duration,
    pub(crate) max_backoff: Duration,
}

struct Shared {
    /// At least one.
    servers: Vec<Server>,
    turn: AtomicUsize,
    authorization: Option<AsciiMetadataValue>,
    epoch: Instant,
}

pub(crate) struct Server {
    address: String,
    channel: Channel,
    /// Milliseconds after the epoch, or 0 while it answers.
    resting_until: AtomicU64,
}

impl Server {
    pub(crate) fn new(address: String, channel: Channel) -> Self {
        Self { address, channel, resting_until: AtomicU64::new(0) }
    }

    async fn ready(&self) -> Result<Grpc<Channel>, Error> {
        // The server keeps replies within its own limit, which an operator can raise.
        let mut grpc = Grpc::new(self.channel.clone()).max_decoding_message_size(1 << 30);
        grpc.ready().await.map_err(|error| Error::caused_by(Code::Unavailable, &self.address, &error))?;
        Ok(grpc)
    }
}

impl Client {
    /// A client for one endpoint, such as `127.0.0.1:50051` or `https://nav.example.com`, with default options.
    ///
    /// It fails as [`ClientBuilder::build`] does.
    pub fn new(endpoint: impl Into<String>) -> Result<Self, Error> {
        Self::builder([endpoint]).build()
    }

    /// Starts a client for replicas that serve the same data. Calls take turns among those that answer.
    pub fn builder(endpoints: impl IntoIterator<Item = impl Into<String>>) -> ClientBuilder {
        ClientBuilder::new(endpoints.into_iter().map(Into::into).collect())
    }

    pub(crate) fn assemble(
        servers: Vec<Server>,
        mut authorization: Option<AsciiMetadataValue>,
        policy: Policy,
    ) -> Self {
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        let turn = AtomicUsize::new(fastrand::usize(..servers.len()));
        Self { shared: Arc::new(Shared { servers, turn, authorization, epoch: Instant::now() }), policy }
    }

    /// The same connections, with another deadline for each call.
    #[must_use]
    pub fn with_deadline(&self, deadline: Duration) -> Self {
        Self { shared: self.shared.clone(), policy: Policy { deadline, ..self.policy } }
    }

    /// Sends any request of [`api`](crate::api), and returns its whole reply.
    ///
    /// `ReloadMapsRequest` reaches one replica; to reload several, make a client for each.
    pub async fn call<R: Request>(&self, request: R) -> Result<R::Response, Error> {
        let deadline = Instant::now() + self.policy.deadline.min(MAX_DEADLINE);
        let mut tried = 0;
        let mut backoff = self.policy.first_backoff;
        let mut server = self.shared.pick(deadline);
        loop {
            let attempt = self.attempt(&self.shared.servers[server], &request, deadline);
            let error = match timeout_at(deadline, attempt).await {
                Ok(Ok(reply)) => {
                    self.shared.wake(server);
                    return Ok(reply);
                }
                Ok(Err(error)) if error.reason().is_some() || Instant::now() < deadline => error,
                // The transport's own timer reports a cancellation.
                Ok(Err(_)) | Err(_) => {
                    self.shared.rest(server);
                    let address = &self.shared.servers[server].address;
                    return Err(Error::new(
                        Code::DeadlineExceeded,
                        format!("{address}: no answer before the deadline"),
                    ));
                }
            };
            match error.code() {
                Code::Unavailable => self.shared.rest(server),
                _ => self.shared.wake(server),
            }
            tried += 1;
            if !error.is_worth_retrying() || tried >= self.policy.attempts {
                return Err(error);
            }
            // Another replica is tried at once; a pause comes only after all of them have failed.
            if (tried as usize).is_multiple_of(self.shared.servers.len()) {
                let pause = backoff.min(MAX_DEADLINE).mul_f64(0.5 + fastrand::f64() / 2.0);
                if Instant::now() + pause >= deadline {
                    return Err(error);
                }
                sleep(pause).await;
                backoff = backoff.saturating_mul(2).min(self.policy.max_backoff);
            }
            server = (server + 1) % self.shared.servers.len();
        }
    }

    async fn attempt<R: Request>(&self, server: &Server, request: &R, deadline: Instant) -> Result<R::Response, Error> {
        let mut call = self.shared.envelope(request.clone(), request.affinity());
        call.set_timeout(deadline.saturating_duration_since(Instant::now()));
        let reply = server.ready().await?.unary(call, PathAndQuery::from_static(R::PATH), ProstCodec::default()).await;
        reply.map(tonic::Response::into_inner).map_err(|status| Error::from_status(&status, &server.address))
    }

    /// Opens a two-way stream on one replica. It has no deadline, and is not retried.
    pub(crate) async fn open<Sent, Received, Items>(
        &self,
        path: &'static str,
        map: Option<&str>,
        items: Items,
    ) -> Result<impl Stream<Item = Result<Received, Error>> + use<Sent, Received, Items>, Error>
    where
        Sent: prost::Message + 'static,
        Received: prost::Message + Default + 'static,
        Items: Stream<Item = Sent> + Send + 'static,
    {
        let shared = self.shared.clone();
        let picked = self.shared.pick(Instant::now());
        // The transport keeps a stream open for as long as it has something to send, so dropping the replies ends it.
        let (in_use, dropped) = tokio::sync::oneshot::channel::<()>();
        let call = shared.envelope(items.take_until(dropped), map);
        let mut grpc = shared.servers[picked].ready().await?;
        let opening = grpc.streaming(call, PathAndQuery::from_static(path), ProstCodec::default());
        let opened = tokio::time::timeout(self.policy.deadline, opening).await;
        let failed = move |status: tonic::Status| {
            let error = Error::from_status(&status, &shared.servers[picked].address);
            if matches!(error.code(), Code::Unavailable | Code::DeadlineExceeded) {
                shared.rest(picked);
            }
            error
        };
        let opened =
            opened.unwrap_or_else(|_| Err(tonic::Status::deadline_exceeded("the stream did not open in time")));
        Ok(opened.map_err(&failed)?.into_inner().map(move |item| {
            let _held = &in_use;
            item.map_err(&failed)
        }))
    }
}

impl Shared {
    /// The next server in turn that is not resting or, if all are, the next in turn.
    fn pick(&self, deadline: Instant) -> usize {
        let now = self.epoch.elapsed().as_millis() as u64;
        let next = || self.turn.fetch_add(1, Ordering::Relaxed) % self.servers.len();
        let first = next();
        let count = self.servers.len();
        let is_up = |&server: &usize| self.servers[server].resting_until.load(Ordering::Relaxed) <= now;
        // Drawing a second turn shares out a resting server's calls evenly.
        let first = if is_up(&first) { first } else { next() };
        let Some(picked) = (0..count).map(|step| (first + step) % count).find(is_up) else { return first };
        // A server that hangs costs each call its whole deadline, so only this one may find out.
        let resting_until = &self.servers[picked].resting_until;
        if resting_until.load(Ordering::Relaxed) != 0 {
            resting_until.store(deadline.duration_since(self.epoch).as_millis() as u64, Ordering::Relaxed);
        }
        picked
    }

    fn rest(&self, server: usize) {
        self.servers[server].resting_until.store((self.epoch.elapsed() + REST).as_millis() as u64, Ordering::Relaxed);
    }

    fn wake(&self, server: usize) {
        self.servers[server].resting_until.store(0, Ordering::Relaxed);
    }

    fn envelope<T>(&self, message: T, map: Option<&str>) -> tonic::Request<T> {
        let mut request = tonic::Request::new(message);
        if let Some(authorization) = &self.authorization {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        // A name that a header cannot hold only loses its affinity.
        if let Some(map) = map.filter(|map| map.len() <= MAX_AFFINITY_BYTES).and_then(|map| map.parse().ok()) {
            request.metadata_mut().insert(waypost_proto::MAP_HEADER, map);
        }
        request
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let endpoints: Vec<_> = self.shared.servers.iter().map(|server| &server.address).collect();
        formatter.debug_struct("Client").field("endpoints", &endpoints).field("policy", &self.policy).finish()
    }
}
