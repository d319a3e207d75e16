//! Calling servers on loopback, with the server on one core and the caller on another.

mod echo;
mod process;

use std::cell::Cell;
use std::time::{Duration, Instant};

pub use echo::{Echo, bare_call_micros, serve_echo_if_asked};
use futures_util::future::join_all;
pub use process::Server;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use waypost_client::api::FindPathRequest;
use waypost_client::glam::vec3;

/// Runs `work` as the caller, on the last core.
pub fn as_caller<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
    on_core(Core::Caller, || runtime.block_on(work))
}

#[derive(Clone, Copy)]
enum Core {
    Server,
    Caller,
}

/// Keeps this thread, and any process that it starts meanwhile, on one core.
fn on_core<T>(core: Core, work: impl FnOnce() -> T) -> T {
    static CORES: std::sync::OnceLock<Vec<usize>> = std::sync::OnceLock::new();
    let before = sched_getaffinity(None).expect("this thread's cores");
    let cores = CORES.get_or_init(|| (0..CpuSet::MAX_CPU).filter(|&core| before.is_set(core)).collect());
    let mut only = CpuSet::new();
    only.set(match core {
        Core::Server => cores[0],
        Core::Caller => cores[cores.len() - 1],
    });
    sched_setaffinity(None, &only).expect("one of its own cores");
    let result = work();
    sched_setaffinity(None, &before).expect("the cores that it had");
    result
}

/// A connection with nothing of Waypost's client in it, so that two servers can be compared.
#[derive(Clone)]
pub struct Connection(pub Channel);

impl Connection {
    /// Connects at once.
    pub async fn to(server: &Server) -> Self {
        let endpoint = Endpoint::from_shared(format!("http://{}", server.address)).expect("an address");
        Self(endpoint.connect().await.expect("the server is listening"))
    }

    /// One unary call, which must succeed.
    pub async fn call<Reply: prost::Message + Default + 'static>(
        &self,
        path: &'static str,
        request: impl prost::Message + 'static,
    ) -> Reply {
        let mut grpc = Grpc::new(self.0.clone());
        grpc.ready().await.expect("an open connection");
        let (request, path) = (tonic::Request::new(request), path.try_into().expect("a path"));
        grpc.unary(request, path, tonic_prost::ProstCodec::default()).await.expect("an answer").into_inner()
    }
}

/// How fast a server went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rate {
    /// By the clock. The caller's core can be what limits it.
    pub per_second: f64,
    /// For each second of the server's own processor time.
    pub per_server_second: f64,
}

impl Rate {
    /// Keeps `callers` calls in flight for `span`. `call` is given a rising number, and returns how many items it had.
    pub async fn of(server: &Server, callers: usize, span: Duration, call: impl AsyncFn(usize) -> usize) -> Self {
        let (began, used, calls, items) = (Instant::now(), server.processor_time(), Cell::new(0), Cell::new(0));
        let caller = async |_| {
            while began.elapsed() < span {
                let done = call(calls.replace(calls.get() + 1)).await;
                items.set(items.get() + done);
            }
        };
        join_all((0..callers).map(caller)).await;
        let per = |time: Duration| items.get() as f64 / time.as_secs_f64();
        Self { per_second: per(began.elapsed()), per_server_second: per(server.processor_time() - used) }
    }

    /// The better of each.
    #[must_use]
    pub fn best(self, other: Self) -> Self {
        Self {
            per_second: self.per_second.max(other.per_second),
            per_server_second: self.per_server_second.max(other.per_server_second),
        }
    }
}

/// The queries of a Moving AI map's scenario, each with its optimal length, in a fixed shuffled order.
pub fn scenario(map: &str) -> Vec<(FindPathRequest, f32)> {
    let text = String::from_utf8(crate::read(&format!("movingai/{map}.map.scen"))).expect("text");
    let query = |line: &str| {
        let fields: Vec<f32> = line.split_whitespace().filter_map(|field| field.parse().ok()).collect();
        let &[x, z, to_x, to_z, length] = fields.last_chunk()?;
        Some((FindPathRequest::new(map, vec3(x + 0.5, 0.0, z + 0.5), vec3(to_x + 0.5, 0.0, to_z + 0.5)), length))
    };
    let mut queries: Vec<_> = text.lines().filter_map(query).collect();
    rand::seq::SliceRandom::shuffle(&mut queries[..], &mut waypost_engine::random::seeded(1));
    queries
}
