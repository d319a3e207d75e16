//! The peer for the transport: a tonic server that sends each request back, and does nothing else.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::process::Command;
use std::task::{Context, Poll};
use std::time::Duration;

use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::server::{Grpc, NamedService, UnaryService};
use tonic::transport::server::TcpIncoming;
use waypost_client::api::FindPathRequest;
use waypost_client::glam::vec3;

use super::{Connection, Rate, Server, as_caller};

const CHILD: &str = "WAYPOST_BENCH_ECHO";

/// A running echo server.
pub struct Echo(Server, Connection);

impl Echo {
    /// Calls that are kept in flight.
    pub const CALLERS: usize = 64;

    /// Starts this program again, so its `main` must begin with [`serve_echo_if_asked`].
    pub async fn start() -> Self {
        let server = Server::start(Command::new(std::env::current_exe().expect("this program's path")).env(CHILD, "1"));
        let connection = Connection::to(&server).await;
        Self(server, connection)
    }

    /// Its rate for path requests, over `span`.
    pub async fn rate(&self, span: Duration) -> Rate {
        let request = FindPathRequest::new("TheFrozenSea", vec3(100.5, 0.0, 200.5), vec3(110.5, 0.0, 220.5));
        let call =
            async |_| usize::from(self.1.call::<FindPathRequest>("/Echo/Echo", request.clone()).await == request);
        Rate::of(&self.0, Self::CALLERS, span, call).await
    }
}

/// The processor time that a saturated echo server spends on one call. A lone call's round trip is several times it.
pub fn bare_call_micros() -> f64 {
    let micros = as_caller(async { 1e6 / Echo::start().await.rate(Duration::from_secs(3)).await.per_server_second });
    println!("a bare unary call: {micros:.1} us of the server's time");
    micros
}

/// Never returns in the process that [`Echo::start`] starts.
pub fn serve_echo_if_asked() {
    if std::env::var_os(CHILD).is_none() {
        return;
    }
    let serve = async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        eprintln!("grpc={}\nready", listener.local_addr()?);
        let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
        tonic::transport::Server::builder()
            .add_service(Mirror)
            .serve_with_incoming(incoming)
            .await
            .map_err(std::io::Error::other)
    };
    // On a worker thread, as in Waypost.
    let runtime = tokio::runtime::Runtime::new().expect("a runtime");
    let ended = runtime.block_on(runtime.spawn(serve));
    panic!("the echo server stopped: {ended:?}");
}

#[derive(Clone)]
struct Mirror;

impl NamedService for Mirror {
    const NAME: &'static str = "Echo";
}

impl UnaryService<FindPathRequest> for Mirror {
    type Response = FindPathRequest;
    type Future = Ready<Result<tonic::Response<FindPathRequest>, tonic::Status>>;

    fn call(&mut self, request: tonic::Request<FindPathRequest>) -> Self::Future {
        ready(Ok(tonic::Response::new(request.into_inner())))
    }
}

impl Service<http::Request<Body>> for Mirror {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        Box::pin(async { Ok(Grpc::new(tonic_prost::ProstCodec::default()).unary(Self, request).await) })
    }
}
